package eager

import (
	"math/bits"
	"unsafe"

	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Selection is what a key with arrays in it picks. For each index of Outer and each of the Positions,
// it has an item of the shape of Inner, which lies that many Strides further on in the Buffer.
type Selection struct {
	Buffer       *Buffer
	Outer, Inner layout.Layout // whose offsets add up
	Positions    []int
	Stride       int
}

// Take copies the elements of a selection to dst, in C order.
func (e *Engine) Take(dst []byte, s *Selection) {
	const cost = 4
	outer, item, count := offsetsOf(s.Outer), s.item(), len(s.Positions)
	size := s.Inner.Bytes()
	e.spread(cost*len(outer)*count*layout.CeilDiv(size, 32), len(outer)*count, func(first, end int) {
		for first < end {
			positions := s.Positions[first%count:]
			positions = positions[:min(len(positions), end-first)]
			for run, offset := range item.offsets {
				p := picker{dst[first*size+run*item.width:], size, s.Buffer.Data, outer[first/count] + offset, s.Stride, item.width}
				p.take(positions)
			}
			first += len(positions)
		}
	})
}

// Put is the reverse of Take, or with src the size of one item stores that at every position. Where a position repeats, the last wins.
func (e *Engine) Put(s *Selection, src []byte) { s.store(src, (*picker).put) }

// store calls put for each run of an item, and each index of Outer.
func (s *Selection) store(src []byte, put func(*picker, []int)) {
	item, step := s.item(), s.Inner.Bytes()
	if len(src) == step {
		step = 0
	}
	p := &picker{step: step, data: s.Buffer.Data, stride: s.Stride, width: item.width}
	for i, start := range offsetsOf(s.Outer) {
		for run, offset := range item.offsets {
			p.spaced, p.start = src[i*len(s.Positions)*step+run*item.width:], start+offset
			put(p, s.Positions)
		}
	}
	s.Buffer.Writes++
}

// runs are stretches of bytes of one width.
type runs struct {
	offsets []int
	width   int
}

// item returns the runs that make up an item.
func (s *Selection) item() runs {
	l := s.Inner
	for last := len(l.Shape) - 1; last >= 0 && (l.Shape[last] == 1 || l.Strides[last] == l.Width); last-- {
		l.Shape, l.Width = l.Shape[:last], l.Width*l.Shape[last]
	}
	return runs{offsetsOf(l), l.Width}
}

var origin = []int{0}

// offsetsOf returns those of the elements of a layout, in C order.
func offsetsOf(l layout.Layout) []int {
	if l.Offset == 0 && len(l.Shape) == 0 {
		return origin
	}
	offsets := append(make([]int, 0, l.Shape.Size()), l.Offset)
	for axis := len(l.Shape) - 1; axis >= 0; axis-- {
		inner := offsets
		for i := 1; i < l.Shape[axis]; i++ {
			for _, offset := range inner {
				offsets = append(offsets, offset+i*l.Strides[axis])
			}
		}
	}
	return offsets
}

// picker moves runs of one width between evenly spaced places and those that positions give.
type picker struct {
	spaced []byte
	step   int

	data                 []byte
	start, stride, width int
}

func (p *picker) take(positions []int) {
	switch p.width {
	case 1:
		takeItems[uint8](p, positions)
	case 4:
		takeItems[uint32](p, positions)
	case 8:
		takeItems[uint64](p, positions)
	case 16:
		takeItems[[2]uint64](p, positions)
	default:
		for i, position := range positions {
			copy(p.spaced[i*p.step:][:p.width], p.data[p.start+position*p.stride:])
		}
	}
}

func (p *picker) put(positions []int) {
	switch p.width {
	case 1:
		putItems[uint8](p, positions)
	case 4:
		putItems[uint32](p, positions)
	case 8:
		putItems[uint64](p, positions)
	case 16:
		putItems[[2]uint64](p, positions)
	default:
		for i, position := range positions {
			copy(p.data[p.start+position*p.stride:][:p.width], p.spaced[i*p.step:])
		}
	}
}

// itemsOf returns data whose stride is one item, and the index there of position zero. Positions are negative where an axis runs backwards.
func itemsOf[T any](p *picker) (items []T, first int) {
	return expr.Elements[T](p.data[p.start%p.stride:]), p.start / p.stride
}

func takeItems[T any](p *picker, positions []int) {
	spaced, step, data, start, stride := p.spaced, p.step, p.data, p.start, p.stride
	if step == p.width && stride == p.width && len(positions) > 0 {
		// The fewer instructions an item takes, the more cache misses overlap.
		dst := unsafe.Slice((*T)(unsafe.Pointer(&spaced[:len(positions)*step][0])), len(positions))
		src, first := itemsOf[T](p)
		for i, position := range positions {
			dst[i] = src[first+position]
		}
		return
	}
	for i, position := range positions {
		*(*T)(unsafe.Pointer(&spaced[i*step])) = *(*T)(unsafe.Pointer(&data[start+position*stride]))
	}
}

func putItems[T any](p *picker, positions []int) {
	spaced, step, data, start, stride := p.spaced, p.step, p.data, p.start, p.stride
	for i, position := range positions {
		*(*T)(unsafe.Pointer(&data[start+position*stride])) = *(*T)(unsafe.Pointer(&spaced[i*step]))
	}
}

// Within reports whether all of some indices are from zero up to below a length.
func Within(indices []int, length int) bool {
	signs := 0
	for _, i := range indices {
		signs |= i | (length - 1 - i)
	}
	return signs >= 0
}

// CountTrue returns how many bytes of a mask are not zero.
func CountTrue(mask []byte) (count int) {
	const low, high = 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	words := expr.Elements[uint64](mask)
	for _, w := range words {
		count += bits.OnesCount64((w&low + low | w) & high)
	}
	for _, b := range mask[8*len(words):] {
		count += int(min(b, 1))
	}
	return count
}

// TruePositions returns where a mask is not zero. It puts them in room, if that has enough.
func (e *Engine) TruePositions(mask []byte, room []int) []int {
	const stretch, cost = 16 << 10, 4
	starts := make([]int, layout.CeilDiv(len(mask), stretch)+1)
	part := func(i int) []byte { return mask[i*stretch : min((i+1)*stretch, len(mask))] }
	for i := range len(starts) - 1 {
		starts[i+1] = starts[i] + CountTrue(part(i))
	}
	count := starts[len(starts)-1]
	if count > cap(room) {
		room = expr.Elements[int](Bytes(8 * count))
	}
	room = room[:count]
	e.spread(cost*len(mask), len(starts)-1, func(first, end int) {
		for i := first; i < end; i++ {
			listTrue(room[starts[i]:starts[i+1]], part(i), i*stretch)
		}
	})
	return room
}

// listTrue fills positions with those where a mask is not zero, counted from a start. It takes eight bytes at a time where it can.
func listTrue(positions []int, mask []byte, start int) {
	found, at := 0, 0
	for ; at+8 <= len(mask) && found+8 <= len(positions); at += 8 {
		if Load(mask, at, 8) == 0 {
			continue
		}
		next := (*[8]int)(positions[found:])
		own := 0
		for i, b := range (*[8]byte)(mask[at:]) {
			next[own&7] = start + at + i
			own += (int(b) + 255) >> 8
		}
		found += own
	}
	for ; found < len(positions); at++ {
		positions[found] = start + at
		found += (int(mask[at]) + 255) >> 8
	}
}
