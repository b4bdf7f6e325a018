package ops

import (
	"errors"
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Named is an array with the name that errors call it by.
type Named struct {
	graph.Array
	Name string
}

// Concatenate is np.concatenate(arrays, axis, dtype=to). With to nil, the types are promoted.
func Concatenate(arrays []Named, axis int, to *dtype.DType) (graph.Array, error) {
	first := arrays[0]
	axis, err := resolveAxis(axis, first.Shape())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", first.Name, err)
	}
	t, err := CommonType(arrays, to)
	if err != nil {
		return nil, err
	}
	shape := slices.Clone(first.Shape())
	shape[axis] = 0
	// Strings and records that change are joined as bytes, which spares each part a pass of its own.
	asBytes := isComposite(t) && slices.ContainsFunc(arrays, func(a Named) bool { return a.DType() != t })
	var parts []graph.Array
	for i, a := range arrays {
		if err := checkJoinable(a, first, i, axis); err != nil {
			return nil, err
		}
		shape[axis] += a.Shape()[axis]
		if err := shape.Check(t.Size); err != nil {
			return nil, err
		}
		var part graph.Array
		if !asBytes {
			part, err = Convert(a.Array, t)
		} else if err = checkSameKind(a.DType(), t); err == nil {
			part, err = recast(a.Array, t)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.Name, err)
		}
		if graph.Bytes(part) > 0 {
			parts = append(parts, part)
		}
	}
	if asBytes {
		return fromBytes(joinBytes(parts, axis, shape, t.Size), t), nil
	}
	return graph.Join(parts, axis, t, shape), nil
}

// checkJoinable compares the array at some place in a join with the first.
func checkJoinable(a, first Named, place, axis int) error {
	const (
		ranks   = "all the input arrays must have same number of dimensions, but the array at index 0 has %d dimension(s) and the array at index %d has %d dimension(s)"
		lengths = "all the input array dimensions except for the concatenation axis must match exactly, " +
			"but along dimension %d, the array at index 0 has size %d and the array at index %d has size %d"
	)
	mismatch := func(rule string) error {
		return fmt.Errorf("%s has shape %v but %s has %v; %s must match", a.Name, a.Shape(), first.Name, first.Shape(), rule)
	}
	if len(a.Shape()) != len(first.Shape()) {
		return errs.Raising(mismatch("the number of axes"), "ValueError", ranks, len(first.Shape()), place, len(a.Shape()))
	}
	for i, n := range a.Shape() {
		if i != axis && n != first.Shape()[i] {
			return errs.Raising(mismatch(fmt.Sprint("axis ", i)), "ValueError", lengths, i, first.Shape()[i], place, n)
		}
	}
	return nil
}

// CommonType returns the dtype of a join: the chosen one, or with that nil the promoted one.
func CommonType(arrays []Named, chosen *dtype.DType) (dtype.DType, error) {
	types := make([]dtype.DType, len(arrays))
	for i, a := range arrays {
		types[i] = a.DType()
	}
	t, ok := dtype.Promote(types...)
	if chosen != nil {
		return chosen.CompletedFrom(t), nil
	}
	if ok {
		return t, nil
	}
	odd := slices.IndexFunc(types, func(other dtype.DType) bool {
		_, ok := dtype.Promote(types[0], other)
		return !ok
	})
	if odd < 0 {
		return t, errors.New("no one dtype holds those of all the inputs")
	}
	return t, fmt.Errorf("%s has dtype %v but %s has %v; gpuarr mixes only numbers up to double precision, and strings, dates or like records with their own kind",
		arrays[odd].Name, types[odd], arrays[0].Name, types[0])
}

// Flat returns the elements of some arrays of one dtype, none of them empty, one array after another.
func Flat(arrays []graph.Array) graph.Array {
	parts, count := make([]graph.Array, len(arrays)), 0
	for i, a := range arrays {
		parts[i], count = Ravel(a), count+a.Shape().Size()
	}
	return graph.Join(parts, 0, arrays[0].DType(), layout.Shape{count})
}
