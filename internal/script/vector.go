package script

import (
	"math"
	"slices"

	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
)

// Arithmetic on vectors of a few float64s, such as a position or the state of an equation. Describing it to package eager would take longer than doing it.

// few is the most elements that such a vector has.
const few = maxTiny / 8

// operateOnFew applies + - * or / to such a vector and another, or a number. It returns nil for anything else.
func (in *interpreter) operateOnFew(op operator, left, right Value) *array {
	var x, y [few]float64
	m, n := loadFew(&x, left), loadFew(&y, right)
	size := max(m, n)
	if min(m, n) < 0 || size == 0 || m*n > 0 && m != n {
		return nil
	}
	for i := range size {
		var ok bool
		x[i], ok = floatOperation(op, x[i], y[i])
		if !ok {
			return nil
		}
	}
	return in.vectorOf(x[:size])
}

// fewComplex is the most elements for operateOnComplex.
const fewComplex = 16

// operateOnComplex applies + - or * to a few complex128s of one shape, or to those and a number. It returns nil for anything else.
func (in *interpreter) operateOnComplex(op operator, left, right Value) *array {
	var x, y [fewComplex]complex128
	form, other := loadComplex(&x, left), loadComplex(&y, right)
	if form == nil || other == nil || op != opAdd && op != opSubtract && op != opMultiply {
		return nil
	}
	if len(form.Shape) == 0 {
		form = other
	}
	if len(other.Shape) > 0 && !slices.Equal(form.Shape, other.Shape) || !in.roomFor(form.Bytes()) {
		return nil
	}
	var parts [2 * fewComplex]float64
	for i := range form.Size {
		a, b, c, d := real(x[i]), imag(x[i]), real(y[i]), imag(y[i])
		switch op {
		case opAdd:
			parts[2*i], parts[2*i+1] = a+c, b+d
		case opSubtract:
			parts[2*i], parts[2*i+1] = a-c, b-d
		default: // the conversions keep the products from being fused
			parts[2*i], parts[2*i+1] = float64(a*c)-float64(b*d), float64(a*d)+float64(b*c)
		}
	}
	result := in.arrayOf(form, eager.BytesOf(parts[:2*form.Size]))
	result.scalar = len(form.Shape) == 0
	return result
}

// loadComplex reads a dense array of complex128s or a number, which it repeats, and returns the form. For anything else it returns nil.
func loadComplex(elements *[fewComplex]complex128, v Value) *eager.Form {
	z, isNumber := v.(complex128)
	if bits, ok := wordOf(v, eager.Float64); ok {
		z, isNumber = complex(math.Float64frombits(bits), 0), true
	}
	if !isNumber {
		a, ok := v.(*array)
		if !ok || a.form.Type != eager.Complex128 || a.form.Size == 0 || a.form.Size > fewComplex || !a.isContiguous() || !a.isResident() {
			return nil
		}
		a.memory.buffer.Sync()
		copy(elements[:], expr.Elements[complex128](a.memory.buffer.Data[a.offset:][:a.form.Bytes()]))
		if len(a.shape()) > 0 {
			return a.form
		}
		z = elements[0]
	}
	for i := range elements {
		elements[i] = z
	}
	return &eager.Complex128.Lone
}

// negateFew is -a for such a vector, and else nil.
func (in *interpreter) negateFew(a *array) *array {
	var x [few]float64
	size := loadFew(&x, a)
	if size <= 0 {
		return nil
	}
	for i := range size {
		x[i] = -x[i]
	}
	return in.vectorOf(x[:size])
}

// joinFew concatenates such vectors if the result is one too, and else returns nil.
func (in *interpreter) joinFew(items []Value) *array {
	var all, x [few]float64
	size := 0
	for _, v := range items {
		n := loadFew(&x, v)
		if n <= 0 || size+n > few {
			return nil
		}
		size += copy(all[size:], x[:n])
	}
	return in.vectorOf(all[:size])
}

func (in *interpreter) vectorOf(elements []float64) *array {
	return in.arrayOf(&fewForms[len(elements)], eager.BytesOf(elements))
}

// arrayOf returns a new array with a copy of some elements, for which room has been taken.
func (in *interpreter) arrayOf(form *eager.Form, elements []byte) *array {
	var b *eager.Buffer
	if len(elements) > maxTiny {
		b = in.engine.NewBuffer(len(elements))
	} else {
		made := new(struct {
			eager.Buffer
			room [few]float64
		})
		b, made.Data = &made.Buffer, eager.BytesOf(made.room[:])[:len(elements)]
	}
	copy(b.Data, elements)
	return in.inBuffer(eager.Array{Form: form, Buffer: b})
}

var fewForms = func() (forms [few + 1]eager.Form) {
	for size := range forms {
		forms[size] = *eager.DenseForm(eager.Float64, []int{size})
	}
	return forms
}()

// loadFew reads a vector and returns its length, or repeats a number and returns 0. For anything else it returns -1.
func loadFew(elements *[few]float64, v Value) int {
	if bits, ok := wordOf(v, eager.Float64); ok {
		for i := range elements {
			elements[i] = math.Float64frombits(bits)
		}
		return 0
	}
	a, ok := v.(*array)
	if !ok || a.form.Size == 0 || a.form.Size > few || !isShortVector(a) || !a.isReadable() {
		return -1
	}
	for i := range a.form.Size {
		elements[i] = math.Float64frombits(eager.Load(a.memory.buffer.Data, a.offset+i*a.form.Strides[0], 8))
	}
	return a.form.Size
}
