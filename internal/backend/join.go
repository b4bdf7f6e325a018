package backend

import (
	"iter"
	"slices"
	"time"

	"gpuarr/internal/layout"
)

// Joiner is the part of a Backend that joins arrays.
type Joiner interface {
	// Join copies some parts, as Copy does, into consecutive bands of dst along an axis, which they fill.
	Join(dst View, axis int, parts []View) error

	// TimeJoin is to Join as TimeCopy is to Copy.
	TimeJoin(dst View, axis int, parts []View, repeats int) (time.Duration, error)
}

// Bands pairs the band of dst that each part of a join fills with that part.
func Bands(dst View, axis int, parts []View) iter.Seq2[View, View] {
	return func(yield func(band, part View) bool) {
		start := make([]int, len(dst.Shape))
		for _, part := range parts {
			shape := slices.Clone(dst.Shape)
			shape[axis] = part.Shape[axis]
			if !yield(dst.Part(layout.Box(start, shape)), part) {
				return
			}
			start[axis] += shape[axis]
		}
	}
}
