package plan

import (
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

const (
	// A smaller tile is preferred while it is slower by no more than this share.
	tolerance = 0.04
	// A tile this small is not worth planning or sharing among workers.
	smallTile = 256 * units.KiB
	// Workers finish together only if each has several tiles.
	tilesPerWorker = 4
)

// tile chooses the Grid of every pass.
func (p *planner) tile() {
	p.shareOut()
	share := p.Share
	var steps []Step
	for _, step := range p.Steps {
		if passes, ok := step.(Passes); ok {
			for _, pass := range passes {
				if first := p.detour(pass, share); first != nil {
					p.cut(first, share, 1)
					steps = append(steps, Passes{first})
				}
				p.cut(pass, share, len(passes))
			}
		}
		steps = append(steps, step)
	}
	p.Steps = steps
}

// cut tiles one of a number of passes that run together.
func (p *planner) cut(pass *Pass, share, passes int) {
	to := p.Access[pass.To]
	if temp, ok := pass.To.(*ops.Temp); ok && temp.Digest != nil {
		to = Streamed
	}
	pass.WritesInOrder = to == Streamed
	for s := range ops.Sources(pass.Array) {
		pass.ReadsInOrder = pass.ReadsInOrder || p.Access[s.Data] == Streamed
	}
	if ops.Bytes(pass.Array) == 0 {
		pass.Grid = layout.Grid{Shape: layout.Shape{0}, Tile: layout.Shape{1}}
		return
	}
	m := newModel(p.Plan, pass.Array, to)
	best := m.grow(share, p.Workers*tilesPerWorker/passes, pass.ReadsInOrder || pass.WritesInOrder)
	pass.Grid = layout.Grid{Shape: m.shape, Tile: best.tile}
	p.Workspace = max(p.Workspace, best.workspace)
}

// detour reroutes a pass into a pipe through scratch, if that is quicker, and
// returns the pass that fills the scratch. A pipe takes whole rows in order,
// and a few rows of a transposed array are a few bytes from every row of its input.
func (p *planner) detour(pass *Pass, share int) *Pass {
	size := ops.Bytes(pass.Array)
	if p.Access[pass.To] != Streamed || size == 0 {
		return nil
	}
	direct := newModel(p.Plan, pass.Array, Streamed).grow(share, 1, true)
	first := newModel(p.Plan, pass.Array, InScratch).grow(share, 1, false)
	// Scratch costs disk space, so it has to win clearly.
	if direct.time < 2*(first.time+2*byteCost*float64(size)) {
		return nil
	}
	temp := &ops.Temp{Of: pass.Array, Label: "the result"}
	p.Storages, p.Access[temp] = append(p.Storages, temp), InScratch
	p.Slots[temp] = &Slot{Size: size, Access: InScratch, Label: temp.Label}
	pass.Array = ops.Dense(temp, temp.Of.DType(), temp.Of.Shape())
	return &Pass{Array: temp.Of, To: temp}
}

// grow starts from one element and keeps doubling whichever axis saves the most
// time, which is the one that lengthens the dearer of the read and write runs.
// It returns the first tile that is nearly as good as any, and leaves at least minTiles tiles.
// With inOrder set each tile is a contiguous
// stretch of the target.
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
	path := []estimate{m.estimate(slices.Repeat(layout.Shape{1}, len(m.shape)))}
	least := path[0].time
	for {
		next, ok := m.double(path[len(path)-1].tile, workspace, maxBytes, inOrder)
		if !ok {
			return path[slices.IndexFunc(path, func(e estimate) bool { return e.time <= least*(1+tolerance) })]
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
