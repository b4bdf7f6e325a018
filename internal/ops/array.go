// Package ops builds lazy arrays, with NumPy's rules for shape and dtype.
//
// There is no node for a view. Taking a view of a node gives a node of the same
// kind over views of its operands, so views sink to the leaves and end up as
// strides. A tile is just one more view, and its leaves say what it must read.
package ops

import (
	"iter"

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

// Temp is Storage that an earlier pass fills with the elements of Of, in C order.
type Temp struct {
	Of    Array
	Label string
}

// Name implements Storage.
func (t *Temp) Name() string { return t.Label }

// Size implements Storage.
func (t *Temp) Size() int { return Bytes(t.Of) }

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

// Sources yields the leaves of a that hold any bytes, in order.
func Sources(a Array) iter.Seq[*Source] {
	return func(yield func(*Source) bool) { walk(a, yield) }
}

func walk(a Array, yield func(*Source) bool) bool {
	if s, ok := a.(*Source); ok {
		return Bytes(s) == 0 || yield(s)
	}
	for _, operand := range a.Operands() {
		if !walk(operand, yield) {
			return false
		}
	}
	return true
}
