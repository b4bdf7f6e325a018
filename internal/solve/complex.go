package solve

import (
	"math"
	"math/cmplx"
	"slices"
	"unsafe"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// gonum has no complex LAPACK, so those routines are here, unblocked. They follow LAPACK's conventions, which decide signs and phases.

func isComplex(a graph.Array) bool { return a.DType().Kind == dtype.KindComplex }

// complexMatrix is dense and in C order.
type complexMatrix struct {
	rows, columns int
	data          []complex128
}

// paired takes each two neighbours in a row for the parts of a complex number.
func (m matrix) paired() complexMatrix {
	data := unsafe.Slice((*complex128)(unsafe.Pointer(unsafe.SliceData(m.data))), len(m.data)/2)
	return complexMatrix{m.rows, m.columns / 2, data}
}

// onComplex is on for a routine that sees its input as paired, and likewise gives its last few results. Those have at least one axis.
func (r routine) onComplex(a graph.Array, complexResults ...layout.Shape) Solution {
	first := len(r.results)
	for _, shape := range complexResults {
		last := len(shape) - 1
		r.results = append(r.results, graph.Resized(shape, last, 2*shape[last]))
	}
	pairs, _ := ops.Reinterpret(ops.Cast(a, dtype.Complex128), dtype.Float64) // the sizes agree
	s := r.on(pairs)
	for i := first; i < len(s.Results); i++ {
		s.Results[i], _ = ops.Reinterpret(s.Results[i], dtype.Complex128)
	}
	return s
}

func newComplexMatrix(rows, columns int) complexMatrix { return newMatrix(rows, 2*columns).paired() }

func (m complexMatrix) row(i int) []complex128 { return m.data[i*m.columns:][:m.columns] }

// column returns a copy of one, from some row down.
func (m complexMatrix) column(j, top int) []complex128 {
	x := make([]complex128, m.rows-top)
	for i := range x {
		x[i] = m.row(top + i)[j]
	}
	return x
}

// adjoint returns the conjugate transpose.
func (m complexMatrix) adjoint() complexMatrix {
	t := newComplexMatrix(m.columns, m.rows)
	for i := range m.rows {
		for j, z := range m.row(i) {
			t.row(j)[i] = cmplx.Conj(z)
		}
	}
	return t
}

// setCorner puts a real matrix in the top left corner.
func (m complexMatrix) setCorner(of matrix) {
	for i := range of.rows {
		for j, x := range of.row(i) {
			m.row(i)[j] = complex(x, 0)
		}
	}
}

// setIdentity puts ones on the diagonal, from some place on.
func (m complexMatrix) setIdentity(first int) {
	for i := first; i < min(m.rows, m.columns); i++ {
		m.row(i)[i] = 1
	}
}

// addMultiple is y += factor x.
func addMultiple(y []complex128, factor complex128, x []complex128) {
	for i, z := range x {
		y[i] += factor * z
	}
}

// size is the cheap magnitude that LAPACK compares.
func size(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }

func length(x []complex128) (norm float64) {
	for _, z := range x {
		norm = math.Hypot(norm, cmplx.Abs(z))
	}
	return norm
}

// reflector is Householder's H = I - tau v vᴴ, which acts on the elements from first on.
type reflector struct {
	first int
	tau   complex128
	v     []complex128
}

// newReflector returns the H for which Hᴴ x is a real number and then zeros, and that number. It takes x over.
func newReflector(first int, x []complex128) (h reflector, beta float64) {
	alpha, rest := x[0], length(x[1:])
	x[0] = 1
	if rest == 0 && imag(alpha) == 0 {
		return reflector{first, 0, x}, real(alpha)
	}
	beta = -math.Copysign(math.Hypot(cmplx.Abs(alpha), rest), real(alpha))
	for i := 1; i < len(x); i++ {
		x[i] /= alpha - complex(beta, 0)
	}
	return reflector{first, (complex(beta, 0) - alpha) / complex(beta, 0), x}, beta
}

func (h reflector) adjoint() reflector { return reflector{h.first, cmplx.Conj(h.tau), h.v} }

// times is m = H m, for the columns from left on.
func (h reflector) times(m complexMatrix, left int) {
	inParallel(m.columns-left, 4*len(h.v)*(m.columns-left), func(from, to int) {
		sums := make([]complex128, to-from)
		for i, z := range h.v {
			addMultiple(sums, cmplx.Conj(z), m.row(h.first + i)[left+from:left+to])
		}
		for i, z := range h.v {
			addMultiple(m.row(h.first + i)[left+from:], -h.tau*z, sums)
		}
	})
}

// after is m = m H, for the rows from top on.
func (h reflector) after(m complexMatrix, top int) {
	inParallel(m.rows-top, 4*len(h.v)*(m.rows-top), func(from, to int) {
		for i := top + from; i < top+to; i++ {
			row, sum := m.row(i)[h.first:], complex128(0)
			for j, z := range h.v {
				sum += row[j] * z
			}
			sum *= h.tau
			for j, z := range h.v {
				row[j] -= sum * cmplx.Conj(z)
			}
		}
	})
}

// clearColumn reflects the rows of m from top on, so that a column has only zeros below that. It returns the H of m = H m'.
func (m complexMatrix) clearColumn(j, top int) reflector {
	h, beta := newReflector(top, m.column(j, top))
	h.adjoint().times(m, j+1)
	for i := top; i < m.rows; i++ {
		m.row(i)[j] = 0
	}
	m.row(top)[j] = complex(beta, 0)
	return h
}

// reflect is m = H₀ H₁ ... m.
func (m complexMatrix) reflect(by []reflector) {
	for _, h := range slices.Backward(by) {
		h.times(m, 0)
	}
}

func complexDeterminant(a graph.Array) Solution {
	n, _ := sides(a)
	s := routine{"det", []layout.Shape{{}}, 2 * n * n, func(out, in []matrix) bool {
		lu := in[0].clone().paired()
		sign, log := complex(triangulate(lu, complexMatrix{rows: n}), 0), 0.0
		if sign == 0 {
			log = math.Inf(-1)
		}
		for k := 0; k < n && sign != 0; k++ {
			pivot := lu.row(k)[k]
			magnitude := cmplx.Abs(pivot)
			sign, log = sign*complex(real(pivot)/magnitude, imag(pivot)/magnitude), log+math.Log(magnitude)
		}
		out[0].data[0], out[1].paired().data[0], out[2].paired().data[0] = log, sign*complex(math.Exp(log), 0), sign
		return true
	}}.onComplex(a, layout.Shape{1}, layout.Shape{1})
	s.Results = []graph.Array{ops.Reshaped(s.Results[1], stackOf(a)...), ops.Reshaped(s.Results[2], stackOf(a)...), s.Results[0]}
	return s
}

func complexCholesky(a graph.Array) Solution {
	n, _ := sides(a)
	return routine{name: "cholesky", run: func(out, in []matrix) bool {
		l := out[0].paired()
		for i := range n {
			for j, rest := range in[0].paired().row(i)[:i+1] {
				for k, z := range l.row(j)[:j] {
					rest -= l.row(i)[k] * cmplx.Conj(z)
				}
				switch {
				case j < i:
					l.row(i)[j] = rest / l.row(j)[j]
				case real(rest) > 0:
					l.row(i)[i] = complex(math.Sqrt(real(rest)), 0)
				default:
					return false
				}
			}
		}
		return true
	}}.onComplex(a, layout.Shape{n, n})
}

func complexQR(a graph.Array, rows int, withQ bool) Solution {
	m, n := sides(a)
	results := []layout.Shape{{rows, n}}
	if withQ {
		results = append(results, layout.Shape{m, rows})
	}
	return routine{name: "qr", spare: 4 * m * n, run: func(out, in []matrix) bool {
		r := in[0].clone().paired()
		reflectors := r.triangulate()
		copy(out[0].paired().data, r.data)
		if withQ {
			out[1].paired().setIdentity(0)
			out[1].paired().reflect(reflectors)
		}
		return true
	}}.onComplex(a, results...)
}

// triangulate makes m the R of its QR factorisation, and returns the factors of Q.
func (m complexMatrix) triangulate() (q []reflector) {
	for k := range min(m.rows, m.columns) {
		q = append(q, m.clearColumn(k, k))
	}
	return q
}
