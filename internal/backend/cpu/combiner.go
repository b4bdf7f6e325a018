package cpu

import "gpuarr/internal/expr"

// combiner is the machine for a program whose inputs are blocks that have been computed already.
type combiner struct{ *machine }

func newCombiner(s simd, p *expr.Program, memory *scratch) combiner {
	return combiner{newMachine(s, p, memory)}
}

// combine puts the result for one or two blocks into a third, and sets results to the part of it that was written.
func (c combiner) combine(elements int, earlier, later, into, results *parts) {
	for i, in := range c.loads {
		number, part := in.Input()
		c.operands[i] = [2]*parts{earlier, later}[number][part]
	}
	c.run(elements, into, results)
}

// newParts returns room for a block of the program's results.
func (c combiner) newParts(memory *scratch) *parts {
	p := new(parts)
	for i := range c.Results {
		p[i] = memory.take()
	}
	return p
}

// scatter returns the loop of that name in scalarLoops.
func (c combiner) scatter(memory *scratch) scatterLoop {
	return [...]func(combiner, *scratch) scatterLoop{
		1: scatterInBatches[uint8], 2: scatterInBatches[uint16], 4: scatterInBatches[uint32], 8: scatterInBatches[uint64],
	}[c.width](c, memory)
}

// scatterInBatches runs the machine on as many elements as have different places. A part of an element is a K.
func scatterInBatches[K word](c combiner, memory *scratch) scatterLoop {
	earlier, later, partCount := c.newParts(memory), c.newParts(memory), len(c.Results)
	var noTarget, results parts
	return func(dst []byte, places []uint64, first uint64, values []byte) {
		to, from := expr.Elements[K](dst), expr.Elements[K](values)
		var room [block]uint16
		for pending := within(&room, places, first, len(to)/partCount); len(pending) > 0; {
			batch := pending[:countDistinct(places, pending)]
			for part := range partCount {
				old, given := expr.Elements[K](earlier[part]), expr.Elements[K](later[part])
				for lane, i := range batch {
					old[lane], given[lane] = to[int(places[i]-first)*partCount+part], from[int(i)*partCount+part]
				}
			}
			c.combine(len(batch), earlier, later, &noTarget, &results)
			for part := range partCount {
				combined := expr.Elements[K](results[part])
				for lane, i := range batch {
					to[int(places[i]-first)*partCount+part] = combined[lane]
				}
			}
			pending = pending[len(batch):]
		}
	}
}

// countDistinct returns how many of some places, from the first on, surely all differ.
func countDistinct(places []uint64, some []uint16) int {
	var seen [16]uint64
	for count, i := range some {
		hash := places[i] * 0x9e3779b97f4a7c15 >> 54
		if seen[hash/64]>>(hash%64)&1 != 0 {
			return count
		}
		seen[hash/64] |= 1 << (hash % 64)
	}
	return len(some)
}
