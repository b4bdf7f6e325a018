package cpu

import (
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

// Take implements backend.Backend.
func (d *Device) Take(dst, src, offsets backend.View, _ int) error {
	if err := backend.CheckViews(dst, src, offsets); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	return d.inParts([]backend.View{dst, src, offsets}, func(parts []backend.View) { take(parts[0], parts[1], parts[2]) })
}

func take(dst, src, offsets backend.View) {
	layouts := layout.Merge(backend.Layouts(dst, src, offsets))
	// A row that has one offset is moved as a whole.
	line := gatherLine{to: bytesOf(dst), from: bytesOf(src), offsets: bytesOf(offsets), n: 1, row: layout.Dim{N: 1}, width: dst.Width}
	last := len(layouts[0].Shape) - 1
	if layouts[2].Strides[last] == 0 {
		line.row = layout.Dim{N: layouts[0].Shape[last], Dst: layouts[0].Strides[last], Src: layouts[1].Strides[last]}
		last--
		if line.row.Dst == line.width && line.row.Src == line.width {
			line.width, line.row.N = line.width*line.row.N, 1
		}
	}
	if last >= 0 {
		line.n, line.strides = layouts[0].Shape[last], [3]int{layouts[0].Strides[last], layouts[1].Strides[last], layouts[2].Strides[last]}
	}
	for i := range layouts {
		layouts[i].Shape = layouts[i].Shape[:max(last, 0)]
	}
	layouts = layout.Merge(layouts)
	// Short lines that have the same offsets, as the channels of pixels do, are taken many at a time.
	const short, together = 16, 256
	most := 1
	if last := len(layouts[0].Shape) - 1; line.n < short && line.row.N == 1 && layouts[2].Strides[last] == 0 {
		line.row = layout.Dim{N: 1, Dst: layouts[0].Strides[last], Src: layouts[1].Strides[last]}
		most = min(together, layouts[0].Shape[last])
	}
	eachBlock(layouts, most, func(box layout.Shape, at []int) {
		if most > 1 {
			line.row.N = box.Size()
		}
		line.run(at[0], at[1], at[2])
	})
}

// gatherLine is the innermost axis along which the offsets change.
type gatherLine struct {
	to, from, offsets []byte
	n                 int
	strides           [3]int // of those three
	row               layout.Dim
	width             int
}

var gatherLoops = [...]func(g *gatherLine, n, to, from, offset int){
	gatherWords[uint8], gatherWords[uint16], gatherWords[uint32], gatherWords[uint64], gatherWords[[16]byte], gatherWords[[32]byte],
}

func (g *gatherLine) run(to, from, offset int) {
	const shortRow, batch = 16, 128
	if g.width >= maxPiece || g.row.N > shortRow {
		for i := range g.n {
			copyLine(g.to, g.from, to+i*g.strides[0], from+i*g.strides[1]+*wordAt[int](g.offsets, offset+i*g.strides[2]), g.width, g.row)
		}
		return
	}
	// Short rows are taken a word at a time from each of a batch, so that their cache misses overlap.
	log, second := wordOf(g.width)
	step := batch
	if g.row.N == 1 && second == 0 {
		step = g.n
	}
	for i := 0; i < g.n; i += step {
		for j := range g.row.N {
			n, to, from, offset := min(step, g.n-i), to+i*g.strides[0]+j*g.row.Dst, from+i*g.strides[1]+j*g.row.Src, offset+i*g.strides[2]
			gatherLoops[log](g, n, to, from, offset)
			if second > 0 {
				gatherLoops[log](g, n, to+second, from+second, offset)
			}
		}
	}
}

func wordAt[T any](b []byte, offset int) *T { return (*T)(unsafe.Pointer(&b[offset])) }

func gatherWords[T any](g *gatherLine, n, to, from, offset int) {
	dst, src, offsets, strides := g.to, g.from, g.offsets, g.strides
	if width := int(unsafe.Sizeof(*new(T))); strides == [3]int{width, 0, 8} {
		words := unsafe.Slice(wordAt[T](dst, to), n)
		for i, further := range unsafe.Slice(wordAt[int](offsets, offset), n) {
			words[i] = *wordAt[T](src, from+further)
		}
		return
	}
	for range n {
		*wordAt[T](dst, to) = *wordAt[T](src, from+*wordAt[int](offsets, offset))
		to, from, offset = to+strides[0], from+strides[1], offset+strides[2]
	}
}
