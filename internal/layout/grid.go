package layout

import "slices"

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

// Boxes covers the elements from first up to end, counted in C order, with at most two boxes for
// each axis. The elements of each box are consecutive, and each box follows the one before.
func Boxes(shape Shape, first, end int) (list []View) {
	for at := first; at < end; {
		start, lengths := make([]int, len(shape)), make(Shape, len(shape))
		size, rest, whole := 1, at, true
		for axis, n := range slices.Backward(shape) {
			start[axis], rest, lengths[axis] = rest%n, rest/n, 1
			// A box grows along an axis only if it takes all of every later one.
			if whole {
				lengths[axis] = min(n-start[axis], (end-at)/size)
				size, whole = size*lengths[axis], lengths[axis] == n
			}
		}
		list, at = append(list, Box(start, lengths)), at+size
	}
	return list
}
