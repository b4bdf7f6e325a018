package script

import (
	"math"
	"math/big"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/libm"
)

// The functions of math that are C's wherever their result is finite.
var (
	realFunctions = map[string]func(float64) float64{
		"exp": libm.Exp, "exp2": libm.Exp2, "expm1": libm.Expm1, "sinh": libm.Sinh, "cosh": libm.Cosh, "gamma": libm.Gamma, "lgamma": libm.LogGamma,
		"sqrt": math.Sqrt, "cbrt": libm.Cbrt, "fabs": math.Abs, "log1p": libm.Log1p, "erf": libm.Erf, "erfc": libm.Erfc,
		"sin": libm.Sin, "cos": libm.Cos, "tan": libm.Tan, "asin": libm.Asin, "acos": libm.Acos, "atan": libm.Atan,
		"tanh": libm.Tanh, "asinh": libm.Asinh, "acosh": libm.Acosh, "atanh": libm.Atanh,
	}
	logarithms     = map[string]func(float64) float64{"log": libm.Log, "log2": libm.Log2, "log10": libm.Log10}
	roundings      = map[string]func(float64) float64{"floor": math.Floor, "ceil": math.Ceil, "trunc": math.Trunc}
	realOperations = map[string]func(x, y float64) float64{
		"atan2": libm.Atan2, "copysign": math.Copysign, "fmod": math.Mod, "remainder": math.Remainder, "nextafter": math.Nextafter,
	}
)

func mathModule() []entry {
	all := []entry{
		constant("pi", math.Pi), constant("e", math.E), constant("tau", 2*math.Pi), constant("inf", math.Inf(1)), constant("nan", dtype.NaN),
		{"log", "x base~", 0, func(in *interpreter, a []Value) Value {
			if isAbsent(a[1]) {
				return in.logarithm(libm.Log, a[0])
			}
			return in.binary("/", in.logarithm(libm.Log, a[0]), in.logarithm(libm.Log, a[1]))
		}},
		{"pow", "x y", 0, func(in *interpreter, a []Value) Value {
			x, y := in.real(a[0]), in.real(a[1])
			return checkedResult(libm.Pow(x, y), x != 0, x, y)
		}},
		{"ldexp", "x i", 0, func(in *interpreter, a []Value) Value {
			x := in.real(a[0])
			return checkedResult(math.Ldexp(x, in.int(a[1])), true, x, 0)
		}},
		{"frexp", "x", 0, func(in *interpreter, a []Value) Value {
			fraction, exponent := math.Frexp(in.real(a[0]))
			return tuple{fraction, exponent}
		}},
		{"modf", "x", 0, func(in *interpreter, a []Value) Value {
			whole, fraction := math.Modf(in.real(a[0]))
			if math.IsInf(whole, 0) {
				fraction = math.Copysign(0, whole)
			}
			return tuple{fraction, whole}
		}},
		{"isnan", "x", 0, func(in *interpreter, a []Value) Value { return math.IsNaN(in.real(a[0])) }},
		{"isinf", "x", 0, func(in *interpreter, a []Value) Value { return math.IsInf(in.real(a[0]), 0) }},
		{"isfinite", "x", 0, func(in *interpreter, a []Value) Value { return isFiniteFloat(in.real(a[0])) }},
		{"isclose", "a b * rel_tol=1e-9 abs_tol=0", 0, func(in *interpreter, a []Value) Value {
			x, y := in.real(a[0]), in.real(a[1])
			tolerance := max(in.real(a[2])*max(math.Abs(x), math.Abs(y)), in.real(a[3]))
			return x == y || isFiniteFloat(x) && isFiniteFloat(y) && math.Abs(x-y) <= tolerance
		}},
		{"hypot", "*coordinates", 0, func(in *interpreter, a []Value) Value { return libm.Norm(in.reals(a[0])) }},
		{"dist", "p q", 0, func(in *interpreter, a []Value) Value {
			p, q := in.reals(a[0]), in.reals(a[1])
			if len(p) != len(q) {
				raise(valueError, "both points must have the same number of dimensions")
			}
			for i := range p {
				p[i] -= q[i]
			}
			return libm.Norm(p)
		}},
		{"fsum", "iterable", 0, func(in *interpreter, a []Value) Value { return libm.Sum(in.reals(a[0])) }},
		{"prod", "iterable * start=1", 0, func(in *interpreter, a []Value) Value {
			product := a[1]
			for _, item := range in.items(a[0]) {
				product = in.binary("*", product, item)
			}
			return product
		}},
	}
	for _, name := range []string{"log2", "log10"} {
		all = append(all, entry{name, "x", 0, func(in *interpreter, a []Value) Value { return in.logarithm(logarithms[name], a[0]) }})
	}
	for name, f := range realFunctions {
		all = append(all, realFunction(name, f))
	}
	for name, factor := range map[string]float64{"degrees": 180 / math.Pi, "radians": math.Pi / 180} {
		all = append(all, entry{name, "x", 0, func(in *interpreter, a []Value) Value { return in.real(a[0]) * factor }})
	}
	for name, f := range realOperations {
		all = append(all, entry{name, "x y", 0, func(in *interpreter, a []Value) Value {
			x, y := in.real(a[0]), in.real(a[1])
			return checkedResult(f(x, y), true, x, y)
		}})
	}
	for name, f := range roundings {
		all = append(all, entry{name, "x", 0, func(in *interpreter, a []Value) Value {
			return in.roundedBy(f, in.roundable(name, a[0]))
		}})
	}
	return append(all, integerMathFunctions()...)
}

func realFunction(name string, f func(float64) float64) entry {
	return entry{name, "x", 0, func(in *interpreter, a []Value) Value {
		x := in.real(a[0])
		result := f(x)
		if isFiniteFloat(result) {
			return result
		}
		// An infinite result of a finite argument is a pole, or else an overflow.
		isPole := name == "log1p" || name == "atanh" || strings.HasSuffix(name, "gamma") && x <= 0 && x == math.Floor(x)
		return checkedResult(result, !isPole, x, 0)
	}}
}

func isFiniteFloat(x float64) bool { return x-x == 0 }

// checkedResult raises Python's exception for a result that is NaN or infinite where its arguments were not.
func checkedResult(result float64, canOverflow bool, x, y float64) float64 {
	infinite := math.IsInf(result, 0) && isFiniteFloat(x) && isFiniteFloat(y)
	switch {
	case infinite && canOverflow:
		raise(overflowError, "math range error")
	case infinite || math.IsNaN(result) && !math.IsNaN(x) && !math.IsNaN(y):
		raise(valueError, "math domain error")
	}
	return result
}

// real returns the float that a function of math takes a value as.
func (in *interpreter) real(v Value) float64 {
	if x, ok := v.(float64); ok {
		return x
	}
	x := in.float(v)
	if _, isWhole := v.(*big.Int); isWhole && math.IsInf(x, 0) {
		raise(overflowError, "int too large to convert to float")
	}
	return x
}

func (in *interpreter) reals(v Value) []float64 {
	var items []Value
	if a, ok := in.loaded(v).(*array); ok && len(a.shape()) == 1 {
		items = in.elements(a)
	} else {
		items = in.items(v)
	}
	xs := make([]float64, len(items))
	for i, item := range items {
		xs[i] = in.real(item)
	}
	return xs
}

// logarithm also takes an integer that is too large for a float.
func (in *interpreter) logarithm(f func(float64) float64, v Value) float64 {
	if n, ok := v.(*big.Int); ok && n.Sign() > 0 && n.BitLen() > 1023 {
		var fraction big.Float
		exponent := new(big.Float).SetPrec(53).SetInt(n).MantExp(&fraction)
		x, _ := fraction.Float64()
		return f(x) + float64(f(2)*float64(exponent))
	}
	x := in.real(v)
	return checkedResult(f(x), false, x, 0)
}

// roundable returns what floor, ceil or trunc works on. Of NumPy's values only a float64 has methods for them.
// The first two take any other as a float, in which a huge integer loses its last digits.
func (in *interpreter) roundable(name string, v Value) Value {
	a, isArray := in.loaded(v).(*array)
	switch {
	case !isArray:
		return v
	case name == "trunc" && (!a.scalar || a.dtype() != dtype.Float64):
		raise(typeError, "type %s doesn't define __trunc__ method", typeName(a))
	}
	return in.real(a)
}

// roundedBy returns the integer that a function rounds a number to.
func (in *interpreter) roundedBy(f func(float64) float64, v Value) Value {
	v = in.plain(v)
	if n, isWhole := toInt(v); isWhole {
		return n
	} else if n, isWhole := v.(*big.Int); isWhole {
		return n
	}
	x := in.real(v)
	if math.IsNaN(x) {
		raise(valueError, "cannot convert float NaN to integer")
	} else if math.IsInf(x, 0) {
		raise(overflowError, "cannot convert float infinity to integer")
	}
	return wholePart(f(x))
}

// maxFactors bounds the work of a factorial and its kin.
const maxFactors = 1 << 16

func integerMathFunctions() []entry {
	// falling returns n (n-1) ... to k factors.
	falling := func(n, k int) *big.Int {
		if k > n {
			return new(big.Int)
		} else if k > maxFactors {
			fail("that takes %d factors; the limit is %d", k, maxFactors)
		}
		return new(big.Int).MulRange(int64(n-k+1), int64(n))
	}
	return []entry{
		{"factorial", "n", 0, func(in *interpreter, a []Value) Value { return fromBig(falling(in.natural(a[0]), in.natural(a[0]))) }},
		{"perm", "n k?", 0, func(in *interpreter, a []Value) Value {
			if isNone(a[1]) {
				a[1] = a[0]
			}
			return fromBig(falling(in.natural(a[0]), in.natural(a[1])))
		}},
		{"comb", "n k", 0, func(in *interpreter, a []Value) Value {
			n, k := in.natural(a[0]), in.natural(a[1])
			if k > n {
				return 0
			}
			k = min(k, n-k)
			return fromBig(new(big.Int).Quo(falling(n, k), falling(k, k)))
		}},
		{"isqrt", "n", 0, func(in *interpreter, a []Value) Value {
			n := in.wholeNumber(a[0])
			if n.Sign() < 0 {
				raise(valueError, "isqrt() argument must be nonnegative")
			}
			return fromBig(new(big.Int).Sqrt(n))
		}},
		{"gcd", "*integers", 0, func(in *interpreter, a []Value) Value {
			divisor := new(big.Int)
			for _, v := range a[0].(tuple) {
				divisor.GCD(nil, nil, divisor, in.wholeNumber(v))
			}
			return fromBig(divisor)
		}},
		{"lcm", "*integers", 0, func(in *interpreter, a []Value) Value {
			multiple := big.NewInt(1)
			for _, v := range a[0].(tuple) {
				n := in.wholeNumber(v)
				divisor := new(big.Int).GCD(nil, nil, multiple, n)
				if multiple.Mul(multiple, n).Sign() != 0 {
					multiple.Quo(multiple, divisor)
				}
			}
			return fromBig(multiple.Abs(multiple))
		}},
	}
}

// wholeNumber returns an integer of any size, which the caller must not change.
func (in *interpreter) wholeNumber(v Value) *big.Int {
	n, ok := toBig(in.plain(v))
	if !ok {
		raise(typeError, "%s cannot be interpreted as an integer", describe(v))
	}
	return n
}

// natural returns an integer that is not negative.
func (in *interpreter) natural(v Value) int {
	if in.wholeNumber(v).Sign() < 0 {
		raise(valueError, "%v is negative", in.wholeNumber(v))
	}
	return in.int(fromBig(in.wholeNumber(v)))
}
