// Package graph describes lazy arrays as immutable nodes, takes views of them and fuses them. It knows none of NumPy's rules.
//
// Taking a view of a node gives a node of the same kind over views of its
// operands, so views sink to the leaves and end up as strides. A tile is just
// one more view, and its leaves say what it must read. Only a computed value
// stops a view, as a Ref, until Fuse has seen all the uses of that value.
package graph

import (
	"iter"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// Array is an immutable description of an array; no element has been read.
type Array interface {
	DType() dtype.DType
	Shape() layout.Shape
	// View returns the array of the elements that v selects, which must be in bounds.
	View(v layout.View) Array
	// Operands returns the arrays that this one is made from.
	Operands() []Array
}

// Storage is a run of bytes that elements are read from or written to.
// Values are told apart with ==.
type Storage interface {
	Name() string
	Size() int
}

// File is Storage outside the process: an input or an output.
type File interface {
	Storage
	// Sequential reports whether the bytes can be passed only once, in order, as with a pipe.
	Sequential() bool
	// Mappable reports whether the bytes can safely be mapped into memory.
	Mappable() bool
}

// Chunked is a File that may be stored as a grid of boxes, each of which is decoded or encoded whole.
type Chunked interface {
	File
	// Chunks returns the shape of the array and the layout of one decoded chunk, if it has any.
	Chunks() (shape layout.Shape, chunk layout.Layout, ok bool)
}

// TileMapper is a File that, if it is Mappable, can map a stretch of itself while a function looks at it.
type TileMapper interface {
	File
	MapTile(offset, size int, use func([]byte) error) error
}

// Source is an array that lies in Storage: a leaf of the graph.
type Source struct {
	Data   Storage // nil if the array is empty
	Type   dtype.DType
	Layout layout.Layout
}

// DType implements Array.
func (s *Source) DType() dtype.DType { return s.Type }

// Shape implements Array.
func (s *Source) Shape() layout.Shape { return s.Layout.Shape }

// Operands implements Array.
func (s *Source) Operands() []Array { return nil }

// View implements Array.
func (s *Source) View(v layout.View) Array {
	return &Source{Data: s.Data, Type: s.Type, Layout: s.Layout.View(v)}
}

// Dense returns the array that fills data in C order.
func Dense(data Storage, t dtype.DType, shape layout.Shape) *Source {
	return &Source{Data: data, Type: t, Layout: layout.Dense(shape, t.Size)}
}

// Bytes returns the size of an array's elements.
func Bytes(a Array) int { return a.Shape().Size() * a.DType().Size }

// Nodes yields a and all that it is made from, leaving out what holds no bytes. It does not look into a Temp.
func Nodes(a Array) iter.Seq[Array] {
	return func(yield func(Array) bool) { walk(a, yield) }
}

func walk(a Array, yield func(Array) bool) bool {
	if Bytes(a) == 0 {
		return true
	}
	return yield(a) && !slices.ContainsFunc(a.Operands(), func(operand Array) bool { return !walk(operand, yield) })
}

// Sources yields the leaves of a that hold any bytes, in order.
func Sources(a Array) iter.Seq[*Source] {
	return func(yield func(*Source) bool) {
		walk(a, func(node Array) bool {
			s, ok := node.(*Source)
			return !ok || yield(s)
		})
	}
}

// Band returns the view of a range along one axis and all of the others.
func Band(shape layout.Shape, axis, start, length int) layout.View {
	v := layout.Box(make([]int, len(shape)), shape)
	v.Start[axis], v.Axes[axis].Len = start, length
	return v
}

// Resized returns a shape with another length on one axis.
func Resized(shape layout.Shape, axis, length int) layout.Shape {
	shape = slices.Clone(shape)
	shape[axis] = length
	return shape
}

// Transform returns what a function makes of each of some arrays.
func Transform(arrays []Array, f func(Array) Array) []Array {
	results := make([]Array, len(arrays))
	for i, a := range arrays {
		results[i] = f(a)
	}
	return results
}
