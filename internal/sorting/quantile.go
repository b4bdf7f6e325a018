package sorting

import (
	"fmt"
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Sample is an array of numbers whose statistics are taken along some resolved axes.
type Sample struct {
	Array graph.Array
	Axes  []int
	// SkipNaN leaves out NaNs. Otherwise one of them makes the result NaN.
	SkipNaN bool
}

// rows is a Sample as a matrix.
type rows struct {
	values graph.Array
	// counts has the elements that count, and spoilt whether the result is NaN, for each row or for all.
	counts, spoilt graph.Array
	kept           layout.Shape // the sample's, with its axes of length one
}

func (s Sample) rows() (r rows) {
	shape, length := s.Array.Shape(), 1
	r.kept = slices.Clone(shape)
	ends := make([]int, len(s.Axes))
	for i, axis := range s.Axes {
		length, r.kept[axis], ends[i] = length*shape[axis], 1, len(shape)-len(s.Axes)+i
	}
	moved := ops.Native(s.Array).View(ops.Moved(shape, slices.Sorted(slices.Values(s.Axes)), ends))
	r.values, r.counts = graph.Share(ops.Reshaped(moved, r.kept.Size(), length)), ops.Reshaped(graph.Int(length), 1, 1)
	switch kind := r.values.DType().Kind; {
	case length == 0:
		r.values, r.spoilt = ops.Zeros(layout.Shape{r.kept.Size(), 1}, r.values.DType()), graph.Int(1)
	case kind != dtype.KindFloat && kind != dtype.KindComplex:
	case s.SkipNaN:
		r.counts = ops.Call("subtract", r.counts, ops.CountNonzero(ops.Call("isnan", r.values), []int{1}))
		r.spoilt = ops.Call("equal", r.counts, graph.Int(0))
	default:
		r.spoilt = ops.Any(ops.Call("isnan", r.values), []int{1})
	}
	return r
}

// at returns the elements at some ranks, each a matrix of float64s with one row or one for each. A rank may lie outside its row.
func (r rows) at(ranks ...graph.Array) []graph.Array {
	last := ops.Call("subtract", r.counts, graph.Int(1))
	all := ops.Call("maximum", ops.Call("minimum", ops.Cast(graph.Splice(1, ranks...), dtype.Int64), last), graph.Int(0))
	picked, width := ranked(r.values, evaluated(all)), ranks[0].Shape()[1]
	results := make([]graph.Array, len(ranks))
	for i := range results {
		results[i] = ops.Band(picked, 1, i*width, width)
	}
	return results
}

// finish puts NaN where it belongs, and gives the results for each of some quantiles the sample's shape.
func (r rows) finish(results graph.Array) graph.Array {
	if t := results.DType(); r.spoilt != nil && (t.Kind == dtype.KindFloat || t.Kind == dtype.KindComplex) {
		results = ops.Choose(r.spoilt, ops.Cast(graph.Float(dtype.NaN), t), results)
	}
	return ops.Reshaped(ops.T(results), slices.Concat(results.Shape()[1:], r.kept)...)
}

// Median is np.median, with the sample's axes left at length one.
func (s Sample) Median() graph.Array {
	r := s.rows()
	middle := r.at(ops.Call("floor_divide", ops.Call("subtract", r.counts, graph.Int(1)), graph.Int(2)), ops.Call("floor_divide", r.counts, graph.Int(2)))
	odd := ops.Call("bitwise_and", r.counts, graph.Int(1))
	mean := func(parts ...graph.Array) graph.Array {
		return ops.Mean(graph.Splice(1, parts...), []int{1}, dtype.DType{})
	}
	return ops.Reshaped(r.finish(ops.Choose(odd, mean(middle[0]), mean(middle...))), r.kept...)
}

// plottingPositions are the alpha and beta of Hyndman and Fan's continuous methods.
var plottingPositions = map[string][2]float64{
	"interpolated_inverted_cdf": {0, 1}, "hazen": {0.5, 0.5}, "weibull": {0, 0}, "median_unbiased": {1.0 / 3, 1.0 / 3}, "normal_unbiased": {3.0 / 8, 3.0 / 8},
}

// Quantiles is np.quantile for real numbers, and for float64s from 0 to 1 along one axis, which comes first in the result.
// The sample's axes are left at length one. A result that lies between elements has the dtype t.
func (s Sample) Quantiles(q graph.Array, method string, t dtype.DType) (graph.Array, error) {
	r := s.rows()
	q, n := ops.Reshaped(q, 1, q.Shape()[0]), ops.Cast(r.counts, dtype.Float64)
	plus := func(a graph.Array, x float64) graph.Array { return ops.Call("add", a, graph.Float(x)) }
	place, share := ops.Call("multiply", plus(n, -1), q), ops.Call("multiply", n, q)
	var rank graph.Array
	switch constants, continuous := plottingPositions[method]; {
	case method == "linear", method == "midpoint":
	case method == "lower", method == "higher", method == "nearest":
		rank = ops.Call(map[string]string{"lower": "floor", "higher": "ceil", "nearest": "rint"}[method], place)
	case method == "inverted_cdf":
		rank = ops.Call("ceil", plus(share, -1))
	case method == "closest_observation":
		rank = plus(ops.Call("rint", share), -1)
	case method == "averaged_inverted_cdf":
		place = ops.Call("multiply", ops.Call("add", ops.Call("ceil", plus(share, -1)), ops.Call("floor", share)), graph.Float(0.5))
	case continuous:
		place = plus(ops.Call("add", share, plus(ops.Call("multiply", q, graph.Float(1-constants[0]-constants[1])), constants[0])), -1)
	default:
		return nil, fmt.Errorf("%q is not a valid method; the usual ones are linear, lower, higher, nearest and midpoint", method)
	}
	if rank != nil {
		return r.finish(r.at(rank)[0]), nil
	}
	below := ops.Call("floor", place)
	if method == "midpoint" {
		place = ops.Call("multiply", ops.Call("add", below, ops.Call("ceil", place)), graph.Float(0.5))
	}
	ends := r.at(below, plus(below, 1))
	return r.finish(ops.Elementwise(func(x []expr.Value) expr.Value { return interpolate(x[0], x[1], x[2].Re, t) }, ends[0], ends[1], ops.Call("subtract", place, below))), nil
}

// interpolate goes from the nearer end, so that it is monotonic and meets both ends.
func interpolate(low, high expr.Value, weight *expr.Term, t dtype.DType) expr.Value {
	gap := expr.Call("subtract", high, low)
	if !gap.Re.Type.IsFloat() { // the gap between signed integers may be too large for them
		gap.Re = gap.Re.As(gap.Re.Type.Unsigned())
	}
	times := func(w *expr.Term) expr.Value { return expr.Call("multiply", gap.Cast(t), expr.Real(w).Cast(t)) }
	return weight.Lt(weight.Like(0.5)).Where(expr.Call("add", low.Cast(t), times(weight)), expr.Call("subtract", high.Cast(t), times(weight.Like(1).Sub(weight))))
}

// evaluated returns a small array that is made of constants as a constant, and any other as it is.
func evaluated(a graph.Array) graph.Array {
	if a.Shape().Size() > math.MaxUint8 {
		return a
	}
	if data, ok := graph.Evaluate(a); ok {
		return graph.Literal(a.DType(), a.Shape(), data)
	}
	return a
}
