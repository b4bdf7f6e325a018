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

// divideUnsigned takes 8 bytes.
func (f floats) divideUnsigned(a, b vector) (quotient, remainder vector) {
	if f.varies(b) {
		return f.corrected(a, b, f.estimate(a, b))
	}
	// For a constant, the inverse in 64 bits is computed once, before the loop.
	most := f.constant(lowBits(8))
	inverse, _ := f.corrected(most, b, f.estimate(most, b))
	return f.corrected(a, b, f.multiplyHigh(a, inverse))
}

// estimate returns a quotient, or one less. It multiplies by an inverse that is a little too small, which leaves under 2^16 for a second try.
func (f floats) estimate(a, b vector) vector {
	inverse := f.div(f.number(1-0x1p-50), f.fromWord(b, false))
	try := func(n vector) vector { return f.round(f.mul(f.fromWord(n, false), inverse), downwards) }
	most := f.toWord(try(a))
	return f.do(opAdd, most, f.toSmall(try(f.do(opSubtract, a, f.multiply(most, b, 8)))))
}

// corrected takes such an estimate.
func (f floats) corrected(a, b, estimate vector) (quotient, remainder vector) {
	remainder = f.do(opSubtract, a, f.multiply(estimate, b, 8))
	isShort := f.not(f.isLess(remainder, b, false))
	return f.do(opSubtract, estimate, isShort), f.do(opSubtract, remainder, f.do(opAnd, b, isShort))
}

// multiplyHigh returns the upper half of the product of unsigned integers of 8 bytes.
func (b *builder) multiplyHigh(x, y vector) vector {
	high := func(v vector) vector { return b.shift(opShiftRight, v, 32) }
	first := b.do(opAdd, b.do(opMultiplyWide, high(x), y), high(b.do(opMultiplyWide, x, y)))
	second := b.do(opAdd, b.do(opMultiplyWide, x, high(y)), b.do(opAnd, first, b.constant(lowBits(4))))
	return b.do(opAdd, b.do(opAdd, b.do(opMultiplyWide, high(x), high(y)), high(first)), high(second))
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
