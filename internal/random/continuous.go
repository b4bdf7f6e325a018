package random

import (
	"math"

	"gpuarr/internal/libm"
)

// gamma returns a number from the gamma distribution of some shape and scale 1.
func (s *Stream) gamma(shape float64) float64 {
	switch {
	case shape == 0:
		return 0
	case shape == 1:
		return s.exponential()
	case shape < 1:
		return s.smallGamma(shape)
	case math.IsNaN(shape):
		return shape
	}
	// Marsaglia and Tsang's method.
	d := shape - 1.0/3
	c := 1 / math.Sqrt(9*d)
	for {
		x := s.Normal()
		v := 1 + float64(c*x)
		if v <= 0 {
			continue
		}
		v = float64(v * v * v)
		u := s.Float64()
		if u < 1-0.0331*(x*x)*(x*x) || libm.Log(u) < 0.5*x*x+d*(1-v+libm.Log(v)) {
			return d * v
		}
	}
}

func (s *Stream) smallGamma(shape float64) float64 {
	for {
		base, bound := s.Float64(), s.exponential()
		if base > 1-shape {
			y := -libm.Log((1 - base) / shape)
			base, bound = 1-shape+float64(shape*y), bound+y
		}
		if x := libm.Pow(base, 1/shape); x <= bound {
			return x
		}
	}
}

func (s *Stream) chiSquare(freedom float64) float64 { return 2 * s.gamma(freedom/2) }

func (s *Stream) beta(a, b float64) float64 {
	if !(a <= 1 && b <= 1) {
		x := s.gamma(a)
		return x / (x + s.gamma(b))
	}
	if !s.Legacy && max(a, b) < 3e-103 { // all but surely 0 or 1
		if (a+b)*s.Float64() < a {
			return 1
		}
		return 0
	}
	// Jöhnk's method, in logarithms where the powers underflow.
	for {
		u, v := s.Float64(), s.Float64()
		x, y := libm.Pow(u, 1/a), libm.Pow(v, 1/b)
		if x+y > 1 {
			continue
		} else if x > 0 && y > 0 || s.Legacy && x+y > 0 {
			return x / (x + y)
		}
		excess := libm.Log(u)/a - libm.Log(v)/b
		if s.Legacy {
			return libm.Exp(min(excess, 0) - libm.Log(1+libm.Exp(-math.Abs(excess))))
		}
		return libm.Exp(min(excess, 0) - libm.Log1p(libm.Exp(-math.Abs(excess))))
	}
}

// positive is Float64 without zero.
func (s *Stream) positive() float64 {
	for {
		if u := s.Float64(); u > 0 {
			return u
		}
	}
}

func (s *Stream) laplace() float64 {
	u := s.positive()
	if u >= 0.5 {
		return -libm.Log(2 - u - u)
	}
	return libm.Log(u + u)
}

func (s *Stream) logistic() float64 {
	u := s.positive()
	return libm.Log(u / (1 - u))
}

func (s *Stream) gumbel() float64 { return -libm.Log(-libm.Log(1 - s.positive())) }

func (s *Stream) rayleigh() float64 {
	if s.Legacy {
		return math.Sqrt(-2 * libm.Log1p(-s.Float64()))
	}
	return math.Sqrt(2 * s.exponential())
}

func (s *Stream) studentT(freedom float64) float64 {
	x := s.Normal()
	return math.Sqrt(freedom/2) * x / math.Sqrt(s.gamma(freedom/2))
}

func (s *Stream) weibull(a float64) float64 {
	if a == 0 {
		return 0
	}
	return libm.Pow(s.exponential(), 1/a)
}

// expm1 is less exact for a RandomState, whose numbers may never change.
func (s *Stream) expm1(x float64) float64 {
	if s.Legacy {
		return libm.Exp(x) - 1
	}
	return libm.Expm1(x)
}

func (s *Stream) triangular(left, mode, right float64) float64 {
	u, base := s.Float64(), right-left
	if u <= (mode-left)/base {
		return left + math.Sqrt(u*((mode-left)*base))
	}
	return right - math.Sqrt((1-u)*((right-mode)*base))
}

// vonMises returns an angle from -π to π.
func (s *Stream) vonMises(mean, kappa float64) float64 {
	switch {
	case math.IsNaN(kappa):
		return kappa
	case kappa < 1e-8:
		return math.Pi * (2*s.Float64() - 1)
	case kappa > 1e6 && !s.Legacy: // all but normal
		angle := mean + float64(math.Sqrt(1/kappa)*s.Normal())
		if math.Abs(angle) > math.Pi {
			angle -= math.Copysign(2*math.Pi, angle)
		}
		return angle
	}
	angle := libm.Acos(s.vonMisesCosine(kappa))
	if s.Float64() < 0.5 {
		angle = -angle
	}
	angle += mean
	wrapped := math.Mod(math.Abs(angle)+math.Pi, 2*math.Pi) - math.Pi
	if angle < 0 {
		return -wrapped
	}
	return wrapped
}

// vonMisesCosine is Best and Fisher's rejection from a wrapped Cauchy distribution.
func (s *Stream) vonMisesCosine(kappa float64) float64 {
	r := 1/kappa + kappa
	if kappa >= 1e-5 {
		tau := 1 + math.Sqrt(1+float64(4*kappa*kappa))
		rho := (tau - math.Sqrt(2*tau)) / (2 * kappa)
		r = (1 + float64(rho*rho)) / (2 * rho)
	}
	for {
		z := libm.Cos(math.Pi * s.Float64())
		cosine := (1 + float64(r*z)) / (r + z)
		c, u := kappa*(r-cosine), s.Float64()
		if c*(2-c) >= u || !(libm.Log(c/u)+1 < c) {
			return cosine
		}
	}
}

// Dirichlet fills out with one draw.
func (s *Stream) Dirichlet(out, alpha []float64) {
	var total, largest float64
	for _, a := range alpha {
		largest = max(largest, a)
	}
	if largest < 0.1 && !s.Legacy {
		s.breakStick(out, alpha)
		return
	}
	for i, a := range alpha {
		out[i] = s.gamma(a)
		total += out[i]
	}
	for i := range out {
		out[i] *= 1 / total
	}
}

// breakStick is Dirichlet for weights so small that their gamma numbers could all be zero.
func (s *Stream) breakStick(out, alpha []float64) {
	var later float64
	for i := len(alpha) - 1; i >= 0; i-- {
		out[i], later = later, later+alpha[i]
	}
	left := 1.0
	for i := 0; i < len(out) && later > 0; i++ {
		share := 1.0
		later = out[i]
		if i < len(out)-1 {
			share = s.beta(alpha[i], later)
		}
		out[i], left = left*share, left*(1-share)
	}
}
