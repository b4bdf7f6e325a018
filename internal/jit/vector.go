package jit

import (
	"math/bits"
	"slices"
)

// vectorOp is an operation that every instruction set encodes. All the vectors of a loop have lanes of one width.
// An operation works on elements of its own size, which may be less. A mask has all the bits of an element set, or none.
type vectorOp uint8

const (
	opConstant  vectorOp = iota // bits, in each lane
	opParameter                 // the parameter of that number, in each lane
	opLoad                      // from the array of that number, with zeros to fill each lane
	opStore                     // the low bytes of each lane

	opAnd
	opAndNot // the first argument, without the bits of the second
	opOr
	opXor
	opSelect // by a mask, the second argument or else the third
	opUnzip  // the even lanes of two vectors in a row, or the odd ones if bits is 1

	opAdd
	opSubtract
	opMultiply     // of 2 or 4 bytes
	opMultiplyWide // the low halves of 8 bytes, as unsigned
	opEqual
	opGreater // as signed
	// By the count in bits. They take 2 bytes or more, and the arithmetic one at most 4.
	opShiftLeft
	opShiftRight
	opShiftArithmetic
	// By the second argument, which is in range. They take 4 bytes or more.
	opShiftLeftBy
	opShiftRightBy

	opFloatAdd
	opFloatSubtract
	opFloatMultiply
	opFloatDivide
	opFused // a*b + c, rounded once
	opSqrt
	opRound // in the direction that bits says
	opFloatEqual
	opFloatLess
	opFloatLessEqual

	opIntToFloat // int32 to float32
	opFloatToInt // back, towards zero, if it fits
	opFromHalf   // the float16 in the low bytes to float32; a NaN becomes quiet
	opToHalf     // back, with zeros above it
	// These take lanes of 8 bytes.
	opWiden     // the float32 in the low half to float64
	opNarrow    // back
	opRepeatLow // the low half in both
	vectorOps
)

// The directions of opRound.
const (
	toNearest = iota
	downwards
	upwards
	towardsZero
)

const maxVectorBytes = 64

// vector is the number of the node that computes one.
type vector int

type node struct {
	op    vectorOp
	size  int
	arity int
	args  [3]vector
	bits  uint64
	span
	varies bool // from element to element
}

// span says which of the vectors that a turn takes from an array a load or a store is for. The array has fan elements, or else one, for each that the loop counts.
type span struct{ fan, vector uint8 }

// builder collects the nodes of a loop, each once.
type builder struct {
	width int // of a lane
	nodes []node
	known map[node]vector
	// tooNarrow is set once something has needed wider lanes. The nodes are then of no use.
	tooNarrow bool
	// rare is the mask of the elements that a partial operation has no result for.
	rare vector
}

func newBuilder(width int) *builder { return &builder{width: width, known: map[node]vector{}} }

func (b *builder) need(width int) { b.tooNarrow = b.tooNarrow || b.width < width }

// with adds a node that has some bits.
func (b *builder) with(bits uint64, op vectorOp, size int, args ...vector) vector {
	n := node{op: op, size: size, arity: len(args), bits: bits}
	copy(n.args[:], args)
	return b.intern(n)
}

func (b *builder) intern(n node) vector {
	b.need(n.size)
	n.varies = n.op == opLoad || n.op == opStore || slices.ContainsFunc(n.args[:n.arity], b.varies)
	v, found := b.known[n]
	if !found {
		v = vector(len(b.nodes))
		b.nodes, b.known[n] = append(b.nodes, n), v
	}
	return v
}

func (b *builder) varies(v vector) bool { return b.nodes[v].varies }

func (b *builder) sized(op vectorOp, size int, args ...vector) vector {
	return b.with(0, op, size, args...)
}

// do applies an operation to whole lanes.
func (b *builder) do(op vectorOp, args ...vector) vector { return b.sized(op, b.width, args...) }

func (b *builder) constant(bits uint64) vector {
	return b.with(bits&lowBits(b.width), opConstant, b.width)
}

func (b *builder) shift(op vectorOp, x vector, count int) vector {
	b.need(2)
	if count == 0 {
		return x
	}
	return b.with(uint64(count), op, b.width, x)
}

func (b *builder) not(x vector) vector { return b.do(opXor, x, b.constant(lowBits(8))) }

func (b *builder) negative(x vector) vector { return b.do(opSubtract, b.constant(0), x) }

func (b *builder) isZero(x vector) vector { return b.do(opEqual, x, b.constant(0)) }

// isLess compares integers that fill their lanes.
func (b *builder) isLess(x, y vector, signed bool) vector {
	if sign := b.constant(signBit(b.width)); !signed {
		x, y = b.do(opXor, x, sign), b.do(opXor, y, sign)
	}
	return b.do(opGreater, y, x)
}

// multiply gives the low bytes of a product of integers of some size.
func (b *builder) multiply(x, y vector, size int) vector {
	if size < 8 {
		return b.sized(opMultiply, max(size, 2), x, y)
	}
	high := func(v vector) vector { return b.shift(opShiftRight, v, 32) }
	cross := b.do(opAdd, b.do(opMultiplyWide, high(x), y), b.do(opMultiplyWide, x, high(y)))
	return b.do(opAdd, b.do(opMultiplyWide, x, y), b.shift(opShiftLeft, cross, 32))
}

// lowBits returns a word with some bytes set.
func lowBits(bytes int) uint64 { return 1<<(8*min(bytes, 8)) - 1 }

func signBit(bytes int) uint64 { return 1 << (8*bytes - 1) }

func log2(size int) int { return bits.TrailingZeros(uint(size)) }

func toBit(b bool) int {
	if b {
		return 1
	}
	return 0
}
