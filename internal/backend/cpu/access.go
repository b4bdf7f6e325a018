package cpu

import (
	"slices"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// eachBlock cuts layouts of one shape into boxes of at most some elements, each contiguous
// in C order. It gives visit the shape of each box, and its offset in each layout.
func eachBlock(layouts []layout.Layout, most int, visit func(box layout.Shape, offsets []int)) {
	shape := layouts[0].Shape
	cut, inner := len(shape)-1, 1
	for cut > 0 && inner*shape[cut] <= most {
		cut, inner = cut-1, inner*shape[cut]
	}
	length := most / inner
	if length > lanes {
		length -= length % lanes
	}
	box, offsets := slices.Clone(shape[cut:]), make([]int, len(layouts))
	for i, l := range layouts {
		offsets[i] = l.Offset
	}
	move := func(axis, by int) {
		for i := range layouts {
			offsets[i] += by * layouts[i].Strides[axis]
		}
	}
	var walk func(axis int)
	walk = func(axis int) {
		for at, by := 0, 1; at < shape[axis]; at += by {
			if axis < cut {
				walk(axis + 1)
			} else {
				by = min(length, shape[axis]-at)
				box[0] = by
				visit(box, offsets)
			}
			move(axis, by)
		}
		move(axis, -shape[axis])
	}
	walk(0)
}

// accessor loads boxes of an array into registers, or stores them. A complex array has a register for each part.
type accessor struct {
	simd    *simd
	scratch *scratch
	memory  []byte // nil for backend.Counting
	strides []int  // a box has the last of these axes
	width   int
	grain   int // what a routine rounds the elements of a box up to

	buffer  []byte
	apart   parts    // for the parts of complex numbers
	counter *machine // for addToEach

	// Whole boxes and the last of a row take turns, so two are kept.
	boxMove
	other boxMove
	// held is the box at heldAt, unless that is -1.
	held   parts
	heldAt int
}

// boxMove is how boxes of one shape go between an array and a register.
type boxMove struct {
	box     layout.Shape
	count   int // of its elements
	move    layout.Move
	reads   int
	shuffle *shuffle // once there have been enough of those to pay for one, if the layout allows it
}

func newAccessor(s *simd, v backend.View, strides []int, t dtype.DType, memory *scratch) *accessor {
	p := &accessor{simd: s, scratch: memory, strides: strides, width: t.Size, grain: lanes, buffer: memory.take()}
	if _, counts := v.Buffer.(backend.Counting); !counts {
		p.memory = bytesOf(v)
	}
	if t.Kind == dtype.KindComplex {
		p.apart = parts{memory.take(), memory.take()}
	}
	return p
}

func (p *accessor) prepare(box layout.Shape, store bool) {
	if slices.Equal(box, p.box) {
		return
	}
	p.boxMove, p.other, p.heldAt = p.other, p.boxMove, -1
	if slices.Equal(box, p.box) {
		return
	}
	p.boxMove = boxMove{box: append(p.box[:0], box...), count: box.Size()}
	register := layout.Dense(p.box, p.width)
	array := layout.Layout{Shape: p.box, Strides: p.strides[len(p.strides)-len(box):], Width: p.width}
	if store {
		p.move = layout.Collapse(array, register)
	} else {
		p.move = layout.Collapse(register, array)
	}
}

// read returns a box, and after it any elements up to a multiple of the grain. It is valid until the next read, or for good if isInPlace.
func (p *accessor) read(box layout.Shape, offset int) *parts {
	p.prepare(box, false)
	if p.heldAt == offset { // a broadcast array gives the same box again and again
		return &p.held
	}
	size := layout.RoundUp(p.count, p.grain) * p.width
	if len(p.move.Dims) == 0 && offset+size <= len(p.memory) {
		p.held[0] = p.memory[offset:][:size]
	} else {
		p.gather(offset)
		p.held[0] = p.buffer
	}
	if p.apart[0] != nil {
		p.simd.unzip(p.width/2)(p.apart[0][:size/2], p.apart[1][:size/2], p.held[0][:size])
		p.held = p.apart
	}
	p.heldAt = offset
	return &p.held
}

func (p *accessor) isInPlace() bool { return p.apart[0] == nil && &p.held[0][0] != &p.buffer[0] }

// gather puts a box into the buffer.
func (p *accessor) gather(offset int) {
	const readsBeforeShuffle = 4
	if p.reads++; p.reads == readsBeforeShuffle && p.memory != nil {
		if plan, ok := planShuffle(p.move); ok {
			p.shuffle = &plan
		}
	}
	switch m := &p.move; {
	case p.memory == nil && p.heldAt >= 0:
		p.addToEach((offset - p.heldAt) / 8)
	case p.memory == nil:
		countInto(p.buffer, m, offset)
	case p.shuffle != nil:
		p.shuffle.src = m.Src + offset
		p.shuffle.run(*p.simd, p.buffer, p.memory)
	default:
		transfer(p.buffer, p.memory, m, 0, offset)
	}
}

// countInto does a move from backend.Counting to a dense box.
func countInto(dst []byte, m *layout.Move, offset int) {
	outer, length, step := m.Dims, m.Width/8, 1
	if length == 1 && len(outer) > 0 {
		outer, length, step = outer[1:], outer[0].N, outer[0].Src/8
	}
	each(outer, m.Dst, m.Src+offset, func(to, from int) {
		numbers := expr.Elements[int](dst[to:][:8*length])
		for i := range numbers {
			numbers[i] = from/8 + i*step
		}
	})
}

// increase is the program that adds a parameter to an int64.
var increase = sync.OnceValue(func() *expr.Program {
	p, _ := expr.Compile(expr.Call("add", expr.Input(0, dtype.Int64), expr.Number(dtype.Int64, make([]byte, 8))), []dtype.DType{dtype.Int64})
	return p
})

// addToEach moves on the numbers that the buffer holds for backend.Counting.
func (p *accessor) addToEach(step int) {
	if p.counter == nil {
		p.counter = newMachine(*p.simd, increase(), p.scratch)
	}
	p.counter.operands[0], p.counter.frame.Parameters[0] = p.buffer, uint64(step)
	var results parts
	p.counter.run(p.count, &parts{p.buffer}, &results)
}

func transfer(dst, src []byte, m *layout.Move, to, from int) {
	if len(m.Dims) == 0 {
		copy(dst[to+m.Dst:][:m.Width], src[from+m.Src:])
	} else {
		copyBlocks(dst, src, m.Dims, to+m.Dst, from+m.Src, m.Width, m.Bytes())
	}
}

// target returns a box's own memory, if a routine can write its results there.
func (p *accessor) target(box layout.Shape, offset int) []byte {
	if p.prepare(box, true); len(p.move.Dims) > 0 || p.count%lanes != 0 || p.apart[0] != nil {
		return nil
	}
	return p.memory[offset:][:p.move.Width:p.move.Width]
}

func (p *accessor) write(box layout.Shape, offset int, results *parts) {
	p.prepare(box, true)
	switch size := p.count * p.width; {
	case p.apart[0] == nil:
		transfer(p.memory, results[0], &p.move, offset, 0)
	case len(p.move.Dims) == 0:
		p.simd.zipAll(p.memory[offset+p.move.Dst:][:size], results[0], results[1], p.width/2)
	default:
		p.simd.zipAll(p.buffer[:size], results[0], results[1], p.width/2)
		transfer(p.memory, p.buffer, &p.move, offset, 0)
	}
}

// loader is a machine with an accessor for each input.
type loader struct {
	*machine
	accessors []*accessor
}

// newLoader takes the strides that each input is walked by.
func newLoader(m *machine, inputs []backend.View, strides func(input int) []int, memory *scratch) loader {
	f := loader{machine: m}
	for i, t := range m.Inputs {
		p := newAccessor(&m.simd, inputs[i], strides(i), t, memory)
		p.grain *= m.fan
		f.accessors = append(f.accessors, p)
	}
	return f
}

// evaluate runs the machine on the box at an offset in each input.
func (f loader) evaluate(box layout.Shape, offsets []int, into, results *parts) {
	for i, in := range f.loads {
		number, part := in.Input()
		f.operands[i] = f.accessors[number].read(box, offsets[number])[part]
	}
	f.run(box.Size(), into, results)
}

// evaluateForKeeps leaves results that the next evaluation does not change: in some room, unless they are an input's own elements.
func (f loader) evaluateForKeeps(box layout.Shape, offsets []int, room, results *parts) {
	if f.routine == nil && len(f.Results) == 1 {
		number, _ := f.loads[0].Input()
		if *results = *f.accessors[number].read(box, offsets[number]); f.accessors[number].isInPlace() {
			return
		}
	}
	f.evaluate(box, offsets, room, results)
}
