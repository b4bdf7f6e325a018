package gpu

import (
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

const (
	vector = 16  // bytes in the widest load or store
	sector = 32  // the unit that the memory system moves
	line   = 128 // a cache line, and one sweep of the banks of local memory
)

// side is how a tile lies in the source or in the target: as equally long rows.
type side struct {
	dims  int // how many axes, from the innermost, make up a row
	bytes int // in a row
	rows  int
	axes  int // that the rows are spread over
	align int // every row starts at a multiple of this, which is at most a line
}

// span returns the bytes that a row takes up once its ends are padded to multiples of unit, on average.
func (s side) span(unit int) int {
	align := min(s.align, unit)
	return layout.RoundUp(s.bytes, align) + unit - align
}

// vectors returns the most aligned vectors that a row can touch.
func (s side) vectors() int { return layout.CeilDiv(s.span(vector), vector) }

// splitShare returns the share of rows that end between two multiples of unit.
func (s side) splitShare(unit int) float64 {
	return 1 - float64(lowestBit(s.align|s.bytes|unit))/float64(unit)
}

// splits reports whether any rows may start or end there.
func (s side) splits(unit int) bool { return s.splitShare(unit) > 0 }

// block is a box of elements, of which many cover a problem.
type block struct {
	*problem
	extent []int // along each axis
	// step is the distance between blocks. The last one along an axis is moved
	// back to fit, so all are whole and the kernel has no edge cases.
	step []int
}

// tile is the block that one work group copies.
type tile struct {
	block
	src, dst side
	// halo is the axis along which tiles overlap by a unit, or -1. Unaligned
	// rows can then be written in whole units, leaving the ragged ends to a neighbour.
	halo int
	unit int // a vector or a sector
	// local is the stride of each axis in local memory. It equals the source's
	// stride modulo the vector size, so aligned vectors stay aligned.
	local      []int
	localParts []int // the same for the parts of a compound axis
	localBytes int
	columns    []stretch // the axes of a target row
	memo       memoShape
}

// wholeVectors returns the most vectors of a target row that lie in whole units.
func (t *tile) wholeVectors() int { return t.dst.bytes / t.unit * t.unit / vector }

// endBytes returns the most bytes of a target row that lie outside those.
func (t *tile) endBytes() int {
	if t.dst.align >= t.unit || t.dst.bytes < t.unit {
		return t.dst.bytes % t.unit
	}
	return t.dst.bytes%t.unit + t.unit
}

// count returns the number of blocks along an axis.
func (b *block) count(axis int) int {
	return layout.CeilDiv(b.Dims[axis].N-b.extent[axis], b.step[axis]) + 1
}

// measure lays out the tile that advances by the given steps, with a halo of some unit if that is possible and not zero.
func (p *problem) measure(step []int, halo int) *tile {
	t := &tile{block: block{p, slices.Clone(step), step}, halo: -1, unit: vector}
	t.dst = t.target()
	if cut := t.dst.dims - 1; halo > t.dst.align && cut >= 0 && t.dst.bytes >= 2*halo {
		if extent := step[cut] + layout.CeilDiv(halo-t.dst.align, p.Dims[cut].Dst); extent < p.Dims[cut].N {
			t.halo, t.unit, t.extent[cut] = cut, halo, extent
			t.dst = t.target()
		}
	}
	t.src = t.source()
	t.layOut()
	t.columns = t.findColumns()
	t.memo = t.shapeMemo()
	return t
}

// lowestSource returns the offset of the lowest byte that the first block reads.
func (b *block) lowestSource() int {
	offset := b.Src
	for axis, d := range b.Dims {
		offset += (b.extent[axis] - 1) * min(d.Src, 0)
	}
	return offset
}

func (b *block) target() side {
	return b.side(b.byTarget, func(d layout.Dim) int { return d.Dst }, b.Dst, 0)
}

func (b *block) source() side {
	s := b.side(b.bySource, func(d layout.Dim) int { return d.Src }, b.lowestSource(), sector)
	if b.compound >= 0 {
		s.rows *= b.extent[b.compound]
	}
	for _, part := range b.parts {
		s.axes, s.align = s.axes+1, lowestBit(s.align|part.Src)
	}
	return s
}

// side finds a block's rows on one side. A row continues across gaps of up to maxGap bytes.
func (b *block) side(order []int, strideOf func(layout.Dim) int, offset, maxGap int) side {
	s := side{bytes: b.Width, rows: 1}
	starts := offset | line
	for rank, axis := range order {
		n, extent, stride := b.Dims[axis].N, b.extent[axis], layout.Abs(strideOf(b.Dims[axis]))
		if extent < n {
			starts |= b.step[axis]*stride | (n-extent)*stride
		}
		if s.dims == rank && stride <= s.bytes+maxGap && extent > 1 {
			s.dims, s.bytes = rank+1, s.bytes+(extent-1)*stride
		} else if extent > 1 {
			s.rows, s.axes, starts = s.rows*extent, s.axes+1, starts|stride
		}
	}
	s.align = lowestBit(starts)
	return s
}

// groupSize gives each work item a few vectors. It gives more for narrow words, which take so long to gather that setting up more items does not pay.
func (t *tile) groupSize() int {
	vectors := max(t.src.rows*t.src.vectors(), t.dst.rows*t.wholeVectors())
	each := 2 + layout.CeilDiv(4, t.Width)
	return min(layout.RoundUp(layout.CeilDiv(vectors, each), warp), maxGroupSize)
}

// loadsAsync is the kernel's test for loads that pass by the registers.
func (t *tile) loadsAsync(limits Limits) bool { return limits.AsyncLoads && t.Width == 1 }

// lapRows returns how many source rows a tile would have in one lap of its compound axis.
func (t *tile) lapRows() int {
	if t.compound < 0 {
		return 0
	}
	return t.src.rows / t.extent[t.compound] * t.lap()
}

// The kernel keeps a place in 16 bits.
const largestTile = 64 * units.KiB

// maxCount bounds what the kernel numbers, so that its divisions are exact: the words of a target row, those at the ends of all rows, and the vectors on each side.
const maxCount = 46340

// fits reports whether the kernel can take a tile, with this much local memory.
func (t *tile) fits(localBytes int) bool {
	return t.room() <= localBytes && t.localBytes <= largestTile && max(t.src.axes, t.dst.axes, len(t.columns)) <= tileAxes && t.lapRows() <= longCompound &&
		max(t.dst.bytes/t.Width, t.dst.rows*t.endBytes()/t.Width, t.src.rows*t.src.vectors(), t.dst.rows*t.dst.vectors()) <= maxCount
}
