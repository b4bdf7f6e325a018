package sorting

import (
	"math"
	"slices"

	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// A sample has one element for each so many of a row, up to some number.
const minBracketed, sampleStep, maxSample = 1 << 17, 32, 1 << 16

// bracket partitions rows at the places from first to last. A sample gives two keys that most likely enclose
// those that belong there. Each row is grouped into the elements below, between and above them, and the middle is sorted.
type bracket struct{ first, last int }

// The groups, in their order.
const (
	below = iota
	between
	above
)

// partition gives its result in three bands of columns.
func (b bracket) partition(a graph.Array, indices bool, read ops.Reader) ([]graph.Array, error) {
	groups := graph.Share(b.groups(a))
	start, stop, err := b.band(groups, read)
	if err != nil {
		return nil, err
	}
	grouping := request{keys: groups, payload: a}
	if indices {
		grouping = request{keys: groups, indices: true}
	}
	grouped := graph.Share(grouping.result())
	middle := ops.Band(grouped, 1, start, stop-start)
	var keys []graph.Array
	if indices {
		keys, _ = Keys(graph.Share(ops.TakeFromRows(a, middle))) // numbers have them
	}
	sorted, err := Sort(middle, 1, keys)
	return []graph.Array{ops.Band(grouped, 1, 0, start), sorted, ops.Band(grouped, 1, stop, a.Shape()[1]-stop)}, err
}

// groups returns the group of each element, as a uint8.
func (b bracket) groups(a graph.Array) graph.Array {
	length := a.Shape()[1]
	step := max(sampleStep, length/maxSample) | 1 // odd, so that no period of a power of two skews the sample
	count, spaced := length/step, layout.Whole(a.Shape())
	spaced.Axes[1].Step, spaced.Axes[1].Len = step, count
	leading := leadingKey(a)
	sample := graph.Share(request{keys: leading.View(spaced)}.result())
	// The rank that a place has in the sample varies by up to half of the square root.
	margin := int(2.5 * math.Sqrt(float64(count)))
	low := ops.Band(sample, 1, max(b.first/step-margin, 0), 1)
	high := ops.Band(sample, 1, min(b.last/step+margin, count-1), 1)
	return ops.Elementwise(func(x []expr.Value) expr.Value {
		key, group := x[0].Re, func(g uint64) *expr.Term { return expr.Bits(expr.U8, g) }
		return expr.Real(key.Lt(x[1].Re).Choose(group(below), x[2].Re.Lt(key).Choose(group(above), group(between))))
	}, leading, low, high)
}

// band returns the columns to sort once the rows are grouped. They span the middle group of every row, and any other that has a wanted place.
func (b bracket) band(groups graph.Array, read ops.Reader) (start, stop int, err error) {
	before := func(group int) graph.Array {
		return ops.CountNonzero(ops.Call("less", groups, graph.Int(group)), []int{1})
	}
	counts, err := read(before(between), before(above))
	if err != nil {
		return 0, 0, err
	}
	starts, stops := expr.Elements[int](counts[0]), expr.Elements[int](counts[1])
	start, stop = slices.Min(starts), slices.Max(stops)
	if slices.Max(starts) > b.first {
		start = 0
	}
	if slices.Min(stops) <= b.last {
		stop = groups.Shape()[1]
	}
	return start, stop, nil
}
