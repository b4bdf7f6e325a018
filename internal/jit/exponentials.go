package jit

import "math"

// Exponentials, logarithms and powers. Each series is Taylor's, cut where the next term is far below an ulp.

// What float64 leaves out of some constants.
const ln2Low, log2ELow, log10ELow, twoThirdsLow = 0x1.abc9e3b39803fp-56, 0x1.777d0ffda0d24p-56, 0x1.95355baaafad3p-57, 0x1.5555555555555p-55

func factorial(n int) float64 { return math.Gamma(float64(n + 1)) }

// reduce returns the remainder of x by a period, which is given as a sum, and the quotient plus the rounder.
func (f floats) reduce(x vector, period ...float64) (remainder, rounded vector) {
	rounded = f.fused(x, f.number(1/period[0]), f.rounder())
	quotient := f.sub(rounded, f.rounder())
	for _, part := range period {
		x = f.fused(quotient, f.number(-part), x)
	}
	return x, rounded
}

func (f floats) ln2() []float64 {
	high := float64(float32(math.Ln2))
	return pick(f, []float64{high, math.Ln2 - high}, []float64{math.Ln2, ln2Low})
}

// power returns 2^n times a power of two, given n plus the rounder.
func (f floats) power(rounded vector, factor float64) vector {
	return f.integer(opAdd, f.shiftBy(opShiftLeft, rounded, f.fraction), f.number(factor))
}

// timesPower returns x * 2^n, for x from 0 to 2, given n plus the rounder. It takes two halves, as the power may be out of range where the result is not.
func (f floats) timesPower(x, rounded vector) vector {
	n := f.sub(rounded, f.rounder())
	// A product that underflows takes a processor many times as long, and masked scores or the tails of a bell curve are mostly such.
	x = f.choose(f.below(n, -float64(f.bias+f.fraction)-0.5), f.number(0), x)
	first := f.fused(n, f.number(0.5), f.rounder())
	return f.mul(f.mul(x, f.power(first, 1)), f.power(f.integer(opSubtract, rounded, first), 1))
}

// expTail returns (exp(r) - 1 - r) / r², for |r| up to ln(2)/2.
func (f floats) expTail(r vector, terms int) vector {
	return f.series(r, terms, func(i int) float64 { return 1 / factorial(i+2) })
}

func (f floats) smallExpm1(r vector) vector {
	return f.fused(f.expTail(r, pick(f, 6, 12)), f.mul(r, r), r)
}

// inRange clamps an argument of exp to where the result is surely zero or infinite.
func (f floats) inRange(x vector) vector {
	return f.clamp(x, pick(f, -105.0, -746), pick(f, 89.0, 710))
}

func (f floats) exp(x vector) vector {
	if f.size == 8 {
		return f.carefulExp(x)
	}
	r, n := f.reduce(f.inRange(x), f.ln2()...)
	return f.timesPower(f.plus(f.smallExpm1(r), 1), n)
}

// carefulExp keeps what each step rounds away, so it nearly always gives the nearest float64. People print all the digits of those, and know e's.
func (f floats) carefulExp(x vector) vector {
	r, n := f.reduce(f.inRange(x), math.Ln2)
	low := f.scale(f.sub(n, f.rounder()), -ln2Low)
	head := f.plus(r, 1)
	lost := f.add(f.sub(f.number(1), head), r)
	tail := f.fused(f.expTail(r, 12), f.mul(r, r), lost)
	tail = f.fused(low, f.add(head, tail), tail)
	return f.timesPower(f.add(head, tail), n)
}

func (f floats) exp2(x vector) vector {
	r, n := f.reduce(f.clamp(x, pick(f, -152.0, -1077), pick(f, 129.0, 1025)), 1)
	return f.timesPower(f.plus(f.smallExpm1(f.scale(r, math.Ln2)), 1), n)
}

// quarterExpm1 returns (exp(x) - 1) / 4, which overflows later than sinh does.
func (f floats) quarterExpm1(x vector, least float64) vector {
	r, n := f.reduce(f.clamp(x, least, pick(f, 89.5, 710.6)), f.ln2()...)
	power := f.power(n, 0.25)
	return f.fused(f.smallExpm1(r), power, f.plus(power, -0.25))
}

// unlessTiny returns x itself where that is a function's value, with its sign and all its digits.
func (f floats) unlessTiny(x, result vector) vector {
	return f.choose(f.below(f.abs(x), 0x1p-60), x, result)
}

func (f floats) expm1(x vector) vector { return f.unlessTiny(x, f.scale(f.quarterExpm1(x, -40), 4)) }

func (f floats) sinh(x vector) vector {
	q := f.quarterExpm1(f.abs(x), math.Inf(-1))
	share := f.choose(f.above(q, 0x1p60), f.number(1), f.div(q, f.plus(q, 0.25)))
	return f.unlessTiny(x, f.signed(f.fused(share, f.number(0.5), f.add(q, q)), x))
}

func (f floats) cosh(x vector) vector {
	quarter := f.plus(f.quarterExpm1(f.abs(x), math.Inf(-1)), 0.25)
	return f.fused(quarter, f.number(2), f.div(f.number(0.125), quarter))
}

func (f floats) tanh(x vector) vector {
	size := f.clamp(f.abs(x), math.Inf(-1), 20)
	r, n := f.reduce(f.add(size, size), f.ln2()...)
	power := f.power(n, 1)
	t := f.fused(f.smallExpm1(r), power, f.plus(power, -1))
	return f.signed(f.div(t, f.plus(t, 2)), x)
}

// decompose returns n and m with x = 2^n * (1+m), where 1+m lies between the square roots of 1/2 and 2.
func (f floats) decompose(x vector) (n, m vector) {
	const boost = 60
	subnormal := f.below(x, math.Ldexp(1, 1-f.bias))
	least := f.number(math.Sqrt2 / 2)
	moved := f.integer(opAdd, f.mul(x, f.choose(subnormal, f.number(1<<boost), f.number(1))), f.integer(opSubtract, f.number(1), least))
	m = f.plus(f.integer(opAdd, f.do(opAnd, moved, f.constant(1<<f.fraction-1)), least), -1)
	n = f.sub(f.do(opOr, f.shiftBy(opShiftRight, moved, f.fraction), f.rounder()), f.plus(f.rounder(), float64(f.bias)))
	return f.sub(n, f.do(opAnd, subnormal, f.number(boost))), m
}

// logTail returns 2/first + 2z/(first+2) + 2z²/(first+4) and so on.
func (f floats) logTail(z vector, first, terms int) vector {
	return f.series(z, terms, func(i int) float64 { return 2 / float64(2*i+first) })
}

// roughLog is for a positive and finite x. With s = m/(2+m), log(1+m) = m - s*(m - 2s²/3 - 2s⁴/5 - ...).
func (f floats) roughLog(x vector, terms int) vector {
	n, m := f.decompose(x)
	s := f.div(m, f.plus(m, 2))
	square := f.mul(s, s)
	rest := f.fused(f.fused(f.logTail(square, 3, terms), square, f.neg(m)), s, f.scale(n, f.ln2()[1]))
	return f.fused(n, f.number(f.ln2()[0]), f.add(rest, m))
}

// preciseLog is roughLog with about ten more bits than a float has.
func (f floats) preciseLog(x vector) pair {
	n, m := f.decompose(x)
	divisor := f.exactSum(f.number(2), m)
	inverse := f.div(f.number(1), divisor.high)
	s := f.mul(m, inverse)
	sLow := f.mul(f.fused(f.neg(s), divisor.low, f.fused(f.neg(s), divisor.high, m)), inverse)

	square := f.exactProduct(s, s)
	cube := f.exactProduct(square.high, s)
	cube.low = f.fused(square.low, s, cube.low)
	factor := f.split(2.0/3, twoThirdsLow)
	factor = f.exactSum(factor.high, f.fused(f.logTail(square.high, 5, pick(f, 5, 11)), square.high, factor.low))
	tail := f.times(cube, factor)

	sum := f.exactSum(f.add(s, s), tail.high)
	low := f.fused(f.add(sLow, sLow), f.plus(square.high, 1), f.add(sum.low, tail.low))
	ln2 := f.split(math.Ln2, ln2Low)
	octaves := f.exactProduct(n, ln2.high)
	total := f.exactSum(octaves.high, sum.high)
	return f.exactSum(total.high, f.add(f.add(total.low, low), f.fused(n, ln2.low, octaves.low)))
}

// logEdges gives a logarithm its values outside the positive and finite numbers.
func (f floats) logEdges(x, result vector) vector {
	result = f.choose(f.less(x, f.infinity()), result, x)
	result = f.choose(f.is(x, 0), f.number(math.Inf(-1)), result)
	return f.choose(f.below(x, 0), f.number(math.NaN()), result)
}

func (f floats) log(x vector) vector { return f.logEdges(x, f.roughLog(x, pick(f, 4, 10))) }

// logTimes is nearly always rounded rightly, so that a power of the base gives a whole number.
func (f floats) logTimes(x vector, factor pair) vector {
	product := f.times(f.preciseLog(x), factor)
	return f.logEdges(x, f.add(product.high, product.low))
}

func (f floats) log2(x vector) vector  { return f.logTimes(x, f.split(math.Log2E, log2ELow)) }
func (f floats) log10(x vector) vector { return f.logTimes(x, f.split(math.Log10E, log10ELow)) }

// log1p corrects the logarithm by what rounding 1+x has lost.
func (f floats) log1p(x vector) vector {
	u := f.plus(x, 1)
	lost := f.div(f.sub(x, f.plus(u, -1)), u)
	return f.unlessTiny(x, f.logEdges(u, f.add(f.roughLog(u, pick(f, 4, 10)), lost)))
}

// cbrt refines the third of a logarithm by one of Newton's steps.
func (f floats) cbrt(x vector) vector {
	a := f.abs(x)
	y := f.exp(f.scale(f.roughLog(a, pick(f, 3, 6)), 1.0/3))
	y = f.fused(f.sub(f.div(a, f.mul(y, y)), y), f.number(1.0/3), y)
	return f.choose(f.do(opAnd, f.above(a, 0), f.less(a, f.infinity())), f.signed(y, x), x)
}

// pow works in float64. Unless it is to be precise, it gives only the digits of a float32.
func (f floats) pow(x, y vector, precise bool) vector {
	a := f.abs(x)
	var size vector
	if precise {
		log := f.preciseLog(a)
		exponent := f.exactProduct(y, f.logEdges(a, log.high))
		exponent.low = f.do(opAnd, f.fused(y, log.low, exponent.low), f.below(f.abs(exponent.high), 1000))
		size = f.preciseExp(exponent)
	} else {
		r, n := f.reduce(f.clamp(f.mul(y, f.logEdges(a, f.roughLog(a, 6))), -200, 200), f.ln2()...)
		size = f.mul(f.plus(f.fused(f.expTail(r, 8), f.mul(r, r), r), 1), f.power(n, 1))
	}
	size = f.choose(f.is(a, 1), f.choose(f.equal(y, y), a, y), size)
	result := f.do(opXor, size, f.do(opAnd, f.sign(x), f.do(opAndNot, f.isWhole(y), f.isWhole(f.scale(y, 0.5)))))
	isNegative := f.do(opAnd, f.below(x, 0), f.less(a, f.infinity()))
	result = f.choose(f.do(opAndNot, isNegative, f.isWhole(y)), f.number(math.NaN()), result)
	return f.choose(f.do(opOr, f.is(y, 0), f.is(x, 1)), f.number(1), result)
}

// preciseExp errs by well under half an ulp before it rounds, so a power that a float can hold comes out exactly.
func (f floats) preciseExp(x pair) vector {
	r, n := f.reduce(f.inRange(x.high), math.Ln2) // the remainder is exact
	low := f.fused(f.sub(n, f.rounder()), f.neg(f.split(math.Ln2, ln2Low).low), x.low)
	sum := f.exactSum(f.number(1), r)
	tail := f.mul(f.expTail(r, pick(f, 7, 13)), f.mul(r, r))
	rest := f.add(f.fused(low, f.add(sum.high, tail), sum.low), tail)
	return f.timesPower(f.add(sum.high, rest), n)
}
