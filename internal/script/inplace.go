package script

import (
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
)

// augmentArray is "a op= value" for an array that is not a scalar.
func (in *interpreter) augmentArray(a *array, op string, value Value) {
	if _, isObjects := value.(*objects); isObjects {
		raise(typeError, "%s= gives objects, which cannot be stored in place in %v", op, a.dtype())
	} else if w, ok := value.(wrapper); ok {
		value = w.plain(in)
	}
	result := in.array(in.binary(op, a, value))
	if !fitsExactly(result, a) {
		checkInPlace(op, a, result)
	}
	checkWritable(a)
	if !in.assignAtOnce(a, result) {
		in.write(a, result.content())
	}
}

// fitsExactly reports whether a value is an array with the shape and the numeric dtype of another.
func fitsExactly(v Value, target *array) bool {
	a, ok := v.(*array)
	return ok && !target.scalar && a.form.Type == target.form.Type && slices.Equal(a.shape(), target.shape())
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

func checkInPlace(op string, target, result *array) {
	if !slices.Equal(result.shape(), target.shape()) {
		raise(valueError, "%s= gives shape %v, which does not fit in place in %v", op, result.shape(), target.shape())
	}
	if !dtype.SameKind(result.dtype(), target.dtype()) {
		const words = "Cannot cast ufunc '%s' output from %s to %s with casting rule 'same_kind'"
		name := "matmul"
		if op != "@" {
			name = expr.Operator(op, 2).Name
		}
		err := fmt.Errorf("%s= gives %v, which cannot be stored in place in %v", op, result.dtype(), target.dtype())
		err = errs.WithHint(err, "write a = a %s b for a new array", op)
		raiseAs(typeError, fmt.Sprintf(words, name, dtypeText(result.dtype(), true), dtypeText(target.dtype(), true)), err)
	}
}
