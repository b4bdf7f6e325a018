package script

import (
	"math"
	"slices"
)

// basis is a family of polynomials in np.polynomial. A series in it is a list of coefficients, the lowest degree first.
type basis struct {
	module, class, prefix string
	symbol                string // in print
	window                [2]float64
	// recurrence gives the numbers in P[k+1] = (a x + b) P[k] - c P[k-1].
	recurrence func(k float64) (a, b, c float64)
	// slope is the coefficient of P[k] in the derivative of P[n], for k < n.
	slope func(n, k int) int
	// mass is the integral of the weight under which the family is orthogonal, or 0.
	mass float64
}

// neighbourly is the slope of a family in which the derivative of each is a multiple of the one before.
func neighbourly(factor int) func(n, k int) int {
	return func(n, k int) int {
		if k == n-1 {
			return factor * n
		}
		return 0
	}
}

var (
	powerBasis = &basis{"polynomial", "Polynomial", "poly", "", [2]float64{-1, 1},
		func(float64) (a, b, c float64) { return 1, 0, 0 }, neighbourly(1), 0}
	bases = []*basis{
		powerBasis,
		{"chebyshev", "Chebyshev", "cheb", "T", [2]float64{-1, 1},
			func(k float64) (a, b, c float64) { return min(k+1, 2), 0, 1 }, func(n, k int) int { return (n - k) % 2 * n * min(k+1, 2) }, 0},
		{"legendre", "Legendre", "leg", "P", [2]float64{-1, 1},
			func(k float64) (a, b, c float64) { return (2*k + 1) / (k + 1), 0, k / (k + 1) }, func(n, k int) int { return (n - k) % 2 * (2*k + 1) }, 2},
		{"hermite", "Hermite", "herm", "H", [2]float64{-1, 1},
			func(k float64) (a, b, c float64) { return 2, 0, 2 * k }, neighbourly(2), math.SqrtPi},
		{"hermite_e", "HermiteE", "herme", "He", [2]float64{-1, 1},
			func(k float64) (a, b, c float64) { return 1, 0, k }, neighbourly(1), math.Sqrt2 * math.SqrtPi},
		{"laguerre", "Laguerre", "lag", "L", [2]float64{0, 1},
			func(k float64) (a, b, c float64) { return -1 / (k + 1), (2*k + 1) / (k + 1), k / (k + 1) }, func(int, int) int { return -1 }, 1},
	}
)

// maxTerms bounds a series, as the work on one grows with the square of its length.
const maxTerms = 1 << 12

func checkTerms(n int) int {
	if n > maxTerms {
		fail("that makes %d terms; the limit is %d", n, maxTerms)
	}
	return n
}

// trimmed drops the zeros at the end of a series, but leaves one term.
func trimmed(p []float64) []float64 {
	for len(p) > 1 && p[len(p)-1] == 0 {
		p = p[:len(p)-1]
	}
	return p
}

// plusMultiple returns p + factor q.
func plusMultiple(p []float64, factor float64, q []float64) []float64 {
	sum := make([]float64, max(len(p), len(q)))
	copy(sum, p)
	for k, x := range q {
		sum[k] += float64(factor * x)
	}
	return sum
}

// timesLine returns (offset + scale x) p.
func (f *basis) timesLine(p []float64, offset, scale float64) []float64 {
	product := make([]float64, checkTerms(len(p)+1))
	for k, x := range p {
		a, b, c := f.recurrence(float64(k))
		product[k+1] += x / a
		product[k] -= x * b / a
		if k > 0 {
			product[k-1] += x * c / a
		}
	}
	return plusMultiple(plusMultiple(nil, offset, p), scale, product)
}

// product returns p(offset + scale x) q in this basis, where p is a series in another. That is how series are converted, too.
func (f *basis) product(of *basis, p []float64, offset, scale float64, q []float64) (sum []float64) {
	var earlier []float64
	for k, coefficient := range p {
		sum = plusMultiple(sum, coefficient, q)
		a, b, c := of.recurrence(float64(k))
		earlier, q = q, plusMultiple(f.timesLine(q, a*offset+b, a*scale), -c, earlier)
	}
	return trimmed(sum)
}

// withRoots returns the product of x - root for each root.
func (f *basis) withRoots(roots []float64) []float64 {
	p := []float64{1}
	for _, root := range slices.Sorted(slices.Values(roots)) {
		p = f.timesLine(p, -root, 1)
	}
	return p
}

// derivative differentiates some times, and scales each time.
func (f *basis) derivative(p []float64, times int, scale float64) []float64 {
	for range min(times, len(p)) {
		lower := make([]float64, max(len(p)-1, 1))
		for n, x := range slices.Backward(p) {
			for k := range n {
				lower[k] += float64(f.slope(n, k)) * (x * scale)
			}
		}
		p = lower
	}
	return p
}

// integral returns the series whose derivative is p times a scale, and which has some value at some place.
func (f *basis) integral(p []float64, scale, place, value float64) []float64 {
	if len(p) == 1 && p[0] == 0 {
		return []float64{value}
	}
	rest, higher := plusMultiple(nil, scale, p), make([]float64, checkTerms(len(p)+1))
	for n := len(p); n > 0; n-- {
		higher[n] = rest[n-1] / float64(f.slope(n, n-1))
		for k := range n {
			rest[k] -= float64(f.slope(n, k)) * higher[n]
		}
	}
	higher[0] = value - powerBasis.product(f, higher, place, 0, []float64{1})[0]
	return higher
}

// companion returns a matrix, row by row, whose eigenvalues are the roots of a series. It multiplies by x, modulo that series.
// In an orthogonal family the polynomials are scaled to one norm, which makes it symmetric apart from its last column.
func (f *basis) companion(p []float64) []float64 {
	n := len(p) - 1
	matrix, ratio := make([]float64, n*n), 1.0 // that of the norms of P[k] and P[n-1]
	last, _, _ := f.recurrence(float64(n - 1))
	for k := n - 1; k >= 0; k-- {
		a, b, _ := f.recurrence(float64(k))
		matrix[k*n+k] -= b / a
		if k < n-1 {
			next, _, c := f.recurrence(float64(k + 1))
			growth := 1.0
			if c != 0 {
				growth = math.Sqrt(a * c / next)
			}
			ratio /= growth
			matrix[(k+1)*n+k], matrix[k*n+k+1] = growth/a, c/next/growth
		}
		matrix[k*n+n-1] -= p[k] / p[n] * ratio / last
	}
	return matrix
}

// orthonormal returns, at some x, the polynomial of degree n with its derivative, and the sum of the squares of those before. All have a norm of 1.
func (f *basis) orthonormal(n int, x float64) (value, slope, squares float64) {
	var earlier, earlierSlope, link float64
	value = 1 / math.Sqrt(f.mass)
	for k := range n {
		a, b, _ := f.recurrence(float64(k))
		next, _, c := f.recurrence(float64(k + 1))
		nextLink := math.Sqrt(c / (a * next))
		squares += value * value
		earlierSlope, slope = slope, (value+(x+b/a)*slope-link*earlierSlope)/nextLink
		earlier, value = value, ((x+b/a)*value-link*earlier)/nextLink
		link = nextLink
	}
	return value, slope, squares
}
