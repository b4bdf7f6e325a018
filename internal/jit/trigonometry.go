package jit

import "math"

// halfPiLow is what float64 leaves out of π/2.
const halfPiLow = 0x1.1a62633145c07p-54

// quadrant returns the sine and the cosine of what is left of |x| after some quarter turns, whose count is in the low bits of n.
// It leaves out an argument so large that three floats are too few digits of π.
func (f floats) quadrant(x vector) (sin, cos, n vector) {
	size := f.abs(x)
	f.rare = f.spread(f.above(size, pick(f, 0x1p17, 0x1p45)))
	r, n := f.reduce(size, pick(f,
		[]float64{0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50},
		[]float64{math.Pi / 2, halfPiLow, -0x1.f1976b7ed8fbcp-110})...)
	square := f.mul(r, r)
	alternating := func(first int) func(int) float64 {
		return func(i int) float64 { return float64(i%2*2-1) / factorial(2*i+first) }
	}
	sin = f.fused(f.series(square, pick(f, 4, 8), alternating(3)), f.mul(square, r), r)
	cos = f.fused(f.series(square, pick(f, 5, 8), alternating(2)), square, f.number(1))
	return sin, cos, n
}

// sine returns that of |x| and some more quarter turns.
func (f floats) sine(x vector, quarters uint64) vector {
	sin, cos, n := f.quadrant(x)
	n = f.integer(opAdd, n, f.constant(quarters))
	return f.signed(f.choose(f.hasBit(n, 1), cos, sin), f.shiftBy(opShiftLeft, n, 8*f.size-2))
}

func (f floats) sin(x vector) vector { return f.signed(f.sine(x, 0), x) }

func (f floats) cos(x vector) vector { return f.sine(x, 1) }

func (f floats) tan(x vector) vector {
	sin, cos, n := f.quadrant(x)
	isOdd := f.hasBit(n, 1)
	return f.signed(f.div(f.choose(isOdd, f.neg(cos), sin), f.choose(isOdd, sin, cos)), x)
}

// from returns some quarter turns, less an angle.
func (f floats) from(quarters float64, angle vector) vector {
	turn := f.split(quarters*math.Pi/2, quarters*halfPiLow)
	return f.sub(turn.high, f.sub(angle, turn.low))
}

// smallAsin returns the arcsine of |x| if that is at most a half. Otherwise it returns half the arccosine, and sets isFar.
func (f floats) smallAsin(x vector) (angle, isFar vector) {
	a := f.abs(x)
	isFar = f.above(a, 0.5)
	z := f.choose(isFar, f.fused(a, f.number(-0.5), f.number(0.5)), f.mul(a, a))
	s := f.choose(isFar, f.sqrt(z), a)
	tail := f.series(z, pick(f, 9, 23), func(i int) float64 {
		n := i + 1
		return factorial(2*n) / math.Ldexp(factorial(n)*factorial(n), 2*n) / float64(2*n+1)
	})
	return f.fused(f.mul(s, z), tail, s), isFar
}

func (f floats) asin(x vector) vector {
	angle, isFar := f.smallAsin(x)
	return f.signed(f.choose(isFar, f.from(1, f.add(angle, angle)), angle), x)
}

func (f floats) acos(x vector) vector {
	angle, isFar := f.smallAsin(x)
	twice := f.add(angle, angle)
	return f.choose(isFar, f.choose(f.below(x, 0), f.from(2, twice), twice), f.from(1, f.signed(angle, x)))
}

// atan2 turns the point to within a sixteenth of a turn of the x axis.
func (f floats) atan2(y, x vector) vector {
	a, b := f.abs(y), f.abs(x)
	isSteep := f.less(b, a)
	low, high := f.choose(isSteep, b, a), f.choose(isSteep, a, b)
	// Two infinities lie on the diagonal, and two zeros on the axis.
	ratio := f.choose(f.equal(a, b), f.do(opAnd, f.above(a, 0), f.number(1)), f.div(low, high))
	isTurned := f.above(ratio, math.Sqrt2-1)
	z := f.choose(isTurned, f.div(f.plus(ratio, -1), f.plus(ratio, 1)), ratio)
	square := f.mul(z, z)
	tail := f.series(square, pick(f, 8, 19), func(i int) float64 { return float64(i%2*2-1) / float64(2*i+3) })
	angle := f.fused(f.mul(z, square), tail, z)
	angle = f.choose(isTurned, f.from(0.5, f.neg(angle)), angle)
	angle = f.choose(isSteep, f.from(1, angle), angle)
	return f.signed(f.choose(f.hasBit(x, signBit(f.size)), f.from(2, angle), angle), y)
}
