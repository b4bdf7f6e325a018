package script

import (
	"encoding/binary"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// array is a NumPy array or scalar. As in NumPy, it is a dtype, a shape and strides over a memory, which other arrays may share.
type array struct {
	memory *memory
	form   *eager.Form
	// offset is that of the first element in the memory, in bytes. If the memory is immediate, it is the element itself.
	offset   int
	scalar   bool // it is np.float32(1) or its kin, which nothing can change
	readOnly bool // it is broadcast, and so cannot be written
	locked   bool // it is read-only just because the script has said so
}

// immediate stands for the memory of a scalar that is a real number, and known.
var immediate = &memory{}

func newScalar(t *eager.Type, bits uint64) *array {
	return &array{memory: immediate, form: &t.Lone, offset: int(bits), scalar: true}
}

// blank returns all of a new memory of a dense form, which has no elements yet.
func (in *interpreter) blank(form *eager.Form) *array {
	made := new(struct {
		array
		own memory
	})
	made.own.owner, made.own.form = in, form
	made.memory, made.form = &made.own, form
	in.allocate(1, arrayBytes+memoryBytes)
	in.hold(pinned{made.memory})
	return &made.array
}

// denseForm returns the form of an array in C order. The arrays in a loop or a long list mostly have the same, and share it.
func (in *interpreter) denseForm(t *eager.Type, shape layout.Shape) *eager.Form {
	if in.lastForm == nil || in.lastForm.Type != t || !slices.Equal(in.lastForm.Shape, shape) {
		in.lastForm = eager.DenseForm(t, shape)
	}
	return in.lastForm
}

// newArray returns an array in a new memory, in C order.
func (in *interpreter) newArray(content graph.Array) *array {
	a := in.blank(in.denseForm(eager.TypeOf(content.DType()), content.Shape()))
	m := a.memory
	m.set(content)
	in.made++
	in.allocate(1, m.size()-memoryBytes)
	if !in.sawLarge && a.form.Size <= in.small {
		m.misses = in.blame
	}
	return a
}

// result is newArray for what NumPy computes from some arguments: it is a scalar if it has no axes, and its order follows theirs.
func (in *interpreter) result(content graph.Array, from ...Value) *array {
	if len(content.Shape()) > 0 {
		return in.like(content, from...)
	}
	content = ops.Native(content) // a scalar has no byte order
	t := eager.TypeOf(content.DType())
	if element, known := graph.Known(content, 1); known && t.IsWord() {
		return in.loadScalar(t, element, 0)
	}
	a := in.newArray(content)
	a.scalar = true
	return a
}

// like is newArray for an array whose order in memory may follow that of others.
func (in *interpreter) like(content graph.Array, from ...Value) *array {
	a := in.newArray(content)
	a.memory.unordered = len(a.shape()) > 1 && slices.ContainsFunc(from, isUnordered)
	return a
}

// isUnordered takes a value that has been made an array, and so is of bounded size.
func isUnordered(v Value) bool {
	switch v := v.(type) {
	case *path:
		return isUnordered(v.loaded)
	case *array:
		return v.memory.unordered || !v.form.Dense && !descends(v.form)
	}
	items, _ := sequence(v)
	return slices.ContainsFunc(items, isUnordered)
}

// descends reports whether the strides never grow from one axis to the next, and no element is repeated.
func descends(f *eager.Form) bool {
	last := layout.MaxBytes
	for axis, n := range f.Shape {
		if n == 1 {
			continue
		}
		stride := layout.Abs(f.Strides[axis])
		if stride == 0 || stride > last {
			return false
		}
		last = stride
	}
	return true
}

// viewOrCopy returns an array that NumPy may or may not make a view of another.
func (in *interpreter) viewOrCopy(content graph.Array, of *array) *array {
	a := in.like(content, of)
	if of.scalar {
		return a
	}
	of.memory.join()
	a.memory.kin, a.readOnly = new(*of.memory.kin), of.readOnly
	return a
}

func (a *array) shape() layout.Shape { return a.form.Shape }

func (a *array) dtype() dtype.DType { return a.form.Type.DType }

// strides returns where the elements lie in the memory, in bytes.
func (a *array) strides() layout.Layout {
	if a.memory == immediate {
		return a.form.At(0)
	}
	return a.form.At(a.offset)
}

func (a *array) isBroadcast() bool { return a.strides().Distinct().Shape().Size() < a.form.Size }

// isContiguous reports whether NumPy's array is sure to be C-contiguous.
func (a *array) isContiguous() bool { return !a.memory.unordered && a.form.Dense }

// isWhole reports whether an array is all of its memory, just as that is.
func (a *array) isWhole() bool {
	own := a.memory.form
	return a.form == own || own != nil && a.form.Dense && a.dtype() == own.Type.DType && slices.Equal(a.shape(), own.Shape)
}

// viewed returns a view. That of a scalar is a copy.
func (in *interpreter) viewed(a *array, v layout.View) *array {
	if a.scalar {
		return in.result(a.content().View(v))
	}
	l := a.strides().View(v)
	return in.withForm(a, new(eager.MakeForm(a.form.Type, l.Shape, l.Strides)), l.Offset)
}

// strided returns the view of any dtype and layout in the memory of an array. It must lie within that.
func (in *interpreter) strided(a *array, t dtype.DType, l layout.Layout) *array {
	l.Width = t.Size
	if a.memory == immediate {
		return in.result((&ops.Memory{Content: a.content()}).Read(t, l))
	}
	view := in.withForm(a, new(eager.MakeForm(eager.TypeOf(t), l.Shape, l.Strides)), l.Offset)
	view.scalar = a.scalar && len(l.Shape) == 0
	view.readOnly = a.readOnly || a.scalar
	return view
}

func (in *interpreter) withForm(a *array, form *eager.Form, offset int) *array {
	in.allocate(1, arrayBytes)
	return &array{memory: a.memory, form: form, offset: offset, readOnly: a.readOnly}
}

// reshaped is a.reshape(shape).
func (in *interpreter) reshaped(a *array, shape layout.Shape) *array {
	if view := in.reshapeAtOnce(a, shape); view != nil {
		return view
	}
	shape = must(ops.Reshape(graph.Dense(nil, a.dtype(), a.shape()), shape)).Shape()
	if v, ok := layout.Regrouping(a.shape(), shape); ok {
		return in.viewed(a, v)
	}
	l, isView := a.strides().Reshape(shape)
	switch {
	case a.memory.unordered && !splitsAxes(a.shape(), shape):
		return in.viewOrCopy(must(ops.Reshape(a.content(), shape)), a)
	case isView:
		return in.strided(a, a.dtype(), l)
	}
	if dense := in.copyAtOnce(a, a.form.Type); dense != nil {
		return in.strided(dense, a.dtype(), layout.Dense(shape, a.dtype().Size))
	}
	return in.newArray(must(ops.Reshape(a.content(), shape)))
}

// splitsAxes reports whether a reshape joins no two axes, and so is a view whatever the strides.
func splitsAxes(from, to layout.Shape) bool {
	for _, n := range from {
		covered := 1
		for covered < n && len(to) > 0 {
			covered, to = covered*to[0], to[1:]
		}
		if covered != n {
			return false
		}
	}
	return true
}

// scalarLiteral returns the array with no axes that has some bits.
func scalarLiteral(t *eager.Type, bits uint64) graph.Array {
	return graph.Literal(t.DType, nil, binary.LittleEndian.AppendUint64(nil, bits)[:t.Size])
}
