package layout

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

// NewAxis marks an Axis that follows no axis of the source.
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

// Grid cuts an array into tiles, numbered in C order. Those at the far edges may be smaller.
type Grid struct {
	Shape Shape
	Tile  Shape
}

// Count returns the number of tiles.
func (g Grid) Count() int {
	count := 1
	for i, n := range g.Shape {
		count *= CeilDiv(n, g.Tile[i])
	}
	return count
}

// At returns the view of one tile.
func (g Grid) At(number int) View {
	start, shape := make([]int, len(g.Shape)), make(Shape, len(g.Shape))
	for i := len(g.Shape) - 1; i >= 0; i-- {
		across := CeilDiv(g.Shape[i], g.Tile[i])
		start[i] = number % across * g.Tile[i]
		shape[i] = min(g.Tile[i], g.Shape[i]-start[i])
		number /= across
	}
	return Box(start, shape)
}
