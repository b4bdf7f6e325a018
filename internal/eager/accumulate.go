package eager

import (
	"math"
	"math/bits"
	"unsafe"

	"gpuarr/internal/expr"
)

// adders has the loop of AddAt for each type of part that has one. Integers wrap alike with either sign.
var adders = map[expr.Type]func(*picker, []int){
	expr.F64: addItems[float64], expr.F32: addItems[float32],
	expr.I64: addItems[uint64], expr.I32: addItems[uint32], expr.I16: addItems[uint16], expr.I8: addItems[uint8],
	expr.U64: addItems[uint64], expr.U32: addItems[uint32], expr.U16: addItems[uint16], expr.U8: addItems[uint8],
}

// Adds reports whether AddAt takes a type.
func Adds(t *Type) bool { return t.Code != 0 && adders[t.Part] != nil }

// AddAt is Put that adds each item to what is there, from first to last, as np.add.at does.
func (e *Engine) AddAt(s *Selection, t *Type, src []byte) {
	// Dealing takes twice the work, and pays only with many threads.
	const leastThreads, cost = 4, 2
	threads := e.crew.threadsFor(cost*len(s.Positions), maxOwners)
	if threads < leastThreads || t.Size != 8 || t.IsComplex() || s.Outer.Shape.Size() > 1 || s.Inner.Bytes() != 8 || len(src) != 8*len(s.Positions) {
		s.store(src, adders[t.Part])
		return
	}
	e.addOnThreads(s, t == Float64, expr.Elements[uint64](src), threads)
	s.Buffer.Writes++
}

// To add on many threads and still in order, each place has an owner. In each round the threads deal
// some consecutive items to their owners, and then each owner adds what it has got, in the dealers' order.

const (
	maxOwners = 64
	dealt     = 1 << 14 // items, by one thread in a round
	// Places have one owner in runs of this many, so that owners seldom share a cache line.
	ownedRun = 64
)

// hand is the items of one dealer, sorted by their owners.
type hand struct {
	items [dealt]struct {
		position int
		bits     uint64
	}
	ends [maxOwners]int32
}

func (e *Engine) addOnThreads(s *Selection, isFloat bool, terms []uint64, threads int) {
	for len(e.hands) < threads {
		e.hands = append(e.hands, new(hand))
	}
	owners := 1 << (bits.Len(uint(threads)) - 1)
	data, start := s.Buffer.Data, s.Outer.Offset+s.Inner.Offset
	for done := 0; done < len(terms); done += threads * dealt {
		e.Each(threads, func(i int) {
			from, to := min(done+i*dealt, len(terms)), min(done+(i+1)*dealt, len(terms))
			e.hands[i].deal(s.Positions[from:to], terms[from:to], owners)
		})
		e.Each(owners, func(owner int) {
			for _, h := range e.hands[:threads] {
				h.add(owner, data, start, s.Stride, isFloat)
			}
		})
	}
}

func (h *hand) deal(positions []int, terms []uint64, owners int) {
	var next [maxOwners]int32
	mask := uint(owners-1) % maxOwners
	for _, position := range positions {
		next[uint(position)/ownedRun&mask]++
	}
	start := int32(0)
	for owner, count := range next {
		next[owner], start = start, start+count
	}
	for i, position := range positions {
		at := &next[uint(position)/ownedRun&mask]
		item := &h.items[uint32(*at)%dealt]
		item.position, item.bits = position, terms[i]
		*at++
	}
	h.ends = next
}

func (h *hand) add(owner int, data []byte, start, stride int, isFloat bool) {
	own := h.items[:h.ends[owner]]
	if owner > 0 {
		own = own[h.ends[owner-1]:]
	}
	for i := range own {
		if place := unsafe.Pointer(&data[start+own[i].position*stride]); isFloat {
			*(*float64)(place) += math.Float64frombits(own[i].bits)
		} else {
			*(*uint64)(place) += own[i].bits
		}
	}
}

func addItems[T float64 | float32 | word](p *picker, positions []int) {
	size := int(unsafe.Sizeof(T(0)))
	if p.width == size && p.stride == size && p.step == size {
		sums, first := itemsOf[T](p)
		terms := expr.Elements[T](p.spaced)[:len(positions)]
		for i, position := range positions {
			sums[first+position] += terms[i]
		}
		return
	}
	for i, position := range positions {
		sums := expr.Elements[T](p.data[p.start+position*p.stride:][:p.width])
		for j, term := range expr.Elements[T](p.spaced[i*p.step:][:p.width]) {
			sums[j] += term
		}
	}
}
