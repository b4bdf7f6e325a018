package cpu

import "gpuarr/internal/expr"

// complexLoops are the scalarLoops for a complex type, whose parts are Ts.
func complexLoops[T float32 | float64, Z complex64 | complex128](name string) (loops scalarLoops) {
	switch name {
	case "add": // a running sum is made of real ones
		loops.scatter = func(dst []byte, places []uint64, first uint64, values []byte) {
			scatterSum(expr.Elements[Z](dst), places, first, expr.Elements[Z](values))
		}
	case "multiply":
		loops.scan = runningComplex(cartesian[T].times)
	case "minimum":
		loops.scan = runningComplex(func(z, w cartesian[T]) cartesian[T] { return z.unless(!z.isAtMost(w), w) })
	case "maximum":
		loops.scan = runningComplex(func(z, w cartesian[T]) cartesian[T] { return z.unless(!w.isAtMost(z), w) })
	}
	return loops
}

// cartesian is a complex number.
type cartesian[T float32 | float64] struct{ re, im T }

func (z cartesian[T]) isNaN() bool { return z.re != z.re || z.im != z.im } //nolint:gocritic // true of a NaN

//nolint:unconvert // the conversions keep a multiplication from being fused with an addition
func (z cartesian[T]) times(w cartesian[T]) cartesian[T] {
	return cartesian[T]{T(z.re*w.re) - T(z.im*w.im), T(z.re*w.im) + T(z.im*w.re)}
}

// isAtMost orders by the real parts, and then by the imaginary ones. It is false of a NaN.
func (z cartesian[T]) isAtMost(w cartesian[T]) bool {
	return (z.re < w.re || z.re == w.re && z.im <= w.im) && !z.isNaN() && !w.isNaN()
}

// unless returns w in place of z if a condition holds, but keeps a NaN.
func (z cartesian[T]) unless(condition bool, w cartesian[T]) cartesian[T] {
	if condition && !z.isNaN() {
		return w
	}
	return z
}

func runningComplex[T float32 | float64](combine func(z, w cartesian[T]) cartesian[T]) func(dst, values, total *parts) {
	return func(dst, values, total *parts) {
		both := func(p *parts) (re, im []T) { return expr.Elements[T](p[0]), expr.Elements[T](p[1]) }
		dstRe, dstIm := both(dst)
		re, im := both(values)
		totalRe, totalIm := both(total)
		z := cartesian[T]{totalRe[0], totalIm[0]}
		for i := range re {
			z = combine(z, cartesian[T]{re[i], im[i]})
			dstRe[i], dstIm[i] = z.re, z.im
		}
		totalRe[0], totalIm[0] = z.re, z.im
	}
}
