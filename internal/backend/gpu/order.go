package gpu

import (
	"math"
	"slices"

	"gpuarr/internal/units"
)

// bestOrder returns the order of a tile's grid whose waves and launches cost least, and that cost.
func (t *tile) bestOrder() (best []int, least float64) {
	least = math.Inf(1)
	for _, order := range t.orders() {
		if cost := waveCost(t.wave(order)) + t.launchesCost(order); cost < least {
			best, least = order, cost
		}
	}
	return best, least
}

// orders lists ways to order the axes that are cut into tiles, from the one that the grid steps along first. The first is the target's order,
// and the others bring neighbours in the source closer. The target's innermost stays among the first two, where the kernel and not the host steps along it.
func (t *tile) orders() (orders [][]int) {
	whole := func(axis int) bool { return t.count(axis) == 1 }
	target := slices.DeleteFunc(slices.Clone(t.byTarget), whole)
	source := slices.DeleteFunc(t.BySource(), whole)
	if len(target) < 2 {
		return [][]int{target}
	}
	for _, lead := range [][]int{nil, {source[0]}, {target[0], source[0]}, slices.Concat(source[:1], target[:1], source), slices.Concat(target[:1], source)} {
		order := make([]int, 0, len(target))
		for _, axis := range slices.Concat(lead, target) {
			if !slices.Contains(order, axis) {
				order = append(order, axis)
			}
		}
		if !slices.ContainsFunc(orders, func(other []int) bool { return slices.Equal(other, order) }) {
			orders = append(orders, order)
		}
	}
	return orders
}

// The cache has forgotten a tile once about this many bytes of others have been copied.
const cacheReach = 24 * units.MiB

// wave returns the block of the tiles that run close enough together to share lines in the cache.
func (t *tile) wave(order []int) block {
	extent, step := slices.Clone(t.extent), slices.Clone(t.step)
	tiles := max(cacheReach/(t.dst.rows*t.dst.bytes), 1)
	for _, axis := range order {
		n := min(t.count(axis), tiles)
		extent[axis] = min(extent[axis]+(n-1)*step[axis], t.Dims[axis].N)
		step[axis] = min(n*step[axis], t.Dims[axis].N)
		tiles /= n
	}
	return block{t.plain, t.plainExtent(extent), t.plainExtent(step)}
}
