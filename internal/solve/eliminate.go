package solve

import (
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// MaxComplex is the longest side for which Complex is quicker than Solve is for the real system of twice the size.
const MaxComplex = 96

// Complex is Solve for complex matrices that are not empty. Its result is complex128.
func Complex(a, b graph.Array) Solution {
	n, columns := sides(b)
	parts := func(z graph.Array) graph.Array {
		interleaved, _ := ops.Reinterpret(ops.Cast(z, dtype.Complex128), dtype.Float64) // the new size divides the old
		return interleaved
	}
	s := routine{"solve", []layout.Shape{{n, 2 * columns}}, 2 * n * n, func(out, in []matrix) bool {
		copy(out[0].data, in[1].data)
		return eliminate(in[0].clone().paired(), out[0].paired())
	}}.on(parts(a), parts(b))
	s.Results[0], _ = ops.Reinterpret(s.Results[0], dtype.Complex128) // the rows are even
	return s
}

// triangulate is Gaussian elimination with partial pivoting, on the rows of a and of b alike. It leaves the pivots on a's
// diagonal, and returns the sign of its permutation, or zero as soon as a turns out singular.
func triangulate(a, b complexMatrix) (sign float64) {
	sign = 1
	for k := range a.rows {
		best := k
		for i := k + 1; i < a.rows; i++ {
			if size(a.row(i)[k]) > size(a.row(best)[k]) {
				best = i
			}
		}
		if best != k {
			swap(a.row(k), a.row(best))
			swap(b.row(k), b.row(best))
			sign = -sign
		}
		pivot := a.row(k)[k]
		if pivot == 0 {
			return 0
		}
		for i := k + 1; i < a.rows; i++ {
			factor := -a.row(i)[k] / pivot
			addMultiple(a.row(i)[k+1:], factor, a.row(k)[k+1:])
			addMultiple(b.row(i), factor, b.row(k))
		}
	}
	return sign
}

// eliminate overwrites a, and b with the solution. It reports false if a is singular.
func eliminate(a, b complexMatrix) (regular bool) {
	if triangulate(a, b) == 0 {
		return false
	}
	for k := a.rows - 1; k >= 0; k-- {
		x := b.row(k)
		for j := range x {
			x[j] /= a.row(k)[k]
		}
		for i := range k {
			addMultiple(b.row(i), -a.row(i)[k], x)
		}
	}
	return true
}

func swap(x, y []complex128) {
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}
