package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

func base(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

// evensFirst returns the control of a shuffle that puts the even elements of each half of a vector before the odd ones.
func evensFirst(width int) Mem {
	var even, odd uint64
	for i := range 8 {
		at := uint64(i/width*2*width + i%width)
		even, odd = even|at<<(8*i), odd|(at+uint64(width))<<(8*i)
	}
	control := GLOBL(fmt.Sprint("evensFirst", width), RODATA|NOPTR)
	for i, word := range []uint64{even, odd, even, odd} {
		DATA(8*i, U64(word))
	}
	return control
}

func unzip(width int) {
	control := evensFirst(width)
	function(fmt.Sprintf("unzip%dAVX2", width), "func(evens, odds, src []byte)")
	evens, odds, src, size := base("evens"), base("odds"), base("src"), Load(Param("evens").Len(), GP64())
	at, x, y, half := GP64(), YMM(), YMM(), YMM()
	XORQ(at, at)
	Label("loop")
	for i, v := range []reg.VecVirtual{x, y} {
		VMOVDQU(Mem{Base: src, Index: at, Scale: 2, Disp: 32 * i}, v)
		if width < 8 {
			VPSHUFB(control, v, v)
		}
	}
	VPUNPCKLQDQ(y, x, half)
	VPERMQ(Imm(0xd8), half, half)
	VMOVDQU(half, Mem{Base: evens, Index: at, Scale: 1})
	VPUNPCKHQDQ(y, x, half)
	VPERMQ(Imm(0xd8), half, half)
	VMOVDQU(half, Mem{Base: odds, Index: at, Scale: 1})
	ADDQ(Imm(32), at)
	CMPQ(at, size)
	JLT(LabelRef("loop"))
	VZEROUPPER()
	RET()
}

// zip is the reverse of unzip, for elements of 4 or 8 bytes.
func zip(width int) {
	function(fmt.Sprintf("zip%dAVX2", width), "func(evens, odds, dst []byte)")
	evens, odds, dst, size := base("evens"), base("odds"), base("dst"), Load(Param("evens").Len(), GP64())
	at, x, y, pairs := GP64(), YMM(), YMM(), YMM()
	XORQ(at, at)
	Label("loop")
	VPERMQ(Imm(0xd8), Mem{Base: evens, Index: at, Scale: 1}, x)
	VPERMQ(Imm(0xd8), Mem{Base: odds, Index: at, Scale: 1}, y)
	for i, interleave := range map[int][]func(...Op){4: {VPUNPCKLDQ, VPUNPCKHDQ}, 8: {VPUNPCKLQDQ, VPUNPCKHQDQ}}[width] {
		interleave(y, x, pairs)
		VMOVDQU(pairs, Mem{Base: dst, Index: at, Scale: 2, Disp: 32 * i})
	}
	ADDQ(Imm(32), at)
	CMPQ(at, size)
	JLT(LabelRef("loop"))
	VZEROUPPER()
	RET()
}
