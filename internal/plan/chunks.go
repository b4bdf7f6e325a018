package plan

import (
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Files in chunks. Any tiles read or write each chunk about once, but a chunk that is
// cut by a tile's edge has to wait for the other tiles, in the ChunkMemory or else in scratch.

const (
	// pieceCost is that of finding the part of one chunk that a tile has.
	pieceCost = 3000
	// A byte that waits takes fresh memory, or is written to scratch and read back. Either way, workers
	// that share a chunk stand idle while one of them decodes it.
	waitInMemoryCost, waitInScratchCost = 1.0, 2.0
	// Wherever it waits, a chunk's description takes this much memory, which is not counted for so many of them.
	waitingEntry, fewWaiting = 300, 30_000
	// Tiles so large that few workers have room for them must be this much cheaper, unless all their work is on chunks, which other threads share.
	crowdPenalty = 1.5
)

// allowForChunks takes the ChunkMemory from the budget: half of what is free, or nearly all if one chunk needs that.
func (p *planner) allowForChunks() {
	if p.MostForChunks == 0 {
		return
	}
	free := max(p.Memory-p.work.inUse().Memory-p.kernelsOnHost(), 0)
	p.ChunkMemory = min(max(min(p.MostForChunks, free/2), p.LeastForChunks), free-min(free/8, 8*units.MiB))
	p.work.Taken.Memory += p.ChunkMemory
}

// kernelsOnHost returns what the arrays of a kernel take of the host's memory, on a device that has none of its own.
func (p *planner) kernelsOnHost() (most int) {
	// A driver that fails says so again when the arrays are placed.
	if len(p.work.Calls) == 0 || p.askCapacity() != nil || !p.capacity.OnHost {
		return 0
	}
	for _, c := range p.work.Calls {
		size := 0
		for _, o := range c.Operands() {
			size += o.Size()
		}
		most = max(most, size)
	}
	return most
}

func isChunked(s graph.Storage) bool {
	file, ok := s.(graph.Chunked)
	if ok {
		_, _, ok = file.Chunks()
	}
	return ok
}

// chunking is how the chunks of a file lie along the axes of some layout in it. The zero value stands for no chunks.
type chunking struct {
	// inChunk is the part of the layout that one chunk holds, and where it lies there.
	inChunk layout.Layout
	shape   layout.Shape // of the whole layout
	atEdge  []bool       // the axis starts where a chunk does
	bytes   int          // of a chunk
}

func (p *Plan) chunking(s graph.Storage, l layout.Layout) (c chunking) {
	if p.Access[s] != Chunked {
		return c
	}
	shape, chunk, _ := s.(graph.Chunked).Chunks()
	strides, rank := layout.Dense(shape, chunk.Width).Strides, len(l.Shape)
	c = chunking{shape: l.Shape, atEdge: slices.Repeat([]bool{true}, rank), bytes: chunk.Bytes()}
	c.inChunk = layout.Layout{Shape: slices.Repeat(layout.Shape{1}, rank), Strides: slices.Clone(l.Strides), Width: l.Width}
	for axis, n := range l.Shape {
		step := layout.Abs(l.Strides[axis])
		if step < chunk.Width {
			c.inChunk.Shape[axis] = n
			continue
		}
		// The axis may run along several of the file's, if that has been reshaped.
		for own, stride := range strides {
			if step >= stride*shape[own] || n*step <= stride || chunk.Shape[own] == 1 {
				continue
			}
			length := min(chunk.Shape[own], shape[own])
			c.inChunk.Shape[axis] = min(max(c.inChunk.Shape[axis], layout.CeilDiv(length*stride, step)), n)
			c.inChunk.Strides[axis] = chunk.Strides[own] * max(step/stride, 1)
			first := l.Offset / stride % shape[own]
			if l.Strides[axis] < 0 {
				first++
			}
			c.atEdge[axis] = c.atEdge[axis] && first%length == 0
		}
	}
	return c
}

// waiting returns the bytes of the chunks that tiles in order have begun and not finished, at most.
func (c chunking) waiting(tile layout.Shape) float64 {
	count, isCut := 1.0, false
	for axis, n := range c.shape {
		switch length := c.inChunk.Shape[axis]; {
		case isCut:
			count *= float64(layout.CeilDiv(n, length))
		case tile[axis] < n && (tile[axis]%length != 0 || !c.atEdge[axis]):
			isCut = true
		default:
			count *= float64(layout.CeilDiv(tile[axis], length))
		}
	}
	if !isCut {
		return 0
	}
	return count * float64(c.bytes)
}

// spills reports whether the chunks that wait for later tiles are too many for memory.
func (p *Plan) spills(c chunking, tile layout.Shape) bool {
	// The threads that work on chunks come first, and an input and an output may have to share the rest.
	const codecMemory, alwaysThere = 3 * units.MiB, 3 * units.MiB
	room := max(p.ChunkMemory-p.Threads*(2*c.bytes+codecMemory), p.ChunkMemory/4) + alwaysThere
	return c.waiting(tile) > float64(room/2)
}

// chunkTime returns what one tile takes to move to or from chunks, apart from their codecs. call is the price of a run in scratch.
func (p *Plan) chunkTime(c chunking, tile layout.Shape, call float64) float64 {
	tile = layout.Clip(c.shape, tile)
	pieces, perByte := 1.0, 0.0
	for axis, n := range tile {
		pieces *= float64(layout.CeilDiv(n, c.inChunk.Shape[axis]))
	}
	run, gap := float64(touchCost), 0
	switch {
	case c.waiting(tile)/float64(c.bytes) > float64(p.ChunkMemory/4/waitingEntry+fewWaiting):
		perByte, run, gap = rereadCost, call, InScratch.MaxGap() // even their descriptions do not fit
	case p.spills(c, tile):
		perByte, run, gap = waitInScratchCost, call, InScratch.MaxGap()
	case c.waiting(tile) > 0:
		perByte = waitInMemoryCost
	case pieces > 1:
		perByte = byteCost + spillCost // it is copied, where a tile of just one chunk is not
	}
	runs := clip(c.inChunk, tile).Runs(gap)
	return pieces * (pieceCost + float64(runs.Count)*run + float64(runs.Bytes())*(byteCost+perByte))
}

// chunkGrains returns the tiles to start from that cut no chunk: of the inputs, of the target, and of both.
func (m *model) chunkGrains(inOrder bool) (grains []layout.Shape) {
	with := func(grain layout.Shape, c chunking) layout.Shape {
		grain = slices.Clone(grain)
		for axis, length := range c.inChunk.Shape {
			multiple := grain[axis]
			for multiple%length != 0 && multiple < m.shape[axis] {
				multiple = layout.RoundUp(layout.RoundUp(multiple, length), grain[axis])
			}
			grain[axis] = min(multiple, m.shape[axis])
		}
		if first := slices.IndexFunc(grain, func(n int) bool { return n > 1 }); inOrder && first >= 0 {
			copy(grain[first+1:], m.shape[first+1:])
		}
		return grain
	}
	read := m.grain
	for _, l := range m.leaves {
		if l.input == 0 {
			read = with(read, l.chunks)
		}
	}
	for _, grain := range []layout.Shape{read, with(m.grain, m.toChunks), with(read, m.toChunks)} {
		isSame := func(other layout.Shape) bool { return slices.Equal(grain, other) }
		if !isSame(m.grain) && !slices.ContainsFunc(grains, isSame) {
			grains = append(grains, grain)
		}
	}
	return grains
}

// alongChunks returns the best of a tile and those that cut no chunk. These may take the workspace of several workers.
func (m *model) alongChunks(best estimate, minTiles int, inOrder bool) estimate {
	p, finest := m.plan, m.grain
	all := p.Workers * p.Share
	if p.Discrete {
		all = p.Share
	}
	price := func(e estimate) float64 {
		// Each worker's memory is slow the first time that it is touched.
		time := e.time + float64(min(e.workspace*p.Workers, all))*spillCost
		if e.workspace > p.Share && (m.toChunks.bytes == 0 || !m.readsChunks()) {
			return time * crowdPenalty
		}
		return time
	}
	for _, grain := range m.chunkGrains(inOrder) {
		least := m.estimate(grain).workspace
		m.grain = grain
		for _, workspace := range []int{least, max(least, p.Share), max(least, all/2)} {
			if workspace > all {
				continue
			}
			if e := m.grow(workspace, minTiles, inOrder); price(e) < price(best) {
				best = e
			}
		}
	}
	m.grain = finest
	return best
}

// hasChunks reports whether the pass reads or writes any.
func (m *model) hasChunks() bool { return m.toChunks.bytes > 0 || m.readsChunks() }

func (m *model) readsChunks() bool {
	return slices.ContainsFunc(m.leaves, func(l leaf) bool { return l.chunks.bytes > 0 })
}

// revisits returns the inputs whose chunks have to wait in scratch, if the array of the pass is cut into some tiles.
func (m *model) revisits(a graph.Array, tile layout.Shape) (inputs []graph.Storage) {
	pieces := m.footprint.Pieces(tile)
	for _, r := range readsOf(a) {
		if c := m.plan.chunking(r.Data, r.Layout); c.bytes > 0 && m.plan.spills(c, layout.Clip(c.shape, pieces[r.input])) {
			inputs = append(inputs, r.Data)
		}
	}
	return inputs
}
