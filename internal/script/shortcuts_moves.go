package script

import (
	"slices"

	"gpuarr/internal/eager"
	"gpuarr/internal/layout"
)

// The short cuts that put the elements of arrays in new places.

// newBuffer returns a dense array of undefined elements, if it is small and there is room.
func (in *interpreter) newBuffer(t *eager.Type, shape layout.Shape) (eager.Array, bool) {
	if len(shape) > eager.MaxAxes || shape.Size() > in.small || !in.roomFor(shape.Size()*t.Size) {
		return eager.Array{}, false
	}
	form := in.denseForm(t, shape)
	return eager.Array{Form: form, Buffer: in.engine.NewBuffer(form.Bytes())}, true
}

// reshapeAtOnce is reshape of an array that is contiguous, if nothing is wrong with the shape. Otherwise it returns nil.
func (in *interpreter) reshapeAtOnce(a *array, shape layout.Shape) *array {
	if a.scalar || !a.isContiguous() || len(shape) == 0 || len(shape) > eager.MaxAxes {
		return nil
	}
	left, unknown := a.form.Size, slices.Index(shape, -1)
	for axis, n := range shape {
		if axis == unknown {
			continue
		}
		if n <= 0 || left%n != 0 {
			return nil
		}
		left /= n
	}
	if left == 0 || left > 1 && unknown < 0 {
		return nil
	}
	shape = slices.Clone(shape)
	if unknown >= 0 {
		shape[unknown] = left
	}
	return in.withForm(a, eager.DenseForm(a.form.Type, shape), a.offset)
}

// joinAtOnce is concatenate, or with a new axis stack, for arrays of one type.
func (in *interpreter) joinAtOnce(args shortArgs, newAxis bool) *array {
	items, _ := sequence(args[0])
	if len(items) == 0 || numericArray(items[0]) == nil {
		return nil
	}
	first := items[0].(*array)
	if !newAxis && args[1] == 0 {
		if joined := in.joinFew(items); joined != nil {
			return joined
		}
	}
	shape := slices.Clone(first.shape())
	axis, end, ok := reducedAxes(args[1], len(shape)+bit(newAxis))
	if !ok || isNone(args[1]) || end != axis+1 {
		return nil
	}
	if newAxis {
		shape = slices.Insert(shape, axis, 0)
	}
	shape[axis] = 0
	for _, v := range items {
		a := numericArray(v)
		if a == nil || a.form.Type != first.form.Type || !in.isNear(a) || len(a.shape()) != len(first.shape()) || len(shape) > 1 && isUnordered(a) {
			return nil
		}
		own := a.shape()
		if !slices.Equal(own[:axis], shape[:axis]) || !slices.Equal(own[axis+bit(!newAxis):], shape[axis+1:]) {
			return nil
		}
		shape[axis] += a.form.Size / (shape[:axis].Size() * shape[axis+1:].Size())
	}
	all, ok := in.newBuffer(first.form.Type, shape)
	for i, at := 0, 0; ok && i < len(items); i++ {
		var source eager.Array
		source, ok = in.near(items[i].(*array))
		if !ok {
			return nil
		}
		length := source.Size / (all.Size / shape[axis])
		target := all.Band(axis, at, length)
		if newAxis {
			target.Form = new(eager.MakeForm(all.Type, source.Shape, slices.Delete(slices.Clone(all.Strides), axis, axis+1)))
		}
		in.engine.Fill(&target, &source)
		at += length
	}
	if !ok {
		return nil
	}
	for _, v := range items {
		in.consume(v)
	}
	return in.inBuffer(all)
}

// stackAtOnce is vstack, or else hstack, for a few arrays with equally many axes.
func (in *interpreter) stackAtOnce(arrays Value, vertical bool) *array {
	const most = 16
	items, _ := sequence(arrays)
	if len(items) == 0 || len(items) > most || numericArray(items[0]) == nil || items[0].(*array).form.Size > maxFew {
		return nil
	}
	isVector := len(items[0].(*array).shape()) == 1
	return in.joinAtOnce(shortArgs{arrays, bit(!vertical && !isVector)}, vertical && isVector)
}

// rollAtOnce is roll along some axes, by one shift for each.
func (in *interpreter) rollAtOnce(args shortArgs) *array {
	a, by, along := numericArray(args[0]), asTuple(args[1]), asTuple(args[2])
	if a == nil || a.form.Size > in.large || len(by) != len(along) || isUnordered(a) && len(a.shape()) > 1 {
		return nil
	}
	shifts := make([]int, len(a.shape()))
	for i := range by {
		shift, isWhole := plainIndex(by[i])
		axis, end, ok := reducedAxes(along[i], len(shifts))
		if !isWhole || !ok || end != axis+1 {
			return nil
		}
		length := a.shape()[axis]
		shifts[axis] = (shifts[axis] + shift%length + length) % length
	}
	source, ok := in.stored(a)
	if !ok {
		return nil
	}
	return in.deferring(eager.Roll(source, shifts))
}
