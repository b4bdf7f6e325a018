package libm

import (
	"math"
	"math/big"
	"slices"
)

// The functions that Python's math module does not leave to the C library. Conversions to float64 keep
// the compiler from fusing a product with a sum, which would change the last bit.

// Sum returns the exact sum of some numbers, rounded once.
func Sum(xs []float64) float64 {
	const exact = 2200 // bits: the range of a float64, and room to carry
	var special float64
	sum, term := new(big.Float).SetPrec(exact), new(big.Float)
	for _, x := range xs {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			special += x
		} else {
			sum.Add(sum, term.SetFloat64(x))
		}
	}
	rounded, _ := sum.Float64()
	return rounded + special
}

// Norm returns the length of a vector, almost always correctly rounded.
func Norm(xs []float64) float64 {
	if slices.ContainsFunc(xs, func(x float64) bool { return math.IsInf(x, 0) }) {
		return math.Inf(1)
	}
	var largest float64
	for _, x := range xs {
		largest = max(largest, math.Abs(x))
	}
	if largest == 0 || math.IsNaN(largest) {
		return largest
	}
	// The sum of squares is carried as high + low, at a scale where it cannot overflow.
	_, exponent := math.Frexp(largest)
	var high, low float64
	for _, x := range xs {
		x = math.Ldexp(x, -exponent)
		square := float64(x * x)
		sum := high + square
		low += min(high, square) - (sum - max(high, square)) + math.FMA(x, x, -square)
		high = sum
	}
	root := math.Sqrt(high + low)
	return math.Ldexp(root+(math.FMA(-root, root, high)+low)/(2*root), exponent)
}

// Lanczos's approximation of the gamma function, with 13 terms, as a ratio of polynomials from the constant term up.
const lanczosG = 6.024680040776729583740234375

var (
	lanczosNumerator = [...]float64{
		23531376880.410759688572, 42919803642.649098768958, 35711959237.355668049440, 17921034426.037209699920,
		6039542586.3520280050643, 1439720407.3117216736632, 248874557.86205415651146, 31426415.585400194380614,
		2876370.6289353724412254, 186056.26539522349504029, 8071.6720023658162106380, 210.82427775157934587251, 2.5066282746310002701649,
	}
	lanczosDenominator = [...]float64{0, 39916800, 120543840, 150917976, 105258076, 45995730, 13339535, 2637558, 357423, 32670, 1925, 66, 1}
)

func lanczosSum(x float64) float64 {
	var above, below float64
	for i := range lanczosNumerator {
		if last := len(lanczosNumerator) - 1 - i; x < 5 {
			above, below = float64(above*x)+lanczosNumerator[last], float64(below*x)+lanczosDenominator[last]
		} else {
			above, below = above/x+lanczosNumerator[i], below/x+lanczosDenominator[i]
		}
	}
	return above / below
}

// sinPi returns sin(πx) for a positive x.
func sinPi(x float64) float64 {
	y := math.Mod(x, 2)
	switch math.Round(2 * y) {
	case 0:
		return Sin(math.Pi * y)
	case 1:
		return Cos(math.Pi * (y - 0.5))
	case 2:
		return Sin(math.Pi * (1 - y))
	case 3:
		return -Cos(math.Pi * (y - 1.5))
	}
	return Sin(math.Pi * (y - 2))
}

// Gamma is Python's math.gamma.
func Gamma(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size < 1e-20:
		return 1 / x
	case !(size <= 200) || x == math.Floor(x) && x < 0:
		return math.Gamma(x)
	case x == math.Floor(x) && x <= 23: // the factorial is exact
		product := 1.0
		for k := 2.0; k < x; k++ {
			product *= k
		}
		return product
	}
	const shift = lanczosG - 0.5
	y := size + shift
	correction := (y - max(size, shift) - min(size, shift)) * lanczosG / y // for the rounding of y
	powers := []float64{Pow(y, size-0.5)}
	if size >= 140 { // where that overflows
		powers = slices.Repeat([]float64{Pow(y, size/2-0.25)}, 2)
	}
	if x > 0 {
		r := lanczosSum(size) / Exp(y)
		r += float64(correction * r)
		for _, power := range powers {
			r *= power
		}
		return r
	}
	r := -math.Pi / sinPi(size) / size * Exp(y) / lanczosSum(size)
	r -= float64(correction * r)
	for _, power := range powers {
		r /= power
	}
	return r
}

// LogGamma is Python's math.lgamma.
func LogGamma(x float64) float64 {
	size := math.Abs(x)
	switch {
	case x == 1 || x == 2:
		return 0
	case x == math.Floor(x) && x <= 0 || math.IsInf(x, 0):
		return math.Inf(1)
	case size < 1e-20:
		return -Log(size)
	}
	r := Log(lanczosSum(size)) - lanczosG
	r += float64((size - 0.5) * (Log(size+lanczosG-0.5) - 1))
	if x < 0 {
		return Log(math.Pi) - Log(math.Abs(sinPi(size))) - Log(size) - r
	}
	return r
}
