// Sorting writes the CPU backend's amd64 routines for sorting.
// What each one does is defined by its portable twin, in quicksort.go of internal/backend/cpu.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

// word is the instructions for one width of word and of vector.
type word struct {
	size, lanes                          int
	move, compress, compare, least, most func(...Op)
	permute, permuteTwo, broadcast       func(...Op)
	add, sub, shiftRight                 func(...Op)
	gather                               func(from, mask, to Op)
	low                                  func(reg.GPVirtual) reg.Register // the part of a register that is as wide
}

func main() {
	for _, w := range []word{
		{4, 16, VMOVDQU32, VPCOMPRESSD, VPCMPUD, VPMINUD, VPMAXUD, VPERMD, VPERMT2D, VPBROADCASTD, VPADDD, VPSUBD, VPSRLVD, VPGATHERDD, reg.GPVirtual.As32},
		{8, 8, VMOVDQU64, VPCOMPRESSQ, VPCMPUQ, VPMINUQ, VPMAXUQ, VPERMQ, VPERMT2Q, VPBROADCASTQ, VPADDQ, VPSUBQ, VPSRLVQ, VPGATHERQD, reg.GPVirtual.As64},
	} {
		w.partition()
		w.encodeFloats()
		w.classify()
		for vectors := 1; vectors <= 16; vectors *= 2 {
			w.network(vectors)
		}
	}
	partitionAVX2()
	encodeFloatsAVX2()
	classifyAVX2()
	for vectors := 1; vectors <= 8; vectors *= 2 {
		avx2.network(vectors)
	}
	Generate()
}

// function starts a routine from one array to another, with some more parameters and any result.
func (w word) function(name, more, result string) (dst, src, count reg.GPVirtual) {
	TEXT(name, NOSPLIT, fmt.Sprintf("func(dst, src *byte, count int%s) %s", more, result))
	return argument("dst"), argument("src"), argument("count")
}

func argument(name string) reg.GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

func (w word) hasMasks() bool { return w.size*w.lanes == 64 }
