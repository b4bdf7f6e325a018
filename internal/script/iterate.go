package script

import (
	"iter"
	"slices"
)

// iterator is what enumerate, zip and reversed give. As in Python, it looks at each item only when that is asked for, and only once.
type iterator struct {
	next func() (Value, bool)
	over tuple
}

// length is len(v).
func (in *interpreter) length(v Value) int {
	switch v := v.(type) {
	case span:
		return v.count
	case string:
		return len([]rune(v))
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
	if it, ok := v.(*iterator); ok {
		return in.likelyLength(it.over[0])
	}
	return in.length(v)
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
	in.length(v)
	i := -1
	return &iterator{over: tuple{v}, next: func() (Value, bool) {
		if i++; i >= in.length(v) {
			return nil, false
		}
		return in.itemAt(in.loaded(v), i), true
	}}
}

func (in *interpreter) iterate(v Value) iter.Seq[Value] {
	it := in.iterator(v)
	return func(yield func(Value) bool) {
		for item, ok := it.next(); ok && yield(item); item, ok = it.next() { //nolint:revive // all the work is in the head
		}
	}
}

// items is list(v).
func (in *interpreter) items(v Value) []Value {
	checkLength(in.likelyLength(v))
	return slices.Collect(in.iterate(v))
}

func (in *interpreter) zip(sequences ...Value) *iterator {
	var all []*iterator
	for _, s := range sequences {
		all = append(all, in.iterator(s))
	}
	return &iterator{over: sequences, next: func() (Value, bool) {
		row := make(tuple, len(all))
		for i, it := range all {
			var ok bool
			if row[i], ok = it.next(); !ok {
				return nil, false
			}
		}
		return row, true
	}}
}

func (in *interpreter) enumerate(v Value, start int) *iterator {
	it, count := in.iterator(v), start-1
	return &iterator{over: tuple{v}, next: func() (Value, bool) {
		item, ok := it.next()
		count++
		return tuple{integer(count), item}, ok
	}}
}

func (in *interpreter) reversed(v Value) *iterator {
	left := in.length(v)
	return &iterator{over: tuple{v}, next: func() (Value, bool) {
		if left--; left < 0 {
			return nil, false
		}
		return in.itemAt(in.loaded(v), left), true
	}}
}
