package jit

import (
	"encoding/binary"
	"slices"
)

// x86 assembles a loop for AVX2 with FMA and F16C, which came before it, or for AVX-512 with its F, BW, DQ and VL parts.
//
// On entry DI points to the arrays, SI to the parameters and DX to the spills. CX counts the elements.
// BX is where the last turn starts.
type x86 struct {
	width int
	wide  bool // AVX-512

	code      []byte
	constants []byte
	// These are places in the code: the displacements of constants, and the start of the loop.
	references []int
	start      int
	arrays     []int    // those that have a register of arrayRegisters
	prefetched [][2]int // each an array, and a cache line of what a turn of the loop takes from it
}

const ax, cx, dx, bx, si, di = 0, 1, 2, 3, 6, 7

// Go keeps its goroutine in R14.
var arrayRegisters = []int{8, 9, 10, 11, 12, 13, 15, si}

// A stream is prefetched this many bytes ahead, since the processor's own prefetcher stops at the end of a page.
const prefetchDistance = 2048

func newAVX2(width int) assembler { return &x86{width: width} }

func newAVX512(width int) assembler {
	if maxVectorBytes/width > Lanes {
		return nil
	}
	return &x86{width: width, wide: true}
}

func (a *x86) vectorBytes() int { return 32 << toBit(a.wide) }

func (a *x86) registers() int { return 16<<toBit(a.wide) - 1 }

// scratch is the register that an instruction may use for itself.
func (a *x86) scratch() int { return a.registers() }

// operand is a register, or memory at base + CX*scale + offset. A base of pool means the constants, and a scale of 0 no index.
type operand struct {
	isMemory            bool
	base, scale, offset int
}

const pool = -1

func register(r int) operand { return operand{base: r} }

func memory(base, offset int) operand { return operand{isMemory: true, base: base, offset: offset} }

// opcode is an instruction of the VEX and EVEX encodings: its implied prefix, its map, its byte and its W bit.
type opcode struct{ prefix, space, code, w int }

const (
	plain, p66, pF3     = 0, 1, 2
	map0F, map38, map3A = 1, 2, 3
	xmm, ymm, zmm, full = 0, 1, 2, 3 // lengths
)

// encode writes one instruction. reg and other are the registers of its ModRM byte and of its prefix.
func (a *x86) encode(o opcode, length, reg, other int, rm operand, immediate ...byte) {
	if length == full {
		length = ymm + toBit(a.wide)
	}
	base := max(rm.base, 0)
	extensions := ^(reg>>3&1<<7 | base>>4&1<<6 | base>>3&1<<5) & 0xe0
	if a.wide {
		a.bytes(0x62, extensions|^reg&16|o.space, o.w<<7|^other&15<<3|4|o.prefix, length<<5|^other&16>>1, o.code)
	} else {
		a.bytes(0xc4, extensions|o.space, o.w<<7|^other&15<<3|length<<2|o.prefix, o.code)
	}
	a.address(reg, rm, len(immediate))
	a.code = append(a.code, immediate...)
}

// address writes a ModRM byte and what follows it. Some more bytes end the instruction.
func (a *x86) address(reg int, rm operand, more int) {
	field := reg & 7 << 3
	switch {
	case !rm.isMemory:
		a.bytes(0xc0 | field | rm.base&7)
		return
	case rm.base == pool:
		a.bytes(field | 5)
		a.references = append(a.references, len(a.code))
		rm.offset -= len(a.code) + 4 + more
	case rm.scale > 0:
		a.bytes(0x80|field|4, log2(rm.scale)<<6|cx<<3|rm.base&7)
	default:
		a.bytes(0x80 | field | rm.base&7)
	}
	a.word(rm.offset)
}

func (a *x86) bytes(values ...int) {
	for _, v := range values {
		a.code = append(a.code, byte(v))
	}
}

func (a *x86) word(v int) { a.code = binary.LittleEndian.AppendUint32(a.code, uint32(v)) }

func (a *x86) constant(data []byte) operand {
	for at := 0; at < len(a.constants); at += len(data) {
		if slices.Equal(a.constants[at:][:len(data)], data) {
			return memory(pool, at)
		}
	}
	a.constants = append(a.constants, data...)
	return memory(pool, len(a.constants)-len(data))
}

func (a *x86) loadPointer(to, array int) {
	a.bytes(0x48|to>>3<<2, 0x8b)
	a.address(to, memory(di, 8*array), 0)
}

func (a *x86) begin(arrays []int) {
	for _, array := range arrays {
		if !slices.Contains(a.arrays, array) && len(a.arrays) < len(arrayRegisters) {
			a.loadPointer(arrayRegisters[len(a.arrays)], array)
			a.arrays = append(a.arrays, array)
		}
	}
	const nop = 0x90
	for len(a.code)%16 != 0 {
		a.bytes(nop)
	}
	a.start = len(a.code)
}

// element returns where the current elements of a load or a store are.
func (a *x86) element(n node) operand {
	at, array := operand{isMemory: true, base: ax, scale: n.size, offset: int(n.vector) * n.size * a.vectorBytes() / a.width}, int(n.bits)
	switch i := slices.Index(a.arrays, array); {
	case n.fan > 1:
		a.bytes(0x48, 0x6b, 0xc0|ax<<3|cx, int(n.fan)*n.size) // multiply
		a.bytes(0x48, 0x03)                                   // add
		a.address(ax, memory(di, 8*array), 0)
		at.scale = 0
	case i >= 0:
		at.base = arrayRegisters[i]
	default:
		a.loadPointer(ax, array)
	}
	if line := [2]int{array, at.offset / maxVectorBytes}; !slices.Contains(a.prefetched, line) {
		a.prefetched = append(a.prefetched, line)
		a.bytes(0x40|at.base>>3, 0x0f, 0x18)
		a.address(1, operand{true, at.base, at.scale, at.offset + prefetchDistance}, 0)
	}
	return at
}

func (a *x86) finish(step int) []byte {
	repeatUnlessPast := func() {
		a.bytes(0x48, 0x39, 0xc0|bx<<3|cx) // compare
		a.bytes(0x0f, 0x8e)                // jump if at most
		a.word(a.start - len(a.code) - 4)
	}
	a.bytes(0x48, 0x83, 0xc0|cx, step) // add
	repeatUnlessPast()
	// If elements are left, the last turn overlaps the one before it.
	a.bytes(0x48, 0x8d, 0x40|ax<<3|bx, step) // the end
	a.bytes(0x48, 0x39, 0xc0|ax<<3|cx)       // compare
	a.bytes(0x48, 0x0f, 0x4c, 0xc0|cx<<3|bx) // move if less
	repeatUnlessPast()
	a.bytes(0xc5, 0xf8, 0x77, 0xc3) // vzeroupper and return
	for len(a.code)%maxVectorBytes != 0 {
		a.bytes(0)
	}
	for _, at := range a.references {
		binary.LittleEndian.PutUint32(a.code[at:], binary.LittleEndian.Uint32(a.code[at:])+uint32(len(a.code)))
	}
	return append(a.code, a.constants...)
}

var (
	moveIn  = opcode{pF3, map0F, 0x6f, 0}
	moveOut = opcode{pF3, map0F, 0x7f, 0}
	// The bytes of some operations for elements of 1, 2, 4 and 8 bytes. One of two bytes is in the second map.
	integerCodes = [vectorOps][4]int{
		opAnd: {0xdb, 0xdb, 0xdb, 0xdb}, opOr: {0xeb, 0xeb, 0xeb, 0xeb}, opXor: {0xef, 0xef, 0xef, 0xef}, opAndNot: {0xdf, 0xdf, 0xdf, 0xdf},
		opAdd: {0xfc, 0xfd, 0xfe, 0xd4}, opSubtract: {0xf8, 0xf9, 0xfa, 0xfb}, opMultiply: {1: 0xd5, 2: 0x3840}, opMultiplyWide: {3: 0xf4},
		opEqual: {0x74, 0x75, 0x76, 0x3829}, opGreater: {0x64, 0x65, 0x66, 0x3837},
		opShiftLeft: {1: 0x71, 2: 0x72, 3: 0x73}, opShiftRight: {1: 0x71, 2: 0x72, 3: 0x73}, opShiftArithmetic: {1: 0x71, 2: 0x72},
		opShiftLeftBy: {2: 0x3847, 3: 0x3847}, opShiftRightBy: {2: 0x3845, 3: 0x3845}, opParameter: {0x3878, 0x3879, 0x3858, 0x3859},
	}
	floatCodes = [vectorOps]int{
		opFloatAdd: 0x58, opFloatMultiply: 0x59, opFloatSubtract: 0x5c, opFloatDivide: 0x5e, opSqrt: 0x51,
		opFloatEqual: 0xc2, opFloatLess: 0xc2, opFloatLessEqual: 0xc2,
	}
	// variants tells apart the operations that share a byte: by the reg field for shifts, and by an immediate for comparisons.
	variants = [vectorOps]int{opShiftLeft: 6, opShiftRight: 2, opShiftArithmetic: 4, opFloatLess: 0x11, opFloatLessEqual: 0x12}
)

func (a *x86) opcodeOf(n node) opcode {
	w := toBit(n.size == 8 && (a.wide || n.op == opShiftLeftBy || n.op == opShiftRightBy))
	if floatCodes[n.op] != 0 {
		return opcode{toBit(n.size == 8), map0F, floatCodes[n.op], w}
	}
	code := integerCodes[n.op][log2(n.size)]
	return opcode{p66, map0F + toBit(code > 0xff), code & 0xff, w}
}

func (a *x86) spill(slot, r int)  { a.encode(moveOut, full, r, 0, memory(dx, slot*a.vectorBytes())) }
func (a *x86) reload(r, slot int) { a.encode(moveIn, full, r, 0, memory(dx, slot*a.vectorBytes())) }

func (a *x86) move(dst, src int) {
	if dst != src {
		a.encode(moveIn, full, dst, 0, register(src))
	}
}

func (a *x86) instruction(n node, dst int, args [3]int) {
	x, y, z := args[0], args[1], args[2]
	switch n.op {
	case opConstant:
		lane := binary.LittleEndian.AppendUint64(nil, n.bits)[:n.size]
		a.encode(moveIn, full, dst, 0, a.constant(slices.Repeat(lane, a.vectorBytes()/n.size)))
	case opParameter:
		a.encode(a.opcodeOf(n), full, dst, 0, memory(si, 8*int(n.bits)))
	case opLoad:
		a.extend(n.size, a.width, dst, a.element(n))
	case opStore:
		a.store(n.size, x, a.element(n))
	case opUnzip:
		a.unzip(int(n.bits), dst, x, y)
	case opSelect:
		a.choose(dst, x, y, z)
	case opFused:
		a.fused(n.size, dst, x, y, z)
	case opAndNot:
		a.encode(a.opcodeOf(n), full, dst, y, register(x))
	case opShiftLeft, opShiftRight, opShiftArithmetic:
		a.encode(a.opcodeOf(n), full, variants[n.op], dst, register(x), byte(n.bits))
	case opEqual, opGreater:
		a.compare(n, dst, x, y)
	case opFloatEqual, opFloatLess, opFloatLessEqual:
		a.compare(n, dst, x, y, byte(variants[n.op]))
	case opSqrt, opRound, opIntToFloat, opFloatToInt, opRepeatLow, opWiden, opNarrow, opFromHalf, opToHalf:
		a.convert(n, dst, x)
	default:
		a.encode(a.opcodeOf(n), full, dst, x, register(y))
	}
}

// extend loads elements of some size, each into the low bytes of one of some width.
func (a *x86) extend(size, width, dst int, from operand) {
	o := moveIn
	if size < width {
		o = opcode{p66, map38, resizing(size, width), 0}
	}
	a.encode(o, full, dst, 0, from)
}

// resizing returns the byte of the instructions that go between elements of some size and wider ones.
func resizing(size, width int) int { return []int{0x2f, 0x31, 0x32}[log2(size)] + log2(width) }

// pack gathers the low bytes of each element of some width at the start of the scratch register.
func (a *x86) pack(size, width, x int) {
	const vpermq, vpshufd, vpshufb = 0x00, 0x70, 0x00
	s := a.scratch()
	switch {
	case a.wide:
		a.encode(opcode{pF3, map38, resizing(size, width), 0}, zmm, x, 0, register(s))
		return
	case size == 4:
		a.encode(opcode{p66, map0F, vpshufd, 0}, ymm, s, 0, register(x), 0x08)
	default:
		a.encode(opcode{p66, map38, vpshufb, 0}, ymm, s, x, a.constant(packing(width, size)))
	}
	a.encode(opcode{p66, map3A, vpermq, 1}, ymm, s, 0, register(s), 0x08)
	if half := 16 * size / width; half < 8 {
		a.encode(opcode{p66, map38, vpshufb, 0}, xmm, s, s, a.constant(packing(8, half)))
	}
}

// packing returns the control of a shuffle that takes some bytes from each stride.
func packing(stride, taken int) []byte {
	const half = 16
	control := make([]byte, 2*half)
	for i := range control {
		control[i] = byte((i%half/taken*stride + i%taken) % half)
	}
	return control
}

func (a *x86) store(size, x int, to operand) {
	const movd, movq = 0x7e, 0xd6
	switch {
	case size == a.width:
		a.encode(moveOut, full, x, 0, to)
	case a.wide:
		a.encode(opcode{pF3, map38, resizing(size, a.width), 0}, zmm, x, 0, to)
	default:
		a.pack(size, a.width, x)
		o := map[int]opcode{4: {p66, map0F, movd, 0}, 8: {p66, map0F, movq, 0}, 16: moveOut}[32*size/a.width]
		a.encode(o, xmm, a.scratch(), 0, to)
	}
}

// AVX-512 compares into a register of its own kind. This one is always made a vector again at once.
const maskRegister = 1

func (a *x86) compare(n node, dst, x, y int, predicate ...byte) {
	if !a.wide {
		a.encode(a.opcodeOf(n), ymm, dst, x, register(y), predicate...)
		return
	}
	a.encode(a.opcodeOf(n), zmm, maskRegister, x, register(y), predicate...)
	a.encode(opcode{pF3, map38, []int{0x28, 0x38}[log2(n.size)/2], log2(n.size) % 2}, zmm, dst, 0, register(maskRegister))
}

func (a *x86) unzip(odd, dst, x, y int) {
	const vpermi2w, vpermi2d, vshufps, vpshufb, vpunpcklqdq, vpermq = 0x75, 0x76, 0xc6, 0x00, 0x6c, 0x00
	s, control := a.scratch(), make([]byte, a.vectorBytes())
	switch {
	case a.wide:
		for lane := range len(control) / a.width {
			control[lane*a.width] = byte(2*lane + odd)
		}
		a.encode(moveIn, zmm, s, 0, a.constant(control))
		a.encode(map[int]opcode{2: {p66, map38, vpermi2w, 1}, 4: {p66, map38, vpermi2d, 0}, 8: {p66, map38, vpermi2d, 1}}[a.width], zmm, s, x, register(y))
		a.move(dst, s)
		return
	case a.width >= 4:
		a.encode(opcode{plain, map0F, vshufps, 0}, ymm, dst, x, register(y), [][]byte{{0x88, 0xdd}, {0x44, 0xee}}[a.width/8][odd])
	default:
		for i, from := range packing(2*a.width, a.width) {
			control[i] = from + byte(odd*a.width)
		}
		a.encode(opcode{p66, map38, vpshufb, 0}, ymm, s, y, a.constant(control))
		a.encode(opcode{p66, map38, vpshufb, 0}, ymm, dst, x, a.constant(control))
		a.encode(opcode{p66, map0F, vpunpcklqdq, 0}, ymm, dst, dst, register(s))
	}
	a.encode(opcode{p66, map3A, vpermq, 1}, ymm, dst, 0, register(dst), 0xd8) // AVX2 has shuffled each half by itself
}

func (a *x86) choose(dst, mask, yes, no int) {
	const vpblendvb, vpternlog = 0x4c, 0x25
	if !a.wide {
		a.encode(opcode{p66, map3A, vpblendvb, 0}, ymm, dst, no, register(yes), byte(mask<<4))
		return
	}
	// The immediate is a table of truth, for the operands in their order.
	first, second, table := yes, no, byte(0xca)
	switch dst {
	case yes:
		first, table = mask, 0xe2
	case no:
		first, second, table = mask, yes, 0xb8
	default:
		a.move(dst, mask)
	}
	a.encode(opcode{p66, map3A, vpternlog, 0}, zmm, dst, first, register(second), table)
}

func (a *x86) fused(size, dst, x, y, z int) {
	const overwritesFactor, overwritesTerm = 0xa8, 0xb8
	o := opcode{p66, map38, overwritesFactor, toBit(size == 8)}
	switch dst {
	case x:
		a.encode(o, full, dst, y, register(z))
	case y:
		a.encode(o, full, dst, x, register(z))
	default:
		a.move(dst, z)
		o.code = overwritesTerm
		a.encode(o, full, dst, x, register(y))
	}
}

// convert encodes the operations on floats that have one argument.
func (a *x86) convert(n node, dst, x int) {
	const vround, betweenFloats, toOrFromInt, vmovsldup, quietly = 0x08, 0x5a, 0x5b, 0x12, 8
	const vcvtph2ps, vcvtps2ph = 0x13, 0x1d
	isDouble := toBit(n.size == 8)
	switch n.op {
	case opRound:
		a.encode(opcode{p66, map3A, vround + isDouble, isDouble & toBit(a.wide)}, full, dst, 0, register(x), quietly|byte(n.bits))
	case opFromHalf:
		a.pack(2, 4, x)
		a.encode(opcode{p66, map38, vcvtph2ps, 0}, full, dst, 0, register(a.scratch()))
	case opToHalf:
		a.encode(opcode{p66, map3A, vcvtps2ph, 0}, full, x, 0, register(dst), toNearest)
		a.extend(2, 4, dst, register(dst))
	case opWiden:
		a.pack(4, 8, x)
		a.encode(opcode{plain, map0F, betweenFloats, 0}, full, dst, 0, register(a.scratch()))
	case opNarrow:
		a.encode(opcode{p66, map0F, betweenFloats, toBit(a.wide)}, full, dst, 0, register(x))
		a.extend(4, 8, dst, register(dst))
	default:
		o := map[vectorOp]opcode{
			opSqrt: a.opcodeOf(n), opIntToFloat: {plain, map0F, toOrFromInt, 0}, opFloatToInt: {pF3, map0F, toOrFromInt, 0}, opRepeatLow: {pF3, map0F, vmovsldup, 0},
		}[n.op]
		a.encode(o, full, dst, 0, register(x))
	}
}
