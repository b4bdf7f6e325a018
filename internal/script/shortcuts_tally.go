package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// The short cuts that add values up by their indices.

// addAtOnce is np.add.at, if all are near and nothing is wrong with them.
func (in *interpreter) addAtOnce(a *array, index, value Value) bool {
	t := a.form.Type
	if !eager.Adds(t) || a.readOnly || kindOf(value) == 0 || !dtype.SameKind(in.array(value).dtype(), t.DType) {
		return false
	}
	return in.storeAtOnce(a, index, value, func(s *eager.Selection, src []byte) {
		in.engine.AddAt(s, t, src)
		in.workedByIndex(len(s.Positions), addingCost)
	})
}

// bincountAtOnce is bincount with weights, which must be added in order, or of so few that one thread is best.
func (in *interpreter) bincountAtOnce(args shortArgs) *array {
	const mostUnweighted = 1 << 16
	x, weights := numericArray(args[0]), numericArray(args[1])
	length, isWhole := plainIndex(args[2])
	if x == nil || len(x.shape()) != 1 || !isInteger(x.dtype()) || x.form.Type == eager.Uint64 || !isWhole || length < 0 {
		return nil
	}
	t, terms := eager.Int64, eager.BytesOf([]int{1})
	switch {
	case isNone(args[1]) && x.form.Size <= mostUnweighted:
	case weights == nil || weights.form.Type.IsComplex() || !slices.Equal(weights.shape(), x.shape()):
		return nil
	case x.form.Size <= in.fetchForIndices(x, weights) && in.isNear(weights) && in.isNear(x):
		t = eager.Float64
		terms, _ = in.denseBytes(weights, t, nil)
	default:
		return nil
	}
	data, ok := in.denseBytes(x, eager.Int64, nil)
	if !ok || terms == nil {
		return nil
	}
	bins := expr.Elements[int](data)
	if !in.isWithin(x, bins, length) {
		if slices.Min(bins) < 0 {
			return nil
		}
		length = min(slices.Max(bins), in.small) + 1
	}
	sums, ok := in.newBuffer(t, layout.Shape{length})
	if !ok {
		return nil
	}
	in.consume(x)
	in.consume(args[1])
	in.engine.Fill(&sums, new(eager.Number(t, 0)))
	in.engine.AddAt(&eager.Selection{Buffer: sums.Buffer, Inner: layout.Layout{Width: t.Size}, Positions: bins, Stride: t.Size}, t, terms)
	in.workedByIndex(len(bins), addingCost)
	return in.inBuffer(sums)
}
