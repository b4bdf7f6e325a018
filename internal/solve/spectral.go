package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Eigenvalues and singular values. Each routine fails for a matrix that is not finite, or if it does not converge.

func isFinite(data []float64) bool {
	return !slices.ContainsFunc(data, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

// Eigh gives the eigenvalues of a symmetric matrix in rising order, from its lower triangle, and if asked its eigenvectors as columns.
func Eigh(a graph.Array, vectors bool) Solution {
	if isComplex(a) {
		return complexEigh(a, vectors)
	}
	n, _ := sides(a)
	r, job := routine{name: "eigh", results: []layout.Shape{{n}}, spare: n * n}, lapack.EVNone
	if vectors {
		r.results, job = append(r.results, layout.Shape{n, n}), lapack.EVCompute
	}
	r.run = func(out, in []matrix) (ok bool) {
		v := newMatrix(n, n)
		for i := range n {
			copy(v.row(i), in[0].row(i)[:i+1])
		}
		if !isFinite(v.data) {
			return false
		}
		withWork(func(work []float64, length int) {
			ok = lapack64.Dsyev(job, blas.Lower, n, v.data, v.stride(), out[0].data, work, length)
		})
		if vectors {
			copy(out[1].data, v.data)
		}
		return ok || n == 0
	}
	return r.on(a)
}

// Eig gives the eigenvalues and if asked the right eigenvectors, as columns. For a real matrix, each is a real part and then an imaginary one.
func Eig(a graph.Array, vectors bool) Solution {
	if isComplex(a) {
		return complexEig(a, vectors)
	}
	n, _ := sides(a)
	r, job := routine{name: "eig", results: []layout.Shape{{n}, {n}}, spare: n * n}, lapack.RightEVNone
	if vectors {
		r.results, job = append(r.results, layout.Shape{n, n}, layout.Shape{n, n}), lapack.RightEVCompute
	}
	r.run = func(out, in []matrix) bool {
		if !isFinite(in[0].data) {
			return false
		}
		h, imaginary, v, unconverged := in[0].clone(), out[1].data, matrix{}, 0
		if vectors {
			v = out[2]
		}
		withWork(func(work []float64, length int) {
			unconverged = lapack64.Dgeev(lapack.LeftEVNone, job, n, h.data, h.stride(), out[0].data, imaginary, nil, 1, v.data, v.stride(), work, length)
		})
		// LAPACK gives the vectors of a conjugate pair as the two parts of the first.
		for i := range v.rows {
			re, im := v.row(i), out[3].row(i)
			for j := range n - 1 {
				if imaginary[j] > 0 {
					re[j+1], im[j], im[j+1] = re[j], re[j+1], -re[j+1]
				}
			}
		}
		return unconverged == 0
	}
	return r.on(a)
}

// SVD gives the singular values in falling order and, if asked, U and Vᵀ: whole if full is set, and else one vector for each value.
func SVD(a graph.Array, vectors, full bool) Solution {
	if isComplex(a) {
		return complexSVD(a, vectors, full)
	}
	m, n := sides(a)
	k := min(m, n)
	r, job := routine{name: "svd", results: []layout.Shape{{k}}, spare: 2 * m * n}, lapack.SVDNone
	switch {
	case vectors && full:
		r.results, job = append(r.results, layout.Shape{m, m}, layout.Shape{n, n}), lapack.SVDAll
	case vectors:
		r.results, job = append(r.results, layout.Shape{m, k}, layout.Shape{k, n}), lapack.SVDStore
	}
	r.run = func(out, in []matrix) (ok bool) {
		var u, vt matrix
		if vectors {
			u, vt = out[1], out[2]
		}
		switch {
		case k == 0:
			u.setIdentity()
			vt.setIdentity()
			return true
		case !isFinite(in[0].data):
			return false
		}
		b := in[0].clone()
		withWork(func(work []float64, length int) {
			ok = lapack64.Dgesvd(job, job, m, n, b.data, n, out[0].data, u.data, u.stride(), vt.data, vt.stride(), work, length)
		})
		return ok
	}
	return r.on(a)
}
