package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

const stripHeight, sumsStride = 6, 256

func microKernels() {
	for _, set := range []struct {
		name         string
		bytes, width int
		elements     []element
	}{
		{"AVX2", 32, 2, []element{f32, f64, u32}},
		{"AVX512", 64, 4, []element{f32, f64, u32, u64}},
	} {
		for _, e := range set.elements {
			for width := 1; width <= set.width; width++ {
				microKernel(fmt.Sprintf("strip%s%sx%d", e.name, set.name, width), e, &vectors{bytes: set.bytes}, stripHeight, width)
			}
			microKernel(fmt.Sprintf("row%s%s", e.name, set.name), e, &vectors{bytes: set.bytes}, 1, set.width)
		}
	}
}

// microKernel keeps height by width vectors of sums. Where there are fewer rows it repeats the last, and stores only those there are.
func microKernel(name string, e element, v *vectors, height, width int) {
	arg := function(name, "a", "b", "c", "start", "aStride", "bStride", "cStride", "depth", "rows", "accumulate")
	sums, panel := make([][]reg.VecPhysical, height), make([]reg.VecPhysical, width)
	c, start := word(arg["c"]), word(arg["start"])
	for i := range sums {
		for j := range width {
			sums[i] = append(sums[i], v.next())
			VMOVUPS(Mem{Base: start, Disp: i*sumsStride + j*v.bytes}, sums[i][j])
			if j*v.bytes%64 == 0 {
				PREFETCHT0(Mem{Base: c, Disp: j * v.bytes})
			}
		}
		PREFETCHT0(Mem{Base: c, Disp: width*v.bytes - 1})
		ADDQ(arg["cStride"], c)
	}
	for j := range panel {
		panel[j] = v.next()
	}
	factor, spare := v.next(), v.next()

	Comment("Each row is reached from its end, by an index that counts up to zero.")
	k, rows := word(arg["depth"]), []reg.GPVirtual{word(arg["a"])}
	LEAQ(Mem{Base: rows[0], Index: k, Scale: uint8(e.size)}, rows[0])
	for i := 1; i < height; i++ {
		rows = append(rows, word(arg["aStride"]))
		ADDQ(rows[i-1], rows[i])
		CMPQ(arg["rows"], Imm(uint64(i)))
		CMOVQLE(rows[i-1], rows[i])
	}
	NEGQ(k)
	b, bStride := word(arg["b"]), word(arg["bStride"])

	Label("step")
	for j := range panel {
		VMOVUPS(Mem{Base: b, Disp: j * v.bytes}, panel[j])
	}
	for i, row := range rows {
		e.broadcast(Mem{Base: row, Index: k, Scale: uint8(e.size)}, factor)
		for j, sum := range sums[i] {
			if e.addProduct != nil {
				e.addProduct(factor, panel[j], sum)
				continue
			}
			VXORPS(spare, spare, spare) // some processors make a multiplication wait for its target
			e.mul(factor, panel[j], spare)
			e.add(spare, sum, sum)
		}
	}
	ADDQ(bStride, b)
	INCQ(k)
	JNZ(LabelRef("step"))

	MOVQ(arg["c"], c)
	CMPQ(arg["accumulate"], Imm(0))
	JEQ(LabelRef("set"))
	for _, ending := range []string{"add", "set"} {
		if ending == "set" {
			JMP(LabelRef("done"))
			Label(ending)
		}
		for i := range sums {
			if i > 0 {
				CMPQ(arg["rows"], Imm(uint64(i)))
				JEQ(LabelRef("done"))
				ADDQ(arg["cStride"], c)
			}
			for j, sum := range sums[i] {
				if ending == "add" {
					e.add(Mem{Base: c, Disp: j * v.bytes}, sum, sum)
				}
				VMOVUPS(sum, Mem{Base: c, Disp: j * v.bytes})
			}
		}
	}
	Label("done")
	VZEROUPPER()
	RET()
}
