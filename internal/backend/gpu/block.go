package gpu

import "gpuarr/internal/layout"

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

// count returns the number of blocks along an axis.
func (b *block) count(axis int) int {
	return layout.CeilDiv(b.Dims[axis].N-b.extent[axis], b.step[axis]) + 1
}

// bytes returns how far a block advances the copy.
func (b *block) bytes() int { return layout.Shape(b.step).Size() * b.Width }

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
