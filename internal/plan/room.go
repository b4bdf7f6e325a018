package plan

import (
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/tile"
)

// Room for algorithms whose tiles cannot be small.

// room returns what the rewrites of algorithms may count on: half of the memory that is not yet taken.
func (p *planner) room() graph.Room {
	held := p.work.inUse()
	onHost := max(p.Memory-held.Memory, min(p.Memory, leastSpare)) / 2
	together, threads := onHost, max(p.Threads, 1)
	onDevice := layout.MaxBytes
	if p.Discrete {
		if p.DeviceMemory > 0 {
			onDevice = max(p.DeviceMemory-held.Device, leastForTiles) / 2
		}
		together, threads = min(onHost, onDevice, defaultTileMemory), min(threads, maxDiscreteWorkers)
	}
	workers := min(max(together/workerShare, 2), threads)
	return graph.Room{Discrete: p.Discrete, Workers: workers, Share: together / workers, Gap: Positioned.MaxGap(), Measure: p.grainWorkspace, Largest: func() int {
		if !p.Discrete {
			return onHost
		}
		// A driver that fails says so again when the plan runs.
		if p.askCapacity() != nil {
			return together
		}
		most := min(onDevice, (p.capacity.Free-held.Device)/2, p.capacity.Largest)
		if p.capacity.OnHost {
			return min(most, onHost)
		}
		return most
	}}
}

// grainWorkspace returns the workspace of the smallest tile of a Grained array, if it has to read and write all that is not on the device already.
func (p *planner) grainWorkspace(a graph.Array) int {
	grain, ok := graph.GrainOf(a)
	if !ok || graph.Bytes(a) == 0 {
		return 0
	}
	unplaced := tile.Settings{Discrete: p.Discrete, Share: p.offer.Share, Locate: func(s *graph.Source) tile.Location {
		slot := p.work.Held[s.Data]
		return tile.Location{Layout: s.Layout, MaxGap: Mapped.MaxGap(), Addressable: slot != nil && slot.Access == OnDevice}
	}}
	footprint := tile.Measure(unplaced, a, false)
	bytes, _ := footprint.Size(footprint.Pieces(grain))
	return bytes
}

// setAside keeps memory from the Temps and the mappings, for the tiles of Grained passes.
func (p *planner) setAside() {
	for _, step := range p.Steps {
		passes, _ := step.(Passes)
		for _, pass := range passes {
			need := p.grainWorkspace(pass.Array)
			if need > p.offer.Share {
				p.aside = max(p.aside, min(need, p.offer.Most()))
			} else {
				p.aside = max(p.aside, need*p.offer.Workers)
			}
		}
	}
}

// keepsOwnPass reports whether a Grained array should go into its Temp even though that is then only copied to a target.
func (p *planner) keepsOwnPass(a graph.Array, to graph.Storage) bool {
	grain, ok := graph.GrainOf(a)
	if !ok {
		return false
	}
	file, isFile := to.(graph.File)
	inOrder := isFile && file.Sequential() || graph.HostFillOf(to) != nil
	if inOrder && !isStretch(grain, a.Shape()) {
		return true
	}
	// All workers together download a large result much sooner than its one tile would.
	return p.Discrete && isFile && p.grainWorkspace(a) > p.offer.Share
}

// isStretch reports whether the elements of a tile follow one another in C order.
func isStretch(tile, shape layout.Shape) bool {
	first := slices.IndexFunc(tile, func(n int) bool { return n > 1 })
	return first < 0 || slices.Equal(tile[first+1:], shape[first+1:])
}

// Crew returns how many tiles of a step run at once, and the workspace of each. That is
// the plan's Workers and Workspace, unless a Grained pass needs more than a worker's Share.
func (p *Plan) Crew(passes Passes) (workers, workspace int) {
	workspace = p.Workspace
	for _, pass := range passes {
		workspace = max(workspace, pass.workspace)
	}
	if workspace == p.Workspace {
		return p.Workers, workspace
	}
	return min(max(p.Workers*p.Share/workspace, 1), p.Workers), workspace
}

// toGrains widens a window on an array until it cuts no grain.
func (w Window) toGrains(a graph.Array) Window {
	grain, _ := graph.GrainOf(a)
	axis := slices.IndexFunc(grain, func(n int) bool { return n > 1 })
	if axis < 0 {
		return w
	}
	slab := a.Shape()[axis:].Size() * a.DType().Size
	unit := slab / a.Shape()[axis] * grain[axis]
	return Window{w.Start - w.Start%slab%unit, w.End - w.End%slab + min(layout.RoundUp(w.End%slab, unit), slab)}
}
