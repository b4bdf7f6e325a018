// Package script evaluates a subset of Python with NumPy to lazy arrays: shapes, keys,
// the arguments of kernels, expressions and whole scripts.
//
// Within the package a fault is raised with fail, and every exported function returns it as an error.
package script

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"unsafe"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/syntax"
)

// Value is the result of an expression: an int, or a *big.Int if it does not fit in one; a float64, complex128, bool or string; a
// dtype.DType or a kernel.Sampler; an *array, a *function, an *iterator or an *archive; one of the types below; or any type that implements
// interfaces of protocols.go.
type Value = any

type (
	none     = syntax.None
	ellipsis = syntax.Ellipsis
	tuple    []Value
	list     struct {
		items  []Value
		walked uint32 // the last walk that met it
	}
	// slice is start:stop:step, with None for an omitted part.
	slice [3]Value
	// span is a range.
	span struct{ start, step, count int }
	// absent is the value of a parameter that was left out, where that differs from None.
	absent struct{}
	// scalarType is np.float32 and its kin, which are dtypes and can be called.
	scalarType struct{ dtype.DType }
	// localArray is local(n): group-local memory for this many elements.
	localArray int
)

// fault is what fail panics with.
type fault struct{ error }

func fail(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

func failWithHint(hint, format string, args ...any) {
	panic(fault{errs.WithHint(fmt.Errorf(format, args...), "%s", hint)})
}

func check(err error) {
	if err != nil {
		panic(fault{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// attempt returns the error that f fails with.
func attempt(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fault:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	f()
	return nil
}

// describe names a value for a message.
func describe(v Value) string {
	switch v := v.(type) {
	case none:
		return "None"
	case ellipsis:
		return "..."
	case tuple:
		return "a tuple"
	case *list:
		return "a list"
	case slice:
		return "a slice"
	case span:
		return "a range"
	case *iterator:
		return "an iterator"
	case module:
		return string(v)
	case lacking:
		v.refuse()
	case *function:
		return "a function"
	case *archive:
		return "an archive"
	case *array:
		if v.scalar {
			return "a " + v.dtype().String()
		}
		return fmt.Sprintf("an array of %v %v", v.dtype(), v.shape())
	case *objects:
		return "an array of objects"
	case localArray:
		return "local memory"
	case kernel.Sampler:
		return "a sampler"
	case bool:
		return "a boolean"
	case *path:
		return describe(v.text)
	case string:
		return fmt.Sprintf("%.60q", v)
	case float64:
		return fmt.Sprintf("the float %v", v)
	case complex128:
		return plainText(v)
	case object:
		return "a " + lastPart(v.typeName())
	}
	return fmt.Sprintf("%.40s", fmt.Sprint(v))
}

func isNone(v Value) bool { return v == Value(none{}) }

func isAbsent(v Value) bool { _, ok := v.(absent); return ok }

func integer(n int) Value { return n }

// fromBig returns the value of an integer of any size.
func fromBig(n *big.Int) Value {
	if n.IsInt64() {
		return int(n.Int64())
	}
	return n
}

func fromUint(n uint64) Value {
	if n <= math.MaxInt64 {
		return int(n)
	}
	return new(big.Int).SetUint64(n)
}

// wholePart is int(x) for a finite float.
func wholePart(x float64) Value {
	if math.Abs(x) < 1<<63 {
		return int(x)
	}
	n, _ := big.NewFloat(x).Int(nil)
	return fromBig(n)
}

// toInt returns an integer that fits in an int, which a boolean is too.
func toInt(v Value) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// exactInteger is toBig for an integer that is not a boolean.
func exactInteger(v Value) (*big.Int, bool) {
	if _, isBool := v.(bool); isBool {
		return nil, false
	}
	return toBig(v)
}

func integers(numbers []int) tuple {
	items := make(tuple, len(numbers))
	for i, n := range numbers {
		items[i] = integer(n)
	}
	return items
}

// toBig returns an integer, which a boolean is too.
func toBig(v Value) (*big.Int, bool) {
	if n, ok := toInt(v); ok {
		return big.NewInt(int64(n)), true
	}
	n, ok := v.(*big.Int)
	return n, ok
}

// toFloat returns a real number, rounded to the nearest float.
func toFloat(v Value) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case *big.Int:
		f, _ := v.Float64()
		return f, true
	}
	n, ok := toInt(v)
	return float64(n), ok
}

func toComplex(v Value) (complex128, bool) {
	if f, ok := toFloat(v); ok {
		return complex(f, 0), true
	}
	z, ok := v.(complex128)
	return z, ok
}

func isNumber(v Value) bool {
	_, ok := toComplex(v)
	return ok
}

func toText(v Value) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case *path:
		return v.text, true
	case pathLike:
		return v.fsPath(), true
	}
	return "", false
}

func text(v Value) string {
	s, ok := toText(v)
	if !ok {
		fail("%s is not a string", describe(v))
	}
	return s
}

// maxItems bounds a list, a tuple or a string.
const maxItems = 1 << 24

func checkLength(n int) int {
	if n > maxItems {
		fail("that makes %d items; the limit is %d", n, maxItems)
	}
	return n
}

// identical is Python's "is". An interface refers to its value, and its copies share that as Python's names share an object.
func identical(a, b Value) bool {
	type words = [2]unsafe.Pointer
	return *(*words)(unsafe.Pointer(&a)) == *(*words)(unsafe.Pointer(&b))
}

// sequence returns the items of a tuple or a list.
func sequence(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case tuple:
		return v, true
	case *list:
		return v.items, true
	case *namedTuple:
		return v.items, true
	}
	return nil, false
}

// isSequence reports whether a value is a tuple, a list or a range.
func isSequence(v Value) bool {
	_, isRange := v.(span)
	return isRange || isList(v)
}

// int returns a value that is an integer, and small enough to be a length or an index.
func (in *interpreter) int(v Value) int {
	switch n := in.plain(v).(type) {
	case float64:
		failWithHint("/ gives a float; // gives an integer", "the float %v is not an integer", n)
	case int:
		if n > layout.MaxBytes || n < -layout.MaxBytes {
			fail("%d is too large", n)
		}
		return n
	case *big.Int:
		fail("%.40s is too large", n.String())
	}
	fail("%s is not an integer", describe(v))
	return 0
}

// intOr is int, with a number to stand for None.
func (in *interpreter) intOr(v Value, omitted int) int {
	if isNone(v) {
		return omitted
	}
	return in.int(v)
}

// ints returns an integer, or the integers of a sequence or of an array.
func (in *interpreter) ints(v Value) []int {
	items := []Value{v}
	if a, isArray := in.loaded(v).(*array); isArray && len(a.shape()) == 1 {
		items = in.elements(a)
	} else if isSequence(v) {
		items = in.items(v)
	}
	ints := make([]int, len(items))
	for i, item := range items {
		ints[i] = in.int(item)
	}
	return ints
}

func (in *interpreter) float(v Value) float64 {
	f, ok := toFloat(in.plain(v))
	if !ok {
		fail("%s is not a real number", describe(v))
	}
	return f
}

// truth is Python's bool(v).
func (in *interpreter) truth(v Value) bool {
	switch v := v.(type) {
	case none:
		return false
	case *array:
		if v.memory == immediate && v.form.Type.Kind != dtype.KindFloat {
			return v.offset != 0
		}
		if v.shape().Size() != 1 {
			raiseAmbiguous(v)
		}
		if v.dtype().IsString() {
			return slices.ContainsFunc(in.read(v.content())[0], func(b byte) bool { return b != 0 })
		}
		return in.truth(in.elements(v)[0])
	case *path:
		return in.truth(in.compared(v))
	case string:
		return v != ""
	case hasTruth:
		return v.truth(in)
	case tuple, *list, *namedTuple, span, *archive, sized:
		return in.length(v) > 0
	}
	z, isNumber := toComplex(v)
	return !isNumber || z != 0
}

func raiseAmbiguous(a *array) {
	words := "The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()"
	if a.form.Size == 0 {
		words = "The truth value of an empty array is ambiguous. Use `array.size > 0` to check that an array is not empty."
	}
	raiseAs(valueError, words, errs.WithHint(fmt.Errorf("%s is neither true nor false", describe(a)), "use .any() or .all(), and & | ~ between arrays"))
}

// dtype returns what a value stands for as a dtype; None stands for the given one.
func (in *interpreter) dtype(v Value, omitted dtype.DType) dtype.DType {
	switch v := v.(type) {
	case none:
		return omitted
	case dtype.DType:
		return v
	case scalarType:
		return v.DType
	case *function:
		if slices.Contains([]string{"bool", "int", "float", "complex", "str", "bytes", "datetime64", "timedelta64"}, v.name) {
			return must(dtype.Parse(v.name))
		}
		if v.name == "object" {
			failWithHint("array, empty and full can make an array of objects", "dtype=object is not supported here")
		}
	case *list, *dict:
		return in.recordType(v, 0)
	case string, *path:
		return must(dtype.Parse(text(v)))
	}
	fail("%s is not a dtype", describe(v))
	return omitted
}
