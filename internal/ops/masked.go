package ops

import (
	"cmp"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
)

// MomentWhere is a.mean, a.var or a.std, by name, of the elements where a mask of a's shape is set.
func MomentWhere(name string, a, mask graph.Array, axes []int, t dtype.DType, ddof float64) graph.Array {
	t = cmp.Or(t, inexact(a.DType()))
	a, mask = graph.Share(Cast(a, wide(inexact(a.DType())))), graph.Share(mask)
	count := CountNonzero(mask, axes)
	total := func(terms graph.Array) graph.Array {
		return Sum(where(mask, terms, Cast(graph.Int(0), terms.DType())), axes, terms.DType())
	}
	mean := call("divide", total(a), count)
	if name == "mean" {
		return Cast(mean, t)
	}
	degrees := call("maximum", call("subtract", count, graph.Float(ddof)), graph.Float(0))
	spread := call("divide", total(call("square", call("abs", call("subtract", a, mean)))), degrees)
	if name == "std" {
		spread = call("sqrt", spread)
	}
	return Cast(spread, t.Component())
}
