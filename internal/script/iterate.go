package script

import (
	"math"
	"slices"
	"unicode/utf8"
)

// iterator is what enumerate, zip and reversed give. As in Python, it looks at each item only when that is asked for, and only once.
type iterator struct {
	next func() (Value, bool)
	over tuple
	// depth is how deeply other iterators are nested in this one, and count how many there are.
	depth, count int
}

func (it *iterator) parts() []Value { return it.over }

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

// length is len(v).
func (in *interpreter) length(v Value) int {
	switch v := v.(type) {
	case sized:
		return v.length(in)
	case span:
		return v.count
	case string:
		return utf8.RuneCountInString(v)
	case *path:
		return in.length(in.loaded(v))
	case *archive:
		return len(v.names)
	case *array:
		if len(v.shape()) > 0 {
			return v.shape()[0]
		}
	}
	items, ok := sequence(v)
	if !ok {
		fail("%s has no length", describe(v))
	}
	return len(items)
}

// likelyLength is length, but also gives one for an iterator, as it was at its start.
func (in *interpreter) likelyLength(v Value) int {
	it, ok := v.(*iterator)
	if !ok {
		if _, isSized := v.(sized); isSized || isSequence(v) || isArray(v) {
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
		return integer(v.start + i*v.step)
	case *archive:
		return v.names[i]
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
	if rest, ok := v.(string); ok {
		return &iterator{over: tuple{v}, next: func() (Value, bool) {
			r, size := utf8.DecodeRuneInString(rest)
			rest = rest[size:]
			return string(r), size > 0
		}}
	}
	in.length(v) // which fails if it has no items to go through
	i := -1
	return &iterator{over: tuple{v}, next: func() (Value, bool) {
		i++
		if i >= in.length(v) {
			return nil, false
		}
		return in.itemAt(in.loaded(v), i), true
	}}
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
	held := len(in.held)
	for item := range in.iterator(v).all {
		in.extend(all, item)
		in.release(held)
	}
	return all.items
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
		}
		return row, true
	}, all...)
}

func (in *interpreter) enumerate(v Value, start int) *iterator {
	it, count := in.iterator(v), start-1
	return wrapIterators(func() (Value, bool) {
		in.allocate(2, itemBytes+numberBytes)
		item, ok := it.next()
		count++
		return tuple{integer(count), item}, ok
	}, it)
}

func (in *interpreter) reversed(v Value) *iterator {
	if _, isText := v.(string); isText {
		v = tuple(in.items(v))
	}
	left := in.length(v)
	return &iterator{over: tuple{v}, next: func() (Value, bool) {
		left--
		if left < 0 {
			return nil, false
		}
		return in.itemAt(in.loaded(v), left), true
	}}
}
