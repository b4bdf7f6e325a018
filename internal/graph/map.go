package graph

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Map is the array that a program makes of the elements of its inputs, which are native and have its shape.
type Map struct {
	Program *expr.Program
	Inputs  []Array
	shape   layout.Shape
	fused   bool // so that Fuse need not look into it again
}

// DType implements Array.
func (m *Map) DType() dtype.DType { return m.Program.Output }

// Shape implements Array.
func (m *Map) Shape() layout.Shape { return m.shape }

// Operands implements Array.
func (m *Map) Operands() []Array { return m.Inputs }

// View implements Array.
func (m *Map) View(v layout.View) Array {
	inputs := Transform(m.Inputs, func(in Array) Array { return in.View(v) })
	return &Map{Program: m.Program, Inputs: inputs, shape: v.Shape(), fused: m.fused}
}

// AsMap returns a native numeric array as a Map, which may do nothing.
func AsMap(a Array) *Map {
	if m, ok := a.(*Map); ok {
		return m
	}
	if _, isUniform := Uniform(a); !isUniform {
		return &Map{Program: expr.Casting(a.DType(), a.DType()), Inputs: []Array{a}, shape: a.Shape()}
	}
	return NewMap(a.Shape(), []Array{a}, func(x []expr.Value) expr.Value { return x[0] })
}

// NewMap compiles a function of some arrays of one shape. A constant among them becomes a parameter.
func NewMap(shape layout.Shape, arrays []Array, f func([]expr.Value) expr.Value) *Map {
	values, types := make([]expr.Value, len(arrays)), make([]dtype.DType, len(arrays))
	for i, a := range arrays {
		types[i], values[i] = a.DType(), expr.Input(i, a.DType())
		if element, ok := Uniform(a); ok {
			values[i] = expr.Number(a.DType(), element)
		}
	}
	return compiled(shape, f(values), arrays, types)
}

func compiled(shape layout.Shape, v expr.Value, arrays []Array, types []dtype.DType) *Map {
	p, used := expr.Compile(v, types)
	m := &Map{Program: p, shape: shape}
	for _, i := range used {
		m.Inputs = append(m.Inputs, arrays[i])
	}
	return m
}

// Run implements Node.
func (m *Map) Run(t Tile, dst backend.View) error { return t.Map(dst, m) }

// Cost implements Node.
func (m *Map) Cost() int { return m.Program.Cost() }

// WithOperands implements Node. As a Map has no shape but theirs, the inputs may also have another.
func (m *Map) WithOperands(inputs []Array) Array {
	other := &Map{Program: m.Program, Inputs: inputs, shape: m.shape}
	if len(inputs) > 0 {
		other.shape = inputs[0].Shape()
	}
	return other
}

func (m *Map) String() string { return "map   " + m.Program.String() }
