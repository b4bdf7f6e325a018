package ops

import (
	"fmt"
	"slices"

	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// T is a.T: the array with its axes reversed.
func T(a graph.Array) graph.Array {
	order := AllAxes(a.Shape())
	slices.Reverse(order)
	return a.View(layout.Permutation(a.Shape(), order))
}

// Transpose is a.transpose(axes).
func Transpose(a graph.Array, axes []int) (graph.Array, error) {
	shape := a.Shape()
	if len(axes) != len(shape) {
		return nil, fmt.Errorf("%s given, but shape %v has %d", units.Count(len(axes), "axis is", "axes are"), shape, len(shape))
	}
	order, err := ResolveAxes(axes, shape)
	if err != nil {
		return nil, err
	}
	return a.View(layout.Permutation(shape, order)), nil
}

// ResolveAxes checks some axis numbers, which must differ, and counts negative ones from the end.
func ResolveAxes(axes []int, shape layout.Shape) ([]int, error) {
	resolved := make([]int, 0, len(axes))
	for _, axis := range axes {
		axis, err := resolveAxis(axis, shape)
		if err != nil {
			return nil, err
		}
		if slices.Contains(resolved, axis) {
			return nil, fmt.Errorf("axis %d is repeated in %v", axis, layout.Shape(axes))
		}
		resolved = append(resolved, axis)
	}
	return resolved, nil
}

// Moved returns the view of np.moveaxis, for axes that are resolved.
func Moved(shape layout.Shape, from, to []int) layout.View {
	order, rest := make([]int, len(shape)), otherAxes(len(shape), from)
	for axis := range order {
		if i := slices.Index(to, axis); i >= 0 {
			order[axis] = from[i]
		} else {
			order[axis], rest = rest[0], rest[1:]
		}
	}
	return layout.Permutation(shape, order)
}

// otherAxes returns the numbers below a count that are not among some axes.
func otherAxes(count int, axes []int) (others []int) {
	for axis := range count {
		if !slices.Contains(axes, axis) {
			others = append(others, axis)
		}
	}
	return others
}

// AllAxes returns the numbers of a shape's axes.
func AllAxes(shape layout.Shape) []int { return otherAxes(len(shape), nil) }

// resolveAxis checks an axis number, counting a negative one from the end.
func resolveAxis(axis int, shape layout.Shape) (int, error) {
	if -len(shape) <= axis && axis < len(shape) {
		return (axis + len(shape)) % len(shape), nil
	}
	err := fmt.Errorf("axis %d is out of range for shape %v", axis, shape)
	if len(shape) == 0 { // for which some of NumPy's functions take an axis even so
		return 0, err
	}
	return 0, errs.Raising(err, "AxisError", "axis %d is out of bounds for array of dimension %d", axis, len(shape))
}
