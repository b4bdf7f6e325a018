package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

// mover writes a routine that loads signals into cells, or stores them from there.
type mover struct {
	element
	loads bool
	arg   map[string]Mem
}

func cellKernels(e element) {
	for _, direction := range []string{"load", "store"} {
		start := func(name string) mover {
			return mover{e, direction == "load", function(direction+name+e.name+"AVX2", "cells", "signals", "pointBytes", "stride", "points", "count")}
		}
		start("Rows").rows()
		start("Columns").columns()
	}
}

// rows transposes one square of floats after another, of as many signals as a cell has lanes.
func (m mover) rows() {
	lanes, v := cellVector/m.size, vectors{bytes: cellVector}
	var square, spare []reg.VecPhysical
	for range lanes {
		square, spare = append(square, v.next()), append(spare, v.next())
	}
	cells, signals, left := word(m.arg["cells"]), word(m.arg["signals"]), word(m.arg["points"])
	pointBytes, stride := word(m.arg["pointBytes"]), word(m.arg["stride"])
	eachCellVector := func(visit func(Mem, int)) {
		for i := range lanes {
			if visit(Mem{Base: cells, Disp: i % 2 * cellVector}, i); i%2 == 1 {
				ADDQ(pointBytes, cells)
			}
		}
	}
	eachSignal := func(visit func(Mem, int)) {
		row := word(signals)
		for i := range lanes {
			visit(Mem{Base: row}, i)
			ADDQ(stride, row)
		}
		ADDQ(Imm(cellVector), signals)
	}
	from, to := eachCellVector, eachSignal
	if m.loads {
		from, to = to, from
	}
	Label("square")
	from(func(at Mem, i int) { VMOVUPS(at, square[i]) })
	result := m.transpose(square, spare)
	to(func(at Mem, i int) { VMOVUPS(result[i], at) })
	SUBQ(Imm(uint64(lanes/2)), left)
	JG(LabelRef("square"))
	VZEROUPPER()
	RET()
}

// transpose works within the halves of the vectors, and then exchanges those. It returns a or b.
func (m mover) transpose(a, b []reg.VecPhysical) []reg.VecPhysical {
	half, gap := len(a)/2, 1
	if m.size == 4 {
		for i := 0; i < len(a); i += 2 {
			VUNPCKLPS(a[i+1], a[i], b[i])
			VUNPCKHPS(a[i+1], a[i], b[i+1])
		}
		a, b, gap = b, a, 2
	}
	for i := 0; i < len(a); i += 2 {
		first := i/half*half + i%half/2
		VUNPCKLPD(a[first+gap], a[first], b[i])
		VUNPCKHPD(a[first+gap], a[first], b[i+1])
	}
	for i := range half {
		VPERM2F128(Imm(0x20), b[half+i], b[i], a[i])
		VPERM2F128(Imm(0x31), b[half+i], b[i], a[half+i])
	}
	return a
}

// columns parts the real and the imaginary parts of signals that lie side by side, or joins them, for count cells of each point.
func (m mover) columns() {
	const middleSwapped = 0b11011000
	cells, signals, points := word(m.arg["cells"]), word(m.arg["signals"]), word(m.arg["points"])
	x, y, first, second, at := reg.Y0, reg.Y1, reg.Y2, reg.Y3, GP64()
	from, to := Mem{Base: cells, Index: at, Scale: 1}, Mem{Base: signals, Index: at, Scale: 1}
	if m.loads {
		from, to = to, from
	}
	end := word(m.arg["count"])
	SHLQ(Imm(cellShift), end)
	Label("point")
	XORQ(at, at)
	Label("cell")
	move(cellAt(from), cell{x, y})
	if !m.loads {
		VPERMPD(Imm(middleSwapped), x, x)
		VPERMPD(Imm(middleSwapped), y, y)
	}
	switch {
	case m.size == 8:
		VUNPCKLPD(y, x, first)
		VUNPCKHPD(y, x, second)
	case m.loads:
		VSHUFPS(Imm(0x88), y, x, first)
		VSHUFPS(Imm(0xdd), y, x, second)
	default:
		VUNPCKLPS(y, x, first)
		VUNPCKHPS(y, x, second)
	}
	if m.loads {
		VPERMPD(Imm(middleSwapped), first, first)
		VPERMPD(Imm(middleSwapped), second, second)
	}
	move(cell{first, second}, cellAt(to))
	ADDQ(Imm(cellBytes), at)
	CMPQ(at, end)
	JB(LabelRef("cell"))
	ADDQ(m.arg["pointBytes"], cells)
	ADDQ(m.arg["stride"], signals)
	DECQ(points)
	JNZ(LabelRef("point"))
	VZEROUPPER()
	RET()
}
