package layout

import (
	"cmp"
	"slices"
)

// In returns l as a view of a C-order array of some shape and of l's width, if it is one.
func (l Layout) In(shape Shape) (View, bool) {
	dense := Dense(shape, l.Width).Strides
	v := View{Start: make([]int, len(shape)), Axes: make([]Axis, len(l.Shape))}
	rest := l.Offset
	for axis, stride := range dense {
		v.Start[axis], rest = rest/stride, rest%stride
	}
	if rest != 0 || l.Offset < 0 || l.Offset >= shape.Size()*l.Width {
		return v, false
	}
	for i, n := range l.Shape {
		v.Axes[i] = Axis{From: NewAxis, Len: n}
		if n == 1 || l.Strides[i] == 0 {
			continue
		}
		from := 0
		for from < len(shape) && (shape[from] == 1 || dense[from] > Abs(l.Strides[i])) {
			from++
		}
		if from == len(shape) || l.Strides[i]%dense[from] != 0 || slices.ContainsFunc(v.Axes[:i], func(a Axis) bool { return a.From == from }) {
			return v, false
		}
		v.Axes[i].From, v.Axes[i].Step = from, l.Strides[i]/dense[from]
		if last := v.Start[from] + (n-1)*v.Axes[i].Step; last < 0 || last >= shape[from] {
			return v, false
		}
	}
	return v, true
}

// Frame returns the C-order array that l is most likely to be a view of, if that is made of some elements from a first one on.
// Every stride of l is a multiple of its width.
func (l Layout) Frame(elements int) Shape {
	var shape Shape
	for _, stride := range l.reaches() {
		inner := gcd(elements, stride/l.Width)
		if inner < elements {
			shape, elements = append(shape, elements/inner), inner
		}
	}
	if elements > 1 || shape == nil {
		shape = append(shape, elements)
	}
	return shape
}

// Period returns the longest stride by which l moves, or its width if it has one element.
func (l Layout) Period() int { return append(l.reaches(), l.Width)[0] }

// reaches returns the magnitudes of the strides that lead to other elements, the longest first.
func (l Layout) reaches() (strides []int) {
	for axis, stride := range l.Strides {
		if l.Shape[axis] > 1 && stride != 0 {
			strides = append(strides, Abs(stride))
		}
	}
	slices.SortFunc(strides, func(a, b int) int { return cmp.Compare(b, a) })
	return strides
}

// OnGrid reports whether every element starts at a multiple of a width.
func (l Layout) OnGrid(width int) bool {
	return l.Offset%width == 0 && !slices.ContainsFunc(l.reaches(), func(stride int) bool { return stride%width != 0 })
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
