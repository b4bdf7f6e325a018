package script

import (
	"math"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/sorting"
)

// Counting into bins.

func histogramFunctions() []entry {
	return []entry{
		{"bincount", "x weights? minlength=0", 0, bincount},
		{"histogram", "a bins=10 range? density? weights?", 0, func(in *interpreter, a []Value) Value {
			x := in.observations(a[0], a[4])
			edges, bins := in.binned(x, a[1], a[2], a[4])
			counts := in.tallied(bins, edges.shape()[0]-1, a[4])
			if in.truth(a[3]) {
				counts = in.binary("/", in.binary("/", counts, in.castTo(in.np("diff", edges), dtype.Float64)), in.np("sum", counts))
			}
			return tuple{counts, edges}
		}},
		{"histogram_bin_edges", "a bins=10 range? weights?", 0, func(in *interpreter, a []Value) Value {
			edges, _ := in.binned(in.observations(a[0], a[3]), a[1], a[2], a[3])
			return edges
		}},
		{"histogram2d", "x y bins=10 range? density? weights?", 0, func(in *interpreter, a []Value) Value {
			if !isNumber(in.plain(a[2])) && in.length(a[2]) > 2 {
				a[2] = tuple{a[2], a[2]}
			}
			both := histogramdd(in, append([]Value{tuple{a[0], a[1]}}, a[2:]...)).(tuple)
			return slices.Concat(both[:1], in.items(both[1]))
		}},
		{"histogramdd", "sample bins=10 range? density? weights?", 0, histogramdd},
	}
}

func bincount(in *interpreter, a []Value) Value {
	x, length := in.indices(a[0]).Array, in.int(a[2])
	switch t := x.DType(); {
	case len(x.Shape()) != 1:
		raise(valueError, "it takes an array of one axis, not of shape %v", x.Shape())
	case !isInteger(t) && t != dtype.Bool:
		raise(typeError, "Cannot cast array data from %v to int64 according to the rule 'safe'", t)
	case length < 0:
		raise(valueError, "'minlength' must not be negative")
	case !isNone(a[1]) && !slices.Equal(in.array(a[1]).shape(), x.Shape()):
		raise(valueError, "The weights and list don't have the same length.")
	}
	// As an unsigned number a negative one is the greatest, so one pass finds either.
	bins := in.newArray(ops.Cast(x, backend.Unsigned(x.DType().Size)))
	if x.DType().Kind == dtype.KindInt { // which needs no pass
		bins = in.newArray(ops.Retype(ops.Native(x), bins.dtype()))
	}
	if x.Shape()[0] > 0 {
		greatest := bins.dtype().Uint(in.read(in.content(in.np("max", bins)))[0])
		if x.DType().Kind == dtype.KindInt && greatest>>(8*x.DType().Size-1) == 1 {
			raise(valueError, "'list' argument must have no negative elements")
		}
		length = max(length, int(min(greatest, layout.MaxBytes))+1)
	}
	if !isNone(a[1]) {
		a[1] = in.newArray(in.castBy("safe", in.array(a[1]), dtype.Float64))
	}
	return in.tallied(bins.content(), length, a[1])
}

// tallied counts unsigned integers into some bins, or adds up their weights unless those are None.
func (in *interpreter) tallied(bins graph.Array, length int, weights Value) Value {
	check(layout.Shape{length}.Check(dtype.Complex128.Size))
	if isNone(weights) {
		return in.newArray(sorting.Count(bins, length))
	}
	w := ops.Ravel(in.numeric(weights))
	wide := expr.Promote(w.DType().Native(), dtype.Float64)
	if isInteger(w.DType()) {
		wide = dtype.Int64
	}
	return in.newArray(ops.Cast(sorting.Accumulate("add", ops.Zeros(layout.Shape{length}, wide), bins, ops.Cast(w, wide)), w.DType().Native()))
}

// observations returns the real numbers that a histogram counts, along one axis.
func (in *interpreter) observations(v, weights Value) *array {
	a := ops.Native(in.numeric(v))
	switch {
	case !isNone(weights) && !slices.Equal(in.array(weights).shape(), a.Shape()):
		raise(valueError, "weights should have the same shape as a.")
	case a.DType().Kind == dtype.KindComplex:
		raise(typeError, "a histogram takes real numbers, not %v", a.DType())
	case a.DType() == dtype.Bool:
		a = ops.Cast(a, dtype.Uint8)
	}
	return in.newArray(ops.Ravel(a))
}

// outerEdges returns the range that equal bins cover: a given one, or else that of the data.
func (in *interpreter) outerEdges(x *array, given Value) (first, last Value) {
	switch {
	case !isNone(given):
		ends := in.items(given)
		if len(ends) != 2 {
			raise(valueError, "a range is two numbers, not %d", len(ends))
		}
		first, last = ends[0], ends[1]
	case x.shape()[0] == 0:
		return 0, 1
	default:
		data := in.read(in.content(in.np("min", x)), in.content(in.np("max", x)))
		first, last = in.result(graph.Literal(x.dtype(), nil, data[0])), in.result(graph.Literal(x.dtype(), nil, data[1]))
	}
	switch low, high := in.float(first), in.float(last); {
	case math.IsNaN(low-high) || math.IsInf(low, 0) || math.IsInf(high, 0):
		raise(valueError, "the range of [%v, %v] is not finite", low, high)
	case low > high:
		raise(valueError, "max must be larger than min in range parameter.")
	case low == high:
		return in.binary("-", first, 0.5), in.binary("+", last, 0.5)
	}
	return first, last
}

// binned returns the edges of a histogram, and the bin of each observation: an unsigned integer that is too large if there is none.
func (in *interpreter) binned(x *array, bins, limits, weights Value) (*array, graph.Array) {
	rule, byRule := bins.(string)
	if !byRule && len(in.array(bins).shape()) > 0 {
		edges := in.givenEdges(bins)
		return edges, in.binsBetween(edges, x)
	}
	first, last := in.outerEdges(x, limits)
	if byRule && !isNone(weights) {
		raise(typeError, "Automated estimation of the number of bins is not supported for weighted data")
	} else if byRule {
		inside := x
		if !isNone(limits) {
			inside = in.index(x, in.binary("&", in.binary(">=", x, first), in.binary("<=", x, last)))
		}
		bins = in.binsByRule(rule, inside, in.float(last)-in.float(first))
	}
	count, t := in.binCount(bins), in.resultType([]Value{first, last, x})
	if isInteger(t) {
		t = dtype.Float64
	}
	points := in.npArray("linspace", first, last, count+1)
	edges := in.array(in.castTo(points, t))
	if later, earlier := in.neighbours(edges, 0); in.anyOf(in.binary("<=", later, earlier)) {
		raise(valueError, "Too many bins for data range. Cannot create %d finite-sized bins.", count)
	}
	if !sorting.SuitsEqualBins(t, in.float(first), in.float(last), count) {
		return edges, in.binsBetween(edges, x)
	}
	return edges, sorting.EqualBins(ops.Cast(x.content(), t), in.convert(first, points.dtype()), in.convert(last, points.dtype()), count)
}

func (in *interpreter) binCount(v Value) int {
	count := in.int(v)
	if count < 1 {
		raise(valueError, "`bins` must be positive, when an integer")
	}
	check(layout.Shape{count}.Check(dtype.Complex128.Size))
	return count
}

func (in *interpreter) givenEdges(v Value) *array {
	edges := in.array(v)
	if len(edges.shape()) != 1 || edges.shape()[0] == 0 || !in.ascends(edges) {
		raise(valueError, "`bins` must have one axis and increase monotonically, when an array")
	}
	return edges
}

// binsBetween is binned for any edges. The last bin has both of its own.
func (in *interpreter) binsBetween(edges, x *array) graph.Array {
	onLast := in.binary("==", x, in.stretch(edges, 0, edges.shape()[0]-1, 1))
	return ops.Cast(in.content(in.binary("-", in.np("where", onLast, edges.shape()[0]-1, in.np("searchsorted", edges, x, "right")), 1)), dtype.Uint64)
}

// binsByRule returns how many bins one of NumPy's rules gives some span.
func (in *interpreter) binsByRule(rule string, x *array, span float64) int {
	n := float64(x.shape()[0])
	spread := func() float64 { return in.float(in.np("max", x)) - in.float(in.np("min", x)) }
	rules := map[string]func() float64{
		"sqrt":    func() float64 { return spread() / math.Sqrt(n) },
		"sturges": func() float64 { return spread() / (math.Log2(n) + 1) },
		"rice":    func() float64 { return spread() / (2 * math.Pow(n, 1.0/3)) },
		"scott":   func() float64 { return math.Pow(24*math.Sqrt(math.Pi)/n, 1.0/3) * in.float(in.np("std", x)) },
		"fd": func() float64 {
			quartiles := in.elements(in.npArray("percentile", x, tuple{75, 25}))
			return 2 * (in.float(quartiles[0]) - in.float(quartiles[1])) * math.Pow(n, -1.0/3)
		},
	}
	rules["auto"] = func() float64 { return min(max(rules["fd"](), rules["sqrt"]()/2), rules["sturges"]()) }
	if rules[rule] == nil {
		raise(valueError, "%.40q is not supported as an estimator for `bins`; auto, fd, rice, scott, sqrt and sturges are", rule)
	}
	if n == 0 {
		return 1
	}
	width := rules[rule]()
	if width == 0 {
		return 1
	}
	if isInteger(x.dtype()) {
		width = max(width, 1)
	}
	return int(min(math.Ceil(span/width), layout.MaxBytes))
}

func histogramdd(in *interpreter, a []Value) Value {
	var columns []Value
	if sample := in.loaded(a[0]); isArray(sample) {
		columns = in.items(in.np("atleast_2d", in.np("transpose", sample)))
	} else {
		columns = in.items(in.np("atleast_2d", sample))
	}
	bins, limits := slices.Repeat([]Value{a[1]}, len(columns)), slices.Repeat([]Value{none{}}, len(columns))
	if !isNumber(in.plain(a[1])) {
		bins = in.items(a[1])
	}
	if !isNone(a[2]) {
		limits = in.items(a[2])
	}
	if len(bins) != len(columns) || len(limits) != len(columns) {
		raise(valueError, "bins and range must have an entry for each of the sample's %d dimensions", len(columns))
	}
	var shape layout.Shape
	all, flat, inside := &list{}, graph.Int(0), ops.Cast(graph.Int(1), dtype.Bool)
	for i, column := range columns {
		x := in.observations(column, a[4])
		var edges *array
		if len(in.array(bins[i]).shape()) > 0 {
			edges = in.givenEdges(bins[i])
		} else {
			first, last := in.outerEdges(x, limits[i])
			edges = in.npArray("linspace", first, last, in.binCount(bins[i])+1)
		}
		own, count := in.binsBetween(edges, x), edges.shape()[0]-1
		inside = call("logical_and", inside, call("less", own, graph.Int(count)))
		flat = call("add", call("multiply", flat, graph.Int(count)), ops.Cast(own, dtype.Int64))
		all.items, shape = append(all.items, edges), append(shape, count)
	}
	check(shape.Check(dtype.Complex128.Size))
	if !isNone(a[4]) {
		a[4] = in.castTo(a[4], dtype.Float64)
	}
	counts := in.tallied(ops.Cast(ops.Choose(inside, flat, graph.Int(-1)), dtype.Uint64), shape.Size(), a[4])
	counts = in.np("reshape", in.castTo(counts, dtype.Float64), []int(shape))
	if in.truth(a[3]) {
		total := in.np("sum", counts)
		for i, edges := range all.items {
			counts = in.binary("/", counts, in.np("reshape", in.np("diff", edges), []int(graph.Resized(unitAxes(len(shape)), i, shape[i]))))
		}
		counts = in.binary("/", counts, total)
	}
	return tuple{counts, all}
}
