package linalg

import (
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// TensorDot is np.tensordot: the sum of products over some resolved axes of a and as many of b.
func TensorDot(a, b graph.Array, ofA, ofB []int) (graph.Array, error) {
	if len(ofA) != len(ofB) {
		return nil, fmt.Errorf("axes %v and %v are not equally many", layout.Shape(ofA), layout.Shape(ofB))
	}
	for i := range ofA {
		if err := checkAligned(a.Shape(), ofA[i], b.Shape(), ofB[i]); err != nil {
			return nil, err
		}
	}
	t := commonType(a, b)
	return contract(
		factor{ops.Cast(a, t), nil, without(ops.AllAxes(a.Shape()), ofA), ofA},
		factor{ops.Cast(b, t), nil, without(ops.AllAxes(b.Shape()), ofB), ofB})
}

// Dot is np.dot.
func Dot(a, b graph.Array) (graph.Array, error) {
	left, right := len(a.Shape()), len(b.Shape())
	switch {
	case left == 0 || right == 0:
		return ops.Call("multiply", a, b), nil
	case right <= 2:
		if err := checkAligned(a.Shape(), left-1, b.Shape(), 0); err != nil {
			return nil, err
		}
		return MatMul(a, b)
	}
	return TensorDot(a, b, []int{left - 1}, []int{right - 2})
}

// factor is an array with each of its axes in one of three roles.
type factor struct {
	graph.Array
	batch, free, summed []int
}

func (f factor) lengths(axes []int) (shape layout.Shape) {
	for _, axis := range axes {
		shape = append(shape, f.Shape()[axis])
	}
	return shape
}

// matrices returns the factor as a stack, with some of its axes merged into the rows and the rest into the columns.
func (f factor) matrices(rows, columns []int) graph.Array {
	a := permuted(f.Array, slices.Concat(f.batch, rows, columns))
	return ops.Reshaped(a, append(f.lengths(f.batch), f.lengths(rows).Size(), f.lengths(columns).Size())...)
}

// contract sums the products of two factors of one dtype. The result has the batch axes, the free ones of a, and those of b.
func contract(a, b factor) (graph.Array, error) {
	shape := slices.Concat(a.lengths(a.batch), a.lengths(a.free), b.lengths(b.free))
	if err := shape.Check(2 * dtype.Complex128.Size); err != nil {
		return nil, err
	}
	t := a.DType()
	if len(a.summed) > 0 && len(a.free)+len(b.free) > 0 {
		return ops.Reshaped(product(a.matrices(a.free, a.summed), b.matrices(b.summed, b.free)), shape...), nil
	}
	// No element is used twice in a sum, so nothing is gained by making matrices, which could take a copy.
	spread := func(f factor, before, after int) graph.Array {
		v := layout.Permutation(f.Shape(), slices.Concat(f.batch, f.free, f.summed))
		ones := func(count int) []layout.Axis {
			return slices.Repeat([]layout.Axis{{From: layout.NewAxis, Len: 1}}, count)
		}
		v.Axes = slices.Insert(v.Axes, len(f.batch)+len(f.free), ones(after)...)
		v.Axes = slices.Insert(v.Axes, len(f.batch), ones(before)...)
		return ops.Cast(f.View(v), workingType(t))
	}
	terms := ops.Call("multiply", spread(a, 0, len(b.free)), spread(b, len(a.free), 0))
	return ops.Reshaped(ops.Cast(ops.Sum(terms, ops.AllAxes(terms.Shape())[len(shape):], terms.DType()), t), shape...), nil
}

func without[T comparable](all, some []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return slices.Contains(some, x) })
}

// Diagonal is a.diagonal(offset, first, second), for two resolved axes that differ.
func Diagonal(a graph.Array, offset, first, second int) graph.Array {
	row, column := max(-offset, 0), max(offset, 0)
	length := max(min(a.Shape()[first]-row, a.Shape()[second]-column), 0)
	a = permuted(a, append(without(ops.AllAxes(a.Shape()), []int{first, second}), first, second))
	return restrided(a, "the array before taking its diagonal", func(l layout.Layout) layout.Layout {
		last := len(l.Shape) - 2
		l.Offset += row*l.Strides[last] + column*l.Strides[last+1]
		l.Shape, l.Strides = graph.Resized(l.Shape[:last+1], last, length), graph.Resized(l.Strides[:last+1], last, l.Strides[last]+l.Strides[last+1])
		return l
	})
}
