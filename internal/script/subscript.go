package script

import (
	"errors"
	"fmt"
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
	case wrapper:
		return in.selector(v.plain(in))
	case tuple, *list, *namedTuple, span, arrayLike:
		return in.indices(v)
	}
	err := fmt.Errorf("a key holds integers, slices, ..., None, lists and arrays, not %s", describe(v))
	if _, isFloat := v.(float64); isFloat {
		raiseAs(indexError, "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or boolean arrays are valid indices", err)
	}
	check(err)
	return nil
}

func (in *interpreter) indices(v Value) ops.Indices {
	a := in.content(v)
	if !isArray(in.loaded(v)) && a.Shape().Size() == 0 {
		a = graph.Dense(nil, dtype.Int64, a.Shape())
	}
	x := ops.Indices{Array: a, Read: in.reader}
	if own, ok := v.(*array); ok && own.memory.content != nil && own.form == own.memory.form {
		x.PlainFor = &own.memory.plainFor
	}
	return x
}

// reader is read as an ops.Reader.
func (in *interpreter) reader(arrays ...graph.Array) (data [][]byte, err error) {
	err = attempt(func() { data = in.read(arrays...) })
	return data, err
}

// index is a[index].
func (in *interpreter) index(a *array, index Value) *array {
	if offset, ok := a.elementAt(index); ok && a.form.Type.Code != 0 {
		if whole, ok := in.stored(a); ok {
			return in.elementOf(whole, offset)
		}
	}
	if view := in.plainView(a, index); view != nil {
		return view
	}
	index, fields := in.fieldKey(a, index)
	if fields != nil {
		return in.pickFields(a, fields)
	}
	if name, ok := index.(string); ok {
		return in.elementOrView(in.fieldView(a, name))
	}
	if picked := in.takeAtOnce(a, index); picked != nil {
		return picked
	}
	key := in.key(index)
	whole := slices.Contains(key, ops.Selector(ops.Ellipsis{}))
	if !ops.IsBasic(key) {
		content, err := ops.Index(a.content(), key)
		checkIndexing(err)
		if len(content.Shape()) == 0 && !whole {
			return in.result(content)
		}
		picked := in.newArray(content)
		picked.memory.unordered = len(picked.shape()) > 1 && !picksRows(a, index)
		return picked
	}
	view := in.viewed(a, viewOf(a, key))
	switch {
	case view.scalar && whole:
		return in.newArray(view.content())
	case whole:
		return view
	}
	return in.elementOrView(view)
}

func viewOf(a *array, key []ops.Selector) layout.View {
	v, err := ops.ViewOf(a.shape(), key)
	checkAs(indexError, err)
	return v
}

// checkIndexing raises an error of a key, but not one of the work that finding its elements took.
func checkIndexing(err error) {
	if errors.As(err, new(workError)) {
		check(err)
	}
	checkAs(indexError, err)
}

// elementOrView returns the scalar for a view with no axes, unless it is a record, which is a view even so.
func (in *interpreter) elementOrView(view *array) *array {
	if len(view.shape()) > 0 || view.dtype().IsRecord() || view.memory == immediate {
		return view
	}
	if view.form.Type.Code != 0 {
		if element, ok := in.near(view); ok {
			return in.computeScalar(&element)
		}
	}
	return in.result(view.content())
}

// fieldView is a[name] for an array of records.
func (in *interpreter) fieldView(a *array, name string) *array {
	field, err := ops.Field(&graph.Source{Type: a.dtype(), Layout: a.strides()}, name)
	checkAs(valueError, err)
	return in.strided(a, field.DType(), field.(*graph.Source).Layout)
}

// setArrayItem is a[index] = value.
func (in *interpreter) setArrayItem(a *array, index, value Value) {
	if in.setElement(a, index, value) {
		return
	}
	checkWritable(a)
	if view := in.plainView(a, index); view != nil {
		in.assignArray(view, value)
		return
	}
	index, fields := in.fieldKey(a, index)
	if fields != nil {
		in.setFields(a, fields, value)
		return
	}
	if name, ok := index.(string); ok {
		in.assignArray(in.fieldView(a, name), value)
		return
	}
	if in.putAtOnce(a, index, value) {
		return
	}
	key := in.key(index)
	if !ops.IsBasic(key) {
		in.scatter(a, key, in.assigned(value, a.dtype()))
		return
	}
	view := in.viewed(a, viewOf(a, key))
	if len(view.shape()) > 0 || isLone(value) || slices.Contains(key, ops.Selector(ops.Ellipsis{})) {
		in.assignArray(view, value)
		return
	}
	content := in.assigned(value, a.dtype())
	if len(content.Shape()) > 0 {
		raise(valueError, "one element cannot be set to an array of shape %v", content.Shape())
	}
	in.write(view, content)
}

// scatter is a[key] = value the lazy way, for a key with arrays in it.
func (in *interpreter) scatter(a *array, key []ops.Selector, value graph.Array) {
	if x, ok := key[0].(ops.Indices); ok && len(key) == 1 && x.Array.DType() == dtype.Bool && len(x.Array.Shape()) == len(a.shape()) && len(value.Shape()) > 1 {
		raise(typeError, "the values for a mask must have at most one axis, and these have shape %v", value.Shape())
	}
	in.write(a, must(ops.Set(a.content(), key, value)))
}

// assigned converts what is stored in an array.
func (in *interpreter) assigned(value Value, to dtype.DType) graph.Array {
	if w, ok := value.(wrapper); ok {
		value = w.plain(in)
	}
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
