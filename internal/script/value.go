package script

import (
	"fmt"
	"math/big"

	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Value is the result of an expression: a *big.Int, float64, complex128, bool
// or string; an ops.Array, a dtype.DType or a kernel.Sampler; or one of the types below.
type Value any

type (
	// None is Python's None.
	None struct{}
	// Ellipsis is Python's "...".
	Ellipsis struct{}
	// Tuple is a Python tuple.
	Tuple []Value
	// List is a Python list.
	List []Value
	// Slice is start:stop:step, with None for an omitted part.
	Slice [3]Value
	// localArray is local(n): group-local memory for this many elements.
	localArray int
	// keyword is name=value among the arguments of a call.
	keyword struct {
		name  string
		value Value
	}
)

// describe names a value for a message.
func describe(v Value) string {
	switch v := v.(type) {
	case None:
		return "None"
	case Ellipsis:
		return "..."
	case Tuple:
		return "a tuple"
	case List:
		return "a list"
	case Slice:
		return "a slice"
	case ops.Array:
		return "an array"
	case localArray:
		return "local memory"
	case kernel.Sampler:
		return "a sampler"
	case bool:
		return "a boolean"
	case string:
		return fmt.Sprintf("%q", v)
	case float64:
		return fmt.Sprintf("the float %v", v)
	}
	return fmt.Sprint(v)
}

// toInt returns a value that is an integer, and small enough to be a length or an index.
func toInt(v Value) (int, error) {
	n, ok := v.(*big.Int)
	switch f, isFloat := v.(float64); {
	case isFloat:
		return 0, errs.WithHint(fmt.Errorf("the float %v is not an integer", f), "/ gives a float; // gives an integer")
	case !ok:
		return 0, fmt.Errorf("%s is not an integer", describe(v))
	case n.CmpAbs(big.NewInt(layout.MaxBytes)) > 0:
		return 0, fmt.Errorf("%.40s is too large", n.String())
	}
	return int(n.Int64()), nil
}

// toFloat returns a real number, rounded to the nearest float.
func toFloat(v Value) (float64, bool) {
	if n, ok := v.(*big.Int); ok {
		f, _ := n.Float64()
		return f, true
	}
	f, ok := v.(float64)
	return f, ok
}

func toComplex(v Value) (complex128, bool) {
	if f, ok := toFloat(v); ok {
		return complex(f, 0), true
	}
	z, ok := v.(complex128)
	return z, ok
}

// sequence returns the items of a tuple or a list.
func sequence(v Value) ([]Value, bool) {
	if list, ok := v.(List); ok {
		return list, true
	}
	tuple, ok := v.(Tuple)
	return tuple, ok
}

// toInts returns an integer, or the integers of a tuple or a list.
func toInts(v Value) ([]int, error) {
	items, ok := sequence(v)
	if !ok {
		items = []Value{v}
	}
	ints := make([]int, len(items))
	for i, item := range items {
		var err error
		if ints[i], err = toInt(item); err != nil {
			return nil, err
		}
	}
	return ints, nil
}
