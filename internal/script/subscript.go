package script

import (
	"math/big"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// key returns the selectors of an index.
func (in *interpreter) key(index Value) []ops.Selector {
	items, isTuple := index.(tuple)
	if !isTuple {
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
	case *big.Int:
		return ops.At(in.int(v))
	case slice:
		var bounds [3]*int
		for i, part := range v {
			// A slice may reach any distance past the end.
			if n, ok := part.(*big.Int); ok && n.CmpAbs(big.NewInt(layout.MaxBytes)) > 0 {
				part = big.NewInt(int64(n.Sign()) * layout.MaxBytes)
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
	case tuple, *list, span:
		return in.indices(v)
	}
	fail("a key holds integers, slices, ..., None, lists and arrays, not %s", describe(v))
	return nil
}

func (in *interpreter) indices(v Value) ops.Indices {
	a := in.content(v)
	if !isArray(in.loaded(v)) && a.Shape().Size() == 0 {
		a = ops.Dense(nil, dtype.Int64, a.Shape())
	}
	return ops.Indices{Array: a, Read: func(arrays ...ops.Array) (data [][]byte, err error) {
		err = attempt(func() { data = in.read(arrays...) })
		return data, err
	}}
}

func (in *interpreter) subscript(v, index Value) Value {
	switch v := in.loaded(v).(type) {
	case *array:
		return in.index(v, index)
	case *archive:
		return in.member(v, text(index))
	case string:
		runes := []rune(v)
		var picked []rune
		for _, i := range in.positions(v, len(runes), index) {
			picked = append(picked, runes[i])
		}
		return string(picked)
	}
	if r, isRange := v.(span); isRange {
		if _, isSlice := index.(slice); !isSlice {
			return in.itemAt(r, in.positions(r, r.count, index)[0])
		}
		part := must(ops.ViewOf(layout.Shape{r.count}, in.key(index)))
		return span{r.start + part.Start[0]*r.step, r.step * part.Axes[0].Step, part.Axes[0].Len}
	}
	items, ok := sequence(v)
	if !ok {
		fail("%s cannot be indexed", describe(v))
	}
	var picked []Value
	for _, i := range in.positions(v, len(items), index) {
		picked = append(picked, items[i])
	}
	if _, isSlice := index.(slice); !isSlice {
		return picked[0]
	} else if _, isTuple := v.(tuple); isTuple {
		return tuple(picked)
	}
	return &list{picked}
}

// positions returns those that an integer or a slice selects from a sequence.
func (in *interpreter) positions(of Value, length int, index Value) (all []int) {
	if _, isSlice := index.(slice); !isSlice {
		i := in.int(index)
		if i < -length || i >= length {
			fail("index %d is out of range for %s of length %d", i, describe(of), length)
		}
		return []int{(i + length) % length}
	}
	v := must(ops.ViewOf(layout.Shape{length}, in.key(index)))
	for i := range v.Axes[0].Len {
		all = append(all, v.Start[0]+i*v.Axes[0].Step)
	}
	return all
}

func (in *interpreter) index(a *array, index Value) *array {
	if field, ok := index.(string); ok {
		return in.relative(must(ops.Field(a.content(), field)), a)
	}
	key := in.key(index)
	if !ops.IsBasic(key) {
		picked := in.result(must(ops.Index(a.content(), key)))
		picked.memory.unordered = len(picked.base) > 1
		return picked
	}
	view := in.viewed(a, must(ops.ViewOf(a.shape(), key)))
	switch whole := slices.Contains(key, ops.Selector(ops.Ellipsis{})); {
	case view.scalar && whole:
		return in.own(view.content())
	case len(view.shape()) == 0 && !whole && !a.dtype().IsRecord(): // a record is a view even so
		return in.result(view.content())
	}
	return view
}

// setItem is target[index] = value.
func (in *interpreter) setItem(target, index, value Value) {
	if l, ok := target.(*list); ok {
		if _, isSlice := index.(slice); isSlice {
			fail("assigning to a slice of a list is not supported")
		}
		l.items[in.positions(l, len(l.items), integer(in.int(index)))[0]] = value
		return
	}
	a, ok := in.loaded(target).(*array)
	if !ok || a.scalar {
		fail("%s cannot be changed", describe(target))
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

// assigned converts what is stored in an array. NumPy checks a scalar's range as it does a Python number's.
func (in *interpreter) assigned(value Value, to dtype.DType) ops.Array {
	if a, ok := value.(*array); ok && a.scalar && to.Kind == dtype.KindInt && a.dtype().IsNumeric() && a.dtype().Kind != dtype.KindComplex {
		if expr.Promote(a.dtype(), to.Native()) != to.Native() {
			value = in.plain(a)
		}
	}
	return in.convert(value, to)
}
