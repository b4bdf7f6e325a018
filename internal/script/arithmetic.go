package script

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"gpuarr/internal/libm"
)

// Python's operators on its own values.

// maxIntegerBits keeps 9**9**9 from running for hours.
const maxIntegerBits = 1 << 16

func pythonUnary(op string, v Value) Value {
	n, whole := toBig(v)
	switch {
	case !isNumber(v) || op == "~" && !whole:
		mistyped(v, "bad operand type for unary %s: '%s'", op, typeName(v))
	case op == "~":
		return fromBig(new(big.Int).Not(n))
	case op == "-" && whole:
		return fromBig(new(big.Int).Neg(n))
	case whole:
		return fromBig(n)
	case op == "-":
		if f, ok := v.(float64); ok {
			return -f
		}
		return -v.(complex128)
	}
	return v
}

func (in *interpreter) pythonBinary(op string, left, right Value) Value {
	if result := in.quickBinary(operatorOf(op), left, right); result != nil {
		return result
	}
	a, leftWhole := toBig(left)
	b, rightWhole := toBig(right)
	x, leftReal := toFloat(left)
	y, rightReal := toFloat(right)
	z, leftNumber := toComplex(left)
	w, rightNumber := toComplex(right)
	var result Value
	switch {
	case leftWhole && rightWhole && (op != "**" || b.Sign() >= 0):
		result = integerBinary(op, a, b)
		_, leftBool := left.(bool)
		if _, rightBool := right.(bool); leftBool && rightBool && strings.Contains("&|^", op) {
			return result.(*big.Int).Sign() != 0
		}
		if n, ok := result.(*big.Int); ok {
			in.allocate(1, sizeOf(n)-numberBytes)
			result = fromBig(n)
		}
	case leftNumber && rightNumber && (leftWhole && math.IsInf(x, 0) || rightWhole && math.IsInf(y, 0)):
		raise(overflowError, "int too large to convert to float")
	case leftReal && rightReal:
		result = floatBinary(op, x, y)
	case leftNumber && rightNumber:
		result = complexBinary(op, z, w)
	case op == "+":
		result = in.joined(left, right)
	case op == "*" && leftWhole:
		result = in.repeated(right, in.int(fromBig(a)))
	case op == "*" && rightWhole:
		result = in.repeated(left, in.int(fromBig(b)))
	}
	if result == nil {
		raiseForOperands(op, left, right)
	}
	return result
}

func raiseForOperands(op string, left, right Value) {
	unsure := left
	if isComplete(left) {
		unsure = right
	}
	_, isText := left.(string)
	switch {
	case op == "+" && (isText || isList(left)):
		mistyped(unsure, "can only concatenate %s (not %q) to %[1]s", typeName(left), typeName(right))
	case op == "*" && (isText || isList(left)):
		mistyped(unsure, "can't multiply sequence by non-int of type '%s'", typeName(right))
	case op == "<" || op == ">" || op == "<=" || op == ">=":
		mistyped(unsure, "'%s' not supported between instances of '%s' and '%s'", op, typeName(left), typeName(right))
	}
	mistyped(unsure, "unsupported operand type(s) for %s: '%s' and '%s'", op, typeName(left), typeName(right))
}

// joined is left + right for two lists, tuples or strings, and else nil.
func (in *interpreter) joined(left, right Value) Value {
	if text, ok := left.(string); ok {
		more, ok := right.(string)
		if !ok {
			return nil
		}
		in.allocate(checkLength(len(text)+len(more)), 1)
		return text + more
	}
	if !alikeSequences(left, right) {
		return nil
	}
	first, _ := sequence(left)
	second, _ := sequence(right)
	in.allocate(checkLength(len(first)+len(second)), itemBytes)
	return sameKind(left, slices.Concat(first, second))
}

// alikeSequences reports whether two values are both lists or both tuples.
func alikeSequences(a, b Value) bool {
	_, first := a.(*list)
	_, second := b.(*list)
	return first == second && isList(a) && isList(b)
}

// sameKind returns some items as a tuple if a value is one, and else as a list.
func sameKind(like Value, items []Value) Value {
	if _, isList := like.(*list); !isList {
		return tuple(items)
	}
	return &list{items: items}
}

// repeated is v * times for a list, a tuple or a string, and else nil.
func (in *interpreter) repeated(v Value, times int) Value {
	times = min(max(times, 0), maxItems+1)
	if text, ok := v.(string); ok {
		in.allocate(checkLength(len(text)*times), 1)
		return strings.Repeat(text, times)
	}
	items, ok := sequence(v)
	if !ok {
		return nil
	}
	in.allocate(checkLength(len(items)*times), itemBytes)
	return sameKind(v, slices.Repeat(items, times))
}

func complexBinary(op string, z, w complex128) Value {
	switch {
	case op == "+":
		return z + w
	case op == "-":
		return z - w
	case op == "*":
		return z * w
	case op == "/" && w == 0, op == "**" && z == 0 && (real(w) < 0 || imag(w) != 0):
		raise(zeroDivisionError, "complex division by zero")
	case op == "/":
		return z / w
	case op == "**" && imag(w) == 0 && math.Abs(real(w)) <= maxMultipliedPower && real(w) == math.Trunc(real(w)):
		result := multipliedOut(z, int(math.Abs(real(w))))
		if real(w) < 0 {
			return 1 / result
		}
		return result
	case op == "**":
		return complexPower(z, w)
	}
	return nil
}

// Python multiplies out the powers of a complex number up to this.
const maxMultipliedPower = 100

func multipliedOut(z complex128, power int) complex128 {
	result := complex(1, 0)
	for ; power > 0; power, z = power/2, z*z {
		if power%2 == 1 {
			result *= z
		}
	}
	return result
}

func floatBinary(op string, x, y float64) Value {
	switch {
	case op == "+":
		return x + y
	case op == "-":
		return x - y
	case op == "*":
		return x * y
	case op == "**":
		return floatPower(x, y)
	case op != "/" && op != "//" && op != "%":
		return nil
	case y == 0:
		raise(zeroDivisionError, "float %s by zero", map[string]string{"/": "division", "//": "floor division", "%": "modulo"}[op])
	case op == "/":
		return x / y
	}
	remainder := math.Mod(x, y)
	quotient := (x - remainder) / y
	if remainder == 0 {
		remainder = math.Copysign(0, y)
	} else if (y < 0) != (remainder < 0) {
		remainder, quotient = remainder+y, quotient-1
	}
	switch floor := math.Floor(quotient); {
	case op == "%":
		return remainder
	case quotient == 0:
		return math.Copysign(0, x/y)
	case quotient-floor > 0.5:
		return floor + 1
	default:
		return floor
	}
}

func floatPower(x, y float64) Value {
	switch {
	case x < 0 && y != math.Trunc(y) && !math.IsInf(x, 0) && !math.IsNaN(y):
		return complexPower(complex(x, 0), complex(y, 0))
	case x == 0 && y < 0 && !math.IsInf(y, 0):
		raise(zeroDivisionError, "0.0 cannot be raised to a negative power")
	}
	result := libm.Pow(x, y)
	if math.IsInf(result, 0) && !math.IsInf(x, 0) && !math.IsInf(y, 0) {
		raise(overflowError, "the power is too large for a float")
	}
	return result
}

// complexPower takes the steps that Python does.
func complexPower(z, w complex128) complex128 {
	if z == 0 {
		return 0
	}
	magnitude, angle := libm.Hypot(real(z), imag(z)), libm.Atan2(imag(z), real(z))
	length, phase := libm.Pow(magnitude, real(w)), angle*real(w)
	if imag(w) != 0 {
		length /= libm.Exp(angle * imag(w))
		phase += float64(imag(w) * libm.Log(magnitude))
	}
	return complex(length*libm.Cos(phase), length*libm.Sin(phase))
}

func integerBinary(op string, a, b *big.Int) Value {
	z := new(big.Int)
	if f, ok := map[string]func(z, a, b *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "&": (*big.Int).And, "|": (*big.Int).Or, "^": (*big.Int).Xor,
	}[op]; ok {
		return f(z, a, b)
	}
	small := int(min(b.Uint64(), 1<<20))
	if !b.IsUint64() {
		small = 1 << 20
	}
	grows := map[string]int{"*": a.BitLen() + b.BitLen(), "**": (a.BitLen() - 1) * small, "<<": a.BitLen() + small}[op]
	switch {
	case (op == "<<" || op == ">>") && b.Sign() < 0:
		raise(valueError, "negative shift count")
	case grows > maxIntegerBits:
		fail("the result is not an integer of reasonable size; the limit is %d bits", maxIntegerBits)
	case op == "*":
		return z.Mul(a, b)
	case op == "**":
		return z.Exp(a, b, nil)
	case op == "<<":
		return z.Lsh(a, uint(small))
	case op == ">>":
		return z.Rsh(a, uint(small))
	case b.Sign() == 0:
		raise(zeroDivisionError, "%s by zero", map[string]string{"/": "division", "//": "integer division or modulo", "%": "integer modulo"}[op])
	case op == "/":
		quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
		if math.IsInf(quotient, 0) {
			raise(overflowError, "integer division result too large for a float")
		}
		return math.Copysign(quotient, float64((a.Sign()|1)*b.Sign()))
	}
	// Go truncates where Python floors.
	quotient, remainder := z.QuoRem(a, b, new(big.Int))
	if remainder.Sign()*b.Sign() < 0 {
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, b)
	}
	if op == "%" {
		return remainder
	}
	return quotient
}
