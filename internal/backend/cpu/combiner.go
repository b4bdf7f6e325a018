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

// scatter returns the loop of that name in scalarLoops. It runs the machine once for each element.
func (c combiner) scatter(memory *scratch) scatterLoop {
	earlier, later, size := c.newParts(memory), c.newParts(memory), c.Output.Size
	var noTarget, results parts
	return func(dst []byte, places []uint64, first uint64, values []byte) {
		for i, at := range places {
			if at -= first; at >= uint64(len(dst)/size) {
				continue
			}
			element := dst[int(at)*size:]
			for part := range c.Results {
				copy(earlier[part][:c.width], element[part*c.width:])
				copy(later[part][:c.width], values[i*size+part*c.width:])
			}
			c.combine(1, earlier, later, &noTarget, &results)
			for part := range c.Results {
				copy(element[part*c.width:], results[part][:c.width])
			}
		}
	}
}
