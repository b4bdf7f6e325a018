package jit

// chooseWays returns how many vectors a turn of a loop of some length takes, up to some. A long chain of operations keeps a processor waiting,
// as it looks too few instructions ahead to start on the next vector. Several chains abreast are quicker even where they spill.
func chooseWays(length, most int) int {
	const short, long, ways = 12, 600, 4 // four copies of a long one would overflow the cache of instructions
	if length < short || length > long {
		return 1
	}
	return min(ways, most)
}

// interleave returns a loop in which each node is followed by its copies for the vectors after it.
func (b *builder) interleave(loop []vector, ways int) (longer []vector) {
	firstCopy := map[vector]vector{}
	for _, v := range loop {
		firstCopy[v], longer = vector(len(b.nodes)), append(longer, v)
		for way := 1; way < ways; way++ {
			n := b.nodes[v]
			for i, arg := range n.args[:n.arity] {
				if b.varies(arg) {
					n.args[i] = firstCopy[arg] + vector(way-1)
				}
			}
			n.vector += uint8(way) * max(n.fan, 1)
			longer, b.nodes = append(longer, vector(len(b.nodes))), append(b.nodes, n)
		}
	}
	return longer
}
