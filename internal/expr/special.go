package expr

import "math"

// Special returns the functions of scipy.special, as Functions does NumPy's. The bound of gammaln is
// in units in the last place of the result or of 1, whichever is more, and holds from -2 up.
func Special() []Function {
	unary := func(name string, ulp int, f func(*Term) *Term) Function {
		return Function{name, "", 1, "f", ulp, atLeastSingle, one(f), nil}
	}
	timesLog := func(name string, log func(*Term) *Term) Function {
		return Function{name, "", 2, "f", 4, atLeastSingle, func(x, y *Term) *Term {
			return x.is(0).And(y.isNaN().Not()).Choose(x.Like(0), x.Mul(log(y)))
		}, nil}
	}
	return []Function{
		{"erf", "", 1, "f", 16, atLeastSingle, operation(Erf), nil},
		{"erfc", "", 1, "f", 16, atLeastSingle, operation(Erfc), nil},
		unary("gamma", 16, (*Term).gamma),
		unary("gammaln", 16, func(x *Term) *Term { return x.isInf().Choose(x, x.Do(LogGamma)) }),
		unary("expit", 5, (*Term).expit),
		unary("log_expit", 5, func(x *Term) *Term { return x.Do(Minimum, x.Like(0)).Sub(x.abs().neg().Do(Exp).Do(Log1p)) }),
		{"logit", "", 1, "f", 5, singleOrDouble, one((*Term).logit), nil},
		timesLog("xlogy", func(y *Term) *Term { return y.Do(Log) }),
		timesLog("xlog1py", func(y *Term) *Term { return y.abs().below(1e-20).Choose(y, y.Do(Log1p)) }),
	}
}

// gamma settles the poles, where devices disagree.
func (x *Term) gamma() *Term {
	pole := x.below(0).And(x.Eq(x.Do(Floor)))
	return pole.Choose(x.Like(math.NaN()), x.Do(Gamma))
}

func (x *Term) expit() *Term {
	small := x.abs().neg().Do(Exp)
	return x.below(0).Choose(small, x.Like(1)).Div(small.plus(1))
}

// logit is log(x / (1-x)). From 0.25 up, 2x - 1 is exact, which keeps the digits near the zero at 0.5.
func (x *Term) logit() *Term {
	rest := x.Like(1).Sub(x)
	return x.below(0.3).Choose(x.Div(rest).Do(Log), x.scaled(2).plus(-1).Div(rest).Do(Log1p))
}
