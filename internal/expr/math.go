package expr

import (
	"math"
	"math/bits"
)

// The functions of float64 that the portable loops use. Package math's are taken where they
// are good to an ulp or two; those here replace the ones that lose many digits somewhere.

// unaryMath and binaryMath return nil for an operation that is not such a function.
func unaryMath(op Op, t Type) func(float64) float64 {
	// A float32 result has digits to spare.
	if scale := map[Op]float64{Log2: math.Log2E, Log10: math.Log10E}[op]; t == F32 && scale != 0 {
		return func(x float64) float64 { return math.Log(x) * scale }
	}
	return [opCount]func(float64) float64{
		Sqrt: math.Sqrt, Floor: math.Floor, Ceil: math.Ceil, Rint: math.RoundToEven, Trunc: math.Trunc,
		Exp: exp, Exp2: math.Exp2, Expm1: expm1, Log: log, Log2: log2, Log10: log10, Log1p: math.Log1p,
		Sin: sin, Cos: cos, Tan: tan, Asin: asin, Acos: acos, Atan: math.Atan, Sinh: sinh, Cosh: cosh, Tanh: math.Tanh,
		Cbrt: math.Cbrt, Erf: math.Erf, Erfc: math.Erfc, Gamma: gamma, LogGamma: logGamma,
	}[op]
}

func binaryMath(op Op, t Type) func(x, y float64) float64 {
	if op == Power && t == F32 {
		return roughPow
	}
	return [opCount]func(x, y float64) float64{Power: pow, Fmod: fmod, Atan2: atan2, Hypot: math.Hypot}[op]
}

// pair is a double-double: an unevaluated sum, which has about twice the digits of a float64.
type pair struct{ high, low float64 }

func exactSum(x, y float64) pair {
	sum := x + y
	part := sum - x
	return pair{sum, (x - (sum - part)) + (y - part)}
}

func (p pair) plus(q pair) pair {
	sum := exactSum(p.high, q.high)
	return exactSum(sum.high, sum.low+p.low+q.low)
}

func (p pair) times(q pair) pair {
	high := float64(p.high * q.high) // the conversion forbids fusing
	return exactSum(high, math.FMA(p.high, q.high, -high)+p.high*q.low+p.low*q.high)
}

var (
	ln2    = pair{math.Ln2, 0x1.abc9e3b39803fp-56}
	halfPi = pair{math.Pi / 2, 0x1.1a62633145c07p-54}
)

func exp(x float64) float64 { return expOfPair(pair{x, 0}) }

func expm1(x float64) float64 {
	if x > 700 {
		return exp(x)
	}
	return math.Expm1(x)
}

func expOfPair(x pair) float64 {
	if !(math.Abs(x.high) < 800) {
		return math.Exp(x.high)
	}
	n := math.RoundToEven(x.high * math.Log2E)
	return math.Ldexp(1+math.Expm1(math.FMA(-n, ln2.high, x.high)+(x.low-n*ln2.low)), int(n))
}

// logOfPair returns the logarithm of a positive, finite number to about 64 bits.
func logOfPair(x float64) pair {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = 2*fraction, exponent-1
	}
	// log(fraction) = 2s + 2s^3/3 + 2s^5/5 + ..., where s = (fraction-1) / (fraction+1).
	below := exactSum(fraction, 1)
	s := pair{high: (fraction - 1) / below.high}
	s.low = (math.FMA(-s.high, below.high, fraction-1) - s.high*below.low) / below.high
	square, tail := s.times(s), 0.0
	for _, c := range [...]float64{2. / 27, 2. / 25, 2. / 23, 2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11, 2. / 9, 2. / 7, 2. / 5} {
		tail = (tail + c) * square.high
	}
	series := pair{2. / 3, 0x1.5555555555555p-55}.plus(pair{tail, 0}).times(square).plus(pair{2, 0})
	return series.times(s).plus(ln2.times(pair{float64(exponent), 0}))
}

func isPositive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

func log(x float64) float64 {
	if x > 0 && x < 0x1p-1022 {
		return logOfPair(x).high
	}
	return math.Log(x)
}

// These two are exact at the powers of their base.

func log2(x float64) float64 { return scaledLog(x, pair{math.Log2E, 0x1.777d0ffda0d24p-56}) }

func log10(x float64) float64 { return scaledLog(x, pair{math.Log10E, 0x1.95355baaafad3p-57}) }

func scaledLog(x float64, scale pair) float64 {
	if !isPositive(x) {
		return math.Log(x)
	}
	return logOfPair(x).times(scale).high
}

// roughPow is good to far more digits than a float32 has.
func roughPow(x, y float64) float64 {
	if !isPositive(x) || !(math.Abs(y) < 0x1p100) {
		return pow(x, y)
	}
	return math.Exp(y * math.Log(x))
}

// fmod is exact. Where the quotient is small, one fused step does what math.Mod does bit by bit.
func fmod(x, y float64) float64 {
	size, divisor := math.Abs(x), math.Abs(y)
	if !(size/divisor < 0x1p52) || !isPositive(divisor) {
		return math.Mod(x, y)
	}
	quotient := math.Trunc(size / divisor)
	rest := math.FMA(-quotient, divisor, size)
	if rest < 0 { // the division rounded up to a whole number
		rest = math.FMA(1-quotient, divisor, size)
	}
	return math.Copysign(rest, x)
}

func pow(x, y float64) float64 {
	switch {
	case !isPositive(math.Abs(x)) || !(math.Abs(y) < 0x1p100):
		return math.Pow(x, y)
	case x < 0 && y != math.Trunc(y):
		return math.NaN()
	case x < 0 && math.Mod(y, 2) != 0:
		return -pow(-x, y)
	}
	power := logOfPair(math.Abs(x)).times(pair{y, 0})
	if !(math.Abs(power.high) < 800) {
		return math.Exp(power.high)
	}
	// One step of Newton's method leaves hardly more than the last rounding, so 10**2 is 100.
	guess := expOfPair(power)
	if !(guess >= 0x1p-1022 && guess <= math.MaxFloat64) {
		return guess
	}
	back := logOfPair(guess)
	return math.FMA(guess, (power.high-back.high)+(power.low-back.low), guess)
}

// twoOverPi is the binary fraction of 2/pi, after a word of zeros.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
	0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
	0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea,
	0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab, 0xf0cfbc209af4361d,
}

// quadrant returns n and r such that x = n*pi/2 + r and |r| <= pi/4, for a finite x >= 0 of any size.
func quadrant(x float64) (n uint64, r float64) {
	if x <= math.Pi/4 {
		return 0, x
	}
	// Of 2/pi, the bits that would add multiples of 2*pi are skipped and the next 192 are used.
	significand, skip := math.Float64bits(x)&(1<<52-1)|1<<52, math.Float64bits(x)>>52-1075+62
	digits := func(i uint64) uint64 { return twoOverPi[skip/64+i]<<(skip%64) | twoOverPi[skip/64+i+1]>>(64-skip%64) }
	carried, low := bits.Mul64(significand, digits(2))
	high, middle := bits.Mul64(significand, digits(1))
	middle, carry := bits.Add64(middle, carried, 0)
	high += significand*digits(0) + carry
	n, high, middle = (high+1<<61)>>62, high<<2|middle>>62, middle<<2|low>>62
	fraction := exactSum(float64(int64(high)>>32)*0x1p-32, float64(uint32(high))*0x1p-64).
		plus(exactSum(float64(middle>>32)*0x1p-96, float64(uint32(middle))*0x1p-128))
	return n, fraction.times(halfPi).high
}

// sinOfQuadrant returns sin(|x| + shift*pi/2).
func sinOfQuadrant(x float64, shift uint64) float64 {
	if !(math.Abs(x) <= math.MaxFloat64) {
		return math.NaN()
	}
	n, r := quadrant(math.Abs(x))
	sign := float64(1 - int((n+shift)&2))
	if (n+shift)&1 == 0 {
		return sign * math.Sin(r)
	}
	return sign * math.Cos(r)
}

func sin(x float64) float64 { return math.Copysign(1, x) * sinOfQuadrant(x, 0) }

func cos(x float64) float64 { return sinOfQuadrant(x, 1) }

func tan(x float64) float64 {
	if !isPositive(math.Abs(x)) {
		return math.Tan(x)
	}
	n, r := quadrant(math.Abs(x))
	t := math.Tan(r)
	if math.Abs(r) < 1e-6 { // where Go's leaves out the second term too soon
		t = r + r*r*r/3
	}
	if n&1 == 0 {
		return math.Copysign(1, x) * t
	}
	return math.Copysign(1, -x) / t
}

// atan2 keeps the sign of y where the quotient underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

func asin(x float64) float64 { return math.Atan2(x, math.Sqrt(math.FMA(-x, x, 1))) }

func acos(x float64) float64 { return math.Atan2(math.Sqrt(math.FMA(-x, x, 1)), x) }

func sinh(x float64) float64 {
	if math.Abs(x) > 20 {
		return math.Copysign(cosh(x), x)
	}
	t := math.Expm1(math.Abs(x))
	return math.Copysign((t+t/(t+1))/2, x)
}

func cosh(x float64) float64 {
	if !(math.Abs(x) < 800) {
		return math.Abs(x) * math.MaxFloat64
	}
	half := expOfPair(exactSum(math.Abs(x), -ln2.high).plus(pair{-ln2.low, 0}))
	return half + 0.25/half
}

func gamma(x float64) float64 {
	size := math.Abs(x)
	if !(size > 33 && size < 200) {
		return math.Gamma(x)
	}
	// Stirling's series for the logarithm, which must have more digits than the result.
	w := 1 / (size * size)
	series := (1./12 + w*(-1./360+w*(1./1260+w*(-1./1680+w/1188)))) / size
	halfLogTwoPi := pair{0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55}
	logarithm := logOfPair(size).times(pair{size - 0.5, 0}).plus(exactSum(-size, series)).plus(halfLogTwoPi)
	if x > 0 {
		return expOfPair(logarithm)
	}
	// Euler's reflection: gamma(x) * gamma(-x) = -pi / (x sin(pi x)).
	whole := math.Round(x)
	if whole == x {
		return math.NaN()
	}
	factor := math.Pi / (size * math.Sin(math.Pi*(x-whole))) * float64(1-2*(int(whole)&1))
	return math.Copysign(expOfPair(logOfPair(math.Abs(factor)).plus(pair{-logarithm.high, -logarithm.low})), factor)
}

func logGamma(x float64) float64 {
	if x != 0 && math.Abs(x) < 0x1p-70 {
		return -log(math.Abs(x))
	}
	if x > -2 && x < 0.25 && x != -1 {
		return math.Log(math.Abs(math.Gamma(x)))
	}
	value, _ := math.Lgamma(x)
	return value
}
