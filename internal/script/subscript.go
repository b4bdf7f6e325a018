package script

import (
	"math/big"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// key returns the selectors of an index.
func (in *interpreter) key(index Value) []ops.Selector {
	items, several := index.(tuple)
	if !several {
		items = tuple{index}
	}
	key := make([]ops.Selector, len(items))
	for i, item := range items {
		key[i] = in.selector(item)
	}
	return key
}

func (in *interpreter) selector(v Value) ops.Selector {
	switch v := in.loaded(v).(type) {
	case none:
		return ops.NewAxis{}
	case ellipsis:
		return ops.Ellipsis{}
	case int, *big.Int:
		return ops.At(in.int(v))
	case slice:
		var bounds [3]*int
		for i, part := range v {
			// A slice may reach any distance past the end.
			if n, ok := exactInteger(part); ok && n.CmpAbs(big.NewInt(layout.MaxBytes)) > 0 {
				part = n.Sign() * layout.MaxBytes
			}
			if !isNone(part) {
				bounds[i] = new(in.int(part))
			}
		}
		return ops.Slice{Start: bounds[0], Stop: bounds[1], Step: bounds[2]}
	case *array:
		if v.scalar && isInteger(v.dtype()) {
			return ops.At(in.int(v))
		}
		return in.indices(v)
	case tuple, *list, *namedTuple, span, arrayLike:
		return in.indices(v)
	}
	fail("a key holds integers, slices, ..., None, lists and arrays, not %s", describe(v))
	return nil
}

func (in *interpreter) indices(v Value) ops.Indices {
	a := in.content(v)
	if !isArray(in.loaded(v)) && a.Shape().Size() == 0 {
		a = graph.Dense(nil, dtype.Int64, a.Shape())
	}
	return ops.Indices{Array: a, Read: func(arrays ...graph.Array) (data [][]byte, err error) {
		err = attempt(func() { data = in.read(arrays...) })
		return data, err
	}}
}

func (in *interpreter) index(a *array, index Value) *array {
	if field, ok := index.(string); ok {
		return in.viewOrCopy(must(ops.Field(a.content(), field)), a)
	}
	key := in.key(index)
	whole := slices.Contains(key, ops.Selector(ops.Ellipsis{}))
	if !ops.IsBasic(key) {
		content := must(ops.Index(a.content(), key))
		if len(content.Shape()) == 0 && !whole {
			return in.result(content)
		}
		picked := in.newArray(content)
		picked.memory.unordered = len(picked.base) > 1
		return picked
	}
	view := in.viewed(a, must(ops.ViewOf(a.shape(), key)))
	switch {
	case view.scalar && whole:
		return in.newArray(view.content())
	case len(view.shape()) == 0 && !whole && !a.dtype().IsRecord(): // a record is a view even so
		return in.result(view.content())
	}
	return view
}

// setArrayItem is a[index] = value.
func (in *interpreter) setArrayItem(a *array, index, value Value) {
	if a.scalar {
		fail("%s cannot be changed", describe(a))
	}
	if field, ok := index.(string); ok {
		content := a.content()
		in.write(a, must(ops.SetField(content, field, in.assigned(value, must(ops.Field(content, field)).DType()))))
		return
	}
	key, content := in.key(index), in.assigned(value, a.dtype())
	if !ops.IsBasic(key) {
		if x, ok := key[0].(ops.Indices); ok && len(key) == 1 && x.Array.DType() == dtype.Bool && len(x.Array.Shape()) == len(a.shape()) && len(content.Shape()) > 1 {
			fail("the values for a mask must have at most one axis, and these have shape %v", content.Shape())
		}
		in.write(a, must(ops.Set(a.content(), key, content)))
		return
	}
	view := in.viewed(a, must(ops.ViewOf(a.shape(), key)))
	if len(view.shape()) == 0 && len(content.Shape()) > 0 && !slices.Contains(key, ops.Selector(ops.Ellipsis{})) {
		fail("one element cannot be set to an array of shape %v", content.Shape())
	}
	in.write(view, content)
}

// assigned converts what is stored in an array.
func (in *interpreter) assigned(value Value, to dtype.DType) graph.Array {
	return in.convert(in.rangeChecked(value, to), to)
}

// rangeChecked returns a scalar as a Python number where NumPy checks its range like one's: on its way into signed integers that may not hold it.
func (in *interpreter) rangeChecked(v Value, to dtype.DType) Value {
	a, ok := v.(*array)
	if !ok || !a.scalar || to.Kind != dtype.KindInt || !a.dtype().IsNumeric() || expr.Promote(a.dtype(), to.Native()) == to.Native() {
		return v
	}
	if z, isComplex := in.plain(a).(complex128); isComplex {
		return real(z)
	}
	return in.plain(a)
}
