package solve

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// fastBLAS is gonum's BLAS, with the routines that do most of LAPACK's work turned into calls of gpuarr's own product.
type fastBLAS struct {
	gonum.Implementation
	device *cpu.Device
}

// gonum has one BLAS for the whole process, so its threads are set for the whole process too.
var (
	threads     atomic.Int64
	installBLAS = sync.OnceFunc(func() { blas64.Use(fastBLAS{device: cpu.New(backend.Options{})}) })
)

func useThreads(count int) {
	installBLAS()
	threads.Store(int64(count))
}

// inParallel cuts a count of lines into a range for each thread, if some multiplications are worth that.
func inParallel(count, multiplications int, work func(first, end int)) {
	const worthwhile = 1 << 20
	parts := max(min(int(threads.Load()), multiplications/worthwhile, count), 1)
	var group sync.WaitGroup
	for part := 1; part < parts; part++ {
		group.Go(func() { work(part*count/parts, (part+1)*count/parts) })
	}
	work(0, count/parts)
	group.Wait()
}

func viewOf(data []float64, rows, columns, stride int, how blas.Transpose) backend.View {
	strides := []int{8 * stride, 8}
	if how != blas.NoTrans {
		strides = []int{8, 8 * stride}
	}
	memory := backend.Host(unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), 8*len(data)))
	return backend.View{Buffer: memory, Layout: layout.Layout{Shape: layout.Shape{rows, columns}, Strides: strides, Width: 8}}
}

// scaledCopy returns a dense copy of a matrix, times a number.
func scaledCopy(factor float64, data []float64, rows, columns, stride int, how blas.Transpose) (scaled []float64, newStride int) {
	if how != blas.NoTrans {
		rows, columns = columns, rows
	}
	scaled = make([]float64, 0, rows*columns)
	for i := range rows {
		for _, x := range data[i*stride:][:columns] {
			scaled = append(scaled, factor*x)
		}
	}
	return scaled, columns
}

// Dgemm sets C to alpha A B + beta C.
func (f fastBLAS) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if m*n*k < 512 || beta != 0 && beta != 1 {
		f.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	// The smaller factor takes alpha.
	if alpha != 1 && m <= n {
		a, lda = scaledCopy(alpha, a, m, k, lda, tA)
	} else if alpha != 1 {
		b, ldb = scaledCopy(alpha, b, k, n, ldb, tB)
	}
	left, right, result := viewOf(a, m, k, lda, tA), viewOf(b, k, n, ldb, tB), viewOf(c, m, n, ldc, blas.NoTrans)
	inParallel(max(m, n), m*n*k, func(first, end int) {
		rows, columns := [2]int{first, end - first}, [2]int{0, n}
		if m < n {
			rows, columns = [2]int{0, m}, rows
		}
		part := func(v backend.View, rows, columns [2]int) backend.View {
			return v.Part(layout.Box([]int{rows[0], columns[0]}, layout.Shape{rows[1], columns[1]}))
		}
		all := [2]int{0, k}
		err := f.device.MatMul(part(result, rows, columns), part(left, rows, all), part(right, all, columns), backend.Product{Type: expr.F64, Accumulate: beta == 1})
		if err != nil {
			panic(err) // as gonum's own does for a slice that is too short
		}
	})
}

// Below this order, a triangle is left to gonum's loops.
const smallTriangle = 16

// halves is a triangular matrix cut in two, with the other matrix of a Dtrsm or a Dtrmm cut to match.
// The corner of the triangle takes the source half of that into the target half.
type halves struct {
	source, target half
	corner         []float64
}

type half struct {
	m, n            int
	triangle, other []float64
}

func halve(side blas.Side, ul blas.Uplo, t blas.Transpose, m, n int, a []float64, lda int, b []float64, ldb int) halves {
	cut := n / 2
	first, second := half{m, cut, a, b}, half{m: m, n: n - cut}
	if side == blas.Left {
		cut = m / 2
		first, second = half{cut, n, a, b}, half{m: m - cut, n: n, other: b[cut*ldb:]}
	} else {
		second.other = b[cut:]
	}
	second.triangle = a[cut*lda+cut:]
	h := halves{first, second, a[cut:]}
	if ul == blas.Lower {
		h.corner = a[cut*lda:]
	}
	if isLower := (ul == blas.Lower) == (t == blas.NoTrans); isLower != (side == blas.Left) {
		h.source, h.target = second, first
	}
	return h
}

// addCorner adds a multiple of the corner's product with the source half to the target half.
func (f fastBLAS) addCorner(h halves, side blas.Side, t blas.Transpose, factor float64, lda, ldb int) {
	if side == blas.Left {
		f.Dgemm(t, blas.NoTrans, h.target.m, h.target.n, h.source.m, factor, h.corner, lda, h.source.other, ldb, 1, h.target.other, ldb)
	} else {
		f.Dgemm(blas.NoTrans, t, h.target.m, h.target.n, h.source.n, factor, h.source.other, ldb, h.corner, lda, 1, h.target.other, ldb)
	}
}

func isSmall(side blas.Side, m, n int) bool {
	if side == blas.Right {
		m, n = n, m
	}
	return m <= smallTriangle || n == 0
}

// Dtrsm solves a triangular system for the columns or the rows of B, one half after the other.
func (f fastBLAS) Dtrsm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if isSmall(side, m, n) || alpha != 1 {
		f.Implementation.Dtrsm(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
		return
	}
	h := halve(side, ul, t, m, n, a, lda, b, ldb)
	f.Dtrsm(side, ul, t, d, h.source.m, h.source.n, 1, h.source.triangle, lda, h.source.other, ldb)
	f.addCorner(h, side, t, -1, lda, ldb)
	f.Dtrsm(side, ul, t, d, h.target.m, h.target.n, 1, h.target.triangle, lda, h.target.other, ldb)
}

// Dtrmm multiplies B by a triangular matrix in place, one half after the other.
func (f fastBLAS) Dtrmm(side blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if isSmall(side, m, n) || alpha != 1 {
		f.Implementation.Dtrmm(side, ul, t, d, m, n, alpha, a, lda, b, ldb)
		return
	}
	h := halve(side, ul, t, m, n, a, lda, b, ldb)
	f.Dtrmm(side, ul, t, d, h.target.m, h.target.n, 1, h.target.triangle, lda, h.target.other, ldb)
	f.addCorner(h, side, t, 1, lda, ldb)
	f.Dtrmm(side, ul, t, d, h.source.m, h.source.n, 1, h.source.triangle, lda, h.source.other, ldb)
}

// onTriangle calls diagonal for small blocks along the diagonal of a symmetric matrix, and corner for the blocks that fill one triangle.
func onTriangle(ul blas.Uplo, first, n int, diagonal func(first, n int), corner func(row, rows, column, columns int)) {
	if n <= smallTriangle {
		diagonal(first, n)
		return
	}
	cut := n / 2
	onTriangle(ul, first, cut, diagonal, corner)
	onTriangle(ul, first+cut, n-cut, diagonal, corner)
	if ul == blas.Lower {
		corner(first+cut, n-cut, first, cut)
	} else {
		corner(first, cut, first+cut, n-cut)
	}
}

// fromLine returns a matrix from one of its rows on, or for a transposed one from one of its columns.
func fromLine(t blas.Transpose, a []float64, lda, line int) []float64 {
	if t == blas.NoTrans {
		return a[line*lda:]
	}
	return a[line:]
}

func opposite(t blas.Transpose) blas.Transpose {
	if t == blas.NoTrans {
		return blas.Trans
	}
	return blas.NoTrans
}

// Dsyrk sets one triangle of C to alpha A Aᵀ + beta C.
func (f fastBLAS) Dsyrk(ul blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if k == 0 {
		f.Implementation.Dsyrk(ul, t, n, k, alpha, a, lda, beta, c, ldc)
		return
	}
	onTriangle(ul, 0, n, func(first, n int) {
		f.Implementation.Dsyrk(ul, t, n, k, alpha, fromLine(t, a, lda, first), lda, beta, c[first*ldc+first:], ldc)
	}, func(row, rows, column, columns int) {
		f.Dgemm(t, opposite(t), rows, columns, k, alpha, fromLine(t, a, lda, row), lda, fromLine(t, a, lda, column), lda, beta, c[row*ldc+column:], ldc)
	})
}

// Dsyr2k sets one triangle of C to alpha (A Bᵀ + B Aᵀ) + beta C.
func (f fastBLAS) Dsyr2k(ul blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if k == 0 {
		f.Implementation.Dsyr2k(ul, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	onTriangle(ul, 0, n, func(first, n int) {
		f.Implementation.Dsyr2k(ul, t, n, k, alpha, fromLine(t, a, lda, first), lda, fromLine(t, b, ldb, first), ldb, beta, c[first*ldc+first:], ldc)
	}, func(row, rows, column, columns int) {
		block := c[row*ldc+column:]
		f.Dgemm(t, opposite(t), rows, columns, k, alpha, fromLine(t, a, lda, row), lda, fromLine(t, b, ldb, column), ldb, beta, block, ldc)
		f.Dgemm(t, opposite(t), rows, columns, k, alpha, fromLine(t, b, ldb, row), ldb, fromLine(t, a, lda, column), lda, 1, block, ldc)
	})
}
