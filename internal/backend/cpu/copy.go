package cpu

import (
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// copy picks a routine from the layout. In order of preference: one memmove; a
// transposition, where each side has a contiguous run of a vector or more; a
// byte shuffle, where a vector of the target comes from few places; and element by element.
func (s simd) copy(dst, src []byte, m layout.Move) {
	if len(m.Dims) == 0 {
		copy(dst[m.Dst:][:m.Width], src[m.Src:])
	} else if t, ok := planTransposition(m); ok {
		t.run(s, dst, src)
	} else if p, ok := planShuffle(m); ok {
		p.run(s, dst, src)
	} else {
		copyBlocks(dst, src, m.Dims, m.Dst, m.Src, m.Width, m.Bytes())
	}
}

// each calls visit with the offsets of every index of dims, the first axis fastest.
func each(dims []layout.Dim, dst, src int, visit func(dst, src int)) {
	if len(dims) == 0 {
		visit(dst, src)
		return
	}
	d := dims[len(dims)-1]
	for i := range d.N {
		each(dims[:len(dims)-1], dst+i*d.Dst, src+i*d.Src, visit)
	}
}

// axisToCut returns the axis whose halving leaves the longest runs on both sides.
func axisToCut(dims []layout.Dim) int {
	best, longest := 0, -1
	for i, d := range dims {
		if reach := d.N * min(d.Dst, layout.Abs(d.Src)); d.N > 1 && reach >= longest {
			best, longest = i, reach
		}
	}
	return best
}

// halves cuts a large move in two.
func halves(m layout.Move) [2]layout.Move {
	first, second := m, m
	if len(m.Dims) == 0 {
		first.Width /= 2
		second.Width, second.Dst, second.Src = m.Width-first.Width, m.Dst+first.Width, m.Src+first.Width
		return [2]layout.Move{first, second}
	}
	axis := axisToCut(m.Dims)
	d := m.Dims[axis]
	resized := func(n int) []layout.Dim {
		dims := slices.Clone(m.Dims)
		dims[axis].N = n
		if n == 1 {
			return slices.Delete(dims, axis, axis+1)
		}
		return dims
	}
	first.Dims, second.Dims = resized(d.N/2), resized(d.N-d.N/2)
	second.Dst, second.Src = m.Dst+d.N/2*d.Dst, m.Src+d.N/2*d.Src
	return [2]layout.Move{first, second}
}

// blockBytes of source and as much of target fit the first-level cache together.
const blockBytes = 16 * units.KiB

// copyBlocks copies any layout, halving it until a block fits the cache. It changes dims, and restores them before it returns.
func copyBlocks(dst, src []byte, dims []layout.Dim, to, from, width, bytes int) {
	if bytes > max(blockBytes, 8*width) {
		d := &dims[axisToCut(dims)]
		n := d.N
		d.N = n / 2
		copyBlocks(dst, src, dims, to, from, width, bytes/n*d.N)
		d.N = n - n/2
		copyBlocks(dst, src, dims, to+n/2*d.Dst, from+n/2*d.Src, width, bytes/n*d.N)
		d.N = n
		return
	}
	// The inner loop runs along the target, unless that is too short to pay for starting it.
	axis := 0
	for i, d := range dims {
		if dims[axis].N < 8 && d.N > dims[axis].N {
			axis = i
		}
	}
	line := dims[axis]
	if line.N <= maxListed/2 && width < maxPiece && bytes >= 2*maxListed*width {
		copyListed(dst, src, dims, to, from, width)
		return
	}
	dims[axis].N = 1
	each(dims, to, from, func(to, from int) { copyLine(dst, src, to, from, width, line) })
	dims[axis] = line
}
