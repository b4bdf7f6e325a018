package ops

import (
	"fmt"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Below this many places, a list of winners costs little.
const manyPlaces = 1 << 16

// PutInRows is np.put_along_axis(a, indices, values, 1), for three matrices. The indices are int64s, in bounds and not negative.
func PutInRows(a, indices, values graph.Array) graph.Array {
	flat := Elementwise(multiplyAdd, graph.Count(a.Shape()[0], 1), graph.Int(a.Shape()[1]), indices)
	return put(a, Ravel(flat), Ravel(values), a.Shape())
}

// put returns an array with some items replaced, each by the last value whose index names it. Its first axes, of some
// shape, are the places of the items. The indices are flat ones into those: int64s along one axis, in bounds and not negative.
func put(old, indices, values graph.Array, places layout.Shape) graph.Array {
	if t := old.DType(); places.Size() < manyPlaces || old.Shape().Size() > places.Size() || !IsWord(t) || t.BigEndian {
		return putByWinners(old, indices, values, places)
	}
	return reshape(ByWords(Ravel(old), func(words graph.Array) graph.Array {
		return replaced(putInPlace, words, indices, retype(Ravel(values), words.DType()))
	}), old.Shape())
}

// replaced is graph.Adapt for what is like its first operand. It has a cost, as putByWinners stores nothing that a second use could read.
func replaced(rewrite func(graph.Room, []graph.Array) graph.Array, operands ...graph.Array) graph.Array {
	return graph.Postpone(graph.Postponed{Type: operands[0].DType(), Shape: operands[0].Shape(), Operands: operands, Cost: 1 << 10, Rewrite: rewrite})
}

// putInPlace has each tile write the values that belong in it. As all tiles read all the indices, that is for a few cores or for few indices.
func putInPlace(room graph.Room, fused []graph.Array) graph.Array {
	const leastWidth, placesForEachIndex = 1 << 18, 16
	old, size := fused[0], fused[0].DType().Size
	places, count := old.Shape()[0], fused[1].Shape()[0]
	width := min(max(leastWidth, placesForEachIndex*count), max(count, room.Share/4/size))
	p := putting{width: min(layout.CeilDiv(places, room.Workers), width), step: min(count, room.Step())}
	op := replacing(p, room, fused, p.step)
	if room.Discrete || !room.Fits(size*p.width*room.Workers) || !room.Holds(op) {
		return putByWinners(old, fused[1], fused[2], old.Shape())
	}
	return graph.Materialise(op, "the array with its new values")
}

// replacing returns the Op of a Primitive over an array, what says where it changes, and the values. It loops over the last two in some steps.
func replacing(p graph.Primitive, room graph.Room, fused []graph.Array, step int) graph.Array {
	looped := func(a graph.Array) graph.Array { return graph.Aligned(graph.Looped(room.Packed(a, step), 0)) }
	return graph.NewOp(p, fused[0].DType(), fused[0].Shape(), fused[0], looped(fused[1]), looped(fused[2]))
}

// putting is the Primitive of putInPlace, over the array, the indices and the values. A tile has some width of places, and takes a step of indices at a time.
type putting struct{ width, step int }

func (putting) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	return append([]graph.Need{{View: piece}}, graph.WholeNeeds(inputs[1:])...)
}

// Grain implements graph.Grained.
func (p putting) Grain(layout.Shape) layout.Shape { return layout.Shape{p.width} }

func (p putting) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	replace := expr.Replacement(piece.DType())
	return p.inSteps(t, dst, piece, func(d backend.Backend, _ int, in []backend.View) error {
		return d.Accumulate(dst, in[0], in[1], piece.Piece.Start[0], replace, backend.View{})
	})
}

// inSteps fills a tile with the first input. Then it does something with each step of the others, which is told where that starts.
func (p putting) inSteps(t graph.Tile, dst backend.View, piece *graph.Op, do func(d backend.Backend, start int, in []backend.View) error) error {
	if err := t.Fill(dst, piece.Inputs[0]); err != nil {
		return err
	}
	shape := piece.Inputs[1].Shape()
	return t.Loop(layout.CeilDiv(shape[0], p.step), func(step int) (err error) {
		start, views := step*p.step, make([]backend.View, len(piece.Inputs)-1)
		for i, in := range piece.Inputs[1:] {
			if views[i], err = t.Dense(t.Part(in, graph.Band(shape, 0, start, min(p.step, shape[0]-start)))); err != nil {
				return err
			}
		}
		return t.Do(func(d backend.Backend) error { return do(d, start, views) })
	})
}

func (putting) Cost() int { return 10 }

func (p putting) String() string { return fmt.Sprintf("put  into %d places at a time", p.width) }
