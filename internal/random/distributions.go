package random

import (
	"errors"
	"fmt"
	"math"

	"gpuarr/internal/libm"
)

// Parameters are those of a Distribution, in its order.
type Parameters = [3]float64

// Distribution is one whose draws are single numbers.
type Distribution struct {
	Name string
	// Signature has NumPy's names for the parameters, each with any default after "=".
	Signature string
	// Counts is set if the numbers are integers.
	Counts bool
	// Check returns the error, in NumPy's words, for parameters that are out of range.
	Check func(p Parameters) error
	Draw  func(s *Stream, p Parameters) float64
}

// Distributions returns them all.
func Distributions() []Distribution {
	// located is the family of a standard distribution.
	located := func(name string, standard func(*Stream) float64) Distribution {
		return Distribution{name, "loc=0.0 scale=1.0", false, notNegative(1, "scale"), func(s *Stream, p Parameters) float64 { return p[0] + float64(p[1]*standard(s)) }}
	}
	scaled := func(name string, standard func(*Stream) float64) Distribution {
		return Distribution{name, "scale=1.0", false, notNegative(0, "scale"), func(s *Stream, p Parameters) float64 { return p[0] * standard(s) }}
	}
	return []Distribution{
		located("normal", (*Stream).Normal), located("laplace", (*Stream).laplace), located("logistic", (*Stream).logistic), located("gumbel", (*Stream).gumbel),
		scaled("exponential", (*Stream).exponential), scaled("rayleigh", (*Stream).rayleigh),
		{"uniform", "low=0.0 high=1.0", false, finiteRange, func(s *Stream, p Parameters) float64 { return p[0] + float64((p[1]-p[0])*s.Float64()) }},
		{"lognormal", "mean=0.0 sigma=1.0", false, notNegative(1, "sigma"), func(s *Stream, p Parameters) float64 { return libm.Exp(p[0] + float64(p[1]*s.Normal())) }},
		{"standard_exponential", "", false, all(), func(s *Stream, _ Parameters) float64 { return s.exponential() }},
		{"standard_cauchy", "", false, all(), func(s *Stream, _ Parameters) float64 { return s.Normal() / s.Normal() }},
		{"standard_gamma", "shape", false, notNegative(0, "shape"), func(s *Stream, p Parameters) float64 { return s.gamma(p[0]) }},
		{"standard_t", "df", false, positive(0, "df"), func(s *Stream, p Parameters) float64 { return s.studentT(p[0]) }},
		{"gamma", "shape scale=1.0", false, all(notNegative(0, "shape"), notNegative(1, "scale")), func(s *Stream, p Parameters) float64 { return p[1] * s.gamma(p[0]) }},
		{"beta", "a b", false, all(positive(0, "a"), positive(1, "b")), func(s *Stream, p Parameters) float64 { return s.beta(p[0], p[1]) }},
		{"chisquare", "df", false, positive(0, "df"), func(s *Stream, p Parameters) float64 { return s.chiSquare(p[0]) }},
		{"f", "dfnum dfden", false, all(positive(0, "dfnum"), positive(1, "dfden")), func(s *Stream, p Parameters) float64 {
			return s.chiSquare(p[0]) * p[1] / (s.chiSquare(p[1]) * p[0])
		}},
		{"weibull", "a", false, notNegative(0, "a"), func(s *Stream, p Parameters) float64 { return s.weibull(p[0]) }},
		{"pareto", "a", false, positive(0, "a"), func(s *Stream, p Parameters) float64 { return s.expm1(s.exponential() / p[0]) }},
		{"power", "a", false, positive(0, "a"), func(s *Stream, p Parameters) float64 { return libm.Pow(-s.expm1(-s.exponential()), 1/p[0]) }},
		{"triangular", "left mode right", false, orderedCorners, func(s *Stream, p Parameters) float64 { return s.triangular(p[0], p[1], p[2]) }},
		{"vonmises", "mu kappa", false, notNegative(1, "kappa"), func(s *Stream, p Parameters) float64 { return s.vonMises(p[0], p[1]) }},
		{"zipf", "a", true, unless(0, func(a float64) bool { return !(a > 1) }, "%[1]s <= 1 or %[1]s is NaN", "a"), func(s *Stream, p Parameters) float64 { return s.zipf(p[0]) }},
		{"hypergeometric", "ngood nbad nsample", true, all(count(0, "ngood"), count(1, "nbad"), count(2, "nsample"), enoughItems), func(s *Stream, p Parameters) float64 {
			return s.hypergeometric(math.Trunc(p[0]), math.Trunc(p[1]), math.Trunc(p[2]))
		}},
		{"poisson", "lam=1.0", true, count(0, "lam"), func(s *Stream, p Parameters) float64 { return s.poisson(p[0]) }},
		{"binomial", "n p", true, all(probability(1), count(0, "n")), func(s *Stream, p Parameters) float64 { return s.binomial(math.Trunc(p[0]), p[1]) }},
		{"negative_binomial", "n p", true, all(positive(0, "n"), count(0, "n"), probability(1), positive(1, "p")), func(s *Stream, p Parameters) float64 {
			return s.poisson((1 - p[1]) / p[1] * s.gamma(p[0]))
		}},
		{"geometric", "p", true, all(probability(0), positive(0, "p")), func(s *Stream, p Parameters) float64 { return s.geometric(p[0]) }},
	}
}

type constraint = func(Parameters) error

func all(constraints ...constraint) constraint {
	return func(p Parameters) error {
		for _, check := range constraints {
			if err := check(p); err != nil {
				return err
			}
		}
		return nil
	}
}

// unless returns a constraint that one parameter breaks if a function holds of it.
func unless(i int, isWrong func(float64) bool, format, name string) constraint {
	return func(p Parameters) error {
		if isWrong(p[i]) {
			return fmt.Errorf(format, name)
		}
		return nil
	}
}

func notNegative(i int, name string) constraint {
	return unless(i, func(x float64) bool { return x < 0 }, "%s < 0", name)
}

func positive(i int, name string) constraint {
	return unless(i, func(x float64) bool { return x <= 0 }, "%s <= 0", name)
}

func probability(i int) constraint {
	return unless(i, func(x float64) bool { return !(x >= 0 && x <= 1) }, "%[1]s < 0, %[1]s > 1 or %[1]s is NaN", "p")
}

func count(i int, name string) constraint {
	return all(
		unless(i, func(x float64) bool { return !(x >= 0) }, "%[1]s < 0 or %[1]s is NaN", name),
		unless(i, func(x float64) bool { return x > 1<<53 }, "%s value too large", name),
	)
}

func finiteRange(p Parameters) error {
	if width := p[1] - p[0]; math.IsInf(width, 0) || math.IsNaN(width) {
		return errors.New("high - low range exceeds valid bounds")
	}
	return nil
}

func orderedCorners(p Parameters) error {
	switch {
	case p[0] > p[1]:
		return errors.New("left > mode")
	case p[1] > p[2]:
		return errors.New("mode > right")
	case p[0] == p[2]:
		return errors.New("left == right")
	}
	return nil
}

func enoughItems(p Parameters) error {
	if p[0]+p[1] < p[2] {
		return errors.New("ngood + nbad < nsample")
	}
	return nil
}
