package random

import (
	"math"

	"gpuarr/internal/libm"
)

// Counts are carried in floats here, which hold them exactly up to 2**53.

func (s *Stream) poisson(mean float64) float64 {
	if mean >= 10 {
		return s.largePoisson(mean)
	} else if mean == 0 {
		return 0
	}
	count, least := 0.0, libm.Exp(-mean)
	for product := s.Float64(); product > least; product *= s.Float64() {
		count++
	}
	return count
}

// largePoisson is Hörmann's transformed rejection with a squeeze.
func (s *Stream) largePoisson(mean float64) float64 {
	b := 0.931 + 2.53*math.Sqrt(mean)
	a := -0.059 + 0.02483*b
	for {
		u, v := s.Float64()-0.5, s.Float64()
		margin := 0.5 - math.Abs(u)
		k := math.Floor(float64((2*a/margin+b)*u) + mean + 0.43)
		switch {
		case margin >= 0.07 && v <= 0.9277-3.6224/(b-2):
			return k
		case k < 0 || margin < 0.013 && v > margin:
			continue
		}
		height := libm.Log(v) + libm.Log(1.1239+1.1328/(b-3.4)) - libm.Log(a/(margin*margin)+b)
		if height <= -mean+float64(k*libm.Log(mean))-logGamma(k+1) {
			return k
		}
	}
}

// logGamma is Stirling's series for a positive integer. For large ones it rounds as NumPy's does, which decides some draws.
func logGamma(x float64) float64 {
	if x < 32 {
		y, _ := math.Lgamma(x)
		return y
	}
	return stirlingRest(x) + 0.5*1.8378770664093453 + float64((x-0.5)*libm.Log(x)) - x
}

// stirlingRest returns the terms of Stirling's series that fall with x.
func stirlingRest(x float64) float64 {
	square := x * x
	return (13860 - (462-(132-(99-140/square)/square)/square)/square) / x / 166320
}

func (s *Stream) binomial(n, p float64) float64 {
	switch {
	case !s.Legacy && (n == 0 || p == 0):
		return 0
	case p > 0.5:
		return n - s.unlikelyBinomial(n, 1-p)
	}
	return s.unlikelyBinomial(n, p)
}

// unlikelyBinomial takes a probability of up to a half. For a small mean it inverts the distribution.
func (s *Stream) unlikelyBinomial(n, p float64) float64 {
	mean, q := n*p, 1-p
	if mean > 30 {
		return s.largeBinomial(n, p)
	}
	logQ := libm.Log1p(-p)
	if s.Legacy {
		logQ = libm.Log(q)
	}
	none, most := libm.Exp(n*logQ), min(n, mean+10*math.Sqrt(mean*q+1))
	for {
		u, chance := s.Float64(), none
		for k := 0.0; k <= most; k++ {
			if u <= chance {
				return k
			}
			u, chance = u-chance, (n-k)*p*chance/((k+1)*q)
		}
	}
}

// largeBinomial is Kachitvichyanukul and Schmeiser's BTPE: rejection from under a triangle, two parallelograms and two exponential tails.
func (s *Stream) largeBinomial(n, p float64) float64 {
	q, peak := 1-p, float64(n*p)+p
	mode, radius := math.Floor(peak), math.Floor(2.195*math.Sqrt(n*p*q)-4.6*q)+0.5
	centre := mode + 0.5
	left, right, c := centre-radius, centre+radius, 0.134+20.5/(15.3+mode)
	rate := func(a float64) float64 { return a * (1 + a/2) }
	leftRate, rightRate := rate((peak-left)/(peak-left*p)), rate((right-peak)/(right*q))
	// The areas so far, after the triangle's, which is its radius.
	withSides := radius * (1 + 2*c)
	withLeft := withSides + c/leftRate
	for {
		u, v := s.Float64()*(withLeft+c/rightRate), s.Float64()
		var k float64
		switch {
		case u <= radius:
			return math.Floor(centre - radius*v + u)
		case u <= withSides:
			x := left + (u-radius)/c
			k, v = math.Floor(x), v*c+1-math.Abs(mode-x+0.5)/radius
		case u <= withLeft:
			k, v = math.Floor(left+libm.Log(v)/leftRate), v*(u-withSides)*leftRate
		default:
			k, v = math.Floor(right-libm.Log(v)/rightRate), v*(u-withLeft)*rightRate
		}
		if v <= 1 && k >= 0 && k <= n && s.underBinomial(v, k, mode, n, p) {
			return k
		}
	}
}

// underBinomial reports whether v is at most the chance of k over that of the mode.
func (s *Stream) underBinomial(v, k, mode, n, p float64) bool {
	q, distance := 1-p, math.Abs(k-mode)
	variance := n * p * q
	if distance <= 20 || distance >= variance/2-1 {
		odds, ratio := p/q, 1.0
		for i := mode + 1; i <= k; i++ {
			ratio *= odds*(n+1)/i - odds
		}
		for i := k + 1; i <= mode; i++ {
			ratio /= odds*(n+1)/i - odds
		}
		return v <= ratio
	}
	height, normal := libm.Log(v), -distance*distance/(2*variance)
	if margin := distance / variance * ((distance*(distance/3+0.625)+1.0/6)/variance + 0.5); math.Abs(height-normal) > margin {
		return height < normal
	}
	x, f, z, w := k+1, mode+1, n+1-mode, n-k+1
	bound := (mode+0.5)*libm.Log(f/x) + (n-mode+0.5)*libm.Log(z/w) + (k-mode)*libm.Log(w*p/(x*q)) + stirlingRest(f) + stirlingRest(z)
	if s.Legacy { // as the paper has it, with the wrong sign
		return height <= bound+stirlingRest(x)+stirlingRest(w)
	}
	return height <= bound-stirlingRest(x)-stirlingRest(w)
}

func (s *Stream) geometric(p float64) float64 {
	switch {
	case p < 1.0/3 && s.Legacy:
		return math.Ceil(libm.Log1p(-s.Float64()) / libm.Log(1-p))
	case p < 1.0/3:
		return math.Ceil(-s.exponential() / libm.Log1p(-p))
	}
	trials, u := 1.0, s.Float64()
	for chance, sum := p, p; u > sum; trials++ {
		chance = float64(chance * (1 - p))
		sum += chance
	}
	return trials
}

// zipf is Devroye's rejection from a Pareto distribution. A Generator leaves out the tail that no int64 holds.
func (s *Stream) zipf(a float64) float64 {
	least, b := 0.0, libm.Pow(2, a-1)
	if !s.Legacy {
		least = libm.Pow(math.MaxInt64, 1-a)
	}
	for !math.IsInf(b, 0) {
		u, v := s.Float64(), s.Float64()
		k := math.Floor(libm.Pow(float64(u*least)+(1-u), -1/(a-1)))
		t := libm.Pow(1+1/k, a-1)
		if k >= 1 && k <= math.MaxInt64 && v*k*(t-1)/(b-1) <= t/b {
			return k
		}
	}
	return 1
}

// Multinomial fills out with how many of n trials fall to each outcome.
func (s *Stream) Multinomial(out []int, n int, p []float64) {
	clear(out)
	left := 1.0
	for i := range len(p) - 1 {
		if chance := p[i] / left; n > 0 && chance != 0 {
			out[i] = int(s.binomial(float64(n), min(chance, 1)))
		}
		n, left = n-out[i], left-p[i]
	}
	out[len(p)-1] = n
}
