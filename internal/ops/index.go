package ops

import (
	"errors"
	"fmt"
	"slices"

	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Selector is one comma-separated part of an index key.
type Selector interface{ selector() }

type (
	// At picks one position and drops the axis.
	At int
	// Slice is Python's start:stop:step; nil stands for an omitted part.
	Slice struct{ Start, Stop, Step *int }
	// Ellipsis stands for all the axes that the rest of the key leaves out.
	Ellipsis struct{}
	// NewAxis inserts an axis of length one.
	NewAxis struct{}
	// Indices is an array of integers, or a mask of booleans. Read is needed unless it is a Constant.
	Indices struct {
		Array graph.Array
		Read  Reader
		// PlainFor, if it is set, remembers a length for which they were found to be in bounds and not negative. It starts as zero.
		PlainFor *int
	}
)

func (At) selector()       {}
func (Slice) selector()    {}
func (Ellipsis) selector() {}
func (NewAxis) selector()  {}
func (Indices) selector()  {}

// Reader works out some small arrays now, and returns the elements of each in C order.
type Reader func(arrays ...graph.Array) ([][]byte, error)

// Index is a[key].
func Index(a graph.Array, key []Selector) (graph.Array, error) {
	if !IsBasic(key) {
		if x, ok := key[0].(Indices); ok && len(key) == 1 && x.isMask() && slices.Equal(x.Array.Shape(), a.Shape()) {
			return Compress(Ravel(a), Indices{Array: Ravel(x.Array), Read: x.Read})
		}
		s, err := selectFrom(a, key)
		if err != nil {
			return nil, err
		}
		return gather(s.whole.View(s.view), s.axes, s.indices, s.at), nil
	}
	v, err := ViewOf(a.Shape(), key)
	if err != nil {
		return nil, err
	}
	return graph.Peek(a, v), nil
}

// IsBasic reports whether a key gives a view, as it does unless it holds an array.
func IsBasic(key []Selector) bool {
	return !slices.ContainsFunc(key, func(s Selector) bool { _, ok := s.(Indices); return ok })
}

// ViewOf returns the view that a basic key selects from a shape.
func ViewOf(shape layout.Shape, key []Selector) (v layout.View, err error) {
	key, err = expandEllipsis(key, shape)
	if err != nil {
		return v, err
	}
	for _, selector := range key {
		axis := len(v.Start)
		switch s := selector.(type) {
		case NewAxis:
			v.Axes = append(v.Axes, layout.Axis{From: layout.NewAxis, Len: 1})
		case At:
			i, n := int(s), shape[axis]
			if err := checkIndex(i, axis, n); err != nil {
				return v, err
			}
			v.Start = append(v.Start, (i+n)%n)
		case Slice:
			if s.Step != nil && *s.Step == 0 {
				return v, errors.New("a slice's step cannot be zero")
			}
			start, step, count := s.resolve(shape[axis])
			v.Start = append(v.Start, start)
			v.Axes = append(v.Axes, layout.Axis{From: axis, Step: step, Len: count})
		}
	}
	return v, v.Shape().Check(1)
}

func checkIndex(i, axis, length int) error {
	if i < -length || i >= length {
		return outOfBounds(i, axis, length)
	}
	return nil
}

func outOfBounds[T int | uint64](i T, axis, length int) error {
	err := fmt.Errorf("index %d is out of range for axis %d, which has length %d", i, axis, length)
	return errs.Raising(err, "IndexError", "index %d is out of bounds for axis %d with size %d", i, axis, length)
}

// expandEllipsis returns a key with exactly one At or Slice for each axis, or Indices for as many as they cover.
func expandEllipsis(key []Selector, shape layout.Shape) ([]Selector, error) {
	used, before, after := 0, key, []Selector(nil)
	for i, selector := range key {
		switch selector := selector.(type) {
		case At, Slice:
			used++
		case Indices:
			used += selector.axes()
		case Ellipsis:
			if len(before) < len(key) {
				return nil, errors.New("a key may hold only one ellipsis (...)")
			}
			before, after = key[:i], key[i+1:]
		}
	}
	if used > len(shape) {
		err := fmt.Errorf("too many indices: the key has %d, but shape %v has %s", used, shape, units.Count(len(shape), "axis", "axes"))
		return nil, errs.Raising(err, "IndexError", "too many indices for array: array is %d-dimensional, but %d were indexed", len(shape), used)
	}
	return slices.Concat(before, slices.Repeat([]Selector{Slice{}}, len(shape)-used), after), nil
}

// resolve applies Python's rules to the slice on an axis of length n.
func (s Slice) resolve(n int) (start, step, count int) {
	step = 1
	if s.Step != nil {
		// Any longer step selects the same, and could overflow a stride.
		step = min(max(*s.Step, -n-1), n+1)
	}
	first, last := 0, n
	if step < 0 {
		first, last = n-1, -1
	}
	bound := func(given *int, omitted int) int {
		if given == nil {
			return omitted
		}
		i := *given
		if i < 0 {
			i += n
		}
		return min(max(i, min(first, last)), max(first, last))
	}
	start = bound(s.Start, first)
	distance := bound(s.Stop, last) - start
	if distance == 0 || (distance < 0) != (step < 0) {
		return 0, 1, 0
	}
	return start, step, layout.CeilDiv(layout.Abs(distance), layout.Abs(step))
}
