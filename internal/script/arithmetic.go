package script

import (
	"errors"
	"fmt"
	"math"
	"math/big"
)

var errDivisionByZero = errors.New("division by zero")

// maxIntegerBits keeps 9**9**9 from running for hours.
const maxIntegerBits = 4096

func unary(op string, v Value) (Value, error) {
	if _, ok := toComplex(v); !ok {
		return nil, fmt.Errorf("%s is not a number", describe(v))
	}
	switch v := v.(type) {
	case *big.Int:
		if op == "-" {
			return new(big.Int).Neg(v), nil
		}
	case float64:
		if op == "-" {
			return -v, nil
		}
	case complex128:
		if op == "-" {
			return -v, nil
		}
	}
	return v, nil
}

// binary applies an operator with Python's rules.
func binary(op string, left, right Value) (Value, error) {
	for _, v := range []Value{left, right} {
		if _, ok := toComplex(v); !ok {
			return nil, fmt.Errorf("%s is not a number", describe(v))
		}
	}
	a, leftWhole := left.(*big.Int)
	b, rightWhole := right.(*big.Int)
	if leftWhole && rightWhole && (op != "**" || b.Sign() >= 0) {
		return integerBinary(op, a, b)
	}
	x, leftReal := toFloat(left)
	y, rightReal := toFloat(right)
	if leftReal && rightReal {
		return floatBinary(op, x, y)
	}
	z, _ := toComplex(left)
	w, _ := toComplex(right)
	switch {
	case op == "+":
		return z + w, nil
	case op == "-":
		return z - w, nil
	case op == "*":
		return z * w, nil
	case op != "/":
		return nil, fmt.Errorf("%s takes no complex number", op)
	case w == 0:
		return nil, errDivisionByZero
	}
	return z / w, nil
}

func floatBinary(op string, x, y float64) (Value, error) {
	switch {
	case op == "+":
		return x + y, nil
	case op == "-":
		return x - y, nil
	case op == "*":
		return x * y, nil
	case op == "**" && x < 0 && y != math.Trunc(y):
		return nil, errors.New("a negative number has no real fractional power")
	case op == "**" && (x != 0 || y >= 0):
		return math.Pow(x, y), nil
	case op == "**" || y == 0:
		return nil, errDivisionByZero
	case op == "/":
		return x / y, nil
	}
	remainder := math.Mod(x, y)
	if remainder != 0 && (remainder < 0) != (y < 0) {
		remainder += y
	}
	if op == "%" {
		return math.Copysign(remainder, y), nil
	}
	return math.Round((x - remainder) / y), nil
}

func integerBinary(op string, a, b *big.Int) (Value, error) {
	z := new(big.Int)
	switch op {
	case "+":
		return z.Add(a, b), nil
	case "-":
		return z.Sub(a, b), nil
	case "*":
		return z.Mul(a, b), nil
	case "**":
		if b.BitLen() > 16 || a.BitLen()*int(b.Int64()) > maxIntegerBits {
			return nil, errors.New("the power is not an integer of reasonable size")
		}
		return z.Exp(a, b, nil), nil
	}
	if b.Sign() == 0 {
		return nil, errDivisionByZero
	}
	if op == "/" {
		quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
		return quotient, nil
	}
	// Go truncates where Python floors.
	quotient, remainder := z.QuoRem(a, b, new(big.Int))
	if remainder.Sign()*b.Sign() < 0 {
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, b)
	}
	if op == "%" {
		return remainder, nil
	}
	return quotient, nil
}
