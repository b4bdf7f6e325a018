package cpu

const dotLanes = 16

// Dot returns the sum of the products of x and as many of y.
func (d *Device) Dot(x, y []float64) float64 {
	whole := len(x) &^ (dotLanes - 1)
	rest := dotPlainly(x[whole:], y[whole:len(x)])
	if whole == 0 {
		return rest
	}
	return d.simd.dot(x[:whole], y) + rest
}

func dotPlainly(x, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4; x, y = x[4:], y[4:] {
		p, q := (*[4]float64)(x), (*[4]float64)(y)
		s0, s1, s2, s3 = s0+float64(p[0]*q[0]), s1+float64(p[1]*q[1]), s2+float64(p[2]*q[2]), s3+float64(p[3]*q[3])
	}
	for i := range x {
		s0 += float64(x[i] * y[i])
	}
	return (s0 + s1) + (s2 + s3)
}
