package script

import (
	"errors"
	"math"
	"math/big"
	"math/cmplx"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/syntax"
)

// pythonFunctions are the built-in ones of Python that a script may use.
func pythonFunctions() []entry {
	return []entry{
		{"print", "*objects sep? end? flush?", 0, printLine},
		{"len", "obj", 0, func(in *interpreter, a []Value) Value { return integer(in.length(a[0])) }},
		{"range", "start stop? step?", 0, newSpan},
		{"int", "x", 0, func(in *interpreter, a []Value) Value {
			if digits, isText := toText(a[0]); isText && len(digits) < 400 {
				if n, ok := new(big.Int).SetString(strings.TrimSpace(digits), 10); ok {
					return fromBig(n)
				}
			}
			switch v := in.plain(a[0]).(type) {
			case bool, int, *big.Int:
				return pythonUnary("+", v)
			case float64:
				if !math.IsNaN(v) && !math.IsInf(v, 0) {
					return wholePart(v)
				}
			}
			fail("%s has no integer part", describe(a[0]))
			return nil
		}},
		{"float", "x", 0, func(in *interpreter, a []Value) Value {
			if _, isFloat := a[0].(float64); isFloat {
				return a[0] // the same object
			}
			digits, isText := toText(in.plain(a[0]))
			if !isText {
				return in.float(a[0])
			}
			f, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
			if err != nil && !errors.Is(err, strconv.ErrRange) || strings.ContainsAny(digits, "xX") {
				fail("%s is not a float", describe(a[0]))
			}
			if math.IsNaN(f) {
				return dtype.NaN
			}
			return f
		}},
		{"complex", "real imag=0", 0, func(in *interpreter, a []Value) Value {
			if z, ok := in.plain(a[0]).(complex128); ok && !in.truth(a[1]) {
				return z
			}
			return complex(in.float(a[0]), in.float(a[1]))
		}},
		{"str", "object", 0, func(in *interpreter, a []Value) Value { return in.str(a[0]) }},
		{"list", "iterable", 0, func(in *interpreter, a []Value) Value { return &list{items: in.items(a[0])} }},
		{"tuple", "iterable", 0, func(in *interpreter, a []Value) Value { return tuple(in.items(a[0])) }},
		{"reversed", "sequence", 0, func(in *interpreter, a []Value) Value { return in.reversed(a[0]) }},
		{"enumerate", "iterable start=0", 0, func(in *interpreter, a []Value) Value { return in.enumerate(a[0], in.int(a[1])) }},
		{"zip", "first *more", 0, func(in *interpreter, a []Value) Value { return in.zip(append(tuple{a[0]}, a[1].(tuple)...)...) }},
		{"slice", "start stop? step?", 0, func(in *interpreter, a []Value) Value {
			if isNone(a[1]) && isNone(a[2]) && !isNone(a[0]) {
				fail("give both ends: slice(None, n) or slice(n, None, 1)")
			}
			for _, part := range a {
				if !isNone(part) && !isNumber(part) && !isArray(in.loaded(part)) {
					fail("%s is not an integer", describe(part))
				}
			}
			return slice(a)
		}},
	}
}

// readNumber reads a literal, inf or nan, perhaps with a sign, or a complex number written as a sum. Leading zeros are allowed.
func readNumber(text string) (v Value, ok bool) {
	if n, ok := new(big.Int).SetString(text, 10); ok && len(text) < 400 {
		return fromBig(n), true
	}
	n, err := syntax.Expression(text)
	if err != nil {
		return nil, false
	}
	for part := range syntax.Walk([]*syntax.Node{n}) {
		sum := part == n && part.Kind == syntax.Binary && strings.HasSuffix(strings.ToLower(text), "j")
		if signed := (part.Kind == syntax.Unary || sum) && (part.Text == "+" || part.Text == "-"); !signed && !isNumber(part.Value) && part.Text != "inf" && part.Text != "nan" {
			return nil, false
		}
	}
	err = new(interpreter).evaluate(text, syntax.Expression, func(result Value) { v = result })
	return v, err == nil
}

func newSpan(in *interpreter, args []Value) Value {
	if isNone(args[1]) {
		args[0], args[1] = integer(0), args[0]
	}
	start, step := in.int(args[0]), in.intOr(args[2], 1)
	if step == 0 {
		fail("the step cannot be zero")
	}
	distance := in.int(in.binary("-", integer(in.int(args[1])), integer(start)))
	if (distance < 0) != (step < 0) {
		distance = 0
	}
	return span{start, step, layout.CeilDiv(layout.Abs(distance), layout.Abs(step))}
}

// overriddenFunctions are Python's own, for a script that imports numpy but not all of its names.
func overriddenFunctions() []entry {
	return []entry{
		{"abs", "x", 0, func(in *interpreter, a []Value) Value {
			if n, whole := toBig(a[0]); whole {
				return fromBig(new(big.Int).Abs(n))
			} else if z, isNumber := toComplex(a[0]); isNumber {
				return cmplx.Abs(z)
			}
			return in.apply(expr.Named("abs"), a[0])
		}},
		{"pow", "base exp", 0, func(in *interpreter, a []Value) Value { return in.binary("**", a[0], a[1]) }},
		{"bool", "x", 0, func(in *interpreter, a []Value) Value { return in.truth(a[0]) }},
	}
}

// numberFunctions are for sizes and other numbers among the arguments of a kernel. They are Python's, not NumPy's.
func numberFunctions() []entry {
	extreme := func(name, better string) entry {
		return entry{name, "first *more", 0, func(in *interpreter, a []Value) Value {
			items := append([]Value{a[0]}, a[1].(tuple)...)
			if len(items) == 1 {
				if !isSequence(a[0]) || in.length(a[0]) == 0 {
					fail("it takes a sequence, or several numbers")
				}
				items = in.items(a[0])
			}
			best := items[0]
			for _, v := range items {
				if in.truth(in.binary(better, v, best)) {
					best = v
				}
			}
			return best
		}}
	}
	onFloat := func(name string, f func(float64) float64) entry {
		return entry{name, "x", 0, func(in *interpreter, a []Value) Value {
			if x, ok := toFloat(a[0]); ok {
				return f(x)
			}
			return in.apply(expr.Named(name), a[0])
		}}
	}
	return []entry{extreme("min", "<"), extreme("max", ">"), onFloat("sqrt", math.Sqrt), onFloat("ceil", math.Ceil), onFloat("floor", math.Floor)}
}
