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

// accessor loads boxes of an array into a register, or stores them. A complex array has one for each part.
type accessor struct {
	memory  []byte // nil for backend.Counting
	strides []int  // a box has the last of these axes
	width   int    // of the part
	shift   int    // from an element to the part
	grain   int    // what a routine rounds the elements of a box up to
	buffer  []byte
	scratch *scratch
	counter *machine // for addToEach

	// Whole boxes and the last of a row take turns, so two are kept.
	boxMove
	other    boxMove
	buffered int // the offset of the box that buffer holds, or -1
}

// boxMove is how boxes of one shape go between an array and a register.
type boxMove struct {
	box     layout.Shape
	move    layout.Move
	reads   int
	shuffle *shuffle // once there have been enough of those to pay for one, if the layout allows it
}

func newAccessor(v backend.View, strides []int, t expr.Type, part int, memory *scratch) *accessor {
	p := &accessor{strides: strides, width: t.Size(), shift: part * t.Size(), grain: lanes, buffer: memory.take(), scratch: memory}
	if _, counts := v.Buffer.(backend.Counting); !counts {
		p.memory = bytesOf(v)
	}
	return p
}

func (p *accessor) prepare(box layout.Shape, store bool) {
	if slices.Equal(box, p.box) {
		return
	}
	p.boxMove, p.other, p.buffered = p.other, p.boxMove, -1
	if slices.Equal(box, p.box) {
		return
	}
	p.boxMove = boxMove{box: append(p.box[:0], box...)}
	register := layout.Dense(p.box, p.width)
	array := layout.Layout{Shape: p.box, Strides: p.strides[len(p.strides)-len(box):], Offset: p.shift, Width: p.width}
	if store {
		p.move = layout.Collapse(array, register)
	} else {
		p.move = layout.Collapse(register, array)
	}
}

// inPlace returns the box's own memory, if that can serve as the register.
func (p *accessor) inPlace(offset int) []byte {
	if len(p.move.Dims) > 0 || p.move.Width%(p.grain*p.width) != 0 || p.memory == nil {
		return nil
	}
	return p.memory[offset+p.shift:][:p.move.Width:p.move.Width]
}

func (p *accessor) read(s *simd, box layout.Shape, offset int) []byte {
	p.prepare(box, false)
	if direct := p.inPlace(offset); direct != nil {
		return direct
	}
	const readsBeforeShuffle = 4
	if p.reads++; p.reads == readsBeforeShuffle && p.memory != nil {
		if plan, ok := planShuffle(p.move); ok {
			p.shuffle = &plan
		}
	}
	switch m := &p.move; {
	case p.buffered == offset: // a broadcast array gives the same box again and again
	case p.memory == nil && p.buffered >= 0:
		p.addToEach(s, m.Bytes()/8, (offset-p.buffered)/8)
	case p.memory == nil:
		each(m.Dims, m.Dst, m.Src+offset, func(to, from int) {
			numbers := expr.Elements[int](p.buffer[to:][:m.Width])
			for i := range numbers {
				numbers[i] = from/8 + i
			}
		})
	case p.shuffle != nil:
		p.shuffle.src = m.Src + offset
		p.shuffle.run(*s, p.buffer, p.memory)
	default:
		transfer(p.buffer, p.memory, m, 0, offset)
	}
	p.buffered = offset
	return p.buffer
}

// increase is the program that adds a parameter to an int64.
var increase = sync.OnceValue(func() *expr.Program {
	p, _ := expr.Compile(expr.Call("add", expr.Input(0, dtype.Int64), expr.Number(dtype.Int64, make([]byte, 8))), []dtype.DType{dtype.Int64})
	return p
})

// addToEach moves on the numbers that the buffer holds for backend.Counting.
func (p *accessor) addToEach(s *simd, count, step int) {
	if p.counter == nil {
		p.counter = newMachine(*s, increase(), p.scratch)
	}
	p.counter.operands[0], p.counter.frame.Parameters[0] = p.buffer, uint64(step)
	var results parts
	p.counter.run(count, &parts{p.buffer}, &results)
}

func transfer(dst, src []byte, m *layout.Move, to, from int) {
	if len(m.Dims) == 0 {
		copy(dst[to+m.Dst:][:m.Width], src[from+m.Src:])
	} else {
		copyBlocks(dst, src, m.Dims, to+m.Dst, from+m.Src, m.Width, m.Bytes())
	}
}

// loader is a machine with an accessor for each Load.
type loader struct {
	*machine
	accessors []*accessor
}

// newLoader takes the strides that each input is walked by.
func newLoader(m *machine, inputs []backend.View, strides func(input int) []int, memory *scratch) loader {
	f := loader{machine: m}
	for _, in := range m.loads {
		number, part := in.Input()
		p := newAccessor(inputs[number], strides(number), in.Type, part, memory)
		p.grain *= m.fan
		f.accessors = append(f.accessors, p)
	}
	return f
}

// evaluate runs the machine on the box at an offset in each input.
func (f loader) evaluate(box layout.Shape, offsets []int, into, results *parts) {
	for i, in := range f.loads {
		number, _ := in.Input()
		f.operands[i] = f.accessors[i].read(&f.simd, box, offsets[number])
	}
	f.run(box.Size(), into, results)
}

// storer has an accessor for each part of a target's elements.
type storer []*accessor

func newStorer(dst backend.View, strides []int, p *expr.Program, memory *scratch) (o storer) {
	for part := range p.Results {
		o = append(o, newAccessor(dst, strides, expr.TypeOf(p.Output), part, memory))
	}
	return o
}

func (o storer) write(s *simd, box layout.Shape, offset int, results *parts) {
	o[0].prepare(box, true)
	if m := &o[0].move; len(o) == 2 && len(m.Dims) == 1 && m.Dims[0].Dst == 2*m.Width && m.Dims[0].Src == m.Width && m.Width == o[0].width {
		s.zipAll(o[0].memory[offset+m.Dst:][:2*m.Bytes()], results[0], results[1], m.Width)
		return
	}
	for part, p := range o {
		p.prepare(box, true)
		transfer(p.memory, results[part], &p.move, offset, 0)
	}
}
