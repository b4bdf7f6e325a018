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
	return reshape(a, shape), nil
}

// reshape takes a shape of a's size.
func reshape(a Array, shape layout.Shape) Array {
	if direct := restride(a, shape); direct != nil {
		return direct
	}
	return postpone(a.DType(), shape, []Array{a}, func(fused []Array) Array {
		if direct := restride(fused[0], shape); direct != nil {
			return direct
		}
		return restride(Materialise(fused[0], "the array before reshaping"), shape)
	})
}

// Ravel is a.ravel().
func Ravel(a Array) Array { return reshape(a, layout.Shape{a.Shape().Size()}) }

// Restride reshapes an array that is fused, or returns nil where that would take a pass of its own.
func Restride(a Array, shape layout.Shape) Array { return restride(a, shape) }

// restride reshapes by changing the strides of the leaves. It returns nil where that cannot be done.
func restride(a Array, shape layout.Shape) Array {
	if shape.Size() == 0 {
		return Dense(nil, a.DType(), shape)
	}
	if v, ok := layout.Regrouping(a.Shape(), shape); ok {
		return a.View(v)
	}
	all := func(arrays []Array, shape func(Array) layout.Shape) (out []Array) {
		for _, a := range arrays {
			if out = append(out, restride(a, shape(a))); out[len(out)-1] == nil {
				return nil
			}
		}
		return out
	}
	switch a := a.(type) {
	case *Source:
		if l, ok := a.Layout.Reshape(shape); ok {
			return &Source{Data: a.Data, Type: a.Type, Layout: l}
		}
	case *Swap:
		if of := restride(a.Of, shape); of != nil {
			return &Swap{Of: of}
		}
	case *Map:
		if inputs := all(a.Inputs, func(Array) layout.Shape { return shape }); len(inputs) == len(a.Inputs) {
			return &Map{Program: a.Program, Inputs: inputs, shape: shape}
		}
	case *Concat:
		// The parts stay apart if an axis starts where the joined one did, and each part fills whole steps of it.
		before := a.shape[:a.Axis].Size()
		for axis, n := range shape {
			step := shape.Size() / n
			if n == 1 || shape[:axis].Size() != before || slices.ContainsFunc(a.Parts, func(p Array) bool { return p.Shape().Size()%step != 0 }) {
				continue
			}
			parts := all(a.Parts, func(p Array) layout.Shape { return resized(shape, axis, p.Shape().Size()/step) })
			if parts != nil {
				return join(parts, axis, a.DType(), shape)
			}
		}
	}
	return nil
}

// resized returns a shape with another length on one axis.
func resized(shape layout.Shape, axis, length int) layout.Shape {
	shape = slices.Clone(shape)
	shape[axis] = length
	return shape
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
