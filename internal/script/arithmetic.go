package script

import (
	"math"
	"math/big"
	"math/cmplx"
	"reflect"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// Python's operators on its own values.

// maxIntegerBits keeps 9**9**9 from running for hours.
const maxIntegerBits = 4096

func pythonUnary(op string, v Value) Value {
	n, whole := toBig(v)
	switch {
	case !isNumber(v) || op == "~" && !whole:
		fail("%s is not defined for %s", op, describe(v))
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
		fail("the integer is too large for a float")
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
	case op == "%":
		if _, ok := toText(left); ok {
			failWithHint("use an f-string", "formatting with %% is not supported")
		}
	}
	if result == nil {
		fail("%s is not defined for %s and %s", op, describe(left), describe(right))
	}
	return result
}

// joined is left + right for two lists, tuples or strings, and else nil.
func (in *interpreter) joined(left, right Value) Value {
	if reflect.TypeOf(left) != reflect.TypeOf(right) {
		return nil
	}
	if text, ok := left.(string); ok {
		in.allocate(checkLength(len(text)+len(right.(string))), 1)
		return text + right.(string)
	}
	first, ok := sequence(left)
	if !ok {
		return nil
	}
	second, _ := sequence(right)
	in.allocate(checkLength(len(first)+len(second)), itemBytes)
	return sameKind(left, slices.Concat(first, second))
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
		fail("division by zero")
	case op == "/":
		return z / w
	case op == "**" && imag(w) == 0 && real(w) >= 0 && real(w) <= 100 && real(w) == math.Trunc(real(w)):
		result := complex(1, 0)
		for n := int(real(w)); n > 0; n, z = n/2, z*z {
			if n%2 == 1 {
				result *= z
			}
		}
		return result
	case op == "**":
		return cmplx.Pow(z, w)
	}
	return nil
}

func floatBinary(op string, x, y float64) Value {
	switch {
	case op == "+":
		return x + y
	case op == "-":
		return x - y
	case op == "*":
		return x * y
	case !slices.Contains([]string{"/", "//", "%", "**"}, op):
		return nil
	case op == "**" && x < 0 && y != math.Trunc(y) && !math.IsInf(x, 0) && !math.IsNaN(y):
		return cmplx.Pow(complex(x, 0), complex(y, 0))
	case op == "**" && x == 0 && y < 0, op != "**" && y == 0:
		fail("division by zero")
	case op == "/":
		return x / y
	}
	// For the rest, NumPy's float64 follows Python.
	element, _ := graph.Uniform(must(ops.Apply(expr.Operator(op, 2), graph.Float(x), graph.Float(y))))
	result := dtype.Float64.Float(element)
	if op == "**" && math.IsInf(result, 0) && !math.IsInf(x, 0) && !math.IsInf(y, 0) {
		fail("the power is too large for a float")
	}
	return result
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
		fail("a shift cannot be negative")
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
		fail("division by zero")
	case op == "/":
		quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
		if math.IsInf(quotient, 0) {
			fail("the quotient is too large for a float")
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
