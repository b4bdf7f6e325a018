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
	return eager.Array{Form: form, Buffer: &eager.Buffer{Data: eager.Bytes(form.Bytes())}}, true
}

// joinAtOnce is concatenate, or with a new axis stack, for arrays of one type.
func (in *interpreter) joinAtOnce(args shortArgs, newAxis bool) *array {
	items, _ := sequence(args[0])
	if len(items) == 0 || numericArray(items[0]) == nil {
		return nil
	}
	first := items[0].(*array)
	shape := slices.Clone(first.shape())
	axis, end, ok := reducedAxes(args[1], len(shape)+toBit(newAxis))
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
		if !slices.Equal(own[:axis], shape[:axis]) || !slices.Equal(own[axis+toBit(!newAxis):], shape[axis+1:]) {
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

func toBit(b bool) int {
	n, _ := toInt(b)
	return n
}

// rollAtOnce is roll along one axis.
func (in *interpreter) rollAtOnce(args shortArgs) *array {
	a := numericArray(args[0])
	shift, isWhole := plainIndex(args[1])
	if a == nil || !isWhole || isUnordered(a) && len(a.shape()) > 1 {
		return nil
	}
	axis, end, ok := reducedAxes(args[2], len(a.shape()))
	if !ok || end != axis+1 || a.form.Size > in.small {
		return nil
	}
	source, ok := in.stored(a)
	if !ok {
		return nil
	}
	all, ok := in.newBuffer(source.Type, source.Shape)
	if !ok {
		return nil
	}
	length := all.Shape[axis]
	shift = (shift%length + length) % length
	for _, move := range [][3]int{{shift, 0, length - shift}, {0, length - shift, shift}} {
		to, from := all.Band(axis, move[0], move[2]), source.Band(axis, move[1], move[2])
		in.engine.Fill(&to, &from)
	}
	in.worked(&source, source.Size)
	return in.inBuffer(all)
}
