package script

import (
	"sync"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// NumPy's operators and elementwise functions, with NumPy 2's rule that a Python number takes the type of the arrays beside it.

func isArray(v Value) bool { _, ok := v.(*array); return ok }

var unaryFunctions = sync.OnceValue(func() map[string]*expr.Function {
	return map[string]*expr.Function{"-": expr.Operator("-", 1), "+": expr.Operator("+", 1), "~": expr.Operator("~", 1)}
})

// arrayUnary applies -, + or ~.
func (in *interpreter) arrayUnary(op string, a *array) Value {
	if op == "-" {
		if result := in.negateFew(a); result != nil {
			return result
		}
	}
	return in.apply(unaryFunctions()[op], a)
}

// arrayBinary applies an arithmetic operator or a comparison to two values, of which one at least is an array.
func (in *interpreter) arrayBinary(op string, left, right Value) Value {
	if result := in.operateAtOnce(operatorOf(op), left, right); result != nil {
		return result
	}
	if op == "**" && kindOf(left) != 0 && kindOf(right) != 0 && !isComplex(left) {
		return in.powerOperator(left, right)
	}
	f := expr.Operator(op, 2)
	switch {
	case f.IsComparison():
		return in.compareArrays(f, left, right)
	case isComplex(left) && isScalar(right) && in.array(right).dtype() == dtype.Float64:
		return in.pythonBinary(op, left, in.plain(right)) // Python takes that for one of its own floats
	case op == "*" && (isScalar(left) && isList(right) || isList(left) && isScalar(right)):
		return in.pythonBinary(op, in.plain(left), in.plain(right))
	case op == "**":
		return in.powerOperator(left, right)
	}
	return in.apply(f, left, right)
}

func isComplex(v Value) bool { _, ok := v.(complex128); return ok }

func isScalar(v Value) bool { a, ok := v.(*array); return ok && a.scalar }

func isList(v Value) bool { _, ok := sequence(v); return ok }

func isWeak(v Value) bool { _, isBool := v.(bool); return isNumber(v) && !isBool }

// promotion returns arguments as arrays, with nil for each Python number, and the dtypes to promote.
func (in *interpreter) promotion(args []Value) (arrays []graph.Array, types []dtype.DType) {
	rank := func(t dtype.DType) int {
		return map[dtype.Kind]int{dtype.KindUint: 1, dtype.KindInt: 1, dtype.KindFloat: 2, dtype.KindComplex: 3}[t.Kind]
	}
	arrays, weakest := make([]graph.Array, len(args)), dtype.Bool
	for i, v := range args {
		if !isWeak(v) || len(args) == 1 {
			arrays[i] = in.numeric(v)
			types = append(types, arrays[i].DType().Native())
		} else if t := defaultType(v); rank(t) > rank(weakest) {
			weakest = [...]dtype.DType{1: dtype.Int64, 2: t, 3: t}[rank(t)]
		}
	}
	if len(types) == 0 {
		return arrays, []dtype.DType{weakest}
	}
	switch strong := expr.Promote(types...); {
	case rank(weakest) <= rank(strong):
	case strong.Kind == dtype.KindFloat:
		types = append(types, dtype.Complex64)
	default:
		types = append(types, weakest)
	}
	return arrays, types
}

// promoted returns arguments as arrays of their common dtype.
func (in *interpreter) promoted(args ...Value) []graph.Array {
	arrays, types := in.promotion(args)
	t := expr.Promote(types...)
	for i, a := range arrays {
		if a == nil {
			a = number(args[i], t)
		}
		arrays[i] = ops.Cast(a, t)
	}
	return arrays
}

// outOfRange returns -1 or 1 if a value is a Python integer below or above the range of an integer dtype, and else 0.
func outOfRange(v Value, t dtype.DType) int {
	if n, ok := exactInteger(v); ok && isInteger(t) {
		if _, err := encodeNumber(v, t.Native()); err != nil {
			return n.Sign()
		}
	}
	return 0
}

func (in *interpreter) apply(f *expr.Function, args ...Value) *array {
	if f.Name == "power" && !in.anyTime(args) {
		return in.power(args[0], args[1], ofUfunc)
	}
	if result := in.applyAtOnce(f, args...); result != nil {
		return result
	}
	if in.anyTime(args) {
		return in.applyToTimes(f, args)
	}
	arrays, types := in.promotion(args)
	t := must(f.WorksIn(types...))
	for i, a := range arrays {
		if a != nil {
			continue
		}
		// An integer that is out of range can still be compared, but only with integers.
		if side := outOfRange(args[i], t); side != 0 && f.IsComparison() {
			if types[0] == dtype.Bool {
				raise(overflowError, "Python int too large to convert to C long")
			}
			answer := number(holds(f.Operator, side*(1-2*i)), dtype.Bool)
			return in.result(broadcast(answer, in.array(args[1-i]).shape()), args...)
		}
		arrays[i] = number(args[i], t)
	}
	return in.result(must(ops.Apply(f, arrays...)), args...)
}

func call(name string, arrays ...graph.Array) graph.Array {
	return must(ops.Apply(expr.Named(name), arrays...))
}

func broadcast(a graph.Array, shape layout.Shape) graph.Array {
	return a.View(must(ops.Broadcasting(a.Shape(), shape)))
}
