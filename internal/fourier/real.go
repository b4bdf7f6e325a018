package fourier

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// A real signal of even length is transformed as a complex one of half the length, with its
// even elements for the real parts and its odd ones for the imaginary. One of odd length is made complex.

// fromReal returns the first half of the spectrum of a real array.
func (p planner) fromReal(a graph.Array, axis int) graph.Array {
	n, t := a.Shape()[axis], complexOf(a.DType())
	switch {
	case n%2 == 1:
		return withRealEnds(ops.Band(p.complex(ops.Cast(a, t), axis, false), axis, 0, n/2+1), axis, n)
	case p.isDirect(n/2, a, axis):
		return p.direct(a, axis, backend.Transform{Length: n, Real: true})
	}
	// The last axis is best for pairs, as a view then makes them complex.
	pairs := reshaped(a, slices.Replace(slices.Clone(a.Shape()), axis, axis+1, n/2, 2))
	pairs = pairs.View(ops.Moved(pairs.Shape(), []int{axis + 1}, []int{len(a.Shape())}))
	pairs, _ = ops.Reinterpret(pairs, t) // the sizes divide
	half := graph.Share(p.complex(reshaped(pairs, graph.Resized(a.Shape(), axis, n/2)), axis, false))
	return withRealEnds(untangled(graph.Splice(axis, half, ops.Band(half, axis, 0, 1)), axis, false), axis, n)
}

// toReal returns the real array of some length whose spectrum starts with a.
func (p planner) toReal(a graph.Array, axis, n int) graph.Array {
	if n%2 == 0 && p.isDirect(n/2, a, axis) {
		return p.direct(a, axis, backend.Transform{Length: n, Real: true, Inverse: true})
	}
	t, shape := a.DType().Component(), graph.Resized(a.Shape(), axis, n)
	a = withRealEnds(a, axis, n)
	if n%2 == 1 {
		whole := graph.Splice(axis, a, ops.Call("conj", flipped(ops.Band(a, axis, 1, n/2), axis)))
		return ops.Cast(p.complex(whole, axis, true), t)
	}
	pairs := p.complex(ops.Band(untangled(a, axis, true), axis, 0, n/2), axis, true)
	pairs, _ = ops.Reinterpret(reshaped(pairs, slices.Concat(pairs.Shape(), layout.Shape{1})), t) // the sizes divide
	return reshaped(pairs.View(ops.Moved(pairs.Shape(), []int{len(shape)}, []int{axis + 1})), shape)
}

func complexOf(t dtype.DType) dtype.DType {
	t.Kind, t.Size = dtype.KindComplex, 2*t.Size
	return t
}

// untangled goes between the transform of a signal's pairs, with its first term repeated at the end, and that of the signal itself.
func untangled(a graph.Array, axis int, inverse bool) graph.Array {
	a = graph.Share(a)
	twiddles := roots(indices(a, axis), 2*(a.Shape()[axis]-1), inverse, a.DType())
	return ops.Elementwise(func(x []expr.Value) expr.Value {
		z, mirror := x[0], expr.Call("conj", x[1])
		sum, turned := expr.Call("add", z, mirror), expr.Call("multiply", expr.Call("subtract", z, mirror), x[2])
		if inverse {
			return expr.Value{Re: sum.Re.Sub(turned.Im), Im: sum.Im.Add(turned.Re)}
		}
		half := z.Re.Like(0.5)
		return expr.Value{Re: sum.Re.Add(turned.Im).Mul(half), Im: sum.Im.Sub(turned.Re).Mul(half)}
	}, a, flipped(a, axis), twiddles)
}

// withRealEnds clears the imaginary parts that the spectrum of a real signal of some length cannot have.
func withRealEnds(spectrum graph.Array, axis, n int) graph.Array {
	return ops.Elementwise(func(x []expr.Value) expr.Value {
		z, k := x[0], x[1].Re
		return expr.Value{Re: z.Re, Im: k.Eq(k.Like(0)).Or(k.Add(k).Eq(x[2].Re)).Choose(z.Im.Like(0), z.Im)}
	}, spectrum, indices(spectrum, axis), graph.Int(n))
}
