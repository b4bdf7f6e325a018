// Package chunk makes an array that is stored as a grid of encoded boxes look like bytes in C order.
//
// Any reads and writes give the right result, and decode or encode each chunk about once: a chunk that is
// only partly read or written waits in a [Pool], in memory or in scratch. Those that cover whole chunks are quickest.
package chunk

import (
	"iter"
	"slices"

	"gpuarr/internal/layout"
)

// Grid is how an array is cut into chunks.
type Grid struct {
	Shape layout.Shape // of the array
	// Chunk is where the elements of a decoded chunk lie. Those at the array's far edges are as large as the rest.
	Chunk layout.Layout
	// CodecMemory is what it takes to decode or encode one chunk, beside the chunk itself.
	CodecMemory int
}

// workspace returns the memory that it takes to work on one chunk.
func (g Grid) workspace() int { return g.Bytes() + g.CodecMemory }

// Bytes returns the size of a decoded chunk.
func (g Grid) Bytes() int { return g.Chunk.Bytes() }

// number counts the chunks in C order.
func (g Grid) number(index []int) (n int) {
	for axis, i := range index {
		n = n*layout.CeilDiv(g.Shape[axis], g.Chunk.Shape[axis]) + i
	}
	return n
}

// usedBytes returns how much of a chunk lies within the array.
func (g Grid) usedBytes(index []int) int {
	size := g.Chunk.Width
	for axis, i := range index {
		size *= min(g.Chunk.Shape[axis], g.Shape[axis]-i*g.Chunk.Shape[axis])
	}
	return size
}

// bytewise returns the array's lengths, and a chunk's lengths and strides, with the bytes of an element as one more axis.
func (g Grid) bytewise() (shape, chunk, strides []int) {
	width := []int{g.Chunk.Width}
	return slices.Concat(g.Shape, width), slices.Concat(g.Chunk.Shape, width), slices.Concat(g.Chunk.Strides, []int{1})
}

// box is evenly spaced bytes of the array, and where they lie in the caller's memory. It has an entry for each bytewise axis.
type box struct {
	start, step, count []int
	strides            []int // in memory
	offset             int
}

// stride is one axis of a request: so many pieces, so far apart in the array and in memory.
type stride struct{ count, array, memory int }

// boxes covers some of the packed bytes of runs, from position at on, which lie end to end in memory.
func (g Grid) boxes(runs layout.Runs, at, size int) iter.Seq[box] {
	return func(yield func(box) bool) {
		shape, _, _ := g.bytewise()
		all, memory := runs.Layout(), 0
		for _, view := range layout.Boxes(all.Shape, at, at+size) {
			part := all.View(view)
			packed := layout.Dense(part.Shape, 1)
			var axes []stride
			for i, n := range part.Shape {
				if n > 1 {
					axes = append(axes, stride{n, part.Strides[i], packed.Strides[i]})
				}
			}
			if !cover(yield, shape, part.Offset, memory, axes) {
				return
			}
			memory += part.Bytes()
		}
	}
}

// cover yields the boxes that make up a request, whose axes come outermost first. There is one unless the request
// is of a reshaped array, and so has an axis that runs along several of the array's, or several that run along one.
func cover(yield func(box) bool, shape []int, offset, memory int, axes []stride) bool {
	rank := len(shape)
	numbers := slices.Repeat([]int{1}, 4*rank)
	b := box{start: numbers[:rank], step: numbers[rank : 2*rank], count: numbers[2*rank : 3*rank], strides: numbers[3*rank:], offset: memory}
	for axis, rest := rank-1, offset; axis >= 0; axis-- {
		b.start[axis], rest = rest%shape[axis], rest/shape[axis]
	}
	with := func(i int, parts ...stride) []stride { return slices.Concat(axes[:i], parts, axes[i+1:]) }
	for i, s := range slices.Backward(axes) {
		if s.count == 1 {
			continue
		}
		axis, step := rank-1, s.array
		for axis > 0 && step%shape[axis] == 0 {
			axis, step = axis-1, step/shape[axis]
		}
		free := b.count[axis] == 1
		fit, lap := layout.CeilDiv(shape[axis]-b.start[axis], step), shape[axis]/step
		laps := free && shape[axis]%step == 0
		switch {
		case free && s.count <= fit:
			b.step[axis], b.count[axis], b.strides[axis] = step, s.count, s.memory
			continue
		case laps && fit == lap && s.count%lap == 0:
			// It runs along the whole of this axis again and again, and so is two axes.
			return cover(yield, shape, offset, memory, with(i, stride{s.count / lap, lap * s.array, lap * s.memory}, stride{lap, s.array, s.memory}))
		}
		// It is cut up: into what is left of this lap, whole laps and the rest if it can be, or else lap by lap.
		for first, n := 0, 1; first < s.count; first += n {
			if free {
				n = min(layout.CeilDiv(shape[axis]-(b.start[axis]+first*step)%shape[axis], step), s.count-first)
			}
			if laps && n == lap {
				n = (s.count - first) / lap * lap
			}
			if !cover(yield, shape, offset+first*s.array, memory+first*s.memory, with(i, stride{n, s.array, s.memory})) {
				return false
			}
		}
		return true
	}
	return yield(b)
}

// piece is the part of a box that lies in one chunk: the same bytes, in the decoded chunk and in the caller's memory.
type piece struct{ inChunk, inMemory layout.Layout }

// visit is all that a request wants of one chunk.
type visit struct {
	index  []int // of the chunk in the grid
	pieces []piece
	bytes  int
}

// visits groups the pieces of some boxes by chunk. It yields a chunk again only after very many others.
func (g Grid) visits(boxes iter.Seq[box]) iter.Seq[*visit] {
	const maxPieces = 4096 // that are described at once
	return func(yield func(*visit) bool) {
		var batch []*visit
		byNumber, count := map[int]*visit{}, 0
		flush := func() bool {
			stopped := slices.ContainsFunc(batch, func(v *visit) bool { return !yield(v) })
			batch, count = nil, 0
			clear(byNumber)
			return !stopped
		}
		for b := range boxes {
			for index, p := range g.pieces(b) {
				number := g.number(index)
				if byNumber[number] == nil {
					byNumber[number] = &visit{index: index}
					batch = append(batch, byNumber[number])
				}
				v := byNumber[number]
				v.pieces, v.bytes, count = append(v.pieces, p), v.bytes+p.inChunk.Bytes(), count+1
				if count == maxPieces && !flush() {
					return
				}
			}
		}
		flush()
	}
}

// pieces cuts a box at the edges of chunks, and yields each piece with the index of its chunk.
func (g Grid) pieces(b box) iter.Seq2[[]int, piece] {
	_, chunk, strides := g.bytewise()
	rank := len(chunk)
	return func(yield func([]int, piece) bool) {
		for done := make([]int, rank); ; {
			numbers := make([]int, 3*rank)
			index, shape := numbers[:rank], numbers[rank:2*rank]
			p := piece{
				inChunk:  layout.Layout{Shape: shape, Strides: numbers[2*rank:], Width: 1},
				inMemory: layout.Layout{Shape: shape, Strides: b.strides, Offset: b.offset, Width: 1},
			}
			for axis := range rank {
				first := b.start[axis] + done[axis]*b.step[axis]
				within := first % chunk[axis]
				index[axis], shape[axis] = first/chunk[axis], min(layout.CeilDiv(chunk[axis]-within, b.step[axis]), b.count[axis]-done[axis])
				p.inChunk.Strides[axis] = b.step[axis] * strides[axis]
				p.inChunk.Offset += within * strides[axis]
				p.inMemory.Offset += done[axis] * b.strides[axis]
			}
			if !yield(index[:rank-1], p) {
				return
			}
			axis := rank - 1
			for ; axis >= 0 && done[axis]+shape[axis] == b.count[axis]; axis-- {
				done[axis] = 0
			}
			if axis < 0 {
				return
			}
			done[axis] += shape[axis]
		}
	}
}

// whole returns where a visit's chunk lies in the caller's memory, if it is there entire and just as it is decoded.
func (g Grid) whole(v *visit, memory []byte) []byte {
	if len(v.pieces) > 1 || v.bytes < g.Bytes() {
		return nil
	}
	p := v.pieces[0]
	for axis, n := range p.inChunk.Shape {
		if n > 1 && p.inChunk.Strides[axis] != p.inMemory.Strides[axis] {
			return nil
		}
	}
	return memory[p.inMemory.Offset:][:v.bytes:v.bytes]
}
