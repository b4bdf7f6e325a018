package script

import (
	"math"

	"gpuarr/internal/expr"
)

// specialFunctions are those of scipy.special.
func specialFunctions() []entry {
	all := []entry{
		{"ndtr", "x", 0, func(in *interpreter, a []Value) Value {
			x, erfc := in.array(a[0]), expr.Named("erfc")
			t, err := erfc.WorksIn(x.dtype())
			checkAs(typeError, err)
			return in.binary("*", 0.5, in.apply(erfc, in.binary("*", in.castTo(x, t), -math.Sqrt2/2)))
		}},
		{"softmax", "x axis?", 0, func(in *interpreter, a []Value) Value {
			powers := in.np("exp", in.binary("-", a[0], in.np("max", a[0], a[1], keepDims)))
			return in.binary("/", powers, in.np("sum", powers, a[1], keepDims))
		}},
		{"log_softmax", "x axis?", 0, func(in *interpreter, a []Value) Value {
			shifted := in.binary("-", a[0], in.finiteMaximum(a[0], a[1]))
			return in.binary("-", shifted, in.np("log", in.np("sum", in.np("exp", shifted), a[1], keepDims)))
		}},
		{"logsumexp", "a axis? b? keepdims=False", 0, func(in *interpreter, a []Value) Value {
			x, weights := in.asInexact(in.array(a[0])), orElse(a[2], true)
			x = in.np("where", weights, x, math.Inf(-1))
			most := in.finiteMaximum(x, a[1])
			sum := in.np("sum", in.binary("*", weights, in.np("exp", in.binary("-", x, most))), a[1], keyword{"keepdims", a[3]})
			return in.binary("+", in.np("log", sum), in.reshaped(in.array(most), in.array(sum).shape()))
		}},
	}
	for _, f := range expr.Special() {
		all = append(all, ufuncEntry(&f))
	}
	return all
}

var keepDims = keyword{"keepdims", true}

// finiteMaximum returns the greatest elements along some axes, which it keeps, with 0 for any that is not finite.
func (in *interpreter) finiteMaximum(x, axes Value) Value {
	most := in.np("max", x, axes, keepDims)
	return in.np("where", in.np("isfinite", most), most, 0)
}
