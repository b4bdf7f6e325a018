package solve

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// Shortened returns float64 or complex128 matrices with the Gram matrices of a, and so its singular values, but not many more rows than columns.
// It replaces each block of rows by the R of its QR factorisation, and so on, which takes any number of rows in little memory.
func Shortened(a graph.Array) (short graph.Array, memory int) {
	const blockElements = 1 << 15
	m, n := sides(a)
	block := max(4*n, blockElements/max(n, 1))
	a = graph.Share(ops.Cast(a, expr.Promote(a.DType().Native(), dtype.Float64)))
	if m < 2*block || n == 0 {
		return a, 0
	}
	stack, count := stackOf(a), m/block
	rows := func(first, count int) graph.Array { return a.View(graph.Band(a.Shape(), len(stack), first, count)) }
	blocks, _ := ops.Reshape(rows(0, count*block), slices.Concat(stack, []int{count, block, n})) // the sizes agree
	s := QR(blocks, n, false)
	triangles, _ := ops.Reshape(s.Results[0], slices.Concat(stack, []int{count * n, n}))
	short, _ = Shortened(graph.Splice(len(stack), triangles, rows(count*block, m%block)))
	return short, s.Memory
}
