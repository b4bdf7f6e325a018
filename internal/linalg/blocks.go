package linalg

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// blockProduct is the Primitive that multiplies two stacks of matrices. A leading axis of either may have length one, to be broadcast.
// A tile goes along the summed axis a panel at a time and accumulates, so no row or column has to fit in memory.
type blockProduct struct {
	backend.Product
	depth int // of a panel
	// streams is set if tiles are whole rows and take one panel, so that the first factor can come from a pipe.
	streams bool
}

// inBlocks returns the product of two fused arrays of a dtype that backends multiply.
func inBlocks(room graph.Room, shape layout.Shape, a, b graph.Array) graph.Array {
	t, rank := a.DType(), len(shape)
	// A stack times one matrix is one tall product.
	if stack := shape[:rank-2].Size(); stack > 1 && b.Shape()[:rank-2].Size() == 1 {
		rows := stack * shape[rank-2]
		if tall := graph.Restride(a, layout.Shape{rows, a.Shape()[rank-1]}); tall != nil {
			return graph.Restride(inBlocks(room, layout.Shape{rows, shape[rank-1]}, tall, graph.Restride(b, b.Shape()[rank-2:])), shape)
		}
	}
	m, n, k := shape[rank-2], shape[rank-1], a.Shape()[rank-1]
	p := blockProduct{Product: backend.Product{Type: machineType(t), Whole: float64(shape.Size()) * float64(k), Each: float64(m*n) * float64(k)}}
	p.depth = panelDepth(room.Share/t.Size, min(m, n))
	p.streams = k <= p.depth && n <= narrow && b.Shape().Size() == k*n && graph.Bytes(b) <= room.Share/4
	// feed puts a factor into a Temp where that saves uploading it for tile after tile, or where its first panel says nothing of the others.
	feed := func(factor graph.Array, axis, uses int) graph.Array {
		reused := room.Discrete && uses > narrow && graph.Bytes(factor) >= units.MiB && !isTemp(factor) && room.Fits(graph.Bytes(factor))
		switch {
		case reused:
			return graph.Materialise(factor, "a factor")
		case k > p.depth:
			factor = graph.Looped(factor, axis)
		}
		return graph.Aligned(factor)
	}
	return graph.Computed("a product", p, t, shape, feed(a, rank-1, n), feed(b, rank-2, m))
}

// A product with up to this many rows or columns has them in one tile.
const narrow = 256

func machineType(t dtype.DType) expr.Type {
	if t.Kind == dtype.KindFloat {
		return expr.TypeOf(t)
	}
	return expr.TypeOf(t).Unsigned()
}

// panelDepth leaves room, among some elements of workspace, for a square tile and its two panels. A thinner product has deeper ones.
func panelDepth(elements, thinnest int) int {
	side := max(min(thinnest, int(math.Sqrt(float64(elements)))/4), 6)
	return 1 << (bits.Len(uint(max(elements/(8*side), backend.ChainLength))) - 1)
}

func isTemp(a graph.Array) bool {
	s, ok := a.(*graph.Source)
	if ok {
		_, ok = s.Data.(*graph.Temp)
	}
	return ok
}

func (p blockProduct) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	rank := len(piece.Start)
	need := func(a graph.Array, summed int) layout.View {
		start, shape := slices.Clone(piece.Start), piece.Shape()
		for axis, n := range a.Shape() {
			if axis == summed || n == 1 {
				start[axis], shape[axis] = 0, n
			}
		}
		return layout.Box(start, shape)
	}
	return []graph.Need{{View: need(inputs[0], rank-1), Forward: p.streams}, {View: need(inputs[1], rank-2)}}
}

// Grain implements graph.Grained.
func (p blockProduct) Grain(shape layout.Shape) layout.Shape {
	grain := slices.Repeat(layout.Shape{1}, len(shape))
	if last := len(shape) - 1; p.streams {
		grain[last] = shape[last]
	}
	return grain
}

func (p blockProduct) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	rank := len(dst.Shape)
	k := piece.Inputs[0].Shape()[rank-1]
	return t.Loop(layout.CeilDiv(k, p.depth), func(panel int) error {
		var factors [2]backend.View
		for i, in := range piece.Inputs {
			v, err := t.Value(t.Part(in, graph.Band(in.Shape(), rank-1-i, panel*p.depth, min(p.depth, k-panel*p.depth))))
			if err != nil {
				return err
			}
			factors[i] = v.Part(layout.Broadcast(v.Shape, slices.Concat(dst.Shape[:rank-2], v.Shape[rank-2:])))
		}
		product := p.Product
		product.Accumulate = panel > 0
		return t.Do(func(d backend.Backend) error { return d.MatMul(dst, factors[0], factors[1], product) })
	})
}

func (blockProduct) Cost() int { return 1 }

// multiplicationPrices are the nanoseconds of a multiplication and an addition, on one core and on a GPU.
var multiplicationPrices = map[expr.Type][2]float64{expr.F32: {0.025, 6e-5}, expr.F64: {0.05, 5e-4}, expr.U32: {0.08, 1e-4}, expr.U64: {0.3, 5e-4}}

// Price implements graph.Priced.
func (p blockProduct) Price(*graph.Op) (core, gpu float64) {
	return p.Whole * multiplicationPrices[p.Type][0], p.Whole * multiplicationPrices[p.Type][1]
}

func (p blockProduct) String() string { return fmt.Sprintf("matmul  in panels of up to %d", p.depth) }
