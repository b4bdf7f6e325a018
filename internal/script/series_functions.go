package script

import (
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/libm"
)

// The functions of np.polynomial, for real coefficients along one axis.

func seriesFunctions() (all []entry) {
	for _, f := range bases {
		for _, e := range f.functions() {
			e.name = "polynomial." + f.module + "." + f.prefix + e.name
			all = append(all, e)
		}
		for _, e := range f.constructors() {
			inModule := e
			e.name, inModule.name = "polynomial."+f.class+e.name, "polynomial."+f.module+"."+f.class+e.name
			all = append(all, e, inModule)
		}
	}
	return all
}

func (f *basis) functions() []entry {
	ofSeries := func(name, params string, body func(in *interpreter, p []float64, a []Value) []float64) entry {
		return entry{name, params, 0, func(in *interpreter, a []Value) Value { return in.floatArray(body(in, in.terms(a[0]), a[1:])) }}
	}
	all := []entry{
		{"val", "x c", 0, func(in *interpreter, a []Value) Value { return f.evaluate(in, in.terms(a[1]), a[0]) }},
		{"vander", "x deg", 0, func(in *interpreter, a []Value) Value { return f.vander(in, a[0], a[1]) }},
		{"fit", "x y deg * w?", 0, func(in *interpreter, a []Value) Value { return f.fit(in, a[0], a[1], a[2], a[3]) }},
		{"roots", "c", 0, func(in *interpreter, a []Value) Value { return f.roots(in, in.terms(a[0])) }},
		ofSeries("fromroots", "roots", func(_ *interpreter, roots []float64, _ []Value) []float64 { return f.withRoots(roots) }),
		ofSeries("der", "c m=1", func(in *interpreter, p []float64, a []Value) []float64 { return f.derivative(p, in.natural(a[0]), 1) }),
		ofSeries("int", "c", func(_ *interpreter, p []float64, _ []Value) []float64 { return f.integral(p, 1, 0, 0) }),
	}
	for name, op := range map[string]string{"add": "+", "sub": "-", "mul": "*"} {
		all = append(all, ofSeries(name, "c1 c2", func(in *interpreter, p []float64, a []Value) []float64 { return f.combine(op, p, in.terms(a[0])) }))
	}
	if f != powerBasis {
		all = append(all,
			entry{"gauss", "deg", 0, func(in *interpreter, a []Value) Value { return f.quadrature(in, checkTerms(in.int(a[0]))) }},
			ofSeries("2poly", "c", func(_ *interpreter, p []float64, _ []Value) []float64 {
				return powerBasis.product(f, p, 0, 1, []float64{1})
			}),
		)
	}
	return all
}

// terms returns the coefficients of a series.
func (in *interpreter) terms(v Value) []float64 {
	p := in.inexact(in.np("atleast_1d", v))
	if p.dtype() != dtype.Float64 || len(p.shape()) != 1 || checkTerms(p.form.Size) == 0 {
		fail("np.polynomial is supported for a row of integers or float64s, not for %s", describe(p))
	}
	return in.reals(p)
}

func (in *interpreter) floatArray(numbers []float64) *array {
	return in.npArray("array", mapped(numbers, func(x float64) Value { return x }), dtype.Float64)
}

// combine applies +, - or * to two series.
func (f *basis) combine(op string, p, q []float64) []float64 {
	if op == "*" {
		return f.product(f, p, 0, 1, q)
	}
	return trimmed(plusMultiple(p, map[string]float64{"+": 1, "-": -1}[op], q))
}

// line returns offset + scale x.
func (in *interpreter) line(offset, scale float64, x Value) Value {
	if scale != 1 {
		x = in.binary("*", scale, x)
	}
	if offset != 0 {
		x = in.binary("+", offset, x)
	}
	return x
}

// widened returns numbers as float64 or complex128.
func (in *interpreter) widened(v Value) Value {
	return in.binary("+", in.array(v), in.np("zeros", tuple{}))
}

// evaluate is Clenshaw's recurrence, which for powers is Horner's.
func (f *basis) evaluate(in *interpreter, p []float64, points Value) Value {
	x := in.widened(points)
	in.hold(x)
	later := Value(0.0)
	sum := in.binary("+", p[len(p)-1], in.binary("*", x, 0))
	for k := len(p) - 2; k >= 0; k-- {
		a, b, _ := f.recurrence(float64(k))
		_, _, c := f.recurrence(float64(k + 1))
		var rest Value = p[k]
		if c != 0 {
			rest = in.binary("-", rest, in.binary("*", later, c))
		}
		later, sum = sum, in.binary("+", rest, in.binary("*", sum, in.line(b, a, x)))
	}
	return sum
}

// vander returns the values of the polynomials up to some degree, along a last axis.
func (f *basis) vander(in *interpreter, points, degree Value) Value {
	x := in.inexact(in.np("atleast_1d", points))
	columns := &list{items: []Value{in.np("ones_like", x)}}
	in.hold(tuple{x, columns})
	for k := range checkTerms(in.natural(degree)) {
		a, b, c := f.recurrence(float64(k))
		next := in.binary("*", columns.items[k], in.line(b, a, x))
		if k > 0 && c != 0 {
			next = in.binary("-", next, in.binary("*", columns.items[k-1], c))
		}
		in.push(columns, next)
	}
	return in.np("moveaxis", in.np("stack", columns), 0, -1)
}

func (f *basis) fit(in *interpreter, x, y, degree, weights Value) Value {
	if hasAxes(degree) {
		fail("a list of degrees is not supported")
	}
	points, values := in.samples(x, y)
	fit, _, _ := in.fitColumns(f.vander(in, points, degree), values, weights, defaultCutoff([]int{points.form.Size, 1}, points.dtype()))
	return fit[0]
}

// roots returns them in order.
func (f *basis) roots(in *interpreter, p []float64) Value {
	p = trimmed(p)
	n := len(p) - 1
	matrix := in.floatArray(f.companion(p))
	if n < 2 {
		return matrix
	}
	matrix = in.reshaped(matrix, []int{n, n})
	if f != powerBasis { // which rounds less
		matrix = in.npArray("flip", matrix)
	}
	found := in.np("sort", in.np("linalg.eigvals", matrix))
	if f.prefix == "cheb" || f.prefix == "leg" || f.prefix == "herme" { // whose roots NumPy leaves complex
		return found
	}
	return in.realIfPossible(found)
}

// quadrature returns Gauss's points and weights. The points are the roots of P[n], each improved by a step of Newton's method.
func (f *basis) quadrature(in *interpreter, n int) Value {
	if n < 1 {
		raise(valueError, "deg must be a positive integer")
	}
	points, weights := make([]float64, n), make([]float64, n)
	if f.prefix == "cheb" {
		for i := range n {
			points[i], weights[i] = libm.Cos(math.Pi*float64(2*i+1)/float64(2*n)), math.Pi/float64(n)
		}
		return tuple{in.floatArray(points), in.floatArray(weights)}
	}
	matrix := in.floatArray(f.companion(append(make([]float64, n), 1)))
	for i, x := range in.reals(in.np("linalg.eigvalsh", in.reshaped(matrix, []int{n, n}))) {
		value, slope, _ := f.orthonormal(n, x)
		points[i] = x - value/slope
		_, _, squares := f.orthonormal(n, points[i])
		weights[i] = 1 / squares
	}
	if _, b, _ := f.recurrence(0); b == 0 { // the family is symmetric about zero
		for i, x := range slices.Clone(points) {
			points[n-1-i] = (points[n-1-i] - x) / 2
		}
		for i := range n / 2 {
			weights[n-1-i] = weights[i]
		}
	}
	total := libm.Sum(weights)
	return tuple{in.floatArray(points), in.binary("*", in.floatArray(weights), f.mass/total)}
}
