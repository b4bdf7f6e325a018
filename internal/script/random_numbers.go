package script

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/random"
)

// generatorDrawings are the methods of np.random.Generator.
func generatorDrawings() []drawing {
	floats := func(name string, sampler func(width int) random.Sampler, one func(*random.Stream) float64) drawing {
		return drawing{name, "size? dtype? out?", func(in *interpreter, s *random.Stream, a []Value) Value {
			size, t := a[0], in.dtype(a[1], dtype.Float64)
			switch {
			case t != dtype.Float64 && t != dtype.Float32:
				raise(typeError, "Unsupported dtype %v for %s", t, name)
			case !isNone(a[2]):
				out := in.outArray(a[2])
				if out.dtype() != t || !out.isContiguous() {
					fail("out must be a C-contiguous array of %v", t)
				}
				return in.into(out, in.drawn(s, sampler(t.Size), t, out.shape(), nil))
			case isNone(size) && t == dtype.Float64:
				return one(s)
			case isNone(size):
				return in.plain(in.drawn(s, sampler(t.Size), t, nil, nil))
			}
			return in.drawn(s, sampler(t.Size), t, in.sizeShape(size), nil)
		}}
	}
	return append(sharedDrawings(),
		floats("random", random.Uniform, (*random.Stream).Float64),
		floats("standard_normal", random.Normal, (*random.Stream).Normal),
		drawing{"integers", "low high? size? dtype? endpoint=False", func(in *interpreter, s *random.Stream, a []Value) Value {
			return in.randomIntegers(s, a[0], a[1], a[2], a[3], in.truth(a[4]))
		}},
		drawing{"choice", "a size? replace=True p? axis=0 shuffle=True", choice},
		drawing{"permutation", "x axis=0", permuted},
		drawing{"permuted", "x * axis?", permutedAlong},
		drawing{"shuffle", "x axis=0", shuffle},
		drawing{"multivariate_normal", "mean cov size? check_valid? tol? * method='svd'", multivariateNormal},
	)
}

// legacyDrawings are the methods of np.random.RandomState, which are also the functions of np.random.
func legacyDrawings() []drawing {
	uniform := func(in *interpreter, s *random.Stream, a []Value) Value {
		if isNone(a[0]) {
			return s.Float64()
		}
		return in.drawn(s, random.Uniform(8), dtype.Float64, in.sizeShape(a[0]), nil)
	}
	normal := func(in *interpreter, s *random.Stream, a []Value) Value {
		if isNone(a[0]) {
			return s.Normal()
		}
		return in.drawn(s, random.Normal(8), dtype.Float64, in.sizeShape(a[0]), nil)
	}
	type body = func(*interpreter, *random.Stream, []Value) Value
	byAxes := func(sized body) body {
		return func(in *interpreter, s *random.Stream, a []Value) Value {
			if len(a[0].(tuple)) == 0 {
				a[0] = none{}
			}
			return sized(in, s, a)
		}
	}
	// with supplies the arguments that only a Generator's method takes.
	with := func(full body, more ...Value) body {
		return func(in *interpreter, s *random.Stream, a []Value) Value { return full(in, s, slices.Concat(a, more)) }
	}
	return append(sharedDrawings(),
		drawing{"random", "size?", uniform}, drawing{"random_sample", "size?", uniform}, drawing{"sample", "size?", uniform}, drawing{"ranf", "size?", uniform},
		drawing{"rand", "*d", byAxes(uniform)}, drawing{"randn", "*d", byAxes(normal)}, drawing{"standard_normal", "size?", normal},
		drawing{"randint", "low high? size? dtype?", func(in *interpreter, s *random.Stream, a []Value) Value {
			return in.randomIntegers(s, a[0], a[1], a[2], a[3], false)
		}},
		drawing{"random_integers", "low high? size?", func(in *interpreter, s *random.Stream, a []Value) Value {
			if isNone(a[1]) {
				a[0], a[1] = 1, a[0]
			}
			return in.randomIntegers(s, a[0], a[1], a[2], dtype.Int64, true)
		}},
		drawing{"choice", "a size? replace=True p?", with(choice, 0, true)},
		drawing{"permutation", "x", with(permuted, 0)},
		drawing{"shuffle", "x", with(shuffle, 0)},
		drawing{"multivariate_normal", "mean cov size? check_valid? tol?", with(multivariateNormal, "svd")},
		drawing{"seed", "seed?", func(in *interpreter, s *random.Stream, a []Value) Value {
			*s = *in.legacyStream(a[0])
			return none{}
		}},
		drawing{"get_state", "", func(_ *interpreter, s *random.Stream, _ []Value) Value { return savedStream{s.Clone()} }},
		drawing{"set_state", "state", setStream},
	)
}

func setStream(_ *interpreter, s *random.Stream, args []Value) Value {
	saved, ok := args[0].(savedStream)
	if !ok {
		fail("only a state that this script has got can be set, not %s", describe(args[0]))
	}
	*s = *saved.Clone()
	return none{}
}

// sharedDrawings take the same arguments in a Generator and in a RandomState.
func sharedDrawings() []drawing {
	all := []drawing{{"dirichlet", "alpha size?", dirichlet}, {"multinomial", "n pvals size?", multinomial}}
	for _, d := range random.Distributions() {
		count := len(strings.Fields(d.Signature))
		all = append(all, drawing{d.Name, d.Signature + " size?", func(in *interpreter, s *random.Stream, a []Value) Value {
			return in.distributed(s, &d, a[:count], a[count])
		}})
	}
	return all
}

// distributed draws from a distribution, whose parameters may be arrays.
func (in *interpreter) distributed(s *random.Stream, d *random.Distribution, parameters []Value, size Value) Value {
	t := dtype.Float64
	if d.Counts {
		t = dtype.Int64
	}
	var p random.Parameters
	for i, v := range parameters {
		if !in.isSingle(v) {
			inputs, shape := in.perElement(parameters, dtype.Float64, size)
			return in.drawn(s, d.Varying(len(parameters)), t, shape, inputs)
		}
		p[i] = in.real(v)
	}
	checkAs(valueError, d.Check(p))
	switch {
	case d.Name == "uniform" && !s.Legacy && p[1] < p[0]:
		raise(valueError, "high - low < 0")
	case d.Name == "hypergeometric" && s.Legacy && p[2] < 1:
		raise(valueError, "nsample < 1 or nsample is NaN")
	case !isNone(size):
		return in.drawn(s, d.Sampler(p), t, in.sizeShape(size), nil)
	case d.Counts:
		return d.Count(s, p)
	}
	return d.Draw(s, p)
}

// randomIntegers is integers and randint.
func (in *interpreter) randomIntegers(s *random.Stream, low, high, size, typ Value, endpoint bool) Value {
	if isNone(high) {
		low, high = 0, low
	}
	t := in.dtype(typ, dtype.Int64)
	bits, excluded := 8*t.Size, 1
	if t == dtype.Bool {
		bits = 1
	} else if !isInteger(t) || t.BigEndian {
		raise(typeError, "Unsupported dtype %v for integers", t)
	}
	if endpoint {
		excluded = 0
	}
	if !in.isSingle(low) || !in.isSingle(high) {
		last := in.binary("-", in.np("asarray", high, dtype.Int64), excluded)
		inputs, shape := in.perElement([]Value{low, last}, dtype.Int64, size)
		if shape.Size() > 0 {
			in.integerRange(in.np("min", low), in.np("max", last), 0, t, bits)
		}
		return in.drawn(s, random.VaryingIntegers(bits), t, shape, inputs)
	}
	shape := in.sizeShape(size)
	if shape.Size() == 0 {
		return in.np("zeros", []int(shape), t)
	}
	first, span := in.integerRange(low, high, excluded, t, bits)
	// A RandomState gives a Python integer for Python's int, and so does a Generator if that is asked for.
	_, isPythonType := typ.(*function)
	givesPython := isNone(size) && (isPythonType || isNone(typ) && s.Legacy)
	if givesPython && t == dtype.Int64 {
		return int(first + s.UpTo(span, bits))
	}
	result := in.drawn(s, random.Integers(first, span, bits), t, shape, nil)
	switch {
	case givesPython:
		return in.plain(result)
	case isNone(size):
		return in.subscript(result, tuple{})
	}
	return result
}

// integerRange returns the least integer of a range, modulo 2**64, and how far the greatest is from that.
func (in *interpreter) integerRange(low, high Value, excluded int, t dtype.DType, bits int) (first, span uint64) {
	from, isSmall := low.(int)
	if to, ok := high.(int); ok && isSmall && t == dtype.Int64 && from < to {
		return uint64(from), uint64(to - from - excluded)
	}
	least, most := in.wholeNumber(in.roundedBy(math.Trunc, low)), big.NewInt(int64(-excluded))
	most.Add(most, in.wholeNumber(in.roundedBy(math.Trunc, high)))
	fits := func(n *big.Int) bool {
		if t.Kind == dtype.KindInt {
			return n.IsInt64() && n.Int64()>>(bits-1) == n.Int64()>>63
		}
		return n.Sign() >= 0 && n.BitLen() <= bits
	}
	switch {
	case least.Cmp(most) > 0 && least.Sign() == 0 && excluded == 1:
		raise(valueError, "high <= 0")
	case least.Cmp(most) > 0:
		raise(valueError, "low %s high", []string{">", ">="}[excluded])
	case !fits(least):
		raise(valueError, "low is out of bounds for %v", t)
	case !fits(most):
		raise(valueError, "high is out of bounds for %v", t)
	}
	first = least.Uint64()
	if least.Sign() < 0 {
		first = uint64(least.Int64())
	}
	return first, most.Sub(most, least).Uint64()
}

// vector returns the elements of a parameter that has one axis.
func (in *interpreter) vector(name string, v Value) []float64 {
	a := in.convert(v, dtype.Float64)
	if len(a.Shape()) != 1 {
		raise(valueError, "%s must be 1-dimensional", name)
	}
	return slices.Clone(expr.Elements[float64](in.read(a)[0]))
}

func dirichlet(in *interpreter, s *random.Stream, args []Value) Value {
	alpha := in.vector("alpha", args[0])
	if slices.ContainsFunc(alpha, func(a float64) bool { return !(a > 0 || a == 0 && !s.Legacy) }) {
		raise(valueError, "alpha <= 0")
	}
	sampler := random.Rows(len(alpha), func(s *random.Stream, row []float64) { s.Dirichlet(row, alpha) })
	return in.drawn(s, sampler, dtype.Float64, append(in.sizeShape(args[1]), len(alpha)), nil)
}

func multinomial(in *interpreter, s *random.Stream, args []Value) Value {
	n, p := in.natural(in.roundedBy(math.Trunc, args[0])), in.vector("pvals", args[1])
	if len(p) == 0 || slices.ContainsFunc(p, func(x float64) bool { return !(x >= 0 && x <= 1) }) {
		raise(valueError, "pvals < 0, pvals > 1 or pvals contains NaNs")
	} else if random.Total(p[:len(p)-1]) > 1+1e-12 {
		raise(valueError, "sum(pvals[:-1]) > 1.0")
	}
	sampler := random.Rows(len(p), func(s *random.Stream, row []int) { s.Multinomial(row, n, p) })
	return in.drawn(s, sampler, dtype.Int64, append(in.sizeShape(args[2]), len(p)), nil)
}

func multivariateNormal(in *interpreter, s *random.Stream, args []Value) Value {
	mean, cov := in.npArray("asarray", args[0], dtype.Float64), in.npArray("asarray", args[1], dtype.Float64)
	if len(mean.shape()) != 1 || !slices.Equal(cov.shape(), layout.Shape{mean.shape()[0], mean.shape()[0]}) {
		raise(valueError, "mean must be 1 dimensional, and cov a square of the same length")
	}
	linalg := func(name string) Value { return in.callValue(in.attribute(numpyModule+".linalg", name), cov) }
	var factor Value // which the standard numbers are multiplied by
	switch text(args[5]) {
	case "svd":
		parts := in.items(linalg("svd"))
		if !s.Unseeded && !in.hasNumPysVectors(cov, in.reals(parts[1])) {
			failWithHint(`default_rng(seed).multivariate_normal(..., method="cholesky") gives them`,
				"with a seed, this covariance would not give NumPy's numbers, which depend on its choice of singular vectors")
		}
		factor = in.binary("*", in.np("expand_dims", in.np("sqrt", parts[1]), 1), parts[2])
	case "cholesky":
		factor = in.np("transpose", linalg("cholesky"))
	default:
		fail("the method must be \"svd\" or \"cholesky\"")
	}
	standard := in.drawn(s, random.Normal(8), dtype.Float64, append(in.sizeShape(args[2]), mean.shape()[0]), nil)
	return in.binary("+", in.binary("@", standard, factor), mean)
}

// hasNumPysVectors reports whether svd is sure to give NumPy's vectors for a square matrix with some singular values.
// Where two of those are equal, rounding chooses among the vectors. And NumPy takes another method for a large matrix, which gives other signs.
func (in *interpreter) hasNumPysVectors(a *array, values []float64) bool {
	const mostDirect, apart = 25, 1e-9
	repeats := false
	for i := 1; i < len(values); i++ {
		repeats = repeats || values[i-1]-values[i] < apart*values[i-1] && values[i] > apart*values[0]
	}
	if in.truth(in.np("array_equal", a, in.np("diag", in.np("diag", a)))) {
		return len(values) <= mostDirect || !repeats || values[0] == values[len(values)-1]
	}
	return len(values) <= mostDirect && !repeats
}
