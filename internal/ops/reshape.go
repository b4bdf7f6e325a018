package ops

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Reshape is a.reshape(shape) in C order. One length may be -1.
func Reshape(a graph.Array, shape layout.Shape) (graph.Array, error) {
	shape, err := completeShape(a, shape)
	if err != nil {
		return nil, err
	}
	return reshape(a, shape), nil
}

// reshape takes a shape of a's size.
func reshape(a graph.Array, shape layout.Shape) graph.Array {
	restride := func(a graph.Array) graph.Array { return graph.Restride(a, shape) }
	if direct := restride(a); direct != nil {
		return direct
	}
	return postpone(a.DType(), shape, a, restride, "the array before reshaping")
}

// Ravel is a.ravel().
func Ravel(a graph.Array) graph.Array { return reshape(a, layout.Shape{a.Shape().Size()}) }

// ReshapeFortran is a.reshape(shape, order="F").
func ReshapeFortran(a graph.Array, shape layout.Shape) (graph.Array, error) {
	shape, err := completeShape(a, shape)
	if err != nil {
		return nil, err
	}
	return T(reshape(T(a), shape.Reversed())), nil
}

// completeShape checks that shape holds a's elements, and fills in a length of -1.
func completeShape(a graph.Array, shape layout.Shape) (layout.Shape, error) {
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
		err := fmt.Errorf("cannot arrange the %s of shape %v as %v", units.Count(size, "element", "elements"), a.Shape(), shape)
		asked := strings.NewReplacer("(-1,", "(", "-1", "newaxis").Replace(shape.Compact())
		return nil, errs.Raising(err, "ValueError", "cannot reshape array of size %d into shape %s", size, asked)
	}
	return full, nil
}

// postpone returns the array that restride makes of another, once that is fused.
// If restride returns nil for it, it first goes into a Temp with a label.
func postpone(t dtype.DType, shape layout.Shape, a graph.Array, restride func(graph.Array) graph.Array, label string) graph.Array {
	return graph.Postpone(graph.Postponed{Type: t, Shape: shape, Operands: []graph.Array{a}, Finish: func(fused []graph.Array) graph.Array {
		if direct := restride(fused[0]); direct != nil {
			return direct
		}
		return restride(graph.Materialise(fused[0], label))
	}})
}
