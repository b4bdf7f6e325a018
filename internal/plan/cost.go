package plan

import (
	"fmt"
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// Rough costs in nanoseconds, with a warm page cache. Only their ratios matter:
// they decide which axis of a tile grows next, and when growth stops paying.
const (
	byteCost       = 0.15
	touchCost      = 200  // starting a run in memory: cache and TLB misses before the prefetcher catches on
	readCost       = 1500 // one pread
	writeCost      = 6000 // one pwrite, with the small pages that it leaves behind
	tileCost       = 5e3
	deviceTileCost = 100e3 // launches and waits
	// A byte that is worked on twice, in a tile too large for the cache, makes a trip to memory and back.
	spillCost  = 0.3
	cacheBytes = 512 * units.KiB
)

// model predicts the time and the memory that a tile of a pass takes.
type model struct {
	plan   *Plan
	shape  layout.Shape
	target layout.Layout
	to     Access
	fold   int // the axis that the pass folds, or -1
	effort int // for each element
	leaves []leaf
	room   room
	// local is set if no byte of the pass leaves the device.
	local bool
}

// leaf stands for all reads that have one layout and one Access.
type leaf struct {
	layout   layout.Layout
	access   Access
	elements int
	gathered bool // each index along an axis of stride zero is another place
}

func newModel(p *Plan, a ops.Array, to Access) *model {
	m := &model{plan: p, shape: a.Shape(), target: layout.Dense(a.Shape(), a.DType().Size), to: to, fold: -1, local: to == OnDevice}
	m.effort = Effort(a) / m.shape.Size()
	if f, ok := a.(*ops.Fold); ok {
		m.fold = f.Axis
	}
	if m.room = p.roomToFill(a); to != OnDevice && (p.Discrete || !to.Resident()) {
		m.room = p.roomForDense(a)
	}
	seen := map[string]int{}
	for _, r := range readsOf(a) {
		l := leaf{layout: r.Layout, access: p.Access[r.Data], gathered: r.gathered}
		if l.access == OnDevice || l.access == Generated {
			continue
		}
		l.layout.Offset, m.local = 0, false
		if len(m.leaves) < few {
			l.elements = r.Shape().Size()
			m.leaves = append(m.leaves, l)
			continue
		}
		key := fmt.Sprint(l)
		if _, ok := seen[key]; !ok {
			seen[key] = len(m.leaves)
			m.leaves = append(m.leaves, l)
		}
		m.leaves[seen[key]].elements += r.Shape().Size()
	}
	return m
}

// estimate is the price of cutting a pass into tiles of one shape.
type estimate struct {
	tile      layout.Shape
	time      float64 // of the whole pass
	workspace int     // enough for any tile of this shape or smaller
}

func (m *model) estimate(tile layout.Shape) estimate {
	e, reach := estimate{tile: tile}, tile
	if m.fold >= 0 {
		reach = slices.Clone(tile)
		reach[m.fold] *= ops.FoldLength
	}
	for _, l := range m.leaves {
		part := clip(l.layout, reach)
		reads := float64(l.elements) / float64(part.Shape.Size())
		if l.gathered {
			reads = float64(l.elements) / float64(part.Distinct().Shape().Size())
		}
		e.time += runsCost(part.Runs(l.access.MaxGap()), l.access, readCost) * reads
	}
	var copies int
	e.workspace, copies = m.room.size(tile, reach)
	each := runsCost(clip(m.target, tile).Runs(0), m.to, writeCost) + tileCost
	if m.plan.Discrete {
		each += deviceTileCost
	} else {
		each += float64(max(copies-cacheBytes, 0)) * spillCost
	}
	e.time += each * float64(m.shape.Size()) / float64(tile.Size())
	return e
}

func runsCost(runs layout.Runs, access Access, call float64) float64 {
	if access.Resident() || access == OnDevice {
		call = touchCost
	}
	return float64(runs.Count)*call + float64(runs.Bytes())*byteCost
}

// clip returns the part of l that one tile can cover.
func clip(l layout.Layout, tile layout.Shape) layout.Layout {
	shape := make(layout.Shape, len(tile))
	for i, n := range tile {
		shape[i] = min(n, l.Shape[i])
	}
	l.Shape = shape
	return l
}
