package ops

import (
	"fmt"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// scan is the Primitive that scans each segment of an axis by itself. Its last input has a carry for each.
// With LastOnly it gives one element for each segment, and only the first segment can have a carry.
type scan struct {
	backend.Scanning
	axis, segment int
	carried       bool // the first segment's carry counts
	chains        bool // each segment goes on from the total of the last
}

// width returns how many elements of the result a segment has.
func (p scan) width() int {
	if p.LastOnly {
		return 1
	}
	return p.segment
}

// Grain implements graph.Grained.
func (p scan) Grain(shape layout.Shape) layout.Shape {
	length := p.width()
	if p.chains {
		length = shape[p.axis]
	}
	return graph.Resized(slices.Repeat(layout.Shape{1}, len(shape)), p.axis, length)
}

func (p scan) Needs(piece layout.View, inputs []graph.Array) (needs []graph.Need) {
	first, count := piece.Start[p.axis]/p.width(), layout.CeilDiv(piece.Axes[p.axis].Len, p.width())
	for i, in := range inputs {
		start, shape, each := slices.Clone(piece.Start), piece.Shape(), p.segment
		if i == len(inputs)-1 {
			each = 1
		}
		start[p.axis] = first * each
		shape[p.axis] = min(count*each, in.Shape()[p.axis]-first*each)
		needs = append(needs, graph.Need{View: layout.Box(start, shape), Forward: in.Shape()[p.axis+1:].Size() == 1})
	}
	return needs
}

func (p scan) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	last := len(piece.Inputs) - 1
	inputs, length := piece.Inputs[:last], piece.Inputs[0].Shape()[p.axis]
	isFirst := piece.Piece.Start[p.axis] == 0
	carries, err := t.Value(piece.Inputs[last])
	if err != nil {
		return err
	}
	if p.chains {
		return p.runChained(t, dst, inputs, carries)
	}
	program, views, err := p.elements(t, inputs)
	if err != nil {
		return err
	}
	// The segments that have no carry, those that have the full length, and the one that is left.
	bare, whole := 0, length/p.segment
	if !p.carried && p.LastOnly {
		bare = whole + 1
	} else if !p.carried && isFirst {
		bare = 1
	}
	for _, span := range [][2]int{{0, min(bare, whole)}, {min(bare, whole), whole}, {whole, layout.CeilDiv(length, p.segment)}} {
		first, count := span[0], span[1]-span[0]
		if count == 0 {
			continue
		}
		each := min(p.segment, length-first*p.segment)
		to := dst.Part(graph.Band(dst.Shape, p.axis, first, count))
		if !p.LastOnly {
			to = p.lanes(dst, first, count, each)
		}
		var from *backend.View
		if first >= bare {
			from = new(carries.Part(graph.Band(carries.Shape, p.axis, first, count)))
		}
		if err := p.launch(t, to, program, views, from, first, count, each); err != nil {
			return err
		}
	}
	return nil
}

func (p scan) runChained(t graph.Tile, dst backend.View, inputs []graph.Array, initial backend.View) error {
	shape := inputs[0].Shape()
	slot := func(v backend.View, i int) backend.View { return v.Part(graph.Band(v.Shape, p.axis, i, 1)) }
	return t.Loop(dst.Shape[p.axis], func(i int) error {
		stretch := graph.Band(shape, p.axis, i*p.segment, min(p.segment, shape[p.axis]-i*p.segment))
		program, views, err := p.elements(t, graph.Transform(inputs, func(in graph.Array) graph.Array { return t.Part(in, stretch) }))
		if err != nil {
			return err
		}
		var carries *backend.View
		if i > 0 {
			carries = new(slot(dst, i-1))
		} else if p.carried {
			carries = new(slot(initial, 0))
		}
		return p.launch(t, slot(dst, i), program, views, carries, 0, 1, stretch.Axes[p.axis].Len)
	})
}

// elements returns the program that makes an element, and its inputs on the device.
func (p scan) elements(t graph.Tile, inputs []graph.Array) (*expr.Program, []backend.View, error) {
	if !p.Maps {
		return t.Program(inputs[0])
	}
	program, views := &expr.Program{Output: p.Combine.Output}, make([]backend.View, len(inputs))
	for i, in := range inputs {
		program.Inputs = append(program.Inputs, in.DType())
		var err error
		if s, ok := in.(*graph.Source); ok && s.Data == (graph.Counter{}) {
			views[i] = backend.View{Buffer: backend.Counting{}, Layout: s.Layout}
		} else if views[i], err = t.Value(in); err != nil {
			return nil, nil, err
		}
	}
	return program, views, nil
}

// lanes returns some segments of a view, from the one numbered first on, with one more axis along the elements of each.
func (p scan) lanes(v backend.View, first, count, each int) backend.View {
	starts := graph.Band(v.Shape, p.axis, first*p.segment, count)
	starts.Axes[p.axis].Step = p.segment
	lanes := v.Part(starts)
	lanes.Shape, lanes.Strides = append(starts.Shape(), each), append(slices.Clip(lanes.Strides), v.Strides[p.axis])
	return lanes
}

func (p scan) launch(t graph.Tile, dst backend.View, program *expr.Program, views []backend.View, carries *backend.View, first, count, each int) error {
	return t.Do(func(d backend.Backend) error {
		inputs := make([]backend.View, len(views))
		for i, v := range views {
			inputs[i] = p.lanes(v, first, count, each)
		}
		return d.Scan(dst, &p.Scanning, each, program, inputs, carries)
	})
}

func (scan) Cost() int { return 1 }

// Price implements graph.Priced. A GPU is slow where it must take few lanes in order.
func (p scan) Price(op *graph.Op) (core, gpu float64) {
	shape := op.Inputs[0].Shape()
	if p.chains {
		gpu = 20 * float64(shape[p.axis])
	}
	return 0.3 * float64(shape.Size()*p.Combine.Cost()), gpu
}

func (p scan) String() string {
	work := map[bool]string{false: "scan", true: "total"}[p.LastOnly]
	return fmt.Sprintf("%s  by %s, along axis %d in segments of %d", work, p.Name, p.axis, p.segment)
}
