package ops

import (
	"cmp"
	"math"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Running totals. A long axis is cut into segments. One pass finds the total of each, those are scanned in the same
// way, and a last pass scans each segment from the total of all before it, its carry. The length of a segment
// follows from the shape and the kind of device alone, so no budget changes a bit of the result.

// Scan says how to combine the elements along an axis.
type Scan struct {
	// Operator works in the dtype of the totals.
	Operator *expr.Reduction
	// Result is the dtype that totals are cast to.
	Result dtype.DType
	// InOrder is set if the operator is not associative, or its totals may overflow where the running ones do not.
	InOrder bool
	// Source and Maps are as in backend.Scanning. With Maps there may be any number of inputs.
	Source string
	Maps   bool
	// Initial, unless it is nil, has no axes and comes before the first element.
	Initial graph.Array
}

// Accumulate is ufunc.accumulate, for a function that can work in the native dtype t, and a resolved axis.
// A zero t stands for that of np.cumsum.
func Accumulate(name string, a graph.Array, axis int, t dtype.DType) graph.Array {
	s := scanBy(name, cmp.Or(t, totalType(a.DType())))
	if a = Cast(a, s.Result); name == "add" && s.Result.Kind == dtype.KindComplex { // devices are quicker with real numbers
		part := func(i int) graph.Array {
			return Accumulate(name, Each(a, func(z expr.Value) expr.Value { return expr.Real([]*expr.Term{z.Re, z.Im}[i]) }), axis, s.Result.Component())
		}
		return Elementwise(func(x []expr.Value) expr.Value { return expr.Value{Re: x[0].Re, Im: x[1].Re} }, part(0), part(1))
	}
	return s.Running(axis, Cast(a, s.total()))
}

// Fold is ufunc.reduce along an axis that is not empty, which is left with length one. It takes the arguments of Accumulate.
func Fold(name string, a graph.Array, axis int, t dtype.DType) graph.Array {
	if IsReorderable(name) && name != "hypot" && name != "gcd" && t != dtype.Float16 && t.Kind != dtype.KindComplex {
		return reduce(name, Cast(a, t), []int{axis}) // a tree takes whole vectors, where a scan waits for each element
	}
	s := scanBy(name, t)
	return s.Total(axis, Cast(Cast(a, t), s.total()))
}

// IsReorderable reports whether a function of two arguments may combine many in any grouping, rounding aside.
func IsReorderable(name string) bool { return slices.Contains(associative, name) }

var associative = []string{
	"add", "multiply", "minimum", "maximum", "fmin", "fmax", "bitwise_and", "bitwise_or", "bitwise_xor", "logical_and", "logical_or", "logical_xor",
	"logaddexp", "logaddexp2", "hypot", "gcd",
}

func scanBy(name string, t dtype.DType) Scan {
	total := t
	if name == "add" {
		total = wide(t)
	} else if t == dtype.Float16 && slices.Contains([]string{"minimum", "maximum", "fmin", "fmax"}, name) {
		total = dtype.Float32
	}
	return Scan{Operator: expr.NewOperator(name, total), Result: t, InOrder: !IsReorderable(name) || name == "multiply" && isInexact(t)}
}

func (s Scan) total() dtype.DType { return s.Operator.Combine.Output }

// Running returns the combination of each element with all before it. The inputs are native and have one shape.
func (s Scan) Running(axis int, inputs ...graph.Array) graph.Array {
	return graph.Adapt(s.Result, inputs[0].Shape(), inputs, func(room graph.Room, fused []graph.Array) graph.Array {
		return s.running(room, axis, packedLanes(room, axis, fused))
	})
}

// Total returns the last of what Running would, on an axis of length one.
func (s Scan) Total(axis int, inputs ...graph.Array) graph.Array {
	return graph.Adapt(s.Result, graph.Resized(inputs[0].Shape(), axis, 1), inputs, func(room graph.Room, fused []graph.Array) graph.Array {
		return s.totalOf(room, axis, packedLanes(room, axis, fused))
	})
}

func packedLanes(room graph.Room, axis int, inputs []graph.Array) []graph.Array {
	shape := inputs[0].Shape()
	piece := slices.Concat(slices.Repeat(layout.Shape{1}, axis), layout.Shape{longSegment}, shape[axis+1:])
	return graph.Transform(inputs, func(in graph.Array) graph.Array { return room.Packed(in, piece...) })
}

func (s Scan) running(room graph.Room, axis int, inputs []graph.Array) graph.Array {
	p, shape := s.primitive(room, axis, inputs[0].Shape()), inputs[0].Shape()
	carries := p.first(s.Initial, shape)
	if count := layout.CeilDiv(shape[axis], p.segment); count > 1 {
		head := graph.Transform(inputs, func(in graph.Array) graph.Array { return band(in, axis, 0, (count-1)*p.segment) })
		if s.InOrder {
			carries = graph.Splice(axis, carries, p.chained(head, s.Initial))
		} else {
			carries = graph.Splice(axis, carries, s.ofTotals(s.total()).running(room, axis, []graph.Array{p.totals(s.total(), head, nil)}))
		}
	}
	return p.apply(s.Result, shape, inputs, carries)
}

func (s Scan) totalOf(room graph.Room, axis int, inputs []graph.Array) graph.Array {
	p, length := s.primitive(room, axis, inputs[0].Shape()), inputs[0].Shape()[axis]
	switch {
	case length <= p.segment:
		return p.totals(s.Result, inputs, s.Initial)
	case s.InOrder:
		return Cast(band(p.chained(inputs, s.Initial), axis, (length-1)/p.segment, 1), s.Result)
	}
	return s.ofTotals(s.Result).totalOf(room, axis, []graph.Array{p.totals(s.total(), inputs, nil)})
}

// ofTotals returns the scan that combines the totals of segments.
func (s Scan) ofTotals(result dtype.DType) Scan {
	s.Result, s.Maps = result, false
	return s
}

const (
	// A segment of a lane whose elements lie close together is this long.
	longSegment = 1 << 14
	// With at least so many lanes side by side, vectors go across them. Segments are then short, so that a tile has long rows.
	manyLanes, shortSegment = 16, 256
	// So many lanes keep a GPU busy without being cut.
	lanesForGPU = 1 << 13
	// A GPU shares a lane among work items from this length on.
	minTogether = 64
)

func (s Scan) primitive(room graph.Room, axis int, shape layout.Shape) scan {
	p := scan{Scanning: backend.Scanning{Reduction: s.Operator, Source: s.Source, Maps: s.Maps}, axis: axis, segment: longSegment, carried: s.Initial != nil}
	length, across := shape[axis], shape[axis+1:].Size() >= manyLanes
	if across && (!room.Discrete || shape.Size()/length < lanesForGPU) {
		p.segment = shortSegment
	}
	if !s.InOrder && length >= minTogether {
		p.Together, p.Across = min(length, p.segment), across
	}
	if s.InOrder { // one tile holds all the carries of a lane
		p.segment = max(p.segment, int(math.Sqrt(float64(length))))
	}
	return p
}

// first returns the carries of the first segments, which are not looked at unless there is an initial value.
func (p scan) first(initial graph.Array, shape layout.Shape) graph.Array {
	shape = graph.Resized(shape, p.axis, 1)
	if initial == nil {
		return Zeros(shape, p.Combine.Output)
	}
	return Broadcast(initial, shape)
}

// totals returns that of each segment. There may be an initial value only if there is one segment.
func (p scan) totals(t dtype.DType, inputs []graph.Array, initial graph.Array) graph.Array {
	shape := inputs[0].Shape()
	p.LastOnly, p.carried = true, initial != nil
	shape = graph.Resized(shape, p.axis, layout.CeilDiv(shape[p.axis], p.segment))
	return p.apply(t, shape, inputs, Broadcast(p.first(initial, shape), shape))
}

// chained returns the running total at the end of each segment, from a tile that goes through them one after another.
func (p scan) chained(inputs []graph.Array, initial graph.Array) graph.Array {
	p.chains = true
	return p.totals(p.Combine.Output, graph.Transform(inputs, func(in graph.Array) graph.Array { return graph.Looped(in, p.axis) }), initial)
}

func (p scan) apply(t dtype.DType, shape layout.Shape, inputs []graph.Array, carries graph.Array) graph.Array {
	total := p.Combine.Output
	p.Result, _ = expr.Compile(expr.Input(0, total).Cast(t), []dtype.DType{total})
	return graph.Computed("running totals", p, t, shape, append(graph.Transform(inputs, graph.Aligned), carries)...)
}
