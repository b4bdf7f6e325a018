package script

import (
	"errors"
	"fmt"
	"math/big"
)

var errDivisionByZero = errors.New("division by zero")

// maxIntegerBits keeps 9**9**9 from running for hours.
const maxIntegerBits = 4096

func unary(op string, v Value) (Value, error) {
	n, ok := v.(*big.Int)
	switch {
	case !ok:
		return nil, fmt.Errorf("%s is not an integer", describe(v))
	case op == "-":
		return new(big.Int).Neg(n), nil
	}
	return n, nil
}

// binary applies an operator with Python's rules.
func binary(op string, left, right Value) (Value, error) {
	for _, v := range []Value{left, right} {
		if _, ok := v.(*big.Int); !ok {
			return nil, fmt.Errorf("%s is not an integer", describe(v))
		}
	}
	a, b, z := left.(*big.Int), right.(*big.Int), new(big.Int)
	switch op {
	case "+":
		return z.Add(a, b), nil
	case "-":
		return z.Sub(a, b), nil
	case "*":
		return z.Mul(a, b), nil
	case "**":
		if b.Sign() < 0 || b.BitLen() > 16 || a.BitLen()*int(b.Int64()) > maxIntegerBits {
			return nil, errors.New("the power is not an integer of reasonable size")
		}
		return z.Exp(a, b, nil), nil
	case "/":
		return nil, errors.New("/ gives a float; // gives an integer")
	}
	if b.Sign() == 0 {
		return nil, errDivisionByZero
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
