package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// AnyTile is a device that draws the tile of each copy, and the order of its grid, since none may give a wrong result whatever it costs.
type AnyTile struct {
	*Device
	Rand      *rand.Rand
	Compounds int // how many of the tiles had such an axis
}

// Copy implements backend.Backend.
func (d *AnyTile) Copy(dst, src backend.View) error {
	m := layout.Collapse(dst.Layout, src.Layout)
	if len(m.Dims) == 0 {
		return d.Device.Copy(dst, src)
	}
	f, limits, err := d.copyKernel(m)
	if err != nil {
		return err
	}
	tiles := newProblem(m).candidates(min(limits.LocalBytes, max(m.Bytes(), units.KiB)))
	compounds := slices.DeleteFunc(slices.Clone(tiles), func(t *tile) bool { return t.compound < 0 })
	if len(compounds) > 0 && d.Rand.IntN(4) > 0 {
		tiles = compounds
		d.Compounds++
	}
	t := tiles[d.Rand.IntN(len(tiles))]
	orders := t.orders()
	return d.run(t.tiling(orders[d.Rand.IntN(len(orders))], limits).command(f, dst, src, m))
}

// TimeTraffic returns the least time that the loads and stores of a copy take, over many tiles, when nothing is put in its place.
func (d *Device) TimeTraffic(dst, src backend.View, repeats int) (time.Duration, error) {
	p := newProblem(layout.Collapse(dst.Layout, src.Layout))
	f, err := d.trafficKernel(p.Width)
	if err != nil {
		return 0, err
	}
	least := time.Duration(math.MaxInt64)
	for _, t := range p.leanestTiles() {
		order, _ := t.bestOrder()
		tiling := t.tiling(order, d.driver.Limits())
		tiling.params.Swizzle, tiling.params.Memo = swizzle{}, memoShape{}
		spent, err := d.time(tiling.command(f, dst, src, p.Move), repeats)
		if err != nil {
			return 0, err
		}
		least = min(least, spent)
	}
	return least, nil
}

// trafficKernel returns a copy kernel that stores vectors as they lie in local memory, and may have all of that which a group can ask for.
func (d *Device) trafficKernel(word int) (Function, error) {
	const gathered = "(head + along)) = gather(word, tile, places);"
	source := kernelFile("copy.cl")
	if !strings.Contains(source, gathered) {
		return nil, errors.New("the copy kernel no longer has the store that is to be replaced")
	}
	source = kernelFile("words.h") + strings.Replace(source, gathered, "(head + along)) = ((LOCAL const uint4 *)tile)[min(number, p.size / 16 - 1)];", 1)
	k, err := d.specialised("traffic", source, fmt.Sprint("copy", word))
	if err == nil {
		_, err = d.programs[len(d.programs)-1].Limits(k.function)
	}
	return k.function, err
}

// leanestTiles returns the tiles that look cheapest for the memory, a dozen within each of some sizes. The largest leaves room for three on a multiprocessor of an H100.
func (p *problem) leanestTiles() (lean []*tile) {
	costs := map[*tile]float64{}
	tiles := p.candidates(72 * units.KiB)
	for _, t := range tiles {
		_, waves := t.bestOrder()
		costs[t] = waves*float64(t.Bytes()) + t.tiles()*t.cacheCost()
	}
	slices.SortStableFunc(tiles, func(a, b *tile) int { return cmp.Compare(costs[a], costs[b]) })
	for _, size := range []int{6, 10, 16, 24, 36, 54, 64} {
		fitting := slices.DeleteFunc(slices.Clone(tiles), func(t *tile) bool { return t.localBytes > size*units.KiB || slices.Contains(lean, t) })
		lean = append(lean, fitting[:min(len(fitting), 12)]...)
	}
	return lean
}
