package ops

import (
	"cmp"
	"fmt"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// reduce combines a's elements along some axes, by one of the functions that expr.NewReduction takes.
// Those axes are left with length one.
func reduce(name string, a graph.Array, axes []int) graph.Array {
	shape := keptShape(a.Shape(), axes)
	switch {
	case a.Shape().Size() == 0:
		return graph.Literal(a.DType(), nil, expr.NewReduction(name, a.DType()).Identity).View(layout.Broadcast(nil, shape))
	case shape.Size() == a.Shape().Size():
		return a
	}
	return graph.Postpone(graph.Postponed{
		Type: a.DType(), Shape: shape, Operands: []graph.Array{a}, Cost: 1, Key: fmt.Sprint(name, axes),
		Finish: func(fused []graph.Array) graph.Array {
			r := expr.NewReduction(name, a.DType())
			if plain := inPlainOrder(name, fused[0], axes); plain != nil {
				return foldAll(r, plain, axes, AllAxes(plain.Shape()))
			}
			return foldAll(r, fused[0], axes, memoryOrder(fused[0]))
		},
	})
}

func keptShape(shape layout.Shape, axes []int) layout.Shape {
	shape = slices.Clone(shape)
	for _, axis := range axes {
		shape[axis] = 1
	}
	return shape
}

// MaxPlain is the most elements of an array that may have been computed at once or be still lazy, as the budget and the device allow.
// Beyond it, what a plan saves by fusing statements outweighs the planning.
const MaxPlain = 1 << 23

// inPlainOrder returns a fused array in a form whose tree follows from its shape alone, if it is small
// and rounding makes the tree matter: strides can then join all neighbours among the axes. Otherwise it returns nil.
func inPlainOrder(name string, a graph.Array, axes []int) graph.Array {
	shape := a.Shape()
	long := slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return shape[axis] == 1 })
	if len(long) < 2 || shape.Size() > MaxPlain || !isInexact(a.DType()) || name == "minimum" || name == "maximum" {
		return nil
	}
	var joined layout.Shape
	folds := false // the last of those
	for axis, n := range shape {
		switch own := slices.Contains(long, axis); {
		case n == 1:
		case own && folds:
			joined[len(joined)-1] *= n
		default:
			joined, folds = append(joined, n), own
		}
	}
	if graph.Restride(a, joined) == nil {
		return graph.Materialise(a, "the array to reduce")
	}
	return a
}

// foldAll puts the axes of a fused array in some order, merges those that it can, and folds until one element is left.
// None of that depends on a budget or a device, so neither do the result's bits.
func foldAll(r *expr.Reduction, a graph.Array, axes, order []int) graph.Array {
	a = a.View(layout.Permutation(a.Shape(), order))
	reduced, kept, back := make([]bool, len(order)), slices.Clone(a.Shape()), make([]int, len(order))
	for i, axis := range order {
		back[axis], reduced[i] = i, slices.Contains(axes, axis)
		if reduced[i] {
			kept[i] = 1
		}
	}
	for {
		a, reduced = mergeFolded(a, reduced)
		axis := -1
		for i, n := range a.Shape() {
			if reduced[i] && (axis < 0 || n >= min(a.Shape()[axis], backend.MaxFold)) {
				axis = i
			}
		}
		if axis < 0 {
			return graph.Restride(a, kept).View(layout.Permutation(kept, back))
		}
		a = folded(a, axis, r)
	}
}

// memoryOrder sorts a's axes by their strides in its largest leaf, the longest first.
func memoryOrder(a graph.Array) []int {
	order, largest := AllAxes(a.Shape()), 0
	var strides []int
	consider := func(s *graph.Source, elements int) {
		if size := elements * s.Type.Size; size > largest && len(s.Shape()) == len(order) {
			largest, strides = size, s.Layout.Strides
		}
	}
	for node := range graph.Nodes(a) {
		if s, ok := node.(*graph.Source); ok {
			consider(s, s.Layout.Distinct().Shape().Size())
		} else if op, ok := node.(*graph.Op); ok && isLookup(op) && op.Inputs[1].Shape().Size() < op.Shape().Size() {
			consider(op.Inputs[0].(*graph.Source), op.Shape().Size()) // its rows are read again for each index
		}
	}
	if strides != nil {
		reach := func(axis int) int { return cmp.Or(layout.Abs(strides[axis]), layout.MaxBytes) }
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(reach(j), reach(i)) })
	}
	return order
}

// mergeFolded drops the axes of length one, and joins neighbours that are both to be folded where strides allow.
func mergeFolded(a graph.Array, folded []bool) (graph.Array, []bool) {
	for i := len(folded) - 1; i >= 0; i-- {
		shape := slices.Clone(a.Shape())
		if shape[i] > 1 {
			if i+1 == len(shape) || !folded[i] || !folded[i+1] {
				continue
			}
			shape[i+1] *= shape[i]
		}
		if merged := graph.Restride(a, slices.Delete(shape, i, i+1)); merged != nil {
			a, folded = merged, slices.Delete(folded, i, i+1)
		}
	}
	return a, folded
}
