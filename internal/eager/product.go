package eager

import (
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

// Up to so many multiplications, a plain loop is through before the backend has looked at its arguments.
const tinyProduct = 512

// Multiplies reports whether Multiply suits a product of so many multiplications. A plan does larger ones better.
func Multiplies(t *Type, work int) bool {
	if t.IsComplex() {
		return work <= 1<<14
	}
	return (t == Float32 || t == Float64) && work <= 1<<25
}

// Multiply sets dst to the product of two matrices of its type. All three lie in Buffers and have elements.
func (e *Engine) Multiply(dst, a, b *Array) {
	rows, columns := dst.Shape[0], dst.Shape[1]
	work := dst.Size * a.Shape[1]
	switch {
	case dst.Type == Complex128:
		multiplyPlainly[complex128](dst, a, b)
	case dst.Type.IsComplex():
		multiplyPlainly[complex64](dst, a, b)
	case work <= tinyProduct && dst.Type == Float64:
		multiplyPlainly[float64](dst, a, b)
	case work <= tinyProduct:
		multiplyPlainly[float32](dst, a, b)
	default:
		// Each band reads all of one factor again, so there is just one for a thread.
		const perAddition, band = 4, 48
		axis, length := 0, rows
		if columns > rows {
			axis, length = 1, columns
		}
		bands := e.crew.threadsFor(work/perAddition+a.Size+b.Size, length/band)
		step := layout.RoundUp(layout.CeilDiv(length, bands), band)
		to, factors := *dst, [2]Array{*a, *b}
		e.spread(bands*workPerThread, layout.CeilDiv(length, step), func(first, end int) {
			start, count := first*step, min(end*step, length)-first*step
			own := factors
			own[axis] = own[axis].Band(axis, start, count)
			if err := e.device.MatMul(viewOf(to.Band(axis, start, count)), viewOf(own[0]), viewOf(own[1]), backend.Product{Type: to.Type.Part}); err != nil {
				panic(err) // a view lies outside its buffer
			}
		})
	}
}

func viewOf(a Array) backend.View {
	return backend.View{Buffer: backend.Host(a.Buffer.Data), Layout: a.Layout()}
}

func multiplyPlainly[T float32 | float64 | complex64 | complex128](dst, a, b *Array) {
	first := func(m *Array) unsafe.Pointer {
		return (&grid{m.Buffer.Data, m.Offset, m.Strides[0], m.Strides[1]}).start(m.Shape[0], m.Shape[1], m.Type.Size)
	}
	to, left, right := first(dst), first(a), first(b)
	depth, across, down := a.Shape[1], a.Strides[1], b.Strides[0]
	for i := range dst.Shape[0] {
		for j := range dst.Shape[1] {
			row, column := unsafe.Add(left, i*a.Strides[0]), unsafe.Add(right, j*b.Strides[1])
			var sum T
			for k := range depth {
				sum += *(*T)(unsafe.Add(row, k*across)) * *(*T)(unsafe.Add(column, k*down))
			}
			*(*T)(unsafe.Add(to, i*dst.Strides[0]+j*dst.Strides[1])) = sum
		}
	}
}
