package expr

import "math"

// Functions of complex numbers. The inverse trigonometric ones follow Kahan's
// "Branch cuts for complex elementary functions", so signed zeros pick the side of a cut.

func (z Value) add(w Value) Value { return Value{z.Re.Add(w.Re), z.Im.Add(w.Im)} }

func (z Value) sub(w Value) Value { return Value{z.Re.Sub(w.Re), z.Im.Sub(w.Im)} }

func (z Value) mul(w Value) Value {
	return Value{z.Re.Mul(w.Re).Sub(z.Im.Mul(w.Im)), z.Re.Mul(w.Im).Add(z.Im.Mul(w.Re))}
}

// div is Smith's method, rounded as NumPy rounds it.
func (z Value) div(w Value) Value {
	one := w.Re.Like(1)
	flat := w.Im.abs().Do(LessEqual, w.Re.abs())
	large, small := flat.Choose(w.Re, w.Im), flat.Choose(w.Im, w.Re)
	ratio := small.Div(large)
	scale := one.Div(large.Add(small.Mul(ratio)))
	re, im := z.Re.Mul(ratio), z.Im.Mul(ratio)
	quotient := flat.Where(Value{z.Re.Add(im), z.Im.Sub(re)}, Value{re.Add(z.Im), im.Sub(z.Re)}).times(scale)
	return w.isZero().Where(z.parts(func(x *Term) *Term { return x.Div(x.Like(0)) }), quotient)
}

func (z Value) times(x *Term) Value { return z.parts(x.Mul) }

func (z Value) scaled(factor float64) Value { return z.times(z.Re.Like(factor)) }

func (z Value) like(re, im float64) Value { return Value{z.Re.Like(re), z.Re.Like(im)} }

func (z Value) isZero() *Term { return z.Re.is(0).And(z.Im.is(0)) }

func (z Value) abs() *Term { return z.Re.Do(Hypot, z.Im) }

func (z Value) angle() *Term { return z.Im.Do(Atan2, z.Re) }

func (z Value) conj() Value { return Value{z.Re, z.Im.neg()} }

func (z Value) timesI() Value { return Value{z.Im.neg(), z.Re} }

func (z Value) timesMinusI() Value { return Value{z.Im, z.Re.neg()} }

func (z Value) isNaN() *Term { return z.Re.isNaN().Or(z.Im.isNaN()) }

func (z Value) equal(w Value) *Term { return z.Re.Eq(w.Re).And(z.Im.Eq(w.Im)) }

// before orders by the real parts, and then by the imaginary ones with Less or LessEqual.
func (z Value) before(op Op, w Value) *Term {
	return z.Re.Lt(w.Re).And(z.Im.Eq(z.Im)).And(w.Im.Eq(w.Im)).Or(z.Re.Eq(w.Re).And(z.Im.Do(op, w.Im)))
}

func (z Value) minimum(w Value) Value { return z.isNaN().Or(z.before(LessEqual, w)).Where(z, w) }

func (z Value) maximum(w Value) Value { return z.isNaN().Or(w.before(LessEqual, z)).Where(z, w) }

func (z Value) fmin(w Value) Value { return w.isNaN().Or(z.before(LessEqual, w)).Where(z, w) }

func (z Value) fmax(w Value) Value { return w.isNaN().Or(w.before(LessEqual, z)).Where(z, w) }

func (z Value) sign() Value {
	size, nan := z.abs(), math.NaN()
	unit := func(x *Term) *Term { return x.isInf().Choose(x.Like(1).withSignOf(x), x.Like(0)) }
	infinite := z.Re.isInf().And(z.Im.isInf()).Where(z.like(nan, nan), z.parts(unit))
	finite := z.parts(func(x *Term) *Term { return x.Div(size) })
	return z.isZero().Where(z.like(0, 0), z.Re.isInf().Or(z.Im.isInf()).Where(infinite, finite))
}

// rescaled scales z by 2^-2k so that its magnitude neither overflows nor loses digits. It also returns 2^k.
func (z Value) rescaled() (scaled Value, root *Term) {
	x, size := z.Re, z.Re.abs().Do(Maximum, z.Im.abs())
	root = size.above(0x1p100).Choose(x.Like(2), size.below(0x1p-100).Choose(x.Like(0x1p-30), x.Like(1)))
	return z.times(x.Like(1).Div(root.squared())), root
}

func (z Value) sqrt() Value {
	w, root := z.rescaled()
	large := w.Re.abs().Add(w.abs()).scaled(0.5).Do(Sqrt).Mul(root)
	small := z.Im.Div(large.scaled(2))
	result := z.Re.below(0).Where(Value{small.abs(), large.withSignOf(z.Im)}, Value{large, small})
	result = z.isZero().Where(Value{z.Re.Like(0), z.Im}, result)
	return z.Im.isInf().Where(Value{z.Re.Like(math.Inf(1)), z.Im}, result)
}

// polar returns root^2 * (cos(angle) + i sin(angle)), where root^2 alone may overflow.
func polar(root, angle *Term) Value {
	z := Value{angle.Do(Cos), angle.Do(Sin)}.times(root).times(root)
	z.Im = angle.is(0).Choose(angle, z.Im)
	lost := angle.isFinite().Not()
	z.Re = lost.And(root.isInf()).Choose(root, z.Re)
	return lost.And(root.is(0)).Where(z.like(0, 0), z)
}

func (z Value) exp() Value { return polar(z.Re.scaled(0.5).Do(Exp), z.Im) }

func (z Value) exp2() Value { return polar(z.Re.scaled(0.5).Do(Exp2), z.Im.scaled(math.Ln2)) }

func (z Value) expm1() Value {
	whole := z.exp()
	near := z.Re.Do(Expm1).Mul(z.Im.Do(Cos)).Sub(z.Im.scaled(0.5).Do(Sin).squared().scaled(2))
	return Value{z.Re.abs().below(1).Choose(near, whole.Re.plus(-1)), whole.Im}
}

func (z Value) log() Value {
	w, root := z.rescaled()
	size := w.abs()
	large, small := z.Re.abs().Do(Maximum, z.Im.abs()), z.Re.abs().Do(Minimum, z.Im.abs())
	near := large.plus(-1).Mul(large.plus(1)).Add(small.squared()).Do(Log1p).scaled(0.5)
	far := size.Do(Log).Add(root.Do(Log).scaled(2))
	return Value{size.above(0.7).And(size.below(1.5)).Choose(near, far), z.angle()}
}

func (z Value) log1p() Value {
	result := Value{z.Re.plus(1), z.Im}.log()
	near := z.Re.Mul(z.Re.plus(2)).Add(z.Im.squared()).Do(Log1p).scaled(0.5)
	return Value{z.abs().below(0.5).Choose(near, result.Re), result.Im}
}

func (z Value) pow(w Value) Value {
	ofZero := w.Re.above(0).Where(z.like(0, 0), z.like(math.NaN(), math.NaN()))
	return w.isZero().Where(z.like(1, 0), z.isZero().Where(ofZero, z.log().mul(w).exp()))
}

// timesOrZero multiplies, but gives 0 where a zero factor would give NaN, as in 0 * inf.
func timesOrZero(x, y *Term) *Term {
	product := x.Mul(y)
	return product.isNaN().And(x.is(0).Or(y.is(0))).Choose(x.Like(0), product)
}

func (z Value) sinh() Value {
	return Value{timesOrZero(z.Re.Do(Sinh), z.Im.Do(Cos)), timesOrZero(z.Re.Do(Cosh), z.Im.Do(Sin))}
}

func (z Value) cosh() Value {
	return Value{timesOrZero(z.Re.Do(Cosh), z.Im.Do(Cos)), timesOrZero(z.Re.Do(Sinh), z.Im.Do(Sin))}
}

func (z Value) tanh() Value {
	t, s := z.Im.Do(Tan), z.Re.Do(Sinh)
	secant := t.squared().plus(1)
	divisor := secant.Mul(s.squared()).plus(1)
	near := Value{secant.Mul(z.Re.Do(Cosh)).Mul(s).Div(divisor), t.Div(divisor)}
	far := Value{z.Re.Like(1).withSignOf(z.Re), timesOrZero(t.Div(secant).scaled(4), z.Re.abs().scaled(-2).Do(Exp))}
	return z.Re.abs().above(20).Where(far, near)
}

// roots returns sqrt(1-z) and sqrt(1+z).
func (z Value) roots() (less, more Value) {
	return Value{z.Re.Like(1).Sub(z.Re), z.Im.neg()}.sqrt(), Value{z.Re.plus(1), z.Im}.sqrt()
}

func (z Value) asin() Value {
	less, more := z.roots()
	return Value{z.Re.Do(Atan2, less.mul(more).Re), less.conj().mul(more).Im.asinh()}
}

func (z Value) acos() Value {
	less, more := z.roots()
	return Value{less.Re.Do(Atan2, more.Re).scaled(2), more.conj().mul(less).Im.asinh()}
}

func (z Value) acosh() Value {
	angle := z.acos()
	return Value{angle.Im.abs(), angle.Re.withSignOf(z.Im)}
}

func (z Value) atanh() Value {
	x, y, size := z.Re.abs(), z.Im, z.abs()
	gap := x.Like(1).Sub(x)
	distance := gap.Do(Hypot, y)
	re := x.scaled(4).Div(distance).Div(distance).Do(Log1p).scaled(0.25)
	re = distance.below(1e-15).Choose(distance.Do(Log).neg().plus(math.Ln2).scaled(0.5), re)
	near := Value{re, y.scaled(2).Do(Atan2, gap.Mul(x.plus(1)).Sub(y.squared())).scaled(0.5)}
	far := Value{size.isInf().Choose(x.Like(0), x.Div(size).Div(size)), x.Like(math.Pi / 2).withSignOf(y)}
	result := size.above(1e17).Where(far, near)
	return Value{result.Re.withSignOf(z.Re), result.Im}
}
