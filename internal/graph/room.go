package graph

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// Room is what a plan can offer the tiles of an algorithm.
type Room struct {
	// Discrete is set if the device has its own memory.
	Discrete bool
	// Workers is how many tiles run at once, if none needs more than Share bytes of workspace.
	Workers, Share int
	// Largest returns the workspace that a tile may have if it runs alone. It may wait for a driver. Nil is no limit.
	Largest func() int
	// Gap is the longest stretch of unwanted bytes that a read may go through.
	Gap int
	// Measure returns the workspace that the smallest tile of a fused, Grained array takes. If it is nil, any tile fits.
	Measure func(Array) int
}

// Holds reports whether the smallest tile of a fused, Grained array fits.
func (r Room) Holds(a Array) bool { return r.Measure == nil || r.Fits(r.Measure(a)) }

// Fit returns a size, from 1 up to most, for which the smallest tile of what build makes takes no more than some bytes.
func (r Room) Fit(most, bytes int, build func(size int) Array) int {
	size := most
	for size > 1 && r.Measure != nil {
		need := r.Measure(build(size))
		if need <= bytes {
			break
		}
		size = min(size-size/16-1, int(float64(size)*float64(bytes)/float64(need)))
	}
	return max(size, 1)
}

// Packed returns an input of which a tile needs at least a piece of some shape. If that
// would be read through long gaps, as a column of a table is, the input first goes into a Temp.
func (r Room) Packed(a Array, piece ...int) Array {
	for s := range Sources(a) {
		l := s.Layout
		if len(l.Shape) != len(piece) {
			continue
		}
		if l.Shape = layout.Clip(l.Shape, piece); l.Runs(r.Gap).Bytes() > max(4*l.Bytes(), r.Share/4) {
			return Materialise(a, "an operand")
		}
	}
	return a
}

// Step returns the most elements that a step of a tile's Loop should take: few enough to stay in the CPU's cache, or enough to fill a GPU.
func (r Room) Step() int {
	if r.Discrete {
		return 1 << 26
	}
	return 1 << 16
}

// Most returns the workspace that a tile of a Grained primitive may have if it runs alone.
func (r Room) Most() int {
	if r.Largest == nil {
		return layout.MaxBytes
	}
	return max(r.Largest(), r.Share)
}

// Fits reports whether a tile of a Grained primitive may take some bytes, for its inputs, its output and its scratch together.
func (r Room) Fits(bytes int) bool { return bytes <= r.Share || bytes <= r.Most() }

// Staged returns an input of a tile that is too large for a worker's share. On a Discrete device it is first
// put into a Temp, since all workers then upload it together, whereas the one tile would do so alone.
func (r Room) Staged(a Array) Array {
	s, isSource := a.(*Source)
	if !r.Discrete || Bytes(a) <= r.Share {
		return a
	}
	if isSource {
		if _, isFile := s.Data.(File); !isFile {
			return a
		}
	}
	return Materialise(a, "an operand")
}

// Adapt returns the result of an algorithm whose passes depend on the budget, such as a sort that merges runs only if a row does not fit.
// rewrite gets the fused operands, and makes the result of Computed arrays and of any others.
func Adapt(t dtype.DType, shape layout.Shape, operands []Array, rewrite func(room Room, fused []Array) Array) Array {
	return Postpone(Postponed{Type: t, Shape: shape, Operands: operands, Cost: 1, Rewrite: rewrite})
}

// Computed returns the output of a Primitive, as it will lie in a Temp with some label. It is Apply for use within a rewrite.
func Computed(label string, p Primitive, t dtype.DType, shape layout.Shape, inputs ...Array) *Source {
	return Materialise(NewOp(p, t, shape, inputs...), label)
}

// Grained is a Primitive whose pieces cannot be of any size, as a sort needs whole rows. It must have a pass of its own.
// If its smallest tile is too large for a worker, the planner sets memory aside for it and runs fewer tiles at once.
type Grained interface {
	// Grain returns the smallest piece of an output of some shape. Every piece starts at a multiple
	// of it on each axis, and its length there is a multiple too unless it reaches the end.
	Grain(shape layout.Shape) layout.Shape
}

// GrainOf returns the smallest piece of an array that is fused, and whether a Grained primitive decides that.
func GrainOf(a Array) (grain layout.Shape, ok bool) {
	if op, isOp := a.(*Op); isOp {
		if p, ok := op.Primitive.(Grained); ok {
			return layout.Clip(p.Grain(op.shape), op.shape), true
		}
	}
	return slices.Repeat(layout.Shape{1}, len(a.Shape())), false
}

// Priced is a Primitive that knows its time better than its Cost can tell. That is how auto sends it to a GPU.
type Priced interface {
	// Price returns the nanoseconds that an Op takes on one core and on a GPU, apart from reading and writing its arrays once.
	Price(op *Op) (core, gpu float64)
}

// Looped returns an input that a tile is to Loop over, along some axis. A dry run sees only the first step,
// so an array whose stretches are worked out in different ways first goes into a Temp.
func Looped(a Array, axis int) Array {
	if isUniform(a, axis) {
		return a
	}
	return Materialise(a, "an operand")
}

func isUniform(a Array, axis int) bool {
	switch a := a.(type) {
	case *Source, *Map, *Swap:
	case *Concat:
		if a.Axis == axis {
			return false
		}
	default:
		return false
	}
	return !slices.ContainsFunc(a.Operands(), func(operand Array) bool { return !isUniform(operand, axis) })
}

// Aligned returns a numeric array in a form whose elements a GPU can load. That is a copy of, say, a field of a packed record.
func Aligned(a Array) Array {
	if s, ok := a.(*Source); ok && !s.Layout.Aligned() {
		return AsMap(s)
	}
	return a
}

// WholeNeeds returns the Needs of a Primitive whose tiles decide for themselves what to read of their inputs.
func WholeNeeds(inputs []Array) (needs []Need) {
	for _, in := range inputs {
		needs = append(needs, Need{View: layout.Whole(in.Shape())})
	}
	return needs
}
