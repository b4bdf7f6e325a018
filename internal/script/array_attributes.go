package script

import (
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

var arrayAttributes = strings.Fields("shape size ndim dtype itemsize nbytes strides T real imag flat flags base")

func (in *interpreter) arrayAttribute(a *array, name string) Value {
	switch name {
	case "shape":
		return integers(a.shape())
	case "size":
		return a.form.Size
	case "ndim":
		return len(a.shape())
	case "itemsize":
		return a.form.Type.Size
	case "nbytes":
		return a.form.Bytes()
	case "strides":
		return integers(knownStrides(a).Strides)
	case "dtype":
		return a.dtype()
	case "T":
		return in.transpose(a)
	case "real":
		return in.complexPart(a, 0)
	case "imag":
		return in.complexPart(a, 1)
	case "base":
		return baseOf(a)
	case "flags":
		return &arrayFlags{a}
	case "flat":
		return &flatView{in.asArray(a, none{})}
	}
	return in.bound(tables().methods[name], a)
}

// knownStrides returns the layout that an array has in NumPy too.
func knownStrides(a *array) layout.Layout {
	if a.memory.unordered || a.memory.kin != nil && len(a.shape()) > 0 {
		failWithHint("np.ascontiguousarray(a).copy() has strides that are known", "the strides depend on how NumPy happens to lay out this array")
	}
	return a.strides()
}

// resizeInPlace is a.resize(...), which cuts the elements or adds zeros. Any views keep the old ones.
func resizeInPlace(in *interpreter, args []Value) Value {
	a, lengths := in.outArray(args[0]), args[1].(tuple)
	if len(lengths) == 1 {
		lengths = integers(in.ints(lengths[0]))
	}
	shape := layout.Shape(in.ints(lengths))
	checkAs(valueError, shape.Check(a.form.Type.Size))
	if len(shape) == 0 || !a.isContiguous() || a.memory.kin != nil || a.readOnly || shape.Size() != a.form.Size && a.form.Bytes() != a.memory.form.Bytes() {
		failWithHint("np.resize and np.pad make new arrays", "only an array in C order that has its own elements can be resized")
	}
	if shape.Size() == a.form.Size {
		in.setAttribute(a, "shape", lengths)
		return none{}
	}
	resized, kept := in.npArray("zeros", lengths, a.dtype()), slice{0, min(shape.Size(), a.form.Size), 1}
	in.setItem(in.np("ravel", resized), kept, in.index(in.npArray("ravel", a), kept))
	*a = *resized
	return none{}
}

// asStrided is for reading alone, as the elements may overlap.
func asStrided(in *interpreter, args []Value) Value {
	a := in.array(args[0])
	l := knownStrides(a)
	if !isNone(args[1]) {
		l = layout.Dense(in.ints(args[1]), l.Width).Shifted(l.Offset)
	}
	if isNone(args[2]) && !a.form.Dense {
		l.Strides = a.form.Strides
	} else if !isNone(args[2]) {
		l.Strides = in.ints(args[2])
	}
	checkAs(valueError, l.Shape.Check(l.Width))
	if len(l.Shape) != len(l.Strides) {
		raise(valueError, "mismatch in length of strides and shape")
	}
	size := a.memory.form.Bytes()
	for axis, n := range l.Shape {
		if n > 1 && max(l.Strides[axis], -l.Strides[axis], 0) > size/(n-1) || l.Strides[axis]%max(l.Width, 1) != 0 {
			fail("the strides %v leave the array, or its elements' bounds", layout.Shape(l.Strides))
		}
	}
	if low, high := l.Extent(); l.Bytes() > 0 && (low < 0 || high > size) {
		fail("the strides %v leave the array", layout.Shape(l.Strides))
	}
	view := in.strided(a, a.dtype(), l)
	view.readOnly = true
	return view
}

// complexPart is a.real for 0, and a.imag for 1.
func (in *interpreter) complexPart(a *array, which int) *array {
	t := a.dtype().Component()
	switch {
	case a.form.Type.IsComplex():
		p := in.strided(a, t, a.strides().Shifted(which*t.Size))
		if a.scalar {
			return in.elementOrView(p)
		}
		return p
	case which == 0:
		return a
	}
	p := in.like(must(graph.Zeros(a.shape(), a.dtype())), a)
	p.readOnly, p.scalar = true, a.scalar
	return p
}

// dtypeAttribute returns an attribute of a dtype, or nil.
func (in *interpreter) dtypeAttribute(t dtype.DType, name string) Value {
	return in.attributeOfType(t, name)
}
