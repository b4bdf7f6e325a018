package expr

import (
	"math"
	"unsafe"
)

// Loop applies an operation to as many elements as dst holds. It ignores the
// arguments that the operation lacks, and dst overlaps none of the others.
type Loop func(dst, a, b, c []byte)

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

// Elements returns bytes as a slice of T. It relies on unaligned access, which amd64 and arm64 allow.
func Elements[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(*new(T))))
}

// PortableLoop returns the definition of an operation, given the types of its result and its arguments.
func PortableLoop(op Op, to, from Type) Loop {
	switch {
	case op == Reinterpret:
		return func(dst, a, _, _ []byte) { copy(dst, a) }
	case op == Select:
		return [...]Loop{1: choose[uint8], 2: choose[uint16], 4: choose[uint32], 8: choose[uint64]}[to.Size()]
	case op == Shuffle:
		return shuffleLoop
	case from == F16 && to == F32:
		return each(halfToSingle)
	case from == F16:
		return each(halfToDouble)
	case from == F32 && to == F16:
		return each(singleToHalf)
	case from == F64 && to == F16:
		return each(doubleToHalf)
	}
	return [...]func(Op, Type) Loop{
		Bool: integerLoop[uint8], F32: floatLoop[float32], F64: floatLoop[float64],
		I8: integerLoop[int8], I16: integerLoop[int16], I32: integerLoop[int32], I64: integerLoop[int64],
		U8: integerLoop[uint8], U16: integerLoop[uint16], U32: integerLoop[uint32], U64: integerLoop[uint64],
	}[from](op, to)
}

// typed gives a loop its arguments as equally long slices.
func typed[D, S any](loop func(dst []D, a, b []S)) Loop {
	return func(dst, a, b, _ []byte) {
		out := Elements[D](dst)
		loop(out, Elements[S](a)[:len(out)], Elements[S](b)[:len(out)])
	}
}

// each and eachPair call f for every element, which suits only work that costs more than the call.
func each[D, S any](f func(S) D) Loop {
	return func(dst, a, _, _ []byte) {
		out, in := Elements[D](dst), Elements[S](a)
		for i := range out {
			out[i] = f(in[i])
		}
	}
}

func eachPair[T any](f func(x, y T) T) Loop {
	return typed(func(dst, a, b []T) {
		for i := range dst {
			dst[i] = f(a[i], b[i])
		}
	})
}

func choose[T integer](dst, condition, yes, no []byte) {
	out, a, b := Elements[T](dst), Elements[T](yes), Elements[T](no)
	for i := range out {
		mask := -T(condition[i])
		out[i] = a[i]&mask | b[i]&^mask
	}
}

func convert[D, S number](dst, a, _, _ []byte) {
	out, in := Elements[D](dst), Elements[S](a)
	for i, x := range in[:len(out)] {
		out[i] = D(x)
	}
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// numberLoop has what integers and floats share.
func numberLoop[T number](op Op, to Type) Loop {
	switch {
	case op == Cast && to == F32:
		return convert[float32, T]
	case op == Cast && to == F64:
		return convert[float64, T]
	case op == Cast:
		return [...]Loop{1: convert[uint8, T], 2: convert[uint16, T], 4: convert[uint32, T], 8: convert[uint64, T]}[to.Size()]
	case op.IsComparison():
		return typed(func(dst []uint8, a, b []T) { compare(op, dst, a, b) })
	}
	return typed(func(dst, a, b []T) { arithmetic(op, dst, a, b) })
}

func compare[T number](op Op, dst []uint8, a, b []T) {
	switch op {
	case Equal:
		for i := range dst {
			dst[i] = bit(a[i] == b[i])
		}
	case NotEqual:
		for i := range dst {
			dst[i] = bit(a[i] != b[i])
		}
	case Less:
		for i := range dst {
			dst[i] = bit(a[i] < b[i])
		}
	case LessEqual:
		for i := range dst {
			dst[i] = bit(a[i] <= b[i])
		}
	}
}

func arithmetic[T number](op Op, dst, a, b []T) {
	switch op {
	case Add:
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case Subtract:
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	case Multiply:
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	case Divide:
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	case Minimum:
		for i, x := range a {
			dst[i] = b[i]
			if x < b[i] || x != a[i] {
				dst[i] = x
			}
		}
	case Maximum:
		for i, x := range a {
			dst[i] = b[i]
			if x > b[i] || x != a[i] {
				dst[i] = x
			}
		}
	}
}

func integerLoop[T integer](op Op, to Type) Loop {
	switch op {
	case Power:
		return eachPair(integerPower[T])
	case GCD:
		return eachPair(gcd[T])
	case And, Or, Xor, ShiftLeft, ShiftRight, FloorDivide, Remainder:
		return typed(func(dst, a, b []T) { integerArithmetic(op, dst, a, b) })
	}
	return numberLoop[T](op, to)
}

func integerArithmetic[T integer](op Op, dst, a, b []T) {
	switch op {
	case And:
		for i := range dst {
			dst[i] = a[i] & b[i]
		}
	case Or:
		for i := range dst {
			dst[i] = a[i] | b[i]
		}
	case Xor:
		for i := range dst {
			dst[i] = a[i] ^ b[i]
		}
	case ShiftLeft:
		for i := range dst {
			dst[i] = a[i] << uint64(b[i])
		}
	case ShiftRight:
		for i := range dst {
			dst[i] = a[i] >> uint64(b[i])
		}
	case FloorDivide:
		for i := range dst {
			dst[i], _ = floorDivide(a[i], b[i])
		}
	case Remainder:
		for i := range dst {
			_, dst[i] = floorDivide(a[i], b[i])
		}
	}
}

func floorDivide[T integer](x, y T) (quotient, remainder T) {
	if y == 0 {
		return 0, 0
	}
	quotient, remainder = x/y, x%y
	if remainder != 0 && (remainder < 0) != (y < 0) {
		return quotient - 1, remainder + y
	}
	return quotient, remainder
}

func gcd[T integer](x, y T) T {
	for y != 0 {
		x, y = y, x%y
	}
	return x
}

func integerPower[T integer](base, exponent T) T {
	if exponent < 0 {
		return 0
	}
	result := T(1)
	for ; exponent != 0; exponent, base = exponent>>1, base*base {
		if exponent&1 != 0 {
			result *= base
		}
	}
	return result
}

// floatLoop works out a float32 function in float64, and rounds the result.
func floatLoop[T float](op Op, to Type) Loop {
	if op == Cast && !to.IsFloat() {
		return truncate[T](to)
	}
	if f := unaryMath(op, to); f != nil {
		return each(func(x T) T { return T(f(float64(x))) })
	}
	if f := binaryMath(op, to); f != nil {
		return eachPair(func(x, y T) T { return T(f(float64(x), float64(y))) })
	}
	return numberLoop[T](op, to)
}

// truncate casts floats to I32, I64 or U64. What does not fit the signed type, NaN included, gives its
// least value, as x86-64 does; U64 takes those bits too, apart from the numbers that only it can hold.
func truncate[T float](to Type) Loop {
	if to == I32 {
		return func(out, in, _, _ []byte) {
			dst, a := Elements[int32](out), Elements[T](in)
			for i := range dst {
				dst[i] = math.MinInt32
				if a[i] > -0x1p31 && a[i] < 0x1p31 {
					dst[i] = int32(a[i])
				}
			}
		}
	}
	return func(out, in, _, _ []byte) {
		dst, a := Elements[uint64](out), Elements[T](in)
		for i := range dst {
			switch x := a[i]; {
			case x > -0x1p63 && x < 0x1p63:
				dst[i] = uint64(int64(x))
			case to == U64 && x > 0 && x < 0x1p64:
				dst[i] = uint64(x)
			default:
				dst[i] = 1 << 63
			}
		}
	}
}
