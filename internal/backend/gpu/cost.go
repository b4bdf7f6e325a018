package gpu

import (
	"math"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// What the parts of a copy cost, where a plain copy of one byte costs about 1.
// The weights were fitted to timings of some forty tiles each for 2,400 permutations, on an H100 and an H200.
const (
	byteCost = 0.513 // for each byte of the array

	// Between the memory and the cache, by the rows of a wave:
	fetchCost    = 0.306 // for each byte of the lines that it reads from
	flushCost    = 0.178 // and of those that it writes to
	waveRowCost  = 13    // for each of its target rows
	waveEdgeCost = 42    // and more if that shares a sector with another wave

	// Between the cache and a work group, by the rows of a tile:
	readCost        = 0.027 // for each byte of the sectors that it reads from
	writeCost       = 0.007 // for each byte of the lines that it writes to
	sourceRowCost   = 3.3
	targetRowCost   = 1.4
	splitSectorCost = 45 // and more for a row that shares a sector with another's writes
	splitVectorCost = 57 // and more again if its ends are cut at vectors

	// Instructions:
	loadCost       = 3.3   // for finding and loading a vector
	loadAxisCost   = 0.335 // and more for each axis that the rows are spread over
	storeAxisCost  = 0.46  // the same for a store
	wordCost       = 0.07  // for each word that is gathered
	columnAxisCost = 0.134 // and for each axis of a target row after the first, unless a memo has its place
	swizzleCost    = 0.136 // and for swizzling that place
	quarterCost    = 1.8   // for moving the quarters of a vector
	endCost        = 1.8   // for each word at the end of a row
	endAxisCost    = 0.57
	itemCost       = 5.7
	groupCost      = 340

	// Turns of local memory:
	fillCost   = 3.6   // for each vector that is loaded
	gatherCost = 0.153 // for each word, times its bank conflicts
	memoCost   = 0.09  // for each word whose place is looked up

	// The larger a tile is, the fewer run at once. This is for each byte at the largest size, and grows with the square.
	crowdingCost = 0.017
	// Loads through registers wait for room in the first cache, which has what the tiles leave. This is for each byte of their lines.
	starvingCost = 0.087
)

// The costs in a compute unit count for more where memory is quicker than this, which is an H100's.
const fittedBytesPerCycle = 12.8

// cost estimates the time of the whole copy with a tile, given what its waves cost and how its reads of local memory fare.
func (t *tile) cost(limits Limits, waves float64, banks bankUse) float64 {
	tiles, bytes := t.tiles(), float64(t.Bytes())
	memory := byteCost + waves + t.cacheCost()*tiles/bytes
	pace := max(limits.BytesPerCycle/fittedBytesPerCycle, 1)
	arithmetic := pace * t.arithmeticCost(banks) * tiles / bytes
	local := pace * t.localCost(banks) * tiles / bytes

	size := float64(t.room()) / largestTile
	cost := overlapped(memory, arithmetic, local) + crowdingCost*size*size
	if !limits.AsyncLoads && t.starves() {
		cost += starvingCost * float64(t.src.rows*t.src.span(line)) * tiles / bytes
	}
	return cost
}

// overlapped returns the time of work that goes on at once, which is a little more than the longest: their 8-norm.
func overlapped(times ...float64) (sum float64) {
	for _, t := range times {
		square := t * t
		sum += square * square * square * square
	}
	return math.Sqrt(math.Sqrt(math.Sqrt(sum)))
}

// tiles returns how many there are of a tile.
func (t *tile) tiles() float64 {
	tiles := 1.0
	for axis := range t.Dims {
		tiles *= float64(t.count(axis))
	}
	return tiles
}

// waveCost is for each byte of the array.
func waveCost(wave block) float64 {
	src, dst := wave.source(), wave.target()
	read := fetchCost * float64(src.span(line))
	write := flushCost*float64(dst.span(line)) + waveRowCost
	if dst.splits(sector) {
		write += waveEdgeCost
	}
	return (read*float64(src.rows) + write*float64(dst.rows)) / float64(wave.bytes())
}

// launchesCost is that of the launches after the first, for each byte of the array.
func (t *tile) launchesCost(order []int) float64 {
	const launchCost = 4 * units.MiB // a few microseconds
	launches := 1.0
	for _, axis := range order[min(len(order), gridAxes):] {
		launches *= float64(t.count(axis))
	}
	return (launches - 1) * launchCost / float64(t.Bytes())
}

// endShare returns the share of tiles that write the heads of their rows, which is also the share that write the tails.
func (t *tile) endShare() float64 {
	if t.halo < 0 {
		return 1
	}
	return 1 / float64(t.count(t.halo))
}

func (t *tile) cacheCost() float64 {
	read := sourceRowCost + readCost*float64(t.src.span(sector))
	write := targetRowCost + writeCost*float64(t.dst.span(line))
	write += splitSectorCost * t.dst.splitShare(sector) * t.endShare()
	if t.unit == vector {
		write += splitVectorCost * t.dst.splitShare(vector)
	}
	return read*float64(t.src.rows) + write*float64(t.dst.rows)
}

// work returns how many vectors a group loads and stores, with the turns of idle work items, and how many words it gathers.
func (t *tile) work() (loads, stores, words float64) {
	stores = float64(layout.RoundUp(t.dst.rows*t.wholeVectors(), t.groupSize()))
	return float64(t.src.rows * t.src.vectors()), stores, stores * float64(vector/t.Width)
}

func (t *tile) arithmeticCost(banks bankUse) float64 {
	loads, stores, words := t.work()
	finding := loads*(loadCost+loadAxisCost*float64(t.src.axes)) + stores*storeAxisCost*float64(t.dst.axes)

	columnAxes, walked := max(len(t.columns)-1, 0), words
	if period := int(t.memo.Period.Each); period > 0 {
		walked = float64(layout.RoundUp(period, warp) * vector / t.Width)
	}
	placing := words*wordCost + walked*columnAxisCost*float64(columnAxes)
	if banks.mask != 0 {
		placing += words * swizzleCost
	}
	if banks.mask == quarterBits {
		placing += loads * quarterCost
	}

	endWords := float64(t.dst.rows*t.endBytes()/t.Width) * min(2*t.endShare(), 1)
	ends := endWords * (endCost + endAxisCost*float64(columnAxes+t.dst.axes))
	return finding + placing + ends + itemCost*float64(t.groupSize()) + groupCost
}

func (t *tile) localCost(banks bankUse) float64 {
	loads, _, words := t.work()
	cost := loads*fillCost + words*gatherCost*banks.conflicts
	if t.memo.Period.Each > 0 {
		cost += words * memoCost
	}
	return cost
}

// starves reports whether the groups on a multiprocessor of an H100 leave its first cache the least size.
func (t *tile) starves() bool {
	const most, nextToMost, reserved, items = 228 * units.KiB, 196 * units.KiB, units.KiB, 3 * maxGroupSize
	room := t.room() + reserved
	return min(most/room, items/t.groupSize())*room > nextToMost
}
