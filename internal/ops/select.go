package ops

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// selection is what a key with arrays in it picks: NumPy's advanced indexing.
type selection struct {
	whole graph.Array // the array, with the axes that each mask covers made one
	view  layout.View // of that, by the rest of the key
	axes  []int       // of the view, that are indexed
	// indices has an array for each of those, as gather takes them.
	indices []graph.Array
	at      int // where their axes go in the result
}

func (x Indices) isMask() bool { return x.Array.DType() == dtype.Bool }

// axes returns how many axes are indexed.
func (x Indices) axes() int {
	if x.isMask() {
		return len(x.Array.Shape())
	}
	return 1
}

func selectFrom(a graph.Array, key []Selector) (*selection, error) {
	// Integers count as arrays here. If a slice, an ellipsis or a new axis comes between those, their axes go first.
	isIndex := func(s Selector) bool { _, at := s.(At); _, many := s.(Indices); return at || many }
	together := slices.IndexFunc(key, isIndex)
	for together < len(key) && isIndex(key[together]) {
		together++
	}
	apart := slices.ContainsFunc(key[together:], isIndex)
	key, err := expandEllipsis(key, a.Shape())
	if err != nil {
		return nil, err
	}
	s, shape, axis, kept := &selection{at: -1}, layout.Shape{}, 0, 0
	for i, selector := range key {
		if isIndex(selector) && s.at < 0 {
			s.at = kept
		}
		switch x := selector.(type) {
		case NewAxis:
			kept++
		case At:
			if err := checkIndex(int(x), axis, a.Shape()[axis]); err != nil {
				return nil, err
			}
			shape, axis = append(shape, a.Shape()[axis]), axis+1
		case Slice:
			shape, axis, kept = append(shape, a.Shape()[axis]), axis+1, kept+1
		case Indices:
			covered := a.Shape()[axis:][:x.axes()]
			positions, err := x.positions(axis, covered)
			if err != nil {
				return nil, err
			}
			s.axes, s.indices, key[i] = append(s.axes, kept), append(s.indices, positions), Slice{}
			shape, axis, kept = append(shape, covered.Size()), axis+x.axes(), kept+1
		}
	}
	if apart {
		s.at = 0
	}
	joint, err := JointShape(s.indices...)
	if err != nil {
		return nil, fmt.Errorf("indices: %w", err)
	}
	for i, index := range s.indices {
		s.indices[i] = index.View(layout.Broadcast(index.Shape(), joint))
	}
	s.whole = reshape(a, shape)
	s.view, err = ViewOf(shape, key)
	if err != nil {
		return nil, err
	}
	return s, s.shape().Check(a.DType().Size)
}

// shape returns that of the result.
func (s *selection) shape() (shape layout.Shape) {
	for _, axis := range otherAxes(len(s.view.Axes), s.axes) {
		shape = append(shape, s.view.Axes[axis].Len)
	}
	return slices.Insert(shape, s.at, s.indices[0].Shape()...)
}

// read returns the elements of arrays, without the Reader if they are constants.
func (x Indices) read(arrays ...graph.Array) ([][]byte, error) {
	all := make([][]byte, len(arrays))
	for i, a := range arrays {
		var known bool
		all[i], known = graph.Known(a, math.MaxInt)
		if !known {
			return x.Read(arrays...)
		}
	}
	return all, nil
}

// misfitMask is the error for a mask whose shape differs from that of the axes that it covers.
func misfitMask(mask, covered layout.Shape, axis int) error {
	const words = "boolean index did not match indexed array along axis %d; size of axis is %d but size of corresponding boolean axis is %d"
	err := fmt.Errorf("the mask has shape %v, but the array has %v from axis %d", mask, covered, axis)
	for i := range min(len(mask), len(covered)) {
		if mask[i] != covered[i] {
			return errs.Raising(err, "IndexError", words, axis+i, covered[i], mask[i])
		}
	}
	return err
}

func (x Indices) positions(axis int, covered layout.Shape) (graph.Array, error) {
	switch kind := x.Array.DType().Kind; {
	case x.isMask() && !slices.Equal(x.Array.Shape(), covered):
		return nil, misfitMask(x.Array.Shape(), covered, axis)
	case x.isMask():
		return Compress(graph.Count(covered.Size()), Indices{Array: Ravel(x.Array), Read: x.Read})
	case kind != dtype.KindInt && kind != dtype.KindUint:
		return nil, fmt.Errorf("indices must be integers or booleans, not %v", x.Array.DType())
	case x.Array.Shape().Size() == 0:
		return graph.Dense(nil, dtype.Int64, x.Array.Shape()), nil
	}
	index, length := graph.Share(Native(x.Array)), covered[0]
	switch plain, err := x.isPlain(index, length); {
	case err != nil:
		return nil, err
	case plain:
		return Cast(index, dtype.Int64), nil
	}
	if err := x.check(index, axis, length); err != nil {
		return nil, err
	}
	return Elementwise(func(v []expr.Value) expr.Value {
		i := v[0].Re.Cast(expr.I64)
		return expr.Real(i.Lt(i.Like(0)).Choose(i.Add(v[1].Re), i))
	}, index, graph.Int(length)), nil
}

// isPlain reports whether indices that are not known are all in bounds and not negative. As unsigned numbers, one pass tells both.
func (x Indices) isPlain(index graph.Array, length int) (bool, error) {
	t := index.DType()
	if _, known := graph.Known(index, math.MaxInt); known {
		return false, nil
	}
	if t.Kind == dtype.KindUint && t.Size <= 2 && 1<<(8*t.Size) <= length {
		return true, nil // a table for every value
	}
	if x.PlainFor != nil && *x.PlainFor > 0 && *x.PlainFor <= length {
		return true, nil
	}
	unsigned := dtype.DType{Kind: dtype.KindUint, Size: t.Size}
	data, err := x.Read(reduce("maximum", Cast(index, unsigned), AllAxes(index.Shape())))
	plain := err == nil && unsigned.Uint(data[0]) < uint64(length) && (t.Kind == dtype.KindUint || t.Int(data[0]) >= 0)
	if plain && x.PlainFor != nil {
		*x.PlainFor = length
	}
	return plain, err
}

// check looks at the least and the greatest index, or at all of them if they are known.
func (x Indices) check(index graph.Array, axis, length int) error {
	t, samples := index.DType(), []graph.Array{index}
	if _, known := graph.Known(index, math.MaxInt); !known {
		samples = []graph.Array{reduce("maximum", index, AllAxes(index.Shape())), reduce("minimum", index, AllAxes(index.Shape()))}
	}
	data, err := x.read(samples...)
	for element := range slices.Chunk(slices.Concat(data...), t.Size) {
		if t.Kind == dtype.KindInt {
			err = cmp.Or(err, checkIndex(int(t.Int(element)), axis, length))
		} else if t.Uint(element) >= uint64(length) {
			err = cmp.Or(err, outOfBounds(t.Uint(element), axis, length))
		}
	}
	return err
}

// Take is np.take(a, indices, axis).
func Take(a graph.Array, indices Indices, axis int) (graph.Array, error) {
	axis, err := resolveAxis(axis, a.Shape())
	if err != nil {
		return nil, err
	}
	if shape := a.Shape(); shape[:axis].Size() == 0 && dtype.SameKind(indices.Array.DType(), dtype.Int64) {
		// With nothing to take from, np.take looks at no index.
		return graph.Zeros(slices.Concat(shape[:axis], indices.Array.Shape(), shape[axis+1:]), a.DType())
	}
	if indices.isMask() { // np.take reads booleans as 0 and 1
		indices.Array = Cast(indices.Array, dtype.Int64)
	}
	return Index(a, append(slices.Repeat([]Selector{Slice{}}, axis), indices))
}
