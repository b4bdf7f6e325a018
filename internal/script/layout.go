package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// The functions that give another view of an array, or a copy.

// viewing makes a function whose result is a view of its first argument.
func viewing(name, params string, kind entryKind, view func(in *interpreter, shape layout.Shape, args []Value) layout.View) entry {
	return entry{name, params, kind, func(in *interpreter, args []Value) Value {
		a := in.array(args[0])
		v := view(in, a.shape(), args[1:])
		check(v.Shape().Check(a.dtype().Size))
		return in.viewed(a, v)
	}}
}

func layoutFunctions() []entry {
	return []entry{
		{"reshape", "a shape order?", method, reshape},
		{"ravel", "a order?", method, ravel},
		viewing("transpose", "a axes?", method, transposed),
		viewing("swapaxes", "a axis1 axis2", method, func(in *interpreter, shape layout.Shape, a []Value) layout.View {
			order, i, j := ops.AllAxes(shape), in.axis(a[0], shape), in.axis(a[1], shape)
			order[i], order[j] = j, i
			return layout.Permutation(shape, order)
		}),
		viewing("moveaxis", "a source destination", 0, func(in *interpreter, shape layout.Shape, a []Value) layout.View {
			from, to := in.axes(integers(in.ints(a[0])), shape), in.axes(integers(in.ints(a[1])), shape)
			if len(from) != len(to) {
				fail("source and destination must have equally many axes")
			}
			return ops.Moved(shape, from, to)
		}),
		viewing("squeeze", "a axis?", method, func(in *interpreter, shape layout.Shape, a []Value) layout.View {
			v, axes := layout.Whole(shape), in.axes(a[0], shape)
			v.Axes = slices.DeleteFunc(v.Axes, func(axis layout.Axis) bool {
				if axis.Len != 1 && !isNone(a[0]) && slices.Contains(axes, axis.From) {
					fail("axis %d of shape %v is not of length one", axis.From, shape)
				}
				return axis.Len == 1 && slices.Contains(axes, axis.From)
			})
			return v
		}),
		viewing("expand_dims", "a axis", 0, func(in *interpreter, shape layout.Shape, a []Value) layout.View {
			v, added := layout.Whole(shape), in.ints(a[0])
			for _, axis := range slices.Sorted(slices.Values(in.axes(integers(added), slices.Concat(shape, slices.Repeat([]int{1}, len(added)))))) {
				v.Axes = slices.Insert(v.Axes, axis, layout.Axis{From: layout.NewAxis, Len: 1})
			}
			return v
		}),
		{"flip", "m axis?", 0, func(in *interpreter, a []Value) Value {
			x := in.array(a[0])
			flipped := in.viewed(x, ops.Flipped(x.shape(), in.axes(a[1], x.shape())...))
			return in.index(flipped, tuple{}) // NumPy indexes, which makes a scalar of an array with no axes
		}},
		{"broadcast_to", "array shape", 0, func(in *interpreter, a []Value) Value {
			x := in.asArray(a[0], none{})
			result := in.viewed(x, must(ops.Broadcasting(x.shape(), in.ints(a[1]))))
			result.scalar, result.readOnly = false, true
			return result
		}},
		{"copy", "a", method, func(in *interpreter, a []Value) Value { return in.like(in.content(a[0]), a[0]) }},
		{"astype", "x dtype * casting='unsafe' copy=True", method, func(in *interpreter, a []Value) Value {
			x, t := in.array(a[0]), in.dtype(a[1], dtype.Float64)
			if t == x.dtype() && !in.truth(a[3]) {
				return x
			}
			content := in.castBy(text(a[2]), x, t)
			if x.scalar {
				return in.result(content)
			}
			return in.like(content, x)
		}},
		{"asarray", "a dtype? * copy?", 0, func(in *interpreter, a []Value) Value { return in.copiedIf(a[2], a[0], a[1]) }},
		{"asanyarray", "a dtype? * copy?", 0, func(in *interpreter, a []Value) Value { return in.copiedIf(a[2], a[0], a[1]) }},
		{"ascontiguousarray", "a dtype?", 0, func(in *interpreter, a []Value) Value { return in.contiguous(in.asArray(a[0], a[1])) }},
		{"asfortranarray", "a dtype?", 0, func(in *interpreter, a []Value) Value {
			return in.fortran(in.asArray(a[0], a[1]))
		}},
		{"shape", "a", 0, func(in *interpreter, a []Value) Value { return integers(in.array(a[0]).shape()) }},
	}
}

// ownMethods are those that differ from the function of their name, or have none.
func ownMethods() []entry {
	// These take a shape or axes as one argument or as several.
	lone := func(args Value) Value {
		if all := args.(tuple); len(all) == 1 {
			return all[0]
		}
		return args
	}
	conj := func(in *interpreter, a []Value) Value {
		if in.numeric(a[0]).DType().Kind != dtype.KindComplex {
			return a[0]
		}
		return in.result(call("conj", in.content(a[0])), a[0])
	}
	return []entry{
		{"reshape", "a *shape order?", method, func(in *interpreter, a []Value) Value {
			if len(a[1].(tuple)) == 0 {
				fail("missing shape")
			}
			return reshape(in, []Value{a[0], lone(a[1]), a[2]})
		}},
		viewing("transpose", "a *axes", method, func(in *interpreter, shape layout.Shape, a []Value) layout.View {
			if len(a[0].(tuple)) == 0 {
				return transposed(in, shape, []Value{none{}})
			}
			return transposed(in, shape, []Value{lone(a[0])})
		}),
		{"flatten", "a order?", method, flatten},
		{"copy", "a", method, func(in *interpreter, a []Value) Value {
			if isScalar(a[0]) {
				return a[0]
			}
			return in.copied(in.array(a[0]))
		}},
		{"view", "a dtype?", method, view},
		{"conj", "a", method, conj},
		{"conjugate", "a", method, conj},
		{"fill", "a value", method, func(in *interpreter, a []Value) Value {
			if len(in.array(a[1]).shape()) > 0 {
				fail("%s is not one value", describe(a[1]))
			}
			in.setItem(a[0], ellipsis{}, a[1])
			return none{}
		}},
		{"item", "a *index", method, func(in *interpreter, a []Value) Value {
			x := in.array(a[0])
			switch index := lone(a[1]); {
			case !isTuple(index):
				x = in.npArray("take", x, in.int(index))
			case in.length(index) > 0:
				x = in.index(x, integers(in.ints(index)))
			}
			if x.shape().Size() != 1 {
				fail("%s is not one element", describe(x))
			}
			return in.elements(x)[0]
		}},
		{"tofile", "a file|fid", method, tofile},
	}
}

func transposed(in *interpreter, shape layout.Shape, args []Value) layout.View {
	order := in.axes(args[0], shape)
	if isNone(args[0]) {
		slices.Reverse(order)
	} else if len(order) != len(shape) {
		fail("the axes %v do not match shape %v", layout.Shape(in.ints(args[0])), shape)
	}
	return layout.Permutation(shape, order)
}

func (in *interpreter) asArray(v, typeName Value) *array {
	to := in.dtype(typeName, dtype.DType{})
	if a, ok := in.loaded(v).(*array); ok && !a.scalar && (to == dtype.DType{} || to.CompletedFrom(a.dtype()) == a.dtype()) {
		return a
	}
	return in.like(in.convert(v, to), v)
}

func view(in *interpreter, args []Value) Value {
	a := in.array(args[0])
	to, l := in.dtype(args[1], a.dtype()), a.strides()
	if last := len(l.Shape) - 1; to.Size != l.Width && last >= 0 && l.Shape[last] != 1 && l.Bytes() > 0 && (a.memory.unordered || l.Strides[last] != l.Width) {
		failWithHint("use np.ascontiguousarray(a).view(...)", "to change the size of the elements, NumPy needs a last axis that is contiguous")
	}
	if l.Bytes() == 0 {
		l = layout.Dense(l.Shape, l.Width)
	}
	retyped, err := ops.Reinterpret(&graph.Source{Type: a.dtype(), Layout: l}, to)
	checkAs(valueError, err)
	return in.strided(a, to, retyped.(*graph.Source).Layout)
}
