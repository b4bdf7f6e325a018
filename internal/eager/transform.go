package eager

import (
	"math/bits"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Transform sets dst to the unscaled FFT of src along an axis. Both lie in Buffers and have elements.
func (e *Engine) Transform(dst, src *Array, axis int, t backend.Transform) {
	to, from := *dst, *src
	rows := func(a Array) backend.View {
		return viewOf(a).Part(ops.Moved(a.Shape, []int{axis}, []int{len(a.Shape) - 1}))
	}
	run := func(dst, src Array) {
		if err := e.device.FFT(rows(dst), rows(src), backend.View{}, t); err != nil {
			panic(err) // a view lies outside its buffer
		}
	}
	// The threads share the longest other axis, in bands that fill the lanes of a vector.
	const band = 8
	others := slices.Clone(from.Shape)
	others[axis] = 0
	length := slices.Max(others)
	if length == 0 {
		run(to, from)
		return
	}
	shared := slices.Index(others, length)
	e.spread(TransformCost(t)*to.Size, layout.CeilDiv(length, band), func(first, end int) {
		start, count := first*band, min(end*band, length)-first*band
		run(to.Band(shared, start, count), from.Band(shared, start, count))
	})
}

// TransformCost returns the price of one element of an FFT, in additions.
func TransformCost(t backend.Transform) int { return 2 * bits.Len(uint(t.Length)) }
