package script

import (
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/sorting"
)

func statisticsFunctions() []entry {
	all := []entry{
		withOut(entry{"ptp", "a axis? out? keepdims?", 0, func(in *interpreter, a []Value) Value {
			keepdims := keyword{"keepdims", a[2]}
			return in.binary("-", in.np("max", a[0], a[1], keepdims), in.np("min", a[0], a[1], keepdims))
		}}),
		{"average", "a axis? weights? returned=False * keepdims?", 0, average},
		{"interp", "x xp fp left? right? period?", 0, interp},
	}
	for _, prefix := range []string{"", "nan"} {
		skipNaN := prefix != ""
		const params = "a q axis? out? overwrite_input=False method|interpolation='linear' keepdims=False"
		all = append(all,
			reduction(prefix+"median", "a axis? out? overwrite_input? keepdims?", 0, func(r reducing) graph.Array {
				return sorting.Sample{Array: r.a, Axes: r.axes, SkipNaN: skipNaN}.Median()
			}),
			withOut(entry{prefix + "percentile", params, 0, func(in *interpreter, a []Value) Value { return in.quantiles(a, 100, skipNaN) }}),
			withOut(entry{prefix + "quantile", params, 0, func(in *interpreter, a []Value) Value { return in.quantiles(a, 1, skipNaN) }}))
	}
	return append(all, nanReductions()...)
}

// quantiles takes the arguments of np.quantile without out, where q goes up to some number.
func (in *interpreter) quantiles(a []Value, whole float64, skipNaN bool) Value {
	x, q := in.numeric(a[0]), in.array(a[1])
	if x.DType().Kind == dtype.KindComplex {
		raise(typeError, "a must be an array of real numbers")
	}
	shares := in.array(in.binary("/", in.np("ravel", q), whole))
	for _, v := range in.elements(q) {
		if share := in.float(v); !(share >= 0 && share <= whole) {
			raise(valueError, "%s must be in the range [0, %v]", map[float64]string{1: "Quantiles", 100: "Percentiles"}[whole], whole)
		}
	}
	t, method := expr.Promote(x.DType().Native(), shares.dtype()), text(a[4])
	switch {
	case whole == 1 && method == "linear" && q.dtype().Kind != dtype.KindFloat:
		method = "lower" // 0 and 1 name elements
	case x.DType() == dtype.Bool && !slices.Contains([]string{"lower", "higher", "nearest", "inverted_cdf", "closest_observation"}, method):
		raise(typeError, "there is nothing between two booleans; cast them to numbers first")
	case isWeak(a[1]) && x.DType().Kind == dtype.KindFloat:
		t = x.DType().Native()
	}
	axes := in.axes(a[2], x.Shape())
	results := valid(sorting.Sample{Array: x, Axes: axes, SkipNaN: skipNaN}.Quantiles(ops.Cast(shares.content(), dtype.Float64), method, t))
	for i := range axes {
		axes[i] += len(q.shape())
	}
	return in.reduced(ops.Reshaped(results, slices.Concat(q.shape(), results.Shape()[1:])...), axes, a[5])
}

func mayHoldNaN(t dtype.DType) bool { return t.Kind == dtype.KindFloat || t.Kind == dtype.KindComplex }

// withoutNaN returns an array with a number in place of each NaN.
func (in *interpreter) withoutNaN(v, substitute Value) Value {
	a := in.array(v)
	if !mayHoldNaN(a.dtype()) {
		return a
	}
	return in.np("where", in.np("isnan", a), substitute, a)
}

// nanReductions are those that leave NaNs out. Each takes the arguments of the one that does not.
func nanReductions() (all []entry) {
	for _, plain := range reductionFunctions() {
		name, signature := plain.name, parseSignature(plain.params)
		at := func(param string) int {
			return slices.IndexFunc(signature.params, func(p parameter) bool { return p.names[0] == param })
		}
		var body func(in *interpreter, a []Value, isNaN Value) Value
		switch name {
		case "sum", "prod":
			body = func(in *interpreter, a []Value, _ Value) Value {
				a[0] = in.withoutNaN(a[0], map[string]int{"prod": 1}[name])
				return plain.body(in, a)
			}
		case "mean", "var", "std":
			body = func(in *interpreter, a []Value, isNaN Value) Value {
				counted := in.binary("&", in.np("logical_not", isNaN), a[at("where")])
				a[at("where")] = counted
				if name == "mean" {
					return plain.body(in, a)
				}
				tooFew := in.binary("<=", in.np("sum", counted, a[1], keyword{"keepdims", a[at("keepdims")]}), orElse(a[at("ddof")], 0))
				return in.result(in.content(in.np("where", tooFew, dtype.NaN, plain.body(in, a))))
			}
		case "min", "max", "argmin", "argmax":
			body = func(in *interpreter, a []Value, isNaN Value) Value {
				allNaN := in.np("all", isNaN, a[1], keyword{"keepdims", a[at("keepdims")]})
				a[0] = in.withoutNaN(a[0], math.Inf(map[string]int{"min": 1, "max": -1}[name[len(name)-3:]]))
				if len(name) > 3 && in.anyOf(allNaN) {
					raise(valueError, "All-NaN slice encountered")
				}
				if len(name) > 3 || !isNone(a[at("initial")]) {
					return plain.body(in, a)
				}
				return in.result(in.content(in.np("where", allNaN, dtype.NaN, plain.body(in, a))))
			}
		default:
			continue
		}
		all = append(all, entry{"nan" + name, plain.params, 0, func(in *interpreter, a []Value) Value {
			x, out := in.array(a[0]), a[at("out")]
			if x.dtype().IsTime() {
				fail("it takes numbers, not %v", x.dtype())
			} else if !mayHoldNaN(x.dtype()) {
				return plain.body(in, a)
			}
			a[0], a[at("out")] = x, none{}
			return in.into(out, body(in, a, in.np("isnan", x)))
		}})
	}
	return all
}

func average(in *interpreter, a []Value) Value {
	x, keepdims := in.array(a[0]), keyword{"keepdims", a[4]}
	var mean *array
	var total Value
	if isNone(a[2]) {
		mean = in.npArray("mean", x, a[1], keepdims)
		total = in.newArray(number(float64(x.shape().Size())/float64(max(mean.shape().Size(), 1)), mean.dtype()))
	} else {
		weights := in.weightsAlong(in.array(a[2]), x.shape(), a[1])
		t := in.resultType([]Value{x, weights})
		if !mayHoldNaN(x.dtype()) {
			t = expr.Promote(t, dtype.Float64)
		}
		total = in.np("sum", weights, a[1], t, keepdims)
		if in.anyOf(in.binary("==", total, 0)) {
			raise(zeroDivisionError, "Weights sum to zero, can't be normalized")
		}
		mean = in.array(in.binary("/", in.np("sum", in.binary("*", in.castTo(x, t), in.castTo(weights, t)), a[1], keepdims), total))
	}
	if !in.truth(a[3]) {
		return mean
	}
	return tuple{mean, in.result(broadcast(in.content(total), mean.shape()))}
}

// weightsAlong returns weights that have some shape, or its lengths on some axes, in a form that broadcasts to it.
func (in *interpreter) weightsAlong(weights *array, shape layout.Shape, axis Value) *array {
	if slices.Equal(weights.shape(), shape) {
		return weights
	}
	if isNone(axis) {
		raise(typeError, "Axis must be specified when shapes of a and weights differ.")
	}
	var lengths layout.Shape
	axes := in.axes(axis, shape)
	for _, axis := range axes {
		lengths = append(lengths, shape[axis])
	}
	if !slices.Equal(weights.shape(), lengths) {
		raise(valueError, "the weights have shape %v, but those axes have the lengths %v", weights.shape(), lengths)
	}
	padded := in.reshaped(weights, slices.Concat(lengths, unitAxes(len(shape)-len(axes))))
	return in.viewed(padded, ops.Moved(padded.shape(), ops.AllAxes(lengths), axes))
}

func interp(in *interpreter, a []Value) Value {
	t := expr.Promote(in.numeric(a[2]).DType().Native(), dtype.Float64)
	x, xp, fp := in.castTo(a[0], dtype.Float64), in.array(in.castTo(a[1], dtype.Float64)), in.array(in.castTo(a[2], t))
	if len(xp.shape()) != 1 || !slices.Equal(xp.shape(), fp.shape()) || xp.shape()[0] == 0 {
		raise(valueError, "xp and fp must have one axis and the same length, and not be empty; their shapes are %v and %v", xp.shape(), fp.shape())
	}
	if !isNone(a[5]) {
		period := math.Abs(in.float(a[5]))
		if period == 0 {
			raise(valueError, "period must be a non-zero value")
		}
		// The points go round the circle, and one further at each end.
		count, turned := xp.shape()[0], in.binary("%", xp, period)
		round := in.np("take", in.np("argsort", turned), in.binary("%", in.np("arange", -1, count+1), count))
		shifts := in.np("concatenate", tuple{tuple{-period}, in.np("zeros", count), tuple{period}})
		return in.np("interp", in.binary("%", x, period), in.binary("+", in.np("take", turned, round), shifts), in.np("take", fp, round))
	}
	last := xp.shape()[0] - 1
	left, right := in.convert(orElse(a[3], in.index(fp, 0)), t), in.convert(orElse(a[4], in.index(fp, last)), t)
	passed := in.content(in.np("searchsorted", xp, x, "right"))
	before, after := call("maximum", call("subtract", passed, graph.Int(1)), graph.Int(0)), call("minimum", passed, graph.Int(last))
	return in.result(ops.Elementwise(func(v []expr.Value) expr.Value {
		x, x0, x1, low, high := v[0].Re, v[1].Re, v[2].Re, v[3], v[4]
		between := expr.Real(lineThrough(x, x0, x1, low.Re, high.Re))
		if low.Im != nil {
			between.Im = lineThrough(x, x0, x1, low.Im, high.Im)
		}
		return x.Eq(x).Where(x.Lt(x0).Where(v[5], x1.Lt(x).Where(v[6], x.Eq(x0).Where(low, between))), v[0].Cast(t))
	}, in.content(x), ops.TakeRows(xp.content(), before), ops.TakeRows(xp.content(), after), ops.TakeRows(fp.content(), before), ops.TakeRows(fp.content(), after), left, right))
}

// lineThrough goes from the first point or, where an infinity makes that NaN, from the second.
func lineThrough(x, x0, x1, y0, y1 *expr.Term) *expr.Term {
	slope := y1.Sub(y0).Div(x1.Sub(x0))
	forward, backward := slope.Mul(x.Sub(x0)).Add(y0), slope.Mul(x.Sub(x1)).Add(y1)
	return forward.Eq(forward).Choose(forward, backward.Eq(backward).Not().And(y0.Eq(y1)).Choose(y0, backward))
}
