package sorting

import (
	"math/bits"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// An end is sorted alone if it is short, and a small share of a long row in a large array.
const maxEnd, lengthsOfEnd, longRow, manyToPartition = 1 << 14, 256, 1 << 11, 1 << 16

// end is some places at one end of rows of some length. An offset counts from that end.
type end struct {
	length, count int
	isUpper       bool
}

// isShort reports whether the end is worth sorting alone.
func (e end) isShort() bool {
	return e.length >= longRow && e.count <= min(maxEnd, e.length/lengthsOfEnd)
}

// index turns offsets into indices.
func (e end) index(offsets graph.Array) graph.Array {
	if e.isUpper {
		return ops.Call("subtract", graph.Int(e.length-1), offsets)
	}
	return offsets
}

// inwards turns the rows of a matrix so that they start at the end, or back.
func (e end) inwards(a graph.Array) graph.Array {
	if e.isUpper {
		return a.View(ops.Flipped(a.Shape(), 1))
	}
	return a
}

// keys returns keys that ascend from the end.
func (e end) keys(a graph.Array) graph.Array {
	if e.isUpper {
		return ops.Call("invert", leadingKey(a))
	}
	return leadingKey(a)
}

// partition leaves the end of each row as a stable sort does. What that displaces fills the gaps that it leaves. The result is in two bands of columns.
func (e end) partition(a graph.Array, indices bool) []graph.Array {
	at := func(offsets graph.Array) graph.Array { return ops.TakeFromRows(a, e.index(offsets)) }
	all := a
	if indices {
		at, all = e.index, ops.Call("remainder", graph.Count(a.Shape()...), graph.Int(e.length))
	}
	chosen := graph.Share(e.choose(a))
	// Those that were within the end already come first in both lists.
	gaps := request{keys: chosen}.result()
	ones := ops.Broadcast(ops.Cast(graph.Int(1), dtype.Uint8), layout.Shape{a.Shape()[0], e.count + 1})
	isDisplaced := ops.PutInRows(ones, ops.Call("minimum", gaps, graph.Int(e.count)), ops.Zeros(gaps.Shape(), dtype.Uint8))
	displaced := request{keys: ops.Band(isDisplaced, 1, 0, e.count), indices: true}.result()
	rest := e.inwards(ops.PutInRows(all, e.index(gaps), at(displaced)))
	bands := []graph.Array{e.inwards(at(chosen)), e.inwards(ops.Band(rest, 1, e.count, e.length-e.count))}
	if e.isUpper {
		slices.Reverse(bands)
	}
	return bands
}

// choose returns the offsets of the elements that belong at the end, in order.
// They lie in as many blocks, those with the least minima, or past the last whole block.
func (e end) choose(a graph.Array) graph.Array {
	least := func(keys graph.Array) graph.Array {
		return ops.Band(request{keys: keys, indices: true}.result(), 1, 0, e.count)
	}
	// This makes the two sorts about as long as each other.
	rows, width := a.Shape()[0], 1<<(bits.Len(uint(e.length/e.count))/2)
	whole, left := e.length/width, e.length%width
	minima, _ := ops.Extreme("minimum", e.keys(ops.Reshaped(ops.Band(e.inwards(a), 1, 0, whole*width), rows, whole, width)), []int{2})
	blocks := request{keys: least(ops.Reshaped(minima, rows, whole))}.result()
	within := ops.Call("add", ops.Call("multiply", ops.Reshaped(blocks, rows, e.count, 1), graph.Int(width)), graph.Count(width))
	past := ops.Broadcast(ops.Band(graph.Count(e.length), 0, whole*width, left), layout.Shape{rows, left})
	candidates := graph.Materialise(graph.Splice(1, ops.Reshaped(within, rows, e.count*width), past), "places of candidates")
	return ops.TakeFromRows(candidates, least(e.keys(ops.TakeFromRows(a, e.index(candidates)))))
}
