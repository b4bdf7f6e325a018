package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Finding, taking, dropping and adding elements by their places.

func pickingFunctions() []entry {
	return []entry{
		{"flatnonzero", "a", 0, func(in *interpreter, a []Value) Value {
			x := in.npArray("reshape", a[0], -1)
			if x.dtype().Kind == dtype.KindUnicode {
				x = in.array(in.binary("!=", x, ""))
			}
			return in.index(in.newArray(graph.Count(x.shape()...)), in.castTo(x, dtype.Bool))
		}},
		{"nonzero", "a", method, nonzero},
		{"argwhere", "a", 0, func(in *interpreter, a []Value) Value {
			if len(in.array(a[0]).shape()) == 0 {
				return in.np("zeros", tuple{in.int(in.np("count_nonzero", a[0])), 0}, dtype.Int64)
			}
			return in.np("stack", in.np("nonzero", a[0]), 1)
		}},
		{"take_along_axis", "arr indices axis=-1", 0, func(in *interpreter, a []Value) Value {
			x := in.flatUnless(a[0], a[2])
			return in.index(x, in.keyAlong(x.shape(), a[1], a[2]))
		}},
		{"put_along_axis", "arr indices values axis", 0, func(in *interpreter, a []Value) Value {
			x := in.outArray(a[0])
			if isNone(a[3]) {
				return in.np("put", x, a[1], in.np("broadcast_to", a[2], []int(in.array(a[1]).shape())))
			}
			in.setItem(x, in.keyAlong(x.shape(), a[1], a[3]), a[2])
			return none{}
		}},
		{"delete", "arr obj axis?", 0, deleteItems},
		{"insert", "arr obj values axis?", 0, insertItems},
	}
}

func nonzero(in *interpreter, a []Value) Value {
	shape := in.array(a[0]).shape()
	if len(shape) == 0 {
		raise(valueError, "Calling nonzero on 0d arrays is not allowed. Use np.atleast_1d(scalar).nonzero() instead.")
	}
	flat, indices := in.np("flatnonzero", a[0]), make(tuple, len(shape))
	for axis := len(shape) - 1; axis > 0; axis-- {
		flat, indices[axis] = in.binary("//", flat, max(shape[axis], 1)), in.binary("%", flat, max(shape[axis], 1))
	}
	indices[0] = flat
	return indices
}

// flatUnless returns an array as it is if an axis is given, and else flattened.
func (in *interpreter) flatUnless(v, axis Value) *array {
	if isNone(axis) {
		return in.npArray("ravel", v)
	}
	return in.array(v)
}

// keyAlong returns the key that takes some indices along one axis, and every position along the others.
func (in *interpreter) keyAlong(shape layout.Shape, indices, along Value) (key tuple) {
	chosen, axis := in.array(indices), in.axis(orElse(along, 0), shape)
	if !isInteger(chosen.dtype()) {
		raise(indexError, "`indices` must be an integer array")
	}
	if len(chosen.shape()) != len(shape) {
		raise(valueError, "`indices` and `arr` must have the same number of dimensions")
	}
	for i, n := range shape {
		key = append(key, in.newArray(graph.Count(graph.Resized(unitAxes(len(shape)), i, n)...)))
	}
	key[axis] = chosen
	return key
}

// alongKey returns the key that applies an index to one axis.
func alongKey(axis int, index Value) tuple {
	return append(slices.Repeat(tuple{slice{none{}, none{}, none{}}}, axis), index)
}

func deleteItems(in *interpreter, args []Value) Value {
	a, axis := in.arrayAndAxis(args[0], args[2])
	length, index := a.Shape()[axis], args[1]
	if isTuple(index) {
		index = in.array(index)
	}
	key := in.key(tuple{index})
	if ops.IsBasic(key) {
		v := must(ops.ViewOf(layout.Shape{length}, key))
		if count := v.Shape().Size(); count <= 1 || v.Axes[0].Step == 1 {
			a, end := graph.Share(a), v.Start[0]+count
			return in.like(graph.Splice(axis, ops.Band(a, axis, 0, v.Start[0]), ops.Band(a, axis, end, length-end)), args[0])
		}
	}
	x, kept := in.newArray(a), in.np("ones", length, dtype.Bool)
	in.setItem(kept, index, false)
	return in.index(x, alongKey(axis, kept))
}

func insertItems(in *interpreter, args []Value) Value {
	a, axis := in.arrayAndAxis(args[0], args[3])
	x, length := in.newArray(a), a.Shape()[axis]
	places := in.insertionPlaces(args[1], length)
	if places.shape().Size() == 1 {
		values := in.np("array", args[2], x.dtype(), keyword{"ndmin", len(x.shape())})
		if len(places.shape()) == 0 {
			values = in.np("moveaxis", values, 0, axis)
		}
		at, added := in.int(in.reshaped(places, nil)), in.content(values)
		added = broadcast(added, graph.Resized(x.shape(), axis, added.Shape()[axis]))
		return in.like(graph.Splice(axis, in.stretch(x, axis, 0, at).content(), added, in.stretch(x, axis, at, length-at).content()), args[0])
	}
	// Each place moves on by the number of those that go in before it.
	total, moved := length+places.shape()[0], in.binary("+", places, in.np("argsort", in.np("argsort", places)))
	result, old := in.np("zeros", []int(graph.Resized(x.shape(), axis, total)), x.dtype()), in.np("ones", total, dtype.Bool)
	in.setItem(old, moved, false)
	in.setItem(result, alongKey(axis, moved), args[2])
	in.setItem(result, alongKey(axis, old), x)
	return result
}

// insertionPlaces returns int64s from 0 to a length, with one axis or none.
func (in *interpreter) insertionPlaces(v Value, length int) *array {
	if _, isSlice := v.(slice); isSlice {
		return in.index(in.newArray(graph.Count(length)), v)
	}
	places := in.newArray(in.indices(v).Array)
	switch {
	case len(places.shape()) > 1:
		raise(valueError, "index array argument obj to insert must be one dimensional or scalar")
	case places.dtype() == dtype.Bool:
		places = in.npArray("flatnonzero", places)
	case !isInteger(places.dtype()):
		raise(indexError, "the places must be integers, not %v", places.dtype())
	}
	places = in.newArray(in.convert(places, dtype.Int64))
	if in.anyOf(in.binary(">", in.np("abs", places), length)) {
		raise(indexError, "an index is out of bounds for an axis of size %d", length)
	}
	return in.npArray("where", in.binary("<", places, 0), in.binary("+", places, length), places)
}
