package ops

import (
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// isComposite reports whether elements of type t are made of parts, which recast rearranges.
func isComposite(t dtype.DType) bool {
	return t.IsRecord() || t.IsString()
}

// recast returns the bytes, on one more axis, of a converted to a type.
func recast(a graph.Array, to dtype.DType) (graph.Array, error) {
	from, shape := a.DType(), a.Shape()
	blank := func(size int) graph.Array {
		zeros, _ := graph.Zeros(slices.Concat(shape, layout.Shape{size}), dtype.Uint8) // no larger than the result
		return zeros
	}
	switch {
	case len(shape) >= layout.MaxAxes:
		return nil, fmt.Errorf("an array of %d axes cannot be cast from %v to %v", len(shape), from, to)
	case from == to || !isComposite(to) || !isComposite(from) || from.IsRecord() != to.IsRecord():
		a, err := AsType(a, to)
		if err != nil {
			return nil, err
		}
		return within(stored(a), 0, dtype.Uint8, layout.Shape{to.Size}), nil
	case from.Kind != to.Kind:
		a, err := transcode(a)
		if err != nil {
			return nil, err
		}
		return recast(a, to)
	case !to.IsRecord():
		from.BigEndian = to.BigEndian
		a, _ = AsType(a, from) // only the byte order changes
		common := min(from.Size, to.Size)
		return joinBytes([]graph.Array{within(stored(a), 0, dtype.Uint8, layout.Shape{common}), blank(to.Size - common)}, len(shape), shape, to.Size), nil
	}
	// As in NumPy, fields are matched by position.
	have, want := from.RecordFields(), to.RecordFields()
	if !slices.EqualFunc(have, want, func(f, g dtype.Field) bool { return slices.Equal(f.Shape, g.Shape) }) {
		return nil, fmt.Errorf("cannot cast %v to %v: their fields do not match", from, to)
	}
	var parts []graph.Array
	records, end := stored(a), 0
	for i, f := range want {
		var values graph.Array = within(records, have[i].Offset, dtype.Uint8, layout.Shape{f.Size()})
		if have[i].Type != f.Type {
			converted, err := recast(within(records, have[i].Offset, have[i].Type, layout.Shape{f.Count()}), f.Type)
			if err != nil {
				return nil, fmt.Errorf("field %.60q: %w", f.Name, err)
			}
			values, _ = Reshape(converted, slices.Concat(shape, layout.Shape{f.Size()})) // of the same size
		}
		parts, end = append(parts, blank(f.Offset-end), values), f.Offset+f.Size()
	}
	return joinBytes(append(parts, blank(to.Size-end)), len(shape), shape, to.Size), nil
}

// SwapFields returns records of type t, which are those of a with the bytes of some words reversed.
func SwapFields(a graph.Array, t dtype.DType, words []dtype.Word) graph.Array {
	bytes, last := within(stored(a), 0, dtype.Uint8, layout.Shape{t.Size}), len(a.Shape())
	var parts []graph.Array
	end := 0
	for _, w := range words {
		word := band(bytes, last, w.Offset, w.Size)
		parts = append(parts, band(bytes, last, end, w.Offset-end), word.View(Flipped(word.Shape(), last)))
		end = w.Offset + w.Size
	}
	swapped := joinBytes(append(parts, band(bytes, last, end, t.Size-end)), last, a.Shape(), t.Size)
	return graph.Dense(&graph.Temp{Of: swapped, Label: "the records in native byte order"}, t, a.Shape())
}

// joinBytes joins arrays of bytes into the elements, of some size, of an array of some shape.
func joinBytes(parts []graph.Array, axis int, shape layout.Shape, size int) graph.Array {
	parts = slices.DeleteFunc(parts, func(part graph.Array) bool { return graph.Bytes(part) == 0 })
	return graph.Join(parts, axis, dtype.Uint8, slices.Concat(shape, layout.Shape{size}))
}

// fromBytes returns the elements whose bytes lie along the last axis of an array.
func fromBytes(bytes graph.Array, t dtype.DType) graph.Array {
	shape := bytes.Shape()
	return graph.Dense(graph.Materialise(bytes, "the converted elements").Data, t, shape[:len(shape)-1])
}
