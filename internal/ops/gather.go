package ops

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Gather is an array whose elements lie further along in storage than those of From, by the bytes in Offsets.
type Gather struct {
	From *Source
	// Offsets are int64s. They have length one on the axes that they do not change along; on the others, From's stride is zero.
	Offsets Array
	// Every offset is a multiple of Align, and at most Reach.
	Align, Reach int
	// Count is the number of offsets before any view was taken, so that all tiles are read in one way.
	Count int
}

// DType implements Array.
func (g *Gather) DType() dtype.DType { return g.From.Type }

// Shape implements Array.
func (g *Gather) Shape() layout.Shape { return g.From.Shape() }

// Operands implements Array.
func (g *Gather) Operands() []Array { return []Array{g.From, g.Offsets} }

// View implements Array.
func (g *Gather) View(v layout.View) Array {
	own, shape := layout.View{Start: slices.Clone(v.Start), Axes: slices.Clone(v.Axes)}, g.Offsets.Shape()
	for i, n := range shape {
		own.Start[i] = min(own.Start[i], n-1)
	}
	for i, axis := range v.Axes {
		if axis.From == layout.NewAxis || shape[axis.From] == 1 {
			own.Axes[i] = layout.Axis{From: layout.NewAxis, Len: 1}
		}
	}
	if v.Shape().Size() == 0 {
		return Dense(nil, g.DType(), v.Shape())
	}
	viewed := *g
	viewed.From, viewed.Offsets = g.From.View(v).(*Source), g.Offsets.View(own)
	return &viewed
}

// Window returns From with each element widened to all that an offset can reach.
func (g *Gather) Window() layout.Layout {
	l := g.From.Layout
	l.Width += g.Reach
	return l
}

// gatherCost is the price of an element, in additions.
const gatherCost = 5

// gather replaces some axes of a by those of the indices for them, which stand together from position at.
// The indices are int64 arrays of one shape, in bounds and not negative.
func gather(a Array, axes []int, indices []Array, at int) Array {
	own, rest := indices[0].Shape(), otherAxes(len(a.Shape()), axes)
	spread := layout.View{Start: make([]int, len(a.Shape()))}
	for _, axis := range rest {
		spread.Axes = append(spread.Axes, layout.Axis{From: axis, Step: 1, Len: a.Shape()[axis]})
	}
	for i, n := range own {
		spread.Axes = slices.Insert(spread.Axes, at+i, layout.Axis{From: layout.NewAxis, Len: n})
	}
	shape, ones := spread.Shape(), func(n int) layout.Shape { return slices.Repeat(layout.Shape{1}, n) }
	operands := []Array{a}
	for _, index := range indices {
		operands = append(operands, reshape(index, slices.Concat(ones(at), own, ones(len(rest)-at))))
	}
	return postponeAt(gatherCost, a.DType(), shape, operands, func(fused []Array) Array {
		return gathering{axes, fused[1:], spread}.from(fused[0])
	})
}

type gathering struct {
	axes    []int
	indices []Array
	spread  layout.View // to the result's shape, with every index at zero
}

// from gathers from an array that is fused. Unless that would repeat work, it gathers first and computes afterwards.
func (g gathering) from(a Array) Array {
	shape := g.spread.Shape()
	switch a := a.(type) {
	case *Source:
		if a.Data != (Counter{}) {
			return g.fromSource(a)
		}
	case *Swap:
		return &Swap{Of: g.from(a.Of)}
	case *Map:
		if shape.Size() <= a.shape.Size() {
			inputs := make([]Array, len(a.Inputs))
			for i, in := range a.Inputs {
				inputs[i] = g.from(in)
			}
			return &Map{Program: a.Program, Inputs: inputs, shape: shape}
		}
	}
	return g.fromSource(Materialise(a, "the array to take from"))
}

func (g gathering) fromSource(s *Source) Array {
	out := &Gather{From: s.View(g.spread).(*Source), Align: 1 << 30, Count: g.indices[0].Shape().Size()}
	var args []Array
	lowest := 0
	for i, axis := range g.axes {
		stride, last := s.Layout.Strides[axis], s.Shape()[axis]-1
		args, lowest, out.Reach = append(args, g.indices[i], Int(stride)), lowest+min(last*stride, 0), out.Reach+last*layout.Abs(stride)
		out.Align |= stride
	}
	if out.Align &= -out.Align; out.Reach == 0 {
		return out.From
	}
	out.From.Layout.Offset += lowest
	out.Offsets = Int(-lowest)
	for pair := range slices.Chunk(args, 2) {
		out.Offsets = Elementwise(func(x []expr.Value) expr.Value { return expr.Real(x[0].Re.Mul(x[1].Re).Add(x[2].Re)) }, pair[0], pair[1], out.Offsets)
	}
	return out
}
