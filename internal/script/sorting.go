package script

import (
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
	"gpuarr/internal/sorting"
)

// Sorting and searching. Every sort is stable.

const (
	sortParams      = "a axis=-1 kind? order? * stable?"
	partitionParams = "a kth axis=-1 kind='introselect' order?"
)

func sortingFunctions() []entry {
	return slices.Concat([]entry{
		{"sort", sortParams, 0, func(in *interpreter, a []Value) Value { return in.sortByKind(a, false) }},
		{"argsort", sortParams, method, func(in *interpreter, a []Value) Value { return in.sortByKind(a, true) }},
		{"partition", partitionParams, 0, func(in *interpreter, a []Value) Value { return in.sortArray(a[0], a[2], a[1], a[4], false) }},
		{"argpartition", partitionParams, method, func(in *interpreter, a []Value) Value { return in.sortArray(a[0], a[2], a[1], a[4], true) }},
		{"sort_complex", "a", 0, func(in *interpreter, a []Value) Value {
			sorted := in.npArray("sort", a[0])
			switch t := sorted.dtype(); {
			case t.Kind == dtype.KindComplex:
				return sorted
			case isInteger(t) && t.Size <= 2:
				return in.castTo(sorted, dtype.Complex64)
			}
			return in.castTo(sorted, dtype.Complex128)
		}},
		{"lexsort", "keys axis=-1", 0, lexsort},
		{"searchsorted", "a v side='left' sorter?", method, searchsorted},
		{"digitize", "x bins right=False", 0, digitize},
	}, setFunctions())
}

// sortingMethods are those that sort in place.
func sortingMethods() []entry {
	inPlace := func(name, params string, axis int) entry {
		return entry{name, params, 0, func(in *interpreter, a []Value) Value {
			a[axis] = in.int(a[axis])
			in.write(in.array(a[0]), in.content(tables().numpy[name].body(in, a)))
			return none{}
		}}
	}
	return []entry{inPlace("sort", sortParams, 1), inPlace("partition", partitionParams, 2)}
}

// sortByKind takes the arguments of sort, and any of NumPy's kinds.
func (in *interpreter) sortByKind(a []Value, indices bool) Value {
	if kind := a[2]; !isNone(kind) && strings.IndexAny(strings.ToLower(text(kind)), "qmhs") != 0 {
		raise(valueError, "sort kind must be one of 'quick', 'heap', or 'stable' (got %.40q)", text(kind))
	}
	return in.sortArray(a[0], a[1], none{}, a[3], indices)
}

// arrayAndAxis returns an array and a resolved axis. For None it flattens the array.
func (in *interpreter) arrayAndAxis(v, axis Value) (graph.Array, int) {
	a := in.content(v)
	if isNone(axis) {
		return ops.Ravel(a), 0
	}
	return a, in.axis(axis, a.Shape())
}

// sortArray is sort or argsort. Unless places is None, it is a partition at those.
func (in *interpreter) sortArray(v, along, places, fields Value, indices bool) Value {
	if indices && len(in.array(v).shape()) == 0 {
		v = in.np("ravel", v)
	}
	if in.engine != nil && isNone(places) && isNone(fields) && (along == -1 || along == 0) {
		if sorted := in.sortAtOnce(v, along, indices); sorted != nil {
			return sorted
		}
	}
	a, axis := in.arrayAndAxis(v, along)
	if length := a.Shape()[axis]; !isNone(places) && a.Shape().Size() > 0 {
		first, last := length-1, 0
		for _, place := range in.ints(places) {
			if place < -length || place >= length {
				raise(valueError, "kth(=%d) out of bounds (%d)", place, length)
			}
			first, last = min(first, (place+length)%length), max(last, (place+length)%length)
		}
		switch parted := must(sorting.Partition(a, axis, first, last, indices, in.reader)); {
		case parted == nil || !isNone(fields):
		case indices:
			return in.newArray(parted)
		default:
			return in.like(parted, v)
		}
	}
	var keys []graph.Array
	switch {
	case !isNone(fields) && !a.DType().IsRecord():
		raise(valueError, "Cannot specify order when the array has no fields.")
	case !isNone(fields):
		keys = must(sorting.FieldKeys(a, in.fieldNames(fields)))
	case indices:
		keys = must(sorting.Keys(a))
	}
	if indices {
		return in.newArray(sorting.Argsort(keys, axis))
	}
	return in.like(must(sorting.Sort(a, axis, keys)), v)
}

func (in *interpreter) fieldNames(v Value) (names []string) {
	if name, ok := v.(string); ok {
		return []string{name}
	}
	for _, name := range in.items(v) {
		names = append(names, text(name))
	}
	return names
}

func lexsort(in *interpreter, a []Value) Value {
	var arrays []graph.Array
	for _, key := range slices.Backward(in.items(a[0])) {
		arrays = append(arrays, in.content(key))
		if first, own := arrays[0].Shape(), arrays[len(arrays)-1].Shape(); !slices.Equal(first, own) {
			raise(valueError, "all keys need to be the same shape, and %v is not %v", own, first)
		}
	}
	switch {
	case arrays == nil:
		raise(typeError, "need sequence of keys with len > 0 in lexsort")
	case len(arrays[0].Shape()) == 0:
		return in.result(graph.Int(0))
	}
	return in.newArray(sorting.Argsort(must(sorting.Keys(arrays...)), in.axis(a[1], arrays[0].Shape())))
}

// inCommonType returns two arrays in the dtype that they promote to.
func (in *interpreter) inCommonType(a, b Value) (graph.Array, graph.Array) {
	x, y := in.array(a), in.array(b)
	t := in.resultType([]Value{x, y})
	return in.convert(x, t), in.convert(y, t)
}

func searchsorted(in *interpreter, a []Value) Value {
	side := text(a[2])
	if side != "left" && side != "right" {
		raise(valueError, "search side must be 'left' or 'right' (got %.40q)", side)
	}
	shape := in.array(a[0]).shape()
	if len(shape) != 1 {
		raise(valueError, "it searches an array of one axis, not of shape %v", shape)
	}
	if !isNone(a[3]) {
		if !slices.Equal(in.array(a[3]).shape(), shape) {
			raise(valueError, "sorter.size must equal a.size")
		}
		a[0] = in.np("take", a[0], a[3])
	}
	table, values := in.inCommonType(a[0], a[1])
	return in.result(must(sorting.Search(table, values, side == "right")))
}

func digitize(in *interpreter, a []Value) Value {
	x, bins, side := in.array(a[0]), in.array(a[1]), map[bool]string{false: "right", true: "left"}[in.truth(a[2])]
	switch {
	case x.dtype().Kind == dtype.KindComplex:
		raise(typeError, "x may not be complex")
	case len(bins.shape()) != 1:
		raise(valueError, "the bins must have one axis, not shape %v", bins.shape())
	case in.ascends(bins):
		return in.np("searchsorted", bins, x, side)
	case !in.ascends(in.npArray("flip", bins)):
		raise(valueError, "bins must be monotonically increasing or decreasing")
	}
	return in.binary("-", bins.shape()[0], in.np("searchsorted", in.np("flip", bins), x, side))
}

// ascends reports whether no element of an array of one axis is less than the one before it.
func (in *interpreter) ascends(a *array) bool {
	later, earlier := in.neighbours(a, 0)
	return !in.anyOf(in.binary("<", later, earlier))
}

// stretch returns a[start:start+length] along an axis.
func (in *interpreter) stretch(a *array, axis, start, length int) *array {
	return in.viewed(a, graph.Band(a.shape(), axis, start, length))
}

// neighbours returns a[1:] and a[:-1] along an axis.
func (in *interpreter) neighbours(a *array, axis int) (later, earlier *array) {
	length := max(a.shape()[axis]-1, 0)
	return in.stretch(a, axis, min(length, 1), length), in.stretch(a, axis, 0, length)
}
