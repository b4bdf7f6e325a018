package jit

import (
	"slices"

	"gpuarr/internal/expr"
)

// MaxFan is the most elements that a fold makes one of.
const MaxFan = 8

// A fold has the code of its program once for each of those, so that must be no longer than this.
const maxFolded = 64

// Fold returns the routine that evaluates a program, and combines each run of fan results: neighbours, and then neighbouring pairs.
// fan is a power of two. The frame is the program's, and a run counts what is written. It returns nil unless all that can be one loop.
func (c *Compiler) Fold(p, combine *expr.Program, fan int) *Routine {
	if len(p.Instructions) > maxFolded || !c.isWhole(p.Instructions) || !c.isWhole(combine.Instructions) || len(combine.Parameters()) > 0 {
		return nil
	}
	var room [256]byte
	key := append(append(append(room[:0], 3, byte(fan), byte(len(p.Instructions))), p.Key...), combine.Key...)
	if r := c.Find(key); r != nil {
		return r
	}
	plan := newPlanner(c, p.Instructions, p.Results)
	loop := plan.assemble(func(l *lowering) {
		for part, v := range l.fold(combine, span{fan: uint8(fan)}, fan) {
			l.write(v, plan.firstTemp-len(p.Results)+part)
		}
	})
	plan.add(loop.run)
	return c.remember(key, plan.made)
}

// isWhole reports whether some code can be one loop.
func (c *Compiler) isWhole(code []expr.Instruction) bool {
	return c.newAssembler != nil && !slices.ContainsFunc(code, func(in expr.Instruction) bool { return formOf(in) != whole })
}

// fold returns the one vector that some vectors of the program's results become, from that of a span on.
func (l *lowering) fold(combine *expr.Program, from span, vectors int) []value {
	if vectors == 1 {
		l.span = from
		return l.results(l.planner.code, l.planner.results, nil)
	}
	earlier := l.fold(combine, from, vectors/2)
	later := l.fold(combine, span{from.fan, from.vector + uint8(vectors/2)}, vectors/2)
	return l.results(combine.Instructions, combine.Results, func(number, part int) value {
		v := earlier[part]
		v.vector = l.with(uint64(number), opUnzip, l.width, v.vector, later[part].vector)
		return v
	})
}

// results lowers all of some code. Unless load is nil, that gives the parts of its inputs.
func (l *lowering) results(code []expr.Instruction, registers []int, load func(number, part int) value) (results []value) {
	l.code, l.values = code, map[int]value{}
	for r, in := range code {
		if in.Op == expr.Load && load != nil {
			l.values[r] = l.reinterpret(load(in.Input()), in.Type)
		} else if in.Op.Arity() > 0 {
			l.values[r] = l.lower(in)
		}
	}
	for _, r := range registers {
		results = append(results, l.value(r))
	}
	return results
}
