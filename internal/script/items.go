package script

import (
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

func (in *interpreter) subscript(v, index Value) Value {
	switch v := in.loaded(v).(type) {
	case *array:
		return in.index(v, index)
	case indexable:
		return v.item(in, index)
	case *archive:
		return in.member(v, text(index))
	case string:
		in.allocate(len(v), 4)
		return string(pick(in, v, []rune(v), index))
	case span:
		if _, isSlice := index.(slice); !isSlice {
			return in.itemAt(v, in.position(v, v.count, index))
		}
		part := must(ops.ViewOf(layout.Shape{v.count}, in.key(index)))
		return span{v.start + part.Start[0]*v.step, v.step * part.Axes[0].Step, part.Axes[0].Len}
	}
	items, ok := sequence(v)
	if !ok {
		fail("%s cannot be indexed", describe(v))
	}
	picked := pick(in, v, items, index)
	if _, isSlice := index.(slice); !isSlice {
		return picked[0]
	}
	return sameKind(v, picked)
}

// pick returns those items of a sequence that an integer or a slice selects.
func pick[T any](in *interpreter, of Value, items []T, index Value) []T {
	if _, isSlice := index.(slice); !isSlice {
		return items[in.position(of, len(items), index):][:1]
	}
	v := must(ops.ViewOf(layout.Shape{len(items)}, in.key(index)))
	in.allocate(v.Axes[0].Len, itemBytes)
	picked := make([]T, v.Axes[0].Len)
	for i := range picked {
		picked[i] = items[v.Start[0]+i*v.Axes[0].Step]
	}
	return picked
}

// position returns the place in a sequence that an integer stands for.
func (in *interpreter) position(of Value, length int, index Value) int {
	i := in.int(index)
	if i < -length || i >= length {
		fail("index %d is out of range for %s of length %d", i, describe(of), length)
	}
	return (i + length) % length
}

// setItem is target[index] = value.
func (in *interpreter) setItem(target, index, value Value) {
	switch own := in.loaded(target).(type) {
	case *array:
		in.setArrayItem(own, index, value)
	case *list:
		if _, isSlice := index.(slice); isSlice {
			fail("assigning to a slice of a list is not supported")
		}
		in.allocate(1, numberBytes)
		own.items[in.position(own, len(own.items), index)] = value
	case itemSetter:
		own.setItem(in, index, value)
	default:
		fail("%s cannot be changed", describe(target))
	}
}
