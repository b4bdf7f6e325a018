package expr

import "math"

// Functions of a float's representation: its sign, exponent and neighbours.

// fractionBits returns how many bits of a float lie below its exponent.
func (t Type) fractionBits() int { return [...]int{2: 10, 4: 23, 8: 52}[t.Size()] }

// maxExponent returns the exponent of the largest float, which is also the bias.
func (t Type) maxExponent() int { return [...]int{2: 15, 4: 127, 8: 1023}[t.Size()] }

func (x *Term) hasSignBit() *Term { return x.signBit().Do(LessEqual, x.unsigned()) }

// computable returns a float in a type that has arithmetic.
func (x *Term) computable() *Term {
	if x.Type == F16 {
		return x.Cast(F32)
	}
	return x
}

// nextAfter returns the neighbour of x in the direction of y.
func (x *Term) nextAfter(y *Term) *Term {
	from, to, bits := x.computable(), y.computable(), x.unsigned()
	outwards := from.Lt(to).Eq(from.above(0))
	next := outwards.Choose(bits.plus(1), bits.plus(-1))
	next = from.is(0).Choose(y.unsigned().And(y.signBit()).plus(1), next)
	return from.isNaN().Choose(x, from.Eq(to).Or(to.isNaN()).Choose(y, next.As(x.Type)))
}

// spacing returns the step to the next float away from zero. For float16, NumPy steps upwards instead.
func (x *Term) spacing() *Term {
	far := x.Like(math.Inf(1))
	if x.Type != F16 {
		far = x.below(0).Choose(far.neg(), far)
	}
	step := x.nextAfter(far).computable().Sub(x.computable())
	return x.computable().isInf().Choose(x.Like(math.NaN()), step.Cast(x.Type))
}

// Ldexp returns the float x times 2 to the power of the integer n, rounded once.
func (x *Term) Ldexp(n *Term) *Term {
	y := x.computable()
	most, fraction := float64(y.Type.maxExponent()), float64(y.Type.fractionBits())
	n = n.Cast(I64)
	n = n.Do(Minimum, n.Like(4*most)).Do(Maximum, n.Like(-4*most)).Cast(I32)
	scale := func(by *Term) {
		biased := by.plus(most).Cast(y.Type.Unsigned())
		y, n = y.Mul(biased.Do(ShiftLeft, biased.Like(fraction)).As(y.Type)), n.Sub(by)
	}
	// A step down leaves the last one a whole significand to go, so that only the last one rounds.
	for range 2 {
		scale(n.above(most).Choose(n.Like(most), n.below(1-most).Choose(n.Like(2-most+fraction), n.Like(0))))
	}
	scale(n.Do(Minimum, n.Like(most)).Do(Maximum, n.Like(1-most)))
	return y.Cast(x.Type)
}

// Frexp splits a float into a fraction whose magnitude is in [0.5, 1) and an I32 exponent of two.
func (x *Term) Frexp() (fraction, exponent *Term) {
	const boost = 64 // makes any subnormal number normal
	y := x.computable()
	bias, place := y.Type.maxExponent(), y.Type.fractionBits()
	subnormal := y.abs().below(math.Ldexp(1, 1-bias))
	bits := subnormal.Choose(y.scaled(1<<boost), y).unsigned()
	field := bits.And(Bits(bits.Type, uint64(2*bias+1)<<place))
	fraction = bits.Sub(field).Or(y.Like(0.5).unsigned()).As(y.Type)
	exponent = field.Do(ShiftRight, field.Like(float64(place))).Cast(I32).plus(float64(1 - bias))
	exponent = subnormal.Choose(exponent.plus(-boost), exponent)
	ordinary := y.isFinite().And(y.is(0).Not())
	return ordinary.Choose(fraction, y).Cast(x.Type), ordinary.Choose(exponent, exponent.Like(0))
}

// Modf splits a float into its fractional and its whole part, each with its sign.
func (x *Term) Modf() (fraction, whole *Term) {
	y := x.computable()
	whole = y.Do(Trunc)
	return y.isInf().Choose(y.Like(0), y.Sub(whole)).withSignOf(y).Cast(x.Type), whole.Cast(x.Type)
}
