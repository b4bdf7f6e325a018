package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

// network is a bitonic sort in registers. While it runs, element i is in lane i/len(rows) of rows[i%len(rows)],
// so the steps between near neighbours, which are most of them, compare whole registers and move no lane.
type network struct {
	word
	rows, free []reg.Register
	spare      [2]reg.Register
	count      reg.GPVirtual // of the elements
}

// network sorts more words than half of some vectors hold, and no more than all do.
func (w word) network(vectors int) {
	set, registers, spec := "AVX2", 16, reg.S256
	if w.hasMasks() {
		set, registers, spec = "AVX512", 32, reg.S512
	}
	dst, src, count := w.function(fmt.Sprintf("sort%dx%d%s", w.size, vectors, set), "", "")
	n := &network{word: w, count: count}
	for i := range registers {
		n.free = append(n.free, reg.Vector.Lookup(reg.Index(i), spec))
	}
	n.spare = [2]reg.Register{n.take(), n.take()}
	at := func(base reg.Register, i int) Mem { return Mem{Base: base, Disp: w.size * w.lanes * i} }
	for i := range vectors {
		if n.rows = append(n.rows, n.take()); i < vectors/2 {
			w.move(at(src, i), n.rows[i])
		} else {
			n.loadPart(at(src, i), i)
		}
	}
	for size := 2; size <= vectors*w.lanes; size *= 2 {
		n.step(size-1, size/2) // the halves are compared back to front, so that every comparison goes one way
		for gap := size / 4; gap > 0; gap /= 2 {
			n.step(gap, gap)
		}
	}
	for rounds := vectors; rounds > 1; rounds /= 2 {
		n.interleave()
	}
	for i, row := range n.rows {
		switch {
		case i < vectors/2:
			w.move(row, at(dst, i))
		case w.hasMasks():
			w.move(row, n.within(i), at(dst, i))
		default:
			VPMASKMOVD(row, n.within(i), at(dst, i))
		}
	}
	VZEROUPPER()
	RET()
}

// within returns a mask of the lanes of a row that lie within the array.
func (n *network) within(row int) reg.Register {
	left, zero := GP64(), GP64()
	XORQ(zero, zero)
	MOVQ(n.count, left)
	SUBQ(U32(row*n.lanes), left)
	if !n.hasMasks() {
		mask := spreadInto(n.spare[0].(reg.VecPhysical), left)
		VPCMPGTD(n.constant(func(lane int) int { return lane }), mask, mask)
		return mask
	}
	CMOVQLT(zero, left)
	firstLanes(left, reg.K1)
	return reg.K1
}

// loadPart fills the lanes past the end of the array with the greatest word.
func (n *network) loadPart(from Mem, i int) {
	row, mask := n.rows[i], n.within(i)
	if n.hasMasks() {
		VPTERNLOGD(Imm(0xff), row, row, row)
		n.move(from, mask, row)
		return
	}
	VPMASKMOVD(from, mask, row)
	VPCMPEQD(n.spare[1], n.spare[1], n.spare[1])
	VPXOR(n.spare[1], mask, mask)
	VPOR(mask, row, row)
}

func (n *network) take() (r reg.Register) {
	r, n.free = n.free[0], n.free[1:]
	return r
}

func (n *network) replace(row int, with reg.Register) {
	n.free, n.rows[row] = append(n.free, n.rows[row]), with
}

// step compares each element i with element i^flip. The one whose number has the bit upper gets the greater.
func (n *network) step(flip, upper int) {
	count := len(n.rows)
	if flip < count {
		for i := range n.rows {
			if i&upper == 0 {
				lower := n.take()
				n.least(n.rows[i], n.rows[i^flip], lower)
				n.most(n.rows[i], n.rows[i^flip], n.rows[i^flip])
				n.replace(i, lower)
			}
		}
		return
	}
	n.move(n.constant(func(lane int) int { return lane ^ flip/count }), n.spare[0])
	bits := 0
	for lane := range n.lanes {
		bits |= min(lane&(upper/count), 1) << lane
	}
	if n.hasMasks() {
		mask := GP32()
		MOVL(U32(bits), mask)
		KMOVW(mask, reg.K1)
	}
	for i := range n.rows {
		j := i ^ flip%count
		if j < i {
			continue
		}
		pair := [][2]int{{i, j}, {j, i}}[:1+min(j-i, 1)]
		var partners []reg.Register
		for _, rows := range pair {
			partners = append(partners, n.take())
			if lanes := flip / count; lanes < 4 && !n.hasMasks() { // that is quicker where it will do
				VPSHUFD(Imm(uint64(0b11100100^lanes*0b01010101)), n.rows[rows[1]], partners[len(partners)-1])
			} else {
				n.permute(n.rows[rows[1]], n.spare[0], partners[len(partners)-1])
			}
		}
		for k, rows := range pair {
			result := n.take()
			n.least(n.rows[rows[0]], partners[k], result)
			if n.hasMasks() {
				n.most(n.rows[rows[0]], partners[k], reg.K1, result)
			} else {
				n.most(n.rows[rows[0]], partners[k], partners[k])
				VPBLENDD(Imm(uint64(bits)), partners[k], result, result)
			}
			n.replace(rows[0], result)
		}
		n.free = append(n.free, partners...)
	}
}

// interleave riffles the first half of the rows with the second. Doing so once for each bit of a row's number puts the elements in order.
func (n *network) interleave() {
	half := len(n.rows) / 2
	for i := 0; i < 2 && n.hasMasks(); i++ {
		n.move(n.constant(func(lane int) int { return i*n.lanes/2 + lane/2 + lane%2*n.lanes }), n.spare[i])
	}
	var rows []reg.Register
	for i, first := range n.rows[:half] {
		second := n.take()
		if n.hasMasks() {
			n.move(first, second)
			n.permuteTwo(n.rows[half+i], n.spare[0], first)
			n.permuteTwo(n.rows[half+i], n.spare[1], second)
		} else {
			VPUNPCKLDQ(n.rows[half+i], first, n.spare[0])
			VPUNPCKHDQ(n.rows[half+i], first, n.spare[1])
			VPERM2I128(Imm(0x20), n.spare[1], n.spare[0], first)
			VPERM2I128(Imm(0x31), n.spare[1], n.spare[0], second)
		}
		rows, n.free = append(rows, first, second), append(n.free, n.rows[half+i])
	}
	n.rows = rows
}

var constants = map[string]Mem{}

// constant returns a vector in memory.
func (w word) constant(ofLane func(int) int) Mem {
	var lanes []int
	for lane := range w.lanes {
		lanes = append(lanes, ofLane(lane))
	}
	key := fmt.Sprint(w.size, lanes)
	if _, ok := constants[key]; !ok {
		constants[key] = GLOBL(fmt.Sprint("lanes", len(constants)), RODATA|NOPTR)
		for lane, value := range lanes {
			DATA(lane*w.size, map[int]Constant{4: U32(value), 8: U64(value)}[w.size])
		}
	}
	return constants[key]
}
