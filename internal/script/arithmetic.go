package script

import (
	"cmp"
	"math"
	"math/big"
	"math/cmplx"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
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
		return new(big.Int).Not(n)
	case op == "-" && whole:
		return new(big.Int).Neg(n)
	case whole:
		return n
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
	case leftReal && rightReal:
		result = floatBinary(op, x, y)
	case leftNumber && rightNumber:
		result = complexBinary(op, z, w)
	case op == "+":
		result = joined(left, right)
	case op == "*" && leftWhole:
		result = repeated(right, in.int(a))
	case op == "*" && rightWhole:
		result = repeated(left, in.int(b))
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

func joined(left, right Value) Value {
	first, _ := sequence(left)
	second, _ := sequence(right)
	checkLength(len(first) + len(second))
	switch left := left.(type) {
	case tuple:
		if _, ok := right.(tuple); ok {
			return tuple(slices.Concat(first, second))
		}
	case *list:
		if _, ok := right.(*list); ok {
			return &list{slices.Concat(first, second)}
		}
	case string:
		if more, ok := right.(string); ok {
			checkLength(len(left) + len(more))
			return left + more
		}
	}
	return nil
}

func repeated(v Value, times int) Value {
	times = min(max(times, 0), maxItems+1)
	switch v := v.(type) {
	case tuple:
		checkLength(len(v) * times)
		return slices.Repeat(v, times)
	case *list:
		checkLength(len(v.items) * times)
		return &list{slices.Repeat(v.items, times)}
	case string:
		checkLength(len(v) * times)
		return strings.Repeat(v, times)
	}
	return nil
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
	element, _ := ops.Uniform(must(ops.Apply(expr.Operator(op, 2), ops.Float(x), ops.Float(y))))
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
		fail("the result is not an integer of reasonable size")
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

// order compares two real numbers exactly. It reports false if one is NaN.
func order(left, right Value) (int, bool) {
	var exact [2]*big.Float
	for i, v := range []Value{left, right} {
		if n, whole := toBig(v); whole {
			exact[i] = new(big.Float).SetInt(n)
		} else if f := v.(float64); math.IsNaN(f) {
			return 0, false
		} else {
			exact[i] = big.NewFloat(f)
		}
	}
	return exact[0].Cmp(exact[1]), true
}

// holds reports whether a comparison is true of two things in some order.
func holds(op string, order int) bool {
	return strings.Contains([]string{"<= !=", "<= >= ==", ">= !="}[order+1], op) && (order != 0 || len(op) == 2)
}

func (in *interpreter) pythonCompare(op string, left, right Value) bool {
	_, leftReal := toFloat(left)
	_, rightReal := toFloat(right)
	first, leftText := toText(left)
	second, rightText := toText(right)
	switch {
	case leftReal && rightReal:
		if sign, ordered := order(left, right); ordered {
			return holds(op, sign)
		}
		return op == "!="
	case leftText && rightText:
		return holds(op, cmp.Compare(first, second))
	case op == "==" || op == "!=":
		return in.same(left, right, 0) == (op == "==")
	}
	fail("%s is not defined for %s and %s", op, describe(left), describe(right))
	return false
}

// same is Python's == for values that are not both numbers or strings.
func (in *interpreter) same(left, right Value, depth int) bool {
	if depth > 100 {
		fail("the lists are nested too deeply to compare")
	}
	if _, isType := right.(dtype.DType); isType {
		left, right = right, left
	}
	switch own := left.(type) {
	case dtype.DType:
		var other dtype.DType
		return attempt(func() { other = in.dtype(right, dtype.Float64) }) == nil && other == own
	case tuple, *list:
		first, _ := sequence(left)
		second, _ := sequence(right)
		return joined(repeated(left, 0), repeated(right, 0)) != nil && slices.EqualFunc(first, second, func(a, b Value) bool {
			if _, nested := sequence(a); nested {
				return in.same(a, b, depth+1)
			}
			return in.truth(in.binary("==", a, b))
		})
	case slice, span:
		fail("%s cannot be compared", describe(left))
	}
	if z, ok := toComplex(left); ok {
		w, ok := toComplex(right)
		return ok && z == w
	}
	return left == right
}
