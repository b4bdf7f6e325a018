package gpu

import (
	"slices"

	"gpuarr/internal/layout"
)

const (
	vector = 16  // bytes in the widest load or store
	sector = 32  // the unit that the memory system moves
	line   = 128 // a cache line, and one sweep of the banks of local memory
)

// problem is a copy restated in words that the kernel can address.
type problem struct {
	layout.Move       // with a Width of one word
	bySource    []int // positions in Dims, from the source's innermost outward
	byTarget    []int
}

// widestWord returns the widest word that every element's address is a multiple of.
func widestWord(m layout.Move) int {
	all := m.Width | m.Dst | m.Src | vector
	for _, d := range m.Dims {
		all |= d.Dst | d.Src
	}
	return lowestBit(all)
}

func newProblem(m layout.Move) *problem {
	if word := widestWord(m); word < m.Width {
		m.Dims = slices.Insert(slices.Clone(m.Dims), 0, layout.Dim{N: m.Width / word, Dst: word, Src: word})
		m.Width = word
	}
	p := &problem{Move: m, bySource: m.BySource()}
	for i := range m.Dims {
		p.byTarget = append(p.byTarget, i)
	}
	return p
}

func lowestBit(n int) int { return n & -n }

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

// splits reports whether rows may start or end between two multiples of unit.
func (s side) splits(unit int) bool { return (s.align|s.bytes)%unit != 0 }

// tile is the block of elements that one work group copies.
type tile struct {
	extent []int // along each axis
	// step is the distance between tiles. The last tile along an axis is moved
	// back to fit, so all are whole and the kernel has no edge cases.
	step     []int
	src, dst side
	// halo is the axis along which tiles overlap by a unit, or -1. Unaligned
	// rows can then be written in whole units, leaving the ragged ends to a neighbour.
	halo int
	unit int // a vector or a sector
	// local is the stride of each axis in local memory. It equals the source's
	// stride modulo the vector size, so aligned vectors stay aligned.
	local      []int
	localBytes int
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

// count returns the number of tiles along an axis.
func (p *problem) count(t *tile, axis int) int {
	return layout.CeilDiv(p.Dims[axis].N-t.extent[axis], t.step[axis]) + 1
}

// measure lays out the tile that advances by the given steps, with a halo of some unit if that is possible and not zero.
func (p *problem) measure(step []int, halo int) *tile {
	t := &tile{extent: slices.Clone(step), step: step, halo: -1, unit: vector, local: make([]int, len(step))}
	target := func(d layout.Dim) int { return d.Dst }
	t.dst = p.side(t, p.byTarget, target, p.Dst, 0)
	if cut := t.dst.dims - 1; halo > 0 && cut >= 0 && t.dst.bytes >= 2*halo {
		if extent := step[cut] + layout.CeilDiv(halo-p.Width, p.Dims[cut].Dst); extent < p.Dims[cut].N {
			t.halo, t.unit, t.extent[cut] = cut, halo, extent
			t.dst = p.side(t, p.byTarget, target, p.Dst, 0)
		}
	}
	t.src = p.side(t, p.bySource, func(d layout.Dim) int { return d.Src }, p.lowestSource(t), sector)
	t.localBytes = t.src.span(vector)
	for rank, axis := range p.bySource {
		stride := layout.Abs(p.Dims[axis].Src)
		if rank >= t.src.dims && t.extent[axis] > 1 {
			stride = t.localBytes + (stride-t.localBytes)&(vector-1)
			t.localBytes += (t.extent[axis] - 1) * stride
		}
		t.local[axis] = stride
		if p.Dims[axis].Src < 0 {
			t.local[axis] = -stride
		}
	}
	t.localBytes = layout.RoundUp(t.localBytes+vector-min(t.src.align, vector), line)
	return t
}

// lowestSource returns the offset of the lowest byte that the first tile reads.
func (p *problem) lowestSource(t *tile) int {
	offset := p.Src
	for axis, d := range p.Dims {
		offset += (t.extent[axis] - 1) * min(d.Src, 0)
	}
	return offset
}

// side finds a tile's rows on one side. A row continues across gaps of up to maxGap bytes.
func (p *problem) side(t *tile, order []int, strideOf func(layout.Dim) int, offset, maxGap int) side {
	s := side{bytes: p.Width, rows: 1}
	starts := offset | line
	for rank, axis := range order {
		n, extent, stride := p.Dims[axis].N, t.extent[axis], layout.Abs(strideOf(p.Dims[axis]))
		if extent < n {
			starts |= t.step[axis]*stride | (n-extent)*stride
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

// maxCount bounds what the kernel numbers, so that its divisions are exact: the words of a target row, those at the ends of all rows, and the vectors on each side.
const maxCount = 46340

// fits reports whether the kernel can take a tile, with this much local memory.
func (t *tile) fits(word, localBytes int) bool {
	return t.room(word) <= localBytes && max(t.src.axes, t.dst.axes, t.dst.dims) <= tileAxes &&
		max(t.dst.bytes/word, t.dst.rows*t.endBytes()/word, t.src.rows*t.src.vectors(), t.dst.rows*t.dst.vectors()) <= maxCount
}
