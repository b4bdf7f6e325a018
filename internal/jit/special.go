package jit

import "math"

// The error function and the gamma function.

// fitted is a polynomial for each precision, from its constant term up.
type fitted struct{ single, double []float64 }

func (f floats) polynomial(x vector, p fitted) vector {
	coefficients := pick(f, p.single, p.double)
	return f.series(x, len(coefficients), func(i int) float64 { return coefficients[i] })
}

// upperErfc returns erfc of the magnitude of x, or of a limit if that is less.
func (f floats) upperErfc(x vector, limit float64) vector {
	a := f.clamp(f.abs(x), math.Inf(-1), limit)
	u := f.div(f.number(3), f.plus(a, 3))
	scaled := f.mul(u, f.polynomial(f.fused(u, f.number(2), f.number(-1)), scaledErfc))
	square := f.exactProduct(a, a)
	r, n := f.reduce(f.inRange(f.neg(square.high)), f.ln2()...)
	return f.timesPower(f.fused(f.smallExpm1(f.sub(r, square.low)), scaled, scaled), n)
}

func (f floats) erfc(x vector) vector {
	// Where the result is all but 2, the limit spares the processor its slow subnormals.
	tail := f.upperErfc(f.choose(f.below(x, -6), f.number(6), x), pick(f, 11.0, 28))
	return f.choose(f.below(x, 0), f.sub(f.number(2), tail), tail)
}

func (f floats) erf(x vector) vector {
	near := f.series(f.mul(x, x), pick(f, 7, 14), func(i int) float64 {
		return float64(1-i%2*2) * 2 / math.SqrtPi / factorial(i) / float64(2*i+1)
	})
	return f.choose(f.below(f.abs(x), 0.625), f.mul(x, near), f.signed(f.sub(f.number(1), f.upperErfc(x, 6)), x))
}

// From here on, Stirling's series gives the logarithm of gamma.
const stirlingFrom = 8.5

// halfLogTwoPi is the constant term of that series, with what float64 leaves out of it.
const halfLogTwoPi, halfLogTwoPiLow = 0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55

// stirlingTail returns the terms that follow it.
func (f floats) stirlingTail(a vector) vector {
	bernoulli := []float64{1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6, -3617. / 510, 43867. / 798, -174611. / 330}
	inverse := f.div(f.number(1), f.clamp(a, 1, 0x1p60))
	return f.mul(inverse, f.series(f.mul(inverse, inverse), pick(f, 3, 10), func(i int) float64 { return bernoulli[i] / float64((2*i+1)*(2*i+2)) }))
}

// recurrence takes a positive number below stirlingFrom to within a half of 2, by gamma(a+1) = a gamma(a).
// gamma(a) is exp(log) times the factor, or divided by it where divides is set.
func (f floats) recurrence(a vector) (log, factor, divides vector) {
	divides = f.below(a, 1.5)
	factor = f.choose(f.below(a, 0.5), f.fused(a, a, a), f.choose(divides, a, f.number(1)))
	for step := 1.0; step+1.5 < stirlingFrom; step++ {
		factor = f.choose(f.below(a, step+1.5), factor, f.mul(factor, f.plus(a, -step)))
	}
	r := f.sub(a, f.round(a, downwards))
	r = f.choose(f.below(r, 0.5), r, f.plus(r, -1))
	return f.mul(r, f.polynomial(r, logGammaSlope)), factor, divides
}

// reflection returns the product of gamma(x) and gamma(-x), inverted: -x sin(πx) / π.
func (f floats) reflection(x vector) vector {
	nearest := f.round(x, toNearest)
	r := f.sub(x, nearest)
	sine := f.mul(r, f.series(f.mul(r, r), pick(f, 7, 12), func(i int) float64 {
		return float64(1-i%2*2) * math.Pow(math.Pi, float64(2*i)) / factorial(2*i+1)
	}))
	return f.mul(f.choose(f.isWhole(f.scale(nearest, 0.5)), f.neg(x), x), sine)
}

// gamma is exact for as many factorials as a float can hold.
func (f floats) gamma(x vector) vector {
	a, isNegative := f.clamp(f.abs(x), math.Inf(-1), pick(f, 45.0, 200)), f.below(x, 0)
	isSmall := f.below(a, stirlingFrom)
	small, factor, divides := f.recurrence(a)
	factor = f.choose(isSmall, factor, f.number(1))

	power := f.times(f.preciseLog(a), pair{f.plus(a, -0.5), f.number(0)})
	constant := f.split(halfLogTwoPi, halfLogTwoPiLow)
	first := f.exactSum(power.high, f.neg(a))
	second := f.exactSum(first.high, constant.high)
	large := f.exactSum(second.high, f.add(f.add(f.add(first.low, second.low), f.add(power.low, constant.low)), f.stirlingTail(a)))

	// Below zero the inverse is taken in two halves, since gamma(-x) may overflow where gamma(x) is not yet zero.
	share := f.choose(isNegative, f.number(-0.5), f.number(1))
	e := f.preciseExp(pair{f.mul(f.choose(isSmall, small, large.high), share), f.mul(f.do(opAndNot, large.low, isSmall), share)})
	divides = f.do(opXor, divides, isNegative)
	above := f.choose(divides, e, f.mul(e, factor))
	below := f.mul(f.choose(divides, factor, f.number(1)), f.choose(isNegative, f.reflection(x), f.number(1)))
	isTiny := f.below(a, 0x1p-60)
	quotient := f.div(f.choose(isTiny, f.number(1), above), f.choose(isTiny, x, below))
	result := f.mul(quotient, f.choose(f.do(opAndNot, isNegative, isTiny), e, f.number(1)))
	return f.choose(f.do(opAnd, isNegative, f.isWhole(x)), f.number(math.NaN()), result)
}

func (f floats) logGamma(x vector) vector {
	a := f.abs(x)
	isSmall := f.below(a, stirlingFrom)
	small, factor, divides := f.recurrence(a)
	log := f.log(f.choose(isSmall, factor, a))
	large := f.fused(f.plus(a, -0.5), f.plus(log, -1), f.plus(f.stirlingTail(a), halfLogTwoPi-0.5))
	result := f.choose(isSmall, f.add(small, f.choose(divides, f.sub(f.number(0), log), log)), large)
	reflected := f.neg(f.add(f.log(f.abs(f.reflection(x))), result))
	reflected = f.choose(f.isWhole(x), f.infinity(), reflected)
	return f.choose(f.below(x, -0x1p-60), reflected, result)
}
