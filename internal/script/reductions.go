package script

import (
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// reducing holds a reduction's arguments.
type reducing struct {
	a    graph.Array
	axes []int
	t    dtype.DType // zero if none is given
	ddof float64
}

func reductionFunctions() []entry {
	const (
		total, mean  = "a axis? dtype? out? keepdims? initial? where=True", "a axis? dtype? out? keepdims? * where=True"
		spread       = "a axis? dtype? out? ddof|correction? keepdims? * where=True"
		limit, truth = "a axis? out? keepdims? initial? where=True", "a axis? out? keepdims? * where=True"
		plain        = "a axis? out? * keepdims?"
	)
	extreme := func(name string) func(reducing) graph.Array {
		return func(r reducing) graph.Array { return must(ops.Extreme(name, r.a, r.axes)) }
	}
	place := func(name string) func(reducing) graph.Array {
		return func(r reducing) graph.Array { return must(ops.ArgExtreme(name, r.a, r.axes)) }
	}
	return []entry{
		reduction("sum", total, method, func(r reducing) graph.Array { return ops.Sum(r.a, r.axes, r.t) }),
		reduction("prod", total, method, func(r reducing) graph.Array { return ops.Prod(r.a, r.axes, r.t) }),
		reduction("mean", mean, method, func(r reducing) graph.Array { return ops.Mean(r.a, r.axes, r.t) }),
		reduction("var", spread, method, func(r reducing) graph.Array { return must(ops.Var(r.a, r.axes, r.t, r.ddof, false)) }),
		reduction("std", spread, method, func(r reducing) graph.Array { return must(ops.Var(r.a, r.axes, r.t, r.ddof, true)) }),
		reduction("min", limit, method, extreme("minimum")),
		reduction("max", limit, method, extreme("maximum")),
		reduction("argmin", plain, method, place("minimum")),
		reduction("argmax", plain, method, place("maximum")),
		reduction("any", truth, method, func(r reducing) graph.Array { return ops.Any(r.a, r.axes) }),
		reduction("all", truth, method, func(r reducing) graph.Array { return ops.All(r.a, r.axes) }),
		reduction("count_nonzero", "a axis? * keepdims?", 0, func(r reducing) graph.Array { return ops.CountNonzero(r.a, r.axes) }),
	}
}

// reduction makes a function whose parameters are the array, the axis, keepdims, and any of dtype, out, ddof, initial and where.
func reduction(name, params string, kind entryKind, reduce func(reducing) graph.Array) entry {
	names := slices.DeleteFunc(strings.Fields(params), func(word string) bool { return word == "*" })
	return entry{name, params, kind, func(in *interpreter, args []Value) Value {
		given := func(param string) Value {
			if i := slices.IndexFunc(names, func(word string) bool { return strings.HasPrefix(word, param) }); i >= 0 {
				return args[i]
			}
			return none{}
		}
		r := in.reducing(name, args[0], args[1], given("dtype"))
		r.ddof = in.float(orElse(given("ddof"), 0))
		initial, where := given("initial"), orElse(given("where"), true)
		var result graph.Array
		switch {
		case r.a.DType().IsTime() && isNone(initial) && where == true:
			result = must(ops.ReduceTimes(name, r.a, r.axes))
		case isNone(initial) && where == true:
			result = reduce(r)
		default:
			result = in.reduceWhere(name, r, reduce, initial, where)
		}
		if !in.truth(given("keepdims")) {
			v := layout.Whole(result.Shape())
			v.Axes = slices.DeleteFunc(v.Axes, func(axis layout.Axis) bool { return slices.Contains(r.axes, axis.From) })
			result = result.View(v)
		}
		return in.into(given("out"), in.result(result, args[0]))
	}}
}

// reducing reads the array, the axes and the dtype of a reduction.
func (in *interpreter) reducing(name string, a, axis, typeName Value) (r reducing) {
	if r.a = in.content(a); !r.a.DType().IsTime() {
		r.a = in.numeric(a)
	}
	if !isNone(axis) && (!isTuple(axis) || name == "argmin" || name == "argmax") {
		axis = in.int(axis)
	}
	// Most of NumPy's reductions let an array with no axes pass for one of length one.
	if (axis == 0 || axis == -1) && len(r.a.Shape()) == 0 && !slices.Contains([]string{"mean", "var", "std", "median", "nanmedian"}, name) {
		axis = none{}
	}
	r.axes, r.t = in.axes(axis, r.a.Shape()), in.dtype(typeName, r.t)
	if r.t != (dtype.DType{}) && (!r.t.IsNumeric() || r.t.BigEndian) {
		fail("the dtype must be numeric and in native byte order, and %v is not", r.t)
	}
	return r
}

// reduceWhere reduces the elements where a mask is set, starting from an initial value unless that is None.
func (in *interpreter) reduceWhere(name string, r reducing, reduce func(reducing) graph.Array, initial, where Value) graph.Array {
	t := must(ops.NumericTypes(r.a))[0]
	mask := broadcast(in.castBy("safe", where, dtype.Bool), r.a.Shape())
	neutral, function := Value(name == "prod" || name == "all"), map[string]string{"sum": "add", "prod": "multiply", "min": "minimum", "max": "maximum"}[name]
	switch name {
	case "mean", "var", "std":
		return ops.MomentWhere(name, r.a, mask, r.axes, r.t, r.ddof)
	case "min", "max":
		if neutral = initial; isNone(initial) {
			raise(valueError, "to use a where mask one has to specify 'initial'")
		}
		if r.a.Shape().Size() == 0 {
			return broadcast(in.convert(initial, t), ops.Any(r.a, r.axes).Shape())
		}
	}
	r.a = choose(mask, r.a, broadcast(in.convert(neutral, t), r.a.Shape()))
	result := reduce(r)
	if isNone(initial) {
		return result
	}
	return call(function, in.convert(initial, result.DType()), result)
}
