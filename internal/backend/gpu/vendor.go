package gpu

import "gpuarr/internal/backend"

// Vendor is a Driver whose maker has libraries for some algorithms. Each method loads one, which may be slow, and returns nil if it is not installed.
type Vendor interface {
	BLAS() BLAS
	FFT() FFT
}

// BLAS multiplies matrices of floats.
type BLAS interface {
	// MatMul queues a product whose Batch has one axis, unless it cannot take the layouts, and reports whether it did.
	MatMul(q Queue, c, a, b Memory, f backend.Factors, p backend.Product) (queued bool, err error)
}

// FFT transforms dense rows that are aligned to a complex number. It is not asked for a Real Inverse.
type FFT interface {
	// Transform queues a transform, unless that needs more scratch than work has, and reports whether it did.
	Transform(q Queue, dst, src, work Span, rows int, t backend.Transform) (queued bool, err error)
}

// Span is some consecutive bytes of device memory.
type Span struct {
	Memory       Memory
	Offset, Size int
}

func spanOf(v backend.View) Span { return Span{memoryOf(v), v.Offset, v.Bytes()} }
