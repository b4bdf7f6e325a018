// Package linalg is NumPy's products of lazy arrays, which are all composed from one blocked matrix product.
package linalg

import (
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// MatMul is a @ b, for numeric arrays.
func MatMul(a, b graph.Array) (graph.Array, error) {
	left, right := a.Shape(), b.Shape()
	if len(left) == 0 || len(right) == 0 {
		return nil, fmt.Errorf("shapes %v and %v cannot be multiplied as matrices, as one has no axes; use * for a number", left, right)
	}
	if len(left) == 1 {
		a = ops.Reshaped(a, 1, left[0])
	}
	if len(right) == 1 {
		b = ops.Reshaped(b, right[0], 1)
	}
	if err := checkAligned(left, len(left)-1, right, max(len(right)-2, 0)); err != nil {
		const words = "matmul: Input operand 1 has a mismatch in its core dimension 0, with gufunc signature (n?,k),(k,m?)->(n?,m?) (size %d is different from %d)"
		return nil, errs.Raising(err, "ValueError", words, right[max(len(right)-2, 0)], left[len(left)-1])
	}
	rank := max(len(a.Shape()), len(b.Shape()))
	a, b = withRank(a, rank), withRank(b, rank)
	shape, ok := productShape(a.Shape(), b.Shape())
	if !ok {
		return nil, fmt.Errorf("the stacks of matrices in shapes %v and %v do not broadcast together", left, right)
	}
	if err := shape.Check(2 * dtype.Complex128.Size); err != nil {
		return nil, err
	}
	if len(right) == 1 {
		shape = shape[:rank-1]
	}
	if len(left) == 1 {
		shape = slices.Delete(shape, rank-2, rank-1)
	}
	t := commonType(a, b)
	return ops.Reshaped(product(ops.Cast(a, t), ops.Cast(b, t)), shape...), nil
}

func checkAligned(left layout.Shape, i int, right layout.Shape, j int) error {
	if left[i] != right[j] {
		const words = "shapes %v and %v not aligned: %d (dim %d) != %d (dim %d)"
		err := fmt.Errorf(words, left, right, left[i], i, right[j], j)
		return errs.Raising(err, "ValueError", words, left.Compact(), right.Compact(), left[i], i, right[j], j)
	}
	return nil
}

// productShape takes two stacks of matrices with equally many axes, and reports whether they broadcast.
func productShape(a, b layout.Shape) (shape layout.Shape, ok bool) {
	rank := len(a)
	shape, ok = slices.Clone(a), true
	for axis, n := range b[:rank-2] {
		if a[axis] == 1 {
			shape[axis] = n
		}
		ok = ok && (n == 1 || n == shape[axis])
	}
	shape[rank-1] = b[rank-1]
	return shape, ok
}

// product multiplies two stacks of matrices of one native dtype, with equally many axes, that fit together.
func product(a, b graph.Array) graph.Array {
	t, rank := a.DType(), len(a.Shape())
	shape, _ := productShape(a.Shape(), b.Shape())
	m, n, k := shape[rank-2], shape[rank-1], a.Shape()[rank-1]
	segment := max(minSegment, segmentRatio*min(m, n))
	switch {
	case k == 0 || shape.Size() == 0:
		return ops.Zeros(shape, t)
	case t != workingType(t):
		return ops.Cast(product(ops.Cast(a, workingType(t)), ops.Cast(b, workingType(t))), t)
	case m == 1 && n == 1:
		return ops.Sum(ops.Call("multiply", a, swapLast(b)), []int{rank - 1}, t)
	case k == 1:
		// The sum starts from zero, so it is never -0.
		return ops.Call("add", ops.Call("multiply", a, b), ops.Zeros(nil, t))
	case t.Kind == dtype.KindComplex:
		return complexProduct(a, b)
	case k >= 4*segment && shape.Size() <= fewResults && (m < tall || n > narrow):
		return segmentedProduct(a, b, segment)
	}
	return graph.Adapt(t, shape, []graph.Array{a, b}, func(room graph.Room, fused []graph.Array) graph.Array {
		return inBlocks(room, shape, fused[0], fused[1])
	})
}

// workingType returns the dtype that a product is summed in. Narrow integers wrap the same in a wider type, and a sum of ones is never zero.
func workingType(t dtype.DType) dtype.DType {
	switch {
	case t.Size >= 4:
		return t
	case t == dtype.Bool || t == dtype.Float16:
		return dtype.Float32
	}
	return dtype.Int32
}

// A long sum with few results is cut into segments, whose products are then summed. That gives
// every core a share, reads each factor once, and keeps the error from growing with the length.
const (
	fewResults = 1 << 20
	// The partial products take up no more than one part in segmentRatio of the larger factor.
	minSegment, segmentRatio = 2048, 32
	// So many rows are work enough for every core, and are best read whole.
	tall = 8192
)

func segmentedProduct(a, b graph.Array, segment int) graph.Array {
	a, b = graph.Share(a), graph.Share(b)
	rank := len(a.Shape())
	k := a.Shape()[rank-1]
	count := k / segment
	segments := func(x graph.Array, axis int) graph.Array {
		x = ops.Reshaped(ops.Band(x, axis, 0, count*segment), slices.Replace(slices.Clone(x.Shape()), axis, axis+1, count, segment)...)
		return x.View(ops.Moved(x.Shape(), []int{axis}, []int{0}))
	}
	total := ops.Sum(product(segments(a, rank-1), segments(b, rank-2)), []int{0}, a.DType())
	total = ops.Reshaped(total, total.Shape()[1:]...)
	if k%segment == 0 {
		return total
	}
	return ops.Call("add", total, product(ops.Band(a, rank-1, count*segment, k%segment), ops.Band(b, rank-2, count*segment, k%segment)))
}

// complexProduct is one real product: the real parts of a above its imaginary ones, times b with its parts side by side.
func complexProduct(a, b graph.Array) graph.Array {
	t, rows := a.DType(), len(a.Shape())-2
	m := a.Shape()[rows]
	a = graph.Share(a)
	parts := graph.Splice(rows, component(a, 0), component(a, 1))
	b, _ = ops.Reinterpret(b, t.Component()) // the sizes always divide
	both, _ := ops.Reinterpret(product(parts, b), t)
	return ops.Elementwise(func(z []expr.Value) expr.Value {
		return expr.Value{Re: z[0].Re.Sub(z[1].Im), Im: z[0].Im.Add(z[1].Re)}
	}, ops.Band(both, rows, 0, m), ops.Band(both, rows, m, m))
}
