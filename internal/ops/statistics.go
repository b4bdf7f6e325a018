package ops

import (
	"cmp"
	"fmt"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
)

// NumPy's reductions. Each takes a numeric array and resolved axes, and leaves those axes with length
// one. Where there is a dtype to give, it is native and numeric, or else zero for NumPy's choice.

// wide returns the dtype that sums and products of another are carried in.
func wide(t dtype.DType) dtype.DType {
	switch t.Kind {
	case dtype.KindFloat:
		return dtype.Float64
	case dtype.KindComplex:
		return dtype.Complex128
	}
	return t
}

func isInexact(t dtype.DType) bool { return t.Kind == dtype.KindFloat || t.Kind == dtype.KindComplex }

// inexact returns the dtype of a mean.
func inexact(t dtype.DType) dtype.DType {
	if isInexact(t) {
		return t.Native()
	}
	return dtype.Float64
}

// length returns how many elements go into each result.
func length(a graph.Array, axes []int) int {
	count := 1
	for _, axis := range axes {
		count *= a.Shape()[axis]
	}
	return count
}

// totalType returns the dtype that NumPy gives a sum or a product of another.
func totalType(t dtype.DType) dtype.DType {
	return cmp.Or(map[dtype.Kind]dtype.DType{dtype.KindBool: dtype.Int64, dtype.KindInt: dtype.Int64, dtype.KindUint: dtype.Uint64}[t.Kind], t.Native())
}

func accumulate(name string, a graph.Array, axes []int, t dtype.DType) graph.Array {
	t = cmp.Or(t, totalType(a.DType()))
	total := reduce(name, Cast(Cast(a, t), wide(t)), axes)
	if name == "add" && isInexact(t) {
		total = call("add", total, graph.Float(0)) // NumPy starts from 0, so no sum is -0
	}
	return Cast(total, t)
}

// Sum is a.sum.
func Sum(a graph.Array, axes []int, t dtype.DType) graph.Array { return accumulate("add", a, axes, t) }

// Prod is a.prod.
func Prod(a graph.Array, axes []int, t dtype.DType) graph.Array {
	return accumulate("multiply", a, axes, t)
}

// CountNonzero is np.count_nonzero.
func CountNonzero(a graph.Array, axes []int) graph.Array {
	return Sum(Cast(a, dtype.Bool), axes, dtype.Int64)
}

// Any is a.any.
func Any(a graph.Array, axes []int) graph.Array { return reduce("maximum", Cast(a, dtype.Bool), axes) }

// All is a.all.
func All(a graph.Array, axes []int) graph.Array { return reduce("minimum", Cast(a, dtype.Bool), axes) }

// Extreme is a.min for "minimum" and a.max for "maximum".
func Extreme(name string, a graph.Array, axes []int) (graph.Array, error) {
	if length(a, axes) == 0 {
		err := fmt.Errorf("there is no %s of nothing, and the array has shape %v", name, a.Shape())
		return nil, errs.Raising(err, "ValueError", "zero-size array to reduction operation %s which has no identity", name)
	}
	if t := a.DType().Native(); t == dtype.Float16 {
		return Cast(reduce(name, Cast(a, dtype.Float32), axes), t), nil
	}
	return reduce(name, Native(a), axes), nil
}

// divided divides by a count, as a real number.
func divided(a graph.Array, count float64) graph.Array {
	return Elementwise(func(x []expr.Value) expr.Value {
		v := x[0].Cast(wide(inexact(x[0].DType())))
		v.Re = v.Re.Div(x[1].Re)
		if v.Im != nil {
			v.Im = v.Im.Div(x[1].Re)
		}
		return v
	}, a, graph.Float(count))
}

func wideMean(a graph.Array, axes []int) graph.Array {
	return divided(Sum(a, axes, wide(inexact(a.DType()))), float64(length(a, axes)))
}

// Mean is a.mean.
func Mean(a graph.Array, axes []int, t dtype.DType) graph.Array {
	switch {
	case t.Size == 0:
		return Cast(wideMean(a, axes), inexact(a.DType()))
	case isInexact(t):
		return Cast(wideMean(Cast(a, t), axes), t)
	}
	return Cast(divided(Sum(a, axes, t), float64(length(a, axes))), t)
}

// Var is a.var, or with root set a.std. It takes two passes, as one would lose the digits that the mean shares with the data.
func Var(a graph.Array, axes []int, t dtype.DType, ddof float64, root bool) (graph.Array, error) {
	t = cmp.Or(t, inexact(a.DType()).Component())
	if !isInexact(t) || a.DType().Kind == dtype.KindComplex && t != a.DType().Component().Native() && t.Kind != dtype.KindComplex {
		return nil, fmt.Errorf("the variance of %v cannot be taken in %v", a.DType(), t)
	}
	a = graph.Share(Native(a))
	squares := Elementwise(func(x []expr.Value) expr.Value {
		gap := expr.Call("subtract", x[0], x[1])
		if gap.Im == nil {
			return expr.Real(gap.Re.Mul(gap.Re))
		}
		return expr.Real(gap.Re.Mul(gap.Re).Add(gap.Im.Mul(gap.Im)))
	}, a, wideMean(a, axes))
	variance := divided(Sum(squares, axes, dtype.Float64), max(float64(length(a, axes))-ddof, 0))
	if root {
		variance = call("sqrt", variance)
	}
	return Cast(variance, t), nil
}
