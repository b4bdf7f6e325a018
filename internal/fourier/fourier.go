// Package fourier is NumPy's discrete Fourier transforms of lazy arrays. Backends transform short signals
// whose lengths have only small prime factors; all others are composed from those, in n log n time.
package fourier

import (
	"fmt"
	"math"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Kind is one of the four transforms.
type Kind struct {
	Inverse bool
	// Real says that the signal is real, and that the spectrum has only its first n/2+1 terms.
	Real bool
}

// Scale returns what a transform of length n is multiplied by, or false if the norm is none of NumPy's.
func (k Kind) Scale(n int, norm string) (float64, bool) {
	switch {
	case norm == "ortho":
		return 1 / math.Sqrt(float64(n)), true
	case norm != "backward" && norm != "forward":
		return 0, false
	case k.Inverse == (norm == "backward"):
		return 1 / float64(n), true
	}
	return 1, true
}

// maxLength keeps the square of an index, taken in two steps, within 64 bits.
const maxLength = 1 << 40

// Transform is np.fft.fft or one of its kin, along a resolved axis of a numeric array. The signal has length n,
// to which the input is cut or padded with zeros. norm is "backward", "ortho" or "forward".
func Transform(a graph.Array, kind Kind, n, axis int, norm string) (graph.Array, error) {
	factor, ok := kind.Scale(n, norm)
	switch {
	case !ok:
		return nil, fmt.Errorf(`norm must be "backward", "ortho" or "forward", not %q`, norm)
	case n < 1 || n > maxLength:
		return nil, fmt.Errorf("invalid number of FFT data points (%d) specified", n)
	case kind.Real && !kind.Inverse && a.DType().Kind == dtype.KindComplex:
		return nil, fmt.Errorf("it takes a real array, not one of %v", a.DType())
	}
	if err := graph.Resized(a.Shape(), axis, n).Check(4 * dtype.Complex128.Size); err != nil {
		return nil, err
	}
	given, spectrum := a.DType().Native(), dtype.Complex128
	if part := given.Component(); part == dtype.Float16 || part == dtype.Float32 {
		spectrum = dtype.Complex64
	}
	from, to, inputs, outputs := spectrum, spectrum, n, n
	if kind.Real && kind.Inverse {
		to, inputs = spectrum.Component(), n/2+1
	} else if kind.Real {
		from, outputs = spectrum.Component(), n/2+1
	}
	a = resized(scaled(ops.Cast(a, from), factor), axis, inputs)
	result := graph.Adapt(to, graph.Resized(a.Shape(), axis, outputs), []graph.Array{a}, func(room graph.Room, fused []graph.Array) graph.Array {
		p := newPlanner(room, fused[0])
		switch {
		case !kind.Real:
			return p.complex(fused[0], axis, kind.Inverse)
		case kind.Inverse:
			return p.toReal(fused[0], axis, n)
		}
		return p.fromReal(fused[0], axis)
	})
	if given == dtype.Float16 && to == dtype.Float32 {
		return ops.Cast(result, given), nil
	}
	return result, nil
}

// scaled multiplies each part of each element by a number.
func scaled(a graph.Array, factor float64) graph.Array {
	if factor == 1 {
		return a
	}
	return ops.Elementwise(ScaleParts, a, ops.Cast(graph.Float(factor), a.DType().Component()))
}

// ScaleParts multiplies each part of its first operand by the second, which is real.
func ScaleParts(x []expr.Value) expr.Value {
	if x[0].Im == nil {
		return expr.Real(x[0].Re.Mul(x[1].Re))
	}
	return expr.Value{Re: x[0].Re.Mul(x[1].Re), Im: x[0].Im.Mul(x[1].Re)}
}

// resized cuts an axis to some length, or pads it with zeros.
func resized(a graph.Array, axis, length int) graph.Array {
	missing := length - a.Shape()[axis]
	if missing <= 0 {
		return ops.Band(a, axis, 0, length)
	}
	zero := graph.Literal(a.DType(), nil, make([]byte, a.DType().Size))
	return graph.Splice(axis, a, zero.View(layout.Broadcast(nil, graph.Resized(a.Shape(), axis, missing))))
}

func flipped(a graph.Array, axis int) graph.Array { return a.View(ops.Flipped(a.Shape(), axis)) }

func reshaped(a graph.Array, shape layout.Shape) graph.Array {
	a, _ = ops.Reshape(a, shape) // the callers keep the size
	return a
}

// along returns an array of one axis so that it broadcasts along an axis of another.
func along(line, like graph.Array, axis int) graph.Array {
	v := layout.Whole(line.Shape())
	for range len(like.Shape()) - 1 - axis {
		v.Axes = append(v.Axes, layout.Axis{From: layout.NewAxis, Len: 1})
	}
	return line.View(v)
}

// indices returns the index of each element along an axis, in a shape that broadcasts.
func indices(a graph.Array, axis int) graph.Array {
	return along(graph.Count(a.Shape()[axis]), a, axis)
}

// roots returns exp(-2πi k/n) for each k from 0 to n, or for an inverse its conjugate, in some complex dtype.
func roots(k graph.Array, n int, inverse bool, t dtype.DType) graph.Array {
	step := -2 * math.Pi / float64(n)
	if inverse {
		step = -step
	}
	return ops.Elementwise(func(x []expr.Value) expr.Value {
		k, n, step := x[0].Re, x[1].Re, x[2].Re
		// The smaller angle has the smaller rounding error.
		angle := n.Lt(k.Add(k)).Choose(k.Sub(n), k).Cast(step.Type).Mul(step)
		return expr.Value{Re: angle.Do(expr.Cos), Im: angle.Do(expr.Sin)}
	}, k, graph.Int(n), ops.Cast(graph.Float(step), t.Component()))
}
