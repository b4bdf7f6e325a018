package script

import (
	"math"
	"sync"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// powerForm is how a power was asked for. NumPy takes other short cuts in each, and they
// show: the square root of -inf is NaN and that of -0 is -0, where the power 0.5 is inf and 0.
type powerForm int

const (
	ofUfunc   powerForm = iota // a square root if the exponent is a lone 0.5, in float32 and float64
	ofScalars                  // never a square root
	ofArray                    // an array ** a Python float: a square root if that is 0.5
)

// powerOperator is base ** exponent.
func (in *interpreter) powerOperator(base, exponent Value) Value {
	_, pythonFloat := exponent.(float64)
	n, pythonInt := exponent.(int)
	switch whole := isArray(base) && !isScalar(base); {
	case isLone(base) && isLone(exponent):
		return in.power(base, exponent, ofScalars)
	case whole && in.array(base).dtype() == dtype.Bool && pythonInt && n == 2:
		return in.apply(expr.Named("square"), base) // NumPy's short cut shows in the dtype
	case whole && pythonFloat:
		return in.power(base, exponent, ofArray)
	}
	return in.power(base, exponent, ofUfunc)
}

func (in *interpreter) power(base, exponent Value, form powerForm) *array {
	if result := in.powerAtOnce(base, exponent, form); result != nil {
		return result
	}
	return in.lazyPower(base, exponent, form)
}

var powerFunction = sync.OnceValue(func() *expr.Function { return expr.Named("power") })

// powerKey is a power by a known exponent, for which power takes short cuts.
type powerKey struct {
	base, exponent, works *eager.Type
	bits                  int
	form                  powerForm
}

// powerAtOnce is power, if the operands are near and nothing is wrong with them. Otherwise it returns nil.
func (in *interpreter) powerAtOnce(base, exponent Value, form powerForm) *array {
	r := in.ruleOf(powerFunction(), []Value{base, exponent})
	if r == nil {
		return nil
	}
	if a, ok := exponent.(*array); ok && a.memory != immediate {
		if a.form.Size == 1 || isInteger(r.works.DType) && !in.isNatural(a) {
			return nil // its value decides
		}
		return in.applyKernel(r.kernel, r.types[:], base, exponent)
	}
	switch k := in.powerKernel(r, exponent, form); k {
	case nil:
		return nil
	case r.kernel:
		return in.applyKernel(k, r.types[:], base, exponent)
	default:
		return in.applyKernel(k, r.types[:], base)
	}
}

// isNatural reports whether an array of integers or booleans is small and near, and has nothing below zero.
func (in *interpreter) isNatural(a *array) bool {
	if in.fewArray(a, eager.MaxFormula) == nil {
		return false
	}
	least := in.extremeAtOnce(shortArgs{a, none{}, none{}}, expr.Minimum, expr.And)
	return least != nil && in.truth(in.binary(">=", least, 0))
}

// powerKernel returns that for a known exponent, or nil. Unless it is the rule's own, it takes just the base.
func (in *interpreter) powerKernel(r *rule, exponent Value, form powerForm) *eager.Kernel {
	n, isReal := toFloat(in.plain(exponent))
	switch {
	case !isReal || n < 0 && isInteger(r.works.DType):
		return nil
	case 2*n != float64(int16(2*n)) && r.works.Part == expr.F64:
		return r.kernel
	}
	key := powerKey{base: r.types[0], exponent: eager.Float64, works: r.works, bits: int(math.Float64bits(n)), form: form}
	if a, ok := exponent.(*array); ok {
		key.exponent, key.bits = a.form.Type, a.offset
	} else if _, whole := toInt(exponent); whole {
		key.exponent = nil
	}
	k := in.rules.powers[key]
	if k == nil {
		const most = 256
		if in.rules.powers == nil || len(in.rules.powers) > most {
			in.rules.powers = map[powerKey]*eager.Kernel{}
		}
		err := attempt(func() {
			k = eager.Trace(func(x []graph.Array) graph.Array { return in.lazyPower(in.newArray(x[0]), exponent, form).content() }, r.types[0])
		})
		if err != nil || k == nil {
			return nil
		}
		in.rules.powers[key] = k
	}
	return k
}

func (in *interpreter) lazyPower(base, exponent Value, form powerForm) *array {
	arrays, types := in.promotion([]Value{base, exponent})
	t := must(expr.Named("power").WorksIn(types...))
	for i, v := range []Value{base, exponent} {
		if arrays[i] == nil {
			arrays[i] = number(v, t)
		}
	}
	x, n := arrays[0], arrays[1]
	shape := must(ops.JointShape(x, n))
	if isInteger(t) && n.DType().Kind == dtype.KindInt && shape.Size() > 0 {
		in.refuseNegative(n)
	}
	x, n = broadcast(ops.Cast(x, t), shape), ops.Cast(n, t)
	result := pow(x, n)
	lone := n.Shape().Size() == 1 && (len(n.Shape()) == 0 || shape.Size() > 1)
	if t.Kind == dtype.KindFloat && (form == ofArray || form == ofUfunc && lone && t != dtype.Float16) {
		result = choose(call("equal", n, number(0.5, t)), call("sqrt", x), result)
	}
	return in.result(result, base, exponent)
}

// choose is np.where, but leaves one side out if the condition is a constant.
func choose(condition, yes, no graph.Array) graph.Array {
	switch element, known := graph.Uniform(condition); {
	case !known:
		return must(ops.Where(condition, yes, no))
	case element[0] != 0:
		return yes
	}
	return no
}

func (in *interpreter) refuseNegative(exponent graph.Array) {
	negative := call("less", exponent, graph.Int(0))
	if _, known := graph.Uniform(negative); !known {
		negative = ops.Any(negative, ops.AllAxes(negative.Shape()))
	}
	if in.read(negative.View(layout.Box(make([]int, len(negative.Shape())), nil)))[0][0] != 0 {
		failWithHint("make one of them a float", "an integer cannot be raised to a negative power")
	}
}

// pow is C's pow of two arrays of one dtype. For a constant exponent it takes short cuts that stay within the tolerance.
func pow(x, exponent graph.Array) graph.Array {
	element, single := graph.Uniform(ops.Cast(exponent, dtype.Complex128))
	if !single || dtype.Float64.Float(element[8:]) != 0 {
		return call("power", x, exponent)
	}
	t, n := x.DType(), dtype.Float64.Float(element[:8])
	isWide := t == dtype.Float32 || t == dtype.Float64
	root := func() graph.Array { return call("abs", choose(call("isinf", x), x, call("sqrt", x))) }
	switch {
	case n == 0.5 && t.Kind == dtype.KindComplex:
		return call("sqrt", x)
	case n == 0.5:
		return root()
	case n == 1.5 && isWide:
		return call("multiply", call("abs", x), root())
	case n == -0.5 && isWide:
		return call("divide", number(true, t), root())
	case n == -1.5 && isWide:
		return call("divide", call("divide", number(true, t), call("abs", x)), root())
	case n == -1 && !isInteger(t):
		return call("divide", number(true, t), x)
	case n != math.Trunc(n) || n == 0 || t == dtype.Float16 && n != 2:
	case n >= 1 && n <= 8, t.Kind == dtype.KindComplex && math.Abs(n) < 100:
		var result graph.Array
		for left := int(math.Abs(n)); left > 0; left, x = left/2, call("square", x) {
			if left%2 == 1 && result == nil {
				result = x
			} else if left%2 == 1 {
				result = call("multiply", result, x)
			}
		}
		if n < 0 {
			return call("divide", number(true, t), result)
		}
		return result
	}
	return call("power", x, exponent)
}
