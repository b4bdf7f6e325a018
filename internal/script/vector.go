package script

import (
	"math"

	"gpuarr/internal/eager"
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
