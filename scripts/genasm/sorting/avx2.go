package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

// AVX2 has routines only for words of 4 bytes, as it cannot take the least of longer ones. Having no masks, they take whole vectors.
// They name their registers, as avo would take some that only AVX-512 has.

var avx2 = word{size: 4, lanes: 8, move: VMOVUPS, least: VPMINUD, most: VPMAXUD, permute: VPERMD}

func spreadInto(v reg.VecPhysical, r reg.GPVirtual) reg.VecPhysical {
	VMOVD(r.As32(), v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// eachWholeVector has body deal with each of one or more vectors of src, which it gets in Y0.
func eachWholeVector(src, count reg.GPVirtual, body func()) {
	Label("loop")
	VMOVDQU(Mem{Base: src}, reg.Y0)
	body()
	ADDQ(Imm(32), src)
	SUBQ(Imm(8), count)
	JG(LabelRef("loop"))
}

// partitionAVX2 moves the lesser lanes of a vector to its front, by a table, and stores all of it at both ends of the room that is left.
func partitionAVX2() {
	dst, src, count := avx2.function("partition4AVX2", ", pivot uint64, orders *byte", "int")
	pivot, orders, front, back := spreadInto(reg.Y1, argument("pivot")), argument("orders"), GP64(), GP64()
	MOVQ(count, back)
	XORQ(front, front)
	eachWholeVector(src, count, func() {
		notLess := GP64()
		VPMAXUD(pivot, reg.Y0, reg.Y2)
		VPCMPEQD(reg.Y0, reg.Y2, reg.Y2)
		VMOVMSKPS(reg.Y2, notLess.As32())
		VPMOVZXBD(Mem{Base: orders, Index: notLess, Scale: 8}, reg.Y2)
		VPERMD(reg.Y0, reg.Y2, reg.Y0)
		VMOVDQU(reg.Y0, Mem{Base: dst, Index: front, Scale: 4})
		VMOVDQU(reg.Y0, Mem{Base: dst, Index: back, Scale: 4, Disp: -32})
		POPCNTQ(notLess, notLess)
		SUBQ(notLess, back)
		ADDQ(Imm(8), front)
		SUBQ(notLess, front)
	})
	VZEROUPPER()
	Store(front, ReturnIndex(0))
	RET()
}

func encodeFloatsAVX2() {
	dst, src, count := avx2.function("encodeFloats4AVX2", ", sign, infinity uint64", "int")
	sign, infinity := spreadInto(reg.Y1, argument("sign")), spreadInto(reg.Y2, argument("infinity"))
	key, isNaN, lossy := reg.Y3, reg.Y4, reg.Y5
	VPXOR(lossy, lossy, lossy)
	eachWholeVector(src, count, func() {
		VPANDN(reg.Y0, sign, key)
		VPCMPGTD(infinity, key, isNaN)
		VPSIGND(reg.Y0, key, key)
		VPADDD(sign, key, key)
		VPOR(isNaN, key, key)
		VPCMPEQD(sign, reg.Y0, reg.Y0)
		VPOR(isNaN, reg.Y0, reg.Y0)
		VPOR(reg.Y0, lossy, lossy)
		VMOVDQU(key, Mem{Base: dst})
		ADDQ(Imm(32), dst)
	})
	VMOVMSKPS(lossy, count.As32())
	VZEROUPPER()
	Store(count, ReturnIndex(0))
	RET()
}

func classifyAVX2() {
	dst, src, count := avx2.function("classify4AVX2", ", least, shift, last uint64, table *uint16", "")
	least, shift, last := spreadInto(reg.Y1, argument("least")), spreadInto(reg.Y2, argument("shift")), spreadInto(reg.Y3, argument("last"))
	table := argument("table")
	eachWholeVector(src, count, func() {
		VPMAXUD(least, reg.Y0, reg.Y0)
		VPSUBD(least, reg.Y0, reg.Y0)
		VPSRLVD(shift, reg.Y0, reg.Y0)
		VPMINUD(last, reg.Y0, reg.Y0)
		VPCMPEQD(reg.Y4, reg.Y4, reg.Y4)
		VPXOR(reg.Y5, reg.Y5, reg.Y5)
		VPGATHERDD(reg.Y4, Mem{Base: table, Index: reg.Y0, Scale: 2}, reg.Y5)
		VMOVDQU(reg.Y5, Mem{Base: dst})
		ADDQ(Imm(32), dst)
	})
	VZEROUPPER()
	RET()
}
