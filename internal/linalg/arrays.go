package linalg

import (
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

func permuted(a graph.Array, order []int) graph.Array {
	return a.View(layout.Permutation(a.Shape(), order))
}

func swapLast(a graph.Array) graph.Array {
	rank := len(a.Shape())
	return a.View(ops.Moved(a.Shape(), []int{rank - 1}, []int{rank - 2}))
}

// withRank adds leading axes of length one.
func withRank(a graph.Array, rank int) graph.Array {
	shape := make(layout.Shape, rank-len(a.Shape()), rank)
	for axis := range shape {
		shape[axis] = 1
	}
	return ops.Reshaped(a, append(shape, a.Shape()...)...)
}

// component returns the real parts of a complex array for 0, and the imaginary ones for 1.
func component(a graph.Array, which int) graph.Array {
	return ops.Each(a, func(z expr.Value) expr.Value { return expr.Real([]*expr.Term{z.Re, z.Im}[which]) })
}

func commonType(arrays ...graph.Array) dtype.DType {
	types, _ := ops.NumericTypes(arrays...)
	t, _ := dtype.Promote(types...)
	return t
}

// restrided returns a view that layout.View cannot express, as a function of a layout. A computed array first goes into a Temp.
func restrided(a graph.Array, label string, change func(layout.Layout) layout.Layout) graph.Array {
	shape := change(layout.Dense(a.Shape(), 1)).Shape
	return graph.Postpone(graph.Postponed{Type: a.DType(), Shape: shape, Operands: []graph.Array{a}, Finish: func(fused []graph.Array) graph.Array {
		s, ok := fused[0].(*graph.Source)
		if !ok {
			s = graph.Materialise(fused[0], label)
		}
		return &graph.Source{Data: s.Data, Type: s.Type, Layout: change(s.Layout)}
	}})
}
