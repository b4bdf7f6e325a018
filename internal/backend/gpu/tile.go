package gpu

import (
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// tile is the block that one work group copies.
type tile struct {
	block
	src, dst side
	// halo is the axis along which tiles overlap by up to a sector, or -1. Unaligned
	// rows can then be written in whole sectors, leaving the ragged ends to a neighbour.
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

// measure lays out the tile that advances by the given steps and writes in some unit. If that is a sector, it has a halo where it can.
func (p *problem) measure(step []int, unit int) *tile {
	t := &tile{block: block{p, slices.Clone(step), step}, halo: -1, unit: unit}
	t.dst = t.target()
	if cut := t.dst.dims - 1; unit == sector && t.dst.align < sector {
		if extent := step[cut] + layout.CeilDiv(sector-t.dst.align, p.Dims[cut].Dst); extent < p.Dims[cut].N {
			t.halo, t.extent[cut] = cut, extent
			t.dst = t.target()
		}
	}
	t.src = t.source()
	t.layOut()
	t.columns = t.findColumns()
	t.memo = t.shapeMemo()
	return t
}

// groupSize gives each work item a few vectors. It gives more for narrow words, which take so long to gather that setting up more items does not pay.
func (t *tile) groupSize() int {
	vectors := max(t.src.rows*t.src.vectors(), t.dst.rows*t.wholeVectors())
	each := 3
	switch t.Width {
	case 1:
		each = 7
	case 2:
		each = 4
	}
	return min(layout.RoundUp(layout.CeilDiv(vectors, each), warp), maxGroupSize)
}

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
// Along a compound axis, rows and words are numbered from the start of a lap and divided by at most a lap. That is exact too if a lap has at most longCompound of each.
const maxCount = 46340

// fits reports whether the kernel can take a tile, with this much local memory.
func (t *tile) fits(localBytes int) bool {
	axes := max(t.src.axes, t.dst.axes, len(t.columns))
	count := max(t.dst.bytes/t.Width, t.dst.rows*t.endBytes()/t.Width, t.src.rows*t.src.vectors(), t.dst.rows*t.dst.vectors())
	return t.room() <= localBytes && t.localBytes <= largestTile && axes <= tileAxes && count <= maxCount && t.lapRows() <= longCompound
}
