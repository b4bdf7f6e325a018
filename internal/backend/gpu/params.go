package gpu

import (
	"math/bits"
	"slices"
	"unsafe"

	"gpuarr/internal/layout"
)

// These mirror the definitions in kernels/copy.cl, which explains them. With the
// two pointers they fit the 1024 bytes of arguments that every OpenCL device takes.
type (
	copyParams struct {
		Dst, Src             int64
		Reads, Writes        tileRows
		Swizzle              swizzle
		Size, Unit           uint32
		Ends                 slots
		Cut, Halo            uint32
		Compound             compoundAxis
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
	compoundAxis struct {
		Step, Last, Lap uint32
		Rows, Words, _  uint32
		SrcLap          int64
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
		Count, Magic     uint32
		DstStep, SrcStep int64
		DstBack, SrcBack int64
	}
)

const (
	batch    = 4 // vectors that a work item loads before it uses any
	gridAxes = 10
	tileAxes = 8
	// The tile in local memory is followed by its origin, and then by the memo.
	originBytes = 48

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
	banks  bankUse
}

// encode returns a copy of the bytes of some structs, which must have no padding that their fields do not spell out. Hosts and devices are little-endian.
func encode[T any](values ...T) []byte {
	return slices.Clone(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0]))))
}

// tiling describes a tile to the kernel, with the order in which its grid steps along the axes.
func (t *tile) tiling(order []int, limits Limits) *tiling {
	params := copyParams{Src: int64(t.lowestSource() - t.Src), Size: uint32(t.localBytes), Unit: uint32(t.unit)}
	params.Reads = rowsOf(t.src, t.src.vectors(), t.sourceRows())
	params.Writes = rowsOf(t.dst, t.wholeVectors(), t.targetAxes(t.byTarget[t.dst.dims:]))
	params.Ends = slotsOf(t.endBytes() / t.Width)
	params.Memo = t.memo
	params.ColumnAxes = describeColumns(&params.Column, t.columns)
	params.Compound = t.compoundAxis()
	for axis, stride := range t.local {
		params.Writes.First += uint32((t.extent[axis] - 1) * max(-stride, 0))
	}
	var banks bankUse
	params.Swizzle, banks = bestSwizzle(&params, t.Width, t.Dst, t.lowestSource(), limits.AsyncLoads)

	params.Cut, params.Halo = uint32(slices.Index(order, t.dst.dims-1)), uint32(oneIf(t.halo >= 0))
	var axes []gridAxis
	for _, axis := range order {
		axes = append(axes, t.gridAxis(axis))
	}
	params.GridAxes = uint32(copy(params.Grid[:], axes))
	groups, size := 1, 2*warp
	for _, axis := range axes[:params.GridAxes] {
		groups *= int(axis.Count)
	}
	if !limits.Emulated {
		size = t.groupSize()
	}
	return &tiling{
		grid:       Grid{Groups: groups, GroupSize: min(size, limits.GroupSize)},
		localBytes: t.room(), params: params, beyond: axes[params.GridAxes:], banks: banks,
	}
}

func slotsOf(each int) slots { return slots{Each: uint32(each), Magic: reciprocal(max(each, 1))} }

func reciprocal(n int) uint32 { return uint32(layout.CeilDiv(1<<31, n)) }

// rowsOf encodes a side, for the kernel to walk its axes with one index.
func rowsOf(s side, vectors int, axes []stretch) tileRows {
	rows := tileRows{Bytes: uint32(s.bytes), Count: uint32(s.rows), Vectors: slotsOf(vectors), Axes: uint32(len(axes))}
	length, globalSpan, localSpan := 1, 0, 0
	for i, a := range axes {
		rows.Axis[i] = tileAxis{Magic: reciprocal(length), LocalJump: int32(a.local - localSpan), GlobalJump: int64(a.global - globalSpan)}
		length, globalSpan, localSpan = length*a.n, a.global*a.n, a.local*a.n
	}
	return rows
}

// describeColumns does the same for the axes that make up a target row, and returns their number.
func describeColumns(out *[tileAxes]columnAxis, axes []stretch) uint32 {
	length, span := 1, 0
	for i, a := range axes {
		out[i] = columnAxis{Magic: reciprocal(length), LocalJump: int32(a.local - span), Length: uint32(length)}
		for bit := 0; bit < vector; bit += length {
			out[i].Multiples |= 1 << bit
		}
		length, span = length*a.n, a.local*a.n
	}
	return uint32(len(axes))
}

func (t *tile) compoundAxis() compoundAxis {
	if t.compound < 0 {
		return compoundAxis{}
	}
	d, extent := t.Dims[t.compound], t.extent[t.compound]
	return compoundAxis{
		Step: uint32(t.step[t.compound]), Last: uint32(d.N - extent), Lap: uint32(t.lap()),
		Rows: uint32(t.src.rows / extent), Words: uint32(d.Dst / t.Width), SrcLap: int64(t.parts[len(t.parts)-1].Src),
	}
}

func (t *tile) gridAxis(axis int) gridAxis {
	d, count := t.Dims[axis], t.count(axis)
	if axis == t.compound {
		d.Src = 0 // the kernel works that out from compoundAxis
	}
	shift := bits.Len(uint(count-1)) - 1
	back := (count-1)*t.step[axis] + t.extent[axis] - d.N
	return gridAxis{
		Count: uint32(count), Magic: uint32(layout.CeilDiv(1<<(32+shift), count)),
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
