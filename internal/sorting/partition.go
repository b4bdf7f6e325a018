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
		var bands []graph.Array
		if byEnd {
			bands = e.partition(rows, indices)
		} else if bands, err = (bracket{first, last}).partition(rows, indices, read); err != nil {
			return a
		}
		// They are joined last, so that a slice of one needs none of the others.
		for i, band := range bands {
			bands[i] = fromRows(band, graph.Resized(a.Shape(), axis, band.Shape()[1]), axis)
		}
		return graph.Splice(axis, bands...)
	}
	if indices {
		result = partition(ops.Native(a))
	} else {
		result = ops.ByWords(a, partition)
	}
	return result, err
}
