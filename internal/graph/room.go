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
