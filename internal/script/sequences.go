package script

import (
	"cmp"
	"math"
	"math/big"
	"slices"
)

// Indexing Python's sequences, and the methods of lists, tuples and ranges.

// sequenceItem is v[index] for a string, a range, a tuple or a list.
func (in *interpreter) sequenceItem(v, index Value) Value {
	s, isSlice := index.(slice)
	switch v := v.(type) {
	case string:
		return in.substring(v, index)
	case span:
		if !isSlice {
			return in.itemAt(v, in.position("range object", v.count, index))
		}
		part := in.spanOf(s, v.count)
		return span{v.start + part.start*v.step, v.step * part.step, part.count}
	}
	items, ok := sequence(v)
	if !ok {
		mistyped(v, "'%s' object is not subscriptable", typeName(v))
	}
	if !isSlice {
		return items[in.position(typeName(v), len(items), index)]
	}
	part := in.spanOf(s, len(items))
	in.allocate(part.count, itemBytes)
	return sameKind(v, pick(items, part))
}

func pick[T any](items []T, part span) []T {
	picked := make([]T, part.count)
	for i := range picked {
		picked[i] = items[part.start+i*part.step]
	}
	return picked
}

// toIndex returns an integer of Python's or NumPy's. One that is huge is brought nearer, as it only needs to be past any end.
func (in *interpreter) toIndex(v Value) (int, bool) {
	const far = math.MaxInt64 / 4
	v = in.plain(v)
	if n, ok := v.(*big.Int); ok {
		return n.Sign() * far, true
	}
	n, ok := toInt(v)
	return max(min(n, far), -far), ok
}

// position returns the place in a sequence that an integer stands for. Messages call the sequence what.
func (in *interpreter) position(what string, length int, index Value) int {
	i, ok := in.toIndex(index)
	if !ok {
		raise(typeError, "%s indices must be integers or slices, not %s", what, typeName(index))
	}
	i, ok = position(i, length)
	if !ok {
		raise(indexError, "%s index out of range", what)
	}
	return i
}

// sliceIndices is s.indices(length).
func (in *interpreter) sliceIndices(s slice, length int) (start, stop, step int) {
	part := func(v Value, omitted int) int {
		n, ok := in.toIndex(v)
		if isNone(v) {
			return omitted
		} else if !ok {
			raise(typeError, "slice indices must be integers or None or have an __index__ method")
		}
		return n
	}
	step = part(s[2], 1)
	low, high := 0, length
	bound := func(v Value, omitted int) int {
		n := part(v, omitted)
		if n < 0 && !isNone(v) {
			n += length
		}
		return max(min(n, high), low)
	}
	if step == 0 {
		raise(valueError, "slice step cannot be zero")
	} else if step > 0 {
		return bound(s[0], low), bound(s[1], high), step
	}
	low, high = -1, length-1
	return bound(s[0], high), bound(s[1], low), step
}

// spanOf returns the places that a slice selects.
func (in *interpreter) spanOf(s slice, length int) span { return spanFrom(in.sliceIndices(s, length)) }

// spanFrom is range(start, stop, step).
func spanFrom(start, stop, step int) span {
	switch {
	case step > 0 && stop > start:
		return span{start, step, int(uint(stop-start-1)/uint(step)) + 1}
	case step < 0 && stop < start:
		return span{start, step, int(uint(start-stop-1)/uint(-step)) + 1}
	}
	return span{start, step, 0}
}

// stop returns the first number that a range leaves out.
func (s span) stop() int { return s.start + s.count*s.step }

func (l *list) setItem(in *interpreter, index, v Value) {
	s, isSlice := index.(slice)
	if !isSlice {
		in.allocate(1, numberBytes)
		l.items[in.position("list assignment", len(l.items), index)] = v
		return
	}
	items := in.items(v)
	part := in.spanOf(s, len(l.items))
	if part.step == 1 {
		checkLength(len(l.items) - part.count + len(items))
		l.items = slices.Replace(l.items, part.start, part.stop(), items...)
		return
	}
	if len(items) != part.count {
		raise(valueError, "attempt to assign sequence of size %d to extended slice of size %d", len(items), part.count)
	}
	for i, item := range items {
		l.items[part.start+i*part.step] = item
	}
}

func (l *list) deleteItem(in *interpreter, index Value) {
	s, isSlice := index.(slice)
	if !isSlice {
		l.removeAt(in.position("list assignment", len(l.items), index))
		return
	}
	part := in.spanOf(s, len(l.items))
	for i := range part.count {
		l.items[part.start+i*part.step] = nil
	}
	l.items = slices.DeleteFunc(l.items, func(v Value) bool { return v == nil })
}

// removeAt takes no longer at the start than at the end, as lists are used as queues.
func (l *list) removeAt(i int) Value {
	item := l.items[i]
	if i == 0 {
		l.items[0], l.items = nil, l.items[1:]
	} else {
		l.items = slices.Delete(l.items, i, i+1)
	}
	return item
}

// searchMethods are those of any sequence.
func searchMethods() []entry {
	return []entry{
		methodOf("count", "value", func(in *interpreter, self Value, a []Value) Value {
			count := 0
			for item := range in.each(self) {
				if in.equal(item, a[0]) {
					count++
				}
			}
			return count
		}),
		methodOf("index", "value start? stop?", func(in *interpreter, self Value, a []Value) Value {
			part := in.spanOf(slice{a[1], a[2], 1}, in.length(self))
			for i := part.start; i < part.stop(); i++ {
				if in.equal(in.itemAt(self, i), a[0]) {
					return i
				}
			}
			if _, isList := self.(*list); isList {
				raise(valueError, "%s is not in list", in.repr(a[0]))
			}
			raise(valueError, "%s.index(x): x not in %[1]s", typeName(self))
			return nil
		}),
	}
}

// These stand for the types that cannot have Go methods of their own.
type (
	tupleType struct{}
	rangeType struct{} // and slices
)

func (tupleType) methods() []entry { return searchMethods() }

func (rangeType) methods() []entry {
	all := append(searchMethods(), methodOf("indices", "length", func(in *interpreter, s slice, a []Value) Value {
		start, stop, step := in.sliceIndices(s, in.int(a[0]))
		return tuple{start, stop, step}
	}))
	for i, name := range []string{"start", "stop", "step"} {
		all = append(all, entry{name, "self", property, func(_ *interpreter, a []Value) Value {
			if s, ok := a[0].(span); ok {
				return []int{s.start, s.stop(), s.step}[i]
			}
			return a[0].(slice)[i]
		}})
	}
	return all
}

func (*list) methods() []entry {
	changes := func(name, params string, body func(in *interpreter, l *list, a []Value)) entry {
		return methodOf(name, params, func(in *interpreter, l *list, a []Value) Value { body(in, l, a); return none{} })
	}
	return append(searchMethods(),
		changes("append", "item", func(in *interpreter, l *list, a []Value) { in.push(l, a[0]) }),
		changes("extend", "iterable", func(in *interpreter, l *list, a []Value) { in.extend(l, in.items(a[0])...) }),
		changes("insert", "index item", func(in *interpreter, l *list, a []Value) {
			l.setItem(in, slice{in.int(a[0]), in.int(a[0]), 1}, tuple{a[1]})
		}),
		changes("remove", "value", func(in *interpreter, l *list, a []Value) {
			i := slices.IndexFunc(l.items, func(item Value) bool { return in.equal(item, a[0]) })
			if i < 0 {
				raise(valueError, "list.remove(x): x not in list")
			}
			l.removeAt(i)
		}),
		changes("clear", "", func(_ *interpreter, l *list, _ []Value) { l.items = nil }),
		changes("reverse", "", func(_ *interpreter, l *list, _ []Value) { slices.Reverse(l.items) }),
		changes("sort", "* key? reverse=False", func(in *interpreter, l *list, a []Value) { l.items = in.sorted(l, a[0], in.truth(a[1])) }),
		methodOf("copy", "", func(in *interpreter, l *list, _ []Value) Value { return &list{items: in.items(l)} }),
		methodOf("pop", "index=-1", func(in *interpreter, l *list, a []Value) Value {
			if len(l.items) == 0 {
				raise(indexError, "pop from empty list")
			}
			return l.removeAt(in.position("pop", len(l.items), a[0]))
		}),
	)
}

// sorted is Python's, where key may be None.
func (in *interpreter) sorted(v, key Value, reverse bool) []Value {
	items := in.items(v)
	in.hold(tuple(items))
	if isNone(key) {
		return in.sortedBy(items, items, reverse)
	}
	return in.sortedBy(items, in.items(in.mapped(key, tuple(items))), reverse)
}

// sortedBy returns some items in the order of their keys. Equal ones keep their order.
func (in *interpreter) sortedBy(items, keys []Value, reverse bool) []Value {
	type keyed struct {
		key   Value
		place int
	}
	in.allocate(len(items), 3*itemBytes)
	all := make([]keyed, len(items))
	for i, key := range keys {
		all[i] = keyed{in.plainKey(key), i}
	}
	slices.SortFunc(all, func(a, b keyed) int {
		first, second := a.key, b.key
		if reverse {
			first, second = second, first
		}
		return cmp.Or(in.ordering(first, second, 0), a.place-b.place)
	})
	ordered := make([]Value, len(items))
	for i, k := range all {
		ordered[i] = items[k.place]
	}
	return ordered
}

// ordering compares two keys of a sort. Where they have no order, Python's result would depend on the steps of its algorithm.
func (in *interpreter) ordering(a, b Value, depth int) int {
	switch x := a.(type) {
	case int:
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y)
		}
	case tuple:
		if y, ok := b.(tuple); ok && depth < maxNesting {
			return slices.CompareFunc(x, y, func(a, b Value) int {
				if !isNumber(a) && in.equal(a, b) { // they may have no order, as None has not
					return 0
				}
				return in.ordering(a, b, depth+1)
			})
		}
	}
	switch {
	case in.holds(opLess, a, b):
		return -1
	case in.holds(opLess, b, a):
		return 1
	case !in.holds(opEqual, a, b):
		failWithHint("np.sort puts NaN last", "%s and %s have no order, so they cannot be sorted", in.repr(a), in.repr(b))
	}
	return 0
}
