package sorting

import (
	"fmt"
	"math"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// In rows this long, up to so many ranks are found by counting digits, which needs no copy of a row.
const minCounted, maxCountedRanks = 1 << 21, 10

// ranked returns the elements that sorting each row of a matrix of native numbers would put at some ranks, with 0 for -0.
// The ranks are a matrix of int64s, with one row or as many as a.
func ranked(a, ranks graph.Array) graph.Array {
	t, rows, length := a.DType(), a.Shape()[0], a.Shape()[1]
	shape := layout.Shape{rows, ranks.Shape()[1]}
	if !isReal(t) {
		return rankedComplex(a, ranks)
	}
	var wanted []int
	if data, known := graph.Known(ranks, 1<<10); known {
		wanted = slices.Compact(slices.Sorted(slices.Values(expr.Elements[int](data))))
	}
	picked := graph.Adapt(t, shape, []graph.Array{a, ops.Broadcast(ranks, shape)}, func(room graph.Room, fused []graph.Array) graph.Array {
		a, ranks := graph.Aligned(room.Packed(fused[0], 1, length)), fused[1]
		if length >= minCounted && shape[1] <= maxCountedRanks {
			return selectByDigits(room, graph.Looped(a, 1), ranks)
		}
		p := selection{sorter{Sorting: backend.Sorting{Type: t, Wanted: wanted}, discrete: room.Discrete}, isDense(a)}
		if op := graph.NewOp(p, t, shape, a, ranks); length <= backend.MaxSorted && room.Holds(op) {
			return graph.Materialise(op, "what is selected")
		}
		return ops.TakeFromRows(request{keys: a}.result(), ranks)
	})
	return valueOf(keyOf(picked), t)
}

// rankedComplex selects the real parts, and then the imaginary ones among the elements that have those. It takes all NaNs to be alike.
func rankedComplex(a, ranks graph.Array) graph.Array {
	unless := func(isOut *expr.Term, x *expr.Term) expr.Value { return expr.Real(isOut.Choose(x.Like(math.NaN()), x)) }
	reals := ops.Each(a, func(z expr.Value) expr.Value { return unless(expr.Call("isnan", z).Re, z.Re) })
	picked := graph.Share(ranked(reals, ranks))
	var imaginary []graph.Array
	for i := range ranks.Shape()[1] {
		own := ops.Band(picked, 1, i, 1)
		rank := ops.Call("subtract", ops.Band(ranks, 1, i, 1), ops.CountNonzero(ops.Call("less", reals, own), []int{1}))
		ties := ops.Elementwise(func(x []expr.Value) expr.Value { return unless(x[0].Re.Eq(x[1].Re).Not(), x[0].Im) }, a, own)
		imaginary = append(imaginary, ranked(ties, rank))
	}
	return ops.Elementwise(func(x []expr.Value) expr.Value { return expr.Value{Re: x[0].Re, Im: x[1].Re} }, picked, graph.Splice(1, imaginary...))
}

// selectByDigits is radix selection. Each pass counts the next digit of those keys that start as one that is sought does.
func selectByDigits(room graph.Room, a, ranks graph.Array) graph.Array {
	keys, rows, count := keyOf(a), a.Shape()[0], ranks.Shape()[1]
	t := keys.DType()
	// The counters should fit in the CPU's second cache, or in a GPU's local memory.
	width := 16
	if room.Discrete || room.Share < 16*count<<width {
		width = 11
	}
	found := ops.Zeros(ranks.Shape(), t)
	for left := 8 * t.Size; left > 0; left -= width {
		width = min(width, left)
		d := digit{shift: left - width, width: width}
		if left < 8*t.Size {
			d.sought = lastAxisApart(ops.Reshaped(found, rows, 1, count))
		}
		slots := max(len(d.sought), 1)
		counts := ops.Reshaped(countRows(d.bins(keys), slots<<width), rows*slots, 1<<width)
		// A rank whose leading digits are those of an earlier one shares its counts.
		slot := ops.Call("add", ops.Cast(ops.Call("right_shift", d.bins(found), graph.Int(width)), dtype.Int64), ops.Call("multiply", graph.Count(rows, 1), graph.Int(slots)))
		counts = graph.Materialise(ops.TakeRows(counts, slot), "counts of digits")
		passed := ops.Call("less_equal", ops.Accumulate("add", counts, 2, dtype.Int64), ops.Reshaped(ranks, rows, count, 1))
		total := func(a graph.Array) graph.Array { return ops.Reshaped(ops.Sum(a, []int{2}, dtype.Int64), rows, count) }
		ranks = graph.Materialise(ops.Call("subtract", ranks, total(ops.Call("multiply", counts, passed))), "ranks among the rest")
		found = graph.Materialise(ops.Call("bitwise_or", found, ops.Cast(ops.Call("left_shift", total(passed), graph.Int(d.shift)), t)), "leading digits")
	}
	return valueOf(found, a.DType())
}

// digit is some bits of keys. sought is a column for each key that is sought, with the bits above those; it is nil if there are none.
type digit struct {
	shift, width int
	sought       []graph.Array
}

// bins returns the digit of each key, after the number of the first sought key that starts as it does. With none such, that is too large.
func (d digit) bins(keys graph.Array) graph.Array {
	return ops.Elementwise(func(x []expr.Value) expr.Value {
		key := x[0].Re
		number := func(n int) *expr.Term { return expr.Bits(expr.U32, uint64(n)) }
		bin := key.Do(expr.ShiftRight, key.Like(float64(d.shift))).Cast(expr.U32).And(number(1<<d.width - 1))
		if d.sought == nil {
			return expr.Real(bin)
		}
		leading, slot := key.And(expr.Bits(key.Type, math.MaxUint64<<(d.shift+d.width))), number(1<<31)
		for i, sought := range slices.Backward(x[1:]) {
			slot = leading.Eq(sought.Re).Choose(number(i<<d.width), slot)
		}
		return expr.Real(slot.Or(bin))
	}, append([]graph.Array{keys}, d.sought...)...)
}

// selection is the Primitive that takes the elements of some ranks from rows that fit in a tile.
type selection struct {
	sorter
	inPlace bool
}

func (selection) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	return []graph.Need{{View: graph.Band(inputs[0].Shape(), 0, piece.Start[0], piece.Axes[0].Len), Forward: true}, {View: piece}}
}

// Grain implements graph.Grained.
func (selection) Grain(shape layout.Shape) layout.Shape { return layout.Shape{1, shape[1]} }

func (p selection) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	rows, err := rowsOf(t, piece.Inputs[0], p.inPlace)
	if err != nil {
		return err
	}
	ranks, err := t.Value(piece.Inputs[1])
	if err != nil {
		return err
	}
	offsets, err := t.Alloc(dst.Shape, 8)
	if err != nil {
		return err
	}
	sorted, err := t.Scratch(piece, func(shapes []layout.Shape) int { return shapes[1].Size() * dst.Width })
	if err != nil {
		return err
	}
	scratch, err := t.Scratch(piece, func(shapes []layout.Shape) int { return p.scratchBytes(shapes[1][0], shapes[1][1]) })
	if err != nil {
		return err
	}
	return t.Do(func(d backend.Backend) error {
		sorted = sorted.Carved(0, dst.Width, rows.Shape...)
		if err := d.Sort(sorted, rows, p.Sorting, scratch); err != nil {
			return err
		}
		return takeFromRows(d, dst, sorted, ranks, offsets)
	})
}

func (selection) Cost() int { return 1 }

// Price implements graph.Priced.
func (p selection) Price(op *graph.Op) (core, gpu float64) {
	return p.price(op.Inputs[0].Shape().Size(), op.Inputs[0].Shape()[1])
}

func (p selection) String() string { return fmt.Sprintf("select  among rows of %v", p.Type) }
