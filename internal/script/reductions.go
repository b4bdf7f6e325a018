package script

import (
	"slices"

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
	const typed, plain, spread = "a axis? dtype? * keepdims?", "a axis? * keepdims?", "a axis? dtype? * ddof? keepdims?"
	extreme := func(name string) func(reducing) graph.Array {
		return func(r reducing) graph.Array { return must(ops.Extreme(name, r.a, r.axes)) }
	}
	place := func(name string) func(reducing) graph.Array {
		return func(r reducing) graph.Array { return must(ops.ArgExtreme(name, r.a, r.axes)) }
	}
	return []entry{
		reduction("sum", typed, method, func(r reducing) graph.Array { return ops.Sum(r.a, r.axes, r.t) }),
		reduction("prod", typed, method, func(r reducing) graph.Array { return ops.Prod(r.a, r.axes, r.t) }),
		reduction("mean", typed, method, func(r reducing) graph.Array { return ops.Mean(r.a, r.axes, r.t) }),
		reduction("var", spread, method, func(r reducing) graph.Array { return must(ops.Var(r.a, r.axes, r.t, r.ddof, false)) }),
		reduction("std", spread, method, func(r reducing) graph.Array { return must(ops.Var(r.a, r.axes, r.t, r.ddof, true)) }),
		reduction("min", plain, method, extreme("minimum")),
		reduction("max", plain, method, extreme("maximum")),
		reduction("argmin", plain, method, place("minimum")),
		reduction("argmax", plain, method, place("maximum")),
		reduction("any", plain, method, func(r reducing) graph.Array { return ops.Any(r.a, r.axes) }),
		reduction("all", plain, method, func(r reducing) graph.Array { return ops.All(r.a, r.axes) }),
		reduction("count_nonzero", plain, 0, func(r reducing) graph.Array { return ops.CountNonzero(r.a, r.axes) }),
		reduction("median", plain, 0, func(r reducing) graph.Array { return ops.Median(r.a, r.axes) }),
	}
}

// reduction makes a function whose arguments are the array, the axis, perhaps dtype and ddof, and keepdims.
func reduction(name, params string, kind entryKind, reduce func(reducing) graph.Array) entry {
	return entry{name, params, kind, func(in *interpreter, args []Value) Value {
		r := reducing{a: in.numeric(args[0])}
		if _, several := args[1].(tuple); !isNone(args[1]) && (!several || name == "argmin" || name == "argmax") {
			args[1] = integer(in.int(args[1]))
		}
		// Most of NumPy's reductions let an array with no axes pass for one of length one.
		if n, ok := args[1].(int); ok && len(r.a.Shape()) == 0 && (n == 0 || n == -1) && !slices.Contains([]string{"mean", "var", "std", "median"}, name) {
			args[1] = none{}
		}
		r.axes = in.axes(args[1], r.a.Shape())
		if len(args) > 3 {
			r.t = in.dtype(args[2], r.t)
			if r.t != (dtype.DType{}) && (!r.t.IsNumeric() || r.t.BigEndian) {
				fail("the dtype must be numeric and in native byte order, and %v is not", r.t)
			}
		}
		if len(args) > 4 && !isNone(args[3]) {
			r.ddof = in.float(args[3])
		}
		result := reduce(r)
		if !in.truth(args[len(args)-1]) {
			v := layout.Whole(result.Shape())
			v.Axes = slices.DeleteFunc(v.Axes, func(axis layout.Axis) bool { return slices.Contains(r.axes, axis.From) })
			result = result.View(v)
		}
		return in.result(result, args[0])
	}}
}
