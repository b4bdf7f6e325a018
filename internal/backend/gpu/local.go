package gpu

import "gpuarr/internal/layout"

// layOut places the source's rows in local memory, one after the other.
func (t *tile) layOut() {
	congruent := func(least, stride int) int { return least + (stride-least)&(vector-1) }
	t.local, t.localBytes = make([]int, len(t.Dims)), t.src.span(vector)
	for rank, axis := range t.bySource {
		stride := layout.Abs(t.Dims[axis].Src)
		if rank >= t.src.dims && t.extent[axis] > 1 {
			stride = congruent(t.localBytes, stride)
			t.localBytes += (t.extent[axis] - 1) * stride
		}
		t.local[axis] = stride
		if t.Dims[axis].Src < 0 {
			t.local[axis] = -stride
		}
	}
	// A tile starts anywhere along a compound axis, so there must be room for the most steps along each part.
	least, span, length := t.localBytes, 0, 1
	for _, part := range t.parts {
		stride := congruent(max(least, span), part.Src)
		t.localParts = append(t.localParts, stride)
		t.localBytes += layout.CeilDiv(t.extent[t.compound]-1, length) * (stride - span)
		span, length = stride*part.N, length*part.N
	}
	t.localBytes = layout.RoundUp(t.localBytes+vector-min(t.src.align, vector), line)
}

// stretch is a tile's extent along an axis, with its strides in global and in local memory.
type stretch struct{ n, global, local int }

// sourceRows lists the axes that the source's rows are spread over.
func (t *tile) sourceRows() (axes []stretch) {
	for _, axis := range t.bySource[t.src.dims:] {
		if n := t.extent[axis]; n > 1 {
			axes = append(axes, stretch{n, layout.Abs(t.Dims[axis].Src), layout.Abs(t.local[axis])})
		}
	}
	for i, part := range t.parts {
		axes = append(axes, stretch{part.N, part.Src, t.localParts[i]})
	}
	return axes
}

// targetAxes lists those of some axes that the tile is not flat along, with a compound's parts in its place.
func (t *tile) targetAxes(among []int) (axes []stretch) {
	for _, axis := range among {
		if axis == t.compound {
			for i, part := range t.parts {
				axes = append(axes, stretch{part.N, part.Dst, t.localParts[i]})
			}
		} else if n := t.extent[axis]; n > 1 {
			axes = append(axes, stretch{n, t.Dims[axis].Dst, t.local[axis]})
		}
	}
	return axes
}

// findColumns lists the axes that make up a target row. Those that also follow on each other in local memory are one.
func (t *tile) findColumns() (axes []stretch) {
	for _, s := range t.targetAxes(t.byTarget[:t.dst.dims]) {
		if last := len(axes) - 1; last >= 0 && s.local == axes[last].n*axes[last].local {
			axes[last].n *= s.n
		} else {
			axes = append(axes, s)
		}
	}
	return axes
}

// A longer period takes too much local memory, and too long to list.
const longestPeriod = 416

// shapeMemo returns the shape of a tile's memo, which is zero if it has none.
func (t *tile) shapeMemo() memoShape {
	axes, period := t.columns, 1
	if t.Width >= 4 || len(axes) < 2 {
		return memoShape{}
	}
	for _, a := range axes[:len(axes)-1] {
		period *= a.n
	}
	period = min(period, t.dst.bytes/t.Width)
	if period > longestPeriod {
		return memoShape{}
	}
	return memoShape{Period: slotsOf(period), Jump: int32(axes[len(axes)-1].local), Plane: uint32(period + period*t.Width/vector)}
}

// room returns all the local memory that a group needs.
func (t *tile) room() int {
	return t.localBytes + originBytes + int(t.memo.Plane)*2*vector/t.Width
}
