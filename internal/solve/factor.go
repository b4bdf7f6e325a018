package solve

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/libm"
)

// LU, Cholesky and QR. Each function takes stacks of matrices whose shapes the caller has checked; Solve and Inverse take only real ones.

var lapack64 gonum.Implementation

// withWork calls a routine to ask how much work space it wants, and then again with that.
func withWork(call func(work []float64, length int)) {
	query := []float64{0}
	call(query, -1)
	work := make([]float64, max(int(query[0]), 1))
	call(work, len(work))
}

// factorLU returns the LU factors of a square matrix and the rows that were exchanged, and reports whether no pivot is zero.
func factorLU(a matrix) (lu matrix, pivots []int, regular bool) {
	lu, pivots = a.clone(), make([]int, a.rows)
	return lu, pivots, lapack64.Dgetrf(lu.rows, lu.rows, lu.data, lu.stride(), pivots)
}

// solveInPlace overwrites b with the x of a x = b, or with zeros if a is singular.
func solveInPlace(a, b matrix) (regular bool) {
	lu, pivots, regular := factorLU(a)
	if regular {
		lapack64.Dgetrs(blas.NoTrans, lu.rows, b.columns, lu.data, lu.stride(), pivots, b.data, b.stride())
	} else {
		clear(b.data)
	}
	return regular
}

// Solve gives the x of a x = b. It fails for a singular matrix.
func Solve(a, b graph.Array) Solution {
	n, columns := sides(b)
	return routine{"solve", []layout.Shape{{n, columns}}, n*n + n*max(n, columns)/4, func(out, in []matrix) bool {
		copy(out[0].data, in[1].data)
		return solveInPlace(in[0], out[0])
	}}.on(a, b)
}

// Inverse gives the inverse. It fails for a singular matrix.
func Inverse(a graph.Array) Solution {
	n, _ := sides(a)
	return routine{"inv", []layout.Shape{{n, n}}, n * n * 5 / 4, func(out, in []matrix) bool {
		out[0].setIdentity()
		return solveInPlace(in[0], out[0])
	}}.on(a)
}

// Determinant gives the determinant, its sign, and the logarithm of its magnitude.
func Determinant(a graph.Array) Solution {
	if isComplex(a) {
		return complexDeterminant(a)
	}
	n, _ := sides(a)
	return routine{"det", []layout.Shape{{}, {}, {}}, n * n, func(out, in []matrix) bool {
		lu, pivots, regular := factorLU(in[0])
		sign, log := 1.0, 0.0
		for i, pivot := range pivots {
			x := lu.row(i)[i]
			if (pivot != i) != (x < 0) {
				sign = -sign
			}
			log += libm.Log(math.Abs(x))
		}
		if !regular {
			sign, log = 0, math.Inf(-1)
		}
		out[0].data[0], out[1].data[0], out[2].data[0] = sign*libm.Exp(log), sign, log
		return true
	}}.on(a)
}

// Cholesky gives the L of a = L Lᵀ, from the lower triangle. It fails for a matrix that is not positive definite.
func Cholesky(a graph.Array) Solution {
	if isComplex(a) {
		return complexCholesky(a)
	}
	n, _ := sides(a)
	return routine{"cholesky", []layout.Shape{{n, n}}, 0, func(out, in []matrix) bool {
		for i := range n {
			copy(out[0].row(i), in[0].row(i)[:i+1])
		}
		return lapack64.Dpotrf(blas.Lower, n, out[0].data, out[0].stride())
	}}.on(a)
}

// QR gives the first rows of R and, if withQ is set, as many columns of Q. Those are at least as many as the shorter side has.
func QR(a graph.Array, rows int, withQ bool) Solution {
	if isComplex(a) {
		return complexQR(a, rows, withQ)
	}
	m, n := sides(a)
	r := routine{name: "qr", results: []layout.Shape{{rows, n}}, spare: m * n}
	if withQ {
		r.results, r.spare = append(r.results, layout.Shape{m, rows}), m*(n+rows)
	}
	// This is the LQ factorisation of the transpose, whose reflectors are rows and so contiguous.
	r.run = func(out, in []matrix) bool {
		t, k := in[0].transposed(), min(m, n)
		scales := make([]float64, k)
		withWork(func(work []float64, length int) { lapack64.Dgelqf(n, m, t.data, t.stride(), scales, work, length) })
		for i := range k {
			for j := i; j < n; j++ {
				out[0].row(i)[j] = t.row(j)[i]
			}
		}
		if withQ && rows > 0 {
			q := newMatrix(rows, m)
			copy(q.data, t.data[:k*m])
			withWork(func(work []float64, length int) { lapack64.Dorglq(rows, m, k, q.data, m, scales, work, length) })
			out[1].setTransposed(q)
		}
		return true
	}
	return r.on(a)
}
