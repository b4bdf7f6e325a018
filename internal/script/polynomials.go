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
		{"polyder", "p m=1", 0, func(in *interpreter, a []Value) Value {
			p := in.coefficients(a[0])
			for range in.int(a[1]) {
				p = in.array(in.binary("*", in.index(p, slice{none{}, -1, none{}}), in.np("arange", p.form.Size-1, 0, -1)))
			}
			return in.likeOperands(p, a[0])
		}},
		{"polyint", "p", 0, func(in *interpreter, a []Value) Value {
			p := in.coefficients(a[0])
			higher := in.binary("/", p, in.np("arange", p.form.Size, 0, -1))
			return in.likeOperands(in.np("append", higher, 0.0), a[0])
		}},
		{"polyadd", "a1 a2", 0, func(in *interpreter, a []Value) Value { return in.termByTerm("+", a[0], a[1]) }},
		{"polysub", "a1 a2", 0, func(in *interpreter, a []Value) Value { return in.termByTerm("-", a[0], a[1]) }},
		{"polymul", "a1 a2", 0, func(in *interpreter, a []Value) Value {
			return in.likeOperands(in.np("convolve", in.newPolynomial(a[0]).coefficients, in.newPolynomial(a[1]).coefficients), a...)
		}},
		{"poly", "seq_of_zeros", 0, polynomialWithRoots},
		{"poly1d", "c_or_r", 0, func(in *interpreter, a []Value) Value { return in.newPolynomial(a[0]) }},
		{"roots", "p", 0, roots},
	}
}

// polynomial is a poly1d that can be called, and has no arithmetic.
type polynomial struct{ coefficients *array }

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

func (in *interpreter) newPolynomial(v Value) *polynomial {
	p := in.npArray("trim_zeros", in.coefficients(v), "f")
	if p.form.Size == 0 {
		p = in.npArray("zeros", 1, p.dtype())
	}
	return &polynomial{p}
}

func (*polynomial) typeName() string { return "numpy.poly1d" }

func (p *polynomial) parts() []Value { return []Value{p.coefficients} }

func (p *polynomial) asArray(*interpreter) *array { return p.coefficients }

func (*polynomial) text(*interpreter, bool) string {
	failWithHint("print its coeffs", "printing a poly1d is not supported")
	return ""
}

func (*polynomial) binary(*interpreter, string, Value, bool) Value {
	fail("operators on a poly1d are not supported")
	return nil
}

func (p *polynomial) function() *function {
	f := entry{"poly1d", "val", 0, func(in *interpreter, a []Value) Value { return in.np("polyval", p.coefficients, a[0]) }}.function()
	f.captured = p
	return f
}

func (p *polynomial) attribute(in *interpreter, name string) Value {
	switch name {
	case "c", "coef", "coeffs", "coefficients":
		return p.coefficients
	case "order":
		return p.coefficients.form.Size - 1
	case "r", "roots":
		return in.np("roots", p.coefficients)
	}
	return nil
}

func (*polynomial) methods() []entry {
	return []entry{methodOf("deriv", "m=1", func(in *interpreter, p *polynomial, a []Value) Value { return in.np("polyder", p, a[0]) })}
}

// roots are the eigenvalues of the companion matrix, and a zero for each trailing zero.
func roots(in *interpreter, a []Value) Value {
	whole := in.npArray("trim_zeros", in.coefficients(a[0]), "f")
	p := in.inexact(in.np("trim_zeros", whole, "b"))
	found := in.np("zeros", 0)
	if degree := p.form.Size - 1; degree > 0 {
		top := in.binary("/", in.np("negative", in.index(p, slice{1, none{}, none{}})), in.index(p, 0))
		found = in.np("linalg.eigvals", in.np("vstack", tuple{top, in.np("eye", degree-1, degree, keyword{"dtype", p.dtype()})}))
		if !in.truth(in.np("any", in.np("imag", found))) {
			found = in.np("real", found)
		}
	}
	return in.np("concatenate", tuple{found, in.np("zeros", whole.form.Size-p.form.Size, in.array(found).dtype())})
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
