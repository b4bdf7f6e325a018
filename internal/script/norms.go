package script

import (
	"math"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/ops"
)

func norm(in *interpreter, a []Value) Value {
	x, order, keepdims := in.inexact(a[0]), a[1], in.truth(a[3])
	axes := in.axes(a[2], x.shape())
	switch {
	case isNone(order) && (isNone(a[2]) || len(axes) <= 2):
		return in.vectorNorm(x, 2, axes, keepdims)
	case len(axes) == 1:
		return in.vectorNorm(x, order, axes, keepdims)
	case len(axes) != 2:
		raise(valueError, "a norm with an order is taken over one axis or two, not over %d", len(axes))
	}
	result := in.matrixNorm(x, order, axes)
	if keepdims {
		return in.np("expand_dims", result, axes)
	}
	return result
}

func (in *interpreter) vectorNorm(x *array, order Value, axes []int, keepdims bool) Value {
	if text, ok := order.(string); ok {
		raise(valueError, "%q is no order for the norm of a vector", text)
	}
	reduce := func(name string, v Value) Value { return in.np(name, v, axes, keyword{"keepdims", keepdims}) }
	t := x.dtype().Native().Component()
	switch p := in.float(order); p {
	case 2:
		// Narrow floats are squared in a wider type, where they can neither overflow nor underflow.
		squares := ops.Each(x.content(), func(z expr.Value) expr.Value {
			re := z.Re.Cast(expr.F64)
			if z.Im == nil {
				return expr.Real(re.Mul(re))
			}
			im := z.Im.Cast(expr.F64)
			return expr.Real(re.Mul(re).Add(im.Mul(im)))
		})
		return in.result(ops.Cast(in.content(in.np("sqrt", reduce("sum", in.newArray(squares)))), t))
	case 1:
		return reduce("sum", in.np("abs", x))
	case 0:
		return reduce("sum", in.newArray(ops.Cast(ops.Cast(x.content(), dtype.Bool), t)))
	case math.Inf(1):
		if x.shape().Size() == 0 {
			return reduce("sum", in.np("abs", x))
		}
		return reduce("max", in.np("abs", x))
	case math.Inf(-1):
		return reduce("min", in.np("abs", x))
	default:
		return in.binary("**", reduce("sum", in.binary("**", in.np("abs", x), p)), 1/p)
	}
}

func (in *interpreter) matrixNorm(x *array, order Value, axes []int) Value {
	x = in.npArray("moveaxis", x, axes, []int{-2, -1})
	switch order {
	case "fro", "f":
		return in.vectorNorm(x, 2, in.axes(tuple{-2, -1}, x.shape()), false)
	case "nuc":
		return in.np("sum", in.np("linalg.svdvals", x), -1)
	}
	p, _ := toFloat(in.plain(order))
	var sizes Value
	switch math.Abs(p) {
	case 1:
		sizes = in.np("sum", in.np("abs", x), -2)
	case 2:
		sizes = in.np("linalg.svdvals", x)
	case math.Inf(1):
		sizes = in.np("sum", in.np("abs", x), -1)
	default:
		raise(valueError, "%s is no order for the norm of a matrix", in.repr(order))
	}
	if p < 0 {
		return in.np("min", sizes, -1)
	}
	return in.vectorNorm(in.array(sizes), math.Inf(1), in.axes(-1, in.array(sizes).shape()), false)
}
