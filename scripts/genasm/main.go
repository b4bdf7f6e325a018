// Genasm writes the CPU backend's AVX2 routines that move elements, and its dot product. What each
// one does is defined by its portable twin, in internal/backend/cpu/simd.go.
//
// It is a module of its own so that gpuarr does not depend on avo.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	stageRows()
	for _, width := range []int{1, 2, 4, 8} {
		transposeStrip(width)
		unzip(width)
	}
	zip(4)
	zip(8)
	shuffle()
	prefetch()
	dot()
	Generate()
}

func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func param(name string) reg.Register { return Load(Param(name), GP64()) }

func prefetch() {
	function("prefetchAVX2", "func(data []byte)")
	at, end := base("data"), Load(Param("data").Len(), GP64())
	ADDQ(at, end)
	Label("line")
	PREFETCHT1(Mem{Base: at})
	ADDQ(Imm(64), at)
	CMPQ(at, end)
	JCS(LabelRef("line"))
	RET()
}

func dot() {
	const vectors = 4
	function("dotAVX2", "func(x, y []float64, ahead uintptr) float64")
	x, y, count, at := base("x"), base("y"), Load(Param("x").Len(), GP64()), GP64()
	var sums [vectors]reg.VecVirtual
	for i := range sums {
		sums[i] = YMM()
		VXORPD(sums[i], sums[i], sums[i])
	}
	XORQ(at, at)
	Comment("The quarters of what lies ahead are prefetched side by side, as a core fetches several pages sooner than one.")
	near, far := param("ahead"), GP64()
	LEAQ(Mem{Base: near, Index: count, Scale: 4}, far)
	Label("loop")
	PREFETCHT1(Mem{Base: near})
	PREFETCHT1(Mem{Base: near, Index: count, Scale: 2})
	ADDQ(Imm(64), near)
	XCHGQ(near, far)
	for i, sum := range sums {
		v := YMM()
		VMOVUPD(Mem{Base: x, Index: at, Scale: 8, Disp: 32 * i}, v)
		VFMADD231PD(Mem{Base: y, Index: at, Scale: 8, Disp: 32 * i}, v, sum)
	}
	ADDQ(Imm(4*vectors), at)
	CMPQ(at, count)
	JLT(LabelRef("loop"))
	VADDPD(sums[1], sums[0], sums[0])
	VADDPD(sums[3], sums[2], sums[2])
	VADDPD(sums[2], sums[0], sums[0])
	total, high := sums[0].AsX(), XMM()
	VEXTRACTF128(Imm(1), sums[0], high)
	VADDPD(high, total, total)
	VHADDPD(total, total, total)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

func stageRows() {
	function("stageRowsAVX2", "func(stage *byte, pitch int, src *byte, from int, rows *int, count, size, ahead int)")
	stage, pitch, src, rows, count, last, ahead := param("stage"), param("pitch"), param("src"), param("rows"), param("count"), param("size"), param("ahead")
	ADDQ(param("from"), src)
	SUBQ(Imm(32), last)
	row, next, at, v := GP64(), GP64(), GP64(), YMM()

	Label("row")
	Comment("The row to prefetch is a few further on, or this one near the end.")
	XORQ(next, next)
	CMPQ(ahead, count)
	CMOVQLT(ahead, next)
	MOVQ(Mem{Base: rows, Index: next, Scale: 8}, next)
	MOVQ(Mem{Base: rows}, row)
	ADDQ(src, next)
	ADDQ(src, row)
	XORQ(at, at)

	Label("vector")
	PREFETCHT1(Mem{Base: next, Index: at, Scale: 1})
	VMOVDQU(Mem{Base: row, Index: at, Scale: 1}, v)
	VMOVDQU(v, Mem{Base: stage, Index: at, Scale: 1})
	ADDQ(Imm(32), at)
	CMPQ(at, last)
	JLT(LabelRef("vector"))

	Comment("The last vector ends where the row does.")
	PREFETCHT1(Mem{Base: next, Index: last, Scale: 1, Disp: 31})
	VMOVDQU(Mem{Base: row, Index: last, Scale: 1}, v)
	VMOVDQU(v, Mem{Base: stage, Index: last, Scale: 1})
	ADDQ(pitch, stage)
	ADDQ(Imm(8), rows)
	DECQ(count)
	JNZ(LabelRef("row"))
	VZEROUPPER()
	RET()
}

// The pitch is fixed, so that every load has a constant displacement.
const stagePitch = 1024 + 64

// transposeStrip loads two square blocks, one above the other, into the two
// halves of some registers. Interleaving pairs of registers, at twice the width
// each time, then leaves a column in each.
func transposeStrip(width int) {
	function(fmt.Sprintf("transposeStrip%dAVX2", width), "func(dst *byte, to int, columns *int, src *byte, rows int, next *int)")
	unpack := map[int][2]func(...Op){
		1: {VPUNPCKLBW, VPUNPCKHBW}, 2: {VPUNPCKLWD, VPUNPCKHWD},
		4: {VPUNPCKLDQ, VPUNPCKHDQ}, 8: {VPUNPCKLQDQ, VPUNPCKHQDQ},
	}
	tall, wide := 16/width, min(16/width, 8)
	dst, table, src, rows, next := param("dst"), param("columns"), param("src"), param("rows"), param("next")
	ADDQ(param("to"), dst)
	column := GP64()

	Label("block")
	load := func(row int, v reg.VecPhysical) {
		VMOVDQU(Mem{Base: src, Disp: row * stagePitch}, v.AsX())
		VINSERTI128(Imm(1), Mem{Base: src, Disp: (row + tall) * stagePitch}, v, v)
	}
	// Left to choose, avo would take registers that only AVX-512 has.
	v := []reg.VecPhysical{reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7}[:wide]
	out := []reg.VecPhysical{reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15}[:wide]
	size := max(width, 2)
	for i := range v {
		if width > 1 {
			load(i, v[i])
			continue
		}
		// Sixteen rows of bytes would take every register; the low halves of two make one row of pairs.
		load(2*i, v[i])
		load(2*i+1, out[i])
		unpack[1][0](out[i], v[i], v[i])
	}
	for group := wide; group > 1; group, size = group/2, size*2 {
		for first := 0; first < wide; first += group {
			for i := range group / 2 {
				for half, op := range unpack[size] {
					op(v[first+2*i+1], v[first+2*i], out[first+half*group/2+i])
				}
			}
		}
		v, out = out, v
	}
	for i := range v {
		MOVQ(Mem{Base: table, Disp: 8 * i}, column)
		VMOVDQU(v[i], Mem{Base: dst, Index: column, Scale: 1})
		MOVQ(Mem{Base: next, Disp: 8 * i}, column)
		PREFETCHT0(Mem{Base: dst, Index: column, Scale: 1})
	}
	ADDQ(Imm(32), dst)
	ADDQ(U32(2*tall*stagePitch), src)
	SUBQ(Imm(uint64(2*tall)), rows)
	JNZ(LabelRef("block"))
	VZEROUPPER()
	RET()
}

// shuffle works on four periods at once, one in each half of two registers.
func shuffle() {
	const termSize, loadField, storeField = 32, 16, 24
	function("shuffleAVX2", "func(dst *byte, dstStep int, src *byte, srcStep int, terms *byte, count, periods int)")
	dst, dstStep, src, srcStep, terms, end, periods := param("dst"), param("dstStep"), param("src"), param("srcStep"), param("terms"), param("count"), param("periods")
	SHLQ(Imm(5), end)
	ADDQ(terms, end)
	term, at, mask, sums := GP64(), GP64(), YMM(), []reg.VecVirtual{YMM(), YMM()}

	Label("periods")
	MOVQ(terms, term)
	Label("vector")
	for _, sum := range sums {
		VPXOR(sum, sum, sum)
	}

	Label("term")
	VBROADCASTI128(Mem{Base: term}, mask)
	MOVQ(Mem{Base: term, Disp: loadField}, at)
	ADDQ(src, at)
	for i, sum := range sums {
		if i > 0 {
			LEAQ(Mem{Base: at, Index: srcStep, Scale: 2}, at)
		}
		v := YMM()
		VMOVDQU(Mem{Base: at}, v.AsX())
		VINSERTI128(Imm(1), Mem{Base: at, Index: srcStep, Scale: 1}, v, v)
		VPSHUFB(mask, v, v)
		VPOR(v, sum, sum)
	}
	MOVQ(Mem{Base: term, Disp: storeField}, at)
	ADDQ(Imm(termSize), term)
	TESTQ(at, at)
	JS(LabelRef("term"))

	ADDQ(dst, at)
	for i, sum := range sums {
		if i > 0 {
			LEAQ(Mem{Base: at, Index: dstStep, Scale: 2}, at)
		}
		VMOVDQU(sum.AsX(), Mem{Base: at})
		VEXTRACTI128(Imm(1), sum, Mem{Base: at, Index: dstStep, Scale: 1})
	}
	CMPQ(term, end)
	JNE(LabelRef("vector"))

	LEAQ(Mem{Base: dst, Index: dstStep, Scale: 4}, dst)
	LEAQ(Mem{Base: src, Index: srcStep, Scale: 4}, src)
	SUBQ(Imm(4), periods)
	JNZ(LabelRef("periods"))
	VZEROUPPER()
	RET()
}
