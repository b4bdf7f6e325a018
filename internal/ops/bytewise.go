package ops

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// Bytewise returns an array that is fused with one more axis, along the bytes of
// each element, so that a tile can hold part of one. It returns nil if the array computes.
func Bytewise(a Array) Array {
	width := a.DType().Size
	shape := slices.Concat(a.Shape(), layout.Shape{width})
	all := func(arrays ...Array) ([]Array, bool) {
		parts := make([]Array, len(arrays))
		for i, part := range arrays {
			parts[i] = Bytewise(part)
		}
		return parts, !slices.Contains(parts, nil)
	}
	switch a := a.(type) {
	case *Source:
		l := layout.Layout{Shape: shape, Strides: append(slices.Clip(a.Layout.Strides), 1), Offset: a.Layout.Offset, Width: 1}
		return &Source{Data: a.Data, Type: dtype.Uint8, Layout: l}
	case *Concat:
		if parts, ok := all(a.Parts...); ok {
			return join(parts, a.Axis, dtype.Uint8, shape)
		}
	case *Overlay:
		if parts, ok := all(a.Base, a.Value); ok {
			bytes := layout.Axis{From: len(shape) - 1, Step: 1, Len: width}
			region := layout.View{Start: append(slices.Clip(a.Region.Start), 0), Axes: append(slices.Clip(a.Region.Axes), bytes)}
			return &Overlay{Base: parts[0], Region: region, Value: parts[1]}
		}
	case *Gather:
		g, offsets := *a, layout.Whole(a.Offsets.Shape())
		offsets.Axes = append(offsets.Axes, layout.Axis{From: layout.NewAxis, Len: 1})
		g.From, g.Offsets = Bytewise(a.From).(*Source), a.Offsets.View(offsets)
		return &g
	}
	return nil
}
