package cpu

import "unsafe"

const dotLanes = 16

// Lookahead follows the two vectors of a product in a loop, so that the next row of a matrix can be prefetched. It changes no result.
type Lookahead struct{ last, step [2]uintptr }

// next returns where one of the vectors is likely to lie next time, if it moves in even steps, and else where the first is now.
func (l *Lookahead) next(x, y []float64) uintptr {
	now := [2]uintptr{uintptr(unsafe.Pointer(&x[0])), uintptr(unsafe.Pointer(&y[0]))}
	next, longest := now[0], 0
	for i, at := range now {
		step := at - l.last[i]
		if length := max(int(step), -int(step)); step == l.step[i] && length > longest {
			next, longest = at+step, length
		}
		l.last[i], l.step[i] = at, step
	}
	return next
}

// Dot returns the sum of the products of x and as many of y.
func (d *Device) Dot(x, y []float64, l *Lookahead) float64 {
	whole := len(x) &^ (dotLanes - 1)
	if whole == 0 {
		return dotPlainly(x, y[:len(x)])
	}
	return d.simd.dot(x[:whole], y, l.next(x, y)) + dotPlainly(x[whole:], y[whole:len(x)])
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
