package solve

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Eigenvalues and singular values of complex matrices. Reflections make a Hermitian matrix a real tridiagonal one, and any a real bidiagonal one.

// hessenberg makes m zero below its first subdiagonal, and real on that. It returns the factors of the Q in m = Q m' Qᴴ.
func (m complexMatrix) hessenberg() (q []reflector) {
	for k := range m.rows - 1 {
		q = append(q, m.clearColumn(k, k+1))
		q[k].after(m, 0)
	}
	return q
}

func complexEigh(a graph.Array, vectors bool) Solution {
	n, _ := sides(a)
	var results []layout.Shape
	if vectors {
		results = append(results, layout.Shape{n, n})
	}
	return routine{"eigh", []layout.Shape{{n}}, 6 * n * n, func(out, in []matrix) bool {
		whole := in[0].clone()
		h, values, links := whole.paired(), out[0].data, make([]float64, n)
		for i := range n {
			h.row(i)[i] = complex(real(h.row(i)[i]), 0)
			for j, z := range h.row(i)[:i] {
				h.row(j)[i] = cmplx.Conj(z)
			}
		}
		if !isFinite(whole.data) {
			return false
		}
		q := h.hessenberg()
		for i := range n {
			values[i], links[i] = real(h.row(i)[i]), real(h.row(min(i+1, n-1))[i])
		}
		if !vectors {
			return lapack64.Dsterf(n, values, links)
		}
		z := newMatrix(n, n)
		ok := lapack64.Dsteqr(lapack.EVTridiag, n, values, links, z.data, z.stride(), make([]float64, 2*n+1))
		out[1].paired().setCorner(z)
		out[1].paired().reflect(q)
		return ok
	}}.onComplex(a, results...)
}

func complexSVD(a graph.Array, vectors, full bool) Solution {
	m, n := sides(a)
	k := min(m, n)
	var results []layout.Shape
	if vectors && full {
		results = []layout.Shape{{m, m}, {n, n}}
	} else if vectors {
		results = []layout.Shape{{m, k}, {k, n}}
	}
	return routine{"svd", []layout.Shape{{k}}, 12 * m * n, func(out, in []matrix) bool {
		if !isFinite(in[0].data) {
			return false
		}
		var u, vh complexMatrix
		if vectors {
			u, vh = out[1].paired(), out[2].paired()
		}
		b, v := in[0].clone().paired(), vh.adjoint()
		ok := m >= n && b.tallSVD(out[0].data, u, v) || m < n && b.adjoint().tallSVD(out[0].data, v, u)
		copy(vh.data, v.adjoint().data)
		return ok
	}}.onComplex(a, results...)
}

// tallSVD overwrites a matrix with no more columns than rows. It fills u and v, which are zero, unless they have no rows.
func (m complexMatrix) tallSVD(values []float64, u, v complexMatrix) (ok bool) {
	n := m.columns
	var first, left, right []reflector
	if m.rows >= n*17/9 { // from where LAPACK does so too
		first, m = m.triangulate(), complexMatrix{n, n, m.data[:n*n]}
	}
	links := make([]float64, n)
	for k := range n {
		left = append(left, m.clearColumn(k, k))
		values[k] = real(m.row(k)[k])
		if k < n-1 {
			var h reflector
			h, links[k] = newReflector(k+1, complexMatrix{1, n - k - 1, m.row(k)[k+1:]}.adjoint().data)
			h.after(m, k+1)
			right = append(right, h)
		}
	}
	count := min(u.rows, n)
	p, qt := newMatrix(count, count), newMatrix(count, count)
	p.setIdentity()
	qt.setIdentity()
	ok = lapack64.Dbdsqr(blas.Upper, n, count, count, 0, values, links, qt.data, qt.stride(), p.data, p.stride(), nil, 1, make([]float64, 4*n+1))
	if u.rows > 0 {
		u.setCorner(p)
		u.setIdentity(n)
		u.reflect(append(first, left...))
		v.setCorner(qt.transposed())
		v.reflect(right)
	}
	return ok
}

func complexEig(a graph.Array, vectors bool) Solution {
	n, _ := sides(a)
	results := []layout.Shape{{n}}
	if vectors {
		results = append(results, layout.Shape{n, n})
	}
	return routine{name: "eig", spare: 8 * n * n, run: func(out, in []matrix) bool {
		if !isFinite(in[0].data) {
			return false
		}
		t, z := in[0].paired().balanced()
		for _, h := range t.hessenberg() {
			h.after(z, 0)
		}
		ok := t.schur(z)
		for k := range n {
			out[0].paired().data[k] = t.row(k)[k]
			if vectors && ok {
				out[1].paired().setUnitColumn(k, z, t.eigenvector(k))
			}
		}
		return ok
	}}.onComplex(a, results...)
}

// balanced returns a similar matrix b = z⁻¹ m z. Its rows and columns are scaled to like norms, and ordered to set apart the eigenvalues that are plain to see.
func (m complexMatrix) balanced() (b, z complexMatrix) {
	n := m.rows
	b, z = newComplexMatrix(n, n), newComplexMatrix(n, n)
	sizes, steps, change := newMatrix(n, n), make([]float64, n), newMatrix(n, n)
	for i, x := range m.data {
		sizes.data[i] = cmplx.Abs(x)
	}
	low, high := lapack64.Dgebal(lapack.PermuteScale, n, sizes.data, sizes.stride(), steps)
	change.setIdentity()
	lapack64.Dgebak(lapack.PermuteScale, lapack.EVRight, n, low, high, steps, n, change.data, change.stride())
	z.setCorner(change)
	places, scales := make([]int, n), make([]float64, n)
	for i, x := range change.data {
		if x != 0 {
			places[i/n], scales[i/n] = i%n, x
		}
	}
	for i, x := range m.data {
		b.row(places[i/n])[places[i%n]] = x * complex(scales[i%n]/scales[i/n], 0)
	}
	return b, z
}

const epsilon = 0x1p-52

// schur makes a Hessenberg matrix triangular, by the QR algorithm, and applies the same reflections to the columns of z.
func (m complexMatrix) schur(z complexMatrix) (converged bool) {
	for last, turns := m.rows-1, 0; last > 0; turns++ {
		first := last
		for first > 0 && size(m.row(first)[first-1]) > epsilon*(size(m.row(first - 1)[first-1])+size(m.row(first)[first]))+0x1p-970 {
			first--
		}
		if first > 0 {
			m.row(first)[first-1] = 0
		}
		if first == last {
			last, turns = last-1, -1
			continue
		} else if turns > 30*max(m.rows, 10) {
			return false
		}
		shift := m.wilkinsonShift(last)
		if turns%10 == 9 { // to get out of a cycle
			shift = m.row(first)[first] + complex(0.75*size(m.row(first + 1)[first]), 0)
		}
		// The first reflection makes a bulge, which the others chase down and out.
		x := []complex128{m.row(first)[first] - shift, m.row(first + 1)[first]}
		for k := first; k < last; k++ {
			h, _ := newReflector(k, x)
			h.adjoint().times(m, max(k-1, first))
			if k > first {
				m.row(k + 1)[k-1] = 0
			}
			h.after(complexMatrix{min(k+2, last) + 1, m.columns, m.data}, 0)
			h.after(z, 0)
			x = []complex128{m.row(k + 1)[k], m.row(min(k+2, last))[k]}
		}
	}
	return true
}

// wilkinsonShift returns the eigenvalue of the 2 by 2 block that ends at some place which is nearer to that element.
func (m complexMatrix) wilkinsonShift(last int) complex128 {
	corner, link := m.row(last)[last], cmplx.Sqrt(m.row(last - 1)[last])*cmplx.Sqrt(m.row(last)[last-1])
	if link == 0 {
		return corner
	}
	half := (m.row(last - 1)[last-1] - corner) / 2
	scale := complex(max(size(half), size(link)), 0)
	root := scale * cmplx.Sqrt(half/scale*(half/scale)+link/scale*(link/scale))
	if real(half/scale*cmplx.Conj(root)) < 0 {
		root = -root
	}
	return corner - link*(link/(half+root))
}

// eigenvector returns the k+1 leading elements of that of a triangular matrix for its element k, by back substitution.
func (m complexMatrix) eigenvector(k int) []complex128 {
	x, value := make([]complex128, k+1), m.row(k)[k]
	x[k] = 1
	for i := k - 1; i >= 0; i-- {
		var sum complex128
		for j := i + 1; j <= k; j++ {
			sum += m.row(i)[j] * x[j]
		}
		gap := value - m.row(i)[i]
		if least := max(epsilon*size(value), 0x1p-400); size(gap) < least {
			gap = complex(least, 0)
		}
		if x[i] = sum / gap; size(x[i]) > 0x1p100 { // so that none overflows
			x = scaled(x, 1/x[i])
		}
	}
	return x
}

func scaled(x []complex128, factor complex128) []complex128 {
	y := make([]complex128, len(x))
	addMultiple(y, factor, x)
	return y
}

// setUnitColumn stores z x, scaled so that its length is 1 and its largest element is positive.
func (m complexMatrix) setUnitColumn(k int, z complexMatrix, x []complex128) {
	v, largest := make([]complex128, z.rows), 0
	for i := range v {
		for j, factor := range x {
			v[i] += z.row(i)[j] * factor
		}
		if cmplx.Abs(v[i]) > cmplx.Abs(v[largest]) {
			largest = i
		}
	}
	v = scaled(v, cmplx.Conj(v[largest])/complex(cmplx.Abs(v[largest]), 0)/complex(length(v), 0))
	v[largest] = complex(math.Abs(real(v[largest])), 0)
	for i, element := range v {
		m.row(i)[k] = element
	}
}
