package script

import (
	"errors"
	"math"
	"math/big"
	"math/cmplx"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/libm"
	"gpuarr/internal/syntax"
)

// Python's functions of numbers, and their methods.

func numberBuiltins() []entry {
	inBase := func(name, spec string) entry {
		return entry{name, "x", 0, func(in *interpreter, a []Value) Value { return in.field(in.plain(a[0]), "", spec) }}
	}
	return []entry{
		inBase("bin", "#b"), inBase("oct", "#o"), inBase("hex", "#x"),
		{"bool", "x=False", 0, func(in *interpreter, a []Value) Value { return in.truth(a[0]) }},
		{"int", "x=0 base?", 0, func(in *interpreter, a []Value) Value {
			if isNone(a[1]) {
				return in.toInteger(a[0])
			}
			return in.parseInteger(in.strictText(a[0]), in.int(a[1]))
		}},
		{"float", "x=0.0", 0, func(in *interpreter, a []Value) Value { return in.toReal(a[0]) }},
		{"complex", "real=0 imag=0", 0, func(in *interpreter, a []Value) Value {
			if z, ok := in.plain(a[0]).(complex128); ok && !in.truth(a[1]) {
				return z
			}
			return complex(in.float(a[0]), in.float(a[1]))
		}},
		{"abs", "x", 0, func(in *interpreter, a []Value) Value { return in.abs(a[0]) }},
		{"round", "number ndigits?", 0, roundNumber},
		{"divmod", "x y", 0, func(in *interpreter, a []Value) Value {
			if slices.ContainsFunc(a, isWrapper) {
				return in.callValue(tables().numpy["divmod"], a...)
			}
			return tuple{in.keep(in.binary("//", a[0], a[1])), in.binary("%", a[0], a[1])}
		}},
		{"pow", "base exp mod?", 0, func(in *interpreter, a []Value) Value {
			if isNone(a[2]) {
				return in.binary("**", a[0], a[1])
			}
			return modularPower(a[0], a[1], a[2])
		}},
		{"ord", "c", 0, func(in *interpreter, a []Value) Value { return in.ord(a[0]) }},
		{"chr", "i", 0, func(in *interpreter, a []Value) Value {
			n := in.int(a[0])
			if n < 0 || n > unicode.MaxRune {
				raise(valueError, "chr() arg not in range(0x110000)")
			} else if !utf8.ValidRune(rune(n)) {
				fail("a lone surrogate is not supported")
			}
			return character(rune(n))
		}},
	}
}

func (in *interpreter) ord(v Value) int {
	characters := []rune(in.strictText(v))
	if len(characters) != 1 {
		raise(typeError, "ord() expected a character, but string of length %d found", len(characters))
	}
	return int(characters[0])
}

func (in *interpreter) abs(v Value) Value {
	if isList(v) { // which Python refuses, but the first release takes
		return in.np("abs", v)
	}
	switch v := v.(type) {
	case float64:
		return in.boxFloat(math.Abs(v))
	case complex128:
		size := magnitude(v)
		if math.IsInf(size, 0) && !cmplx.IsInf(v) {
			raise(overflowError, "absolute value too large")
		}
		return size
	case int:
		if v != math.MinInt {
			return in.boxInt(max(v, -v))
		}
	}
	if n, whole := toBig(v); whole {
		return fromBig(new(big.Int).Abs(n))
	} else if isWrapper(v) {
		return in.callValue(tables().numpy["abs"], v)
	} else if !isArray(in.loaded(v)) {
		mistyped(v, "bad operand type for abs(): '%s'", typeName(v))
	}
	return in.apply(expr.Named("abs"), v)
}

func magnitude(z complex128) float64 { return libm.Hypot(real(z), imag(z)) }

// toInteger is int(v).
func (in *interpreter) toInteger(v Value) Value {
	switch x := in.plainString(in.plain(v)).(type) {
	case bool, int, *big.Int:
		return pythonUnary("+", x)
	case float64:
		if math.IsNaN(x) {
			raise(valueError, "cannot convert float NaN to integer")
		} else if math.IsInf(x, 0) {
			raise(overflowError, "cannot convert float infinity to integer")
		}
		return wholePart(x)
	case string, *path:
		return in.parseInteger(text(x), 10)
	case *byteString:
		return in.parseInteger(string(x.data()), 10)
	}
	return raiseNotReal("int", v)
}

// raiseNotReal is for an argument of int or float. An array is refused, since what NumPy does with one depends on its version.
func raiseNotReal(function string, v Value) Value {
	if isArray(v) {
		failWithHint("x.item() takes the only element of an array", "%s is not a real number", describe(v))
	}
	mistyped(v, "%s() argument must be a string or a real number, not '%s'", function, typeName(v))
	return nil
}

// withoutUnderscores returns the text of a number without spaces around it or underscores between its digits.
func withoutUnderscores(s string) string {
	s = strings.TrimFunc(s, isSpace)
	if strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsDigit(r) }) {
		fail("%.60q has digits other than 0 to 9, which are not supported", s)
	}
	if strings.Contains(s, "_") && !regexp.MustCompile(`(^|[^0-9a-zA-Z])_|_($|[^0-9a-zA-Z])`).MatchString(s) {
		return strings.ReplaceAll(s, "_", "")
	}
	return s
}

func (in *interpreter) parseInteger(s string, base int) Value {
	const mostDigits = 4300 // as in Python
	digits := strings.ToLower(withoutUnderscores(s))
	if n, err := strconv.Atoi(digits); err == nil && base == 10 {
		return n
	}
	if base < 0 || base == 1 || base > 36 || len(digits) > mostDigits {
		raise(valueError, "int() takes a base from 2 to 36, and at most %d digits", mostDigits)
	}
	unsigned := strings.TrimLeft(digits, "+-")
	prefix := map[int]string{2: "0b", 8: "0o", 16: "0x"}[base]
	n, ok := new(big.Int).SetString(digits[:len(digits)-len(unsigned)]+strings.TrimPrefix(unsigned, prefix), base)
	if !ok {
		raise(valueError, "invalid literal for int() with base %d: %.200s", base, in.repr(s))
	}
	return fromBig(n)
}

// toReal is float(v).
func (in *interpreter) toReal(v Value) Value {
	if _, isFloat := v.(float64); isFloat {
		return v // the same object
	}
	v = in.plainString(in.plain(v))
	if x, ok := toFloat(v); ok {
		if _, isBig := v.(*big.Int); isBig && math.IsInf(x, 0) {
			raise(overflowError, "int too large to convert to float")
		}
		return x
	}
	s, isText := toText(v)
	if b, isBytes := v.(*byteString); isBytes {
		s = string(b.data())
	} else if !isText {
		return raiseNotReal("float", v)
	}
	digits := withoutUnderscores(s)
	if strings.EqualFold(strings.TrimLeft(digits, "+-"), "nan") && len(digits) <= 4 {
		return math.Copysign(dtype.NaN, float64(1-2*strings.Count(digits, "-")))
	}
	x, err := strconv.ParseFloat(digits, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.ContainsAny(digits, "xX_") {
		raise(valueError, "could not convert string to float: %.200s", in.repr(s))
	}
	return x
}

func roundNumber(in *interpreter, args []Value) Value {
	v := in.loaded(args[0])
	switch {
	case isScalar(v) && !isNone(args[1]):
		return in.np("round", v, args[1])
	case isScalar(v):
		v = in.plain(v)
	}
	x, isReal := toFloat(v)
	if !isReal {
		mistyped(v, "type %s doesn't define __round__ method", typeName(v))
	}
	n, isWhole := toBig(v)
	switch {
	case isNone(args[1]) && isWhole:
		return fromBig(n)
	case isNone(args[1]):
		return in.toInteger(math.RoundToEven(x))
	case isWhole:
		return fromBig(roundExactly(new(big.Rat).SetInt(n), min(in.int(args[1]), 0)).Num())
	case math.IsNaN(x) || math.IsInf(x, 0):
		return x
	}
	rounded, _ := roundExactly(new(big.Rat).SetFloat64(x), in.int(args[1])).Float64()
	return math.Copysign(rounded, x)
}

// roundExactly returns the nearest number with some decimal places, or of two the even one.
func roundExactly(x *big.Rat, places int) *big.Rat {
	const farthest = 5000 // past any digit of a float, or of an integer that can be printed
	places = max(min(places, farthest), -farthest)
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(places, -places))), nil))
	if places < 0 {
		scale.Inv(scale)
	}
	x.Mul(x, scale).Add(x, big.NewRat(1, 2))
	whole := new(big.Int).Div(x.Num(), x.Denom())
	if x.IsInt() {
		whole.Sub(whole, big.NewInt(int64(whole.Bit(0))))
	}
	return x.Quo(x.SetInt(whole), scale)
}

func modularPower(base, exponent, modulus Value) Value {
	b, isWhole := toBig(base)
	e, isWholeToo := toBig(exponent)
	m, isWholeStill := toBig(modulus)
	if !isWhole || !isWholeToo || !isWholeStill {
		raise(typeError, "pow() 3rd argument not allowed unless all arguments are integers")
	} else if m.Sign() <= 0 || m.BitLen()+e.BitLen() > 1<<15 {
		fail("the modulus must be positive, and have at most 32768 bits with the exponent")
	}
	result := new(big.Int).Exp(new(big.Int).Mod(b, m), e, m)
	if result == nil {
		raise(valueError, "base is not invertible for the given modulus")
	}
	return fromBig(result)
}

// numberType stands for int, float, complex and bool.
type numberType struct{}

func (numberType) methods() []entry {
	part := func(name string, ofComplex func(complex128) Value, ofReal func(Value) Value) entry {
		return entry{name, "self", property, func(_ *interpreter, a []Value) Value {
			if z, isComplex := a[0].(complex128); isComplex {
				return ofComplex(z)
			}
			return ofReal(a[0])
		}}
	}
	itself := func(v Value) Value { return pythonUnary("+", v) }
	conjugate := part("conjugate", func(z complex128) Value { return cmplx.Conj(z) }, itself)
	conjugate.kind = 0
	return []entry{
		conjugate,
		part("real", func(z complex128) Value { return real(z) }, itself),
		part("imag", func(z complex128) Value { return imag(z) }, func(v Value) Value {
			if _, isFloat := v.(float64); isFloat {
				return 0.0
			}
			return 0
		}),
		{"is_integer", "self", 0, func(in *interpreter, a []Value) Value {
			x := in.float(a[0])
			return x == math.Trunc(x) && !math.IsInf(x, 0)
		}},
		{"to_bytes", "self length=1 byteorder='big' * signed=False", 0, intToBytes},
		{"bit_length", "self", 0, func(_ *interpreter, a []Value) Value {
			n, isWhole := toBig(a[0])
			if !isWhole {
				raise(attributeError, "'%s' object has no attribute 'bit_length'", typeName(a[0]))
			}
			return n.BitLen()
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
		signed := (part.Kind == syntax.Unary || sum) && (part.Text == "+" || part.Text == "-")
		if !signed && !isNumber(part.Value) && part.Text != "inf" && part.Text != "nan" {
			return nil, false
		}
	}
	err = new(interpreter).evaluate(text, syntax.Expression, func(result Value) { v = result })
	return v, err == nil
}
