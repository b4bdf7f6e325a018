package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Diagonals and triangles.

func matrixFunctions() []entry {
	banded := func(name, test string) entry {
		return entry{name, "N M? k=0 dtype?", 0, func(in *interpreter, a []Value) Value {
			return in.newArray(must(ops.AsType(in.diagonalMask(test, a[0], a[1], a[2]), in.dtype(a[3], dtype.Float64))))
		}}
	}
	all := []entry{
		banded("eye", "equal"),
		banded("tri", "less_equal"),
		{"identity", "n dtype?", 0, func(in *interpreter, a []Value) Value { return in.np("eye", a[0], a[0], 0, a[1]) }},
		{"diagonal", "a offset=0 axis1=0 axis2=1", method, diagonalView},
		{"diag", "v k=0", 0, func(in *interpreter, a []Value) Value {
			axes := len(in.array(a[0]).shape())
			if axes != 1 && axes != 2 {
				raise(valueError, "Input must be 1- or 2-d.")
			}
			return in.np([]string{1: "diagflat", 2: "diagonal"}[axes], a...)
		}},
		{"diagflat", "v k=0", 0, func(in *interpreter, a []Value) Value {
			line, k := ops.Ravel(in.content(a[0])), in.int(a[1])
			zero := must(graph.Zeros(nil, line.DType()))
			line = must(ops.Pad(line, 0, [2]int{max(k, 0), max(-k, 0)}, "constant", [2]graph.Array{zero, zero}))
			return in.newArray(must(ops.Select(in.diagonalMask("equal", line.Shape()[0], none{}, k), line, zero)))
		}},
		{"fill_diagonal", "a val wrap=False", 0, fillDiagonal},
		{"diag_indices", "n ndim=2", 0, func(in *interpreter, a []Value) Value {
			return slices.Repeat(tuple{in.np("arange", a[0])}, min(max(in.int(a[1]), 0), layout.MaxAxes))
		}},
		{"diag_indices_from", "arr", 0, func(in *interpreter, a []Value) Value {
			shape := cubicShape(in.array(a[0]))
			return in.np("diag_indices", shape[0], len(shape))
		}},
		{"vander", "x N? increasing=False", 0, vandermonde},
	}
	for _, side := range [][2]string{{"tril_indices", "less_equal"}, {"triu_indices", "greater_equal"}} {
		all = append(all, entry{side[0], "n k=0 m?", 0, func(in *interpreter, a []Value) Value {
			mask := in.newArray(in.diagonalMask(side[1], a[0], a[2], a[1]))
			return mapped(in.np("broadcast_arrays", in.grid(in.coordinates(mask.shape(), dtype.Int64), true).(tuple)...).(tuple),
				func(places Value) Value { return in.subscript(places, mask) })
		}}, entry{side[0] + "_from", "arr k=0", 0, func(in *interpreter, a []Value) Value {
			shape := in.array(a[0]).shape()
			if len(shape) != 2 {
				raise(valueError, "input array must be 2-d")
			}
			return in.np(side[0], shape[0], a[1], shape[1])
		}})
	}
	return all
}

// diagonalMask compares the number of each element's diagonal with k. With None for the columns, the matrix is square.
func (in *interpreter) diagonalMask(test string, rows, columns, k Value) graph.Array {
	shape := layout.Shape{in.int(rows), in.int(orElse(columns, rows))}
	checkAs(valueError, shape.Check(dtype.Int64.Size))
	return call(test, call("subtract", graph.Count(shape[1]), graph.Count(shape[0], 1)), graph.Int(in.int(k)))
}

// diagonalView steps along both axes of each matrix at once.
func diagonalView(in *interpreter, args []Value) Value {
	a := in.array(args[0])
	if len(a.shape()) < 2 {
		raise(valueError, "diag requires an array of at least two dimensions")
	}
	axes, offset := in.axes(tuple{args[2], args[3]}, a.shape()), in.int(args[1])
	if axes[0] > axes[1] {
		axes, offset = []int{axes[1], axes[0]}, -offset
	}
	matrices := in.npArray("moveaxis", a, axes, []int{-2, -1})
	shape := matrices.shape()
	last := len(shape) - 2
	rows, columns := shape[last], shape[last+1]
	row, column := min(max(-offset, 0), rows), min(max(offset, 0), columns)
	l := matrices.strides()
	count := min(rows-row, columns-column)
	if count > 0 {
		l.Offset += row*l.Strides[last] + column*l.Strides[last+1]
	}
	l.Shape, l.Strides = slices.Concat(shape[:last], layout.Shape{count}), slices.Concat(l.Strides[:last], []int{l.Strides[last] + l.Strides[last+1]})
	result := in.strided(matrices, a.dtype(), l)
	result.readOnly = true
	return result
}

// cubicShape returns the shape of an array that has two or more axes of one length.
func cubicShape(a *array) layout.Shape {
	shape := a.shape()
	if len(shape) < 2 || slices.Min(shape) != slices.Max(shape) {
		raise(valueError, "the array must have two or more axes of equal length, and has shape %v", shape)
	}
	return shape
}

func fillDiagonal(in *interpreter, args []Value) Value {
	a := in.outArray(args[0])
	shape := a.shape()
	if len(shape) != 2 {
		cubicShape(a)
	}
	line := in.np("arange", slices.Min(shape))
	index := slices.Repeat(tuple{line}, len(shape))
	if len(shape) == 2 && in.truth(args[2]) {
		index = in.np("divmod", in.np("arange", 0, shape.Size(), shape[1]+1), shape[1]).(tuple)
	}
	in.setItem(a, index, in.cycled(args[1], a.dtype(), in.length(index[0])))
	return none{}
}

// cycled returns some values in a dtype, repeated or cut to a length. One value stands for all.
func (in *interpreter) cycled(v Value, t dtype.DType, length int) Value {
	values := in.newArray(in.assigned(v, t))
	switch size := values.shape().Size(); {
	case size == 1:
		return in.reshaped(values, layout.Shape{})
	case size == 0 && length > 0:
		fail("there are no values to store")
	}
	return in.np("resize", values, length)
}

func vandermonde(in *interpreter, args []Value) Value {
	x := in.array(args[0])
	if len(x.shape()) != 1 {
		raise(valueError, "x must be a one-dimensional array or sequence.")
	}
	t, count := in.resultType([]Value{x, dtype.Int64}), checkLength(in.intOr(args[1], x.shape()[0]))
	if count <= 0 {
		return in.np("zeros", []int{x.shape()[0], count}, t)
	}
	powers := tuple{in.np("ones_like", x, t)}
	for len(powers) < count {
		powers = append(powers, in.binary("*", powers[len(powers)-1], x))
	}
	if !in.truth(args[2]) {
		slices.Reverse(powers)
	}
	return in.np("stack", powers, 1)
}
