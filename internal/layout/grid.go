package layout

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
