package sorting

import (
	"math"
	"math/bits"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Search is np.searchsorted, for a table of one axis and values of the same dtype.
func Search(table, values graph.Array, right bool) (graph.Array, error) {
	if table.Shape()[0] == 0 || values.Shape().Size() == 0 {
		return ops.Zeros(values.Shape(), dtype.Int64), nil
	}
	entries, err := Keys(table)
	if err != nil {
		return nil, err
	}
	keys, _ := Keys(values) // the dtype is the same
	switch count := values.Shape().Size(); {
	case len(keys) == 1:
		return searchKeys(keyOf(entries[0]), keyOf(keys[0]), right), nil
	case table.Shape()[0] <= min(maxRanked, count/4) && count >= manyToRank:
		return searchByRanks(entries, keys, right), nil
	}
	keys, _ = Keys(ops.Ravel(values))
	return ops.Reshaped(searchBySorting(entries, keys, right), values.Shape()...), nil
}

// Ranks take more passes than sorts do. They pay for a table that stays in the cache, and many values.
const maxRanked, manyToRank = 1 << 18, 1 << 14

// searchByRanks packs several Keys into one word. Each is replaced by its rank among the table's, which takes few bits.
func searchByRanks(entries, values []graph.Array, right bool) graph.Array {
	length := entries[0].Shape()[0]
	width := bits.Len(uint(2*length + 1))
	// Keys that the table has get odd ranks, and those between two of them share an even one.
	rank := func(sorted, keys graph.Array) graph.Array {
		place := searchKeys(sorted, keys, false)
		isThere := ops.Call("equal", ops.TakeRows(sorted, ops.Call("minimum", place, graph.Int(length-1))), keys)
		return ops.Call("add", ops.Call("add", place, place), isThere)
	}
	joined := func(word, next graph.Array) graph.Array {
		return graph.Share(ops.Call("add", ops.Call("left_shift", word, graph.Int(width)), next))
	}
	table, words := ops.Zeros(entries[0].Shape(), dtype.Int64), ops.Zeros(values[0].Shape(), dtype.Int64)
	for i, used := 0, 0; i < len(entries); i, used = i+1, used+width {
		if used+width >= 64 {
			sorted := keyOf(table)
			table, words, used = rank(sorted, sorted), rank(sorted, keyOf(words)), width
		}
		column := keyOf(entries[i])
		sorted := ops.Ravel(request{keys: asRows(column, 0)}.result())
		table, words = joined(table, rank(sorted, column)), joined(words, rank(sorted, keyOf(values[i])))
	}
	return searchKeys(keyOf(table), keyOf(words), right)
}

// searchKeys takes unsigned integers. If they far outnumber those that their type has, each of those is searched for once.
func searchKeys(table, keys graph.Array, right bool) graph.Array {
	if t := keys.DType(); t.Size <= 2 && keys.Shape().Size() >= 4<<(8*t.Size) {
		return ops.TakeRows(searchRow(table, ops.Cast(graph.Count(1<<(8*t.Size)), t), right), ops.Cast(keys, dtype.Int64))
	}
	return ops.Reshaped(searchRow(table, ops.Ravel(keys), right), keys.Shape()...)
}

// A table with this many entries for each key is not worth reading whole.
const sparseSearch = 4096

// searchRow takes keys along one axis.
func searchRow(table, keys graph.Array, right bool) graph.Array {
	if table.Shape()[0]/sparseSearch > keys.Shape()[0]+64 {
		return bisect(table, keys, right)
	}
	return graph.Adapt(dtype.Int64, keys.Shape(), []graph.Array{table, keys}, func(room graph.Room, fused []graph.Array) graph.Array {
		table, keys := fused[0], fused[1]
		// A tile that has to read the table gets as many keys, so that this takes no longer than the rest.
		p := search{right: right, grain: min(table.Shape()[0], keys.Shape()[0])}
		op := graph.NewOp(p, dtype.Int64, keys.Shape(), graph.Materialise(table, "a table to search"), graph.Aligned(room.Packed(keys, p.grain)))
		if !room.Holds(op) {
			return searchBySorting(fused[:1], fused[1:], right)
		}
		return graph.Materialise(op, "places in a table")
	})
}

// bisect reads only the entries that it compares with, in a pass for each bit of the table's length.
func bisect(table, keys graph.Array, right bool) graph.Array {
	length, test := table.Shape()[0], map[bool]string{false: "less", true: "less_equal"}[right]
	table, keys = ops.Reshaped(table, 1, length), graph.Materialise(ops.Reshaped(keys, 1, keys.Shape()[0]), "what is searched for")
	places := ops.Zeros(keys.Shape(), dtype.Int64)
	for step := 1 << (bits.Len(uint(length)) - 1); step > 0; step /= 2 {
		further := ops.Call("minimum", ops.Call("add", places, graph.Int(step)), graph.Int(length))
		entries := ops.TakeFromRows(table, ops.Call("subtract", further, graph.Int(1)))
		places = graph.Materialise(ops.Choose(ops.Call(test, entries, keys), further, places), "places so far")
	}
	return ops.Ravel(places)
}

// searchBySorting sorts the table and the values together, by their Keys, and counts the entries before each value.
func searchBySorting(entries, values []graph.Array, right bool) graph.Array {
	length, count := entries[0].Shape()[0], values[0].Shape()[0]
	// Of equal elements, those that are joined first stay first.
	first, second, start := values, entries, 0
	if right {
		first, second, start = entries, values, length
	}
	both := make([]graph.Array, len(values))
	for i := range both {
		both[i] = graph.Splice(0, first[i], second[i])
	}
	order := Argsort(both, 0)
	isEntry := ops.Call("logical_or", ops.Call("less", order, graph.Int(start)), ops.Call("greater_equal", order, graph.Int(start+count)))
	return ops.Band(Unsort(ops.Accumulate("add", isEntry, 0, dtype.Int64), order), 0, start, count)
}

// search is the Primitive that looks for each element of its second input in its first, a Temp.
type search struct {
	right bool
	grain int
}

func (search) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	return []graph.Need{{View: layout.Whole(inputs[0].Shape())}, {View: piece, Forward: true}}
}

// Grain implements graph.Grained.
func (p search) Grain(layout.Shape) layout.Shape { return layout.Shape{p.grain} }

func (p search) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	table, err := t.Value(piece.Inputs[0])
	if err != nil {
		return err
	}
	keys, err := t.Dense(piece.Inputs[1])
	if err != nil {
		return err
	}
	return t.Do(func(d backend.Backend) error { return d.Search(dst, table, keys, p.right) })
}

func (search) Cost() int { return 1 }

// Price implements graph.Priced.
func (search) Price(op *graph.Op) (core, gpu float64) {
	steps := float64(op.Shape().Size()) * math.Log2(float64(op.Inputs[0].Shape()[0]+1))
	return 0.8 * steps, 0.003 * steps
}

func (search) String() string { return "search  a sorted table" }
