package layout

import (
	"cmp"
	"slices"
)

// Move is a copy between two layouts in its simplest form, which is what a
// backend chooses its kernel from.
type Move struct {
	Dims     []Dim // by rising Dst stride, all of them positive
	Dst, Src int   // offsets of the first element
	Width    int   // bytes that are contiguous on both sides
}

// Dim is one axis of a Move.
type Dim struct {
	N        int // at least 2
	Dst, Src int // strides
}

// Collapse describes the copy from src to dst, which have the same shape and
// width and are not empty. Axes that are adjacent on both sides become one, and
// an innermost axis that is contiguous on both sides joins the element.
func Collapse(dst, src Layout) Move {
	m := Move{Dst: dst.Offset, Src: src.Offset, Width: dst.Width}
	dims := make([]Dim, 0, len(dst.Shape))
	for i, n := range dst.Shape {
		if n == 1 {
			continue
		}
		d := Dim{N: n, Dst: dst.Strides[i], Src: src.Strides[i]}
		if d.Dst < 0 {
			d = m.Flip(d)
		}
		dims = append(dims, d)
	}
	slices.SortFunc(dims, func(a, b Dim) int { return cmp.Compare(a.Dst, b.Dst) })
	for _, d := range dims {
		last := len(m.Dims) - 1
		switch {
		case last < 0 && d.Dst == m.Width && d.Src == m.Width:
			m.Width *= d.N
		case last >= 0 && d.Dst == m.Dims[last].N*m.Dims[last].Dst && d.Src == m.Dims[last].N*m.Dims[last].Src:
			m.Dims[last].N *= d.N
		default:
			m.Dims = append(m.Dims, d)
		}
	}
	return m
}

// Flip returns d walked from its other end, and moves m's offsets to that end.
func (m *Move) Flip(d Dim) Dim {
	m.Dst += (d.N - 1) * d.Dst
	m.Src += (d.N - 1) * d.Src
	return Dim{N: d.N, Dst: -d.Dst, Src: -d.Src}
}

// Bytes returns the size of what is copied.
func (m Move) Bytes() int {
	bytes := m.Width
	for _, d := range m.Dims {
		bytes *= d.N
	}
	return bytes
}

// BySource returns the positions in Dims ordered from the source's innermost axis outward.
func (m Move) BySource() []int {
	return innermostFirst(len(m.Dims), func(i int) int { return m.Dims[i].Src })
}

// innermostFirst orders the numbers below n by the magnitude of their stride.
func innermostFirst(n int, stride func(int) int) []int {
	order := Consecutive(make([]int, n), 0)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(Abs(stride(a)), Abs(stride(b))) })
	return order
}
