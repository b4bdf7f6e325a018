package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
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
		// Of the two real eigenvalues of a matrix such as [[2, 1], [1, 2]], gonum puts the smaller first, and LAPACK the larger,
		// unless the diagonal differs by a negative zero.
		mirrored := n == 2 && math.Float64bits(h.data[0]-h.data[3]) == 0 && h.data[1]*h.data[2] > 0
		if mirrored {
			floats.Scale(-1, h.data)
		}
		withWork(func(work []float64, length int) {
			unconverged = lapack64.Dgeev(lapack.LeftEVNone, job, n, h.data, h.stride(), out[0].data, imaginary, nil, 1, v.data, v.stride(), work, length)
		})
		if mirrored {
			out[0].data[0], out[0].data[1] = 0-out[0].data[0], 0-out[0].data[1]
			floats.Scale(-1, v.data)
		}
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
		case vectors && (k == 1 || max(m, n) < k*11/6):
			return directSVD(in[0].clone(), out[0].data, u, vt)
		}
		b := in[0].clone()
		withWork(func(work []float64, length int) {
			ok = lapack64.Dgesvd(job, job, m, n, b.data, n, out[0].data, u.data, u.stride(), vt.data, vt.stride(), work, length)
		})
		return ok
	}
	return r.on(a)
}

// directSVD makes a bidiagonal at once. Dgesvd would first shorten some matrices that NumPy's routine does not, and so give other signs.
func directSVD(a matrix, values []float64, u, vt matrix) (ok bool) {
	m, n, k := a.rows, a.columns, len(values)
	links, left, right := make([]float64, k), make([]float64, k), make([]float64, k)
	withWork(func(work []float64, length int) {
		lapack64.Dgebrd(m, n, a.data, n, values, links, left, right, work, length)
	})
	lapack64.Dlacpy(blas.Lower, m, k, a.data, n, u.data, u.stride())
	lapack64.Dlacpy(blas.Upper, k, n, a.data, n, vt.data, n)
	withWork(func(work []float64, length int) {
		lapack64.Dorgbr(lapack.GenerateQ, m, u.columns, n, u.data, u.stride(), left, work, length)
	})
	withWork(func(work []float64, length int) {
		lapack64.Dorgbr(lapack.GeneratePT, vt.rows, n, m, vt.data, n, right, work, length)
	})
	if k == 1 && values[0] < 0 { // the sign goes to U, where otherwise it goes to Vᵀ
		values[0] = -values[0]
		for i := range m {
			u.row(i)[0] *= -1
		}
	}
	side := blas.Upper
	if m < n {
		side = blas.Lower
	}
	ok = lapack64.Dbdsqr(side, k, n, m, 0, values, links, vt.data, n, u.data, u.stride(), nil, 1, make([]float64, 4*k))
	// NumPy's routine then sorts the values up and down again, which decides the order of the vectors of equal ones.
	selectionSort(values, u, vt, slices.Min)
	selectionSort(values, u, vt, slices.Max)
	return ok
}

// selectionSort swaps the first of the remaining singular values that is some extreme into each place in turn, with its vectors.
func selectionSort(values []float64, u, vt matrix, extreme func([]float64) float64) {
	for i := range values {
		if j := i + slices.Index(values[i:], extreme(values[i:])); j > i {
			values[i], values[j] = values[j], values[i]
			blas64.Implementation().Dswap(vt.columns, vt.row(i), 1, vt.row(j), 1)
			blas64.Implementation().Dswap(u.rows, u.data[i:], u.stride(), u.data[j:], u.stride())
		}
	}
}
