package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// The functions that go through an array in the interpreter, an element or a row at a time.

func functionalFunctions() []entry {
	return []entry{
		{"ndindex", "*shape", 0, func(in *interpreter, a []Value) Value {
			shape := a[0]
			if lone := a[0].(tuple); len(lone) == 1 {
				shape = lone[0]
			}
			return in.everyIndex(in.ints(shape))
		}},
		{"ndenumerate", "arr", 0, func(in *interpreter, a []Value) Value {
			x := in.array(a[0])
			indices := in.everyIndex(x.shape())
			return &iterator{over: tuple{x}, next: func() (Value, bool) {
				index, ok := indices.next()
				if !ok {
					return nil, false
				}
				return tuple{index, in.subscript(x, index)}, true
			}}
		}},
		{"nditer", "op flags? op_flags? op_dtypes? order='K'", 0, newElementWalk},
		{"fromiter", "iter dtype count=-1", 0, func(in *interpreter, a []Value) Value {
			items, it, count := &list{}, in.iterator(a[0]), in.int(a[2])
			in.hold(items)
			for len(items.items) != count {
				item, ok := it.next()
				if !ok && count >= 0 {
					raise(valueError, "iterator too short: Expected %d but iterator had only %d items.", count, len(items.items))
				} else if !ok {
					break
				}
				in.extend(items, item)
			}
			return in.np("array", items, a[1])
		}},
		{"apply_along_axis", "func1d axis arr *args **kwargs", 0, applyAlongAxis},
		{"vectorize", "pyfunc otypes? doc? excluded? cache?", 0, func(in *interpreter, a []Value) Value {
			v := &vectorized{a[0], a[1], in.items(orElse(a[3], tuple{}))}
			return &function{name: "vectorized", signature: anyArguments, captured: v, body: v.call}
		}},
		{"frompyfunc", "func nin nout", 0, frompyfunc},
		{"iterable", "y", 0, func(_ *interpreter, a []Value) Value { return isIterable(a[0]) }},
	}
}

// everyIndex goes through the indices of a shape in C order.
func (in *interpreter) everyIndex(shape layout.Shape) *iterator {
	checkAs(valueError, shape.Check(1))
	done := 0
	return &iterator{next: func() (Value, bool) {
		if done == shape.Size() {
			return nil, false
		}
		in.allocate(len(shape), itemBytes)
		index, rest := make(tuple, len(shape)), done
		for axis, n := range slices.Backward(shape) {
			index[axis], rest = rest%n, rest/n
		}
		done++
		return index, true
	}}
}

func applyAlongAxis(in *interpreter, args []Value) Value {
	axis := in.axis(args[1], in.array(args[2]).shape())
	rows := in.npArray("moveaxis", args[2], axis, -1)
	outer := rows.shape()[:len(rows.shape())-1]
	if outer.Size() == 0 {
		raise(valueError, "Cannot apply_along_axis when any iteration dimensions are 0")
	}
	results := &list{}
	in.hold(tuple{results, rows, tuple(args)})
	held := len(in.held)
	for index := range in.everyIndex(outer).all {
		result := in.callValue(args[0], slices.Concat(tuple{in.subscript(rows, index)}, args[3].(tuple), args[4].(tuple))...)
		in.extend(results, in.newArray(in.content(result)))
		in.release(held)
	}
	first := in.array(results.items[0])
	joined := in.np("reshape", in.np("array", results, first.dtype()), []int(slices.Concat(outer, first.shape())))
	var from, to []int
	for i := range first.shape() {
		from, to = append(from, len(outer)+i), append(to, axis+i)
	}
	return in.np("moveaxis", joined, from, to)
}

// frompyfunc returns a function of arrays that gives an array of objects.
func frompyfunc(in *interpreter, a []Value) Value {
	f, arity := a[0], in.natural(a[1])
	if in.int(a[2]) != 1 {
		fail("only one result is supported")
	}
	each := entry{"ufunc", "*args", 0, func(in *interpreter, a []Value) Value {
		operands := a[0].(tuple)
		if len(operands) != arity || arity == 0 {
			fail("it takes %d arguments, not %d", arity, len(operands))
		}
		return in.mapObjects(operands, func(x tuple) Value { return in.callValue(f, x...) }).item(in, tuple{})
	}}.function()
	each.captured = f
	return each
}

// vectorized is np.vectorize of a function. The arguments that are excluded, by place or by name, are passed whole.
type vectorized struct {
	f, types Value
	excluded tuple
}

func (v *vectorized) parts() []Value { return []Value{v.f, v.types, v.excluded} }

// call calls the function with each element of the arguments. Each of its results has a dtype from types, or else that of its first element.
func (v *vectorized) call(in *interpreter, a []Value) Value {
	given := slices.Concat(a[0].(tuple), a[1].(tuple))
	var places []int
	var operands tuple
	for i, arg := range given {
		var key Value = i
		if k, isNamed := arg.(keyword); isNamed {
			key, arg = k.name, k.value
		}
		if !in.contains(v.excluded, key) {
			places, operands = append(places, i), append(operands, arg)
		}
	}
	callWith := func(elements tuple) tuple {
		args := slices.Clone(given)
		for k, i := range places {
			args[i] = elements[k]
			if named, isNamed := given[i].(keyword); isNamed {
				args[i] = keyword{named.name, elements[k]}
			}
		}
		return asTuple(in.callValue(v.f, args...))
	}
	arrays, shape := in.keep(in.np("broadcast_arrays", operands...)).(tuple), in.jointShape(operands...)
	var types tuple
	switch {
	case !isNone(v.types):
		types = in.items(v.types)
	case shape.Size() == 0:
		raise(valueError, "cannot call `vectorize` on size 0 inputs unless `otypes` is set")
	default:
		// As in NumPy, the function is called once more for that.
		origin := integers(make([]int, len(shape)))
		sample := callWith(mapped(arrays, func(a Value) Value { return in.subscript(a, origin) }))
		types = mapped(sample, func(result Value) Value { return in.array(result).dtype() })
	}
	columns := mapped(arrays, func(a Value) Value { return tuple(in.elements(in.array(a))) })
	results := mapped(types, func(Value) Value { return &list{} })
	in.hold(tuple{results, columns})
	held := len(in.held)
	for row := range in.zip(columns...).all {
		for i, result := range in.unpack(callWith(row.(tuple)), len(types), -1) {
			in.extend(results[i].(*list), result)
		}
		in.release(held)
	}
	for i := range results {
		t := in.dtype(types[i], dtype.Float64)
		if t.IsString() {
			t.Size = 0
		}
		column := in.npArray("array", results[i], t)
		if len(column.shape()) > 1 {
			fail("a function that gives arrays cannot be vectorized")
		}
		results[i] = in.reshaped(column, shape)
	}
	if len(results) == 1 {
		return results[0]
	}
	return results
}
