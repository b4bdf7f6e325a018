package script

import (
	"slices"
	"sync"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Keys with arrays in them, for arrays that are near. A key with anything wrong in it is left to package ops.

// selection is what such a key picks, and the shape of that.
type selection struct {
	eager.Selection
	shape layout.Shape
}

// indexer is an array in a key: positions, in some shape, along an axis of some stride.
type indexer struct {
	positions []int
	shape     layout.Shape
	stride    int
}

// listedMask is where the mask that was last used is true, as z[m] = f(z[m], c[m]) uses it thrice.
type listedMask struct {
	mask      eager.Array
	writes    uint32
	positions []int
}

// selectAtOnce returns what a key picks, if it has arrays and they are near.
func (in *interpreter) selectAtOnce(a *array, index Value) (s selection, ok bool) {
	items, several := index.(tuple)
	if !several {
		items = tuple{index}
	}
	if in.engine == nil || a.scalar || a.form.Bytes() == 0 {
		return s, false
	}
	most := in.fetchForIndices(index, a)
	if !in.isNear(a) {
		return s, false
	}
	var (
		indexers []indexer
		masks    int
	)
	rest, axis := sketch{offset: a.offset}, 0
	// Integers count as arrays here. If anything else comes between those, their axes go first.
	at, last := -1, -1
	for i, item := range items {
		_, isInteger := plainIndex(item)
		_, isSequence := item.(*list)
		if r, isRange := item.(span); isRange {
			isSequence = r.count <= maxFew
		}
		if isInteger || isSequence || isArray(item) {
			if at < 0 {
				at = rest.axes
			} else if last != i-1 {
				at = 0
			}
			last = i
		}
		if isInteger || !isSequence && !isArray(item) {
			axis, ok = rest.apply(a, axis, item)
		} else {
			var x indexer
			x, axis, ok = in.indexerOf(a, axis, in.array(item), most, &masks)
			indexers = append(indexers, x)
		}
		if !ok {
			return s, false
		}
	}
	if indexers == nil || !rest.keep(a, axis, len(a.shape())) {
		return s, false
	}
	x, ok := in.jointIndexer(indexers)
	if !ok {
		return s, false
	}
	source, ok := in.stored(a)
	s.Selection = eager.Selection{Buffer: source.Buffer, Positions: x.positions, Stride: x.stride}
	s.Outer.Offset, s.Inner.Width, s.shape = rest.offset, a.form.Type.Size, x.shape
	if rest.axes > 0 {
		form := rest.form(a.form.Type)
		s.Outer.Shape, s.Outer.Strides = form.Shape[:at], form.Strides[:at]
		s.Inner.Shape, s.Inner.Strides = form.Shape[at:], form.Strides[at:]
		s.shape = slices.Concat(s.Outer.Shape, x.shape, s.Inner.Shape)
	}
	fits := len(s.shape) <= eager.MaxAxes && s.shape.Check(a.form.Type.Size) == nil && s.shape.Size() <= most
	return s, ok && fits
}

// indexerOf takes in an array in a key, which stands at an axis of another. It has up to some elements. It returns the next axis, and counts the masks.
func (in *interpreter) indexerOf(a *array, axis int, key *array, most int, masks *int) (x indexer, next int, ok bool) {
	t := key.form.Type
	switch {
	case len(key.shape()) == 0 || key.form.Size > most || axis >= len(a.shape()):
		return x, 0, false
	case t == eager.Bool:
		next = axis + len(key.shape())
		if next > len(a.shape()) || !slices.Equal(key.shape(), a.shape()[axis:next]) {
			return x, 0, false
		}
		*masks++
		in.wouldWait(a, 2)
		x.positions, ok = in.truePositions(key, *masks == 1)
		x.shape = layout.Shape{len(x.positions)}
		covered := layout.Merge([]layout.Layout{{Shape: key.shape(), Strides: a.form.Strides[axis:next]}})[0]
		x.stride = covered.Strides[0]
		if ok && len(covered.Shape) > 1 {
			x.positions, x.stride = offsetsAt(x.positions, covered), 1
		}
		return x, next, ok
	case t.Code == 0 || t.Kind != dtype.KindInt && t.Kind != dtype.KindUint || t == eager.Uint64:
		return x, 0, false
	}
	data, ok := in.denseBytes(key, eager.Int64, a.memory)
	x = indexer{expr.Elements[int](data), key.shape(), a.form.Strides[axis]}
	length := a.shape()[axis]
	if ok && !in.isWithin(key, x.positions, length) {
		x.positions = slices.Clone(x.positions)
		for i, position := range x.positions {
			x.positions[i] += position >> 63 & length
		}
		ok = eager.Within(x.positions, length)
	}
	return x, axis + 1, ok
}

// checkedIndices is an array whose elements were all positions along some length, as of some count of writes to its buffer.
type checkedIndices struct {
	eager.Array
	writes uint32
	length int
}

// isWithin is eager.Within for the elements of a key. It remembers the last few, as a loop uses the same index arrays in each turn.
func (in *interpreter) isWithin(key *array, positions []int, length int) bool {
	if key.memory.buffer == nil {
		return eager.Within(positions, length)
	}
	own := checkedIndices{key.inPlace(), key.memory.buffer.Writes, length}
	if slices.Contains(in.checked[:], own) {
		return true
	} else if !eager.Within(positions, length) {
		return false
	}
	copy(in.checked[1:], in.checked[:])
	in.checked[0] = own
	return true
}

// offsetsAt returns those of the elements of a layout at some positions in C order.
func offsetsAt(positions []int, l layout.Layout) []int {
	offsets := make([]int, len(positions))
	for i, position := range positions {
		for axis, n := range slices.Backward(l.Shape) {
			offsets[i] += position % n * l.Strides[axis]
			position /= n
		}
	}
	return offsets
}

// denseBytes returns the elements of an array that is near, as some type and in C order. They do not lie in a memory that is to be avoided.
func (in *interpreter) denseBytes(a *array, t *eager.Type, avoided *memory) ([]byte, bool) {
	source, ok := in.near(a)
	if !ok {
		return nil, false
	}
	if source.Buffer != nil && source.Type == t && source.Dense && a.memory != avoided {
		return source.Buffer.Data[source.Offset:][:source.Bytes()], true
	}
	if !in.roomFor(source.Size * t.Size) {
		return nil, false
	}
	source = source.As(t)
	return in.inBuffer(in.engine.Copy(&source)).memory.buffer.Data, true // which lasts until the statement ends
}

// truePositions is np.flatnonzero of a mask. With cached set, they last only until it is next called so.
func (in *interpreter) truePositions(mask *array, cached bool) ([]int, bool) {
	source, ok := in.stored(mask)
	if !ok {
		return nil, false
	}
	last := &in.lastMask
	if cached && last.mask == source && last.writes == source.Buffer.Writes {
		return last.positions, true
	}
	data, ok := in.denseBytes(mask, eager.Bool, nil)
	if !ok || (!cached || len(data) > cap(last.positions)) && !in.roomFor(8*eager.CountTrue(data)) {
		return nil, false
	}
	if !cached {
		return in.engine.TruePositions(data, nil), true
	}
	*last = listedMask{source, source.Buffer.Writes, in.engine.TruePositions(data, last.positions)}
	return last.positions, true
}

// addStep is x[0] + x[1]*x[2], of int64s.
var addStep = sync.OnceValue(func() *eager.Kernel {
	step := func(x []expr.Value) expr.Value { return expr.Real(x[0].Re.Add(x[1].Re.Mul(x[2].Re))) }
	return eager.NewKernel(step, eager.Int64, eager.Int64, eager.Int64)
})

// jointIndexer makes one indexer of several, which broadcast together.
func (in *interpreter) jointIndexer(all []indexer) (indexer, bool) {
	if len(all) == 1 {
		return all[0], true
	}
	offsets := eager.Number(eager.Int64, 0)
	for _, x := range all {
		shape, ok := jointShape(offsets.Shape, x.shape)
		if !ok || shape.Size() > in.small {
			return x, false
		}
		positions := eager.Array{Form: eager.DenseForm(eager.Int64, x.shape), Buffer: &eager.Buffer{Data: eager.BytesOf(x.positions)}}
		offsets = eager.Apply(addStep(), eager.DenseForm(eager.Int64, shape), offsets, positions, eager.Number(eager.Int64, uint64(x.stride)))
	}
	if !in.roomFor(offsets.Bytes()) {
		return indexer{}, false
	}
	return indexer{expr.Elements[int](in.engine.Copy(&offsets).Buffer.Data), offsets.Shape, 1}, true
}

// takeAtOnce is a[index] for a key with arrays in it, or nil.
func (in *interpreter) takeAtOnce(a *array, index Value) *array {
	s, ok := in.selectAtOnce(a, index)
	if !ok || !in.roomFor(s.shape.Size()*a.form.Type.Size) {
		return nil
	}
	form := in.denseForm(a.form.Type, s.shape)
	result := in.inBuffer(eager.Array{Form: form, Buffer: in.engine.NewBuffer(form.Bytes())})
	if form.Size > 0 {
		in.engine.Take(result.memory.buffer.Data, &s.Selection)
	}
	result.memory.unordered = len(s.shape) > 1 && !picksRows(a, index)
	in.workedByIndex(len(s.Positions), takingCost)
	return result
}

// picksRows reports whether NumPy's a[index] is sure to be in C order: the arrays in the key come first, and all are in C order.
func picksRows(a *array, index Value) bool {
	items, several := index.(tuple)
	if !several {
		items = tuple{index}
	}
	picks := func(v Value) bool { _, isSlice := v.(slice); return !isSlice && !isNone(v) && v != Value(ellipsis{}) }
	for len(items) > 0 && picks(items[0]) && !isUnordered(items[0]) {
		items = items[1:]
	}
	return !isUnordered(a) && !slices.ContainsFunc(items, picks)
}

// putAtOnce is a[index] = value for a key with arrays in it, if all are near and nothing is wrong with them.
func (in *interpreter) putAtOnce(a *array, index, value Value) bool {
	return in.storeAtOnce(a, index, value, func(s *eager.Selection, src []byte) {
		in.engine.Put(s, src)
		in.unreported.Uploads += 2 * a.memory.form.Bytes() // a plan may have the host say which value each place gets
	})
}

// storeAtOnce is putAtOnce for any way to store the items of a value.
func (in *interpreter) storeAtOnce(a *array, index, value Value, store func(*eager.Selection, []byte)) bool {
	in.fetchForIndices(index, a, value)
	if other, ok := value.(*array); in.engine == nil || ok && !in.isNear(other) {
		return false
	}
	s, ok := in.selectAtOnce(a, index)
	if !ok {
		return false
	}
	t := a.form.Type
	source, ok := in.nearAs(value, t)
	if !ok || !broadcastsTo(&source, s.shape) {
		return false
	}
	// One item does for all positions if the value does not change along them.
	shape := s.shape
	if len(source.Shape) <= len(s.Inner.Shape) {
		shape = s.Inner.Shape
	}
	if s.shape.Size() == 0 {
		return true
	}
	if source.Buffer == nil || source.Buffer == s.Buffer || !source.Dense || source.Size != shape.Size() {
		if !in.roomFor(shape.Size() * t.Size) {
			return false
		}
		values := eager.Array{Form: in.denseForm(t, shape)}
		values.Buffer = in.engine.NewBuffer(values.Bytes())
		in.engine.Fill(&values, &source)
		source = values
	}
	in.consume(value)
	if !in.readyToChange(a.memory) {
		return false
	}
	store(&s.Selection, source.Buffer.Data[source.Offset:][:source.Bytes()])
	in.wrote(a.memory)
	in.wouldWait(a, 4)
	return true
}
