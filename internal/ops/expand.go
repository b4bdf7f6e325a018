package ops

import (
	"cmp"
	"fmt"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// expand returns a copy of a with a[mask] = value, for a mask of its shape. Its dtype IsWord, and is native.
func expand(a graph.Array, mask Indices, value graph.Array) (graph.Array, error) {
	flags := graph.Share(Ravel(mask.Array))
	c, err := newCompaction(flags, mask.Read)
	if err != nil {
		return nil, err
	}
	value, err = fitted(value, a.DType(), layout.Shape{c.total()})
	if err != nil || c.total() == 0 {
		return a, err
	}
	return reshape(ByWords(Ravel(a), func(words graph.Array) graph.Array {
		return replaced(expansion{c}.rewrite, words, flags, retype(value, words.DType()))
	}), a.Shape()), nil
}

// expansion is the Primitive that undoes a compaction. Its inputs are the array, the mask and the values.
type expansion struct{ mask compaction }

func (e expansion) rewrite(room graph.Room, fused []graph.Array) graph.Array {
	old := fused[0]
	e.mask.step = max(e.mask.block, room.Step())
	op := replacing(e, room, fused, e.mask.step)
	if room.Discrete || !room.Holds(op) {
		return put(old, e.mask.of(graph.Count(old.Shape()...), fused[1]), fused[2], old.Shape())
	}
	return graph.Materialise(op, "the array with its new values")
}

func (expansion) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	return putting{}.Needs(piece, inputs)
}

// Grain implements graph.Grained.
func (e expansion) Grain(layout.Shape) layout.Shape { return layout.Shape{e.mask.step} }

func (e expansion) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	if err := t.Fill(dst, piece.Inputs[0]); err != nil {
		return err
	}
	c, first, replace := e.mask, piece.Piece.Start[0], expr.Replacement(piece.DType())
	places, err := t.Scratch(piece, func([]layout.Shape) int { return 8 * c.step })
	if err != nil {
		return err
	}
	return t.Loop(layout.CeilDiv(dst.Shape[0], c.step), func(step int) error {
		at := first + step*c.step
		stretch := graph.Band(piece.Inputs[1].Shape(), 0, at, min(c.step, first+dst.Shape[0]-at))
		flags, err := t.Dense(t.Part(piece.Inputs[1], stretch))
		if err != nil {
			return err
		}
		// Every step reads as many values as any could take, so that a dry run sees the most.
		from, to, most := c.before[at/c.block], c.before[layout.CeilDiv(at+flags.Shape[0], c.block)], min(c.step, c.total())
		start := min(from, c.total()-most)
		values, err := t.Dense(t.Part(piece.Inputs[2], graph.Band(layout.Shape{c.total()}, 0, start, most)))
		if err != nil {
			return err
		}
		return t.Do(func(d backend.Backend) error {
			numbers := backend.View{Buffer: backend.Counting{}, Layout: layout.Dense(flags.Shape, 8).Shifted(8 * at)}
			found, err := d.Compact(places.Carved(0, 8, c.step), numbers, flags, 0, backend.View{})
			if err != nil || found != to-from {
				return cmp.Or(err, errMaskChanged)
			}
			return d.Accumulate(dst, places.Carved(0, 8, found), values.Carved((from-start)*dst.Width, dst.Width, found), first, replace, backend.View{})
		})
	})
}

func (expansion) Cost() int { return 10 }

func (e expansion) String() string {
	return fmt.Sprintf("expand  %d values under a mask", e.mask.total())
}
