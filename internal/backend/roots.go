package backend

import "math"

// Root returns exp(-2πi k/n), a twiddle factor of a transform of length n. The angle is
// reduced in integers, so the roots on the axes are exact and the others have all their symmetries.
func Root(k, n int) complex128 {
	k %= n
	quadrant, rest := 4*k/n, 4*k%n
	var sin, cos float64
	switch {
	case 2*rest < n:
		sin, cos = math.Sincos(math.Pi / 2 * float64(rest) / float64(n))
	case 2*rest == n:
		sin, cos = math.Sqrt2/2, math.Sqrt2/2
	default:
		cos, sin = math.Sincos(math.Pi / 2 * float64(n-rest) / float64(n))
	}
	switch 3 * rest {
	case n:
		sin = 0.5
	case 2 * n:
		cos = 0.5
	}
	return [...]complex128{complex(cos, -sin), complex(-sin, -cos), complex(-cos, sin), complex(sin, cos)}[quadrant]
}
