package script

import (
	"iter"
	"math"
	"slices"
	"unicode/utf8"
)

// iterator is what iter, enumerate and a generator expression give. As in Python, it looks at each item only when that is asked for, and only once.
type iterator struct {
	next func() (Value, bool)
	// over is what it gives one item for each item of, and captured anything else that next refers to.
	over     tuple
	captured Value
	// depth is how deeply other iterators are nested in this one, and count how many there are.
	depth, count int
}

func (it *iterator) parts() []Value { return append(slices.Clip(it.over), it.captured) }

func (*iterator) typeName() string { return "iterator" }

// maxNesting bounds lists within lists, and iterators over iterators, wherever all of them are gone through.
const maxNesting = 100

// wrapIterators returns an iterator that takes its items from others.
func wrapIterators(next func() (Value, bool), from ...*iterator) *iterator {
	it := &iterator{next: next}
	for _, inner := range from {
		it.over = append(it.over, inner)
		it.depth, it.count = max(it.depth, inner.depth+1), checkLength(it.count+inner.count+1)
	}
	if it.depth > maxNesting {
		fail("iterators are nested too deeply; the limit is %d", maxNesting)
	}
	return it
}

// deriveIterator is wrapIterators for one that gives some other number of items, and may refer to other values.
func deriveIterator(next func() (Value, bool), captured Value, from ...*iterator) *iterator {
	it := wrapIterators(next, from...)
	it.over, it.captured = nil, tuple{it.over, captured}
	return it
}

// limited returns an iterator over at most some items of another.
func (in *interpreter) limited(it *iterator, most int) *iterator {
	return &iterator{captured: it, next: func() (Value, bool) {
		most--
		if most < 0 {
			return nil, false
		}
		return it.next()
	}}
}

// isIterable reports whether a value has items to go through.
func isIterable(v Value) bool {
	switch v := v.(type) {
	case *iterator, iterable, string, *path, *archive:
		return true
	case *array:
		return len(v.shape()) > 0 || v.dtype().IsRecord() || v.scalar && v.dtype().IsString()
	}
	_, isSized := v.(sized)
	return isSized || isSequence(v)
}

// length is len(v).
func (in *interpreter) length(v Value) int {
	switch v := v.(type) {
	case sized:
		return v.length(in)
	case span:
		return v.count
	case string:
		if in.isASCII(v) {
			return len(v)
		}
		return utf8.RuneCountInString(v)
	case *path:
		return in.length(in.loaded(v))
	case *archive:
		return len(v.names)
	case *array:
		switch {
		case len(v.shape()) > 0:
			return v.shape()[0]
		case v.dtype().IsRecord():
			return len(v.dtype().RecordFields())
		case v.scalar && v.dtype().IsString():
			return in.length(in.elements(v)[0])
		}
	}
	items, ok := sequence(v)
	if !ok {
		mistyped(v, "object of type '%s' has no len()", typeName(v))
	}
	return len(items)
}

// likelyLength is length, but also gives one for an iterator, as it was at its start.
func (in *interpreter) likelyLength(v Value) int {
	it, ok := v.(*iterator)
	if !ok {
		if _, isSized := v.(sized); isSized || isSequence(v) || isArray(v) && isIterable(v) {
			return in.length(v)
		}
		return 0
	} else if len(it.over) == 0 {
		return 0
	}
	shortest := math.MaxInt
	for _, inner := range it.over {
		shortest = min(shortest, in.likelyLength(inner))
	}
	return shortest
}

func (in *interpreter) itemAt(v Value, i int) Value {
	switch v := v.(type) {
	case span:
		return in.boxInt(v.start + i*v.step)
	case *list:
		return v.items[i]
	case tuple:
		return v[i]
	case *archive:
		return v.names[i]
	case *array:
		if v.isReadable() && len(v.shape()) == 1 {
			return in.loadScalar(v.form.Type, v.memory.buffer.Data, v.offset+i*v.form.Strides[0])
		}
	}
	return in.subscript(v, integer(i))
}

// iterator is iter(v).
func (in *interpreter) iterator(v Value) *iterator {
	if it, ok := v.(*iterator); ok {
		return it
	}
	if own, ok := v.(iterable); ok {
		return own.iterate(in)
	}
	if rest, ok := in.plainString(v).(string); ok {
		return &iterator{over: tuple{v}, next: func() (Value, bool) {
			r, size := utf8.DecodeRuneInString(rest)
			rest = rest[size:]
			return character(r), size > 0
		}}
	}
	if !isIterable(v) {
		mistyped(v, "'%s' object is not iterable", typeName(v))
	}
	v = in.loaded(v)
	l, mayGrow := v.(*list)
	i, length := -1, in.length(v)
	return &iterator{over: tuple{v}, next: func() (Value, bool) {
		i++
		if mayGrow {
			length = len(l.items)
		}
		if i >= length {
			mayGrow = false
			return nil, false
		}
		return in.itemAt(v, i), true
	}}
}

// each yields the items of a value, and treats each turn as a statement: what is to outlast that must be reached from elsewhere.
func (in *interpreter) each(v Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		it := in.iterator(v)
		in.hold(it)
		held := len(in.held)
		for item, ok := it.next(); ok && yield(in.keep(item)); item, ok = it.next() {
			if len(in.held) != held {
				in.endStatement(held)
			}
		}
	}
}

func (it *iterator) all(yield func(Value) bool) {
	for {
		item, ok := it.next()
		if !ok || !yield(item) {
			return
		}
	}
}

// items is list(v).
func (in *interpreter) items(v Value) []Value {
	length := checkLength(in.likelyLength(v))
	in.allocate(length, itemBytes)
	if items, ok := sequence(v); ok {
		return slices.Clone(items)
	}
	all := &list{items: make([]Value, 0, length)}
	in.hold(all)
	for item := range in.each(v) {
		in.push(all, item)
	}
	return all.items
}

// push adds an item to the end of a list.
func (in *interpreter) push(l *list, item Value) {
	in.settleValue(item)
	if len(l.items) == cap(l.items) || len(l.items) >= maxItems {
		in.extend(l, item)
		return
	}
	in.allocate(1, numberBytes)
	l.items = append(l.items, item)
}

// extend adds items to the end of a list.
func (in *interpreter) extend(l *list, items ...Value) {
	if length := checkLength(len(l.items) + len(items)); length > cap(l.items) {
		in.allocate(length+length/4, itemBytes)
	}
	in.allocate(len(items), numberBytes)
	l.items = append(l.items, items...)
}

func (in *interpreter) zip(sequences ...Value) *iterator {
	var all []*iterator
	for _, s := range sequences {
		all = append(all, in.iterator(s))
	}
	return wrapIterators(func() (Value, bool) {
		in.allocate(len(all), itemBytes+numberBytes)
		row := make(tuple, len(all))
		for i, it := range all {
			var ok bool
			row[i], ok = it.next()
			if !ok {
				return nil, false
			}
			in.keep(row[i])
		}
		return row, len(row) > 0
	}, all...)
}

func (in *interpreter) enumerate(v Value, start int) *iterator {
	it, count := in.iterator(v), start-1
	return wrapIterators(func() (Value, bool) {
		in.allocate(2, itemBytes+numberBytes)
		item, ok := it.next()
		count++
		return tuple{in.boxInt(count), item}, ok
	}, it)
}

func (in *interpreter) reversed(v Value) *iterator {
	left := in.length(v)
	if _, goesThrough := v.(iterable); goesThrough || isString(v) {
		v = tuple(in.items(v))
	}
	return &iterator{over: tuple{v}, next: func() (Value, bool) {
		left--
		if left < 0 || left >= in.length(v) {
			return nil, false
		}
		return in.itemAt(in.loaded(v), left), true
	}}
}
