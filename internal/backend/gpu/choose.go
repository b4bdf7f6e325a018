package gpu

import (
	"math"
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// What the parts of a copy cost, where a plain copy of one byte costs 1. The
// weights were fitted to timings of some 57,000 tiles of 650 layouts on an H200.
const (
	byteCost        = 0.64  // for each byte of the array, however often tiles overlap on it
	readCost        = 0.068 // for each byte of the lines that a tile reads from
	writeCost       = 0.27  // for each byte of the sectors that it writes to
	rowCost         = 2.5   // for each row that it reads or writes
	splitSectorCost = 12    // and more for a row that shares a sector with another tile's writes
	splitVectorCost = 40    // or a vector

	wordCost    = 0.33 // for each word that is gathered into a vector
	axisCost    = 0.21 // and more, for each axis of a target row after the first
	endWordCost = 4.3  // for each word that is written by itself
	itemCost    = 25
	groupCost   = 240

	// The larger a tile is, the fewer run at once: this size would double its cost.
	crowdingSize = 470 * units.KiB
)

// CUDA gives a group 48 KiB without being asked.
const largestTile = 46 * units.KiB

// cost estimates the time of the whole copy with a tile. Memory and arithmetic overlap, but not quite.
func (p *problem) cost(t *tile) float64 {
	tiles := 1.0
	for axis := range p.Dims {
		tiles *= float64(p.count(t, axis))
	}
	memory := byteCost*float64(p.Bytes()) + tiles*p.memoryCost(t)
	arithmetic := tiles * p.arithmeticCost(t)
	both := math.Sqrt(math.Hypot(memory*memory, arithmetic*arithmetic))
	return both * (1 + float64(t.localBytes)/crowdingSize)
}

// endShare returns the share of tiles that write the heads of their rows, which is also the share that write the tails.
func (p *problem) endShare(t *tile) float64 {
	if t.halo < 0 {
		return 1
	}
	return 1 / float64(p.count(t, t.halo))
}

func (p *problem) memoryCost(t *tile) float64 {
	read := rowCost + readCost*float64(t.src.span(line))
	write := rowCost + writeCost*float64(t.dst.span(sector))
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
	items := t.groupSize(p.Width)
	gather := float64(vector/p.Width) * (wordCost + axisCost*float64(max(t.dst.dims-1, 0)))
	vectors := gather * float64(layout.RoundUp(t.dst.rows*t.wholeVectors(), items))
	ends := endWordCost * float64(t.dst.rows*t.endBytes()/p.Width)
	// This is the kernel's test for writing ends by vector.
	if ends > 0 && p.Width < 4 && t.unit == vector && t.dst.bytes >= vector {
		ends = gather * float64(layout.RoundUp(2*t.dst.rows, warp))
	}
	return vectors + ends*min(2*p.endShare(t), 1) + itemCost*float64(items) + groupCost
}

// choose returns the cheapest tile that fits the device.
func (p *problem) choose(limits Limits) *tile {
	var best *tile
	least := math.Inf(1)
	for _, t := range p.candidates(min(largestTile, limits.LocalBytes)) {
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
