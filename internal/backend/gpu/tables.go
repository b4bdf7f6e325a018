package gpu

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"gpuarr/internal/layout"
)

// tiling is all that the copy kernel needs for one layout. The kernel itself is
// the same for every copy; what differs is worked out here, into tables.
type tiling struct {
	word       int
	grid       Grid
	localBytes int
	params     copyParams // with offsets relative to the Move's
	tables     []byte
}

// copyParams, rowEntry and axisEntry mirror the structs in kernels/copy.cl, which explains them.
type copyParams struct {
	Dst, Src           int64
	Reads, Writes      rowsParams
	Axes, Gather       uint32
	AlignBits, Swizzle uint32
}

type rowsParams struct {
	Table, Bytes, Vectors, Magic, Total, _ uint32
}

type rowEntry struct {
	Offset   int64
	Local, _ uint32
}

type axisEntry struct {
	Count, Magic, Shift, Halo uint32
	DstStep, SrcStep          int64
	DstLast, SrcLast          int64
}

const (
	// Vectors that a work item loads before it uses any; BATCH in the kernel.
	batch        = 4
	warp         = 32
	maxGroupSize = 512
	// noSwizzle shifts every bit of a 16-bit address away.
	noSwizzle = 28
)

// encode appends the little-endian bytes of a value of fixed size.
func encode(b []byte, value any) []byte {
	b, err := binary.Append(b, binary.LittleEndian, value)
	if err != nil {
		panic(err) // the value's type is wrong, whatever it holds
	}
	return b
}

func (p *problem) tiling(t *tile, limits Limits) *tiling {
	axes := p.axes(t)
	reads, writes, columns := p.rows(t)
	out := &tiling{word: p.Width, localBytes: t.localBytes, tables: encode(nil, axes)}
	// section appends a table and returns its position in vectors.
	section := func(table any) uint32 {
		at := len(out.tables) / vector
		out.tables = encode(out.tables, table)
		return uint32(at)
	}
	rows := func(s side, table []rowEntry) rowsParams {
		return rowsParams{
			Table: section(table), Bytes: uint32(s.bytes), Vectors: uint32(s.vectors()),
			Magic: uint32(layout.CeilDiv(1<<31, s.vectors())), Total: uint32(s.rows * s.vectors()),
		}
	}
	g := gather{word: p.Width, side: t.dst, columns: columns}
	out.params = copyParams{
		Src: int64(p.lowestSource(t) - p.Src), Reads: rows(t.src, reads), Writes: rows(t.dst, writes),
		Axes: uint32(len(axes)), Gather: section(g.table()),
		AlignBits: uint32(bits.TrailingZeros(uint(min(t.dst.align, vector)))),
		Swizzle:   g.bestSwizzle(writes, p.Dst, p.lowestSource(t)),
	}
	out.grid = Grid{Groups: 1, GroupSize: min(2*warp, limits.GroupSize)}
	for _, axis := range axes {
		out.grid.Groups *= int(axis.Count)
	}
	if !limits.Emulated {
		items := layout.CeilDiv(int(max(out.params.Reads.Total, out.params.Writes.Total)), batch)
		out.grid.GroupSize = min(layout.RoundUp(cmp.Or(tune.threads, items), warp), maxGroupSize, limits.GroupSize)
	}
	return out
}

// arguments returns the kernel's parameter block for a copy at m's offsets.
func (t *tiling) arguments(m layout.Move) []byte {
	params := t.params
	params.Dst += int64(m.Dst)
	params.Src += int64(m.Src)
	return encode(nil, params)
}

// axes describes the grid of tiles, fastest axis first.
func (p *problem) axes(t *tile) []axisEntry {
	var axes []axisEntry
	for i, d := range p.Dims {
		count, last := p.count(t, i), d.N-t.extent[i]
		if count == 1 {
			continue
		}
		// For n below 2^31, n/count is the high word of n*Magic, shifted.
		shift := bits.Len(uint(count-1)) - 1
		axis := axisEntry{
			Count: uint32(count), Magic: uint32(layout.CeilDiv(1<<(32+shift), count)), Shift: uint32(shift),
			DstStep: int64(t.step[i] * d.Dst), SrcStep: int64(t.step[i] * d.Src),
			DstLast: int64(last * d.Dst), SrcLast: int64(last * d.Src),
		}
		if i == t.halo {
			axis.Halo = 1
		}
		axes = append(axes, axis)
	}
	key := func(a axisEntry) int64 {
		src := max(a.SrcStep, -a.SrcStep)
		return [...]int64{min(a.DstStep, src), a.DstStep, src}[tune.order]
	}
	slices.SortStableFunc(axes, func(a, b axisEntry) int { return cmp.Compare(key(a), key(b)) })
	return axes
}

// rows returns the tile's rows in the source and in the target. It also returns
// each word of a target row's place in local memory, counted from that row's Local.
func (p *problem) rows(t *tile) (reads, writes, columns []rowEntry) {
	// lowest is how far local memory extends below index zero of some axes.
	lowest := func(axes []int) (bytes int) {
		for _, axis := range axes {
			bytes -= (t.extent[axis] - 1) * min(t.local[axis], 0)
		}
		return bytes
	}
	list := func(axes []int, first int, strides func(axis int) (global, local int)) []rowEntry {
		rows := []rowEntry{{Local: uint32(first)}}
		for _, axis := range axes {
			global, local := strides(axis)
			inner := rows
			for i := 1; i < t.extent[axis]; i++ {
				for _, row := range inner {
					rows = append(rows, rowEntry{Offset: row.Offset + int64(i*global), Local: row.Local + uint32(i*local)})
				}
			}
		}
		return rows
	}
	source := func(axis int) (int, int) { return layout.Abs(p.Dims[axis].Src), layout.Abs(t.local[axis]) }
	target := func(axis int) (int, int) { return p.Dims[axis].Dst, t.local[axis] }
	along, across := p.byTarget[:t.dst.dims], p.byTarget[t.dst.dims:]
	return list(p.bySource[t.src.dims:], 0, source), list(across, lowest(across), target), list(along, lowest(along), target)
}
