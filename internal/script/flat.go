package script

import (
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// flatView is a.flat: the elements of an array in C order, whatever its strides.
type flatView struct{ of *array }

func (*flatView) typeName() string { return "numpy.flatiter" }

func (f *flatView) parts() []Value { return []Value{f.of} }

func (f *flatView) length(*interpreter) int { return f.of.form.Size }

func (f *flatView) asArray(in *interpreter) *array {
	return in.array(in.np("copy", in.reshaped(f.of, layout.Shape{-1})))
}

func (*flatView) methods() []entry {
	return []entry{
		{"copy", "self", method, func(in *interpreter, a []Value) Value { return a[0].(*flatView).asArray(in) }},
		{"base", "self", property, func(_ *interpreter, a []Value) Value { return a[0].(*flatView).of }},
	}
}

func (f *flatView) iterate(in *interpreter) *iterator {
	i := -1
	return &iterator{over: tuple{f}, next: func() (Value, bool) {
		i++
		if i >= f.of.form.Size {
			return nil, false
		}
		return f.item(in, i), true
	}}
}

// key returns the key of the array itself that picks what an index of its flat form does.
func (f *flatView) key(in *interpreter, index Value) tuple {
	shape := f.of.shape()
	key := make(tuple, len(shape))
	position, isOne := plainIndex(index)
	if isOne {
		if position < -f.of.form.Size || position >= f.of.form.Size {
			raise(indexError, "index %d is out of range for %d elements", position, f.of.form.Size)
		}
		position = (position + f.of.form.Size) % f.of.form.Size
		for axis, n := range slices.Backward(shape) {
			key[axis], position = position%n, position/n
		}
		return key
	}
	if len(shape) == 0 {
		fail("the flat form of an array with no axes takes only an integer")
	}
	var positions Value = in.index(in.newArray(graph.Count(f.of.form.Size)), index)
	for axis, n := range slices.Backward(shape) {
		key[axis], positions = in.binary("%", positions, n), in.binary("//", positions, n)
	}
	in.hold(key)
	return key
}

func (f *flatView) item(in *interpreter, index Value) Value {
	if _, isOne := plainIndex(index); isOne || !f.of.form.Dense {
		return in.index(f.of, f.key(in, index))
	}
	picked := in.index(f.dense(in), index)
	if picked.memory == f.of.memory {
		return in.np("copy", picked)
	}
	return picked
}

// dense returns the flat form of an array whose elements follow one another in its memory.
func (f *flatView) dense(in *interpreter) *array {
	l := f.of.strides()
	return in.strided(f.of, f.of.dtype(), layout.Dense(layout.Shape{f.of.form.Size}, l.Width).Shifted(l.Offset))
}

// setItem repeats or cuts the values to fit, as NumPy does.
func (f *flatView) setItem(in *interpreter, index, v Value) {
	if _, isOne := plainIndex(index); isOne {
		in.setArrayItem(f.of, f.key(in, index), v)
		return
	}
	if !isLone(v) || isWrapper(v) {
		values := in.reshaped(in.asArray(v, f.of.dtype()), layout.Shape{-1})
		if values.form.Size == 0 {
			return
		}
		shape := in.index(in.newArray(graph.Count(f.of.form.Size)), index).shape()
		v = in.index(values, in.binary("%", in.newArray(ops.Ravel(graph.Count(shape...))), values.form.Size))
		v = in.reshaped(v.(*array), shape)
	}
	if f.of.form.Dense {
		in.setArrayItem(f.dense(in), index, v)
	} else {
		in.setArrayItem(f.of, f.key(in, index), v)
	}
}

// setAttribute is a.shape = v and its kin.
func (a *array) setAttribute(in *interpreter, name string, v Value) bool {
	switch {
	case a.scalar:
		return false
	case name == "shape":
		view := in.reshaped(a, in.ints(v))
		if view.memory.kin != nil && view.memory != a.memory {
			failWithHint("write a = a.reshape(...)", "whether NumPy can give this array another shape depends on how it happens to store it")
		} else if view.memory != a.memory {
			raise(attributeError, "the array cannot take shape %v without a copy; use reshape", view.shape())
		}
		a.form = view.form
	case name == "flat":
		(&flatView{a}).setItem(in, slice{none{}, none{}, none{}}, v)
	case name == "real" || name == "imag":
		if name == "imag" && !a.form.Type.IsComplex() {
			raise(typeError, "an array of %v has no imaginary part to set", a.dtype())
		}
		in.assignArray(in.array(in.arrayAttribute(a, name)), v)
	default:
		return false
	}
	return true
}
