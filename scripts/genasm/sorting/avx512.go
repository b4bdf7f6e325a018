package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

// The predicates of a comparison.
const (
	equal, less, notLess, greater = 0, 1, 5, 6
)

func (w word) spread(r reg.GPVirtual) reg.VecVirtual {
	v := ZMM()
	w.broadcast(w.low(r), v)
	return v
}

// firstLanes sets a mask to some of the first lanes, which are fewer than 256.
func firstLanes(count reg.GPVirtual, mask reg.Register) {
	bits := GP64()
	MOVQ(I32(-1), bits)
	BZHIQ(count, bits, bits)
	KMOVW(bits.As32(), mask)
}

// eachVector has body deal with each whole vector of src and then with what is left. K1 has the lanes that count.
func (w word) eachVector(src, count reg.GPVirtual, body func(x reg.VecVirtual)) {
	KXNORW(reg.K1, reg.K1, reg.K1)
	Label("loop")
	CMPQ(count, Imm(uint64(w.lanes)))
	JAE(LabelRef("load"))
	firstLanes(count, reg.K1)
	Label("load")
	x := ZMM()
	VPXORD(x, x, x)
	w.move(Mem{Base: src}, reg.K1, x)
	body(x)
	ADDQ(Imm(64), src)
	SUBQ(Imm(uint64(w.lanes)), count)
	JG(LabelRef("loop"))
	VZEROUPPER()
}

// partition compresses into registers, as some processors take long to compress into memory.
func (w word) partition() {
	dst, src, count := w.function(fmt.Sprintf("partition%dAVX512", w.size), ", pivot uint64", "int")
	pivot, front, back := w.spread(argument("pivot")), GP64(), GP64()
	XORQ(front, front)
	MOVQ(count, back)
	w.eachVector(src, count, func(x reg.VecVirtual) {
		for _, test := range []uint64{less, notLess} {
			picked, found := ZMM(), GP64()
			w.compare(Imm(test), pivot, x, reg.K1, reg.K2)
			VPXORD(picked, picked, picked)
			w.compress(x, reg.K2, picked)
			KMOVW(reg.K2, found.As32())
			POPCNTQ(found, found)
			firstLanes(found, reg.K3)
			if test == less {
				w.move(picked, reg.K3, Mem{Base: dst, Index: front, Scale: uint8(w.size)})
				ADDQ(found, front)
			} else {
				SUBQ(found, back)
				w.move(picked, reg.K3, Mem{Base: dst, Index: back, Scale: uint8(w.size)})
			}
		}
	})
	Store(front, ReturnIndex(0))
	RET()
}

func (w word) encodeFloats() {
	dst, src, count := w.function(fmt.Sprintf("encodeFloats%dAVX512", w.size), ", sign, infinity uint64", "int")
	sign, infinity := w.spread(argument("sign")), w.spread(argument("infinity"))
	ones := ZMM()
	VPTERNLOGD(Imm(0xff), sign, sign, ones)
	KXORW(reg.K4, reg.K4, reg.K4)
	w.eachVector(src, count, func(x reg.VecVirtual) {
		magnitude, key := ZMM(), ZMM()
		VPANDND(x, sign, magnitude)
		w.add(magnitude, sign, key)
		w.compare(Imm(notLess), sign, x, reg.K2)
		w.sub(magnitude, sign, reg.K2, key)
		w.compare(Imm(greater), infinity, magnitude, reg.K2)
		w.move(ones, reg.K2, key)
		w.compare(Imm(equal), sign, x, reg.K3)
		KORW(reg.K2, reg.K4, reg.K4)
		KORW(reg.K3, reg.K4, reg.K4)
		w.move(key, reg.K1, Mem{Base: dst})
		ADDQ(Imm(64), dst)
	})
	KMOVW(reg.K4, count.As32())
	Store(count, ReturnIndex(0))
	RET()
}

// classify gathers four bytes for each entry of the table, so the upper half of each result is the next entry.
func (w word) classify() {
	dst, src, count := w.function(fmt.Sprintf("classify%dAVX512", w.size), ", least, shift, last uint64, table *uint16", "")
	least, shift, last, table := w.spread(argument("least")), w.spread(argument("shift")), w.spread(argument("last")), argument("table")
	w.eachVector(src, count, func(x reg.VecVirtual) {
		w.most(least, x, x)
		w.sub(least, x, x)
		w.shiftRight(shift, x, x)
		w.least(last, x, x)
		// A gather's target may not be its index, which avo does not know.
		buckets := map[int]reg.Register{4: reg.Z31, 8: reg.Y31}[w.size]
		VPXORD(buckets, buckets, buckets)
		KMOVW(reg.K1, reg.K2)
		w.gather(Mem{Base: table, Index: x, Scale: 2}, reg.K2, buckets)
		VMOVDQU32(buckets, reg.K1, Mem{Base: dst})
		ADDQ(Imm(uint64(4*w.lanes)), dst)
	})
	RET()
}
