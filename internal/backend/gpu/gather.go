package gpu

import "slices"

// gather says where in local memory the words of each vector of a target row are.
type gather struct {
	word    int
	side    side
	columns []rowEntry
}

// place returns the position of one word of a vector, in a row that starts shift
// bytes past an aligned address. Words outside the row are read but never written.
func (g gather) place(shift, vectorIndex, word int) int {
	column := (vectorIndex*vector-shift)/g.word + word
	if column < 0 || column >= len(g.columns) {
		return 0
	}
	return int(g.columns[column].Local)
}

// table lists every place, for every shift that a row can have.
func (g gather) table() []uint16 {
	var table []uint16
	for shift := 0; shift < vector; shift += g.side.align {
		for v := range g.side.vectors() {
			for word := range vector / g.word {
				table = append(table, uint16(g.place(shift, v, word)))
			}
		}
	}
	return table
}

// bestSwizzle picks which three address bits to XOR into a vector's position
// within its line, by playing the first warps' reads against the banks.
func (g gather) bestSwizzle(rows []rowEntry, dst, src int) uint32 {
	best, least := noSwizzle, g.conflicts(rows, dst, src, noSwizzle)
	for swizzle := 3; swizzle <= 9; swizzle++ {
		if n := g.conflicts(rows, dst, src, swizzle); n < least {
			best, least = swizzle, n
		}
	}
	return uint32(best)
}

// conflicts counts the cycles that local memory takes to serve a sample of the reads.
func (g gather) conflicts(rows []rowEntry, dst, src, swizzle int) (cycles int) {
	const sample = 4 * warp
	width := max(g.word, 4) // narrower reads of one bank word are served together
	lanes, vectors := line/width, g.side.vectors()
	total := min(len(rows)*vectors, sample)
	cells := make([]int, 0, lanes)
	for first := 0; first < total; first += lanes {
		for word := range vector / g.word {
			cells = cells[:0]
			var load [warp]int
			for v := first; v < min(first+lanes, total); v++ {
				row := rows[v/vectors]
				at := src&(vector-1) + int(row.Local) + g.place((dst+int(row.Offset))&(vector-1), v%vectors, word)
				if cell := (at ^ at>>swizzle&0x70) / width; !slices.Contains(cells, cell) {
					cells = append(cells, cell)
					load[cell%lanes]++
				}
			}
			cycles += slices.Max(load[:])
		}
	}
	return cycles
}
