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
	// A Fan is there to read its array once, so a byte of another tile's is dearer than any call that it saves.
	rereadCost = 100
)

// prices are those of reaching one Storage.
type prices struct {
	read, write float64 // one run
	byte        float64
	gap         int
}

// A solid-state disk with a full queue, where a write also splits an extent. Those that seek only gain more from long runs.
var diskPrices = prices{read: 20e3, write: 80e3, byte: 1, gap: Positioned.MaxGap()}

func (p *Plan) prices(s ops.Storage) prices {
	switch access := p.Access[s]; {
	case access.Resident() || access == OnDevice:
		return prices{touchCost, touchCost, byteCost, access.MaxGap()}
	case p.cold(s):
		return diskPrices
	default:
		return prices{readCost, writeCost, byteCost, access.MaxGap()}
	}
}

func (c prices) of(runs layout.Runs, call float64) float64 {
	return float64(runs.Count)*call + float64(runs.Bytes())*c.byte
}

// model predicts the time and the memory that a tile of a pass takes.
type model struct {
	plan   *Plan
	shape  layout.Shape
	target layout.Layout
	to     prices
	fan    int // the axis along which there are many targets, or -1
	fold   int // the axis that the pass folds, or -1
	effort int // for each element
	leaves []leaf
	room   room
	// local is set if no byte of the pass leaves the device.
	local bool
}

// leaf stands for all reads that have one layout and one price.
type leaf struct {
	layout   layout.Layout
	prices   prices
	elements int
	gathered bool // each index along an axis of stride zero is another place
	reach    int  // of those places, if reading them together can save calls
}

func newModel(p *Plan, pass *Pass) *model {
	a, to := pass.Array, p.Access[pass.To]
	m := &model{plan: p, shape: a.Shape(), target: pass.Target(), to: p.prices(pass.To), fold: -1, fan: -1, local: to == OnDevice}
	if digests(pass.To) {
		to, m.to = Streamed, prices{write: writeCost, byte: byteCost}
	}
	if f := pass.Fan; f != nil {
		piece := slices.Clone(m.shape)
		piece[f.Axis] = layout.CeilDiv(piece[f.Axis], len(f.Ends))
		to, m.target, m.fan = Positioned, layout.Dense(piece, a.DType().Size), f.Axis
	}
	m.effort = Effort(a) / m.shape.Size()
	if f, ok := a.(*ops.Fold); ok {
		m.fold = f.Axis
	}
	if m.room = p.roomToFill(a); to != OnDevice && (p.Discrete || !to.Resident()) {
		m.room = p.roomForDense(a)
	}
	seen := map[string]int{}
	for _, r := range readsOf(a) {
		access := p.Access[r.Data]
		if access == OnDevice || access == Generated {
			continue
		}
		l := leaf{layout: r.Layout, prices: p.prices(r.Data), gathered: r.gathered}
		if access.onDisk() {
			l.reach = r.reach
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
		runs := part.Runs(l.prices.gap)
		each := l.prices.of(runs, l.prices.read)
		if l.gathered {
			each *= float64(part.Shape.Size()) / float64(part.Distinct().Shape().Size())
		}
		if m.fan >= 0 {
			each += float64(max(runs.Bytes()-part.Bytes(), 0)) * rereadCost
		}
		if l.reach > 0 {
			// Where a tile's places lie close, the host reads all that is between them.
			each = min(each, float64(runs.Count)*float64(l.reach)*l.prices.byte+l.prices.of(runs, l.prices.read))
		}
		e.time += each * reads
	}
	var copies int
	e.workspace, copies = m.room.size(tile, reach)
	each := m.to.of(clip(m.target, tile).Runs(0), m.to.write) + tileCost
	if m.plan.Discrete {
		each += deviceTileCost
	}
	if m.fan >= 0 {
		each *= max(float64(tile[m.fan])/float64(m.target.Shape[m.fan]), 1)
	}
	if !m.plan.Discrete {
		each += float64(max(copies-cacheBytes, 0)) * spillCost
	}
	e.time += each * float64(m.shape.Size()) / float64(tile.Size())
	return e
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
