package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/dtype"
)

// typeRule says which dtype a function computes in, given its arguments' promoted dtype.
type typeRule int

const (
	promoted       typeRule = iota
	boolAsInt8              // NumPy has no loop for booleans, and takes the next
	inexact                 // the least float that holds the arguments
	intAsDouble             // division
	truth                   // each argument counts as true or false
	ownFloat                // as inexact, but float16 is not widened
	double                  // float64 or complex128
	atLeastSingle           // as inexact, from float32 up
	singleOrDouble          // float32 for float32, and float64 for the rest
)

// Function is one of NumPy's elementwise functions.
type Function struct {
	Name     string
	Operator string // Python's symbol for it, or ""
	Arity    int
	// Kinds are those of the dtypes that it works in, as NumPy's letters.
	Kinds string
	// ULP bounds the error of a real result on any device, in units in the last place; 0 means NumPy's own bits.
	ULP int

	typeRule typeRule
	real     func(x, y *Term) *Term
	complex  func(z, w Value) Value
}

// ComplexULP bounds the error of a complex result, in units in the last place of its magnitude.
const ComplexULP = 32

func operation(op Op) func(x, y *Term) *Term {
	return func(x, y *Term) *Term { return x.Do(op, y) }
}

// orForBool applies op, or forBool to booleans.
func orForBool(op, forBool Op) func(x, y *Term) *Term {
	return func(x, y *Term) *Term {
		if x.Type == Bool {
			return x.Do(forBool, y)
		}
		return x.Do(op, y)
	}
}

// ofFloats applies f to floats, and otherwise to integers and booleans.
func ofFloats(f, otherwise func(*Term) *Term) func(x, _ *Term) *Term {
	return func(x, _ *Term) *Term {
		if x.Type.IsFloat() {
			return f(x)
		}
		return otherwise(x)
	}
}

func one[T any](f func(T) T) func(x, _ T) T { return func(x, _ T) T { return f(x) } }

func same[T any](x T) T { return x }

func always(bit uint64) func(*Term) *Term { return func(*Term) *Term { return Bits(Bool, bit) } }

func rounding(name string, op Op) Function {
	return Function{name, "", 1, "biuf", 0, promoted, ofFloats(func(x *Term) *Term { return x.Do(op) }, same), nil}
}

func analytic(name string, ulp int, op Op, f func(Value) Value) Function {
	return Function{name, "", 1, "fc", ulp, inexact, operation(op), one(f)}
}

func ordering(name, operator string, op Op, swapped bool) Function {
	f := Function{name, operator, 2, "biufc", 0, promoted, operation(op), func(z, w Value) Value { return Real(z.before(op, w)) }}
	if swapped {
		f.real = func(x, y *Term) *Term { return y.Do(op, x) }
		f.complex = func(z, w Value) Value { return Real(w.before(op, z)) }
	}
	return f
}

// classifier is a test such as isnan, whose answer is the same for all integers. join combines those for the parts of a complex number.
func classifier(name string, test func(*Term) *Term, integers uint64, join Op) Function {
	return Function{name, "", 1, "biufc", 0, promoted, ofFloats(test, always(integers)),
		func(z, _ Value) Value { return Real(test(z.Re).Do(join, test(z.Im))) }}
}

// Functions returns the one table that type checking, the backends and the reference page follow.
// The bounds are the loosest among the CPU's, CUDA's and those that OpenCL demands. For logaddexp
// and logaddexp2, whose terms may cancel, the unit is the last place of the result or of 1, whichever is more.
func Functions() []Function {
	return []Function{
		{"add", "+", 2, "biufc", 0, promoted, orForBool(Add, Or), Value.add},
		{"subtract", "-", 2, "iufc", 0, promoted, (*Term).Sub, Value.sub},
		{"multiply", "*", 2, "biufc", 0, promoted, orForBool(Multiply, And), Value.mul},
		{"divide", "/", 2, "fc", 0, intAsDouble, (*Term).Div, Value.div},
		{"floor_divide", "//", 2, "iuf", 0, boolAsInt8, func(x, y *Term) *Term { q, _ := divmod(x, y); return q }, nil},
		{"remainder", "%", 2, "iuf", 0, boolAsInt8, func(x, y *Term) *Term { _, r := divmod(x, y); return r }, nil},
		{"power", "**", 2, "iufc", 16, boolAsInt8, operation(Power), Value.pow},
		{"float_power", "", 2, "fc", 16, double, operation(Power), Value.pow},
		{"fmod", "", 2, "iuf", 0, boolAsInt8, (*Term).fmod, nil},
		{"reciprocal", "", 1, "iufc", 0, boolAsInt8, one((*Term).reciprocal), func(z, _ Value) Value { return z.like(1, 0).div(z) }},
		{"gcd", "", 2, "iu", 0, promoted, (*Term).gcd, nil},
		{"lcm", "", 2, "iu", 0, promoted, (*Term).lcm, nil},
		{"negative", "-", 1, "iufc", 0, promoted, one((*Term).neg), func(z, _ Value) Value { return z.parts((*Term).neg) }},
		{"positive", "+", 1, "iufc", 0, promoted, one(same[*Term]), one(same[Value])},

		{"equal", "==", 2, "biufc", 0, promoted, operation(Equal), func(z, w Value) Value { return Real(z.equal(w)) }},
		{"not_equal", "!=", 2, "biufc", 0, promoted, operation(NotEqual), func(z, w Value) Value { return Real(z.equal(w).Not()) }},
		ordering("less", "<", Less, false),
		ordering("less_equal", "<=", LessEqual, false),
		ordering("greater", ">", Less, true),
		ordering("greater_equal", ">=", LessEqual, true),

		{"bitwise_and", "&", 2, "biu", 0, promoted, operation(And), nil},
		{"bitwise_or", "|", 2, "biu", 0, promoted, operation(Or), nil},
		{"bitwise_xor", "^", 2, "biu", 0, promoted, operation(Xor), nil},
		{"invert", "~", 1, "biu", 0, promoted, one((*Term).Not), nil},
		{"left_shift", "<<", 2, "iu", 0, boolAsInt8, operation(ShiftLeft), nil},
		{"right_shift", ">>", 2, "iu", 0, boolAsInt8, operation(ShiftRight), nil},
		{"bitwise_count", "", 1, "iu", 0, boolAsInt8, one((*Term).bitCount), nil},
		{"logical_and", "", 2, "b", 0, truth, operation(And), nil},
		{"logical_or", "", 2, "b", 0, truth, operation(Or), nil},
		{"logical_xor", "", 2, "b", 0, truth, operation(Xor), nil},
		{"logical_not", "", 1, "b", 0, truth, one((*Term).Not), nil},

		{"abs", "", 1, "biufc", 0, promoted, one((*Term).abs), func(z, _ Value) Value { return Real(z.abs()) }},
		{"fabs", "", 1, "f", 0, inexact, one((*Term).abs), nil},
		{"sign", "", 1, "iufc", 0, promoted, one((*Term).sign), one(Value.sign)},
		{"square", "", 1, "iufc", 0, boolAsInt8, one((*Term).squared), func(z, _ Value) Value { return z.mul(z) }},
		{"conj", "", 1, "iufc", 0, boolAsInt8, one(same[*Term]), one(Value.conj)},
		{"angle", "", 1, "fc", 6, inexact, func(x, _ *Term) *Term { return x.Like(0).Do(Atan2, x) }, func(z, _ Value) Value { return Real(z.angle()) }},
		{"minimum", "", 2, "biufc", 0, promoted, orForBool(Minimum, And), Value.minimum},
		{"maximum", "", 2, "biufc", 0, promoted, orForBool(Maximum, Or), Value.maximum},
		{"fmin", "", 2, "biufc", 0, promoted, ignoringNaN(Minimum, And), Value.fmin},
		{"fmax", "", 2, "biufc", 0, promoted, ignoringNaN(Maximum, Or), Value.fmax},
		{"heaviside", "", 2, "f", 0, inexact, (*Term).heaviside, nil},
		{"copysign", "", 2, "f", 0, inexact, (*Term).withSignOf, nil},
		{"signbit", "", 1, "f", 0, ownFloat, one((*Term).hasSignBit), nil},
		{"nextafter", "", 2, "f", 0, ownFloat, (*Term).nextAfter, nil},
		{"spacing", "", 1, "f", 0, ownFloat, one((*Term).spacing), nil},
		{"deg2rad", "", 1, "f", 0, inexact, converting(180, math.Pi), nil},
		{"rad2deg", "", 1, "f", 0, inexact, converting(math.Pi, 180), nil},
		rounding("floor", Floor),
		rounding("ceil", Ceil),
		rounding("trunc", Trunc),
		analytic("rint", 0, Rint, func(z Value) Value { return z.parts(func(x *Term) *Term { return x.Do(Rint) }) }),
		classifier("isnan", (*Term).isNaN, 0, Or),
		classifier("isinf", (*Term).isInf, 0, Or),
		classifier("isfinite", (*Term).isFinite, 1, And),

		analytic("sqrt", 0, Sqrt, Value.sqrt),
		{"cbrt", "", 1, "f", 2, inexact, operation(Cbrt), nil},
		analytic("exp", 3, Exp, Value.exp),
		analytic("exp2", 3, Exp2, Value.exp2),
		analytic("expm1", 3, Expm1, Value.expm1),
		analytic("log", 3, Log, Value.log),
		analytic("log2", 3, Log2, func(z Value) Value { return z.log().scaled(math.Log2E) }),
		analytic("log10", 3, Log10, func(z Value) Value { return z.log().scaled(math.Log10E) }),
		analytic("log1p", 2, Log1p, Value.log1p),
		{"logaddexp", "", 2, "f", 4, inexact, logAddExp(Exp, 1), nil},
		{"logaddexp2", "", 2, "f", 4, inexact, logAddExp(Exp2, math.Log2E), nil},
		analytic("sin", 4, Sin, func(z Value) Value { return z.timesI().sinh().timesMinusI() }),
		analytic("cos", 4, Cos, func(z Value) Value { return z.timesI().cosh() }),
		analytic("tan", 5, Tan, func(z Value) Value { return z.timesI().tanh().timesMinusI() }),
		analytic("arcsin", 4, Asin, Value.asin),
		analytic("arccos", 4, Acos, Value.acos),
		analytic("arctan", 5, Atan, func(z Value) Value { return z.timesI().atanh().timesMinusI() }),
		analytic("sinh", 4, Sinh, Value.sinh),
		analytic("cosh", 4, Cosh, Value.cosh),
		analytic("tanh", 5, Tanh, Value.tanh),
		{"arcsinh", "", 1, "fc", 5, inexact, one((*Term).asinh), func(z, _ Value) Value { return z.timesI().asin().timesMinusI() }},
		{"arccosh", "", 1, "fc", 5, inexact, one((*Term).acosh), one(Value.acosh)},
		{"arctanh", "", 1, "fc", 5, inexact, one((*Term).atanh), one(Value.atanh)},
		{"arctan2", "", 2, "f", 6, inexact, operation(Atan2), nil},
		{"hypot", "", 2, "f", 4, inexact, operation(Hypot), nil},
	}
}

var byName = sync.OnceValue(func() map[string]*Function {
	all := map[string]*Function{}
	for _, f := range slices.Concat(Functions(), Special()) {
		all[f.Name] = &f
		if f.Operator != "" {
			all[fmt.Sprint(f.Operator, f.Arity)] = &f
		}
	}
	return all
})

// Named returns the function of a name, or nil.
func Named(name string) *Function { return byName()[name] }

// Operator returns the function that a symbol stands for with one or two operands, or nil.
func Operator(symbol string, arity int) *Function { return byName()[fmt.Sprint(symbol, arity)] }

// Promote is dtype.Promote for native numeric types, and quick where they are all one, as in most steps of a loop.
func Promote(types ...dtype.DType) dtype.DType {
	t := types[0]
	if slices.ContainsFunc(types, func(other dtype.DType) bool { return other != t }) {
		t, _ = dtype.Promote(types...)
	}
	return t
}

// WorksIn returns the dtype that arguments of some numeric types are cast to.
func (f *Function) WorksIn(types ...dtype.DType) (dtype.DType, error) {
	t := Promote(types...)
	whole := t.Kind != dtype.KindFloat && t.Kind != dtype.KindComplex
	switch {
	case f.typeRule == truth:
		t = dtype.Bool
	case f.typeRule == inexact || f.typeRule == ownFloat:
		t = Promote(append(slices.Clip(types), dtype.Float16)...)
	case f.typeRule == atLeastSingle:
		t = Promote(append(slices.Clip(types), dtype.Float32)...)
	case f.typeRule == double || f.typeRule == singleOrDouble && t != dtype.Float32:
		t = Promote(t, dtype.Float64)
	case f.typeRule == intAsDouble && whole:
		t = dtype.Float64
	case f.typeRule == boolAsInt8 && t == dtype.Bool:
		t = dtype.Int8
	}
	if !strings.Contains(f.Kinds, string(t.Kind)) {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = t.String()
		}
		return t, fmt.Errorf("%s is not defined for %s", f.Name, strings.Join(names, " and "))
	}
	return t, nil
}

// IsComparison reports whether f is one of Python's six.
func (f *Function) IsComparison() bool {
	return slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, f.Operator)
}

// On applies f to arguments of types that WorksIn accepts.
func (f *Function) On(args ...Value) Value {
	x, y := args[0], args[len(args)-1]
	types := [2]Type{x.Re.Type, y.Re.Type}
	if f.IsComparison() && slices.Contains(types[:], U64) && slices.ContainsFunc(types[:], Type.IsSigned) {
		return Real(f.acrossSigns(x.Re, y.Re))
	}
	t, _ := f.WorksIn(x.DType(), y.DType())
	x, y = x.Cast(t), y.Cast(t)
	if x.Im != nil {
		return f.complex(x, y)
	}
	if t != dtype.Float16 || f.typeRule == ownFloat {
		return Real(f.real(x.Re, y.Re))
	}
	// As in NumPy, each step works in float32 and is rounded.
	result := f.real(x.Re.Cast(F32), y.Re.Cast(F32))
	if result.Type == F32 {
		result = result.Cast(F16)
	}
	return Real(result)
}

// acrossSigns compares a U64 and a signed integer exactly, though they promote to a float.
func (f *Function) acrossSigns(x, y *Term) *Term {
	negative, low, high := y, Bits(U8, 0), Bits(U8, 1)
	if x.Type.IsSigned() {
		negative, low, high = x, high, low
	}
	return negative.below(0).Choose(f.real(high, low), f.real(x.Cast(U64), y.Cast(U64)))
}

// Call applies the function of a name.
func Call(name string, args ...Value) Value { return Named(name).On(args...) }
