package ops

import (
	"fmt"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// Cast is an array of one native numeric type converted to another.
type Cast struct {
	Of Array
	To dtype.DType
}

// Swap is an array with the same values in the other byte order.
type Swap struct {
	Of Array
}

// Convert is a.astype(to, casting="same_kind").
func Convert(a Array, to dtype.DType) (Array, error) {
	if from := a.DType(); from.Native() != to.Native() {
		if !from.IsNumeric() || !to.IsNumeric() {
			return nil, fmt.Errorf("cannot cast %v to %v: gpuarr casts only bool, integers, and floats and complex numbers up to double precision", from, to)
		}
		if !dtype.SameKind(from, to) {
			return nil, fmt.Errorf("cannot cast %v to %v under NumPy's same_kind rule", from, to)
		}
		a = &Cast{Of: Native(a), To: to.Native()}
	}
	if a.DType() != to {
		a = &Swap{Of: a}
	}
	return a, nil
}

// Native returns a in native byte order.
func Native(a Array) Array {
	if a.DType().BigEndian {
		return &Swap{Of: a}
	}
	return a
}

// DType implements Array.
func (c *Cast) DType() dtype.DType { return c.To }

// Shape implements Array.
func (c *Cast) Shape() layout.Shape { return c.Of.Shape() }

// Operands implements Array.
func (c *Cast) Operands() []Array { return []Array{c.Of} }

// View implements Array.
func (c *Cast) View(v layout.View) Array { return &Cast{Of: c.Of.View(v), To: c.To} }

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
