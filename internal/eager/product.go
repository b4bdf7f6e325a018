package eager

import (
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Up to so many multiplications, a plain loop is through before the backend has looked at its arguments.
const tinyProduct = 512

// Multiplies reports whether Multiply suits a product. A plan does better with one that is large along all three axes.
func Multiplies(t *Type, rows, depth, columns int) bool {
	const thin = 128
	work := rows * depth * columns
	if t.IsComplex() {
		return work <= 1<<14 || columns > 1 && max(rows*depth, rows*columns, depth*columns) <= 1<<14
	}
	return (t == Float32 || t == Float64) && (work <= 1<<25 || min(rows, depth, columns) <= thin)
}

// Multiply sets dst to the product of two matrices of its type. All three lie in Buffers and have elements.
func (e *Engine) Multiply(dst, a, b *Array) {
	rows, columns := dst.Shape[0], dst.Shape[1]
	work := dst.Size * a.Shape[1]
	switch {
	case dst.Type == Complex128 && work > 4*tinyProduct && columns > 1:
		multiplyParts[float64](e, dst, a, b, Float64)
	case dst.Type.IsComplex() && work > 4*tinyProduct && columns > 1:
		multiplyParts[float32](e, dst, a, b, Float32)
	case dst.Type == Complex128:
		multiplyPlainly[complex128](dst, a, b)
	case dst.Type.IsComplex():
		multiplyPlainly[complex64](dst, a, b)
	case work <= tinyProduct && dst.Type == Float64:
		multiplyPlainly[float64](dst, a, b)
	case work <= tinyProduct:
		multiplyPlainly[float32](dst, a, b)
	case a.Shape[1] >= 4*deepPart && dst.Size <= maxDeepResult:
		e.multiplyDeep(*dst, *a, *b)
	default:
		// Each band reads all of one factor again, so there is just one for a thread unless that is small.
		const band, smallFactor = 48, 1 << 15
		axis, length := 0, rows
		if columns > rows {
			axis, length = 1, columns
		}
		to, factors := *dst, [2]Array{*a, *b}
		bands := e.crew.threadsFor(work/perAddition+a.Size+b.Size, length/band)
		if factors[1-axis].Size <= smallFactor && length >= 16*band*bands*partsPerThread {
			bands *= partsPerThread
		}
		step := layout.RoundUp(layout.CeilDiv(length, bands), band)
		e.spread(bands*workPerThread, layout.CeilDiv(length, step), func(first, end int) {
			start, count := first*step, min(end*step, length)-first*step
			own := factors
			own[axis] = own[axis].Band(axis, start, count)
			e.matMul(to.Band(axis, start, count), own[0], own[1])
		})
	}
}

const (
	perAddition = 4 // multiplications cost as much as an addition of an elementwise function
	// A product with a small result is cut along its depth, into at most maxDeepParts of at least deepPart.
	deepPart, maxDeepParts, maxDeepResult = 1024, 64, 1 << 13
)

// multiplyDeep adds up the products of parts. Those follow from the shapes alone, and so does the rounding.
func (e *Engine) multiplyDeep(dst, a, b Array) {
	depth := a.Shape[1]
	parts := min(depth/deepPart, maxDeepParts)
	products := Array{Form: DenseForm(dst.Type, layout.Shape{parts * dst.Shape[0], dst.Shape[1]}), Buffer: e.NewBuffer(parts * dst.Bytes())}
	product := func(part int) Array { return products.Band(0, part*dst.Shape[0], dst.Shape[0]) }
	e.spread(dst.Size*depth/perAddition+a.Size+b.Size, parts, func(first, end int) {
		for part := first; part < end; part++ {
			start, stop := part*depth/parts, (part+1)*depth/parts
			e.matMul(product(part), a.Band(1, start, stop-start), b.Band(0, start, stop-start))
		}
	})
	if dst.Type == Float64 {
		addParts(expr.Elements[float64](products.Buffer.Data), dst.Size)
	} else {
		addParts(expr.Elements[float32](products.Buffer.Data), dst.Size)
	}
	e.Fill(&dst, new(product(0)))
	e.Recycle(products.Buffer)
}

// multiplyParts makes a complex product as a plan does, into a dense result. That is one real product:
// the real parts of a above its imaginary ones, times b with its parts side by side.
func multiplyParts[T float32 | float64](e *Engine, dst, a, b *Array, part *Type) {
	rows, depth, columns := a.Shape[0], a.Shape[1], b.Shape[1]
	stacked := e.Copy(&Array{Form: new(MakeForm(part, layout.Shape{2, rows, depth}, []int{part.Size, a.Strides[0], a.Strides[1]})), Buffer: a.Buffer, Offset: a.Offset})
	stacked.Form = DenseForm(part, layout.Shape{2 * rows, depth})
	beside := *b
	if !b.Dense {
		beside = e.Copy(b)
	}
	beside.Form = DenseForm(part, layout.Shape{depth, 2 * columns})
	both := Array{Form: DenseForm(part, layout.Shape{2 * rows, 2 * columns}), Buffer: e.NewBuffer(2 * dst.Bytes())}
	e.Multiply(&both, &stacked, &beside)
	z := expr.Elements[T](dst.Buffer.Data[dst.Offset:][:dst.Bytes()])
	x, y := expr.Elements[T](both.Buffer.Data), expr.Elements[T](both.Buffer.Data[dst.Bytes():])
	for i := 0; i < len(z); i += 2 {
		z[i], z[i+1] = x[i]-y[i+1], x[i+1]+y[i]
	}
	e.Recycle(stacked.Buffer)
	e.Recycle(both.Buffer)
}

// addParts adds each later run of some length to the first.
func addParts[T float32 | float64](numbers []T, length int) {
	sums := numbers[:length]
	for rest := numbers[length:]; len(rest) > 0; rest = rest[length:] {
		for i, x := range rest[:length] {
			sums[i] += x
		}
	}
}

// matMul makes a part of a product that is not tiny.
func (e *Engine) matMul(dst, a, b Array) {
	if err := e.device.MatMul(viewOf(dst), viewOf(a), viewOf(b), backend.Product{Type: dst.Type.Part, Each: tinyProduct}); err != nil {
		panic(err) // a view lies outside its buffer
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
