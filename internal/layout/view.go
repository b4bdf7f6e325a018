package layout

import "slices"

// View selects and rearranges elements without touching them. Slices,
// transpositions, reversals, new axes and tiles are all views.
type View struct {
	Start []int  // the source's index of the view's first element
	Axes  []Axis // a source axis that none of these follows stays at its Start
}

// Axis is one axis of a View.
type Axis struct {
	From int // the source axis it runs along, or NewAxis
	Step int
	Len  int
}

// NewAxis marks an Axis that follows no axis of the source. If it is longer than one, it repeats elements.
const NewAxis = -1

// Box returns the view of a block of elements.
func Box(start []int, shape Shape) View {
	axes := make([]Axis, len(shape))
	for i, n := range shape {
		axes[i] = Axis{From: i, Step: 1, Len: n}
	}
	return View{Start: start, Axes: axes}
}

// Permutation returns the view whose axis i is axis order[i] of shape.
func Permutation(shape Shape, order []int) View {
	axes := make([]Axis, len(order))
	for i, from := range order {
		axes[i] = Axis{From: from, Step: 1, Len: shape[from]}
	}
	return View{Start: make([]int, len(shape)), Axes: axes}
}

// Shape returns the shape of the view.
func (v View) Shape() Shape {
	shape := make(Shape, len(v.Axes))
	for i, axis := range v.Axes {
		shape[i] = axis.Len
	}
	return shape
}

// View returns the layout of the elements that v selects.
func (l Layout) View(v View) Layout {
	out := Layout{Shape: v.Shape(), Strides: make([]int, len(v.Axes)), Offset: l.Offset, Width: l.Width}
	for i, start := range v.Start {
		out.Offset += start * l.Strides[i]
	}
	for i, axis := range v.Axes {
		if axis.From != NewAxis && axis.Len > 1 {
			out.Strides[i] = axis.Step * l.Strides[axis.From]
		}
	}
	return out
}

// Whole returns the view of all of a shape.
func Whole(shape Shape) View { return Box(make([]int, len(shape)), shape) }

// IsWhole reports whether v selects all of a shape, just as it is.
func (v View) IsWhole(shape Shape) bool {
	if len(v.Axes) != len(shape) {
		return false
	}
	for i, axis := range v.Axes {
		if axis.Len != shape[i] || v.Start[i] != 0 || axis.Len > 1 && (axis.From != i || axis.Step != 1) {
			return false
		}
	}
	return true
}

// Then returns the one view that is v followed by w.
func (v View) Then(w View) View {
	out := View{Start: slices.Clone(v.Start), Axes: make([]Axis, len(w.Axes))}
	for i, axis := range v.Axes {
		if axis.From != NewAxis {
			out.Start[axis.From] += w.Start[i] * axis.Step
		}
	}
	for i, axis := range w.Axes {
		out.Axes[i] = Axis{From: NewAxis, Len: axis.Len}
		if axis.From != NewAxis && v.Axes[axis.From].From != NewAxis && axis.Len > 1 {
			out.Axes[i].From, out.Axes[i].Step = v.Axes[axis.From].From, axis.Step*v.Axes[axis.From].Step
		}
	}
	return out
}

// Broadcast returns the view that stretches one shape to another, which it must fit under NumPy's rule.
func Broadcast(from, to Shape) View {
	v := View{Start: make([]int, len(from)), Axes: make([]Axis, len(to))}
	for i, n := range to {
		v.Axes[i] = Axis{From: NewAxis, Len: n}
		if axis := i - len(to) + len(from); axis >= 0 && from[axis] == n {
			v.Axes[i] = Axis{From: axis, Step: 1, Len: n}
		}
	}
	return v
}

// Regrouping returns the view between two shapes, if they differ only in axes of length one.
func Regrouping(from, to Shape) (View, bool) {
	v, axis := View{Start: make([]int, len(from))}, 0
	for _, n := range to {
		if n == 1 {
			v.Axes = append(v.Axes, Axis{From: NewAxis, Len: 1})
			continue
		}
		for axis < len(from) && from[axis] == 1 {
			axis++
		}
		if axis == len(from) || from[axis] != n {
			return v, false
		}
		v.Axes, axis = append(v.Axes, Axis{From: axis, Step: 1, Len: n}), axis+1
	}
	return v, true
}
