package ops

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// lookup is the Primitive behind a gather. Its first input is a Source, and each of its own elements lies further along in
// storage than that one's, by the bytes in the second input. Those offsets are int64s. They have length one on the axes that
// they do not change along; on the others, the Source's stride is zero.
type lookup struct {
	// Every offset is a multiple of align, and at most reach.
	align, reach int
	// count is the number of offsets in the whole, so that all tiles are read in one way.
	count int
}

func isLookup(op *graph.Op) bool {
	_, ok := op.Primitive.(lookup)
	return ok
}

func (l lookup) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	offsets, shape := layout.View{Start: slices.Clone(piece.Start), Axes: slices.Clone(piece.Axes)}, inputs[1].Shape()
	for i, n := range shape {
		offsets.Start[i] = min(offsets.Start[i], n-1)
	}
	for i, axis := range piece.Axes {
		if axis.From == layout.NewAxis || shape[axis.From] == 1 {
			offsets.Axes[i] = layout.Axis{From: layout.NewAxis, Len: 1}
		}
	}
	return []graph.Need{{View: piece, Lookups: offsets.Shape().Size(), Reach: l.reach}, {View: offsets, Forward: true}}
}

func (lookup) Cost() int { return 5 }

func (l lookup) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	from := piece.Inputs[0].(*graph.Source)
	offsets, err := t.Dense(piece.Inputs[1])
	if err != nil {
		return err
	}
	window, ok, err := t.Window(from, l.reach, l.count)
	switch {
	case err != nil:
		return err
	case !ok:
		return t.ReadAt(dst, from, offsets)
	}
	offsets = offsets.Part(layout.Broadcast(offsets.Shape, dst.Shape))
	return t.Do(func(d backend.Backend) error { return d.Take(dst, window, offsets, l.align) })
}

func (l lookup) String() string { return "take  at " + units.Count(l.count, "index", "indices") }

// Bytewise lets a tile hold part of an element.
func (lookup) Bytewise(inputs []graph.Array) []graph.Array {
	offsets := layout.Whole(inputs[1].Shape())
	offsets.Axes = append(offsets.Axes, layout.Axis{From: layout.NewAxis, Len: 1})
	return []graph.Array{graph.Bytewise(inputs[0]), inputs[1].View(offsets)}
}

// gather replaces some axes of a by those of the indices for them, which stand together from position at.
// The indices are int64 arrays of one shape, in bounds and not negative.
func gather(a graph.Array, axes []int, indices []graph.Array, at int) graph.Array {
	if len(axes) == 1 && at == axes[0] {
		if v, ok := evenlySpaced(a.Shape(), at, indices[0]); ok {
			return a.View(v)
		}
	}
	own, rest := indices[0].Shape(), otherAxes(len(a.Shape()), axes)
	spread := layout.View{Start: make([]int, len(a.Shape()))}
	for _, axis := range rest {
		spread.Axes = append(spread.Axes, layout.Axis{From: axis, Step: 1, Len: a.Shape()[axis]})
	}
	for i, n := range own {
		spread.Axes = slices.Insert(spread.Axes, at+i, layout.Axis{From: layout.NewAxis, Len: n})
	}
	shape, ones := spread.Shape(), func(n int) layout.Shape { return slices.Repeat(layout.Shape{1}, n) }
	operands := []graph.Array{a}
	for _, index := range indices {
		operands = append(operands, reshape(index, slices.Concat(ones(at), own, ones(len(rest)-at))))
	}
	return graph.Postpone(graph.Postponed{Type: a.DType(), Shape: shape, Operands: operands, Cost: lookup{}.Cost(), Finish: func(fused []graph.Array) graph.Array {
		return gathering{axes, fused[1:], spread}.from(fused[0])
	}})
}

// evenlySpaced returns the view that some indices pick along an axis, if they are a few constants at even steps. Then only that part of an array need be computed.
func evenlySpaced(shape layout.Shape, axis int, indices graph.Array) (v layout.View, ok bool) {
	data, known := graph.Known(indices, 1<<10)
	if !known || len(indices.Shape()) != 1 || len(data) == 0 {
		return v, false
	}
	places, step := expr.Elements[int](data), 1
	if len(places) > 1 {
		step = places[1] - places[0]
	}
	for i, place := range places {
		if step == 0 || place != places[0]+i*step {
			return v, false
		}
	}
	v = graph.Band(shape, axis, places[0], len(places))
	v.Axes[axis].Step = step
	return v, true
}

// gathering is a gather whose indices are fused.
type gathering struct {
	axes    []int
	indices []graph.Array
	spread  layout.View // to the result's shape, with every index at zero
}

// from gathers from an array that is fused. Unless that would repeat work, it gathers first and computes afterwards.
func (g gathering) from(a graph.Array) graph.Array {
	shape := g.spread.Shape()
	switch a := a.(type) {
	case *graph.Source:
		if a.Data == (graph.Counter{}) {
			return g.fromCount(a)
		}
		return g.fromSource(a)
	case *graph.Swap:
		return &graph.Swap{Of: g.from(a.Of)}
	case *graph.Map:
		if shape.Size() <= a.Shape().Size() && len(a.Inputs) > 0 {
			return a.WithOperands(graph.Transform(a.Inputs, g.from))
		}
	}
	return g.fromSource(graph.Materialise(a, "the array to take from"))
}

// fromCount works out the numbers that it would find.
func (g gathering) fromCount(s *graph.Source) graph.Array {
	numbers := s.View(g.spread)
	for i, axis := range g.axes {
		numbers = Elementwise(multiplyAdd, g.indices[i], graph.Int(s.Layout.Strides[axis]/s.Type.Size), numbers)
	}
	return numbers
}

func multiplyAdd(x []expr.Value) expr.Value { return expr.Real(x[0].Re.Mul(x[1].Re).Add(x[2].Re)) }

func (g gathering) fromSource(s *graph.Source) graph.Array {
	from, l := s.View(g.spread).(*graph.Source), lookup{align: 1 << 30, count: g.indices[0].Shape().Size()}
	lowest := 0
	for _, axis := range g.axes {
		stride, last := s.Layout.Strides[axis], s.Shape()[axis]-1
		lowest += min(last*stride, 0)
		l.reach += last * layout.Abs(stride)
		l.align |= stride
	}
	if l.reach == 0 {
		return from
	}
	l.align &= -l.align // the greatest power of two that divides every stride
	from.Layout.Offset += lowest
	offsets := graph.Int(-lowest)
	for i, axis := range g.axes {
		offsets = Elementwise(multiplyAdd, g.indices[i], graph.Int(s.Layout.Strides[axis]), offsets)
	}
	return graph.NewOp(l, s.Type, from.Shape(), from, offsets)
}

// TakeFromRows is np.take_along_axis(a, indices, 1), for a matrix. The indices are int64s, in bounds and not negative, with one row or as many as a.
func TakeFromRows(a, indices graph.Array) graph.Array { return takeAlong(a, indices, 1) }

// takeAlong is np.take_along_axis, for int64s that are in bounds and not negative. They have a's lengths along the other axes, or else ones along all of those.
func takeAlong(a, indices graph.Array, axis int) graph.Array {
	shape := indices.Shape()
	if shape.Size() == shape[axis] {
		return gather(a, []int{axis}, []graph.Array{Ravel(indices)}, axis)
	}
	all := make([]graph.Array, len(shape))
	for i := range all {
		all[i] = Broadcast(graph.Count(keptShape(shape, otherAxes(len(shape), []int{i}))...), shape)
	}
	all[axis] = indices
	return gather(a, AllAxes(shape), all, 0)
}

// TakeRows is a[indices], for int64s that are in bounds and not negative.
func TakeRows(a, indices graph.Array) graph.Array {
	return gather(a, []int{0}, []graph.Array{indices}, 0)
}
