package cpu

import (
	"math/bits"
	"unsafe"

	"gpuarr/internal/layout"
)

// Loops that move one piece after another. A piece of under maxPiece bytes is one word, or two that overlap.
// They rely on unaligned access, which amd64 and arm64 allow, and on backend.CheckViews for their bounds.

const maxPiece = 64

// wordOf returns the logarithm of the size of a piece's words, and where the second one starts, or else zero.
func wordOf(width int) (log, second int) {
	log = bits.Len(uint(width)) - 1
	return log, width - 1<<log
}

func moveWord[T any](dst, src unsafe.Pointer, to, from int) {
	*(*T)(unsafe.Add(dst, to)) = *(*T)(unsafe.Add(src, from))
}

var lineLoops = [...]func(dst, src unsafe.Pointer, second int, d layout.Dim){
	moveLine[uint8], moveLine[uint16], moveLine[uint32], moveLine[uint64], moveLine[[16]byte], moveLine[[32]byte],
}

// copyLine copies pieces along one axis.
func copyLine(dst, src []byte, to, from, width int, d layout.Dim) {
	switch log, second := wordOf(width); {
	case d.Src == 0 && d.Dst == width && d.N >= 32:
		repeat(dst[to:][:d.N*width], src[from:][:width])
	case width < maxPiece:
		lineLoops[log](unsafe.Pointer(&dst[to]), unsafe.Pointer(&src[from]), second, d)
	default:
		for i := range d.N {
			copy(dst[to+i*d.Dst:][:width], src[from+i*d.Src:])
		}
	}
}

func moveLine[T any](dst, src unsafe.Pointer, second int, d layout.Dim) {
	to, from := 0, 0
	if second == 0 {
		for range d.N {
			moveWord[T](dst, src, to, from)
			to, from = to+d.Dst, from+d.Src
		}
		return
	}
	for range d.N {
		moveWord[T](dst, src, to, from)
		moveWord[T](dst, src, to+second, from+second)
		to, from = to+d.Dst, from+d.Src
	}
}

// repeat fills dst with copies of an element.
func repeat(dst, element []byte) {
	for filled := copy(dst, element); filled < len(dst); {
		filled += copy(dst[filled:], dst[:filled])
	}
}

// hop is how far a piece lies from the first one, on each side.
type hop struct{ to, from int }

// maxListed is the most pieces that copyListed lists.
const maxListed = 128

// copyListed is for lines that are too short to be worth a loop each. It lists the pieces of a few, and goes through that list again and again.
func copyListed(dst, src []byte, dims []layout.Dim, to, from, width int) {
	var room [maxListed]hop
	list, along := room[:1], layout.Dim{}
	steps := 0 // of along, that the list covers
	for ; len(dims) > 0 && steps == along.N; dims = dims[1:] {
		along, steps = dims[0], min(dims[0].N, maxListed/len(list))
		inner := len(list)
		list = room[:inner*steps]
		for i := inner; i < len(list); i++ {
			list[i] = hop{list[i-inner].to + along.Dst, list[i-inner].from + along.Src}
		}
	}
	log, second := wordOf(width)
	each(dims, to, from, func(to, from int) {
		for at := 0; at < along.N; at += steps {
			some := list[:len(list)/steps*min(steps, along.N-at)]
			moveListed(log, unsafe.Pointer(&dst[to+at*along.Dst]), unsafe.Pointer(&src[from+at*along.Src]), second, some)
		}
	})
}

// moveListed calls its loops by name, so that the list can stay on the stack.
func moveListed(log int, dst, src unsafe.Pointer, second int, list []hop) {
	switch log {
	case 0:
		moveHops[uint8](dst, src, second, list)
	case 1:
		moveHops[uint16](dst, src, second, list)
	case 2:
		moveHops[uint32](dst, src, second, list)
	case 3:
		moveHops[uint64](dst, src, second, list)
	case 4:
		moveHops[[16]byte](dst, src, second, list)
	default:
		moveHops[[32]byte](dst, src, second, list)
	}
}

func moveHops[T any](dst, src unsafe.Pointer, second int, list []hop) {
	if second == 0 {
		for _, h := range list {
			moveWord[T](dst, src, h.to, h.from)
		}
		return
	}
	for _, h := range list {
		moveWord[T](dst, src, h.to, h.from)
		moveWord[T](dst, src, h.to+second, h.from+second)
	}
}
