package script

import (
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/linalg"
	"gpuarr/internal/ops"
)

func cov(in *interpreter, a []Value) Value {
	x := in.variableRows(a[0], a[1], in.truth(a[2]), a[7])
	count := x.shape()[1]
	var ddof Value = 1
	if in.truth(a[3]) {
		ddof = 0
	}
	if !isNone(a[4]) {
		ddof = in.float(a[4])
	}
	frequencies, reliabilities := in.observationWeights(a[5], "fweights", count), in.observationWeights(a[6], "aweights", count)
	var centred, weighted, freedom Value
	if isNone(a[5]) && isNone(a[6]) {
		centred = in.binary("-", x, in.np("mean", x, 1, keyword{"keepdims", true}))
		weighted, freedom = centred, max(float64(count)-in.float(ddof), 0)
	} else {
		weights := in.binary("*", frequencies, reliabilities)
		total := in.np("sum", weights)
		mean := in.binary("/", in.np("sum", in.binary("*", x, weights), 1, keyword{"keepdims", true}), total)
		centred = in.binary("-", x, mean)
		weighted = in.binary("*", centred, weights)
		lost := in.binary("/", in.binary("*", ddof, in.np("sum", in.binary("*", weights, reliabilities))), total)
		freedom = in.np("maximum", in.binary("-", total, lost), 0)
	}
	scatter := in.matmul(centred, in.conjugated(in.transposed(weighted)))
	return in.np("squeeze", in.binary("*", scatter, in.np("divide", 1.0, in.castTo(freedom, scatter.dtype().Component()))))
}

// variableRows returns the arguments of cov as one matrix, with a row for each variable.
func (in *interpreter) variableRows(m, y Value, byRows bool, to Value) *array {
	var parts tuple
	types := []dtype.DType{dtype.Float64}
	for i, v := range []Value{m, y} {
		if isNone(v) {
			continue
		}
		part := in.array(v)
		switch shape := part.shape(); {
		case len(shape) > 2:
			raise(valueError, "it takes arrays of one axis or two, not shape %v", shape)
		case len(shape) < 2:
			part = in.npArray("reshape", part, []int{1, shape.Size()})
		case !byRows && (i == 0 || shape[0] != 1):
			part = in.transposed(part)
		}
		parts, types = append(parts, part), append(types, in.numeric(part).DType().Native())
	}
	if isNone(to) {
		to, _ = dtype.Promote(types...)
	}
	for i := range parts {
		parts[i] = in.castTo(parts[i], to)
	}
	if len(parts) == 1 {
		return in.array(parts[0])
	}
	return in.npArray("concatenate", parts)
}

// observationWeights checks an argument of cov. It returns 1 for None.
func (in *interpreter) observationWeights(v Value, name string, count int) Value {
	if isNone(v) {
		return 1
	}
	weights := in.array(in.castTo(v, dtype.Float64))
	switch shape := weights.shape(); {
	case len(shape) != 1 || shape[0] != count:
		raise(runtimeError, "%s has shape %v, but there are %d observations", name, shape, count)
	case in.truth(in.np("any", in.binary("<", weights, 0))):
		raise(valueError, "%s cannot be negative", name)
	case name == "fweights" && in.truth(in.np("any", in.binary("!=", weights, in.np("rint", weights)))):
		raise(typeError, "fweights must be integer")
	}
	return weights
}

func corrcoef(in *interpreter, a []Value) Value {
	c := in.npArray("cov", a[0], a[1], a[2], keyword{"dtype", a[3]})
	if len(c.shape()) == 0 {
		return in.binary("/", c, c)
	}
	deviations := in.np("sqrt", in.np("real", in.newArray(linalg.Diagonal(c.content(), 0, 0, 1))))
	c = in.array(in.binary("/", in.binary("/", c, in.np("expand_dims", deviations, 1)), deviations))
	// Rounding can take a coefficient past one.
	return in.newArray(eachPart(ops.Native(c.content()), func(x graph.Array) graph.Array { return in.content(in.np("clip", in.newArray(x), -1, 1)) }))
}
