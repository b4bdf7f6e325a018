package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// TimeTraffic returns the least time that the loads and stores of a copy take, over many tiles, when nothing is put in its place.
func (d *Device) TimeTraffic(dst, src backend.View, repeats int) (time.Duration, error) {
	p := newProblem(layout.Collapse(dst.Layout, src.Layout))
	f, err := d.trafficKernel(p.Width)
	if err != nil {
		return 0, err
	}
	least := time.Duration(math.MaxInt64)
	for _, t := range p.leanestTiles() {
		tiling := p.tiling(t, d.driver.Limits())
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
		costs[t] = p.tiles(t) * p.memoryCost(t)
	}
	slices.SortStableFunc(tiles, func(a, b *tile) int { return cmp.Compare(costs[a], costs[b]) })
	for _, size := range []int{6, 10, 16, 24, 36, 54, 72} {
		fitting := slices.DeleteFunc(slices.Clone(tiles), func(t *tile) bool { return t.localBytes > size*units.KiB || slices.Contains(lean, t) })
		lean = append(lean, fitting[:min(len(fitting), 12)]...)
	}
	return lean
}
