package eager

import (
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
func (e *Engine) AddAt(s *Selection, t *Type, src []byte) { s.store(src, adders[t.Part]) }

func addItems[T float64 | float32 | word](p *picker, positions []int) {
	size := int(unsafe.Sizeof(T(0)))
	if p.width == size && p.stride == size && p.step == size {
		sums, terms := expr.Elements[T](p.data[p.start:]), expr.Elements[T](p.spaced)[:len(positions)]
		for i, position := range positions {
			sums[position] += terms[i]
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
