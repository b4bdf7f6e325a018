package jit

import (
	"encoding/binary"
	"slices"
)

// neon assembles a loop for arm64.
//
// On entry R0 points to the arrays, R1 to the parameters and R2 to the spills. R3 counts the elements.
// R4 is where the last turn starts.
type neon struct {
	width     int
	code      []uint32
	constants [][16]byte
	// These are places in the code: the loads of constants, and the start of the loop.
	references []int
	start      int
	arrays     []int // those that have a register, from firstArray on
}

const (
	arraysBase, parametersBase, spillsBase, counter, limit = 0, 1, 2, 3, 4
	firstArray, endOfArrays, address                       = 5, 16, 16
	neonScratch                                            = 31
)

func newNEON(width int) assembler { return &neon{width: width} }

func (*neon) vectorBytes() int { return 16 }

func (*neon) registers() int { return neonScratch }

// put writes an instruction with its three registers in their usual places.
func (a *neon) put(code, d, n, m int) { a.code = append(a.code, uint32(code|d|n<<5|m<<16)) }

func (a *neon) loadPointer(to, array int) { a.put(0xf9400000|array<<10, to, arraysBase, 0) }

func (a *neon) begin(arrays []int) {
	for _, array := range arrays {
		if !slices.Contains(a.arrays, array) && firstArray+len(a.arrays) < endOfArrays {
			a.loadPointer(firstArray+len(a.arrays), array)
			a.arrays = append(a.arrays, array)
		}
	}
	a.start = len(a.code)
}

// access loads or stores the current elements of an array.
func (a *neon) access(n node, r int) {
	base := address
	if i := slices.Index(a.arrays, int(n.bits)); i >= 0 {
		base = firstArray + i
	} else {
		a.loadPointer(address, int(n.bits))
	}
	a.put(0x8b000000|log2(n.size*max(int(n.fan), 1))<<10, address, base, counter) // add, shifted
	store := map[int]int{2: 0x7d000000, 4: 0xbd000000, 8: 0xfd000000, 16: 0x3d800000}[16*n.size/a.width]
	a.put(store|toBit(n.op == opLoad)<<22|int(n.vector)<<10, r, address, 0)
}

func (a *neon) spill(slot, r int)  { a.put(0x3d800000|slot<<10, r, spillsBase, 0) }
func (a *neon) reload(r, slot int) { a.put(0x3dc00000|slot<<10, r, spillsBase, 0) }

func (a *neon) finish(step int) (code []byte) {
	const offsetBits = 1<<19 - 1
	add, compare := 0x91000000|step<<10, 0xeb00001f
	repeatUnlessPast := func() {
		a.put(compare, 0, counter, limit)
		a.put(0x5400000d|(a.start-len(a.code))&offsetBits<<5, 0, 0, 0) // branch if at most
	}
	a.put(add, counter, counter, 0)
	repeatUnlessPast()
	// If elements are left, the last turn overlaps the one before it.
	a.put(add, address, limit, 0)
	a.put(compare, 0, counter, address)
	a.put(0x9a80b000, counter, limit, counter) // select if less
	repeatUnlessPast()
	a.put(0xd65f03c0, 0, 0, 0) // return
	for len(a.code)%4 != 0 {
		a.put(0, 0, 0, 0)
	}
	for _, at := range a.references {
		a.code[at] += uint32(len(a.code)-at) << 5
	}
	for _, word := range a.code {
		code = binary.LittleEndian.AppendUint32(code, word)
	}
	for _, c := range a.constants {
		code = append(code, c[:]...)
	}
	return code
}

// neonCodes has the instructions for the least size: bytes for integers, and float32.
var neonCodes = [vectorOps]int{
	opAnd: 0x4e201c00, opAndNot: 0x4e601c00, opOr: 0x4ea01c00, opXor: 0x6e201c00,
	opAdd: 0x4e208400, opSubtract: 0x6e208400, opMultiply: 0x4e209c00, opEqual: 0x6e208c00, opGreater: 0x4e203400, opShiftLeftBy: 0x6e204400,
	opShiftLeft: 0x4f005400, opShiftRight: 0x6f000400, opShiftArithmetic: 0x4f000400,
	opFloatAdd: 0x4e20d400, opFloatSubtract: 0x4ea0d400, opFloatMultiply: 0x6e20dc00, opFloatDivide: 0x6e20fc00, opFused: 0x4e20cc00,
	opSqrt: 0x6ea1f800, opFloatEqual: 0x4e20e400, opFloatLess: 0x6ea0e400, opFloatLessEqual: 0x6e20e400,
	opIntToFloat: 0x4e21d800, opFloatToInt: 0x4ea1b800,
}

func (a *neon) move(dst, src int) {
	if dst != src {
		a.put(neonCodes[opOr], dst, src, src)
	}
}

// narrow keeps the low half of each element of twice some size, and extend is the reverse.
func (a *neon) narrow(size, dst, x int) { a.put(0x0e212800|log2(size)<<22, dst, x, 0) }
func (a *neon) extend(size, dst, x int) { a.put(0x2f00a400|8*size<<16, dst, x, 0) }

func (a *neon) instruction(n node, dst int, args [3]int) {
	x, y := args[0], args[1]
	code, integers, floats := neonCodes[n.op], log2(n.size)<<22, toBit(n.size == 8)<<22
	switch n.op {
	case opConstant, opParameter, opLoad, opStore:
		a.transfer(n, dst, x)
	case opAnd, opAndNot, opOr, opXor:
		a.put(code, dst, x, y)
	case opSelect:
		a.choose(dst, x, y, args[2])
	case opUnzip:
		a.put(0x4e001800|int(n.bits)<<14|integers, dst, x, y)
	case opAdd, opSubtract, opMultiply, opEqual, opGreater, opShiftLeftBy:
		a.put(code|integers, dst, x, y)
	case opShiftRightBy:
		a.put(0x6e20b800|integers, neonScratch, y, 0) // negate
		a.put(neonCodes[opShiftLeftBy]|integers, dst, x, neonScratch)
	case opShiftLeft:
		a.put(code|(8*n.size+int(n.bits))<<16, dst, x, 0)
	case opShiftRight, opShiftArithmetic:
		a.put(code|(16*n.size-int(n.bits))<<16, dst, x, 0)
	case opMultiplyWide:
		a.narrow(4, neonScratch, y)
		a.narrow(4, dst, x)
		a.put(0x2ea0c000, dst, dst, neonScratch)
	case opFused:
		a.fused(code|floats, dst, x, y, args[2])
	case opFloatLess, opFloatLessEqual: // the instructions are for greater
		a.put(code|floats, dst, y, x)
	case opRound:
		a.put([]int{toNearest: 0x4e218800, downwards: 0x4e219800, upwards: 0x4ea18800, towardsZero: 0x4ea19800}[n.bits]|floats, dst, x, 0)
	case opWiden, opFromHalf:
		a.narrow(n.size/2, dst, x)
		a.put(0x0e217800|floats, dst, dst, 0)
	case opNarrow, opToHalf:
		a.put(0x0e216800|floats, dst, x, 0)
		a.extend(n.size/2, dst, dst)
	case opRepeatLow:
		a.put(0x4e802800, dst, x, x)
	default:
		a.put(code|floats, dst, x, y)
	}
}

// transfer encodes the operations that reach outside the vector registers.
func (a *neon) transfer(n node, dst, x int) {
	switch n.op {
	case opConstant:
		data := [16]byte(slices.Repeat(binary.LittleEndian.AppendUint64(nil, n.bits)[:n.size], 16/n.size))
		if !slices.Contains(a.constants, data) {
			a.constants = append(a.constants, data)
		}
		a.references = append(a.references, len(a.code))
		a.put(0x9c000000|4*slices.Index(a.constants, data)<<5, dst, 0, 0)
	case opParameter:
		a.put(0x91000000|8*int(n.bits)<<10, address, parametersBase, 0) // add
		a.put(0x4d40c000|log2(n.size)<<10, dst, address, 0)
	case opLoad:
		a.access(n, dst)
		for size := n.size; size < a.width; size *= 2 {
			a.extend(size, dst, dst)
		}
	default:
		for size := a.width / 2; size >= n.size; size /= 2 {
			a.narrow(size, neonScratch, x)
			x = neonScratch
		}
		a.access(n, x)
	}
}

func (a *neon) choose(dst, mask, yes, no int) {
	const bsl, bit, bif = 0x6e601c00, 0x6ea01c00, 0x6ee01c00
	switch dst {
	case yes:
		a.put(bif, dst, no, mask)
	case no:
		a.put(bit, dst, yes, mask)
	default:
		a.move(dst, mask)
		a.put(bsl, dst, yes, no)
	}
}

func (a *neon) fused(code, dst, x, y, z int) {
	sum := dst
	if dst != z && (dst == x || dst == y) {
		sum = neonScratch
	}
	a.move(sum, z)
	a.put(code, sum, x, y)
	a.move(dst, sum)
}
