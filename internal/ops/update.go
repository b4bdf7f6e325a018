package ops

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// fitted returns a value as NumPy fits it to the target of an assignment.
func fitted(value graph.Array, t dtype.DType, shape layout.Shape) (graph.Array, error) {
	for len(value.Shape()) > len(shape) && value.Shape()[0] == 1 {
		value = reshape(value, value.Shape()[1:])
	}
	v, err := Broadcasting(value.Shape(), shape)
	if err != nil {
		return nil, errs.Raising(err, "ValueError", "could not broadcast input array from shape %s into shape %s", value.Shape().Compact(), shape.Compact())
	}
	value, err = AsType(value, t)
	if err != nil {
		return nil, err
	}
	return graph.Share(value).View(v), nil
}

// Assign returns a copy of a with a value in place of a view, which repeats no element.
func Assign(a graph.Array, v layout.View, value graph.Array) (graph.Array, error) {
	value, err := fitted(value, a.DType(), v.Shape())
	if err != nil || graph.Bytes(value) == 0 {
		return a, err
	}
	// The region gets a's own axes, each going forward, and the value is turned to match.
	region, turn := layout.Box(slices.Clone(v.Start), slices.Repeat(layout.Shape{1}, len(v.Start))), layout.View{Start: make([]int, len(v.Axes))}
	turn.Axes = slices.Repeat([]layout.Axis{{From: layout.NewAxis, Len: 1}}, len(v.Start))
	for i, axis := range v.Axes {
		if axis.Len == 1 {
			continue
		}
		region.Axes[axis.From].Step, region.Axes[axis.From].Len = layout.Abs(axis.Step), axis.Len
		turn.Axes[axis.From] = layout.Axis{From: i, Step: 1, Len: axis.Len}
		if axis.Step < 0 {
			region.Start[axis.From] += (axis.Len - 1) * axis.Step
			turn.Start[i], turn.Axes[axis.From].Step = axis.Len-1, -1
		}
	}
	if 2*v.Shape().Size() <= a.Shape().Size() {
		a = graph.Opened(a) // small changes add to one join, instead of nesting
	}
	return framed(a, region, value.View(turn), 0), nil
}

// framed joins what lies before a region, the region, and what lies after, from some axis on.
func framed(a graph.Array, region layout.View, value graph.Array, axis int) graph.Array {
	shape := a.Shape()
	if value.Shape().Size() == shape.Size() {
		return value
	}
	if axis == len(shape) {
		return &graph.Overlay{Base: a, Region: region, Value: value}
	}
	start, own := region.Start[axis], region.Axes[axis]
	end := start + (own.Len-1)*own.Step + 1
	band := func(from, to int) graph.Array { return a.View(graph.Band(shape, axis, from, to-from)) }
	region.Start[axis] = 0
	return graph.Splice(axis, band(0, start), framed(band(start, end), region, value, axis+1), band(end, shape[axis]))
}

// Set returns a copy of a with a[key] = value.
func Set(a graph.Array, key []Selector, value graph.Array) (graph.Array, error) {
	if IsBasic(key) {
		v, err := ViewOf(a.Shape(), key)
		if err != nil {
			return nil, err
		}
		return Assign(a, v, value)
	}
	// An assignment under a mask needs no list of places.
	if x, ok := key[0].(Indices); ok && len(key) == 1 && x.isMask() && x.axes() > 0 && x.axes() <= len(a.Shape()) && slices.Equal(x.Array.Shape(), a.Shape()[:x.axes()]) {
		switch t := a.DType(); {
		case t.IsNumeric() && len(value.Shape()) == 0:
			value, err := AsType(value, t)
			if err != nil {
				return nil, err
			}
			return AsType(where(withAxes(x.Array, len(a.Shape())), value, a), t)
		case x.axes() == len(a.Shape()) && a.Shape().Size() >= manyPlaces && IsWord(t) && !t.BigEndian && x.Read != nil:
			return expand(graph.Share(a), x, value)
		}
	}
	s, err := selectFrom(graph.Share(a), key)
	if err != nil {
		return nil, err
	}
	value, err = fitted(value, a.DType(), s.shape())
	if err != nil || graph.Bytes(value) == 0 {
		return a, err
	}
	return s.scatter(value, a.Shape())
}

// withAxes adds axes of length one at the end.
func withAxes(a graph.Array, count int) graph.Array {
	return reshape(a, slices.Concat(a.Shape(), slices.Repeat(layout.Shape{1}, count-len(a.Shape()))))
}

// scatter is Set for a selection with indices.
func (s *selection) scatter(value graph.Array, shape layout.Shape) (graph.Array, error) {
	old, own := s.whole.View(s.view), s.indices[0].Shape()
	front := otherAxes(len(s.axes), nil)
	old = old.View(Moved(old.Shape(), s.axes, front))
	places, rest := old.Shape()[:len(front)], old.Shape()[len(front):]
	value = value.View(Moved(value.Shape(), otherAxes(s.at+len(own), otherAxes(s.at, nil)), AllAxes(own)))
	value = reshape(value, slices.Concat(layout.Shape{own.Size()}, rest))

	flat := s.indices[0]
	for i, index := range s.indices[1:] {
		flat = call("add", call("multiply", flat, graph.Int(places[i+1])), index)
	}
	changed := put(old, Ravel(flat), value, places)
	whole, err := Assign(s.whole, s.view, changed.View(Moved(changed.Shape(), front, s.axes)))
	if err != nil {
		return nil, err
	}
	return reshape(whole, shape), nil
}
