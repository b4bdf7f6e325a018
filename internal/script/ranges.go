package script

import (
	"cmp"
	"math"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Evenly spaced numbers, and the windows that are functions of them.

func rangeFunctions() []entry {
	// A window is a function of the odd or even numbers from 1-M to M-1, over M-1.
	window := func(name string, f func(in *interpreter, n Value, last float64) Value) entry {
		return entry{name, "M", 0, func(in *interpreter, a []Value) Value {
			m := in.float(a[0])
			if m <= 1 {
				return in.np("ones", max(int(m), 0))
			}
			return f(in, in.np("arange", 1-m, m, 2), m-1)
		}}
	}
	cosines := func(weights ...float64) func(in *interpreter, n Value, last float64) Value {
		return func(in *interpreter, n Value, last float64) Value {
			sum := Value(weights[0])
			for i, weight := range weights[1:] {
				angle := in.binary("/", in.binary("*", float64(i+1)*math.Pi, n), last)
				sum = in.binary("+", sum, in.binary("*", weight, in.np("cos", angle)))
			}
			return sum
		}
	}
	return []entry{
		{"arange", "start? stop? step? dtype?", 0, func(in *interpreter, a []Value) Value {
			t := in.dtype(a[3], dtype.DType{})
			if t.IsTime() || in.anyTime(a[:3]) {
				return in.timeRange(a[0], a[1], a[2], t)
			}
			return in.newArray(in.arange(a[0], a[1], a[2], t))
		}},
		{"linspace", "start stop num=50 endpoint=True retstep=False dtype? axis=0", 0, linspace},
		{"logspace", "start stop num=50 endpoint=True base=10.0 dtype? axis=0", 0, func(in *interpreter, a []Value) Value {
			if len(in.array(a[4]).shape()) > 0 {
				fail("the base must be a single number")
			}
			powers := in.np("power", a[4], in.np("linspace", a[0], a[1], a[2], a[3], keyword{"axis", a[6]}))
			return in.asArray(powers, a[5])
		}},
		{"geomspace", "start stop num=50 endpoint=True dtype? axis=0", 0, geomspace},
		window("hanning", cosines(0.5, 0.5)),
		window("hamming", cosines(0.54, 0.46)),
		window("blackman", cosines(0.42, 0.5, 0.08)),
		{"kaiser", "M beta", 0, func(in *interpreter, a []Value) Value {
			m, beta := in.float(a[0]), in.float(a[1])
			if m <= 1 {
				return in.np("ones", max(int(m), 0))
			}
			shares := in.binary("/", in.np("arange", 1-m, m, 2), m-1)
			heights := in.np("sqrt", in.binary("-", 1, in.np("square", shares)))
			return in.binary("/", in.np("i0", in.binary("*", beta, heights)), besselI0(beta))
		}},
		{"i0", "x", 0, func(in *interpreter, a []Value) Value {
			x := in.array(a[0])
			if x.form.Type.IsComplex() {
				raise(typeError, "i0 not supported for complex values")
			}
			t := dtype.Float64
			if x.dtype().Kind == dtype.KindFloat {
				t = x.dtype()
			}
			values := mapped(in.elements(x), func(v Value) Value { return besselI0(in.float(v)) })
			return in.reshaped(in.npArray("array", values, t), x.shape())
		}},
		window("bartlett", func(in *interpreter, n Value, last float64) Value {
			return in.binary("-", 1, in.binary("/", in.np("abs", n), last))
		}),
	}
}

// besselI0 sums the power series, whose terms are all positive.
func besselI0(x float64) float64 {
	sum, term := 1.0, 1.0
	for k := 2.0; term > sum*0x1p-54; k += 2 {
		term *= (x / k) * (x / k)
		sum += term
	}
	return sum
}

func (in *interpreter) arange(start, stop, step Value, t dtype.DType) graph.Array {
	if isNone(stop) {
		start, stop = none{}, start
	}
	if isNone(stop) {
		fail("missing stop")
	}
	args, whole := []Value{start, stop, step}, true
	for i := range args {
		if isNone(args[i]) {
			args[i] = integer(i / 2)
		}
		in.float(args[i])
		whole = whole && expr.Promote(in.array(args[i]).dtype().Native(), dtype.Int64) == dtype.Int64
	}
	t = cmp.Or(t, map[bool]dtype.DType{true: dtype.Int64, false: dtype.Float64}[whole])
	if !t.IsNumeric() {
		fail("there is no range of %v", t)
	}
	if !in.truth(args[2]) {
		fail("the step cannot be zero")
	}
	gap := in.binary("-", args[1], args[0])
	steps := in.float(in.binary("/", gap, args[2]))
	if !(math.Abs(steps) < layout.MaxBytes) {
		fail("the range has no reasonable length")
	}
	count := max(int(math.Ceil(steps)), 0)
	if steps == 0 && !math.Signbit(steps) && in.truth(gap) { // the quotient underflowed
		count = 1
	}
	if count == 0 {
		return graph.Dense(nil, t, layout.Shape{0})
	}
	first := number(in.plain(args[0]), t.Native())
	second := first
	if count > 1 {
		second = number(in.plain(in.binary("+", args[0], args[2])), t.Native())
	}
	return must(ops.AsType(must(ops.Progression(first, second, count)), t))
}

func linspace(in *interpreter, args []Value) Value {
	ends, count, endpoint := in.promoted(args[0], args[1], 0.0), in.int(args[2]), in.truth(args[3])
	if count < 0 {
		raise(valueError, "Number of samples, %d, must be non-negative.", count)
	}
	a, step, err := ops.Linspace(ends[0], ends[1], count, endpoint)
	check(err)
	t := in.dtype(args[5], a.DType())
	if isInteger(t) {
		a = call("floor", a)
	}
	result := in.np("moveaxis", in.newArray(must(ops.AsType(a, t))), 0, args[6])
	switch {
	case !in.truth(args[4]):
		return result
	case count == 0 || count == 1 && endpoint:
		return tuple{result, dtype.NaN}
	}
	return tuple{result, in.result(step)}
}

func geomspace(in *interpreter, args []Value) Value {
	count, endpoint := in.int(args[2]), in.truth(args[3])
	t := in.resultType([]Value{in.array(args[0]), in.array(args[1]), 0.0, in.dtype(args[4], dtype.Float64)})
	ends := in.np("broadcast_arrays", in.asArray(args[0], t), in.asArray(args[1], t)).(tuple)
	if in.anyOf(in.binary("==", in.np("stack", ends), 0)) {
		raise(valueError, "Geometric sequence cannot include zero")
	}
	sign := in.np("sign", ends[0])
	ends = mapped(ends, func(end Value) Value { return in.binary("/", end, sign) })
	result := in.np("logspace", in.np("log10", ends[0]), in.np("log10", ends[1]), count, endpoint)
	// The ends are the given ones, which a logarithm and a power may have missed.
	if count > 0 {
		in.setItem(result, 0, ends[0])
	}
	if count > 1 && endpoint {
		in.setItem(result, -1, ends[1])
	}
	return in.asArray(in.np("moveaxis", in.binary("*", result, sign), 0, args[5]), args[4])
}
