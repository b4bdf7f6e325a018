package expr

import (
	"math"

	"gpuarr/internal/dtype"
)

// Reduction is a way of combining many elements into one.
type Reduction struct {
	Name string
	// Combine merges two elements; its first input is the earlier one.
	Combine *Program
	// Identity is the element that Combine ignores.
	Identity []byte
}

// NewReduction returns the reduction by an associative function of the table, other than hypot and gcd, of a native numeric dtype other than float16.
func NewReduction(name string, t dtype.DType) *Reduction {
	r := NewOperator(name, t)
	identity := fromParts(t, func(part int, typ Type) *Term {
		switch name {
		case "add":
			return literal(typ, math.Copysign(0, -1))
		case "multiply":
			return literal(typ, float64(1-part))
		case "bitwise_or", "bitwise_xor", "logical_or", "logical_xor":
			return literal(typ, 0)
		case "bitwise_and", "logical_and":
			return literal(typ, 0).Not()
		}
		if typ.IsFloat() && (name == "fmin" || name == "fmax") {
			return literal(typ, math.NaN())
		}
		return extreme(typ, name == "minimum" || name == "fmin")
	})
	p, _ := compile(identity, nil, nil)
	r.Identity = p.Evaluate()
	return r
}

// NewOperator returns a Reduction with no Identity, by any function of the table that suits a dtype. One of a single argument ignores the later element.
func NewOperator(name string, t dtype.DType) *Reduction {
	f, r := Named(name), &Reduction{Name: name}
	r.Combine, _ = compile(f.On([]Value{Input(0, t), Input(1, t)}[:f.Arity]...).Cast(t), []dtype.DType{t, t}, []int{0, 1})
	return r
}

// Replacement returns the Reduction, with no Identity, that keeps the later element.
func Replacement(t dtype.DType) *Reduction {
	r := &Reduction{Name: "replace"}
	r.Combine, _ = compile(Input(1, t), []dtype.DType{t, t}, []int{0, 1})
	return r
}
