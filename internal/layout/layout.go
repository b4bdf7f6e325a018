package layout

import "slices"

// Layout says where each element of an array lies in some run of bytes.
// It is a value: nothing changes its slices once it is made.
type Layout struct {
	Shape   Shape
	Strides []int // bytes between neighbours along each axis; may be negative or zero
	Offset  int   // of the element at index zero
	Width   int   // bytes in one element
}

// Dense returns the layout of a C-order array that starts at byte zero.
func Dense(shape Shape, width int) Layout {
	strides := make([]int, len(shape))
	for i, stride := len(shape)-1, width; i >= 0; i-- {
		strides[i] = stride
		stride *= shape[i]
	}
	return Layout{Shape: shape, Strides: strides, Width: width}
}

// Bytes returns the size of the elements, not counting gaps between them.
func (l Layout) Bytes() int { return l.Shape.Size() * l.Width }

// IsDense reports whether the elements follow one another in C order with no gap.
func (l Layout) IsDense() bool {
	stride := l.Width
	for i, n := range slices.Backward(l.Shape) {
		if n > 1 && l.Strides[i] != stride {
			return l.Bytes() == 0
		}
		stride *= n
	}
	return true
}

// Ascends reports whether visiting the elements in C order only ever moves forward.
func (l Layout) Ascends() bool {
	span := l.Width
	for i, n := range slices.Backward(l.Shape) {
		if n > 1 && l.Strides[i] < span {
			return false
		}
		span += (n - 1) * l.Strides[i]
	}
	return true
}

// Extent returns the first byte of the lowest element and the end of the highest.
func (l Layout) Extent() (low, high int) {
	if l.Bytes() == 0 {
		return 0, 0
	}
	low, high = l.Offset, l.Offset+l.Width
	for i, n := range l.Shape {
		reach := (n - 1) * l.Strides[i]
		low, high = low+min(reach, 0), high+max(reach, 0)
	}
	return low, high
}

// Shifted returns the layout moved along by some bytes.
func (l Layout) Shifted(bytes int) Layout {
	l.Offset += bytes
	return l
}

// ByteWise splits each element into words of the given size and those into
// bytes, adding two axes. With swapped set each word's bytes run backwards, so
// a copy between the two forms changes the byte order.
func (l Layout) ByteWise(word int, swapped bool) Layout {
	step := 1
	if swapped {
		step, l.Offset = -1, l.Offset+word-1
	}
	return Layout{
		Shape:   slices.Concat(l.Shape, Shape{l.Width / word, word}),
		Strides: slices.Concat(l.Strides, []int{word, step}),
		Offset:  l.Offset,
		Width:   1,
	}
}
