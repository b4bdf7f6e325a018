package backend

import (
	"cmp"
	"fmt"
	"slices"

	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Linear is the part of a Backend that multiplies matrices and transforms signals. The views have any strides, dst overlaps
// no other, and outside host memory every element is Aligned. Floats are rounded in an order that depends on the device.
type Linear interface {
	// MatMul sets each matrix of dst, along its last two axes, to the product of those of a and b.
	// The three have the same leading axes, and the axis that is summed over is not empty.
	MatMul(dst, a, b View, p Product) error

	// FFT sets each row of dst, along its last axis, to the discrete Fourier transform of that of src.
	// work is t.Work bytes of scratch, which a device that computes in host memory does without.
	FFT(dst, src, work View, t Transform) error
}

// Product describes a MatMul.
type Product struct {
	// Type is F32, F64, U32 or U64. Integers wrap, so the unsigned types serve for the signed ones too.
	Type expr.Type
	// Accumulate adds the product to what the target holds.
	Accumulate bool
	// Whole is the number of multiplications in the product that this is a tile of.
	// It tells a device whether a library that is slow to load is worth loading.
	Whole float64
	// Each is that number for one matrix of the stack, or zero for a product that is no tile. With it, the CPU
	// rounds an element alike in any tile, provided that the summed axis is cut only at multiples of ChainLength.
	Each float64
}

// ChainLength is how many products the CPU sums from zero, in order, before it adds that sum to an element of the target.
const ChainLength = 256

// Matrix is where the elements of one matrix lie in a buffer, in bytes.
type Matrix struct{ Offset, RowStride, ColumnStride int }

// T returns the matrix transposed.
func (m Matrix) T() Matrix { return Matrix{m.Offset, m.ColumnStride, m.RowStride} }

// At returns the part of the matrix that starts at a row and a column.
func (m Matrix) At(row, column int) Matrix {
	m.Offset += row*m.RowStride + column*m.ColumnStride
	return m
}

// Factors are the arguments of a MatMul, taken apart: C, which is M by N, is A, which is M by K, times B.
type Factors struct {
	M, N, K int
	C, A, B Matrix
	// Batch has the layouts of the first elements of all the Cs, As and Bs, merged.
	Batch []layout.Layout
}

// Factorise checks the arguments of MatMul. An axis of length one gets the stride of an element, so that it counts as contiguous.
func Factorise(dst, a, b View) (f Factors, err error) {
	rank := len(dst.Shape)
	if rank < 2 || len(a.Shape) != rank {
		return f, fmt.Errorf("internal error: shapes %v and %v are no matrices", dst.Shape, a.Shape)
	}
	batch := dst.Shape[:rank-2]
	f.M, f.N, f.K = dst.Shape[rank-2], dst.Shape[rank-1], a.Shape[rank-1]
	if !slices.Equal(a.Shape, slices.Concat(batch, []int{f.M, f.K})) || !slices.Equal(b.Shape, slices.Concat(batch, []int{f.K, f.N})) || f.K == 0 {
		return f, fmt.Errorf("internal error: %v is not the product of %v and %v", dst.Shape, a.Shape, b.Shape)
	}
	matrix := func(v View) Matrix {
		f.Batch = append(f.Batch, layout.Layout{Shape: batch, Strides: v.Strides[:rank-2], Offset: v.Offset, Width: v.Width})
		stride := func(axis int) int {
			if v.Shape[axis] == 1 {
				return v.Width
			}
			return v.Strides[axis]
		}
		return Matrix{v.Offset, stride(rank - 2), stride(rank - 1)}
	}
	f.C, f.A, f.B = matrix(dst), matrix(a), matrix(b)
	f.Batch = layout.Merge(f.Batch)
	return f, cmp.Or(CheckViews(dst), CheckViews(a), CheckViews(b))
}

// Transposed returns the same work with the factors exchanged: the transpose of C is that of B times that of A.
func (f Factors) Transposed() Factors {
	return Factors{M: f.N, N: f.M, K: f.K, C: f.C.T(), A: f.B.T(), B: f.A.T(), Batch: []layout.Layout{f.Batch[0], f.Batch[2], f.Batch[1]}}
}

// Transform describes an FFT.
type Transform struct {
	// Type is F32 or F64: that of a real number, or of each part of a complex one.
	Type expr.Type
	// Length is that of a signal. IsTransformLength must hold for it.
	Length int
	// Inverse makes the exponent positive. Neither direction scales the result.
	Inverse bool
	// Real says that the signal is real and of even Length, and that its spectrum is cut to the first Length/2+1 terms.
	// An Inverse then ignores the imaginary parts of the first and the last of those.
	Real bool
}

// Bounds on the transforms that a backend does. Package fourier composes the others from these.
const (
	MaxTransformLength = 1 << 14 // of complex numbers; a Real signal may be twice as long
	MaxRadix           = 61      // the largest prime factor of a length
)

// IsTransformLength reports whether backends transform complex signals of some length.
func IsTransformLength(n int) bool { return n >= 1 && n <= MaxTransformLength && Radices(n, 2) != nil }

// Radices factors a length into odd primes and powers of two up to some limit. It returns nil if a factor would be over MaxRadix.
func Radices(n, powerOfTwo int) []int {
	radices := []int{}
	divide := func(radix int) {
		for ; n%radix == 0; n /= radix {
			radices = append(radices, radix)
		}
	}
	for radix := powerOfTwo; radix > 1; radix /= 2 {
		divide(radix)
	}
	for radix := 3; radix <= MaxRadix; radix += 2 {
		divide(radix)
	}
	if n > 1 {
		return nil
	}
	return radices
}

// Points returns the length of the complex transform that does the work. A real signal is taken as pairs.
func (t Transform) Points() int {
	if t.Real {
		return t.Length / 2
	}
	return t.Length
}

// Rows returns the length and the element size of a row of the source and of the target.
func (t Transform) Rows() (srcLength, srcWidth, dstLength, dstWidth int) {
	size := t.Type.Size()
	switch {
	case !t.Real:
		return t.Length, 2 * size, t.Length, 2 * size
	case t.Inverse:
		return t.Length/2 + 1, 2 * size, t.Length, size
	}
	return t.Length, size, t.Length/2 + 1, 2 * size
}

// Check checks the arguments of FFT.
func (t Transform) Check(dst, src View) error {
	srcLength, srcWidth, dstLength, dstWidth := t.Rows()
	last := len(src.Shape) - 1
	fits := last >= 0 && src.Shape[last] == srcLength && slices.Equal(dst.Shape, slices.Concat(src.Shape[:last], []int{dstLength}))
	if !fits || src.Width != srcWidth || dst.Width != dstWidth || !IsTransformLength(t.Points()) || t.Real && t.Length%2 != 0 {
		return fmt.Errorf("internal error: %+v does not take shape %v to %v", t, src.Shape, dst.Shape)
	}
	return cmp.Or(CheckViews(dst), CheckViews(src))
}

// WorkAlignment is what a backend may align each half of an FFT's scratch to.
const WorkAlignment = 256

// Work returns the bytes of scratch that a device with its own memory needs for some rows.
func (t Transform) Work(rows int) int {
	return 2 * (rows*(t.Points()+1)*2*t.Type.Size() + WorkAlignment)
}
