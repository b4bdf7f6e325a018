package ops

import (
	"fmt"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// fold is the Primitive for one level of a reduction: along an axis, each
// backend.MaxFold elements become one, and so do those that are left.
type fold struct {
	axis      int
	reduction *expr.Reduction
}

// folded returns one level of a reduction of an array that is fused.
func folded(a graph.Array, axis int, r *expr.Reduction) graph.Array {
	shape := graph.Resized(a.Shape(), axis, layout.CeilDiv(a.Shape()[axis], backend.MaxFold))
	return graph.Materialise(graph.NewOp(fold{axis, r}, a.DType(), shape, a), "partial results")
}

// IsFold reports whether an array that is fused is a level of a reduction.
func IsFold(a graph.Array) bool {
	op, ok := a.(*graph.Op)
	if ok {
		_, ok = op.Primitive.(fold)
	}
	return ok
}

// FoldOf returns the axis and the reduction of a level.
func FoldOf(level *graph.Op) (axis int, r *expr.Reduction) {
	f := level.Primitive.(fold)
	return f.axis, f.reduction
}

func (f fold) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	start, shape := slices.Clone(piece.Start), piece.Shape()
	start[f.axis] *= backend.MaxFold
	shape[f.axis] = min(shape[f.axis]*backend.MaxFold, inputs[0].Shape()[f.axis]-start[f.axis])
	return []graph.Need{{View: layout.Box(start, shape), Forward: f.axis == len(shape)-1}}
}

func (fold) Cost() int { return 1 }

// Price implements graph.Priced. A core must shuffle its vectors to pair neighbours.
func (fold) Price(op *graph.Op) (core, gpu float64) {
	return 0.1 * float64(graph.Bytes(op.Inputs[0])), 0
}

// Run folds the stretches that have the full length, and then the one that is left.
func (f fold) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	program, inputs, err := t.Program(piece.Inputs[0])
	if err != nil {
		return err
	}
	// reduce makes some results, from the one numbered first on, of count elements each.
	reduce := func(first, results, count int) error {
		if results*count == 0 {
			return nil
		}
		stretches := make([]backend.View, len(inputs))
		for i, in := range inputs {
			starts := graph.Band(in.Shape, f.axis, first*backend.MaxFold, results)
			starts.Axes[f.axis].Step = backend.MaxFold
			stretches[i] = in.Part(starts)
			stretches[i].Shape = append(starts.Shape(), count)
			stretches[i].Strides = append(slices.Clip(stretches[i].Strides), in.Strides[f.axis])
		}
		to := dst.Part(graph.Band(dst.Shape, f.axis, first, results))
		return t.Do(func(d backend.Backend) error { return d.Reduce(to, f.reduction, count, program, stretches) })
	}
	length := piece.Inputs[0].Shape()[f.axis]
	if err := reduce(0, length/backend.MaxFold, backend.MaxFold); err != nil {
		return err
	}
	return reduce(length/backend.MaxFold, 1, length%backend.MaxFold)
}

func (f fold) String() string {
	return fmt.Sprintf("fold  by %s, along axis %d", f.reduction.Name, f.axis)
}
