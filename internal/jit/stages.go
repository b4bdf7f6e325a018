package jit

import (
	"encoding/binary"
	"slices"
	"unsafe"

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
		case p.newAssembler != nil && formOf(in.Op, p.argumentType(in)) == whole:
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
	loop := p.assemble(registers, outputs)
	p.add(func(f *Frame, count int) { loop.run(f, 0, count) })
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
	in := p.code[o.register]
	from := p.argumentType(in)
	s := &singleStage{portable: expr.PortableLoop(in.Op, in.Type, from), size: in.Type.Size()}
	for _, arg := range in.Args[:in.Op.Arity()] {
		s.arrays, s.sizes = append(s.arrays, p.stored(arg)), append(s.sizes, p.code[arg].Type.Size())
	}
	if o.array < 0 {
		o.array = p.takeArray()
	}
	s.target = o.array
	if p.newAssembler != nil && formOf(in.Op, from) == partial {
		s.loop, s.isExact = p.assemble([]int{o.register}, []output{o}), isExact(in.Op)
	}
	p.add(s.run)
	p.array[o.register] = o.array
	p.release(o.register + 1)
}

// singleStage is one operation. Its loop, if it has one, stops at a vector with an argument that it cannot handle.
type singleStage struct {
	loop          *loop
	portable      expr.Loop
	isExact       bool // the two give the same bits
	arrays, sizes []int
	target, size  int
}

func (s *singleStage) run(f *Frame, count int) {
	if s.loop == nil {
		s.runPortable(f, 0, count)
		return
	}
	for at := 0; at < count; {
		if count-at >= s.loop.lanes {
			at = s.loop.run(f, at, count)
		}
		if s.isExact && at < count {
			s.runPortable(f, at, count)
			return
		}
		for end := min(at+s.loop.lanes, count); at < end; at++ {
			s.runAlone(f, at)
		}
	}
}

func (s *singleStage) runPortable(f *Frame, first, end int) {
	var args [3][]byte
	for i, array := range s.arrays {
		args[i] = f.bytes(array, end*s.sizes[i])[first*s.sizes[i]:]
	}
	s.portable(f.bytes(s.target, end*s.size)[first*s.size:], args[0], args[1], args[2])
}

// runAlone computes one element of a function of one argument, as a vector of its like would. So no result depends on its neighbours.
func (s *singleStage) runAlone(f *Frame, at int) {
	in, out := &f.lone[0], &f.lone[1]
	source, target := f.Arrays[s.arrays[0]], f.Arrays[s.target]
	for lane := range s.loop.lanes {
		copy(in[lane*s.size:], f.bytes(s.arrays[0], (at+1)*s.size)[at*s.size:])
	}
	f.Arrays[s.arrays[0]], f.Arrays[s.target] = unsafe.Pointer(in), unsafe.Pointer(out)
	if s.loop.run(f, 0, s.loop.lanes) == 0 {
		s.runPortable(f, 0, 1)
	}
	f.Arrays[s.arrays[0]], f.Arrays[s.target] = source, target
	copy(f.bytes(s.target, (at+1)*s.size)[at*s.size:], out[:])
}

// assemble returns the loop that computes some registers from those that have arrays, and stores the outputs.
func (p *planner) assemble(registers []int, outputs []output) *loop {
	for width := 1; ; width *= 2 {
		a := p.newAssembler(width)
		if a == nil {
			continue
		}
		l := lowering{builder: newBuilder(width), planner: p, values: map[int]value{}}
		for _, r := range registers {
			l.values[r] = l.lower(p.code[r])
		}
		for _, o := range outputs {
			l.write(l.value(o.register), o.array)
		}
		if !l.tooNarrow {
			spillBytes := emit(a, l.builder)
			p.made.spillBytes = max(p.made.spillBytes, spillBytes)
			return newLoop(a.finish(), a.vectorBytes()/width)
		}
	}
}
