package graph

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Primitive is an algorithm. The planner and the executor know nothing of one but what these methods say.
type Primitive interface {
	// Needs returns, for a piece of the output, what it is made from of each input.
	// Among pieces of one shape, none may need more than the one at the origin.
	Needs(piece layout.View, inputs []Array) []Need
	// Cost returns the rough price of an element, in additions.
	Cost() int
	// Run computes a piece into dst, which may have any strides. The piece's inputs are just what Needs asked for.
	Run(t Tile, dst backend.View, piece *Op) error
	// String describes the work for --explain.
	String() string
}

// Need is the part of an input that a piece of an output is made from.
type Need struct {
	layout.View
	// Forward promises that pieces in C order need the input in C order, and no element twice. It can then stream from a pipe.
	Forward bool
	// Lookups, unless it is zero, says that the input is a Source that is read this many times, each
	// at an offset of up to Reach bytes that the data decides.
	Lookups, Reach int
}

// Tile is how a node reaches its operands and the device while it computes one tile. What it takes from the
// workspace is given back when the node's Run returns.
//
// The planner learns how much workspace a node needs by a dry run over the whole array, in which Do does nothing and
// views have no buffers. So Run touches elements only within Do, and asks for the same things whatever the piece.
type Tile interface {
	// Do calls work with the device.
	Do(work func(backend.Backend) error) error
	// Alloc returns uninitialised room for a C-order array, which is no larger on any axis than the piece.
	Alloc(shape layout.Shape, width int) (backend.View, error)
	// Scratch returns uninitialised bytes for a piece of an Op that has a pass of its own. size
	// gets the shape of a piece and then those of its inputs, and must not shrink as they grow.
	Scratch(piece *Op, size func(shapes []layout.Shape) int) (backend.View, error)
	// Loop calls step with each number below count, and gives back after each what it took. A dry run makes only the first step, so none may take more.
	Loop(count int, step func(number int) error) error
	// Part is a.View(v), for an input of the piece. With Loop, it lets a tile go through an input that is larger than the workspace.
	Part(a Array, v layout.View) Array

	// Fill computes an array into dst.
	Fill(dst backend.View, a Array) error
	// Value returns an array on the device, in whatever layout takes the least work.
	Value(a Array) (backend.View, error)
	// Dense returns an array on the device in C order.
	Dense(a Array) (backend.View, error)
	// Program returns a numeric array as an elementwise program and its inputs, for work that can take the program in.
	Program(a Array) (*expr.Program, []backend.View, error)
	// Map computes a Map into dst.
	Map(dst backend.View, m *Map) error
	// OnHost has Go code compute dst from some arrays. work gets the bytes of each in C order, and must not change the inputs.
	// A pipe then goes on to the next tile, so this must be the last read of a node that has a pass of its own.
	OnHost(dst backend.View, inputs []Array, work func(out []byte, inputs [][]byte)) error

	// Window returns a Source on the device with reach more bytes after each element, unless that costs more than some lookups by ReadAt.
	Window(s *Source, reach, lookups int) (window backend.View, ok bool, err error)
	// ReadAt has the host read a Source into dst once for each of some byte offsets, which are dense int64s.
	ReadAt(dst backend.View, s *Source, offsets backend.View) error
}

// Node is an array that is computed: any but a Source or a Ref.
type Node interface {
	Array
	// Run computes the array into dst, which may have any strides.
	Run(t Tile, dst backend.View) error
	// Cost is that of an element, in additions; zero for a move.
	Cost() int
	// WithOperands returns the same node over other operands of the same shapes.
	WithOperands(operands []Array) Array
}

// Op is the Node that a Primitive computes.
type Op struct {
	Primitive Primitive
	Inputs    []Array
	// Piece is the part of the whole output that this is.
	Piece layout.View

	t     dtype.DType
	shape layout.Shape
}

// Apply returns the output of a Primitive. It gets a pass of its own, so its pieces are always boxes.
func Apply(p Primitive, t dtype.DType, shape layout.Shape, inputs ...Array) Array {
	return Postpone(Postponed{Type: t, Shape: shape, Operands: inputs, Cost: 1, Finish: func(fused []Array) Array {
		return Materialise(NewOp(p, t, shape, fused...), "a result")
	}})
}

// NewOp returns a bare Op, for the Finish of a Postponed value. Unless it is put into a Temp it fuses with its neighbours, and
// then a piece may be any view, for which each input must need no more than the same stretch of its own axes.
func NewOp(p Primitive, t dtype.DType, shape layout.Shape, inputs ...Array) *Op {
	return &Op{Primitive: p, Inputs: inputs, Piece: layout.Whole(shape), t: t, shape: shape}
}

// DType implements Array.
func (o *Op) DType() dtype.DType { return o.t }

// Shape implements Array.
func (o *Op) Shape() layout.Shape { return o.shape }

// Operands implements Array.
func (o *Op) Operands() []Array { return o.Inputs }

// View implements Array.
func (o *Op) View(v layout.View) Array {
	piece := &Op{Primitive: o.Primitive, Piece: o.Piece.Then(v), t: o.t, shape: v.Shape()}
	if piece.shape.Size() == 0 {
		return Dense(nil, o.t, piece.shape)
	}
	for i, need := range o.Primitive.Needs(v, o.Inputs) {
		piece.Inputs = append(piece.Inputs, o.Inputs[i].View(need.View))
	}
	return piece
}

// Needs returns what a piece of some shape at the origin needs.
func (o *Op) Needs(shape layout.Shape) []Need {
	return o.Primitive.Needs(layout.Whole(shape), o.Inputs)
}

// Run implements Node.
func (o *Op) Run(t Tile, dst backend.View) error { return o.Primitive.Run(t, dst, o) }

// Cost implements Node.
func (o *Op) Cost() int { return o.Primitive.Cost() }

// WithOperands implements Node.
func (o *Op) WithOperands(operands []Array) Array {
	other := *o
	other.Inputs = operands
	return &other
}

func (o *Op) String() string { return o.Primitive.String() }
