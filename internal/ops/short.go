package ops

import (
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Short forms for the packages that compose algorithms, whose arguments are known to be right.

// Call applies a function of expr's table.
func Call(name string, arrays ...graph.Array) graph.Array { return call(name, arrays...) }

// Choose is np.where, for two numeric arrays of one dtype.
func Choose(condition, yes, no graph.Array) graph.Array { return where(condition, yes, no) }

// Reshaped is a.reshape(shape).
func Reshaped(a graph.Array, shape ...int) graph.Array { return reshape(a, shape) }

// Retype reads the elements of a as another type of their size.
func Retype(a graph.Array, to dtype.DType) graph.Array { return retype(a, to) }

// Band returns a range along one axis.
func Band(a graph.Array, axis, start, length int) graph.Array { return band(a, axis, start, length) }

// Broadcast is np.broadcast_to.
func Broadcast(a graph.Array, shape layout.Shape) graph.Array {
	return a.View(layout.Broadcast(a.Shape(), shape))
}

// Zeros is np.zeros.
func Zeros(shape layout.Shape, t dtype.DType) graph.Array {
	return Broadcast(graph.Literal(t, nil, make([]byte, t.Size)), shape)
}

// Characters returns the codes of each string along one more axis.
func Characters(a graph.Array) graph.Array {
	return characters(a, max(a.DType().Size/wordSize(a.DType()), 1))
}
