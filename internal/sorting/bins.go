package sorting

import (
	"fmt"
	"math"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// Count returns how many of some unsigned integers equal each number below a length. Any others are left out.
func Count(bins graph.Array, length int) graph.Array {
	return ops.Ravel(countRows(ops.Reshaped(bins, 1, bins.Shape().Size()), length))
}

// Accumulate is ufunc.at for arrays of one axis: it combines each value in turn into the element of a that
// its bin names, if there is one. The bins are unsigned integers, and the values have a's native dtype.
func Accumulate(name string, a, bins, values graph.Array) graph.Array {
	count := bins.Shape()[0]
	if count == 0 {
		return a
	}
	inputs := []graph.Array{ops.Reshaped(a, 1, 1, a.Shape()[0]), ops.Reshaped(bins, 1, count), ops.Reshaped(values, 1, count)}
	return ops.Ravel(graph.Adapt(a.DType(), inputs[0].Shape(), inputs, func(room graph.Room, fused []graph.Array) graph.Array {
		p := tally{operator: expr.NewOperator(name, a.DType()), part: count}
		return graph.Materialise(p.fitted(room, fused[0], fused[1:]...), "what is accumulated")
	}))
}

// SuitsEqualBins reports whether arithmetic in some float misses no bin by more than one: the bins are many roundings wide, and nothing overflows or underflows.
func SuitsEqualBins(t dtype.DType, first, last float64, count int) bool {
	digits, _ := t.Precision()
	reach, width := max(math.Abs(first), math.Abs(last)), (last-first)/float64(count)
	return t.Size >= 4 && count < 1<<30 && reach < 1e37 && width > 1e-30 && reach < math.Ldexp(width, digits-6)
}

// EqualBins returns the bin of each float between the edges np.linspace(first, last, count+1), cast to its dtype. The last bin
// has both of its edges, and a number outside them gets count. SuitsEqualBins must hold.
func EqualBins(a, first, last graph.Array, count int) graph.Array {
	step := ops.Call("divide", ops.Call("subtract", last, first), ops.Cast(graph.Int(count), first.DType()))
	return ops.Elementwise(func(v []expr.Value) expr.Value {
		x, first, last, step, count := v[0].Re, v[1].Re, v[2].Re, v[3].Re, v[4].Re
		low, high := first.Cast(x.Type), last.Cast(x.Type)
		inside := low.Do(expr.LessEqual, x).And(x.Do(expr.LessEqual, high))
		// Scaling is off by one near an edge, so it only finds the nearest edge, and comparing with that decides.
		nearest := inside.Choose(x, low).Sub(low).Div(step.Cast(x.Type)).Add(x.Like(0.5)).Cast(expr.I32)
		edge := nearest.Cast(step.Type).Mul(step).Add(first).Cast(x.Type)
		bin := nearest.Sub(x.Lt(edge).Cast(expr.I32)).Do(expr.Minimum, count.Sub(count.Like(1)))
		return expr.Real(inside.Choose(bin, count).As(expr.U32))
	}, a, first, last, step, ops.Cast(graph.Int(count), dtype.Int32))
}

// With more bins than so many tiles hold, it is quicker to sort than for each tile to read everything.
const maxTallies = 8

// countRows is Count for each row of a matrix.
func countRows(bins graph.Array, length int) graph.Array {
	rows, count := bins.Shape()[0], bins.Shape()[1]
	if count == 0 {
		return ops.Zeros(layout.Shape{rows, length}, dtype.Int64)
	}
	return graph.Adapt(dtype.Int64, layout.Shape{rows, length}, []graph.Array{bins}, func(room graph.Room, fused []graph.Array) graph.Array {
		if rows == 1 && length/maxTallies > room.Share/16 && length/maxTallies > room.Most()/16 {
			sorted := ops.Cast(ops.Ravel(request{keys: fused[0]}.result()), dtype.Uint64)
			starts := searchKeys(sorted, ops.Cast(graph.Count(length+1), dtype.Uint64), false)
			return ops.Reshaped(ops.Call("subtract", ops.Band(starts, 0, 1, length), ops.Band(starts, 0, 0, length)), 1, length)
		}
		// Each worker counts some parts of a row, unless adding up their counts would take longer than that saves.
		parts := max(min(layout.CeilDiv(4*room.Workers, rows), count/max(8*length, 4*room.Step())), 1)
		p := tally{part: layout.CeilDiv(count, parts)}
		shape := layout.Shape{rows, layout.CeilDiv(count, p.part), length}
		counts := graph.Materialise(p.fitted(room, ops.Zeros(shape, dtype.Int64), fused[0]), "counts")
		return ops.Reshaped(ops.Sum(counts, []int{1}, dtype.Int64), rows, length)
	})
}

// tally is the Primitive that counts, or with an operator accumulates. Its inputs are what the result starts as, a matrix of bins, and
// any values. Element [row, part, bin] of the result is for one part of a row. A tile has some of the bins, and reads all of its parts.
type tally struct {
	operator *expr.Reduction
	// The elements in a part, those that are taken in one go, and the bins of a tile.
	part, step, width int
	streams, discrete bool
}

// fitted returns the tally of some fused arrays.
func (p tally) fitted(room graph.Room, initial graph.Array, inputs ...graph.Array) graph.Array {
	length, size := initial.Shape()[2], initial.DType().Size
	for i, in := range inputs {
		if p.part > minStep {
			in = graph.Looped(in, 1)
		}
		inputs[i] = graph.Aligned(room.Packed(in, 1, room.Step()))
	}
	build := func(width, step int) graph.Array {
		p.width, p.step, p.streams, p.discrete = width, step, width == length, room.Discrete
		return graph.NewOp(p, initial.DType(), initial.Shape(), append([]graph.Array{initial}, inputs...)...)
	}
	// Steps have half of a tile's workspace, or what the bins leave of it.
	limit := room.Share
	if 2*length*size > limit {
		limit = room.Most()
	}
	width := room.Fit(length, limit-limit/4, func(width int) graph.Array { return build(width, 1) })
	limit = min(limit, max(room.Share, 4*width*size))
	if room.Discrete && p.operator != nil {
		limit = max(limit, min(room.Most(), sortingRoom))
	}
	step := room.Fit(min(p.part, room.Step()), limit, func(step int) graph.Array { return build(width, step) })
	return build(width, max(step, min(p.part, minStep)))
}

// A GPU sorts the bins of each step, in a dozen launches, so its steps may have this much.
const sortingRoom = units.GiB

// A step takes at least so many elements, so a part that is no longer needs no loop.
const minStep = 1024

func (p tally) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	first := piece.Start[1] * p.part
	shape := layout.Shape{piece.Axes[0].Len, min(piece.Axes[1].Len*p.part, inputs[1].Shape()[1]-first)}
	elements := graph.Need{View: layout.Box([]int{piece.Start[0], first}, shape), Forward: p.streams}
	return []graph.Need{{View: piece}, elements, elements}[:len(inputs)]
}

// Grain implements graph.Grained.
func (p tally) Grain(layout.Shape) layout.Shape { return layout.Shape{1, 1, p.width} }

func (p tally) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	if err := t.Fill(dst, piece.Inputs[0]); err != nil {
		return err
	}
	var scratch backend.View
	if p.operator != nil {
		var err error
		size := backend.AccumulateScratch(p.step, piece.Inputs[1].DType().Size, p.discrete)
		if scratch, err = t.Scratch(piece, func([]layout.Shape) int { return max(size, 1) }); err != nil {
			return err
		}
	}
	// Each step takes a stretch of one part, or all the rows if they are short.
	rows, length := dst.Shape[0], piece.Inputs[1].Shape()[1]
	height, steps := 1, layout.CeilDiv(p.part, p.step)
	if p.streams && steps == 1 && dst.Shape[1] == 1 && p.part <= minStep {
		height = rows
	}
	return t.Loop(rows/height*dst.Shape[1]*steps, func(i int) (err error) {
		row, part, at := i/steps/dst.Shape[1], i/steps%dst.Shape[1], i%steps*p.step
		count := min(p.step, p.part-at, length-part*p.part-at)
		if count <= 0 {
			return nil
		}
		var views [2]backend.View
		for j, in := range piece.Inputs[1:] {
			if views[j], err = t.Dense(t.Part(in, layout.Box([]int{row, part*p.part + at}, layout.Shape{height, count}))); err != nil {
				return err
			}
		}
		to, first := dst.Part(layout.Box([]int{row, part, 0}, layout.Shape{height, 1, dst.Shape[2]})), piece.Piece.Start[2]
		return t.Do(func(d backend.Backend) error {
			if p.operator == nil {
				return d.Count(to.Reshaped(height, dst.Shape[2]), views[0], first)
			}
			return d.Accumulate(to.Reshaped(dst.Shape[2]), views[0].Reshaped(count), views[1].Reshaped(count), first, p.operator, scratch)
		})
	})
}

func (tally) Cost() int { return 1 }

// Price implements graph.Priced. A GPU accumulates the values of one bin one after another.
func (p tally) Price(op *graph.Op) (core, gpu float64) {
	elements := float64(op.Inputs[1].Shape().Size())
	if p.operator != nil {
		gpu = elements * (0.2 + 30/float64(op.Shape()[2]))
	}
	return elements, gpu
}

func (p tally) String() string {
	if p.operator != nil {
		return fmt.Sprintf("accumulate  by %s, into %d bins at a time", p.operator.Name, p.width)
	}
	return fmt.Sprintf("count  into %d bins at a time", p.width)
}
