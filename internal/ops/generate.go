package ops

import (
	"cmp"
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Arrays that are functions of the index.

// Progression returns count numbers that start with two given ones, of one native numeric dtype, as np.arange fills them in.
func Progression(first, second graph.Array, count int) (graph.Array, error) {
	t := first.DType()
	if err := (layout.Shape{count}).Check(max(t.Size, dtype.Int64.Size)); err != nil {
		return nil, err
	}
	if t == dtype.Bool && count > 2 {
		return nil, fmt.Errorf("there are no %d booleans to count", count)
	}
	work := cmp.Or(map[dtype.DType]dtype.DType{dtype.Float16: dtype.Float32, dtype.Bool: dtype.Int8}[t], t)
	return Elementwise(func(x []expr.Value) expr.Value {
		i, start := x[0], x[1].Cast(work)
		v := expr.Call("add", start, expr.Call("multiply", i.Cast(work), expr.Call("subtract", x[2].Cast(work), start))).Cast(t)
		if !isInexact(t) {
			return v
		}
		return i.Re.Eq(i.Re.Like(0)).Where(x[1], i.Re.Eq(i.Re.Like(1)).Where(x[2], v))
	}, graph.Count(count), first, second), nil
}

// Linspace is np.linspace along a new first axis, for two ends of one inexact dtype. It also returns the step.
func Linspace(start, stop graph.Array, count int, endpoint bool) (points, step graph.Array, err error) {
	shape, err := JointShape(start, stop)
	if err == nil {
		err = slices.Concat(layout.Shape{count}, shape).Check(dtype.Complex128.Size)
	}
	if err != nil {
		return nil, nil, err
	}
	t, steps := start.DType(), count
	if endpoint {
		steps--
	}
	index := graph.Count(slices.Concat([]int{count}, slices.Repeat([]int{1}, len(shape)))...)
	i, gap, divisor := Cast(index, t), call("subtract", stop, start), Cast(graph.Int(max(steps, 1)), t)
	step = call("divide", gap, divisor)
	// If any step is zero, as by underflow, NumPy divides first.
	allSteps := step
	if len(shape) > 0 {
		allSteps = All(step, AllAxes(shape))
	}
	points = call("add", where(allSteps, call("multiply", i, step), call("multiply", call("divide", i, divisor), gap)), start)
	if endpoint && count > 1 {
		points = where(call("equal", index, graph.Int(count-1)), stop, points)
	}
	return points, step, nil
}

// Random returns floats that are uniform in [0, 1), or standard normal. Each depends on the seed and its flat index alone.
func Random(shape layout.Shape, t dtype.DType, normal bool, seed uint64) (graph.Array, error) {
	if !t.IsNumeric() || t.Kind != dtype.KindFloat {
		return nil, fmt.Errorf("random numbers are float16, float32 or float64, not %v", t)
	}
	if err := shape.Check(dtype.Int64.Size); err != nil {
		return nil, err
	}
	return AsType(Each(graph.Count(shape...), func(i expr.Value) expr.Value {
		if normal {
			return expr.Real(expr.Normal(seed, i.Re))
		}
		return expr.Real(expr.Uniform(seed, i.Re, expr.TypeOf(t.Native())))
	}), t)
}

// Permutation returns the int64s below a count in a random order.
func Permutation(count int, seed uint64) (graph.Array, error) {
	if err := (layout.Shape{count}).Check(dtype.Int64.Size); err != nil {
		return nil, err
	}
	return Each(graph.Count(count), func(i expr.Value) expr.Value { return expr.Real(expr.Permuted(seed, i.Re, count)) }), nil
}
