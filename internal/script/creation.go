package script

import (
	"cmp"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// The functions that make an array from a shape or from numbers.

func creationFunctions() []entry {
	var all []entry
	// An empty array is zeros, so that a result never depends on chance.
	for _, name := range []string{"zeros", "empty", "ones"} {
		fill := map[string]Value{"ones": 1}[name]
		all = append(all,
			entry{name, "shape dtype?", 0, func(in *interpreter, a []Value) Value {
				return in.newArray(in.full(in.ints(a[0]), fill, in.dtype(a[1], cmp.Or(in.element, dtype.Float64))))
			}},
			entry{name + "_like", "a dtype? * shape?", 0, func(in *interpreter, a []Value) Value { return in.fullLike(a[0], fill, a[1], a[2]) }})
	}
	return append(all, []entry{
		{"full", "shape fill_value dtype?", 0, func(in *interpreter, a []Value) Value {
			return in.newArray(in.full(in.ints(a[0]), a[1], in.dtype(a[2], in.element)))
		}},
		{"full_like", "a fill_value dtype? * shape?", 0, func(in *interpreter, a []Value) Value { return in.fullLike(a[0], a[1], a[2], a[3]) }},
		{"ndarray", "shape dtype?", 0, func(in *interpreter, a []Value) Value { return in.np("zeros", a...) }},
		{"array", "object dtype? * copy=True ndmin=0", 0, func(in *interpreter, a []Value) Value {
			x := in.copiedIf(a[2], a[0], a[1])
			if axes := min(in.int(a[3]), layout.MaxAxes+1); axes > len(x.shape()) {
				return in.reshaped(x, withAxes(x.shape(), axes))
			}
			return x
		}},
	}...)
}

// full returns an array of one value. A nil value stands for zero bytes, which any dtype can hold, and a zero dtype for the value's.
func (in *interpreter) full(shape layout.Shape, fill Value, t dtype.DType) graph.Array {
	if t.IsString() && t.Size == 0 { // which has room for one character, whatever the value
		t = t.CompletedFrom(dtype.DType{Kind: dtype.KindBytes, Size: 1})
	}
	if fill == nil {
		return must(graph.Zeros(shape, t))
	}
	if _, isFloat := fill.(float64); isFloat || isSequence(fill) { // NumPy casts those without a check
		fill = in.array(fill)
	}
	return broadcast(in.convert(fill, t), shape)
}

func (in *interpreter) fullLike(like, fill, typeName, shape Value) Value {
	a := in.array(like)
	if isNone(shape) {
		shape = integers(a.shape())
	}
	return in.like(in.full(in.ints(shape), fill, in.dtype(typeName, a.dtype())), a)
}

// copiedIf is np.array(v, dtype, copy=copying): True always copies, None only if it must, and False never.
func (in *interpreter) copiedIf(copying, v, typeName Value) *array {
	if !isNone(copying) && in.truth(copying) {
		return in.like(in.convert(v, in.dtype(typeName, in.element)), v)
	}
	a := in.asArray(v, typeName)
	if own, _ := in.loaded(v).(*array); own != a && !isNone(copying) {
		raise(valueError, "Unable to avoid copy while creating an array as requested.")
	}
	return a
}
