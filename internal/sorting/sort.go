package sorting

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Sort is np.sort(a, axis, kind="stable"), for a resolved axis. Unless keys is nil, those decide the order.
func Sort(a graph.Array, axis int, keys []graph.Array) (graph.Array, error) {
	t := a.DType()
	switch {
	case keys == nil && isReal(t):
		return ops.ByWords(a, func(words graph.Array) graph.Array {
			return fromRows(request{keys: asRows(words, axis)}.result(), a.Shape(), axis)
		}), nil
	case keys == nil:
		rows := graph.Share(asRows(a, axis))
		keys, err := Keys(rows)
		if err != nil {
			return nil, err
		}
		return fromRows(sortRows(rows, keys), a.Shape(), axis), nil
	}
	return fromRows(sortRows(asRows(a, axis), allAsRows(keys, axis)), a.Shape(), axis), nil
}

// sortRows returns a matrix of any dtype with each row in the order of some Keys.
func sortRows(a graph.Array, keys []graph.Array) graph.Array {
	switch {
	case len(keys) == 0:
		return a
	case ops.IsWord(a.DType()):
		return ops.ByWords(a, func(words graph.Array) graph.Array { return byKeys(keys, words) })
	}
	return ops.TakeFromRows(a, byKeys(keys, nil))
}

// Argsort returns the indices that put the elements along a resolved axis in the order of one or more Keys.
func Argsort(keys []graph.Array, axis int) graph.Array {
	return fromRows(byKeys(allAsRows(keys, axis), nil), keys[0].Shape(), axis)
}

// ArgsortItems returns the indices that put the items along the first axis in order, by their elements in C order.
func ArgsortItems(a graph.Array) (graph.Array, error) {
	count, each := a.Shape()[0], a.Shape()[1:].Size()
	if each == 0 {
		return graph.Count(count), nil
	}
	keys, err := Keys(lastAxisApart(graph.Share(ops.Reshaped(a, count, each)))...)
	if err != nil {
		return nil, err
	}
	return Argsort(keys, 0), nil
}

// Unsort undoes an Argsort along the one axis: it returns the array b for which b[order] is a. Its elements are native numbers.
func Unsort(a, order graph.Array) graph.Array {
	if order.Shape()[0] <= 1<<32 {
		order = ops.Cast(order, dtype.Uint32)
	}
	return ops.Ravel(reorder(asRows(a, 0), asRows(order, 0)))
}

// asRows returns a matrix whose rows are the lanes along an axis.
func asRows(a graph.Array, axis int) graph.Array {
	shape := a.Shape()
	moved := a.View(ops.Moved(shape, []int{axis}, []int{len(shape) - 1}))
	return ops.Reshaped(moved, graph.Resized(shape, axis, 1).Size(), shape[axis])
}

func allAsRows(arrays []graph.Array, axis int) []graph.Array {
	return graph.Transform(arrays, func(a graph.Array) graph.Array { return asRows(a, axis) })
}

// fromRows is the reverse of asRows.
func fromRows(rows graph.Array, shape layout.Shape, axis int) graph.Array {
	moved := ops.Moved(shape, []int{axis}, []int{len(shape) - 1}).Shape()
	return ops.Reshaped(rows, moved...).View(ops.Moved(moved, []int{len(shape) - 1}, []int{axis}))
}

// reorder returns a matrix of native numbers with each row in the order of that of some keys.
func reorder(payload, keys graph.Array) graph.Array {
	return request{keys: keys, payload: payload}.result()
}

// request asks for the rows of a matrix of real, native numbers in order; or for their indices, or a payload, in that order.
type request struct {
	keys, payload graph.Array
	indices       bool
}

func (s request) operands() []graph.Array {
	if s.payload == nil {
		return []graph.Array{s.keys}
	}
	return []graph.Array{s.keys, s.payload}
}

func (s request) dtype() dtype.DType {
	if s.indices {
		return dtype.Int64
	}
	return s.operands()[len(s.operands())-1].DType()
}

func (s request) result() graph.Array {
	return graph.Adapt(s.dtype(), s.keys.Shape(), s.operands(), func(room graph.Room, fused []graph.Array) graph.Array {
		return s.with(fused, func(a graph.Array) graph.Array { return room.Packed(a, 1, a.Shape()[1]) }).rewrite(room)
	})
}

// with returns the request for what a function makes of some operands.
func (s request) with(operands []graph.Array, f func(graph.Array) graph.Array) request {
	if s.keys = f(operands[0]); s.payload != nil {
		s.payload = f(operands[1])
	}
	return s
}

func (s request) rewrite(room graph.Room) graph.Array {
	length := s.keys.Shape()[1]
	if length > backend.MaxSorted || !room.Holds(s.inRuns(room, length)) {
		return s.external(room)
	}
	if length*s.keys.DType().Size > room.Share/4 {
		s = s.with(s.operands(), room.Staged)
	}
	return graph.Materialise(s.inRuns(room, length), "what is sorted")
}
