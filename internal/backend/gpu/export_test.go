package gpu

import (
	"math/rand/v2"
	"slices"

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
