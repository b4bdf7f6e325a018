package script

import (
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// Running totals and differences.

func scanFunctions() []entry {
	all := []entry{
		{"diff", "a n=1 axis=-1 prepend~ append~", 0, diff},
		{"ediff1d", "ary to_end? to_begin?", 0, func(in *interpreter, a []Value) Value {
			later, earlier := in.neighbours(in.npArray("ravel", a[0]), 0)
			steps := in.array(in.binary("-", later, earlier))
			edge := func(v Value) graph.Array { return ops.Ravel(in.convert(orElse(v, tuple{}), steps.dtype())) }
			return in.newArray(graph.Splice(0, edge(a[2]), steps.content(), edge(a[1])))
		}},
		{"gradient", "f *varargs axis? edge_order=1", 0, gradient},
		{"trapezoid", "y x? dx=1.0 axis=-1", 0, trapezoid},
		{"unwrap", "p discont? axis=-1 * period~", 0, unwrapPhase},
	}
	for neutral, name := range []string{"sum", "prod"} {
		function := []string{"add", "multiply"}[neutral]
		all = append(all,
			withOut(entry{"cum" + name, "a axis? dtype? out?", method, func(in *interpreter, a []Value) Value {
				if len(in.array(a[0]).shape()) == 0 {
					a[0] = in.np("ravel", a[0])
				}
				x, axis := in.arrayAndAxis(a[0], a[1])
				return in.accumulated(function, x, axis, a[2])
			}}),
			entry{"nancum" + name, "a axis? dtype? out?", 0, func(in *interpreter, a []Value) Value {
				return in.np("cum"+name, in.withoutNaN(a[0], neutral), a[1], a[2], a[3])
			}},
			withOut(entry{"cumulative_" + name, "x * axis? dtype? out? include_initial=False", 0, func(in *interpreter, a []Value) Value {
				if isNone(a[1]) && len(in.array(a[0]).shape()) > 1 {
					raise(valueError, "For arrays which have more than one dimension ``axis`` argument is required.")
				}
				totals := in.npArray("cum"+name, a[0], a[1], a[2])
				if !in.truth(a[3]) {
					return totals
				}
				axis := in.axis(orElse(a[1], 0), totals.shape())
				return in.newArray(graph.Splice(axis, broadcast(number(neutral, totals.dtype()), graph.Resized(totals.shape(), axis, 1)), totals.content()))
			}}))
	}
	return all
}

func diff(in *interpreter, a []Value) Value {
	x, times := in.asArray(a[0], none{}), in.int(a[1])
	switch {
	case times == 0:
		return x
	case times < 0:
		raise(valueError, "order must be non-negative but got %d", times)
	case len(x.shape()) == 0:
		raise(valueError, "diff requires input that is at least one dimensional")
	}
	axis := in.axis(a[2], x.shape())
	if !isAbsent(a[3]) || !isAbsent(a[4]) {
		x = in.npArray("concatenate", mapped(slices.DeleteFunc(tuple{a[3], x, a[4]}, isAbsent), func(v Value) Value {
			if len(in.array(v).shape()) > 0 {
				return v
			}
			return in.np("broadcast_to", v, []int(graph.Resized(x.shape(), axis, 1)))
		}), axis)
	}
	operator := map[bool]string{false: "-", true: "!="}[x.dtype() == dtype.Bool]
	for range min(times, x.shape()[axis]+1) {
		later, earlier := in.neighbours(x, axis)
		x = in.array(in.binary(operator, later, earlier))
	}
	return x
}

func gradient(in *interpreter, a []Value) Value {
	f, spacings, edgeOrder := in.inexact(a[0]), a[1].(tuple), in.int(a[3])
	axes := in.axes(a[2], f.shape())
	switch {
	case len(spacings) == 0:
		spacings = slices.Repeat(tuple{1.0}, len(axes))
	case len(spacings) == 1 && len(in.array(spacings[0]).shape()) == 0:
		spacings = slices.Repeat(spacings, len(axes))
	case len(spacings) != len(axes):
		raise(typeError, "there are %d spacings for %d axes", len(spacings), len(axes))
	}
	if edgeOrder < 1 || edgeOrder > 2 {
		raise(valueError, "'edge_order' must be 1 or 2")
	}
	var slopes tuple
	for i, axis := range axes {
		if f.shape()[axis] <= edgeOrder {
			raise(valueError, "Shape of array too small to calculate a numerical gradient, at least (edge_order + 1) elements are required.")
		}
		slopes = append(slopes, in.slope(f, axis, spacings[i], edgeOrder))
	}
	if len(slopes) == 1 {
		return slopes[0]
	}
	return slopes
}

// slope is gradient along one axis. Each result is the slope of the parabola through three neighbours, or at an edge perhaps of a line.
func (in *interpreter) slope(f *array, axis int, spacing Value, edgeOrder int) Value {
	n, op := f.shape()[axis], in.binary
	values := func(start, length int) Value { return in.stretch(f, axis, start, length) }
	gaps := func(int, int) Value { return spacing }
	uneven := len(in.array(spacing).shape()) > 0
	if uneven {
		if shape := in.array(spacing).shape(); len(shape) > 1 || shape[0] != n {
			raise(valueError, "the distances have shape %v, but axis %d has length %d", shape, axis, n)
		}
		all := in.npArray("reshape", in.np("diff", in.inexact(spacing)), []int(graph.Resized(unitAxes(len(f.shape())), axis, n-1)))
		gaps = func(start, length int) Value { return in.stretch(all, axis, start, length) }
	}
	secant := func(start, length int) Value {
		return op("/", op("-", values(start+1, length), values(start, length)), gaps(start, length))
	}
	// bend is half of the parabola's second derivative.
	bend := func(start, length int) Value {
		return op("/", op("-", secant(start+1, length), secant(start, length)), op("+", gaps(start, length), gaps(start+1, length)))
	}
	first, last := secant(0, 1), secant(n-2, 1)
	if edgeOrder == 2 {
		first, last = op("-", first, op("*", bend(0, 1), gaps(0, 1))), op("+", last, op("*", bend(n-3, 1), gaps(n-2, 1)))
	}
	var inner Value
	if uneven {
		inner = op("+", secant(0, n-2), op("*", bend(0, n-2), gaps(0, n-2)))
	} else {
		inner = op("/", op("-", values(2, n-2), values(0, n-2)), op("*", 2.0, spacing))
	}
	t := f.dtype().Native()
	return in.like(graph.Splice(axis, in.convert(first, t), in.convert(inner, t), in.convert(last, t)), f)
}

func trapezoid(in *interpreter, a []Value) Value {
	y, gaps := in.array(a[0]), a[2]
	axis := in.axis(a[3], y.shape())
	if !isNone(a[1]) && len(in.array(a[1]).shape()) == 1 {
		gaps = in.np("reshape", in.np("diff", a[1]), []int(graph.Resized(unitAxes(len(y.shape())), axis, -1)))
	} else if !isNone(a[1]) {
		gaps = in.np("diff", a[1], 1, a[3])
	}
	later, earlier := in.neighbours(y, axis)
	return in.np("sum", in.binary("/", in.binary("*", gaps, in.binary("+", later, earlier)), 2.0), a[3])
}

func unwrapPhase(in *interpreter, a []Value) Value {
	p, period, op := in.array(a[0]), a[3], in.binary
	if isAbsent(period) {
		period = 2 * math.Pi
	}
	axis := in.axis(a[2], p.shape())
	steps := in.np("diff", p, 1, axis)
	t, half := in.resultType([]Value{steps, period}), op("/", period, 2)
	limit := orElse(a[1], half)
	if isInteger(t) {
		half = op("//", period, 2)
	}
	low := op("*", half, -1)
	wrapped := op("+", op("%", op("-", steps, low), period), low)
	if !isInteger(t) || in.int(period)%2 == 0 { // a step of just half a period keeps its direction
		wrapped = in.np("where", op("&", op("==", wrapped, low), op(">", steps, 0)), half, wrapped)
	}
	corrections := in.np("where", op("<", in.np("abs", steps), limit), 0, op("-", wrapped, steps))
	later, _ := in.neighbours(p, axis)
	first := in.stretch(p, axis, 0, min(p.shape()[axis], 1))
	return in.newArray(graph.Splice(axis, in.convert(first, t), in.convert(op("+", later, in.np("cumsum", corrections, axis)), t)))
}
