package gpu

import (
	"math/bits"
	"slices"
)

// bestSwizzle picks the address bits that the kernel XORs into a position within
// its line, by simulating the bank conflicts of the first warps' reads of local memory.
// dst and src are the offsets of the first tile.
func bestSwizzle(p *copyParams, word, dst, src int, asyncLoads bool) (best swizzle) {
	reads := sampleReads(p, word, dst, src)
	least := conflicts(reads, word, best)
	try := func(mask uint32, extraCycles int) {
		// The bits must come from above the line, and lie within the 16 of a place.
		for s := (swizzle{Shift: uint32(7 - bits.TrailingZeros32(mask)), Mask: mask}); s.Shift <= 9; s.Shift++ {
			if n := conflicts(reads, word, s) + extraCycles; n < least {
				best, least = s, n
			}
		}
	}
	if word >= 4 {
		try(vectorBits, 0)
		return best
	}
	// For narrow words the swizzle's arithmetic counts, and so does loading through registers, which moving quarters takes.
	arithmetic, loading := len(reads)/4, 0
	if asyncLoads {
		loading = len(reads) * 3 / 2
	}
	try(vectorBits, arithmetic)
	try(quarterBits, arithmetic+loading)
	return best
}

// Vectors can always change places within a line. So can the quarters of a vector, where words are narrower still.
const vectorBits, quarterBits = 0x70, 0x7c

// bankWidth returns the unit in which words of a size collide. Reads within one unit are served together.
func bankWidth(word int) int { return max(word, 4) }

// sampleReads returns sets of addresses that the kernel's gather reads at the same moment.
func sampleReads(p *copyParams, word, dst, src int) (reads [][]int) {
	rows := &p.Writes
	each := int(rows.Vectors.Each)
	lanes, total := line/bankWidth(word), min(int(rows.Count)*each, 4*warp)
	for first := 0; first < total; first += lanes {
		together := make([][]int, vector/word)
		for v := first; v < min(first+lanes, total); v++ {
			row, place := position(rows.Axis[:rows.Axes], v/each)
			at := v%each*vector + -(dst+row)&int(p.Unit-1)
			if at+vector > int(rows.Bytes) {
				continue
			}
			for w := range together {
				column := 0
				for _, axis := range p.Column[:p.ColumnAxes] {
					column += (at/word + w) / int(axis.Length) * int(axis.LocalJump)
				}
				together[w] = append(together[w], src&(vector-1)+int(rows.First)+place+column)
			}
		}
		reads = append(reads, together...)
	}
	return reads
}

// position is the kernel's sum over a tile's axes.
func position(axes []tileAxis, n int) (global, local int) {
	for _, axis := range axes {
		wraps := n * int(axis.Magic) >> 31
		global, local = global+wraps*int(axis.GlobalJump), local+wraps*int(axis.LocalJump)
	}
	return global, local
}

// conflicts counts the cycles that local memory takes to serve some reads.
func conflicts(reads [][]int, word int, s swizzle) (cycles int) {
	width := bankWidth(word)
	cells := make([]int, 0, warp)
	for _, together := range reads {
		cells = cells[:0]
		var load [warp]int
		for _, at := range together {
			if cell := (at ^ at>>s.Shift&int(s.Mask)) / width; !slices.Contains(cells, cell) {
				cells = append(cells, cell)
				load[cell%(line/width)]++
			}
		}
		cycles += slices.Max(load[:])
	}
	return cycles
}
