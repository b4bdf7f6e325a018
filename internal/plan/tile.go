package plan

import (
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

const (
	// A smaller tile is preferred while it is slower by no more than this share.
	tolerance = 0.04
	// A tile this small is not worth planning or sharing among workers.
	smallTile = 256 * units.KiB
	// Below this size none is preferred, as starting a tile can cost more than the model knows, and a lookup far less.
	tinyTile = 64 * units.KiB
	// Workers finish together only if each has several tiles.
	tilesPerWorker = 4
	// An element is cut if a worker has no room for so many.
	maxWidthShare = 8
)

// tileAll chooses the Grid of every pass, and reroutes those that are quicker by way of scratch.
func (p *planner) tileAll() {
	p.divideBudget()
	p.untiled, p.Steps = p.Steps, nil
	for _, step := range p.untiled {
		if passes, ok := step.(Passes); ok {
			p.tileStep(passes)
		} else {
			p.Steps = append(p.Steps, step)
		}
	}
	p.limitWorkers()
}

// limitWorkers makes do with fewer workers if the smallest tile of some pass needs more than one's Share.
// A tile that needs more than all the shares together still runs, alone, as there is no other way to compute it.
func (p *Plan) limitWorkers() {
	if p.Workspace > p.Share {
		p.Workers = max(p.Workers*p.Share/p.Workspace, 1)
	}
}

func (p *planner) tileStep(passes Passes) {
	direct := make(Passes, 0, len(passes))
	for _, pass := range passes {
		if p.isTooWide(pass) {
			pass = pass.bytewise()
		}
		if first, second := p.throughScratch(pass); first != nil {
			p.tileStep(Passes{first})
			direct = append(direct, second)
		} else if fill, drain := p.throughBlocks(pass); fill != nil {
			p.Steps = append(p.Steps, p.cutAll(fill), p.cutAll(drain))
		} else {
			direct = append(direct, pass)
		}
	}
	if len(direct) > 0 || len(passes) == 0 {
		p.Steps = append(p.Steps, p.cutAll(direct))
	}
}

// isTooWide reports whether the elements of a pass should be cut.
func (p *Plan) isTooWide(pass *Pass) bool {
	return pass.Array.DType().Size > p.Share/maxWidthShare && graph.Bytes(pass.Array) > 0
}

// bytewise returns a pass that can be cut within its elements, if it can be.
func (p *Pass) bytewise() *Pass {
	bytes := *p
	bytes.Array = graph.Bytewise(p.Array)
	if bytes.Array == nil {
		return p
	}
	if p.at != nil {
		bytes.at = new(dense(bytes.Array).Shifted(p.at.Offset))
	}
	return &bytes
}

// cutAll tiles some passes that run together, and returns them.
func (p *Plan) cutAll(passes Passes) Passes {
	for _, pass := range passes {
		pass.ReadsInOrder, pass.WritesInOrder = p.streams(pass.Array), p.Access[pass.To] == Streamed || graph.HostFillOf(pass.To) != nil
		if graph.Bytes(pass.Array) == 0 {
			pass.Grid = layout.Grid{Shape: layout.Shape{0}, Tile: layout.Shape{1}}
			continue
		}
		// Tiles in order keep few pieces open.
		inOrder := pass.ReadsInOrder || pass.WritesInOrder || pass.Split != nil && len(pass.Split.Files) > maxOpenPieces
		m := newModel(p, pass)
		minTiles := p.Workers * tilesPerWorker / len(passes)
		best := m.grow(p.Share, minTiles, inOrder)
		if m.hasChunks() {
			best = m.alongChunks(best, minTiles, inOrder)
			pass.Revisits = m.revisits(pass.Array, best.tile)
		}
		pass.Grid = layout.Grid{Shape: m.shape, Tile: best.tile}
		pass.workspace = best.workspace
		// A pass that needs more than a share for its grains or chunks has fewer workers, and the others need not.
		if _, grained := graph.GrainOf(pass.Array); !grained && !m.hasChunks() || best.workspace <= p.Share {
			p.Workspace = max(p.Workspace, best.workspace)
		}
	}
	return passes
}

// streams reports whether an array is read from a pipe as it comes.
func (p *Plan) streams(a graph.Array) bool {
	for s := range graph.Sources(a) {
		if p.Access[s.Data] == Streamed {
			return true
		}
	}
	return false
}

// throughScratch returns two passes that feed a pipe by way of scratch, if that is quicker. A pipe takes
// whole rows in order, and a few rows of a transposed array are a few bytes from every row of its input.
func (p *planner) throughScratch(pass *Pass) (first, second *Pass) {
	size := graph.Bytes(pass.Array)
	if p.Access[pass.To] != Streamed || size == 0 {
		return nil, nil
	}
	temp := &graph.Temp{Of: pass.Array, Label: "the result"}
	first, p.Access[temp] = &Pass{Array: temp.Of, To: temp}, InScratch
	again := 2 * p.prices(temp).byte * float64(size)
	// Scratch costs disk space, so it has to win clearly.
	if newModel(p.Plan, pass).grow(p.Share, 1, true).time < 2*(newModel(p.Plan, first).grow(p.Share, 1, false).time+again) {
		delete(p.Access, temp)
		return nil, nil
	}
	p.Storages, p.Slots[temp] = append(p.Storages, temp), &Slot{Size: size, Access: InScratch, Label: temp.Label}
	return first, &Pass{Array: graph.Dense(temp, temp.Of.DType(), temp.Of.Shape()), To: pass.To}
}

// grow starts from one element, or one grain, and keeps doubling whichever axis saves the most
// time, which is the one that lengthens the dearer of the read and write runs.
// It returns the first tile that is nearly as good as any, and leaves at least minTiles tiles.
// With inOrder set each tile is a contiguous stretch of the target.
func (m *model) grow(workspace, minTiles int, inOrder bool) estimate {
	total := m.shape.Size() * m.effort
	if m.local {
		minTiles = 1 // one launch fills the device
	}
	if total <= smallTile || m.local {
		if whole := m.estimate(m.shape); whole.workspace <= workspace {
			return whole
		}
	}
	maxBytes := max(total/max(minTiles, 1), smallTile)
	// Growth goes all the way, since a step that gains nothing may open the way to one that does.
	path := []estimate{m.estimate(m.grain)}
	least := path[0].time
	for {
		next, ok := m.double(path[len(path)-1].tile, workspace, maxBytes, inOrder)
		if !ok && m.local {
			return path[len(path)-1]
		}
		if !ok {
			return path[slices.IndexFunc(path, func(e estimate) bool {
				return e.time == least || e.time <= least*(1+tolerance) && e.tile.Size()*m.effort >= tinyTile
			})]
		}
		path, least = append(path, next), min(least, next.time)
	}
}

// double returns the best tile that is twice as long along one axis, if any fits.
func (m *model) double(from layout.Shape, workspace, maxBytes int, inOrder bool) (best estimate, ok bool) {
	for axis, n := range slices.Backward(m.shape) {
		if from[axis] == n {
			continue
		}
		tile := slices.Clone(from)
		tile[axis] = doubled(tile[axis], n)
		e := m.estimate(tile)
		// Between near equals the innermost axis wins, for its longer writes.
		if e.workspace <= workspace && tile.Size()*m.effort <= maxBytes && (!ok || e.time < best.time*0.999) {
			best, ok = e, true
		}
		if inOrder {
			break
		}
	}
	return best, ok
}

// doubled returns twice a tile's length, or all n of the axis where that would leave only a sliver.
func doubled(length, n int) int {
	if 2*length+length/2 >= n {
		return n
	}
	return 2 * length
}
