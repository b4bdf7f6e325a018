package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
)

// augmentArray is "a op= value" for an array that is not a scalar.
func (in *interpreter) augmentArray(a *array, op string, value Value) {
	in.write(a, inPlace(op, a, in.content(in.binary(op, a, value))))
}

// augmentItem is "a[index] op= value".
func (in *interpreter) augmentItem(a *array, index Value, op string, old, value Value) {
	part, ok := old.(*array)
	if !ok || part.scalar {
		in.setArrayItem(a, index, in.binary(op, old, value))
		return
	}
	in.augmentArray(part, op, value)
	if part.memory != a.memory { // else it is a view, so a has changed already
		in.setArrayItem(a, index, part)
	}
}

func inPlace(op string, target *array, result graph.Array) graph.Array {
	if !slices.Equal(result.Shape(), target.shape()) {
		fail("%s= gives shape %v, which does not fit in place in %v", op, result.Shape(), target.shape())
	}
	if !dtype.SameKind(result.DType(), target.dtype()) {
		failWithHint("write a = a "+op+" b for a new array", "%s= gives %v, which cannot be stored in place in %v", op, result.DType(), target.dtype())
	}
	return result
}
