package plan

import (
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/tile"
	"gpuarr/internal/units"
)

const page = 4 * units.KiB

// reads sums up every use of a Storage.
type reads struct {
	count    int
	bytes    int  // counted in whole pages
	unsorted bool // some use does not move strictly forward from tile to tile
	lookups  int  // of items that the data picks from all over it
}

// read is a leaf of a pass, with how often its layout is read, each time at another offset.
type read struct {
	*graph.Source
	times     int
	scattered bool // the data decides those offsets
	reach     int  // the furthest of them
	unordered bool // tiles in order do not need it in order, whatever its layout
	// input is the number of the root's input that it is under, plus one, if the root is an Op.
	input int
}

func readsOf(a graph.Array) (all []read) {
	var visit func(node graph.Array, r read)
	visit = func(node graph.Array, r read) {
		if graph.Bytes(node) == 0 {
			return
		}
		switch n := node.(type) {
		case *graph.Source:
			r.Source = n
			all = append(all, r)
		case *graph.Op:
			for i, need := range n.Needs(n.Shape()) {
				own := read{nil, max(need.Lookups, 1), need.Lookups > 0, need.Reach, r.unordered || !need.Forward, r.input}
				if node == a {
					own.input = i + 1
				}
				visit(n.Inputs[i], own)
			}
		default:
			for _, operand := range node.Operands() {
				visit(operand, r)
			}
		}
	}
	visit(a, read{times: 1})
	return all
}

// streams reports whether tiles in order only ever move forward through the leaf's bytes.
func (r read) streams() bool { return !r.unordered && r.Layout.Ascends() }

// noteReads records the reads of a pass.
func (p *planner) noteReads(a graph.Array) {
	for _, r := range readsOf(a) {
		if p.reads[r.Data] == nil {
			p.reads[r.Data] = &reads{}
		}
		sum, runs := p.reads[r.Data], r.Layout.Runs(page)
		sum.count++
		sum.bytes = int(min(float64(sum.bytes)+float64(r.times)*float64(runs.Count*max(runs.Size, page)), layout.MaxBytes))
		if r.reach > tile.MaxWindow {
			sum.lookups += r.times
		}
		sum.unsorted = sum.unsorted || !r.streams()
	}
}

// lastUses returns, for each step, the storages that no later step touches.
func (p *planner) lastUses() map[int][]graph.Storage {
	ends, seen := map[int][]graph.Storage{}, map[graph.Storage]bool{}
	for i := len(p.Steps) - 1; i >= 0; i-- {
		use := func(s graph.Storage) {
			if !seen[s] && !p.kept[s] {
				seen[s], ends[i] = true, append(ends[i], s)
			}
		}
		switch step := p.Steps[i].(type) {
		case Launch:
			for _, o := range step.operands() {
				use(o)
			}
		case Passes:
			for _, pass := range step {
				use(pass.To)
				for s := range graph.Sources(pass.Array) {
					use(s.Data)
				}
			}
		}
	}
	for s := range p.work.Held {
		if !seen[s] && !p.kept[s] {
			ends[-1] = append(ends[-1], s)
		}
	}
	slices.SortFunc(ends[-1], func(a, b graph.Storage) int { return CompareSlots(p.work.Held[a], p.work.Held[b]) })
	return ends
}

// Reads reports whether any pass reads a Storage.
func (p *Plan) Reads(s graph.Storage) bool {
	for _, step := range p.Steps {
		passes, _ := step.(Passes)
		for _, pass := range passes {
			for source := range graph.Sources(pass.Array) {
				if source.Data == s {
					return true
				}
			}
		}
	}
	return false
}
