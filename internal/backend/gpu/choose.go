package gpu

import (
	"math"
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// What the parts of a copy cost, where a plain copy of one byte costs 1. The
// weights were fitted to timings of the tiles of 550 layouts on an H200.
const (
	byteCost        = 0.8   // for each byte of the array, however often tiles overlap on it
	readCost        = 0.097 // for each byte of the sectors that a tile reads from
	lineCost        = 0.036 // and of the lines
	writeCost       = 0.07  // for each byte of the sectors that it writes to
	sourceRowCost   = 2.1
	targetRowCost   = 4
	splitSectorCost = 21 // and more for a row that shares a sector with another tile's writes
	splitVectorCost = 26 // or a vector

	loadCost      = 2.3  // for finding and loading a vector
	storeCost     = 0.74 // for finding and storing one
	rowAxisShare  = 0.3  // those are dearer by this share for each axis that the rows are spread over
	wordCost      = 0.33 // for each word that is gathered into a vector
	axisCost      = 0.16 // and more for each axis of a target row after the first, unless a memo has its place
	endVectorCost = 19   // for the end of a row, if it is gathered as a vector
	endWordCost   = 4    // and else for each of its words
	itemCost      = 5.5
	groupCost     = 250

	// The larger a tile is, the fewer run at once: this size would double its cost.
	crowdingSize = 1400 * units.KiB
)

// The kernel keeps a place in 16 bits. A tile that is loaded through registers gains nothing beyond the lesser size.
const largestTile, largestSyncTile = 64 * units.KiB, 46 * units.KiB

// cost estimates the time of the whole copy with a tile. Memory and arithmetic overlap, but not quite.
func (p *problem) cost(t *tile) float64 {
	tiles := p.tiles(t)
	memory := byteCost*float64(p.Bytes()) + tiles*p.memoryCost(t)
	arithmetic := tiles * p.arithmeticCost(t)
	both := math.Sqrt(math.Hypot(memory*memory, arithmetic*arithmetic))
	return both * (1 + float64(t.room(p.Width))/crowdingSize)
}

// tiles returns how many there are of a tile.
func (p *problem) tiles(t *tile) float64 {
	tiles := 1.0
	for axis := range p.Dims {
		tiles *= float64(p.count(t, axis))
	}
	return tiles
}

// endShare returns the share of tiles that write the heads of their rows, which is also the share that write the tails.
func (p *problem) endShare(t *tile) float64 {
	if t.halo < 0 {
		return 1
	}
	return 1 / float64(p.count(t, t.halo))
}

func (p *problem) memoryCost(t *tile) float64 {
	read := sourceRowCost + readCost*float64(t.src.span(sector)) + lineCost*float64(t.src.span(line))
	write := targetRowCost + writeCost*float64(t.dst.span(sector))
	switch {
	case t.unit == sector:
		write += splitSectorCost * p.endShare(t)
	case t.dst.splits(sector):
		write += splitSectorCost
	}
	if t.dst.splits(vector) {
		write += splitVectorCost * p.endShare(t)
	}
	return read*float64(t.src.rows) + write*float64(t.dst.rows)
}

func (p *problem) arithmeticCost(t *tile) float64 {
	items, words := t.groupSize(p.Width), float64(vector/p.Width)
	loads, stores := float64(t.src.rows*t.src.vectors()), float64(layout.RoundUp(t.dst.rows*t.wholeVectors(), items))
	finding := loads*loadCost*(1+rowAxisShare*float64(t.src.axes)) + stores*storeCost*(1+rowAxisShare*float64(t.dst.axes))

	walk := words * axisCost * float64(max(t.dst.dims-1, 0))
	walks := stores
	if period := int(t.memo(p.Width).Period.Each); period > 0 {
		walks = float64(layout.RoundUp(period, warp))
	}
	gathering := stores*words*wordCost + walks*walk

	ends := endWordCost * float64(t.dst.rows*t.endBytes()/p.Width)
	// This is the kernel's test for writing ends by vector.
	if ends > 0 && p.Width < 4 && t.unit == vector && t.dst.bytes >= vector {
		ends = (endVectorCost + words*wordCost + walk) * float64(layout.RoundUp(2*t.dst.rows, warp))
	}
	return finding + gathering + ends*min(2*p.endShare(t), 1) + itemCost*float64(items) + groupCost
}

// choose returns the cheapest tile that fits the device.
func (p *problem) choose(limits Limits) *tile {
	var best *tile
	least := math.Inf(1)
	largest := largestSyncTile
	if limits.AsyncLoads {
		largest = largestTile
	}
	for _, t := range p.candidates(min(largest, limits.LocalBytes)) {
		if cost := p.cost(t); cost < least {
			best, least = t, cost
		}
	}
	return best
}

// candidates returns the tiles worth pricing. Each is the union of a run of
// the source and a run of the target, so that it has long rows on both sides.
func (p *problem) candidates(localBytes int) []*tile {
	words := localBytes / p.Width
	if p.Bytes() <= localBytes/4 {
		whole := make([]int, len(p.Dims))
		for axis, d := range p.Dims {
			whole[axis] = d.N
		}
		if t := p.measure(whole, 0); t.fits(p.Width, localBytes) {
			return []*tile{t}
		}
	}
	var tiles []*tile
	targets := p.runs(p.byTarget, words)
	for _, source := range p.runs(p.bySource, words) {
		var previous []int
		for _, target := range targets {
			step := make([]int, len(source))
			for axis := range step {
				step[axis] = max(source[axis], target[axis])
			}
			if layout.Shape(step).Size() > words || slices.Equal(step, previous) {
				continue
			}
			previous = step
			t := p.measure(step, 0)
			if !t.fits(p.Width, localBytes) {
				continue
			}
			tiles = append(tiles, t)
			for _, unit := range []int{vector, sector} {
				if !t.dst.splits(unit) {
					continue
				}
				if wider := p.measure(step, unit); wider.halo >= 0 && wider.fits(p.Width, localBytes) {
					tiles = append(tiles, wider)
				}
			}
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
