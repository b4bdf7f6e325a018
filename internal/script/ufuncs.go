package script

import (
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// NumPy's elementwise functions, as they are called by name.

func elementwiseFunctions() []entry {
	all := []entry{
		{"where", "condition x? y?", 0, func(in *interpreter, a []Value) Value {
			if isNone(a[1]) && isNone(a[2]) {
				return in.np("nonzero", a[0])
			} else if isNone(a[1]) || isNone(a[2]) {
				raise(valueError, "either both or neither of x and y should be given")
			}
			return in.whereTrue(a[0], a[1], a[2])
		}},
		withOut(entry{"clip", "a min|a_min? max|a_max? out?", method, clip}),
		withOut(entry{"round", "a decimals? out?", method, round}),
		{"nan_to_num", "x copy=True nan? posinf? neginf?", 0, func(in *interpreter, a []Value) Value {
			result := nanToNum(in, append([]Value{a[0]}, a[2:]...))
			if x, ok := in.loaded(a[0]).(*array); ok && !x.scalar && (isNone(a[1]) || !in.truth(a[1])) {
				return in.into(x, result)
			}
			return result
		}},
		{"angle", "z deg?", 0, func(in *interpreter, a []Value) Value {
			if in.array(a[0]).dtype() == dtype.Bool {
				a[0] = in.newArray(ops.Cast(in.content(a[0]), dtype.Float64))
			}
			angle := in.apply(expr.Named("angle"), a[0])
			if in.truth(a[1]) {
				return in.binary("*", angle, 180/math.Pi)
			}
			return angle
		}},
		{"emath.sqrt", "x", 0, func(in *interpreter, a []Value) Value { return in.np("sqrt", in.complexIfNegative(a[0])) }},
		{"emath.log", "x", 0, func(in *interpreter, a []Value) Value { return in.np("log", in.complexIfNegative(a[0])) }},
		{"real", "val", 0, func(in *interpreter, a []Value) Value { return in.attribute(in.arrayOrNumber(a[0]), "real") }},
		{"imag", "val", 0, func(in *interpreter, a []Value) Value { return in.attribute(in.arrayOrNumber(a[0]), "imag") }},
	}
	for _, f := range expr.Functions() {
		if !slices.ContainsFunc(all, func(own entry) bool { return own.name == f.Name }) {
			all = append(all, ufuncEntry(&f))
		}
	}
	return append(all, derivedFunctions()...)
}

// complexIfNegative returns an array as complex numbers if any of it is below zero.
func (in *interpreter) complexIfNegative(v Value) Value {
	x := in.keep(in.array(v)).(*array)
	switch t := x.dtype().Native(); {
	case t.Kind == dtype.KindComplex || !in.anyOf(in.binary("<", x, 0)):
		return x
	case t == dtype.Float32 || isInteger(t) && t.Size <= 2:
		return in.castTo(x, dtype.Complex64)
	}
	return in.castTo(x, dtype.Complex128)
}

// ufuncEntry makes a function that takes the arguments that all of NumPy's elementwise ones do.
func ufuncEntry(f *expr.Function) entry {
	params := []string{1: "x", 2: "x1 x2"}[f.Arity] + " out? * where=True dtype? casting='same_kind'"
	return entry{f.Name, params, 0, func(in *interpreter, a []Value) Value {
		args, out, where, typeName, casting := a[:f.Arity], a[f.Arity], a[f.Arity+1], a[f.Arity+2], text(a[f.Arity+3])
		var result Value
		if isNone(typeName) {
			result = in.ufunc(f, args)
		} else {
			result = in.ufuncIn(f, args, in.dtype(typeName, dtype.Float64), casting)
		}
		if isNone(out) && where == true {
			return result
		}
		if target, ok := out.(*array); ok && where == true && fitsExactly(result, target) {
			in.assignArray(target, result)
			return target
		}
		if isNone(out) { // NumPy leaves the other elements to chance
			out = in.np("zeros", []int(in.jointShape(result, where)), in.array(result).dtype())
		}
		target := in.outArray(out)
		if !slices.Equal(in.jointShape(result, target), target.shape()) {
			raise(valueError, "the result has shape %v, which does not fit in an out of %v", in.array(result).shape(), target.shape())
		}
		in.writeWhere(target, in.castBy(casting, in.array(result), target.dtype()), where)
		return target
	}}
}

// ufuncIn applies a function so that it computes in some dtype.
func (in *interpreter) ufuncIn(f *expr.Function, args []Value, t dtype.DType, casting string) Value {
	if t == dtype.Bool && f.IsComparison() {
		return in.ufunc(f, args)
	}
	result := in.array(in.ufunc(f, mapped(args, func(v Value) Value { return in.like(in.castBy(casting, v, t), v) })))
	if result.dtype() != t {
		fail("it cannot compute in %v", t)
	}
	return result
}

// derivedFunctions are the elementwise ones that have two results, or are made of others.
func derivedFunctions() []entry {
	// split applies a function that gives two results for a float.
	split := func(name string, f func(*expr.Term) (a, b *expr.Term)) entry {
		return entry{name, "x", 0, func(in *interpreter, a []Value) Value {
			x := in.realFloats(a[0])
			first := ops.Each(x, func(v expr.Value) expr.Value { own, _ := f(v.Re); return expr.Real(own) })
			second := ops.Each(x, func(v expr.Value) expr.Value { _, own := f(v.Re); return expr.Real(own) })
			return tuple{in.result(first, a[0]), in.result(second, a[0])}
		}}
	}
	equalTo := func(name string, infinity float64) entry {
		return entry{name, "x", 0, func(in *interpreter, a []Value) Value {
			return in.binary("==", in.result(in.realFloats(a[0]), a[0]), infinity)
		}}
	}
	ofImaginary := func(name, test string) entry {
		return entry{name, "x", 0, func(in *interpreter, a []Value) Value { return in.np(test, in.np("imag", a[0]), 0) }}
	}
	return []entry{
		{"divmod", "x1 x2", 0, func(in *interpreter, a []Value) Value {
			return tuple{in.np("floor_divide", a...), in.np("remainder", a...)}
		}},
		split("frexp", (*expr.Term).Frexp),
		split("modf", (*expr.Term).Modf),
		withOut(entry{"ldexp", "x1 x2 out?", 0, func(in *interpreter, a []Value) Value {
			x, n := in.realFloats(a[0]), in.numeric(a[1])
			if !canCast("safe", n.DType(), dtype.Int64) {
				raise(typeError, "the exponent must be an integer that int64 holds, not %v", n.DType())
			}
			if _, whole := exactInteger(a[0]); whole && isArray(a[1]) {
				x = number(a[0], dtype.Float16) // NumPy takes the first of its loops that a Python integer suits
			}
			in.jointShape(a...)
			return in.result(ops.Elementwise(func(v []expr.Value) expr.Value { return expr.Real(v[0].Re.Ldexp(v[1].Re)) }, x, n), a...)
		}}),
		equalTo("isposinf", math.Inf(1)),
		equalTo("isneginf", math.Inf(-1)),
		ofImaginary("iscomplex", "not_equal"),
		ofImaginary("isreal", "equal"),
		{"real_if_close", "a tol=100", 0, func(in *interpreter, a []Value) Value {
			x, tolerance := in.asArray(a[0], none{}), a[1]
			if x.dtype().Kind != dtype.KindComplex {
				return x
			}
			if in.float(tolerance) > 1 {
				tolerance = in.binary("*", in.attribute(in.np("finfo", x.dtype()), "eps"), tolerance)
			}
			if in.allOf(in.binary("<", in.np("abs", in.np("imag", x)), tolerance)) {
				return in.np("real", x)
			}
			return x
		}},
		{"sinc", "x", 0, func(in *interpreter, a []Value) Value {
			angle := in.binary("*", math.Pi, in.array(a[0]))
			return in.result(in.content(in.np("where", angle, in.binary("/", in.np("sin", angle), angle), 1)), angle)
		}},
	}
}

// realFloats returns real numbers in the least float that holds them.
func (in *interpreter) realFloats(v Value) graph.Array {
	a := in.numeric(v)
	t := expr.Promote(a.DType().Native(), dtype.Float16)
	if t.Kind != dtype.KindFloat {
		raise(typeError, "it is not defined for %v", t)
	}
	return ops.Cast(a, t)
}

// ufunc is apply for a function that is called by its name. The comparisons take strings too.
func (in *interpreter) ufunc(f *expr.Function, args []Value) Value {
	if kindOf(args[0]) == 0 && f.IsComparison() {
		left, right := in.operands(f.Operator, args[0], args[1])
		if a, b := in.comparand(left), in.comparand(right); a.DType().IsString() && a.DType().Kind == b.DType().Kind {
			return in.result(must(ops.CompareStrings(f, a, b)), left, right)
		}
	}
	return in.apply(f, args...)
}

func (in *interpreter) arrayOrNumber(v Value) Value {
	if isNumber(v) {
		return v
	}
	return in.array(v)
}

func clip(in *interpreter, a []Value) Value {
	x := in.array(a[0])
	args, names := []Value{x}, []string{}
	for i, name := range []string{"maximum", "minimum"} {
		if bound := a[i+1]; !isNone(bound) && outOfRange(bound, x.dtype()) != 2*i-1 {
			args, names = append(args, bound), append(names, name)
		}
	}
	if len(names) == 0 {
		return in.apply(expr.Named("positive"), x)
	}
	arrays := in.promoted(args...)
	for i, name := range names {
		arrays[0] = call(name, arrays[0], arrays[i+1])
	}
	return in.result(arrays[0], args...)
}

// eachPart applies a function to a real array, or to both parts of a complex one.
func eachPart(a graph.Array, f func(graph.Array) graph.Array) graph.Array {
	if a.DType().Kind != dtype.KindComplex {
		return f(a)
	}
	return ops.Elementwise(func(x []expr.Value) expr.Value { return expr.Value{Re: x[0].Re, Im: x[1].Re} }, f(part(a, 0)), f(part(a, 1)))
}

// part returns the real parts of a complex array for 0, and the imaginary ones for 1.
func part(a graph.Array, which int) graph.Array {
	return ops.Each(a, func(z expr.Value) expr.Value { return expr.Real([]*expr.Term{z.Re, z.Im}[which]) })
}

func round(in *interpreter, a []Value) Value {
	x, decimals := in.numeric(a[0]), in.intOr(a[1], 0)
	t := x.DType()
	switch {
	case isInteger(t) && decimals >= 0:
		return in.result(x, a[0])
	case decimals == 0 && t.Kind == dtype.KindComplex:
		return in.result(must(ops.AsType(call("rint", x), t)), a[0])
	case decimals == 0:
		return in.result(call("rint", x), a[0])
	case t == dtype.Bool:
		fail("booleans cannot be rounded to decimals")
	}
	scale, steps := 1.0, []string{"multiply", "divide"}
	for range min(layout.Abs(decimals), 400) {
		scale *= 10
	}
	if decimals < 0 {
		slices.Reverse(steps)
	}
	return in.result(must(ops.AsType(eachPart(x, func(x graph.Array) graph.Array {
		factor := graph.Float(scale)
		if !isInteger(t) {
			factor = ops.Cast(factor, x.DType().Native())
		}
		return call(steps[1], call("rint", call(steps[0], x, factor)), factor)
	}), t)), a[0])
}

func nanToNum(in *interpreter, a []Value) Value {
	x := in.numeric(a[0])
	t := x.DType().Native().Component()
	if t.Kind != dtype.KindFloat {
		return in.result(x, a[0])
	}
	largest := map[int]float64{2: 65504, 4: math.MaxFloat32, 8: math.MaxFloat64}[t.Size]
	substitute := func(v Value, omitted float64) graph.Array {
		if !isNone(v) {
			omitted = in.float(v)
		}
		return number(omitted, t)
	}
	return in.result(must(ops.AsType(eachPart(x, func(x graph.Array) graph.Array {
		infinite := must(ops.Where(call("less", x, number(0.0, t)), substitute(a[3], -largest), substitute(a[2], largest)))
		return must(ops.Where(call("isnan", x), substitute(a[1], 0), must(ops.Where(call("isinf", x), infinite, x))))
	}), x.DType())), a[0])
}
