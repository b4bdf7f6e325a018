package jit

import (
	"math"

	"gpuarr/internal/expr"
)

// floats builds arithmetic in one precision. Its masks and integers are as wide as a float, which may be half a lane.
type floats struct {
	*builder
	size, fraction, bias int
}

func (b *builder) floats(t expr.Type) floats {
	b.need(t.Size())
	if t == expr.F32 {
		return floats{b, 4, 23, 127}
	}
	return floats{b, 8, 52, 1023}
}

// pick returns the constant for a precision.
func pick[T any](f floats, single, double T) T {
	if f.size == 4 {
		return single
	}
	return double
}

func (f floats) bitsOf(x float64) uint64 {
	return pick(f, uint64(math.Float32bits(float32(x))), math.Float64bits(x))
}

// number fills both halves of a lane, so that the unused one never meets a slow subnormal.
func (f floats) number(x float64) vector {
	return f.constant(f.bitsOf(x) * pick[uint64](f, 1<<32+1, 1))
}

func (f floats) infinity() vector { return f.number(math.Inf(1)) }

func (f floats) add(x, y vector) vector      { return f.sized(opFloatAdd, f.size, x, y) }
func (f floats) sub(x, y vector) vector      { return f.sized(opFloatSubtract, f.size, x, y) }
func (f floats) mul(x, y vector) vector      { return f.sized(opFloatMultiply, f.size, x, y) }
func (f floats) div(x, y vector) vector      { return f.sized(opFloatDivide, f.size, x, y) }
func (f floats) fused(x, y, z vector) vector { return f.sized(opFused, f.size, x, y, z) }
func (f floats) sqrt(x vector) vector        { return f.sized(opSqrt, f.size, x) }
func (f floats) equal(x, y vector) vector    { return f.sized(opFloatEqual, f.size, x, y) }
func (f floats) less(x, y vector) vector     { return f.sized(opFloatLess, f.size, x, y) }
func (f floats) atMost(x, y vector) vector   { return f.sized(opFloatLessEqual, f.size, x, y) }

func (f floats) round(x vector, direction uint64) vector {
	return f.with(direction, opRound, f.size, x)
}
func (f floats) choose(mask, yes, no vector) vector { return f.do(opSelect, mask, yes, no) }
func (f floats) plus(x vector, y float64) vector    { return f.add(x, f.number(y)) }
func (f floats) scale(x vector, y float64) vector   { return f.mul(x, f.number(y)) }
func (f floats) is(x vector, y float64) vector      { return f.equal(x, f.number(y)) }
func (f floats) below(x vector, y float64) vector   { return f.less(x, f.number(y)) }
func (f floats) above(x vector, y float64) vector   { return f.less(f.number(y), x) }

func (f floats) isWhole(x vector) vector { return f.equal(x, f.round(x, towardsZero)) }

func (f floats) minusZero() vector    { return f.number(math.Copysign(0, -1)) }
func (f floats) abs(x vector) vector  { return f.do(opAndNot, x, f.minusZero()) }
func (f floats) sign(x vector) vector { return f.do(opAnd, x, f.minusZero()) }
func (f floats) neg(x vector) vector  { return f.do(opXor, x, f.minusZero()) }

// signed gives a result for the magnitude of x the sign that an odd function has.
func (f floats) signed(result, x vector) vector { return f.do(opXor, result, f.sign(x)) }

// integer applies an operation to integers as wide as the floats.
func (f floats) integer(op vectorOp, x, y vector) vector { return f.sized(op, f.size, x, y) }

func (f floats) shiftBy(op vectorOp, x vector, count int) vector {
	return f.with(uint64(count), op, f.size, x)
}

// hasBit returns a mask of where an integer has one bit set.
func (f floats) hasBit(n vector, bit uint64) vector {
	return f.integer(opEqual, f.do(opAnd, n, f.constant(bit)), f.constant(bit))
}

// spread makes a mask fill its lane.
func (f floats) spread(mask vector) vector {
	if f.size < f.width {
		return f.do(opRepeatLow, mask)
	}
	return mask
}

// clamp lets a NaN through.
func (f floats) clamp(x vector, least, most float64) vector {
	if !math.IsInf(least, 0) {
		x = f.choose(f.below(x, least), f.number(least), x)
	}
	return f.choose(f.above(x, most), f.number(most), x)
}

// rounder is what, added to a small number, rounds that to an integer and leaves it in the low bits.
func (f floats) rounder() vector { return f.number(math.Ldexp(1.5, f.fraction)) }

// fromSmall and toSmall convert integers of less than a quarter of what a float holds exactly.
func (f floats) fromSmall(n vector) vector {
	return f.sub(f.integer(opAdd, n, f.rounder()), f.rounder())
}
func (f floats) toSmall(x vector) vector {
	return f.integer(opSubtract, f.add(x, f.rounder()), f.rounder())
}

// series returns the sum of coefficient(i) * x^i over some terms. The odd and the even ones of a long series are summed side by side.
func (f floats) series(x vector, terms int, coefficient func(i int) float64) vector {
	if terms >= 6 {
		square := f.mul(x, x)
		even := f.horner(square, (terms+1)/2, func(i int) float64 { return coefficient(2 * i) })
		return f.fused(f.horner(square, terms/2, func(i int) float64 { return coefficient(2*i + 1) }), x, even)
	}
	return f.horner(x, terms, coefficient)
}

func (f floats) horner(x vector, terms int, coefficient func(i int) float64) vector {
	sum := f.number(coefficient(terms - 1))
	for i := terms - 2; i >= 0; i-- {
		sum = f.fused(sum, x, f.number(coefficient(i)))
	}
	return sum
}

// pair is a sum of two floats, with about twice the digits of one.
type pair struct{ high, low vector }

// exactSum needs the exponent of x to be at least that of y, unless x is zero.
func (f floats) exactSum(x, y vector) pair {
	sum := f.add(x, y)
	return pair{sum, f.add(f.sub(x, sum), y)}
}

func (f floats) exactProduct(x, y vector) pair {
	product := f.mul(x, y)
	return pair{product, f.fused(x, y, f.neg(product))}
}

func (f floats) times(x, y pair) pair {
	p := f.exactProduct(x.high, y.high)
	return pair{p.high, f.fused(x.low, y.high, f.fused(x.high, y.low, p.low))}
}

// split returns a constant as a pair, given the float64 nearest to it and the rest.
func (f floats) split(high, low float64) pair {
	rounded := pick(f, float64(float32(high)), high)
	return pair{f.number(rounded), f.number(high - rounded + low)}
}

func (f floats) unary(op expr.Op) func(x vector) vector {
	rounding := func(direction uint64) func(vector) vector {
		return func(x vector) vector { return f.round(x, direction) }
	}
	return map[expr.Op]func(vector) vector{
		expr.Sqrt: f.sqrt, expr.Floor: rounding(downwards), expr.Ceil: rounding(upwards), expr.Rint: rounding(toNearest), expr.Trunc: rounding(towardsZero),
		expr.Exp: f.exp, expr.Exp2: f.exp2, expr.Expm1: f.expm1, expr.Sinh: f.sinh, expr.Cosh: f.cosh, expr.Tanh: f.tanh,
		expr.Log: f.log, expr.Log2: f.log2, expr.Log10: f.log10, expr.Log1p: f.log1p, expr.Cbrt: f.cbrt,
		expr.Sin: f.sin, expr.Cos: f.cos, expr.Tan: f.tan, expr.Asin: f.asin, expr.Acos: f.acos,
		expr.Erf: f.erf, expr.Erfc: f.erfc, expr.Gamma: f.gamma, expr.LogGamma: f.logGamma,
		expr.Atan: func(x vector) vector { return f.atan2(x, f.number(1)) },
	}[op]
}

func (f floats) binary(op expr.Op) func(x, y vector) vector {
	// The first argument wins if it is beyond the second, or NaN.
	extreme := func(beyond, x, y vector) vector { return f.choose(f.do(opAndNot, f.equal(x, x), beyond), y, x) }
	return map[expr.Op]func(x, y vector) vector{
		expr.Add: f.add, expr.Subtract: f.sub, expr.Multiply: f.mul, expr.Divide: f.div, expr.Fmod: f.fmod, expr.Atan2: f.atan2, expr.Hypot: f.hypot,
		expr.Minimum: func(x, y vector) vector { return extreme(f.less(x, y), x, y) },
		expr.Maximum: func(x, y vector) vector { return extreme(f.less(y, x), x, y) },
		expr.Power:   func(x, y vector) vector { return f.pow(x, y, true) },
	}[op]
}

// fmod leaves out a quotient that is too large to be exact, and an infinite divisor.
func (f floats) fmod(x, y vector) vector {
	a, b := f.abs(x), f.abs(y)
	quotient := f.round(f.div(a, b), towardsZero)
	f.rare = f.spread(f.do(opOr, f.atMost(f.number(math.Ldexp(1, f.fraction)), quotient), f.equal(b, f.infinity())))
	rest := f.fused(f.neg(quotient), b, a)
	return f.signed(f.add(rest, f.do(opAnd, f.below(rest, 0), b)), x) // the quotient may have been rounded up
}

// hypot scales its arguments if their squares could overflow or lose digits.
func (f floats) hypot(x, y vector) vector {
	x, y = f.abs(x), f.abs(y)
	far, step, sum := pick(f, 0x1p40, 0x1p400), pick(f, 0x1p90, 0x1p700), f.add(x, y)
	by := func(ifLarge, ifSmall float64) vector {
		return f.choose(f.above(sum, far), f.number(ifLarge), f.choose(f.below(sum, 1/far), f.number(ifSmall), f.number(1)))
	}
	a, b := f.mul(x, by(1/step, step)), f.mul(y, by(1/step, step))
	length := f.mul(f.sqrt(f.fused(a, a, f.mul(b, b))), by(step, 1/step))
	return f.choose(f.do(opOr, f.equal(x, f.infinity()), f.equal(y, f.infinity())), f.infinity(), length)
}
