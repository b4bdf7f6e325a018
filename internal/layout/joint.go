package layout

import "slices"

// Merge gives layouts of one shape as few axes as it can, but at least one, keeping the elements' order.
// It drops axes of length one, and joins neighbouring axes that one stride can walk in every layout.
func Merge(layouts []Layout) []Layout {
	axes := len(layouts[0].Shape)
	room := make([]int, axes*(1+len(layouts)))
	shape, merged := Shape(room[:0:axes]), make([]Layout, len(layouts))
	for i := range merged {
		merged[i].Strides = room[axes*(1+i):][:0:axes]
	}
	for axis, n := range layouts[0].Shape {
		if n == 1 {
			continue
		}
		last := len(shape) - 1
		joins := last >= 0
		for i, l := range layouts {
			joins = joins && merged[i].Strides[last] == n*l.Strides[axis]
		}
		if !joins {
			shape, last = append(shape, 1), last+1
		}
		shape[last] *= n
		for i, l := range layouts {
			merged[i].Strides = append(merged[i].Strides[:last], l.Strides[axis])
		}
	}
	for i, l := range layouts {
		merged[i] = Layout{slices.Clip(shape), slices.Clip(merged[i].Strides), l.Offset, l.Width}
		if len(shape) == 0 {
			merged[i] = Dense(Shape{1}, l.Width).Shifted(l.Offset)
		}
	}
	return merged
}

// Reshape returns the same elements in another shape, counted in C order, if strides can express that.
func (l Layout) Reshape(shape Shape) (Layout, bool) {
	out := Dense(shape, l.Width).Shifted(l.Offset)
	if shape.Size() == 0 {
		return out, true
	}
	m := Merge([]Layout{l})[0]
	from, covered := len(m.Shape)-1, 1
	for axis, n := range slices.Backward(shape) {
		if covered == m.Shape[from] && from > 0 {
			from, covered = from-1, 1
		}
		out.Strides[axis] = covered * m.Strides[from]
		covered *= n
		if m.Shape[from]%covered != 0 {
			return out, false
		}
	}
	return out, true
}

// Alignment returns the largest power of two, up to most, that divides the offset of every element.
func (l Layout) Alignment(most int) int {
	all := most | l.Offset
	for i, stride := range l.Strides {
		if l.Shape[i] > 1 {
			all |= stride
		}
	}
	return all & -all
}

// Aligned reports whether each element, whose width is a power of two, starts at a multiple of that.
func (l Layout) Aligned() bool { return l.Alignment(l.Width) == l.Width }

// Crosswise reports whether walking the last axis jumps through memory while another axis would not,
// as in a transposed matrix. A transposing copy reads that far faster than a loop over the elements.
func (l Layout) Crosswise() bool {
	m := Merge([]Layout{l})[0]
	last := len(m.Shape) - 1
	return slices.ContainsFunc(m.Strides[:last], func(stride int) bool { return stride != 0 && Abs(stride) < Abs(m.Strides[last]) })
}

// Distinct returns the view of l that has just one of each element that broadcasting repeats.
func (l Layout) Distinct() View {
	v := Whole(l.Shape)
	for i, stride := range l.Strides {
		if stride == 0 {
			v.Axes[i].Len = min(v.Axes[i].Len, 1)
		}
	}
	return v
}

// Descends reports whether the nonzero strides never grow from one axis to the next, so that no part of l is Crosswise.
func (l Layout) Descends() bool {
	strides := slices.DeleteFunc(Merge([]Layout{l})[0].Strides, func(stride int) bool { return stride == 0 })
	return slices.IsSortedFunc(strides, func(a, b int) int { return Abs(b) - Abs(a) })
}
