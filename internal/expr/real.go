package expr

import "math"

// NumPy's functions of real numbers that are not operations.

func (x *Term) signBit() *Term { return Bits(x.Type.Unsigned(), 1<<(8*x.Type.Size()-1)) }

func (x *Term) unsigned() *Term { return x.As(x.Type.Unsigned()) }

func (x *Term) neg() *Term {
	if x.Type.IsFloat() {
		return x.unsigned().Do(Xor, x.signBit()).As(x.Type)
	}
	return x.Like(0).Sub(x)
}

func (x *Term) abs() *Term {
	switch {
	case x.Type.IsFloat():
		return x.unsigned().And(Bits(x.Type.Unsigned(), x.signBit().bits-1)).As(x.Type)
	case x.Type.IsSigned():
		return x.Do(Maximum, x.neg())
	}
	return x
}

// withSignOf is copysign.
func (x *Term) withSignOf(y *Term) *Term {
	return x.abs().unsigned().Or(y.unsigned().And(y.signBit())).As(x.Type)
}

func (x *Term) scaled(factor float64) *Term { return x.Mul(x.Like(factor)) }

func (x *Term) plus(number float64) *Term { return x.Add(x.Like(number)) }

func (x *Term) is(number float64) *Term { return x.Eq(x.Like(number)) }

func (x *Term) below(number float64) *Term { return x.Lt(x.Like(number)) }

func (x *Term) above(number float64) *Term { return x.Like(number).Lt(x) }

func (x *Term) squared() *Term { return x.Mul(x) }

func (x *Term) isNaN() *Term { return x.Do(NotEqual, x) }

func (x *Term) isInf() *Term { return x.abs().is(math.Inf(1)) }

func (x *Term) isFinite() *Term { return x.abs().below(math.Inf(1)) }

func (x *Term) sign() *Term {
	unit := x.above(0).Choose(x.Like(1), x.below(0).Choose(x.Like(-1), x.Like(0)))
	if x.Type.IsFloat() {
		return x.isNaN().Choose(x, unit)
	}
	return unit
}

// divmod is Python's, which NumPy follows except that it allows a zero divisor.
func divmod(x, y *Term) (quotient, remainder *Term) {
	if !x.Type.IsFloat() {
		return x.Do(FloorDivide, y), x.Do(Remainder, y)
	}
	remainder = x.Do(Fmod, y)
	quotient = x.Sub(remainder).Div(y)
	exact := remainder.is(0)
	opposed := y.below(0).Do(Xor, remainder.below(0)).And(exact.Not())
	quotient = opposed.Choose(quotient.plus(-1), quotient)
	remainder = exact.Choose(x.Like(0).withSignOf(y), opposed.Choose(remainder.Add(y), remainder))
	whole := quotient.Do(Floor)
	whole = quotient.Sub(whole).above(0.5).Choose(whole.plus(1), whole)
	whole = quotient.is(0).Choose(x.Like(0).withSignOf(x.Div(y)), whole)
	return y.is(0).Choose(x.Div(y), whole), remainder
}

func (x *Term) asinh() *Term {
	a := x.abs()
	moderate := a.Add(a.squared().Div(a.squared().plus(1).Do(Sqrt).plus(1))).Do(Log1p)
	return a.above(1e9).Choose(a.Do(Log).plus(math.Ln2), moderate).withSignOf(x)
}

func (x *Term) acosh() *Term {
	t := x.plus(-1)
	moderate := t.Add(t.Mul(x.plus(1)).Do(Sqrt)).Do(Log1p)
	return x.above(1e9).Choose(x.Do(Log).plus(math.Ln2), x.below(1).Choose(x.Like(math.NaN()), moderate))
}

func (x *Term) atanh() *Term {
	a := x.abs()
	return a.scaled(2).Div(a.Like(1).Sub(a)).Do(Log1p).scaled(0.5).withSignOf(x)
}

// logAddExp returns the logarithm of the sum of two powers, given the operation for a power and 1 / log(base).
func logAddExp(power Op, scale float64) func(x, y *Term) *Term {
	return func(x, y *Term) *Term {
		gap := x.Eq(y).Choose(x.Like(0), x.Sub(y).abs()) // infinities may be equal
		return x.Do(Maximum, y).Add(gap.neg().Do(power).Do(Log1p).scaled(scale))
	}
}

// fmod is C's remainder, which has the sign of x.
func (x *Term) fmod(y *Term) *Term {
	if x.Type.IsFloat() {
		return x.Do(Fmod, y)
	}
	rest := x.Do(Remainder, y)
	return rest.is(0).Or(x.below(0).Eq(y.below(0))).Choose(rest, rest.Sub(y))
}

// ignoringNaN is Minimum or Maximum that gives NaN only for two of them.
func ignoringNaN(op, forBool Op) func(x, y *Term) *Term {
	return func(x, y *Term) *Term {
		if !x.Type.IsFloat() {
			return orForBool(op, forBool)(x, y)
		}
		return x.isNaN().Choose(y, y.isNaN().Choose(x, x.Do(op, y)))
	}
}

// reciprocal follows NumPy in taking that of an integer as a float, and truncating.
func (x *Term) reciprocal() *Term {
	if x.Type.IsFloat() {
		return x.Like(1).Div(x)
	}
	ofZero := x.Like(0)
	if x.Type == I32 || x.Type == I64 {
		ofZero = extreme(x.Type, false)
	}
	return x.abs().is(1).Choose(x, x.is(0).Choose(ofZero, x.Like(0)))
}

// converting returns the function that changes the unit of an angle, by a factor that is itself rounded as NumPy's is.
func converting(from, to float64) func(x, _ *Term) *Term {
	return func(x, _ *Term) *Term {
		if x.Type == F32 {
			return x.scaled(float64(float32(to) / float32(from)))
		}
		return x.scaled(to / from)
	}
}

func (x *Term) heaviside(atZero *Term) *Term {
	return x.is(0).Choose(atZero, x.isNaN().Choose(x, x.above(0).Cast(x.Type)))
}

func (x *Term) gcd(y *Term) *Term { return x.abs().unsigned().Do(GCD, y.abs().unsigned()).As(x.Type) }

func (x *Term) lcm(y *Term) *Term {
	return x.abs().unsigned().Do(FloorDivide, x.gcd(y).unsigned()).Mul(y.abs().unsigned()).As(x.Type)
}

// bitCount counts the ones of an integer's magnitude: in pairs of bits, in nibbles, and then in bytes, which a product adds up.
func (x *Term) bitCount() *Term {
	n := x.abs().unsigned()
	for i, mask := range []uint64{0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f} {
		n = n.And(Bits(n.Type, mask)).Add(n.Do(ShiftRight, Bits(n.Type, 1<<i)).And(Bits(n.Type, mask)))
	}
	return n.Mul(Bits(n.Type, 0x0101010101010101)).Do(ShiftRight, n.Like(float64(8*n.Type.Size()-8))).Cast(U8)
}

// extreme returns the least or the greatest value of a type; for floats that is an infinity.
func extreme(t Type, greatest bool) *Term {
	all := uint64(math.MaxUint64) >> (64 - 8*t.Size())
	least, most := uint64(0), all
	switch {
	case t.IsFloat():
		least, most = literal(t, math.Inf(-1)).bits, literal(t, math.Inf(1)).bits
	case t.IsSigned():
		least, most = all/2+1, all/2
	case t == Bool:
		most = 1
	}
	if greatest {
		return Bits(t, most)
	}
	return Bits(t, least)
}

// OrderedBits maps a real number to an unsigned integer as wide, keeping the order. NaNs go to the ends.
func (x *Term) OrderedBits() *Term {
	switch bits := x.unsigned(); {
	case x.Type.IsFloat():
		return bits.Lt(x.signBit()).Choose(bits.Or(x.signBit()), bits.Not())
	case x.Type.IsSigned():
		return bits.Do(Xor, x.signBit())
	}
	return x.unsigned()
}

// FromOrderedBits is the reverse of OrderedBits.
func (x *Term) FromOrderedBits(t Type) *Term {
	switch flipped := x.Do(Xor, x.signBit()); {
	case t.IsFloat():
		return x.Lt(x.signBit()).Choose(x.Not(), flipped).As(t)
	case t.IsSigned():
		return flipped.As(t)
	}
	return x.As(t)
}
