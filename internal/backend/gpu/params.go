package gpu

import (
	"math/bits"
	"slices"
	"unsafe"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// These mirror the definitions in kernels/copy.cl, which explains them. With the
// two pointers they fit the 1024 bytes of arguments that every OpenCL device takes.
type (
	copyParams struct {
		Dst, Src             int64
		Reads, Writes        tileRows
		Swizzle              swizzle
		Size, Halo, Unit, _  uint32
		Ends                 slots
		Memo                 memoShape
		ColumnAxes, GridAxes uint32
		Column               [tileAxes]columnAxis
		Grid                 [gridAxes]gridAxis
	}
	tileRows struct {
		Bytes, Count uint32
		Vectors      slots
		First, Axes  uint32
		Axis         [tileAxes]tileAxis
	}
	slots struct {
		Each, Magic uint32
	}
	memoShape struct {
		Period slots
		Jump   int32
		Plane  uint32
	}
	swizzle struct {
		Shift, Mask uint32
	}
	tileAxis struct {
		Magic      uint32
		LocalJump  int32
		GlobalJump int64
	}
	columnAxis struct {
		Magic             uint32
		LocalJump         int32
		Length, Multiples uint32
	}
	gridAxis struct {
		Count, Magic, Shift, _ uint32
		DstStep, SrcStep       int64
		DstBack, SrcBack       int64
	}
)

const (
	batch    = 4 // vectors that a work item loads before it uses any
	gridAxes = 10
	tileAxes = 8
	// The tile in local memory is followed by its origin, and then by the memo.
	originBytes = 32

	warp         = 32
	maxGroupSize = 512
)

// tiling is all that the copy kernel needs for one layout.
type tiling struct {
	grid       Grid
	localBytes int
	params     copyParams // with offsets relative to the Move's
	// beyond are the axes of the grid that do not fit params. Each of their indices is a launch.
	beyond []gridAxis
}

// encode returns a copy of the bytes of some structs, which must have no padding that their fields do not spell out. Hosts and devices are little-endian.
func encode[T any](values ...T) []byte {
	return slices.Clone(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0]))))
}

func (p *problem) tiling(t *tile, limits Limits) *tiling {
	source := func(axis int) (int, int) { return layout.Abs(p.Dims[axis].Src), layout.Abs(t.local[axis]) }
	target := func(axis int) (int, int) { return p.Dims[axis].Dst, t.local[axis] }
	params := copyParams{Src: int64(p.lowestSource(t) - p.Src), Size: uint32(t.localBytes), Unit: uint32(t.unit)}
	params.Reads = tileRows{Bytes: uint32(t.src.bytes), Count: uint32(t.src.rows), Vectors: slotsOf(t.src.vectors())}
	params.Writes = tileRows{Bytes: uint32(t.dst.bytes), Count: uint32(t.dst.rows), Vectors: slotsOf(t.wholeVectors())}
	params.Ends = slotsOf(t.endBytes() / p.Width)
	params.Memo = t.memo(p.Width)
	params.Reads.Axes = t.describe(&params.Reads.Axis, p.bySource[t.src.dims:], source)
	params.Writes.Axes = t.describe(&params.Writes.Axis, p.byTarget[t.dst.dims:], target)
	params.ColumnAxes = t.describeColumns(&params.Column)
	for axis, stride := range t.local {
		params.Writes.First += uint32((t.extent[axis] - 1) * max(-stride, 0))
	}
	params.Swizzle = bestSwizzle(&params, p.Width, p.Dst, p.lowestSource(t), limits.AsyncLoads)

	order := p.gridOrder(t)
	params.Halo = uint32(slices.Index(order, t.halo))
	var axes []gridAxis
	for _, axis := range order {
		axes = append(axes, p.gridAxis(t, axis))
	}
	params.GridAxes = uint32(copy(params.Grid[:], axes))
	groups, size := 1, 2*warp
	for _, axis := range axes[:params.GridAxes] {
		groups *= int(axis.Count)
	}
	if !limits.Emulated {
		size = t.groupSize(p.Width)
	}
	return &tiling{
		grid:       Grid{Groups: groups, GroupSize: min(size, limits.GroupSize)},
		localBytes: t.room(p.Width), params: params, beyond: axes[params.GridAxes:],
	}
}

// groupSize gives each work item one batch of vectors. It gives two
// for bytes, which take so long to gather that setting up more items does not pay.
func (t *tile) groupSize(word int) int {
	vectors := max(t.src.rows*t.src.vectors(), t.dst.rows*t.wholeVectors())
	items := layout.CeilDiv(vectors, batch)
	if word == 1 {
		items = layout.CeilDiv(items, 2)
	}
	return min(layout.RoundUp(items, warp), maxGroupSize)
}

func slotsOf(each int) slots { return slots{Each: uint32(each), Magic: reciprocal(max(each, 1))} }

func reciprocal(n int) uint32 { return uint32(layout.CeilDiv(1<<31, n)) }

// describe encodes some of a tile's axes for the kernel to walk with one index, and returns how many entries it used.
func (t *tile) describe(out *[tileAxes]tileAxis, axes []int, strides func(axis int) (global, local int)) (count uint32) {
	length, globalSpan, localSpan := 1, 0, 0
	for _, axis := range axes {
		if n := t.extent[axis]; n > 1 {
			global, local := strides(axis)
			out[count] = tileAxis{Magic: reciprocal(length), LocalJump: int32(local - localSpan), GlobalJump: int64(global - globalSpan)}
			count, length, globalSpan, localSpan = count+1, length*n, global*n, local*n
		}
	}
	return count
}

// describeColumns does the same for the axes that make up a target row.
func (t *tile) describeColumns(out *[tileAxes]columnAxis) (count uint32) {
	length, span := 1, 0
	for axis, n := range t.extent[:t.dst.dims] {
		out[count] = columnAxis{Magic: reciprocal(length), LocalJump: int32(t.local[axis] - span), Length: uint32(length)}
		for bit := 0; bit < vector; bit += length {
			out[count].Multiples |= 1 << bit
		}
		count, length, span = count+1, length*n, t.local[axis]*n
	}
	return count
}

// A longer period takes too much local memory, and too long to list.
const longestPeriod = 384

// memo returns the shape of a tile's memo, which is zero if it has none.
func (t *tile) memo(word int) memoShape {
	if word >= 4 || t.dst.dims < 2 {
		return memoShape{}
	}
	outermost := t.dst.dims - 1
	period := layout.Shape(t.extent[:outermost]).Size()
	if period > longestPeriod {
		return memoShape{}
	}
	return memoShape{Period: slotsOf(period), Jump: int32(t.local[outermost]), Plane: uint32(period + period*word/vector)}
}

// room returns all the local memory that a group needs.
func (t *tile) room(word int) int {
	return t.localBytes + originBytes + int(t.memo(word).Plane)*2*vector/word
}

const (
	// The cache has forgotten a tile once about this many bytes of others have been copied.
	cacheReach = 16 * units.MiB
	// Where source rows are unaligned and shorter than this, much of what a tile fetches belongs to its neighbours.
	shortRow = 400
	// What the cache fetches from memory at once.
	fetchUnit = 2 * sector
)

// gridOrder lists the axes that are cut into tiles, from the one that the grid steps along first. That is the target's order, so that tiles
// which share a line of the target run together and the cache merges their writes. But tiles that share much of the source must not run far apart either.
// A halo is on one of the first two axes, where the kernel and not the host steps along it.
func (p *problem) gridOrder(t *tile) []int {
	whole := func(axis int) bool { return p.count(t, axis) == 1 }
	order := slices.DeleteFunc(slices.Clone(p.byTarget), whole)
	if len(order) < 2 || t.src.align >= fetchUnit || t.src.bytes >= shortRow {
		return order
	}
	alongSource := slices.DeleteFunc(slices.Clone(p.bySource), whole)[0]
	rank, distance := slices.Index(order, alongSource), t.localBytes
	for _, axis := range order[:rank] {
		distance *= p.count(t, axis)
	}
	if distance < cacheReach {
		return order
	}
	// Of the two kinds of neighbour, those with fewer in a line come first.
	place := 0
	if p.count(t, order[0]) < p.count(t, alongSource) {
		place = 1
	}
	return slices.Insert(slices.Delete(order, rank, rank+1), place, alongSource)
}

func (p *problem) gridAxis(t *tile, axis int) gridAxis {
	d, count := p.Dims[axis], p.count(t, axis)
	shift := bits.Len(uint(count-1)) - 1
	back := (count-1)*t.step[axis] + t.extent[axis] - d.N
	return gridAxis{
		Count: uint32(count), Magic: uint32(layout.CeilDiv(1<<(32+shift), count)), Shift: uint32(shift),
		DstStep: int64(t.step[axis] * d.Dst), SrcStep: int64(t.step[axis] * d.Src),
		DstBack: int64(back * d.Dst), SrcBack: int64(back * d.Src),
	}
}

// launches returns the parameters of each launch for a copy at the given offsets.
func (t *tiling) launches(beyond []gridAxis, dst, src int64) (all [][]byte) {
	if len(beyond) == 0 {
		params := t.params
		params.Dst, params.Src = params.Dst+dst, params.Src+src
		return [][]byte{encode(params)}
	}
	axis := beyond[0]
	for range axis.Count - 1 {
		all = append(all, t.launches(beyond[1:], dst, src)...)
		dst, src = dst+axis.DstStep, src+axis.SrcStep
	}
	return append(all, t.launches(beyond[1:], dst-axis.DstBack, src-axis.SrcBack)...)
}
