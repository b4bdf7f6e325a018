package plan

import (
	"fmt"

	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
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
)

// WorkspaceAlignment is what the executor rounds each allocation from a workspace up to.
const WorkspaceAlignment = 64

// model predicts the time and the memory that a tile of a pass takes.
type model struct {
	plan   *Plan
	shape  layout.Shape
	target layout.Layout
	to     Access
	leaves []leaf
	// The dense copies that lie between a leaf and the target: how many at most,
	// and their bytes for each element.
	copies, copyBytes int
}

// leaf stands for all Sources that have one layout and one Access.
type leaf struct {
	layout   layout.Layout
	access   Access
	elements int
}

func newModel(p *Plan, a ops.Array, to Access) *model {
	m := &model{plan: p, shape: a.Shape(), target: layout.Dense(a.Shape(), a.DType().Size), to: to}
	m.copies, m.copyBytes = denseCopies(a)
	if p.Discrete || !to.Resident() {
		m.copies, m.copyBytes = m.copies+1, m.copyBytes+a.DType().Size
	}
	seen := map[string]int{}
	for s := range ops.Sources(a) {
		l := leaf{layout: s.Layout, access: p.Access[s.Data]}
		l.layout.Offset = 0
		key := fmt.Sprint(l)
		if _, ok := seen[key]; !ok {
			seen[key] = len(m.leaves)
			m.leaves = append(m.leaves, l)
		}
		m.leaves[seen[key]].elements += s.Shape().Size()
	}
	return m
}

// denseCopies bounds what exec's fill allocates for a, apart from reading its leaves.
func denseCopies(a ops.Array) (count, bytes int) {
	for _, operand := range a.Operands() {
		c, b := denseCopies(operand)
		count, bytes = max(count, c), max(bytes, b)
	}
	switch a := a.(type) {
	case *ops.Swap:
		return count + 1, bytes + a.DType().Size
	case *ops.Cast:
		return count + 2, bytes + a.Of.DType().Size + a.To.Size
	}
	return count, bytes
}

// estimate is the price of cutting a pass into tiles of one shape.
type estimate struct {
	tile      layout.Shape
	time      float64 // of the whole pass
	workspace int     // enough for any tile of this shape or smaller
}

func (m *model) estimate(tile layout.Shape) estimate {
	e := estimate{tile: tile}
	for _, l := range m.leaves {
		part := clip(l.layout, tile)
		runs := part.Runs(l.access.MaxGap())
		e.time += runsCost(runs, l.access, readCost) * float64(l.elements) / float64(part.Shape.Size())
		if m.plan.Discrete || !l.access.Resident() {
			e.workspace = max(e.workspace, runs.Bytes())
		}
	}
	each := runsCost(clip(m.target, tile).Runs(0), m.to, writeCost) + tileCost
	if m.plan.Discrete {
		each += deviceTileCost
	}
	e.time += each * float64(m.shape.Size()) / float64(tile.Size())
	if e.workspace += tile.Size() * m.copyBytes; e.workspace > 0 {
		e.workspace += (m.copies + 1) * WorkspaceAlignment
	}
	return e
}

func runsCost(runs layout.Runs, access Access, call float64) float64 {
	if access.Resident() {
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
