package jit

import "slices"

// assembler writes the machine code of one loop. Registers are numbered from zero.
type assembler interface {
	vectorBytes() int
	// registers returns how many the loop's values may have.
	registers() int
	// begin starts the loop, after what is computed once. It is told the frame's arrays that the loop uses.
	begin(arrays []int)
	// instruction encodes a node, whose arguments are in some registers. dst may be one of those.
	instruction(n node, dst int, args [3]int)
	spill(slot, register int)
	reload(register, slot int)
	// finish ends the loop, whose turns take some elements each, and returns all the code.
	finish(step int) []byte
}

// allocator gives each value a register from where it is computed or reloaded, and evicts the one that is needed last.
type allocator struct {
	assembler
	nodes []node
	uses  [][]int // of each value: the places in the order of nodes that are still to come
	held  []vector
	slot  map[vector]int
}

const vacant vector = -1

// emit assembles the nodes that a builder's stores need. It also returns how many bytes the spills take.
func emit(to assembler, b *builder) (_ *loop, spillBytes int) {
	once, loop := schedule(b.nodes)
	lanes := to.vectorBytes() / b.width
	ways := chooseWays(len(loop), Lanes/lanes)
	loop = b.interleave(loop, ways)
	a := &allocator{assembler: to, nodes: b.nodes, uses: make([][]int, len(b.nodes)), slot: map[vector]int{}}
	a.held = slices.Repeat([]vector{vacant}, to.registers())
	var arrays []int
	for place, v := range slices.Concat(once, loop) {
		n := b.nodes[v]
		for _, arg := range n.args[:n.arity] {
			a.uses[arg] = append(a.uses[arg], place)
		}
		if n.op == opLoad || n.op == opStore {
			arrays = append(arrays, int(n.bits))
		}
	}
	for _, v := range once {
		a.compute(v)
	}
	a.clear()
	to.begin(arrays)
	for _, v := range loop {
		a.compute(v)
	}
	return newLoop(to.finish(ways*lanes), ways*lanes), len(a.slot) * to.vectorBytes()
}

// schedule returns the nodes that are needed: those that are the same for all elements, and the rest. A constant is in neither.
func schedule(nodes []node) (once, loop []vector) {
	needed := make([]bool, len(nodes))
	for v, n := range slices.Backward(nodes) {
		needed[v] = needed[v] || n.op == opStore
		for _, arg := range n.args[:n.arity] {
			needed[arg] = needed[arg] || needed[v]
		}
	}
	for v, n := range nodes {
		switch {
		case !needed[v] || n.op == opConstant:
		case n.varies:
			loop = append(loop, vector(v))
		default:
			once = append(once, vector(v))
		}
	}
	return once, loop
}

func (a *allocator) compute(v vector) {
	n := a.nodes[v]
	var args [3]int
	for i, arg := range n.args[:n.arity] {
		args[i] = a.fetch(arg, args[:i])
	}
	dst := -1
	for i, arg := range n.args[:n.arity] {
		a.uses[arg] = a.uses[arg][1:]
		if len(a.uses[arg]) == 0 {
			a.held[args[i]], dst = vacant, args[i]
		}
	}
	if n.op != opStore {
		if dst < 0 {
			dst = a.take(args[:n.arity])
		}
		a.held[dst] = v
	}
	a.instruction(n, dst, args)
}

// fetch returns the register of a value, which it first loads if it has to.
func (a *allocator) fetch(v vector, busy []int) int {
	if r := slices.Index(a.held, v); r >= 0 {
		return r
	}
	r := a.take(busy)
	if slot, isSpilled := a.slot[v]; isSpilled {
		a.reload(r, slot)
	} else {
		a.instruction(a.nodes[v], r, [3]int{})
	}
	a.held[r] = v
	return r
}

// take returns a vacant register that is not busy.
func (a *allocator) take(busy []int) (best int) {
	latest := -1
	for r, v := range a.held {
		switch {
		case slices.Contains(busy, r):
		case v == vacant:
			return r
		case a.uses[v][0] > latest:
			best, latest = r, a.uses[v][0]
		}
	}
	a.evict(best)
	return best
}

func (a *allocator) evict(r int) {
	v := a.held[r]
	if _, isSpilled := a.slot[v]; !isSpilled && a.nodes[v].op != opConstant {
		a.slot[v] = len(a.slot)
		a.spill(a.slot[v], r)
	}
	a.held[r] = vacant
}

// clear vacates all registers, as each turn of the loop must find them.
func (a *allocator) clear() {
	for r, v := range a.held {
		if v != vacant {
			a.evict(r)
		}
	}
}
