package script

import (
	"slices"

	"gpuarr/internal/dtype"
)

func polynomialFunctions() []entry {
	return []entry{
		{"polyfit", "x y deg rcond? full=False w? cov=False", 0, polyfit},
		{"polyval", "p x", 0, func(in *interpreter, a []Value) Value {
			x := in.array(a[1])
			value := in.np("zeros_like", x)
			for _, coefficient := range in.items(in.array(a[0])) {
				value = in.binary("+", in.binary("*", value, x), coefficient)
			}
			return value
		}},
	}
}

func polyfit(in *interpreter, a []Value) Value {
	x, y, terms := in.inexact(a[0]), in.inexact(a[1]), in.int(a[2])+1
	switch {
	case terms < 1:
		raise(valueError, "expected deg >= 0")
	case len(x.shape()) != 1 || x.shape()[0] == 0 || len(y.shape()) == 0 || len(y.shape()) > 2 || y.shape()[0] != x.shape()[0]:
		raise(typeError, "it takes a vector of points, and a vector or a matrix with a row for each, not shapes %v and %v", x.shape(), y.shape())
	}
	count, cutoff := x.shape()[0], a[3]
	if isNone(cutoff) {
		cutoff = defaultCutoff([]int{count, 1}, solvedType(x.dtype()))
	}
	// byRow multiplies or divides each row of an array of one axis or two by an element of a vector.
	byRow := func(op string, v, vector Value) Value {
		return in.np("transpose", in.binary(op, in.np("transpose", v), vector))
	}
	var powers, values Value = in.np("vander", in.castTo(x, dtype.Float64), terms), y
	if !isNone(a[5]) {
		if shape := in.array(a[5]).shape(); !slices.Equal(shape, x.shape()) {
			raise(typeError, "w has shape %v, but there are %d points", shape, count)
		}
		powers, values = byRow("*", powers, a[5]), byRow("*", values, a[5])
	}
	// Columns of equal length make the problem far better conditioned.
	scale := in.np("linalg.norm", powers, keyword{"axis", 0})
	powers = in.binary("/", powers, scale)
	in.hold(scale)
	fit := in.leastSquares(powers, values, cutoff)
	coefficients := byRow("/", fit[0], scale)
	if in.truth(a[4]) {
		return tuple{coefficients, fit[1], fit[2], fit[3], cutoff}
	}
	in.hold(tuple{coefficients, fit})
	if in.int(fit[2]) < terms && in.host != nil {
		in.host.Warn("polyfit may be poorly conditioned")
	}
	if !in.truth(a[6]) {
		return coefficients
	}
	covariance := in.binary("/", in.np("linalg.inv", in.matmul(in.transposed(powers), powers)), in.np("outer", scale, scale))
	if len(y.shape()) == 2 {
		covariance = in.np("expand_dims", covariance, -1)
	}
	if a[6] == "unscaled" {
		return tuple{coefficients, covariance}
	}
	if count <= terms {
		raise(valueError, "the number of data points must exceed order to scale the covariance matrix")
	}
	return tuple{coefficients, in.binary("*", covariance, in.binary("/", fit[1], count-terms))}
}
