package ops

import (
	"fmt"
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// T is a.T: the array with its axes reversed.
func T(a Array) Array {
	order := make([]int, len(a.Shape()))
	for i := range order {
		order[i] = len(order) - 1 - i
	}
	return a.View(layout.Permutation(a.Shape(), order))
}

// Transpose is a.transpose(axes).
func Transpose(a Array, axes []int) (Array, error) {
	shape := a.Shape()
	if len(axes) != len(shape) {
		return nil, fmt.Errorf("%s given, but shape %v has %d", units.Count(len(axes), "axis is", "axes are"), shape, len(shape))
	}
	order := make([]int, 0, len(axes))
	for _, axis := range axes {
		axis, err := resolveAxis(axis, shape)
		if err != nil {
			return nil, err
		}
		if slices.Contains(order, axis) {
			return nil, fmt.Errorf("axis %d is repeated in %v", axis, layout.Shape(axes))
		}
		order = append(order, axis)
	}
	return a.View(layout.Permutation(shape, order)), nil
}

// resolveAxis checks an axis number, counting a negative one from the end.
func resolveAxis(axis int, shape layout.Shape) (int, error) {
	if axis < -len(shape) || axis >= len(shape) {
		return 0, fmt.Errorf("axis %d is out of range for shape %v", axis, shape)
	}
	return (axis + len(shape)) % len(shape), nil
}
