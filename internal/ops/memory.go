package ops

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Memory is a lazy array taken for the bytes that it would have in C order, as NumPy's arrays are views of bytes. Any
// dtype and layout can be read and written. Where they amount to a view of the array, that is all that the graph gets.
type Memory struct {
	Content graph.Array
	// Reshaped is the content in the other shape that was last needed, so that uses share it. It may be nil.
	Reshaped graph.Array
}

func (m *Memory) as(shape layout.Shape) graph.Array {
	if slices.Equal(shape, m.Content.Shape()) {
		return m.Content
	}
	if m.Reshaped == nil || !slices.Equal(shape, m.Reshaped.Shape()) {
		m.Reshaped = graph.Share(reshape(m.Content, shape))
	}
	return m.Reshaped
}

// locate returns a shape of the content, and the view of that which a layout of its own dtype is.
func (m *Memory) locate(l layout.Layout) (layout.Shape, layout.View, bool) {
	shape := m.Content.Shape()
	v, ok := l.In(shape)
	if !ok && m.Reshaped != nil {
		shape = m.Reshaped.Shape()
		v, ok = l.In(shape)
	}
	if !ok {
		shape = l.Frame(shape.Size())
		v, ok = l.In(shape)
	}
	return shape, v, ok
}

// window returns the stretch of the flat content that starts with a layout and holds whole periods of it, if there is one.
func (m *Memory) window(l layout.Layout) (layout.View, bool) {
	low, high := l.Extent()
	size, all := layout.RoundUp(high-low, l.Period()), graph.Bytes(m.Content)
	return layout.Box([]int{low / l.Width}, layout.Shape{size / l.Width}), size < all && low+size <= all
}

func (m *Memory) flat() graph.Array { return m.as(layout.Shape{m.Content.Shape().Size()}) }

// Read returns the elements of a dtype that lie at a layout.
func (m *Memory) Read(t dtype.DType, l layout.Layout) graph.Array {
	own := m.Content.DType()
	if l.Bytes() == 0 {
		return graph.Dense(nil, t, l.Shape)
	}
	aligned := t == own && l.OnGrid(own.Size)
	if aligned {
		if v, ok := l.In(m.Content.Shape()); ok {
			return graph.Peek(m.Content, v)
		}
	}
	if s, ok := graph.Resolve(m.Content).(*graph.Source); ok && s.Layout.IsDense() && (aligned || s.Data != graph.Counter{}) {
		return &graph.Source{Data: s.Data, Type: t, Layout: l.Shifted(s.Layout.Offset)}
	}
	if aligned {
		if shape, v, ok := m.locate(l); ok {
			return graph.Peek(m.as(shape), v)
		}
		if v, ok := m.window(l); ok {
			part := Memory{Content: m.flat().View(v)}
			return part.Read(t, l.Shifted(-v.Start[0]*l.Width))
		}
	} else if outer, inner, ok := splitAtElements(l, own.Size); ok {
		return partOf(m.Read(own, outer), t, inner)
	}
	return &graph.Source{Data: graph.Materialise(m.Content, "the array behind a view").Data, Type: t, Layout: l}
}

// splitAtElements takes a layout for some part of each of some elements of a width: outer is the layout of
// those, and inner where the part lies within one. Each has a stride of zero on the other's axes.
func splitAtElements(l layout.Layout, width int) (outer, inner layout.Layout, ok bool) {
	outer = layout.Layout{Shape: slices.Clone(l.Shape), Strides: slices.Clone(l.Strides), Offset: l.Offset - l.Offset%width, Width: width}
	inner = layout.Layout{Shape: l.Shape, Strides: slices.Clone(l.Strides), Offset: l.Offset % width, Width: l.Width}
	for axis, stride := range l.Strides {
		if stride%width == 0 {
			inner.Strides[axis] = 0
		} else {
			outer.Shape[axis], outer.Strides[axis] = 1, 0
		}
	}
	low, high := inner.Extent()
	return outer, inner, low >= 0 && high <= width
}

// isComplexPart reports whether elements of a dtype, at a layout within each element of another, are its real or its imaginary parts.
func isComplexPart(t dtype.DType, inner layout.Layout, of dtype.DType) bool {
	return of.Kind == dtype.KindComplex && of.IsNumeric() && !of.BigEndian && t == of.Component() && inner.Offset%t.Size == 0 && inner.Distinct().Shape().Size() == 1
}

// partOf returns what lies at a layout within each element of an array.
func partOf(a graph.Array, t dtype.DType, inner layout.Layout) graph.Array {
	switch {
	case isComplexPart(t, inner, a.DType()):
		return Each(a, func(z expr.Value) expr.Value { return expr.Real([]*expr.Term{z.Re, z.Im}[inner.Offset/t.Size]) })
	case t.Size == a.DType().Size:
		return retype(a, t)
	}
	s, isSource := graph.Resolve(a).(*graph.Source)
	if !isSource || s.Data == (graph.Counter{}) {
		s = graph.Materialise(a, "the elements to be taken apart")
	}
	l := inner.Shifted(s.Layout.Offset)
	for axis, n := range s.Shape() {
		if n > 1 {
			l.Strides[axis] = s.Layout.Strides[axis]
		}
	}
	return &graph.Source{Data: s.Data, Type: t, Layout: l}
}

// Written returns the content with a value in place of the elements of a dtype that lie at a layout.
func (m *Memory) Written(t dtype.DType, l layout.Layout, value graph.Array, read Reader) (graph.Array, error) {
	value, err := fitted(value, t, l.Shape)
	if err != nil || graph.Bytes(value) == 0 {
		return m.Content, err
	}
	own := m.Content.DType()
	if t == own && l.OnGrid(own.Size) {
		changed, err := m.withElements(l, value, read)
		if err != nil {
			return nil, err
		}
		return reshape(changed, m.Content.Shape()), nil
	}
	if outer, inner, ok := splitAtElements(l, own.Size); ok && isComplexPart(t, inner, own) {
		return m.Written(own, outer, Elementwise(func(x []expr.Value) expr.Value {
			if inner.Offset == 0 {
				return expr.Value{Re: x[1].Re, Im: x[0].Im}
			}
			return expr.Value{Re: x[0].Re, Im: x[1].Re}
		}, m.Read(own, outer), value), read)
	}
	return m.withWords(l, value, read)
}

// withElements is Written for the content's own dtype. The result may have any shape.
func (m *Memory) withElements(l layout.Layout, value graph.Array, read Reader) (graph.Array, error) {
	repeats := l.Distinct().Shape().Size() < l.Shape.Size()
	if shape, v, ok := m.locate(l); ok && !repeats {
		return Assign(m.as(shape), v, value)
	}
	if v, ok := m.window(l); ok && !repeats {
		part := Memory{Content: m.flat().View(v)}
		changed, err := part.Written(value.DType(), l.Shifted(-v.Start[0]*l.Width), value, read)
		if err != nil {
			return nil, err
		}
		return Assign(m.flat(), v, changed)
	}
	places := Memory{Content: graph.Count(m.Content.Shape().Size())}
	at := layout.Layout{Shape: l.Shape, Strides: make([]int, len(l.Shape)), Offset: l.Offset / l.Width * 8, Width: 8}
	for axis, stride := range l.Strides {
		at.Strides[axis] = stride / l.Width * 8
	}
	return Set(m.flat(), []Selector{Indices{Array: places.Read(dtype.Int64, at), Read: read}}, value)
}

// withWords is Written for any dtype. It takes both the content and the value for the widest words that they are made of.
func (m *Memory) withWords(l layout.Layout, value graph.Array, read Reader) (graph.Array, error) {
	own := m.Content.DType()
	size := l.Alignment(8 | own.Size | l.Width)
	word := dtype.DType{Kind: dtype.KindUint, Size: size}
	asWords := func(a graph.Array) (graph.Array, error) {
		if err := append(slices.Clip(a.Shape()), 1).Check(1); err != nil {
			return nil, err
		}
		return Reinterpret(withAxes(a, len(a.Shape())+1), word)
	}
	content, err := asWords(m.Content)
	if err != nil {
		return nil, err
	}
	value, err = asWords(value)
	if err != nil {
		return nil, err
	}
	words := Memory{Content: graph.Share(content)}
	at := layout.Layout{Shape: value.Shape(), Strides: append(slices.Clip(l.Strides), size), Offset: l.Offset, Width: size}
	changed, err := words.Written(word, at, value, read)
	if err != nil {
		return nil, err
	}
	changed, err = Reinterpret(changed, own)
	if err != nil {
		return nil, err
	}
	return reshape(changed, m.Content.Shape()), nil
}
