package jit

import "gpuarr/internal/expr"

// divide is FloorDivide or Remainder. No instruction set divides vectors of integers, so it works in floats.
func (l *lowering) divide(op expr.Op, x, y value) value {
	a, b := l.extend(x), l.extend(y)
	var quotient, remainder vector
	switch {
	case x.t.Size() < 8:
		quotient, remainder = l.floats([]expr.Type{expr.F32, expr.F64}[x.t.Size()/4]).divideSmall(a, b)
	case x.t.IsSigned():
		quotient, remainder = l.floats(expr.F64).divideSigned(a, b)
	default:
		quotient, remainder = l.floats(expr.F64).divideUnsigned(a, b)
	}
	if op == expr.Remainder {
		quotient = remainder
	}
	return value{l.do(opAndNot, quotient, l.isZero(b)), x.t, dirty}
}

// divideSmall is for floats with room to spare, where the floor of a rounded quotient is still the true one.
func (f floats) divideSmall(a, b vector) (quotient, remainder vector) {
	dividend, divisor := f.fromSmall(a), f.fromSmall(b)
	floor := f.round(f.div(dividend, divisor), downwards)
	return f.toSmall(floor), f.toSmall(f.sub(dividend, f.mul(floor, divisor)))
}

// divideUnsigned takes 8 bytes. It multiplies by an inverse that is a little too small, so no estimate is too large.
// The first leaves a quotient below 2^16, and the second one of at most 1. A constant's inverse is computed once.
func (f floats) divideUnsigned(a, b vector) (quotient, remainder vector) {
	inverse := f.div(f.number(1-0x1p-50), f.fromWord(b, false))
	estimate := func(n vector) vector { return f.round(f.mul(f.fromWord(n, false), inverse), downwards) }
	most := f.toWord(estimate(a))
	remainder = f.do(opSubtract, a, f.multiply(most, b, 8))
	more := f.toSmall(estimate(remainder))
	remainder = f.do(opSubtract, remainder, f.multiply(more, b, 8))
	isShort := f.not(f.isLess(remainder, b, false))
	return f.do(opSubtract, f.do(opAdd, most, more), isShort), f.do(opSubtract, remainder, f.do(opAnd, b, isShort))
}

// divideSigned divides the magnitudes. Where the signs differ it takes one less than the dividend's, and the complement of the quotient is the floor.
func (f floats) divideSigned(a, b vector) (quotient, remainder vector) {
	negated := func(x, mask vector) vector { return f.do(opSubtract, f.do(opXor, x, mask), mask) }
	divisorIsNegative := f.isLess(b, f.constant(0), true)
	dividendIsNegative := f.isLess(a, f.constant(0), true)
	differ := f.do(opAndNot, f.do(opXor, dividendIsNegative, divisorIsNegative), f.isZero(a))
	size := negated(b, divisorIsNegative)
	quotient, remainder = f.divideUnsigned(f.do(opAdd, negated(a, dividendIsNegative), differ), size)
	remainder = f.do(opAdd, f.do(opXor, remainder, differ), f.do(opAnd, size, differ))
	return f.do(opXor, quotient, differ), negated(remainder, divisorIsNegative)
}
