package jit

import "gpuarr/internal/expr"

func (l *lowering) cast(x value, to expr.Type) value {
	switch from := x.t; {
	case !from.IsFloat() && !to.IsFloat() && to.Size() < from.Size():
		return value{x.vector, to, dirty}
	case !from.IsFloat() && !to.IsFloat() && from.IsSigned() && !to.IsSigned():
		return value{l.extend(x), to, dirty}
	case !from.IsFloat() && !to.IsFloat():
		return value{l.extend(x), to, extended}
	case !from.IsFloat():
		return value{l.integerToFloat(x, to), to, dirty}
	case !to.IsFloat():
		return value{l.truncate(x, to), to, dirty}
	case from == expr.F16:
		return value{l.floats(to).fromHalf(l.extend(x)), to, dirty}
	case to == expr.F16:
		return value{l.floats(from).toHalf(x.vector), to, dirty}
	case to == expr.F64:
		return value{l.sized(opWiden, 8, x.vector), to, dirty}
	}
	return value{l.sized(opNarrow, 8, x.vector), to, dirty}
}

func (l *lowering) integerToFloat(x value, to expr.Type) vector {
	if to == expr.F32 && x.t == expr.I32 {
		return l.sized(opIntToFloat, 4, x.vector)
	}
	f, n := l.floats(expr.F64), l.extend(x)
	var wide vector
	switch {
	case x.t.Size() < 8:
		wide = f.fromSmall(n)
	case to == expr.F64:
		wide = f.fromWord(n, x.t.IsSigned())
	default:
		// To round only once, the bits of a large number that a float64 would lose are folded into one that it keeps.
		const lost = 1<<11 - 1
		folded := l.do(opAndNot, l.do(opOr, n, l.do(opAdd, l.do(opAnd, n, l.constant(lost)), l.constant(lost))), l.constant(lost))
		wide = f.fromWord(n, x.t.IsSigned())
		wide = f.choose(f.less(f.abs(wide), f.number(0x1p53)), wide, f.fromWord(folded, x.t.IsSigned()))
	}
	if to == expr.F32 {
		return l.do(opNarrow, wide)
	}
	return wide
}

// truncate casts a float as package expr's function of that name does.
func (l *lowering) truncate(v value, to expr.Type) vector {
	x, f := v.vector, l.floats(v.t)
	if to == expr.I32 && v.t == expr.F32 {
		return f.choose(f.less(f.abs(x), f.number(0x1p31)), l.sized(opFloatToInt, 4, x), l.constant(signBit(4)))
	}
	if v.t == expr.F32 {
		x, f = l.sized(opWiden, 8, x), l.floats(expr.F64)
	}
	wholePart := f.round(x, towardsZero)
	if to == expr.I32 {
		return f.choose(f.less(f.abs(x), f.number(0x1p31)), f.toSmall(wholePart), l.constant(signBit(4)))
	}
	end := 0x1p63
	if to == expr.U64 {
		end = 0x1p64
	}
	return f.choose(l.do(opAnd, f.less(f.number(-0x1p63), x), f.less(x, f.number(end))), f.toWord(wholePart), l.constant(signBit(8)))
}

// fromWord converts integers of 8 bytes. Each half is exact, so only their sum is rounded.
func (f floats) fromWord(n vector, signed bool) vector {
	high := f.shift(opShiftRight, n, 32)
	if sign := f.constant(signBit(4)); signed {
		high = f.do(opSubtract, f.do(opXor, high, sign), sign)
	}
	return f.fused(f.fromSmall(high), f.number(0x1p32), f.fromSmall(f.do(opAnd, n, f.constant(lowBits(4)))))
}

// toWord converts a whole float64 that an integer of 8 bytes can hold.
func (f floats) toWord(x vector) vector {
	high := f.round(f.scale(x, 0x1p-32), downwards)
	return f.do(opAdd, f.shift(opShiftLeft, f.toSmall(high), 32), f.toSmall(f.fused(high, f.number(-0x1p32), x)))
}

// The layout of a float16.
const (
	halfFraction, halfBias = 10, 15
	halfInfinity           = 0x7c00
)

// fromHalf takes the bits of a float16 with zeros above them. It keeps a NaN's payload, as NumPy does and processors do not quite.
func (f floats) fromHalf(h vector) vector {
	if f.size == 4 {
		x := f.sized(opFromHalf, 4, h)
		wasSignalling := f.do(opAndNot, f.constant(1<<(f.fraction-1)), f.shiftBy(opShiftLeft, h, f.fraction-halfFraction))
		return f.do(opAndNot, x, f.do(opAndNot, wasSignalling, f.equal(x, x)))
	}
	size := f.do(opAnd, h, f.constant(signBit(2)-1))
	rebias := f.constant(uint64(f.bias-halfBias) << f.fraction)
	normal := f.integer(opAdd, f.shiftBy(opShiftLeft, size, f.fraction-halfFraction), rebias)
	normal = f.integer(opAdd, normal, f.do(opAnd, f.integer(opGreater, size, f.constant(halfInfinity-1)), rebias))
	subnormal := f.scale(f.fromSmall(size), 0x1p-24)
	magnitude := f.choose(f.integer(opGreater, f.constant(1<<halfFraction), size), subnormal, normal)
	return f.do(opOr, magnitude, f.shiftBy(opShiftLeft, f.do(opXor, h, size), 8*f.size-16))
}

func (f floats) toHalf(x vector) vector {
	const payloadBits = 1<<halfFraction - 1
	payload := f.do(opAnd, f.shiftBy(opShiftRight, x, f.fraction-halfFraction), f.constant(payloadBits))
	payload = f.integer(opSubtract, payload, f.integer(opEqual, payload, f.constant(0))) // which must not become an infinity
	if f.size == 4 {
		half := f.sized(opToHalf, 4, x)
		return f.choose(f.equal(x, x), half, f.do(opOr, f.do(opAndNot, half, f.constant(payloadBits)), payload))
	}
	size, dropped := f.abs(x), f.fraction-halfFraction
	// Adding just under half of the last place, and one more if that is odd, rounds to even.
	isOdd := f.do(opAnd, f.shiftBy(opShiftRight, size, dropped), f.constant(1))
	rounding := f.integer(opAdd, isOdd, f.constant(1<<(dropped-1)-1-uint64(f.bias-halfBias)<<f.fraction))
	half := f.shiftBy(opShiftRight, f.integer(opAdd, size, rounding), dropped)
	half = f.choose(f.less(size, f.number(0x1p-14)), f.toSmall(f.scale(size, 0x1p24)), half)
	half = f.choose(f.less(size, f.number(65520)), half, f.constant(halfInfinity))
	half = f.do(opOr, half, f.do(opAndNot, payload, f.equal(x, x)))
	return f.do(opOr, half, f.shiftBy(opShiftRight, f.sign(x), 8*f.size-16))
}
