// Package solve is the dense solvers: LAPACK's routines, from gonum, over stacks of matrices.
// They are the host's work on any device, are done in float64, and need each matrix to fit in memory.
package solve

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Solution is what a routine makes of a stack of matrices.
type Solution struct {
	// Results are float64 or complex128, and have the stack's leading axes.
	Results []graph.Array
	// Failed has no axes, and is true if the routine failed for any matrix.
	Failed graph.Array
	// Memory is what one matrix takes, in bytes.
	Memory int
}

// routine is the Primitive that runs some code on each matrix of a stack. Its output has a record for each: all the results, and then 1 for failure or else 0.
type routine struct {
	name    string
	results []layout.Shape // for one matrix
	spare   int            // the elements that run allocates
	// run must leave the inputs as they are. The results start as zeros.
	run func(results, inputs []matrix) (ok bool)
}

// matrix is dense and in C order. A vector is one row.
type matrix struct {
	rows, columns int
	data          []float64
}

func newMatrix(rows, columns int) matrix { return matrix{rows, columns, make([]float64, rows*columns)} }

// stride is never zero, as LAPACK demands.
func (m matrix) stride() int { return max(m.columns, 1) }

func (m matrix) row(i int) []float64 { return m.data[i*m.columns:][:m.columns] }

func (m matrix) clone() matrix { return matrix{m.rows, m.columns, slices.Clone(m.data)} }

// setTransposed copies the transpose of another matrix, in blocks that fit the cache.
func (m matrix) setTransposed(of matrix) {
	const block = 32
	for first := 0; first < m.columns; first += block {
		for i := range m.rows {
			for j := first; j < min(first+block, m.columns); j++ {
				m.data[i*m.columns+j] = of.data[j*of.columns+i]
			}
		}
	}
}

func (m matrix) transposed() matrix {
	t := newMatrix(m.columns, m.rows)
	t.setTransposed(m)
	return t
}

func (m matrix) setIdentity() {
	for i := range min(m.rows, m.columns) {
		m.row(i)[i] = 1
	}
}

// matrixAt takes the elements of one shape, of up to two axes, from the start of some data.
func matrixAt(shape layout.Shape, data []float64) matrix {
	shape = slices.Concat(layout.Shape{1, 1}, shape)[len(shape):]
	return matrix{shape[0], shape[1], data[:shape.Size()]}
}

// sides returns the rows and the columns of a stack's matrices.
func sides(a graph.Array) (rows, columns int) {
	shape := a.Shape()
	return shape[len(shape)-2], shape[len(shape)-1]
}

func stackOf(a graph.Array) layout.Shape { return slices.Clip(a.Shape()[:len(a.Shape())-2]) }

// on applies a routine to stacks of real matrices with the same leading axes.
func (r routine) on(inputs ...graph.Array) Solution {
	if s, ok := r.onConstants(inputs); ok {
		return s
	}
	stack, length := stackOf(inputs[0]), 1
	for _, shape := range r.results {
		length += shape.Size()
	}
	s, axis := Solution{Memory: 8 * (length + r.spare)}, len(stack)
	for i, in := range inputs {
		inputs[i] = ops.Cast(in, dtype.Float64)
		s.Memory += 8 * in.Shape()[axis:].Size()
	}
	records := graph.Adapt(dtype.Float64, append(stack, length), inputs, func(room graph.Room, fused []graph.Array) graph.Array {
		useThreads(room.Workers)
		return graph.Computed("the results of "+r.name, r, dtype.Float64, append(stack, length), fused...)
	})
	at := 0
	for _, shape := range r.results {
		result, _ := ops.Reshape(records.View(graph.Band(records.Shape(), axis, at, shape.Size())), slices.Concat(stack, shape)) // the sizes agree
		s.Results, at = append(s.Results, result), at+shape.Size()
	}
	s.Failed, _ = ops.Reshape(ops.Any(records.View(graph.Band(records.Shape(), axis, at, 1)), ops.AllAxes(records.Shape())), nil)
	return s
}

// onConstants is on for single matrices of float64 that are known, and so small that the work takes less than describing it.
func (r routine) onConstants(arrays []graph.Array) (s Solution, ok bool) {
	const most = 256
	inputs, results := make([]matrix, len(arrays)), make([]matrix, len(r.results))
	for i, a := range arrays {
		data, known := graph.Known(a, most)
		if !known || len(data) == 0 || len(a.Shape()) != 2 || a.DType() != dtype.Float64 {
			return s, false
		}
		inputs[i] = matrixAt(a.Shape(), expr.Elements[float64](data))
	}
	for i, shape := range r.results {
		data := make([]byte, 8*shape.Size())
		results[i] = matrixAt(shape, expr.Elements[float64](data))
		s.Results = append(s.Results, graph.Literal(dtype.Float64, shape, data))
	}
	installBLAS()
	failed := []byte{1}
	if r.run(results, inputs) {
		failed[0] = 0
	}
	s.Failed = graph.Literal(dtype.Bool, nil, failed)
	return s, true
}

func (routine) Needs(piece layout.View, inputs []graph.Array) (needs []graph.Need) {
	axes := len(piece.Start) - 1
	for _, in := range inputs {
		box := layout.Box(slices.Concat(piece.Start[:axes], []int{0, 0}), slices.Concat(piece.Shape()[:axes], in.Shape()[axes:]))
		needs = append(needs, graph.Need{View: box, Forward: true})
	}
	return needs
}

// Grain implements graph.Grained.
func (routine) Grain(shape layout.Shape) layout.Shape {
	last := len(shape) - 1
	return graph.Resized(slices.Repeat(layout.Shape{1}, len(shape)), last, shape[last])
}

func (r routine) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	// This is never touched. It stands in the budget for what run takes from the heap.
	if _, err := t.Scratch(piece, func([]layout.Shape) int { return 8 * r.spare }); err != nil {
		return err
	}
	axes := len(dst.Shape) - 1
	return t.OnHost(dst, piece.Inputs, func(out []byte, data [][]byte) {
		clear(out)
		results, inputs := make([]matrix, len(r.results)), make([]matrix, len(data))
		for number := range dst.Shape[:axes].Size() {
			record := expr.Elements[float64](out)[number*dst.Shape[axes]:]
			for i, shape := range r.results {
				results[i], record = matrixAt(shape, record), record[shape.Size():]
			}
			for i, in := range piece.Inputs {
				shape := in.Shape()[axes:]
				inputs[i] = matrixAt(shape, expr.Elements[float64](data[i])[number*shape.Size():])
			}
			if !r.run(results, inputs) {
				record[0] = 1
			}
		}
	})
}

func (routine) Cost() int { return 1 }

func (r routine) String() string { return r.name + "  on the host" }
