package fourier

import (
	"fmt"
	"math"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// direct is the Primitive that has a backend transform whole signals along one axis.
type direct struct {
	backend.Transform
	axis     int
	discrete bool
}

func (p planner) direct(a graph.Array, axis int, t backend.Transform) graph.Array {
	t.Type = expr.TypeOf(a.DType())
	result := complexOf(t.Type.DType())
	if t.Real && t.Inverse {
		result = result.Component()
	}
	_, _, length, _ := t.Rows()
	return graph.Computed("a transform", direct{t, axis, p.discrete}, result, graph.Resized(a.Shape(), axis, length), a)
}

func (d direct) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	shape := inputs[0].Shape()
	// The piece starts at zero on the axis, as it has whole signals.
	return []graph.Need{{View: layout.Box(piece.Start, graph.Resized(piece.Shape(), d.axis, shape[d.axis])), Forward: shape[d.axis+1:].Size() == 1}}
}

// Grain implements graph.Grained.
func (d direct) Grain(shape layout.Shape) layout.Shape {
	return graph.Resized(slices.Repeat(layout.Shape{1}, len(shape)), d.axis, shape[d.axis])
}

func (d direct) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	src, err := t.Value(piece.Inputs[0])
	if err != nil {
		return err
	}
	var work backend.View
	if d.discrete {
		work, err = t.Scratch(piece, func(shapes []layout.Shape) int { return d.Work(shapes[0].Size() / shapes[0][d.axis]) })
		if err != nil {
			return err
		}
	}
	rows := func(v backend.View) backend.View {
		return v.Part(ops.Moved(v.Shape, []int{d.axis}, []int{len(v.Shape) - 1}))
	}
	return t.Do(func(device backend.Backend) error { return device.FFT(rows(dst), rows(src), work, d.Transform) })
}

func (direct) Cost() int { return 1 }

// Price implements graph.Priced.
func (d direct) Price(op *graph.Op) (core, gpu float64) {
	bytes := float64(graph.Bytes(op))
	return bytes * (0.2 + 0.025*math.Log2(float64(d.Length))), bytes * 0.003
}

func (d direct) String() string {
	name := "fft"
	if d.Real {
		name = "r" + name
	}
	if d.Inverse {
		name = "i" + name
	}
	return fmt.Sprintf("%s  of length %d, along axis %d", name, d.Length, d.axis)
}
