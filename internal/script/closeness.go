package script

import (
	"math"
	"slices"

	"gpuarr/internal/dtype"
)

// Whether arrays are equal or close, and np.testing's assertions of that.

func closenessFunctions() []entry {
	const tolerances = "a b rtol=1e-05 atol=1e-08 equal_nan=False"
	almostEqual := func(name, decimals string) entry {
		return assertion(name, "actual desired decimal="+decimals+" err_msg=''", func(in *interpreter, a []Value) Value {
			near := in.binary("<", in.np("abs", in.binary("-", a[0], in.asInexact(a[1]))), 1.5*math.Pow10(-in.int(a[2])))
			return in.binary("|", near, in.equalOrNaN(a[0], a[1]))
		})
	}
	equal := func(in *interpreter, a []Value) Value { return in.equalOrNaN(a[0], a[1]) }
	return []entry{
		{"isclose", tolerances, 0, isClose},
		{"allclose", tolerances, 0, func(in *interpreter, a []Value) Value { return in.allOf(isClose(in, a)) }},
		{"array_equal", "a1 a2 equal_nan=False", 0, func(in *interpreter, a []Value) Value {
			x, y := in.array(a[0]), in.array(a[1])
			switch {
			case !slices.Equal(x.shape(), y.shape()):
				return false
			case in.truth(a[2]):
				return in.allOf(in.equalOrNaN(x, y))
			}
			return in.allOf(in.binary("==", x, y))
		}},
		{"array_equiv", "a1 a2", 0, func(in *interpreter, a []Value) Value {
			x, y := in.array(a[0]), in.array(a[1])
			return attempt(func() { in.jointShape(x, y) }) == nil && in.allOf(in.binary("==", x, y))
		}},
		assertion("testing.assert_allclose", "actual desired rtol=1e-07 atol=0 equal_nan=True err_msg=''", isClose),
		assertion("testing.assert_array_equal", "actual desired err_msg=''", equal),
		assertion("testing.assert_equal", "actual desired err_msg=''", equal),
		assertion("testing.assert_array_less", "x y err_msg=''", func(in *interpreter, a []Value) Value { return in.binary("<", a[0], a[1]) }),
		almostEqual("testing.assert_almost_equal", "7"),
		almostEqual("testing.assert_array_almost_equal", "6"),
	}
}

// asInexact returns an array of integers or booleans as floats, and a Python number as it is.
func (in *interpreter) asInexact(v Value) Value {
	if isWeak(v) {
		return in.binary("*", v, 1.0)
	}
	a := in.array(v)
	if !dtype.SameKind(a.dtype(), dtype.Int64) {
		return a
	}
	return in.np("astype", a, dtype.Float64)
}

func isClose(in *interpreter, args []Value) Value {
	x, y := in.arrayOrNumber(args[0]), in.asInexact(args[1])
	size := in.np("abs", y)
	if z, weak := toComplex(y); weak {
		size = math.Hypot(real(z), imag(z))
	}
	tolerance := in.binary("+", in.arrayOrNumber(args[3]), in.binary("*", in.arrayOrNumber(args[2]), size))
	near := in.np("less_equal", in.np("abs", in.np("subtract", x, y)), tolerance)
	equal := in.np("equal", x, y)
	if in.truth(args[4]) {
		equal = in.equalOrNaN(x, y)
	}
	return in.binary("|", in.binary("&", near, in.np("isfinite", y)), equal)
}

// equalOrNaN is x == y, with any NaN or NaT equal to another.
func (in *interpreter) equalOrNaN(x, y Value) Value {
	return in.binary("|", in.binary("==", x, y), in.binary("&", in.binary("!=", x, x), in.binary("!=", y, y)))
}

// assertion makes a function that raises unless a test holds for all elements of its first two arguments. The last is a message.
func assertion(name, params string, test func(in *interpreter, args []Value) Value) entry {
	return entry{name, params, 0, func(in *interpreter, args []Value) Value {
		x, y, message := in.array(args[0]), in.array(args[1]), in.str(args[len(args)-1])
		if message != "" {
			message = ": " + message
		}
		if len(x.shape()) > 0 && len(y.shape()) > 0 && !slices.Equal(x.shape(), y.shape()) {
			raise(assertionError, "the shapes %v and %v differ%s", x.shape(), y.shape(), message)
		}
		args[0], args[1] = x, y
		holds := in.array(test(in, args))
		if wrong := holds.shape().Size() - in.int(in.np("count_nonzero", holds)); wrong > 0 {
			raise(assertionError, "%d of %d elements do not match%s", wrong, holds.shape().Size(), message)
		}
		return none{}
	}}
}
