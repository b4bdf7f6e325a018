package random

import (
	"math"
	"math/bits"

	"gpuarr/internal/libm"
)

// What Python's own module does differently from NumPy.

// Below returns an integer under a positive count.
func (s *Stream) Below(count uint64) uint64 {
	for {
		if n := s.TopBits(bits.Len64(count)); n < count {
			return n
		}
	}
}

// TopBits is getrandbits, for up to 64.
func (s *Stream) TopBits(count int) uint64 {
	switch {
	case count == 0:
		return 0
	case count <= 32:
		return uint64(s.Uint32() >> (32 - count))
	}
	return uint64(s.Uint32()) | s.TopBits(count-32)<<32
}

// BoxMuller is gauss, which makes two numbers at a time.
func (s *Stream) BoxMuller() float64 {
	s.hasGauss = !s.hasGauss
	if !s.hasGauss {
		return s.gauss
	}
	angle := s.Float64() * (2 * math.Pi)
	radius := math.Sqrt(-2 * libm.Log(1-s.Float64()))
	s.gauss = libm.Sin(angle) * radius
	return libm.Cos(angle) * radius
}

// RatioOfUniforms is normalvariate: Kinderman and Monahan's method.
func (s *Stream) RatioOfUniforms() float64 {
	const width = 1.7155277699214135 // 4 / sqrt(2e)
	for {
		u, v := s.Float64(), 1-s.Float64()
		if x := width * (u - 0.5) / v; x*x/4 <= -libm.Log(v) {
			return x
		}
	}
}
