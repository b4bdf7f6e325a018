package ops

import (
	"fmt"
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Reshape is a.reshape(shape) in C order. One length may be -1.
func Reshape(a Array, shape layout.Shape) (Array, error) {
	shape, err := completeShape(a, shape)
	if err != nil {
		return nil, err
	}
	if s, ok := a.(*Source); ok && s.Layout.IsDense() {
		out := Dense(s.Data, s.Type, shape)
		out.Layout.Offset = s.Layout.Offset
		return out, nil
	}
	return Dense(&Temp{Of: a, Label: "the array before reshaping"}, a.DType(), shape), nil
}

// ReshapeFortran is a.reshape(shape, order="F").
func ReshapeFortran(a Array, shape layout.Shape) (Array, error) {
	shape, err := completeShape(a, shape)
	if err != nil {
		return nil, err
	}
	r, err := Reshape(T(a), shape.Reversed())
	if err != nil {
		return nil, err
	}
	return T(r), nil
}

// completeShape checks that shape holds a's elements, and fills in a length of -1.
func completeShape(a Array, shape layout.Shape) (layout.Shape, error) {
	size, full := a.Shape().Size(), slices.Clone(shape)
	unknown := slices.Index(full, -1)
	if unknown >= 0 {
		full[unknown] = 1
	}
	switch {
	case slices.Contains(full, -1):
		return nil, fmt.Errorf("shape %v has more than one -1", shape)
	case slices.ContainsFunc(full, func(n int) bool { return n < 0 }):
		return nil, fmt.Errorf("shape %v has a negative length other than -1", shape)
	}
	if err := full.Check(a.DType().Size); err != nil {
		return nil, err
	}
	known := full.Size()
	if unknown >= 0 && known > 0 {
		full[unknown] = size / known
	}
	if full.Size() != size || unknown >= 0 && known == 0 {
		return nil, fmt.Errorf("cannot arrange the %s of shape %v as %v", units.Count(size, "element", "elements"), a.Shape(), shape)
	}
	return full, nil
}
