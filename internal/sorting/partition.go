package sorting

import (
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// Partition is np.partition, or with indices np.argpartition, for places from first to last along a resolved axis.
// Those places are as a stable sort leaves them. It returns nil where a sort will do as well.
func Partition(a graph.Array, axis, first, last int, indices bool, read ops.Reader) (result graph.Array, err error) {
	t, length := a.DType(), a.Shape()[axis]
	e := end{length: length, count: min(last+1, length-first), isUpper: length-first < last+1}
	byEnd := t.Size <= 8 && e.isShort() && a.Shape().Size() >= manyToPartition
	byBracket := t.Size >= 4 && length >= minBracketed && last-first <= length/8 // narrower elements are sorted by counting
	if !t.IsNumeric() || !byEnd && !byBracket {
		return nil, nil
	}
	partition := func(a graph.Array) graph.Array {
		rows := graph.Share(asRows(a, axis))
		if byEnd {
			rows = e.partition(rows, indices)
		} else {
			rows, err = bracket{first, last}.partition(rows, indices, read)
		}
		return fromRows(rows, a.Shape(), axis)
	}
	if indices {
		result = partition(ops.Native(a))
	} else {
		result = ops.ByWords(a, partition)
	}
	return result, err
}
