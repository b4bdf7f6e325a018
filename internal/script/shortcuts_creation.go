package script

import (
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/layout"
)

// The short cuts that make small arrays, as the right side of a differential equation or a filter's step does in every turn.

// numbersAtOnce is np.array of a few float64s and int64s, or of equally long rows of those.
func (in *interpreter) numbersAtOnce(items []Value) *array {
	const most = 64
	var room [most]Value
	shape, numbers := layout.Shape{len(items)}, items
	if len(items) > 0 && isList(items[0]) {
		first, _ := sequence(items[0])
		shape, numbers = append(shape, len(first)), room[:0]
		for _, item := range items {
			row, _ := sequence(item)
			if len(row) != len(first) || len(numbers)+len(row) > most {
				return nil
			}
			numbers = append(numbers, row...)
		}
	}
	t := eager.Int64
	for _, v := range numbers[:min(len(numbers), most)] {
		switch kindOf(v) {
		case weakFloat, eager.Float64.Code:
			t = eager.Float64
		case weakInt, eager.Int64.Code:
		default:
			return nil
		}
	}
	var words [most]int
	if len(numbers) == 0 || len(numbers) > most {
		return nil
	}
	for i, v := range numbers {
		bits, ok := wordOf(v, t)
		if !ok {
			return nil
		}
		words[i] = int(bits)
	}
	if !in.roomFor(8 * len(numbers)) {
		return nil
	}
	return in.arrayOf(in.denseForm(t, shape), eager.BytesOf(words[:len(numbers)]))
}

// filledAtOnce is full, for a few real numbers. The type is for a typeName that is None.
func (in *interpreter) filledAtOnce(size, fill, typeName Value, t *eager.Type) *array {
	var shape layout.Shape
	for _, length := range asTuple(size) {
		n, ok := plainIndex(length)
		if !ok || n <= 0 || n > maxFew || len(shape) == 3 {
			return nil
		}
		shape = append(shape, n)
	}
	if len(shape) == 0 || shape.Size() > maxFew || in.element != (dtype.DType{}) {
		return nil
	}
	t = eager.TypeOf(in.dtype(typeName, t.DType))
	bits, ok := wordOf(fill, t)
	if !ok {
		return nil
	}
	result, ok := in.newBuffer(t, shape)
	if !ok {
		return nil
	}
	eager.Repeat(result.Buffer.Data, t.Size, bits)
	return in.inBuffer(result)
}

// filling returns the short cut of zeros or ones, or with like set that of its kin for another array.
func filling(fill int, like bool) func(*interpreter, shortArgs) *array {
	return func(in *interpreter, args shortArgs) *array {
		if !like {
			return in.filledAtOnce(args[0], fill, args[1], eager.Float64)
		}
		if a := numericArray(args[0]); a != nil && (len(a.shape()) == 1 || !isUnordered(a)) {
			return in.filledAtOnce(integers(a.shape()), fill, args[1], a.form.Type)
		}
		return nil
	}
}

func (in *interpreter) fullAtOnce(args shortArgs) *array {
	switch kindOf(args[1]) {
	case weakFloat:
		return in.filledAtOnce(args[0], args[1], args[2], eager.Float64)
	case weakInt:
		return in.filledAtOnce(args[0], args[1], args[2], eager.Int64)
	}
	return nil
}

// appendAtOnce adds a float64, or a few, to a few more.
func (in *interpreter) appendAtOnce(args shortArgs) *array {
	first := fewElements[float64](in, args[0], eager.Float64)
	if first == nil {
		return nil
	}
	more := fewElements[float64](in, args[1], eager.Float64)
	if bits, ok := wordOf(args[1], eager.Float64); ok {
		more = []float64{math.Float64frombits(bits)}
	}
	if more == nil {
		return nil
	}
	return fewResult(in, eager.Float64, slices.Concat(first, more), len(first)+len(more))
}
