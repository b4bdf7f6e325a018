package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// The functions that are composed of views and joins.

func rearrangingFunctions() []entry {
	atLeast := func(name string, shaped func(layout.Shape) layout.Shape) entry {
		return entry{name, "*arys", 0, func(in *interpreter, a []Value) Value {
			results := mapped(a[0].(tuple), func(v Value) Value {
				x := in.asArray(v, none{})
				if len(shaped(x.shape())) == len(x.shape()) {
					return x
				}
				return in.reshaped(x, shaped(x.shape()))
			})
			if len(results) == 1 {
				return results[0]
			}
			return results
		}}
	}
	flipping := func(name string, axis int) entry {
		return entry{name, "m", 0, func(in *interpreter, a []Value) Value { return in.np("flip", a[0], axis) }}
	}
	return []entry{
		atLeast("atleast_1d", func(s layout.Shape) layout.Shape { return withAxes(s, 1) }),
		atLeast("atleast_2d", func(s layout.Shape) layout.Shape { return withAxes(s, 2) }),
		atLeast("atleast_3d", func(s layout.Shape) layout.Shape { return slices.Concat(withAxes(s, 2), unitAxes(min(3-len(s), 1))) }),
		flipping("flipud", 0),
		flipping("fliplr", 1),
		{"rot90", "m k=1 axes?", 0, rotated},
		{"rollaxis", "a axis start=0", 0, func(in *interpreter, a []Value) Value {
			shape, to := in.array(a[0]).shape(), in.int(a[2])
			if to < 0 {
				to = in.axis(to, shape)
			}
			if in.axis(a[1], shape) < to {
				to--
			}
			return in.np("moveaxis", a[0], a[1], to)
		}},
		{"lib.stride_tricks.as_strided", "x shape? strides? * writeable=True", 0, asStrided},
		{"linalg.matrix_transpose", "x", 0, func(in *interpreter, a []Value) Value { return in.np("matrix_transpose", a[0]) }},
		{"linalg.diagonal", "x * offset=0", 0, func(in *interpreter, a []Value) Value { return in.np("diagonal", a[0], a[1], -2, -1) }},
		{"matrix_transpose", "x", 0, func(in *interpreter, a []Value) Value { return in.np("swapaxes", a[0], -1, -2) }},
		{"unstack", "x * axis=0", 0, func(in *interpreter, a []Value) Value { return tuple(in.items(in.np("moveaxis", a[0], a[1], 0))) }},
		{"broadcast_shapes", "*args", 0, func(in *interpreter, a []Value) Value {
			return integers(in.jointShape(mapped(a[0].(tuple), func(shape Value) Value { return in.np("zeros", shape, dtype.Bool) })...))
		}},
		{"broadcast_arrays", "*args", 0, func(in *interpreter, a []Value) Value {
			arrays := mapped(a[0].(tuple), func(v Value) Value { return in.asArray(v, none{}) })
			shape := in.jointShape(arrays...)
			return mapped(arrays, func(v Value) Value {
				if slices.Equal(in.array(v).shape(), shape) {
					return v
				}
				return in.np("broadcast_to", v, []int(shape))
			})
		}},
		{"append", "arr values axis?", 0, func(in *interpreter, a []Value) Value {
			return in.np("concatenate", tuple{in.array(a[0]), in.array(a[1])}, a[2])
		}},
		{"column_stack", "tup", 0, func(in *interpreter, a []Value) Value {
			return in.np("concatenate", mapped(in.items(a[0]), func(v Value) Value {
				if len(in.array(v).shape()) < 2 {
					return in.laidAlong(v, 0, 2)
				}
				return v
			}), 1)
		}},
		{"block", "arrays", 0, func(in *interpreter, a []Value) Value {
			depth, axes := in.blockDepth(a[0], 0)
			return in.np("copy", in.block(a[0], depth, max(depth, axes)))
		}},
		{"resize", "a new_shape", 0, func(in *interpreter, a []Value) Value {
			line, shape := ops.Ravel(in.content(a[0])), layout.Shape(in.ints(a[1]))
			checkAs(valueError, shape.Check(line.DType().Size))
			if line.Shape().Size() == 0 {
				return in.newArray(must(graph.Zeros(shape, line.DType())))
			}
			line = must(ops.Tile(line, []int{layout.CeilDiv(shape.Size(), line.Shape().Size())}))
			return in.newArray(must(ops.Reshape(line.View(graph.Band(line.Shape(), 0, 0, shape.Size())), shape)))
		}},
		{"ndim", "a", 0, func(in *interpreter, a []Value) Value { return len(in.array(a[0]).shape()) }},
		{"size", "a axis?", 0, func(in *interpreter, a []Value) Value {
			shape, size := in.array(a[0]).shape(), 1
			for _, axis := range in.axes(a[1], shape) {
				size *= shape[axis]
			}
			return size
		}},
		{"trim_zeros", "filt trim='fb'", 0, trimZeros},
		{"packbits", "a axis? bitorder='big'", 0, packBits},
		{"unpackbits", "a axis? count? bitorder='big'", 0, unpackBits},
	}
}

// composedMethods are the methods of arrays that no function stands for as it is.
func composedMethods() []entry {
	return []entry{
		{"tolist", "a", method, func(in *interpreter, a []Value) Value { return in.toList(in.array(a[0])) }},
		{"flush", "a", method, doNothing}, // a mapped file is written when the script succeeds
		{"compress", "a condition axis?", method, func(in *interpreter, a []Value) Value { return in.np("compress", a[1], a[0], a[2]) }},
		{"resize", "a *new_shape refcheck=True", method, resizeInPlace},
		{"setflags", "a write", method, func(in *interpreter, a []Value) Value {
			in.setAttribute(&arrayFlags{in.array(a[0])}, "writeable", a[1])
			return none{}
		}},
		{"mT", "a", method | property, func(in *interpreter, a []Value) Value { return in.np("matrix_transpose", a[0]) }},
		{"byteswap", "a", method, func(in *interpreter, a []Value) Value {
			x := in.array(a[0])
			return in.like(must(ops.Reinterpret(must(ops.AsType(x.content(), withByteOrder(x.dtype(), "S"))), x.dtype())), x)
		}},
	}
}

// unitAxes returns a shape of some ones.
func unitAxes(count int) layout.Shape { return slices.Repeat(layout.Shape{1}, max(count, 0)) }

// withAxes puts ones before a shape until it has some axes.
func withAxes(shape layout.Shape, count int) layout.Shape {
	return slices.Concat(unitAxes(count-len(shape)), shape)
}

// jointShape returns the shape that some values broadcast to.
func (in *interpreter) jointShape(values ...Value) layout.Shape {
	arrays := make([]graph.Array, len(values))
	for i, v := range values {
		arrays[i] = graph.Dense(nil, dtype.Bool, in.array(v).shape())
	}
	shape, err := ops.JointShape(arrays...)
	checkAs(valueError, err)
	return shape
}

func rotated(in *interpreter, args []Value) Value {
	m := in.asArray(args[0], none{})
	axes := in.axes(orElse(args[2], tuple{0, 1}), m.shape())
	if len(axes) != 2 {
		raise(valueError, "len(axes) must be 2.")
	}
	result := Value(m)
	for range in.int(args[1]) & 3 {
		result = in.np("swapaxes", in.np("flip", result, axes[1]), axes[0], axes[1])
	}
	return result
}

// blockDepth returns how deeply np.block's lists are nested, and the most axes of an array in them.
func (in *interpreter) blockDepth(v Value, above int) (depth, axes int) {
	l, nested := v.(*list)
	switch {
	case isTuple(v):
		raise(typeError, "only lists can be used to arrange blocks")
	case !nested:
		return 0, len(in.array(v).shape())
	case len(l.items) == 0 || above >= layout.MaxAxes:
		raise(valueError, "a list of blocks is empty, or nested too deeply")
	}
	for i, item := range l.items {
		below, own := in.blockDepth(item, above+1)
		if i > 0 && below+1 != depth {
			raise(valueError, "List depths are mismatched.")
		}
		depth, axes = below+1, max(axes, own)
	}
	return depth, axes
}

func (in *interpreter) block(v Value, depth, axes int) Value {
	if depth == 0 {
		a := in.asArray(v, none{})
		return in.reshaped(a, withAxes(a.shape(), axes))
	}
	return in.np("concatenate", mapped(in.items(v), func(item Value) Value { return in.block(item, depth-1, axes) }), -depth)
}

func trimZeros(in *interpreter, args []Value) Value {
	set, ends := in.binary("!=", in.array(args[0]), 0), text(args[1])
	switch {
	case len(in.array(set).shape()) != 1:
		fail("the array must have one axis")
	case !slices.Contains([]string{"fb", "bf", "f", "b"}, ends):
		raise(valueError, "unexpected character(s) in `trim`: %.40q", ends)
	case !in.anyOf(set):
		return in.subscript(args[0], slice{0, 0, none{}})
	}
	first, end := 0, in.length(set)
	if ends != "b" {
		first = in.int(in.np("argmax", set))
	}
	if ends != "f" {
		end -= in.int(in.np("argmax", in.np("flip", set)))
	}
	return in.subscript(args[0], slice{first, end, none{}})
}

// bitPlaces returns the place in a byte of each of eight bits.
func (in *interpreter) bitPlaces(order Value) Value {
	places := in.np("arange", 8, keyword{"dtype", dtype.Uint8})
	switch text(order) {
	case "big":
		return in.np("flip", places)
	case "little":
	default:
		raise(valueError, "'order' must be either 'little' or 'big'")
	}
	return places
}

func packBits(in *interpreter, args []Value) Value {
	a, axis := in.alongAxis(args[0], args[1])
	if !dtype.SameKind(a.DType(), dtype.Int64) {
		raise(typeError, "Expected an input array of integer or boolean data type")
	}
	zero, shape := number(0, dtype.Uint8), a.Shape()
	bits := must(ops.Pad(ops.Cast(ops.Cast(a, dtype.Bool), dtype.Uint8), axis, [2]int{0, -shape[axis] & 7}, "constant", [2]graph.Array{zero, zero}))
	bits = must(ops.Reshape(bits, slices.Insert(graph.Resized(shape, axis, layout.CeilDiv(shape[axis], 8)), axis+1, 8)))
	places := in.laidAlong(in.bitPlaces(args[2]), axis+1, len(shape)+1)
	return in.np("sum", in.binary("<<", in.newArray(bits), places), axis+1, dtype.Uint8)
}

func unpackBits(in *interpreter, args []Value) Value {
	a, axis := in.alongAxis(args[0], args[1])
	if a.DType() != dtype.Uint8 {
		raise(typeError, "Expected an input array of unsigned byte data type")
	}
	shape, zero := a.Shape(), number(0, dtype.Uint8)
	places := in.laidAlong(in.bitPlaces(args[3]), axis+1, len(shape)+1)
	bits := in.content(in.binary("&", in.binary(">>", in.np("expand_dims", in.newArray(a), axis+1), places), 1))
	all := 8 * shape[axis]
	count := in.intOr(args[2], all)
	if count < -all {
		raise(valueError, "-count larger than number of elements")
	} else if count < 0 {
		count += all
	}
	bits = must(ops.Reshape(bits, graph.Resized(shape, axis, all)))
	bits = must(ops.Pad(bits, axis, [2]int{0, max(count-all, 0)}, "constant", [2]graph.Array{zero, zero}))
	return in.newArray(bits.View(graph.Band(bits.Shape(), axis, 0, count)))
}
