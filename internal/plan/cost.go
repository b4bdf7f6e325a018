package plan

import (
	"fmt"
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/tile"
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
	mapCost        = 50e3  // mapping a stretch of a file and removing it again
	deviceTileCost = 100e3 // launches and waits
	// A byte that is worked on twice, in a tile too large for the cache, makes a trip to memory and back.
	spillCost  = 0.3
	cacheBytes = 512 * units.KiB
	// A Split is there to read its array once, so a byte of another tile's is dearer than any call that it saves.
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

func (p *Plan) prices(s graph.Storage) prices {
	access := p.Access[s]
	sink, isSink := s.(*graph.Sink)
	switch {
	case access.Resident() || access == OnDevice || isSink && sink.InMemory:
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

// Among no more than this many leaves, finding those that are alike takes longer than it saves.
const few = 16

// Uploading this many bytes takes too little time to be worth overlapping.
const localUploads = units.MiB

// model predicts the time and the memory that a tile of a pass takes.
type model struct {
	plan      *Plan
	shape     layout.Shape
	grain     layout.Shape
	inputs    []graph.Array
	target    layout.Layout
	to        prices
	toChunks  chunking
	split     int // the axis along which there are many targets, or -1
	effort    int // for each element
	leaves    []leaf
	footprint *tile.Footprint
	// local is set if the pass writes to the device, and reads next to nothing from elsewhere.
	local bool
}

// leaf stands for all reads that have one layout and one price.
type leaf struct {
	layout    layout.Layout
	prices    prices
	chunks    chunking
	elements  int
	input     int  // as in read
	overlaps  bool // neighbouring tiles may need the same elements
	scattered bool // each index along an axis of stride zero is another place
	reach     int  // of those places, if reading them together can save calls
}

func newModel(p *Plan, pass *Pass) *model {
	a, to := pass.Array, p.Access[pass.To]
	m := &model{plan: p, shape: a.Shape(), inputs: a.Operands(), target: pass.Target(), to: p.prices(pass.To), split: -1, local: to == OnDevice}
	if graph.HostFillOf(pass.To) != nil {
		to, m.to = Streamed, prices{write: writeCost, byte: byteCost}
	}
	if f := pass.Split; f != nil {
		piece := slices.Clone(m.shape)
		piece[f.Axis] = layout.CeilDiv(piece[f.Axis], len(f.Ends))
		to, m.target, m.split = Positioned, layout.Dense(piece, a.DType().Size), f.Axis
	} else {
		m.toChunks = p.chunking(pass.To, m.target)
	}
	m.grain, _ = graph.GrainOf(a)
	m.effort = Effort(a) / m.shape.Size()
	m.footprint = tile.Measure(p.TileSettings(), a, p.addressable(to))
	seen, uploads := map[string]int{}, 0
	for _, r := range readsOf(a) {
		access := p.Access[r.Data]
		if access == OnDevice || access == Generated {
			continue
		}
		l := leaf{layout: r.Layout, prices: p.prices(r.Data), input: r.input, scattered: r.scattered, overlaps: r.input > 0 && r.unordered && !r.scattered}
		if access.onDisk() {
			l.reach = r.reach
		}
		l.chunks = p.chunking(r.Data, r.Layout)
		l.layout.Offset = 0
		uploads += min(r.Layout.Distinct().Shape().Size()*r.Type.Size, localUploads+1) * min(r.times, localUploads+1)
		m.local = m.local && uploads <= localUploads && access.Resident()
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
	e, pieces := estimate{tile: tile}, m.footprint.Pieces(tile)
	for _, l := range m.leaves {
		part := clip(l.layout, pieces[l.input])
		reads := float64(l.elements) / float64(part.Shape.Size())
		if l.overlaps {
			// Each tile reads its own piece, though others read some of that too.
			all := float64(pieces[l.input].Size()) * float64(m.shape.Size()) / float64(tile.Size())
			reads *= max(all/float64(m.inputs[l.input-1].Shape().Size()), 1)
		}
		runs := part.Runs(l.prices.gap)
		each := l.prices.of(runs, l.prices.read)
		if l.chunks.bytes > 0 {
			each = m.plan.chunkTime(l.chunks, part.Shape, readCost)
		}
		if l.scattered {
			each *= float64(part.Shape.Size()) / float64(part.Distinct().Shape().Size())
		}
		if m.split >= 0 {
			each += float64(max(runs.Bytes()-part.Bytes(), 0)) * rereadCost
		}
		if l.reach > 0 {
			// Where a tile's places lie close, the host reads all that is between them.
			each = min(each, float64(runs.Count)*float64(l.reach)*l.prices.byte+l.prices.of(runs, l.prices.read))
		}
		e.time += each * reads
	}
	var copies int
	e.workspace, copies = m.footprint.Size(pieces)
	each := m.to.of(clip(m.target, tile).Runs(0), m.to.write)
	if m.toChunks.bytes > 0 {
		each = m.plan.chunkTime(m.toChunks, tile, writeCost)
	}
	each += tileCost + float64(m.footprint.Mappings)*mapCost
	if m.plan.Discrete {
		each += deviceTileCost
	}
	if m.split >= 0 {
		each *= max(float64(tile[m.split])/float64(m.target.Shape[m.split]), 1)
	}
	if !m.plan.Discrete {
		each += float64(max(copies-cacheBytes, 0)) * spillCost
	}
	e.time += each * float64(m.shape.Size()) / float64(tile.Size())
	return e
}

// clip returns the part of l that one tile can cover.
func clip(l layout.Layout, tile layout.Shape) layout.Layout {
	l.Shape = layout.Clip(l.Shape, tile)
	return l
}
