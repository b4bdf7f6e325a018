package sorting

import (
	"fmt"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// One thread breaks the ties of a row, so longer rows are sorted by each key in turn, which all threads share.
const maxLexical = 1 << 18

// byKeys returns the indices that put each row in the order of one or more matrices of Keys. Given a payload of native numbers, it returns that in this order.
func byKeys(keys []graph.Array, payload graph.Array) graph.Array {
	shape, isNarrow := keys[0].Shape(), func(key graph.Array) bool { return key.DType() != dtype.Uint64 }
	if len(keys) == 1 || shape[1] > maxLexical || slices.ContainsFunc(keys, isNarrow) {
		return inTurn(keys, payload)
	}
	t, operands := dtype.Int64, keys
	if payload != nil {
		t, operands = payload.DType(), append(slices.Clip(keys), payload)
	}
	return graph.Adapt(t, shape, operands, func(room graph.Room, fused []graph.Array) graph.Array {
		inputs := graph.Transform(fused, func(a graph.Array) graph.Array { return graph.Aligned(room.Packed(a, 1, shape[1])) })
		if op := graph.NewOp(lexical{len(keys)}, t, shape, inputs...); !room.Discrete && room.Holds(op) {
			return graph.Materialise(op, "what is sorted")
		}
		if payload == nil {
			return inTurn(fused, nil)
		}
		return inTurn(fused[:len(keys)], fused[len(keys)])
	})
}

// inTurn is byKeys by a stable sort for each key, from the last.
func inTurn(keys []graph.Array, payload graph.Array) graph.Array {
	last := len(keys) - 1
	if last == 0 {
		return request{keys: keys[0], payload: payload, indices: payload == nil}.result()
	}
	order := request{keys: keys[last], indices: true}.result()
	for _, key := range slices.Backward(keys[:last]) {
		order = reorder(order, ops.TakeFromRows(key, order))
	}
	if payload == nil {
		return order
	}
	return ops.TakeFromRows(payload, order)
}

// lexical is the Primitive that sorts rows by a key, and looks at the next keys only among ties. Its inputs are those, and any payload.
type lexical struct{ keys int }

func (lexical) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	return runSort{}.Needs(piece, inputs)
}

// Grain implements graph.Grained.
func (lexical) Grain(shape layout.Shape) layout.Shape { return layout.Shape{1, shape[1]} }

func (p lexical) Run(t graph.Tile, dst backend.View, piece *graph.Op) (err error) {
	inputs := make([]backend.View, len(piece.Inputs))
	for i, in := range piece.Inputs {
		if inputs[i], err = t.Dense(in); err != nil {
			return err
		}
	}
	order, err := t.Alloc(dst.Shape, 8)
	if err != nil {
		return err
	}
	scratch, err := t.Alloc(dst.Shape, 8)
	if err != nil {
		return err
	}
	return t.Do(func(d backend.Backend) error {
		if err := d.(backend.HostOrderer).SortByKeys(order, inputs[:p.keys], scratch); err != nil {
			return err
		}
		if len(inputs) == p.keys {
			return d.Copy(dst, order)
		}
		return takeFromRows(d, dst, inputs[p.keys], order, scratch)
	})
}

func (lexical) Cost() int { return 1 }

// Price implements graph.Priced. A GPU sorts by every key.
func (p lexical) Price(op *graph.Op) (core, gpu float64) {
	core, gpu = sorter{Sorting: backend.Sorting{Type: dtype.Uint64, Indices: true}}.price(op.Shape().Size(), op.Shape()[1])
	return core, gpu * float64(p.keys)
}

func (p lexical) String() string { return fmt.Sprintf("argsort  by %d keys", p.keys) }
