package gpu

import (
	"slices"

	"gpuarr/internal/layout"
)

// candidates returns the tiles worth pricing. Each is the union of a run of
// the source and a run of the target, so that it has long rows on both sides.
func (p *problem) candidates(localBytes int) (tiles []*tile) {
	words := min(localBytes, largestTile) / p.Width
	if p.Bytes() <= localBytes/4 {
		if t := p.measure(p.shape(), vector); t.fits(localBytes) {
			return []*tile{t}
		}
	}
	targets := p.runs(p.byTarget, words)
	unions := make([][]int, len(targets)) // of each with the previous run of the source
	for _, source := range p.runs(p.bySource, words) {
		for i, target := range targets {
			step := make([]int, len(source))
			for axis := range step {
				step[axis] = max(source[axis], target[axis])
			}
			if layout.Shape(step).Size() > words {
				break
			}
			if !slices.Equal(step, unions[i]) && (i == 0 || !slices.Equal(step, unions[i-1])) {
				tiles = append(tiles, p.variants(step, localBytes)...)
			}
			unions[i] = step
		}
		tiles = append(tiles, p.compoundTiles(source, words, localBytes)...)
	}
	return tiles
}

// compoundTiles returns the tiles of a run of the source whose target rows are cut along a compound axis.
func (p *problem) compoundTiles(source []int, words, localBytes int) (tiles []*tile) {
	step := slices.Clone(source)
	for first, d := range p.Dims {
		room := words / layout.Shape(step).Size()
		if room < 2 || d.Dst != p.Width*layout.Shape(step[:first]).Size() {
			break
		}
		if end := p.compoundEnd(first, source); end > first+1 && (first == 0 || source[first-1] > 1) {
			fused := p.fuse(first, end)
			for _, length := range cuts(fused.Dims[first].N, min(room, fused.Dims[first].N-1)) {
				tiles = append(tiles, fused.variants(slices.Concat(step[:first], []int{length}, step[end:]), localBytes)...)
			}
		}
		step[first] = d.N
	}
	return tiles
}

// variants returns the tiles that advance by some steps and fit: as it is, and so that it writes whole sectors.
func (p *problem) variants(step []int, localBytes int) []*tile {
	t := p.measure(step, vector)
	if !t.fits(localBytes) {
		return nil
	}
	tiles := []*tile{t}
	if t.dst.splits(sector) && t.dst.bytes >= 2*sector {
		if wider := p.measure(step, sector); wider.fits(localBytes) {
			tiles = append(tiles, wider)
		}
	}
	return tiles
}

// runs lists blocks of at most the given number of words that are whole
// along the first axes of order, cut along the next, and flat along the rest.
func (p *problem) runs(order []int, words int) [][]int {
	block := slices.Repeat([]int{1}, len(order))
	list := [][]int{slices.Clone(block)}
	for _, axis := range order {
		n := p.Dims[axis].N
		for _, length := range cuts(n, words) {
			block[axis] = length
			list = append(list, slices.Clone(block))
		}
		if n > words {
			break
		}
		words /= n
	}
	return list
}

// cuts lists lengths, from 2 to limit, to cut an axis of length n into: round
// numbers, which keep rows aligned, and even shares, which leave little overlap.
func cuts(n, limit int) []int {
	var lengths []int
	for power := 2; power < 2*n && power <= limit; power *= 2 {
		for _, round := range []int{power, power + power/4, power + power/2, power + 3*power/4} {
			lengths = append(lengths, min(round, n))
			if shares := layout.CeilDiv(n, round); shares < 16 {
				lengths = append(lengths, layout.CeilDiv(n, shares))
			}
		}
	}
	slices.Sort(lengths)
	return slices.DeleteFunc(slices.Compact(lengths), func(length int) bool { return length < 2 || length > limit })
}
