package gpu

import (
	"cmp"
	"math"
	"slices"

	"gpuarr/internal/units"
)

// option is a tile with the best order for its grid.
type option struct {
	*tile
	order    []int
	waves    float64 // what they cost, and the launches
	estimate float64 // of its whole cost, with the usual bank conflicts
}

// choose returns the tiling of the cheapest tile that fits the device.
func (p *problem) choose(limits Limits) (best *tiling) {
	least := math.Inf(1)
	for _, o := range p.finalists(limits) {
		// Working out the conflicts takes time, so it must be able to gain something.
		if o.cost(limits, o.waves, bankUse{conflicts: 1}) > 0.995*least {
			continue
		}
		tiling := o.tiling(o.order, limits)
		if cost := o.cost(limits, o.waves, tiling.banks); cost < least {
			best, least = tiling, cost
		}
	}
	return best
}

// finalists returns the few tiles that are worth working out bank conflicts for, the cheapest first. A small copy has less to gain, and gets fewer.
func (p *problem) finalists(limits Limits) (options []option) {
	most := min(1+p.Bytes()/(8*units.MiB), 10)
	leastWaves := waveCost(block{p, p.shape(), p.shape()})
	for _, t := range p.candidates(limits.LocalBytes) {
		if len(options) == most && t.cost(limits, leastWaves, usualBanks) >= options[most-1].estimate {
			continue
		}
		o := option{tile: t}
		o.order, o.waves = t.bestOrder()
		o.estimate = t.cost(limits, o.waves, usualBanks)
		rank, tied := slices.BinarySearchFunc(options, o, func(a, b option) int { return cmp.Compare(a.estimate, b.estimate) })
		if !tied {
			options = slices.Insert(options, rank, o)[:min(len(options)+1, most)]
		}
	}
	return options
}
