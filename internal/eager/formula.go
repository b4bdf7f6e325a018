package eager

import (
	"slices"

	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/expr"
	"gpuarr/internal/jit"
	"gpuarr/internal/layout"
)

// MaxFormula is the most elements that a Formula takes.
const MaxFormula = 1 << 14

// Input is an operand of a Formula: a number or a view, which its owner changes from one evaluation to the next.
type Input struct {
	Array
	// StandIn takes its place in the expression from which a Formula is made.
	StandIn Array
	few     [8 * jit.Lanes]byte // a view with fewer elements than Lanes is gathered here
}

// NewInput returns a view with some axes, or with none a number. Its Form is its own, and Measure must follow a change to that.
func NewInput(t *Type, axes int) *Input {
	x := &Input{Array: Array{Form: &Form{Type: t, Shape: make(layout.Shape, axes), Strides: make([]int, axes)}}}
	// A machine makes a parameter of an array that is constant along its rows.
	x.StandIn = Array{Form: new(MakeForm(t, standInShape, []int{min(axes, 1) * t.Size})), Buffer: &Buffer{Data: x.few[:]}}
	return x
}

var standInShape = layout.Shape{2}

// Compose is Apply, for stand-ins and what is made of them.
func Compose(k *Kernel, operands ...Array) Array {
	return Apply(k, DenseForm(k.Output, standInShape), operands...)
}

// Formula is an expression of real numbers that is compiled once, and then evaluated for many small operands.
// It saves all the work that a machine does before its first block.
type Formula struct {
	Type *Type

	routine *jit.Routine
	frame   jit.Frame
	views   []*Input // by their slots in the frame
	numbers []number
	cost    int
}

type number struct {
	*Input
	slot int
}

// NewFormula compiles an expression over the stand-ins of some inputs.
func (e *Engine) NewFormula(root Array, inputs []*Input) *Formula {
	if root.Expr == nil {
		root = Compose(Cast(root.Type, root.Type), root)
	}
	m := &e.machine
	m.start(&root, standInShape, true)
	f := &Formula{Type: root.Type, routine: m.routine, cost: root.Cost()}
	f.frame.Prepare(m.routine)
	f.frame.Parameters = slices.Clone(m.frame.Parameters)
	for _, s := range m.streams {
		x := inputs[slices.IndexFunc(inputs, func(x *Input) bool { return x.StandIn.Form == s.form })]
		if s.isParameter {
			f.numbers = append(f.numbers, number{x, s.slot})
		} else {
			f.views = append(f.views, x)
		}
	}
	m.release()
	return f
}

// Suits reports whether a shape is so small that a machine would do it no sooner. That has threads, and reads rows where they lie.
func (f *Formula) Suits(shape *Form) bool {
	return shape.Size > 0 && (shape.Size <= block || len(shape.Shape) == 1 && shape.Size <= MaxFormula && shape.Size*f.cost < 2*workPerThread)
}

// Evaluate returns the elements of a formula in C order, for a shape that suits it and that its inputs broadcast to.
// They last until the engine's next call.
func (e *Engine) Evaluate(f *Formula, shape *Form) []byte {
	for _, x := range f.numbers {
		f.frame.Parameters[x.slot] = uint64(x.Offset)
	}
	count := max(shape.Size, jit.Lanes)
	operands := e.operands[:0]
	for slot, x := range f.views {
		if shape.Size >= jit.Lanes {
			operands = append(operands, e.elements(&x.Array, shape, slot))
		} else {
			operands = append(operands, gather(&x.Array, shape, x.few[:]))
		}
	}
	result := e.room(0)
	for done := 0; done < count; {
		length := count - done
		if length > block && !f.routine.IsUnbounded() {
			length = min(block, length-jit.Lanes)
		}
		for slot, x := range f.views {
			f.frame.Set(slot, operands[slot][done*x.Type.Size:])
		}
		f.frame.Set(len(f.views), result[done*f.Type.Size:])
		f.routine.Run(&f.frame, length)
		done += length
	}
	// Nothing may keep a large array's memory.
	for slot := range operands {
		f.frame.Arrays[slot], operands[slot] = nil, nil
	}
	e.operands = operands
	return result[:shape.Size*f.Type.Size]
}

// room returns memory for the elements of a Formula's result or of one of its views.
func (e *Engine) room(number int) []byte {
	for number >= len(e.rooms) {
		// Unequal offsets within a page keep the rooms from meeting in the cache.
		shift := len(e.rooms) % 8 * 448
		e.rooms = append(e.rooms, make([]byte, shift+8*MaxFormula)[shift:])
	}
	return e.rooms[number]
}

// elements returns those of a view that is broadcast to a shape, in C order. Each view that is in use at once has a slot of its own.
func (e *Engine) elements(a *Array, shape *Form, slot int) []byte {
	if a.Size == shape.Size && a.Dense {
		a.Buffer.Sync()
		return a.Buffer.Data[a.Offset:][:a.Bytes()]
	}
	if a.Size == shape.Size && a.Strides[0] > 0 {
		if offset, ok := e.cached(a, false); ok {
			return a.Buffer.columns.transposed.Data[offset:][:a.Bytes()]
		}
	}
	return gather(a, shape, e.room(slot+1))
}

// gather is elements, with some room to put them in.
func gather(a *Array, shape *Form, room []byte) []byte {
	a.Buffer.Sync()
	if a.Dense && a.Size == shape.Size {
		copy(room, a.Buffer.Data[a.Offset:][:a.Bytes()])
	} else {
		exchange(a, shape.Shape, room, false)
	}
	return room
}

// Replace stores elements that are in C order in a view. They lie elsewhere.
func (e *Engine) Replace(a *Array, elements []byte) {
	offset, inCache := e.cached(a, true)
	switch {
	case inCache && a.Strides[0] > 0:
		copy(a.Buffer.columns.transposed.Data[offset:][:a.Bytes()], elements)
	case inCache:
		exchange(new(a.inCache(offset)), a.Shape, elements, true)
	case a.Dense:
		copy(a.Buffer.Data[a.Offset:][:a.Bytes()], elements)
	default:
		exchange(a, a.Shape, elements, true)
	}
	a.wrote(inCache)
}

// exchange copies a view that is broadcast to a shape into memory that is dense, or else stores that in the view.
func exchange(a *Array, shape layout.Shape, dense []byte, stores bool) {
	var strides, index axes
	for axis, n := range a.Shape {
		if n > 1 {
			strides[MaxAxes-len(a.Shape)+axis] = a.Strides[axis]
		}
	}
	first, width := MaxAxes-len(shape), a.Type.Size
	rows, columns := 1, shape[len(shape)-1]
	if len(shape) > 1 {
		rows = shape[len(shape)-2]
	}
	own, plain := grid{a.Buffer.Data, a.Offset, strides[rowAxis], strides[columnAxis]}, grid{dense, 0, columns * width, width}
	for {
		if stores {
			move(own, plain, rows, columns, width)
		} else {
			move(plain, own, rows, columns, width)
		}
		plain.at += rows * columns * width
		axis := rowAxis - 1
		for ; axis >= first && index[axis] == shape[axis-first]-1; axis-- {
			own.at -= index[axis] * strides[axis]
			index[axis] = 0
		}
		if axis < first {
			return
		}
		index[axis]++
		own.at += strides[axis]
	}
}

// Fold combines what Evaluate has returned, and gives the bits of the result.
func (e *Engine) Fold(r *Reducer, elements []byte) uint64 {
	return r.all(&e.machine, elements, &[2][]byte{e.room(1), e.room(2)})
}

// Lookahead is what one product in a script remembers from turn to turn.
type Lookahead = cpu.Lookahead

// Dot returns the product of two equally long vectors of up to MaxFormula float64s that lie in Buffers.
func (e *Engine) Dot(a, b *Array, l *Lookahead) float64 {
	if a.Size == 0 {
		return 0
	}
	x, y := e.elements(a, a.Form, 0), e.elements(b, b.Form, 1)
	return loops.Dot(expr.Elements[float64](x[:a.Bytes()]), expr.Elements[float64](y), l)
}
