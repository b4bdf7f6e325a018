package script

import (
	"math"
	"math/bits"
	"unsafe"

	"gpuarr/internal/libm"
)

// The arithmetic of machine integers and floats, which is most of what a loop over single values does.
// Whatever is rare, such as an overflow or a division by zero, is left to pythonBinary.

// boxes makes Values of numbers. Go would allocate for each, and this does so for several at once.
type boxes struct {
	block *[8]uint64
	left  int

	scalars     *[scalarsAtOnce]array
	scalarsLeft uint
}

// box returns a Value of the same type as another, which is an int or a float64.
func (b *boxes) box(like Value, word uint64) Value {
	if b.left == 0 {
		b.block, b.left = new([8]uint64), 8
	}
	b.left--
	place := &b.block[b.left&7]
	*place = word
	return pointingAt(like, unsafe.Pointer(place))
}

// pointingAt returns a Value of the same type as another, for a number that lies in some place and never changes.
func pointingAt(like Value, place unsafe.Pointer) Value {
	(*[2]unsafe.Pointer)(unsafe.Pointer(&like))[1] = place
	return like
}

// smallInts holds the integers that most indices and counts are, from -1 up.
var smallInts = func() (all [4096]int) {
	for i := range all {
		all[i] = i - 1
	}
	return all
}()

func (b *boxes) boxInt(n int) Value {
	if i := uint(n + 1); i < uint(len(smallInts)) {
		return pointingAt(0, unsafe.Pointer(&smallInts[i]))
	}
	return b.box(0, uint64(n))
}

func (b *boxes) boxFloat(x float64) Value { return b.box(0.0, math.Float64bits(x)) }

// quickBinary returns nil for what it leaves to binary.
func (in *interpreter) quickBinary(op operator, left, right Value) Value {
	if x, ok := left.(float64); ok {
		if y, ok := right.(float64); ok {
			return in.quickFloats(op, x, y)
		}
		if b, ok := right.(int); ok {
			return in.quickFloats(op, x, float64(b))
		}
	} else if a, ok := left.(int); ok {
		if b, ok := right.(int); ok {
			return in.quickInts(op, a, b)
		}
		if y, ok := right.(float64); ok {
			return in.quickFloats(op, float64(a), y)
		}
	}
	return nil
}

// isExactFloat reports whether a float can surely hold an integer.
func isExactFloat(n int) bool { return -1<<53 <= n && n <= 1<<53 }

func (in *interpreter) quickInts(op operator, a, b int) Value {
	if n, ok := intOperation(op, a, b); ok {
		return in.boxInt(n)
	}
	if op == opDivide && isExactFloat(a) && isExactFloat(b) {
		return in.quickFloats(op, float64(a), float64(b))
	}
	return nil
}

// intOperation reports false unless Python's result is an int.
func intOperation(op operator, a, b int) (n int, ok bool) {
	ok = true
	switch op {
	case opAdd:
		n = a + b
		ok = (n > a) == (b > 0)
	case opSubtract:
		n = a - b
		ok = (n < a) == (b > 0)
	case opMultiply:
		n, ok = multiplyInts(a, b)
	case opFloorDivide, opModulo:
		if b <= 0 {
			return 0, false
		}
		quotient, remainder := a/b, a%b
		if remainder < 0 {
			quotient, remainder = quotient-1, remainder+b
		}
		n = quotient
		if op == opModulo {
			n = remainder
		}
	case opPower:
		n, ok = 1, 0 <= b && b < 64
		for ; ok && b > 0; b-- {
			n, ok = multiplyInts(n, a)
		}
	case opAnd:
		n = a & b
	case opOr:
		n = a | b
	case opXor:
		n = a ^ b
	case opShiftLeft:
		n = a << uint(b)
		ok = 0 <= b && b < 63 && n>>uint(b) == a
	case opShiftRight:
		n, ok = a>>uint(b), b >= 0
	default:
		ok = false
	}
	return n, ok
}

func multiplyInts(a, b int) (product int, fits bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	signedHigh := int(high) - (a>>63)&b - (b>>63)&a
	return int(low), signedHigh == int(low)>>63
}

func (in *interpreter) quickFloats(op operator, x, y float64) Value {
	var z float64
	switch {
	case op == opMultiply:
		z = x * y
	case op == opAdd:
		z = x + y
	case op == opSubtract:
		z = x - y
	case op == opDivide && y != 0:
		z = x / y
	case op == opPower && (x > 0 || y == 2):
		z = libm.Pow(x, y)
		if math.IsInf(z, 0) {
			return nil
		}
	default:
		return nil
	}
	return in.boxFloat(z)
}

// quickCompare reports false as its second result for what it leaves to binary.
func quickCompare(op operator, left, right Value) (holds, ok bool) {
	switch a := left.(type) {
	case int:
		if b, ok := right.(int); ok {
			return compareBy(op, a, b), true
		}
		if y, ok := right.(float64); ok && isExactFloat(a) {
			return compareBy(op, float64(a), y), true
		}
	case float64:
		if y, ok := right.(float64); ok {
			return compareBy(op, a, y), true
		}
		if b, ok := right.(int); ok && isExactFloat(b) {
			return compareBy(op, a, float64(b)), true
		}
	case string:
		if b, ok := right.(string); ok {
			return compareBy(op, a, b), true
		}
	}
	return false, false
}

func compareBy[T int | float64 | string](op operator, a, b T) bool {
	switch op {
	case opLess:
		return a < b
	case opLessOrEqual:
		return a <= b
	case opGreater:
		return a > b
	case opGreaterOrEqual:
		return a >= b
	case opEqual:
		return a == b
	}
	return a != b
}
