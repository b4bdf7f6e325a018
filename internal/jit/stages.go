package jit

import (
	"encoding/binary"
	"slices"

	"gpuarr/internal/expr"
)

// planner cuts a program into stages, and gives each register that passes between them an array of the frame.
type planner struct {
	*Compiler
	code    []expr.Instruction
	results []int
	made    *Routine

	lastUse    []int       // of each register; -1 for one that nothing needs
	array      map[int]int // that holds a register
	parameter  map[int]int // of a register, among the frame's
	firstTemp  int
	freeArrays []int
}

func newPlanner(c *Compiler, code []expr.Instruction, results []int) *planner {
	p := &planner{Compiler: c, code: code, results: results, made: &Routine{}, array: map[int]int{}, parameter: map[int]int{}}
	p.lastUse = slices.Repeat([]int{-1}, len(code))
	for _, r := range results {
		p.lastUse[r] = len(code)
	}
	for r, in := range slices.Backward(code) {
		for _, arg := range in.Args[:in.Op.Arity()] {
			if p.lastUse[r] >= 0 {
				p.lastUse[arg] = max(p.lastUse[arg], r)
			}
		}
	}
	for r, in := range code {
		switch in.Op {
		case expr.Load:
			p.array[r] = len(p.array)
		case expr.Parameter:
			p.parameter[r] = len(p.parameter)
		}
	}
	p.firstTemp = len(p.array) + len(results)
	p.made.arrays = p.firstTemp
	return p
}

func (p *planner) argumentType(in expr.Instruction) expr.Type {
	if in.Op.Arity() == 0 || in.Op == expr.Select {
		return in.Type
	}
	return p.code[in.Args[0]].Type
}

// output is a register, and an array that a stage puts it in.
type output struct{ register, array int }

func (p *planner) routine() *Routine {
	var fused []int
	for r, in := range p.code {
		switch {
		case p.lastUse[r] < 0 || in.Op.Arity() == 0:
		case p.newAssembler != nil && formOf(in) == whole:
			fused = append(fused, r)
		default:
			p.fuse(fused, p.survivors(fused, r), r)
			fused = nil
			if len(p.results) == 1 && p.results[0] == r {
				p.single(output{r, p.firstTemp - 1})
				return p.made
			}
			p.single(output{r, -1})
		}
	}
	var outputs []output
	for i, r := range p.results {
		outputs = append(outputs, output{r, p.firstTemp - len(p.results) + i})
	}
	p.made.InPlace = p.fuse(fused, outputs, len(p.code))
	return p.made
}

func (p *planner) takeArray() int {
	if last := len(p.freeArrays) - 1; last >= 0 {
		array := p.freeArrays[last]
		p.freeArrays = p.freeArrays[:last]
		return array
	}
	p.made.temporaries++
	return p.firstTemp + p.made.temporaries - 1
}

// release frees the temporaries that nothing needs from some instruction on.
func (p *planner) release(next int) {
	for r := range next {
		if array, isHeld := p.array[r]; isHeld && array >= p.firstTemp && p.lastUse[r] < next {
			delete(p.array, r)
			p.freeArrays = append(p.freeArrays, array)
		}
	}
}

// survivors gives an array to each of some registers that is needed from some instruction on.
func (p *planner) survivors(registers []int, next int) (outputs []output) {
	for _, r := range registers {
		if p.lastUse[r] >= next {
			outputs = append(outputs, output{r, p.takeArray()})
		}
	}
	return outputs
}

// fuse adds the stage that computes some registers and stores the outputs, and reports whether that is one loop.
func (p *planner) fuse(registers []int, outputs []output, next int) (isOneLoop bool) {
	if len(outputs) == 0 {
		return false
	}
	if p.newAssembler == nil { // there are no registers, and the outputs are copies
		for _, o := range outputs {
			from, size := p.stored(o.register), p.code[o.register].Type.Size()
			p.add(func(f *Frame, count int) { copy(f.bytes(o.array, count*size), f.bytes(from, count*size)) })
		}
		return false
	}
	p.add(p.assemble(func(l *lowering) {
		for _, r := range registers {
			l.values[r] = l.lower(p.code[r])
		}
		for _, o := range outputs {
			l.write(l.value(o.register), o.array)
		}
	}).run)
	for _, o := range outputs {
		p.array[o.register] = o.array
	}
	p.release(next)
	return true
}

func (p *planner) add(s stage) { p.made.stages = append(p.made.stages, s) }

// stored returns the array of a register. A constant is first repeated into one.
func (p *planner) stored(r int) int {
	if array, isHeld := p.array[r]; isHeld {
		return array
	}
	in, array := p.code[r], p.takeArray()
	number, isParameter := p.parameter[r]
	p.add(func(f *Frame, count int) {
		var element [8]byte
		binary.LittleEndian.PutUint64(element[:], in.Bits)
		if isParameter {
			binary.LittleEndian.PutUint64(element[:], f.Parameters[number])
		}
		data := f.bytes(array, count*in.Type.Size())
		for done := copy(data, element[:in.Type.Size()]); done < len(data); done *= 2 {
			copy(data[done:], data[:done])
		}
	})
	p.array[r] = array
	return array
}

// single adds the stage for one instruction that is not whole. An output with a negative array gets a temporary.
func (p *planner) single(o output) {
	if o.array < 0 {
		o.array = p.takeArray()
	}
	switch in := p.code[o.register]; {
	case p.newAssembler == nil || formOf(in) == none:
		portable := p.portable(in, o.array)
		p.add(func(f *Frame, count int) { portable(f, 0, count) })
	case formOf(in) == iterated:
		p.iterate(in, o.array)
	default:
		p.patch(in, o.array)
	}
	p.array[o.register] = o.array
	p.release(o.register + 1)
}

// portable returns the function that computes some elements of an instruction into an array, by the loop of package expr.
func (p *planner) portable(in expr.Instruction, target int) func(f *Frame, first, end int) {
	loop, size := expr.PortableLoop(in.Op, in.Type, p.argumentType(in)), in.Type.Size()
	var arrays, sizes []int
	for _, arg := range in.Args[:in.Op.Arity()] {
		arrays, sizes = append(arrays, p.stored(arg)), append(sizes, p.code[arg].Type.Size())
	}
	return func(f *Frame, first, end int) {
		var args [3][]byte
		for i, array := range arrays {
			args[i] = f.bytes(array, end*sizes[i])[first*sizes[i]:]
		}
		loop(f.bytes(target, end*size)[first*size:], args[0], args[1], args[2])
	}
}

// patch adds the stage for a partial operation. The portable loop computes just the rare elements, so no result depends on its neighbours.
func (p *planner) patch(in expr.Instruction, target int) {
	portable, rare := p.portable(in, target), p.takeArray()
	loop := p.assemble(func(l *lowering) {
		l.write(l.lower(in), target)
		l.write(boolean(l.rare), rare)
	})
	p.add(func(f *Frame, count int) {
		loop.run(f, count)
		for first := f.find(rare, 1, 0, count); first < count; {
			end := f.find(rare, 0, first, count)
			portable(f, first, end)
			first = f.find(rare, 1, end, count)
		}
	})
	p.freeArrays = append(p.freeArrays, rare)
}

// assemble returns the loop that a function describes, in the narrowest lanes that will do.
func (p *planner) assemble(describe func(l *lowering)) *loop {
	for width := 1; ; width *= 2 {
		a := p.newAssembler(width)
		if a == nil {
			continue
		}
		l := &lowering{builder: newBuilder(width), planner: p, code: p.code, values: map[int]value{}}
		describe(l)
		if !l.tooNarrow {
			loop, spillBytes := emit(a, l.builder)
			p.made.spillBytes = max(p.made.spillBytes, spillBytes)
			return loop
		}
	}
}
