package script

import (
	"slices"

	"gpuarr/internal/dtype"
)

func polynomialFunctions() []entry {
	return []entry{
		{"polyfit", "x y deg rcond? full=False w? cov=False", 0, polyfit},
		{"polyval", "p x", 0, func(in *interpreter, a []Value) Value {
			x, value := a[1], Value(0)
			if _, isPolynomial := x.(*polynomial); !isPolynomial {
				x = in.array(x)
				value = in.np("zeros_like", x)
			}
			for _, coefficient := range in.items(in.array(a[0])) {
				value = in.binary("+", in.binary("*", value, x), coefficient)
			}
			return value
		}},
		{"polyder", "p m=1", 0, func(in *interpreter, a []Value) Value {
			p := in.coefficients(a[0])
			for range in.int(a[1]) {
				p = in.array(in.binary("*", in.index(p, slice{none{}, -1, none{}}), in.np("arange", p.form.Size-1, 0, -1)))
			}
			return in.likeOperands(p, a[0])
		}},
		{"polyint", "p m=1 k?", 0, polyint},
		{"polydiv", "u v", 0, polydiv},
		{"polyadd", "a1 a2", 0, func(in *interpreter, a []Value) Value { return in.termByTerm("+", a[0], a[1]) }},
		{"polysub", "a1 a2", 0, func(in *interpreter, a []Value) Value { return in.termByTerm("-", a[0], a[1]) }},
		{"polymul", "a1 a2", 0, func(in *interpreter, a []Value) Value {
			return in.likeOperands(in.np("convolve", in.newPolynomial(a[0]).coefficients, in.newPolynomial(a[1]).coefficients), a...)
		}},
		{"poly", "seq_of_zeros", 0, polynomialWithRoots},
		{"poly1d", "c_or_r r=False", 0, func(in *interpreter, a []Value) Value {
			if in.truth(a[1]) {
				return in.newPolynomial(in.np("poly", a[0]))
			}
			return in.newPolynomial(a[0])
		}},
		{"roots", "p", 0, roots},
	}
}

func (in *interpreter) coefficients(v Value) *array {
	p := in.npArray("atleast_1d", v)
	if len(p.shape()) != 1 {
		raise(valueError, "Polynomial must be 1d only.")
	}
	return p
}

// likeOperands returns some coefficients as a poly1d if one of the operands that they came from is.
func (in *interpreter) likeOperands(coefficients Value, operands ...Value) Value {
	for _, v := range operands {
		if _, isPolynomial := v.(*polynomial); isPolynomial {
			return in.newPolynomial(coefficients)
		}
	}
	return coefficients
}

// termByTerm adds or subtracts two polynomials.
func (in *interpreter) termByTerm(op string, left, right Value) Value {
	p, q := in.coefficients(left), in.coefficients(right)
	terms := max(p.form.Size, q.form.Size)
	padded := func(a *array) Value { return in.np("pad", a, tuple{terms - a.form.Size, 0}) }
	return in.likeOperands(in.binary(op, padded(p), padded(q)), left, right)
}

// polyint integrates m times. The constants are k's, or all the one that it holds.
func polyint(in *interpreter, a []Value) Value {
	p, times, constants := in.coefficients(a[0]), in.natural(a[1]), in.npArray("atleast_1d", orElse(a[2], 0.0))
	if constants.form.Size != 1 && constants.form.Size < times {
		raise(valueError, "k must be a scalar or a rank-1 array of length 1 or >m.")
	}
	for i := range checkLength(times) {
		higher := in.binary("/", p, in.np("arange", p.form.Size, 0, -1))
		p = in.npArray("append", higher, in.index(constants, i%constants.form.Size))
	}
	return in.likeOperands(p, a[0])
}

// polydiv is long division. The remainder loses the leading terms that are close to zero.
func polydiv(in *interpreter, a []Value) Value {
	dividend, divisor := in.array(in.binary("+", in.coefficients(a[0]), 0.0)), in.array(in.binary("+", in.coefficients(a[1]), 0.0))
	t, terms := in.resultType(tuple{dividend, divisor}), divisor.form.Size
	steps := dividend.form.Size - terms + 1
	quotient, rest := in.npArray("zeros", max(steps, 1), t), in.npArray("array", dividend, t)
	scale := in.binary("/", 1.0, in.index(divisor, 0))
	in.hold(tuple{divisor, quotient, rest, scale})
	for k := range steps {
		in.setItem(quotient, k, in.binary("*", scale, in.index(rest, k)))
		in.augmentArray(in.index(rest, slice{k, k + terms, 1}), "-", in.binary("*", in.index(quotient, k), divisor))
	}
	for rest.form.Size > 1 && in.truth(in.np("allclose", in.index(rest, 0), 0)) {
		rest = in.index(rest, slice{1, none{}, 1})
	}
	return tuple{in.likeOperands(quotient, a...), in.likeOperands(rest, a...)}
}

// roots are the eigenvalues of the companion matrix, and a zero for each trailing zero.
func roots(in *interpreter, a []Value) Value {
	whole := in.npArray("trim_zeros", in.coefficients(a[0]), "f")
	p := in.inexact(in.np("trim_zeros", whole, "b"))
	found := in.np("zeros", 0)
	if degree := p.form.Size - 1; degree > 0 {
		top := in.binary("/", in.np("negative", in.index(p, slice{1, none{}, none{}})), in.index(p, 0))
		found = in.np("linalg.eigvals", in.np("vstack", tuple{top, in.np("eye", degree-1, degree, keyword{"dtype", p.dtype()})}))
		if !p.form.Type.IsComplex() {
			found = in.realIfPossible(found)
		}
	}
	return in.np("concatenate", tuple{found, in.np("zeros", whole.form.Size-p.form.Size, in.array(found).dtype())})
}

// realIfPossible drops imaginary parts that are all zero.
func (in *interpreter) realIfPossible(v Value) Value {
	in.hold(v)
	if in.anyOf(in.np("imag", v)) {
		return v
	}
	return in.np("real", v)
}

// polynomialWithRoots takes those, or a matrix whose eigenvalues they are. It is real if they come in conjugate pairs.
func polynomialWithRoots(in *interpreter, a []Value) Value {
	zeros := in.inexact(in.np("atleast_1d", a[0]))
	if zeros.dtype() == dtype.Float16 {
		zeros = in.asArray(zeros, dtype.Float64)
	}
	if len(zeros.shape()) > 1 {
		zeros = in.npArray("linalg.eigvals", zeros)
	}
	if zeros.form.Size == 0 {
		return 1.0
	}
	product := in.np("ones", 1, zeros.dtype())
	for _, zero := range in.items(in.coefficients(zeros)) {
		product = in.np("convolve", product, in.np("array", tuple{1, in.unary("-", zero)}, zeros.dtype()))
	}
	if in.truth(in.np("array_equal", in.np("sort", zeros), in.np("sort", in.np("conj", zeros)))) {
		return in.np("copy", in.np("real", product))
	}
	return product
}

// samples returns the points of a fit, and the values at them.
func (in *interpreter) samples(points, values Value) (x, y *array) {
	x, y = in.inexact(points), in.inexact(values)
	if len(x.shape()) != 1 || x.shape()[0] == 0 || len(y.shape()) == 0 || len(y.shape()) > 2 || y.shape()[0] != x.shape()[0] {
		raise(typeError, "it takes a vector of points, and a vector or a matrix with a row for each, not shapes %v and %v", x.shape(), y.shape())
	}
	return x, y
}

// fitColumns is leastSquares with any weights for the rows. It scales the columns to equal lengths, which makes the problem
// far better conditioned, and also returns that matrix and the lengths that they had.
func (in *interpreter) fitColumns(matrix, values, weights, cutoff Value) (fit tuple, scaled, lengths Value) {
	// byRow multiplies or divides each row of an array of one axis or two by an element of a vector.
	byRow := func(op string, v, vector Value) Value {
		return in.np("transpose", in.binary(op, in.np("transpose", v), vector))
	}
	shape := in.array(matrix).shape()
	if !isNone(weights) {
		if own := in.array(weights).shape(); !slices.Equal(own, shape[:1]) {
			raise(typeError, "w has shape %v, but there are %d points", own, shape[0])
		}
		matrix, values = byRow("*", matrix, weights), byRow("*", values, weights)
	}
	lengths = in.np("linalg.norm", matrix, keyword{"axis", 0})
	scaled = in.binary("/", matrix, in.np("where", lengths, lengths, 1))
	in.hold(lengths)
	fit = in.leastSquares(scaled, values, cutoff)
	fit[0] = byRow("/", fit[0], in.np("where", lengths, lengths, 1))
	in.hold(fit)
	if in.int(fit[2]) < shape[1] && in.host != nil {
		in.host.Warn("polyfit may be poorly conditioned")
	}
	return fit, scaled, lengths
}

func polyfit(in *interpreter, a []Value) Value {
	terms := in.int(a[2]) + 1
	if terms < 1 {
		raise(valueError, "expected deg >= 0")
	}
	x, y := in.samples(a[0], a[1])
	count, cutoff := x.shape()[0], a[3]
	if isNone(cutoff) {
		cutoff = defaultCutoff([]int{count, 1}, solvedType(x.dtype()))
	}
	fit, powers, scale := in.fitColumns(in.np("vander", in.widened(x), terms), y, a[5], cutoff)
	coefficients := fit[0]
	if in.truth(a[4]) {
		return append(fit, cutoff)
	}
	if !in.truth(a[6]) {
		return coefficients
	}
	if x.form.Type.IsComplex() || y.form.Type.IsComplex() {
		fail("cov is not supported for complex numbers")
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
