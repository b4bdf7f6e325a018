package ops

import (
	"fmt"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Swap is an array with the same values in the other byte order.
type Swap struct {
	Of Array
}

// Convert is a.astype(to, casting="same_kind").
func Convert(a Array, to dtype.DType) (Array, error) {
	if from := a.DType(); from.IsNumeric() && to.IsNumeric() && !dtype.SameKind(from, to) {
		return nil, fmt.Errorf("cannot cast %v to %v under NumPy's same_kind rule", from, to)
	}
	return AsType(a, to)
}

// AsType is a.astype(to).
func AsType(a Array, to dtype.DType) (Array, error) {
	if from := a.DType(); from.Native() != to.Native() {
		if !from.IsNumeric() || !to.IsNumeric() {
			return nil, fmt.Errorf("cannot cast %v to %v: gpuarr casts only bool, integers, and floats and complex numbers up to double precision", from, to)
		}
		if err := a.Shape().Check(to.Size); err != nil {
			return nil, err
		}
		a = Cast(a, to.Native())
	}
	if a.DType() != to {
		a = &Swap{Of: a}
	}
	return a, nil
}

// Cast converts a numeric array to a native numeric dtype.
func Cast(a Array, to dtype.DType) Array {
	if a.DType().Native() == to {
		return Native(a)
	}
	return Each(a, func(x expr.Value) expr.Value { return x.Cast(to) })
}

// Native returns a in native byte order.
func Native(a Array) Array {
	if a.DType().BigEndian {
		return &Swap{Of: a}
	}
	return a
}

// DType implements Array.
func (s *Swap) DType() dtype.DType {
	t := s.Of.DType()
	t.BigEndian = !t.BigEndian
	return t
}

// Shape implements Array.
func (s *Swap) Shape() layout.Shape { return s.Of.Shape() }

// Operands implements Array.
func (s *Swap) Operands() []Array { return []Array{s.Of} }

// View implements Array.
func (s *Swap) View(v layout.View) Array { return &Swap{Of: s.Of.View(v)} }
