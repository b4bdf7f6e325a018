package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

const (
	cellVector, cellBytes, cellShift = 32, 64, 6
	maxRadix                         = 61
)

// cell is a complex number in each lane.
type cell struct{ re, im Op }

func cellAt(m Mem) cell { return cell{m, m.Offset(cellVector)} }

// fourier writes one routine of the FFT.
type fourier struct {
	element
	vectors
	arg map[string]Mem
	// factor and result are the registers that storeTimes works in.
	factor, result cell
}

func fourierKernels(e element) {
	pass := []string{"dst", "src", "twiddles", "roots", "count", "run", "radix"}
	start := func(name string, fields ...string) *fourier {
		f := &fourier{element: e, vectors: vectors{bytes: cellVector}, arg: function(name+e.name+"AVX2", fields...)}
		f.factor, f.result = f.cell(), f.cell()
		return f
	}
	start("radix2", pass...).radix2()
	start("radix4", pass...).radix4()
	start("oddRadix", pass...).oddRadix()
	start("untangle", "dst", "src", "mirror", "twiddles", "scale", "count", "run").untangle()
}

func (f *fourier) cell() cell { return cell{f.next(), f.next()} }

func move(from, to cell) {
	VMOVUPS(from.re, to.re)
	VMOVUPS(from.im, to.im)
}

func (f *fourier) plus(x, y, to cell) {
	f.add(y.re, x.re, to.re)
	f.add(y.im, x.im, to.im)
}

func (f *fourier) minus(x, y, to cell) {
	f.sub(y.re, x.re, to.re)
	f.sub(y.im, x.im, to.im)
}

// sumAndGap sets sum to x + y and gap to x - y, of two cells in memory.
func (f *fourier) sumAndGap(x, y Mem, sum, gap cell) {
	move(cellAt(x), gap)
	move(cellAt(y), f.result)
	f.plus(gap, f.result, sum)
	f.minus(gap, f.result, gap)
}

// times sets f.result to x times the pair of floats at twiddle.
func (f *fourier) times(x cell, twiddle Mem) {
	f.broadcast(twiddle, f.factor.re)
	f.broadcast(twiddle.Offset(f.size), f.factor.im)
	f.mul(x.re, f.factor.re, f.result.re)
	f.mul(x.im, f.factor.re, f.result.im)
	f.subtractProduct(x.im, f.factor.im, f.result.re)
	f.addProduct(x.re, f.factor.im, f.result.im)
}

func (f *fourier) storeTimes(x cell, twiddle, to Mem) {
	f.times(x, twiddle)
	move(f.result, cellAt(to))
}

// loops are the registers of the two loops of a routine. The strides are in bytes.
type loops struct {
	dst, src, twiddles, run, apart reg.GPVirtual
	count, left                    Mem
}

func (f *fourier) begin() loops {
	l := loops{dst: word(f.arg["dst"]), src: word(f.arg["src"]), twiddles: word(f.arg["twiddles"]), run: word(f.arg["run"])}
	SHLQ(Imm(cellShift), l.run)
	l.apart, l.count, l.left = word(f.arg["count"]), AllocLocal(8), AllocLocal(8)
	MOVQ(l.apart, l.count)
	IMULQ(l.run, l.apart)
	return l
}

// repeat calls body for each cell of each run, and afterRun once dst and src have passed a run.
func (l loops) repeat(body, afterRun func()) {
	Label("run")
	MOVQ(l.run, l.left)
	Label("cell")
	body()
	ADDQ(Imm(cellBytes), l.src)
	ADDQ(Imm(cellBytes), l.dst)
	SUBQ(Imm(cellBytes), l.left)
	JNZ(LabelRef("cell"))
	afterRun()
	DECQ(l.count)
	JNZ(LabelRef("run"))
	VZEROUPPER()
	RET()
}

func indexed(base, index reg.Register, scale uint8) Mem {
	return Mem{Base: base, Index: index, Scale: scale}
}

func (f *fourier) radix2() {
	l, sum, gap := f.begin(), f.cell(), f.cell()
	l.repeat(func() {
		f.sumAndGap(Mem{Base: l.src}, indexed(l.src, l.apart, 1), sum, gap)
		move(sum, cellAt(Mem{Base: l.dst}))
		f.storeTimes(gap, Mem{Base: l.twiddles}, indexed(l.dst, l.run, 1))
	}, func() {
		ADDQ(l.run, l.dst)
		ADDQ(Imm(uint64(2*f.size)), l.twiddles)
	})
}

func (f *fourier) radix4() {
	l, run3, apart3 := f.begin(), GP64(), GP64()
	LEAQ(indexed(l.run, l.run, 2), run3)
	LEAQ(indexed(l.apart, l.apart, 2), apart3)
	evenSum, evenGap, oddSum, oddGap, sign := f.cell(), f.cell(), f.cell(), f.cell(), f.next()
	f.broadcast(Mem{Base: word(f.arg["roots"]), Disp: 3 * f.size}, sign)
	twiddle := func(k int) Mem { return Mem{Base: l.twiddles, Disp: (k - 1) * 2 * f.size} }
	l.repeat(func() {
		f.sumAndGap(Mem{Base: l.src}, indexed(l.src, l.apart, 2), evenSum, evenGap)
		f.sumAndGap(indexed(l.src, l.apart, 1), indexed(l.src, apart3, 1), oddSum, oddGap)
		f.plus(evenSum, oddSum, f.result)
		move(f.result, cellAt(Mem{Base: l.dst}))
		f.minus(evenSum, oddSum, evenSum)
		f.storeTimes(evenSum, twiddle(2), indexed(l.dst, l.run, 2))
		move(evenGap, evenSum)
		f.subtractProduct(sign, oddGap.im, evenSum.re)
		f.addProduct(sign, oddGap.re, evenSum.im)
		f.storeTimes(evenSum, twiddle(1), indexed(l.dst, l.run, 1))
		f.addProduct(sign, oddGap.im, evenGap.re)
		f.subtractProduct(sign, oddGap.re, evenGap.im)
		f.storeTimes(evenGap, twiddle(3), indexed(l.dst, run3, 1))
	}, func() {
		ADDQ(run3, l.dst)
		ADDQ(Imm(uint64(6*f.size)), l.twiddles)
	})
}

// oddRadix walks in from both ends at once, as input j goes with input radix-j, and likewise the outputs.
func (f *fourier) oddRadix() {
	l, pairBytes := f.begin(), uint64(2*f.size)
	sumsAndGaps := AllocLocal(maxRadix / 2 * 2 * cellBytes)
	lastInput, lastOutput, rootBytes, end := AllocLocal(8), AllocLocal(8), AllocLocal(8), AllocLocal(8)
	low, high, at, step, power, roots := GP64(), GP64(), GP64(), GP64(), GP64(), word(f.arg["roots"])
	timesRadix := func(stride Op, less uint64, to Mem) {
		MOVQ(f.arg["radix"], at)
		SUBQ(Imm(less), at)
		IMULQ(stride, at)
		MOVQ(at, to)
	}
	timesRadix(l.apart, 1, lastInput)
	timesRadix(l.run, 1, lastOutput)
	timesRadix(word(U32(pairBytes)), 0, rootBytes)
	first, even, odd, other := f.cell(), f.cell(), f.cell(), f.cell()
	l.repeat(func() {
		move(cellAt(Mem{Base: l.src}), first)
		move(first, other)
		LEAQ(indexed(l.src, l.apart, 1), low)
		MOVQ(l.src, high)
		ADDQ(lastInput, high)
		LEAQ(sumsAndGaps, at)
		Label("input")
		f.sumAndGap(Mem{Base: low}, Mem{Base: high}, even, odd)
		f.plus(other, even, other)
		move(even, cellAt(Mem{Base: at}))
		move(odd, cellAt(Mem{Base: at, Disp: cellBytes}))
		ADDQ(U32(2*cellBytes), at)
		ADDQ(l.apart, low)
		SUBQ(l.apart, high)
		CMPQ(low, high)
		JCS(LabelRef("input"))
		MOVQ(at, end)
		move(other, cellAt(Mem{Base: l.dst}))

		LEAQ(indexed(l.dst, l.run, 1), low)
		MOVQ(l.dst, high)
		ADDQ(lastOutput, high)
		MOVQ(U32(pairBytes), step)
		Label("output")
		move(first, even)
		VXORPS(odd.re, odd.re, odd.re)
		VXORPS(odd.im, odd.im, odd.im)
		LEAQ(sumsAndGaps, at)
		MOVQ(step, power)
		Label("term")
		f.broadcast(indexed(roots, power, 1), f.factor.re)
		f.broadcast(indexed(roots, power, 1).Offset(f.size), f.factor.im)
		sum, gap := cellAt(Mem{Base: at}), cellAt(Mem{Base: at, Disp: cellBytes})
		f.addProduct(sum.re, f.factor.re, even.re)
		f.addProduct(sum.im, f.factor.re, even.im)
		f.subtractProduct(gap.im, f.factor.im, odd.re)
		f.addProduct(gap.re, f.factor.im, odd.im)
		ADDQ(step, power)
		CMPQ(power, rootBytes)
		JCS(LabelRef("reduced"))
		SUBQ(rootBytes, power)
		Label("reduced")
		ADDQ(U32(2*cellBytes), at)
		CMPQ(at, end)
		JCS(LabelRef("term"))

		f.plus(even, odd, other)
		f.storeTimes(other, indexed(l.twiddles, step, 1).Offset(-int(pairBytes)), Mem{Base: low})
		MOVQ(rootBytes, power)
		SUBQ(step, power)
		f.minus(even, odd, other)
		f.storeTimes(other, indexed(l.twiddles, power, 1).Offset(-int(pairBytes)), Mem{Base: high})
		ADDQ(Imm(pairBytes), step)
		ADDQ(l.run, low)
		SUBQ(l.run, high)
		CMPQ(low, high)
		JCS(LabelRef("output"))
	}, func() {
		ADDQ(lastOutput, l.dst)
		ADDQ(rootBytes, l.twiddles)
		SUBQ(Imm(pairBytes), l.twiddles)
	})
}

func (f *fourier) untangle() {
	l, mirror := f.begin(), word(f.arg["mirror"])
	sum, gap, scale := f.cell(), f.cell(), f.next()
	f.broadcast(Mem{Base: word(f.arg["scale"])}, scale)
	l.repeat(func() {
		f.sumAndGap(Mem{Base: l.src}, Mem{Base: mirror}, sum, gap)
		Comment("Taking the conjugate exchanges the imaginary parts of the sum and the gap.")
		f.times(cell{gap.re, sum.im}, Mem{Base: l.twiddles})
		f.addProduct(sum.re, scale, f.result.re)
		f.addProduct(gap.im, scale, f.result.im)
		move(f.result, cellAt(Mem{Base: l.dst}))
		ADDQ(Imm(cellBytes), mirror)
	}, func() {
		SUBQ(l.run, mirror)
		SUBQ(l.run, mirror)
		ADDQ(Imm(uint64(2*f.size)), l.twiddles)
	})
}
