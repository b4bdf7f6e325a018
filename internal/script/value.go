package script

import (
	"fmt"
	"math/big"

	"gpuarr/internal/layout"
)

// Value is the result of an expression: a *big.Int, float64, complex128, bool
// or string, or one of the types below.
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
	switch {
	case !ok:
		return 0, fmt.Errorf("%s is not an integer", describe(v))
	case n.CmpAbs(big.NewInt(layout.MaxBytes)) > 0:
		return 0, fmt.Errorf("%.40s is too large", n.String())
	}
	return int(n.Int64()), nil
}

// toInts returns an integer, or the integers of a tuple or a list.
func toInts(v Value) ([]int, error) {
	items := []Value{v}
	switch v := v.(type) {
	case Tuple:
		items = v
	case List:
		items = v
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
