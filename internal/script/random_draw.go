package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/random"
	"gpuarr/internal/units"
)

// How the elements of a random.Sampler become an array. A stream must be at its new place when the call returns, so there are three ways:
// an array that can be resident is made at once; a large one that is quick to pass over is made later, by all threads; and any other fills a Temp now.

const maxDrawnAtOnce = 256 * units.KiB

// drawn returns the next elements of a stream as an array. inputs holds their parameters, if the Sampler takes any.
func (in *interpreter) drawn(s *random.Stream, sampler random.Sampler, t dtype.DType, shape layout.Shape, inputs graph.Array) *array {
	checkAs(valueError, shape.Check(t.Size))
	defer s.EndCall()
	size := shape.Size() * t.Size
	if size > 0 && len(shape) > 0 && inputs == nil {
		if result := in.drawAtOnce(s, sampler, t, shape); result != nil {
			return result
		}
	}
	switch {
	case size == 0:
		return in.newArray(graph.Literal(t, shape, nil))
	case size <= maxDrawnAtOnce:
		data, given := make([]byte, size), []byte(nil)
		if inputs != nil {
			given = in.read(inputs)[0]
		}
		checkAs(valueError, sampler.Fill(s, data, given))
		return in.newArray(graph.Literal(t, shape, data))
	case sampler.Skip != nil:
		// The Temp is for uses that would read the elements twice, or out of order.
		replay := random.NewReplay(s, sampler, size/sampler.Width, in.team())
		return in.newArray(graph.Materialise(graph.Dense(replay, t, shape), replay.Name()))
	}
	batch := 64 * units.KiB
	if inputs == nil && in.team() != nil {
		sampler, batch = sampler.On(in.team()), min(in.engine.MaxTemporary/2, 2*in.engine.Threads()*random.LeastShared)
	}
	if inputs == nil { // a byte for each element sets the pace
		inputs, sampler.Inputs = must(graph.Zeros(layout.Shape{size / sampler.Width}, dtype.Uint8)), 1
	}
	fill := &graph.HostFill{Size: size, Start: func(write graph.WriteFunc) graph.WriteFunc { return sampler.Pipe(s, batch, write) }}
	stored := graph.Dense(&graph.Temp{Of: inputs, Label: "random numbers", Host: fill}, t, shape)
	result := in.newArray(stored)
	in.flushWith(in.findLive(), []*graph.Source{stored}, nil)
	return result
}

// team returns the engine's threads, or nil if there is just one or the budget has no room for their stretches.
func (in *interpreter) team() *random.Team {
	if in.engine == nil || in.engine.Threads() == 1 || in.engine.Threads()*random.LeastShared > 2*in.engine.MaxTemporary {
		return nil
	}
	if in.drawers == nil {
		in.drawers = &random.Team{Size: in.engine.Threads(), Each: in.engine.Each}
	}
	return in.drawers
}

// drawAtOnce is drawn into a buffer, or nil if there is no room for one.
func (in *interpreter) drawAtOnce(s *random.Stream, sampler random.Sampler, t dtype.DType, shape layout.Shape) *array {
	if in.engine == nil {
		return nil
	}
	result, ok := in.newBuffer(eager.TypeOf(t), shape)
	if !ok {
		return nil
	}
	data := result.Buffer.Data
	in.unreported.Uploads += len(data)
	if len(data) > maxDrawnAtOnce && sampler.SharesWell(s) {
		in.engine.Generate(data, random.NewReplay(s, sampler, len(data)/sampler.Width, nil), 0)
	} else {
		checkAs(valueError, sampler.On(in.team()).Fill(s, data, nil))
	}
	return in.inBuffer(result)
}

// sizeShape returns the shape that a size argument stands for.
func (in *interpreter) sizeShape(size Value) layout.Shape {
	if isNone(size) {
		return nil
	}
	shape := layout.Shape(in.ints(size))
	if slices.ContainsFunc(shape, func(n int) bool { return n < 0 }) {
		raise(valueError, "negative dimensions are not allowed")
	}
	return shape
}

// isSingle reports whether a parameter is one number.
func (in *interpreter) isSingle(v Value) bool {
	return isNumber(v) || !isSequence(v) && len(in.array(v).shape()) == 0
}

// perElement returns the parameters of each element of a draw, along a last axis, and the shape of the draw.
func (in *interpreter) perElement(parameters []Value, t dtype.DType, size Value) (graph.Array, layout.Shape) {
	var arrays []Value
	for _, p := range parameters {
		arrays = append(arrays, in.newArray(in.convert(p, t)))
	}
	shape := in.sizeShape(size)
	if isNone(size) {
		shape = in.jointShape(arrays...)
	}
	var columns []ops.Named
	for _, a := range arrays {
		columns = append(columns, ops.Named{Array: in.npArray("broadcast_to", a, []int(shape)).content()})
	}
	return must(ops.Stack(columns, len(shape), nil)), shape
}

// permutation returns the first few of the integers below a count, once they are shuffled.
func (in *interpreter) permutation(s *random.Stream, count, wanted int) *array {
	if count > random.MaxPermutation {
		fail("%d items are too many to shuffle; the limit is %d", count, random.MaxPermutation)
	}
	var order random.Order
	if count <= maxDrawnAtOnce || attempt(func() { in.allocate(count, 4) }) == nil {
		order = s.Permutation(count)
	} else {
		const blockLength = 1 << 21
		scratch := must(in.needHost().Scratch("a permutation", count*random.ScratchPerNumber))
		defer scratch.Close()
		order = must(s.ExternalPermutation(count, blockLength, scratch))
	}
	return in.drawn(s, order.Sampler(), dtype.Int64, layout.Shape{wanted}, nil)
}

// indexArray returns some integers as an array.
func (in *interpreter) indexArray(s *random.Stream, numbers []int, shape layout.Shape) *array {
	order := random.Order(func(out []int) error {
		numbers = numbers[copy(out, numbers):]
		return nil
	})
	return in.drawn(s, order.Sampler(), dtype.Int64, shape, nil)
}
