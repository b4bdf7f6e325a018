package script

import (
	"cmp"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Comparisons and "in", of Python's values and of arrays that are not numbers.

// compare applies any operator that can be a link in a chain of comparisons.
func (in *interpreter) compare(op string, left, right Value) Value {
	switch op {
	case "is", "is not":
		return isSameObject(left, right) == (op == "is")
	case "in", "not in":
		return in.contains(right, left) == (op == "in")
	}
	return in.binary(op, left, right)
}

// isSameObject is Python's "is". Where Python may share one object between equal values, as it does for small integers, they are the same.
func isSameObject(a, b Value) bool {
	switch a := a.(type) {
	case float64, complex128, slice:
	case int:
		if -5 <= a && a <= 256 {
			return b == Value(a)
		}
	case tuple:
		other, ok := b.(tuple)
		return ok && len(a) == len(other) && (len(a) == 0 || &a[0] == &other[0])
	default:
		return equalInGo(a, b)
	}
	return identical(a, b)
}

// equalInGo is Go's ==, but does not panic for values that it cannot compare.
func equalInGo(a, b Value) bool {
	return reflect.TypeOf(a) == reflect.TypeOf(b) && reflect.TypeOf(a).Comparable() && a == b
}

// contains is "item in container".
func (in *interpreter) contains(container, item Value) bool {
	container = in.compared(container)
	switch c := in.plainString(container).(type) {
	case string:
		return strings.Contains(c, in.strictText(in.compared(item)))
	case searchable:
		return c.contains(in, item)
	case *archive:
		return slices.Contains(c.names, text(in.plainString(in.compared(item))))
	case *array:
		if !c.scalar {
			return in.anyOf(in.binary("==", c, item))
		}
	case span:
		if n, whole := toBig(item); whole {
			steps, rest := new(big.Int).QuoRem(new(big.Int).Sub(n, big.NewInt(int64(c.start))), big.NewInt(int64(c.step)), new(big.Int))
			return rest.Sign() == 0 && steps.Sign() >= 0 && steps.Cmp(big.NewInt(int64(c.count))) < 0
		}
		checkLength(c.count)
	}
	if isArray(container) || !isIterable(container) {
		mistyped(container, "argument of type '%s' is not iterable", typeName(container))
	}
	item = in.compared(item)
	budget := maxCompared
	for v := range in.iterator(container).all {
		if in.equalItems(v, item, 0, &budget) {
			return true
		}
	}
	return false
}

// plainString returns the Python string for an element of an array of them, which is one in NumPy, and any other value as it is.
func (in *interpreter) plainString(v Value) Value {
	if a, ok := v.(*array); ok && a.scalar && a.dtype().Kind == dtype.KindUnicode {
		return a.dtype().Text(in.read(a.content())[0])
	}
	return v
}

// compareArrays applies a comparison to two values, of which one at least is an array.
func (in *interpreter) compareArrays(f *expr.Function, left, right Value) Value {
	a, b := in.comparand(left), in.comparand(right)
	from, to := a.DType(), b.DType()
	// Python decides for a lone string and for None, unless they meet a whole array.
	pythons := isLone(left) && isLone(right) && (!from.IsNumeric() || isNone(right))
	var result graph.Array
	switch {
	case isScalar(left) && from.IsString() && isSequence(right), isScalar(right) && to.IsString() && isSequence(left):
		failWithHint("make the list an array", "one string cannot be compared with a list")
	case from.IsString() && from.Kind == to.Kind:
		result = must(ops.CompareStrings(f, a, b))
	case from.IsNumeric() && to.IsNumeric() || !neverEqual(from, to):
		return in.apply(f, left, right)
	case f.Operator == "==" || f.Operator == "!=":
		result = broadcast(number(f.Operator == "!=", dtype.Bool), must(ops.JointShape(a, b)))
	default:
		fail("%s is not defined for %s and %s", f.Operator, describe(left), describe(right))
	}
	if pythons {
		return in.truth(in.newArray(result))
	}
	return in.result(result, left, right)
}

func isLone(v Value) bool { return isScalar(v) || !isArray(v) && !isSequence(v) }

// neverEqual reports whether NumPy finds all elements of two unlike dtypes to differ. A zero dtype stands for None.
func neverEqual(a, b dtype.DType) bool {
	plain := func(t dtype.DType) bool { return t.IsNumeric() || t.IsString() || t == dtype.DType{} }
	return plain(a) && plain(b)
}

// comparand returns an array with the shape and the kind of a value that is compared, and with its elements if it is a string.
func (in *interpreter) comparand(v Value) graph.Array {
	if s, ok := v.(string); ok {
		return ops.Strings(s).View(layout.View{Start: []int{0}})
	}
	switch {
	case isNone(v):
		return graph.Dense(nil, dtype.DType{}, nil)
	case isNumber(v):
		return graph.Int(0)
	}
	return in.content(v)
}

// order compares two real numbers exactly. It reports false if one is NaN.
func order(left, right Value) (int, bool) {
	a, leftWhole := toBig(left)
	if b, rightWhole := toBig(right); leftWhole && rightWhole {
		return a.Cmp(b), true
	}
	var exact [2]*big.Float
	for i, v := range []Value{left, right} {
		if n, whole := toBig(v); whole {
			exact[i] = new(big.Float).SetInt(n)
		} else if f := v.(float64); math.IsNaN(f) {
			return 0, false
		} else {
			exact[i] = big.NewFloat(f)
		}
	}
	return exact[0].Cmp(exact[1]), true
}

// holds reports whether a comparison is true of two things in some order.
func holds(op string, order int) bool {
	return strings.Contains([]string{"<= !=", "<= >= ==", ">= !="}[order+1], op) && (order != 0 || len(op) == 2)
}

// pythonCompare compares two values that are not arrays.
func (in *interpreter) pythonCompare(op string, left, right Value) bool {
	_, leftReal := toFloat(left)
	_, rightReal := toFloat(right)
	first, leftText := left.(string)
	second, rightText := right.(string)
	switch {
	case leftReal && rightReal:
		if sign, ordered := order(left, right); ordered {
			return holds(op, sign)
		}
		return op == "!="
	case leftText && rightText:
		return holds(op, cmp.Compare(first, second))
	case op == "==" || op == "!=":
		budget := maxCompared
		return in.same(left, right, 0, &budget) == (op == "==")
	case alikeSequences(left, right):
		return in.orderSequences(op, left, right)
	}
	raiseForOperands(op, left, right)
	return false
}

// orderSequences compares two lists or two tuples by their first items that differ.
func (in *interpreter) orderSequences(op string, left, right Value) bool {
	first, _ := sequence(left)
	second, _ := sequence(right)
	budget := maxCompared
	for i := range min(len(first), len(second)) {
		if !in.equalItems(first[i], second[i], 1, &budget) {
			return in.holds(operatorOf(op), first[i], second[i])
		}
	}
	return holds(op, cmp.Compare(len(first), len(second)))
}

// holds reports whether a comparison is true.
func (in *interpreter) holds(op operator, left, right Value) bool {
	if result, ok := quickCompare(op, left, right); ok {
		return result
	}
	held := len(in.held)
	if result := in.operateAtOnce(op, left, right); result != nil && result.memory == immediate {
		return result.offset != 0
	}
	result := in.truth(in.binary(operatorSymbols[op], left, right))
	in.release(held)
	return result
}

// equal is how Python finds an item in a list.
func (in *interpreter) equal(a, b Value) bool {
	budget := maxCompared
	return in.equalItems(a, b, 0, &budget)
}

// maxCompared bounds the items that one comparison looks at, as lists that share their parts can stand for any number.
const maxCompared = 2 * maxItems

// same is Python's == for values that are not both numbers or strings. It takes the items that it looks at from a budget.
func (in *interpreter) same(left, right Value, depth int, budget *int) bool {
	if _, isType := right.(dtype.DType); isType {
		left, right = right, left
	}
	switch own := left.(type) {
	case dtype.DType:
		var other dtype.DType
		return attempt(func() { other = in.dtype(right, dtype.Float64) }) == nil && other == own
	case tuple, *list, *namedTuple:
		first, _ := sequence(left)
		second, _ := sequence(right)
		equal := func(a, b Value) bool { return in.equalItems(a, b, depth+1, budget) }
		return alikeSequences(left, right) && slices.EqualFunc(first, second, equal)
	case *dict:
		other, ok := right.(*dict)
		return ok && own.equals(in, other, func(a, b Value) bool { return in.equalItems(a, b, depth+1, budget) })
	case slice:
		other, ok := right.(slice)
		return ok && in.same(tuple(own[:]), tuple(other[:]), depth, budget)
	case span:
		other, ok := right.(span)
		return ok && own.count == other.count && (own.count == 0 || own.start == other.start && (own.count == 1 || own.step == other.step))
	}
	z, leftNumber := left.(complex128)
	w, rightNumber := right.(complex128)
	switch {
	case leftNumber && !rightNumber && isNumber(right):
		return imag(z) == 0 && in.pythonCompare("==", real(z), right)
	case rightNumber && !leftNumber && isNumber(left):
		return imag(w) == 0 && in.pythonCompare("==", left, real(w))
	}
	return equalInGo(left, right)
}

// equalItems is how Python compares the items of lists: an object equals itself, even if it is NaN.
func (in *interpreter) equalItems(a, b Value, depth int, budget *int) bool {
	*budget--
	if equal, ok := quickCompare(opEqual, a, b); ok && *budget >= 0 {
		return equal || identical(a, b)
	}
	switch {
	case depth > maxNesting:
		fail("the lists are nested too deeply to compare; the limit is %d", maxNesting)
	case *budget < 0:
		fail("the lists hold too many items to compare; the limit is %d", maxCompared)
	case identical(a, b):
		return true
	case isList(a) && isList(b), isDict(a) && isDict(b):
		return in.same(a, b, depth, budget)
	case isNumber(a) && isNumber(b):
		return in.pythonCompare("==", a, b)
	}
	defer in.release(len(in.held))
	return in.truth(in.binary("==", a, b))
}
