package gpu

import (
	"math/bits"
	"slices"
)

// bankUse is how a tile's reads of local memory fare.
type bankUse struct {
	conflicts float64 // the turns that a read takes, on average
	mask      uint32  // of the swizzle
}

var usualBanks = bankUse{conflicts: 2, mask: vectorBits}

// bestSwizzle picks the address bits that the kernel XORs into a position within
// its line, by simulating the bank conflicts of some warps' reads of local memory.
// dst and src are the offsets of the first tile.
func bestSwizzle(p *copyParams, word, dst, src int, asyncLoads bool) (best swizzle, use bankUse) {
	reads := sampleReads(p, word, dst, src)
	use.conflicts = conflicts(reads, word, best)
	least := use.conflicts
	try := func(mask uint32, extraTurns float64) {
		// The bits must come from above the line, and lie within the 16 of a place.
		for s := (swizzle{Shift: uint32(7 - bits.TrailingZeros32(mask)), Mask: mask}); s.Shift <= 9; s.Shift++ {
			if n := conflicts(reads, word, s); n+extraTurns < least {
				best, use, least = s, bankUse{n, mask}, n+extraTurns
			}
		}
	}
	if word >= 4 {
		try(vectorBits, 0)
		return best, use
	}
	// For narrow words the swizzle's arithmetic counts, and so does the pass that moves quarters after asynchronous loads.
	arithmetic, pass := 0.25, 0.0
	if asyncLoads {
		pass = float64(word)
	}
	try(vectorBits, arithmetic)
	try(quarterBits, arithmetic+pass)
	return best, use
}

// Vectors can always change places within a line. So can the quarters of a vector, where words are narrower still.
const vectorBits, quarterBits = 0x70, 0x7c

// bankWidth returns the unit in which words of a size collide. Reads within one unit are served together.
func bankWidth(word int) int { return max(word, 4) }

// sampleReads returns sets of units that the kernel's gather reads at the same moment, from all over the tile.
func sampleReads(p *copyParams, word, dst, src int) (reads [][]int) {
	const samples = 6
	rows := &p.Writes
	each := int(rows.Vectors.Each)
	lanes, total := line/bankWidth(word), int(rows.Count)*each
	// An odd stride meets every part of a row.
	for first := 0; first < total; first += (total/lanes/samples | 1) * lanes {
		together := make([][]int, vector/word)
		for v := first; v < min(first+lanes, total); v++ {
			row, place := position(rows.Axis[:rows.Axes], v/each)
			at := v%each*vector + -(dst+row)&int(p.Unit-1)
			if at+vector > int(rows.Bytes) {
				continue
			}
			for w := range together {
				address := src&(vector-1) + int(rows.First) + place
				for _, axis := range p.Column[:p.ColumnAxes] {
					address += (at/word + w) / int(axis.Length) * int(axis.LocalJump)
				}
				if unit := address & -bankWidth(word); !slices.Contains(together[w], unit) {
					together[w] = append(together[w], unit)
				}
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

// conflicts returns the turns that local memory takes to serve each of some reads, on average.
func conflicts(reads [][]int, word int, s swizzle) float64 {
	turns, shift := 0, bits.TrailingZeros(uint(bankWidth(word)))
	for _, together := range reads {
		var load [warp]int
		for _, at := range together {
			load[(at^at>>s.Shift&int(s.Mask))&(line-1)>>shift]++
		}
		turns += slices.Max(load[:])
	}
	return float64(turns) / float64(max(len(reads), 1))
}
