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
			if isNone(a[1]) || isNone(a[2]) {
				failWithHint("a[mask] picks where a mask is true", "only the form with three arguments is supported")
			}
			choices := in.promoted(a[1], a[2])
			return in.like(must(ops.Where(in.content(a[0]), choices[0], choices[1])), a...)
		}},
		{"clip", "a min|a_min? max|a_max?", method, clip},
		{"round", "a decimals?", method, round},
		{"nan_to_num", "x * nan? posinf? neginf?", 0, nanToNum},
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
		{"real", "val", 0, func(in *interpreter, a []Value) Value { return in.attribute(in.arrayOrNumber(a[0]), "real") }},
		{"imag", "val", 0, func(in *interpreter, a []Value) Value { return in.attribute(in.arrayOrNumber(a[0]), "imag") }},
	}
	for _, f := range expr.Functions() {
		if !slices.ContainsFunc(all, func(own entry) bool { return own.name == f.Name }) {
			all = append(all, entry{f.Name, []string{1: "x", 2: "x1 x2"}[f.Arity], 0, func(in *interpreter, a []Value) Value { return in.ufunc(&f, a) }})
		}
	}
	return all
}

// ufunc is apply for a function that is called by its name. The comparisons take strings too.
func (in *interpreter) ufunc(f *expr.Function, args []Value) Value {
	if f.IsComparison() {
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
