package linalg

import (
	"fmt"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Windows is sliding_window_view: along each of some resolved axes, every stretch of some length, on a new last axis.
func Windows(a graph.Array, lengths, axes []int) (graph.Array, error) {
	if len(lengths) != len(axes) {
		return nil, fmt.Errorf("the window has shape %v, which does not fit axes %v", layout.Shape(lengths), layout.Shape(axes))
	}
	shape := slices.Concat(a.Shape(), lengths)
	for i, axis := range axes {
		if lengths[i] < 0 || lengths[i] > shape[axis] {
			return nil, fmt.Errorf("a window of shape %v does not fit in shape %v", layout.Shape(lengths), a.Shape())
		}
		shape[axis] -= lengths[i] - 1
	}
	return restrided(a, "the array before taking its windows", func(l layout.Layout) layout.Layout {
		l.Shape, l.Strides = shape, slices.Clone(l.Strides)
		for _, axis := range axes {
			l.Strides = append(l.Strides, l.Strides[axis])
		}
		return l
	}), shape.Check(a.DType().Size)
}

// Correlate is np.correlate, and with reversed set np.convolve, for numeric arrays of one axis that are not empty.
// It sums the products themselves, so integers are exact and a NaN reaches only the results that it is a term of. It may ask isFinite about the shorter array.
func Correlate(a, v graph.Array, mode string, reversed bool, isFinite func(graph.Array) bool) (graph.Array, error) {
	t := commonType(a, v)
	a, v = ops.Cast(a, workingType(t)), ops.Cast(v, workingType(t))
	if !reversed {
		v = ops.Call("conj", flipped(v))
	}
	swapped := a.Shape()[0] < v.Shape()[0]
	if swapped {
		a, v = v, a
	}
	// This is now a convolution by the shorter array.
	n, taps := a.Shape()[0], v.Shape()[0]
	var start, count int
	switch {
	case mode == "full":
		count = n + taps - 1
	case mode == "same" && swapped && !reversed:
		start, count = taps/2, n
	case mode == "same":
		start, count = (taps-1)/2, n
	case mode == "valid":
		start, count = taps-1, n-taps+1
	default:
		return nil, fmt.Errorf("mode must be 'valid', 'same' or 'full', not %q", mode)
	}
	// The signal is padded with zeros, which would turn a tap that is not finite into a NaN.
	sum := byProduct
	if count > n-taps+1 && (t.Kind == dtype.KindFloat || t.Kind == dtype.KindComplex) && !isFinite(v) {
		sum = byMask
	}
	return ops.Cast(convolved(a, v, start, count, sum), t), nil
}

func flipped(a graph.Array) graph.Array { return a.View(ops.Flipped(a.Shape(), 0)) }

// convolved returns a stretch of the full convolution of a signal by some taps of its dtype. For real ones, sum does that.
func convolved(signal, taps graph.Array, start, count int, sum func(signal, taps graph.Array, start, count int) graph.Array) graph.Array {
	if signal.DType().Kind == dtype.KindComplex {
		signal, taps = graph.Share(signal), graph.Share(taps)
		var parts []graph.Array
		for i := range 4 {
			parts = append(parts, convolved(component(signal, i/2), component(taps, i%2), start, count, sum))
		}
		return ops.Elementwise(func(x []expr.Value) expr.Value {
			return expr.Value{Re: x[0].Re.Sub(x[3].Re), Im: x[1].Re.Add(x[2].Re)}
		}, parts...)
	}
	return sum(signal, taps, start, count)
}

// padded returns a signal with the zeros around it that some taps meet in a stretch of the convolution.
func padded(signal, taps graph.Array, start, count int) graph.Array {
	padding := func(n int) graph.Array { return ops.Zeros(layout.Shape{n}, signal.DType()) }
	return graph.Splice(0, padding(taps.Shape()[0]-1-start), signal, padding(start+count-signal.Shape()[0]))
}

// byMask is slower than byProduct, but leaves out the terms of the padding.
func byMask(signal, taps graph.Array, start, count int) graph.Array {
	windows := func(a graph.Array) graph.Array {
		a, _ = Windows(padded(a, taps, start, count), taps.Shape(), []int{0}) // the padding makes them fit
		return a
	}
	t := signal.DType()
	inside := windows(ops.Broadcast(ops.Cast(graph.Int(1), dtype.Bool), signal.Shape()))
	terms := ops.Choose(inside, ops.Call("multiply", windows(signal), flipped(taps)), ops.Zeros(nil, t))
	return ops.Ravel(ops.Sum(terms, []int{1}, t))
}

func byProduct(signal, taps graph.Array, start, count int) graph.Array {
	t, length := signal.DType(), taps.Shape()[0]
	return graph.Adapt(t, layout.Shape{count}, []graph.Array{padded(signal, taps, start, count), flipped(taps)}, func(room graph.Room, fused []graph.Array) graph.Array {
		product := backend.Product{Type: machineType(t), Each: float64(count) * float64(length)}
		p := correlation{product, min(panelDepth(room.Share/t.Size, 1), maxTaps)}
		for i, in := range fused {
			if length > p.depth {
				in = graph.Looped(in, 0)
			}
			fused[i] = graph.Aligned(in)
		}
		return graph.Computed("a correlation", p, t, layout.Shape{count}, fused...)
	})
}

// maxTaps is the most that one product takes, which keeps the error of a long sum down.
const maxTaps = 4096

// correlation is the Primitive whose element i is the sum over j of taps[j] * signal[i+j]: a row of taps times a matrix whose rows overlap.
type correlation struct {
	backend.Product
	depth int // the taps in one product
}

func (correlation) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	taps := inputs[1].Shape()
	return []graph.Need{{View: layout.Box(piece.Start, layout.Shape{piece.Axes[0].Len + taps[0] - 1})}, {View: layout.Whole(taps)}}
}

func (c correlation) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	count, all := dst.Shape[0], piece.Inputs[1].Shape()[0]
	return t.Loop(layout.CeilDiv(all, c.depth), func(panel int) error {
		first := panel * c.depth
		length := min(c.depth, all-first)
		signal, err := c.stretch(t, piece, first, length)
		if err != nil {
			return err
		}
		taps, err := t.Value(t.Part(piece.Inputs[1], layout.Box([]int{first}, layout.Shape{length})))
		if err != nil {
			return err
		}
		row := func(v backend.View) backend.View {
			return v.Part(layout.Broadcast(v.Shape, layout.Shape{1, v.Shape[0]}))
		}
		signal.Shape, signal.Strides = layout.Shape{length, count}, []int{signal.Strides[0], signal.Strides[0]}
		product := c.Product
		product.Accumulate = panel > 0
		return t.Do(func(d backend.Backend) error { return d.MatMul(row(dst), row(taps), signal, product) })
	})
}

// stretch returns the part of the signal that some taps meet.
func (c correlation) stretch(t graph.Tile, piece *graph.Op, first, length int) (backend.View, error) {
	signal, count, size := piece.Inputs[0], piece.Shape()[0], piece.DType().Size
	if length == piece.Inputs[1].Shape()[0] {
		return t.Value(signal)
	}
	// It is filled in two steps so that a dry run can size it: one as long as the piece, and one as long as the taps.
	v, err := t.Scratch(piece, func(shapes []layout.Shape) int { return (shapes[0][0] + c.depth) * size })
	if err != nil {
		return v, err
	}
	v.Layout = layout.Dense(layout.Shape{count + length - 1}, size).Shifted(v.Offset)
	if err := t.Fill(v.Part(graph.Band(v.Shape, 0, 0, count)), ops.Band(signal, 0, first, count)); err != nil || length == 1 {
		return v, err
	}
	return v, t.Fill(v.Part(graph.Band(v.Shape, 0, count, length-1)), t.Part(signal, graph.Band(signal.Shape(), 0, first+count, length-1)))
}

func (correlation) Cost() int { return 1 }

// Price implements graph.Priced. A single row is some times slower than a matrix, for each multiplication.
func (c correlation) Price(op *graph.Op) (core, gpu float64) {
	work := float64(op.Shape()[0]) * float64(op.Inputs[1].Shape()[0])
	return 3 * work * multiplicationPrices[c.Type][0], 30 * work * multiplicationPrices[c.Type][1]
}

func (c correlation) String() string {
	return fmt.Sprintf("correlate  by up to %d taps at a time", c.depth)
}
