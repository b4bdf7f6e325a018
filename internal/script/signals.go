package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/fourier"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/linalg"
	"gpuarr/internal/ops"
)

func signalFunctions() []entry {
	all := []entry{
		withOut(entry{"fft.hfft", "a n? axis=-1 norm? out?", 0, func(in *interpreter, a []Value) Value {
			return in.np("fft.irfft", in.conjugated(a[0]), a[1], a[2], oppositeNorm(a[3]))
		}}),
		withOut(entry{"fft.ihfft", "a n? axis=-1 norm? out?", 0, func(in *interpreter, a []Value) Value {
			return in.conjugated(in.np("fft.rfft", a[0], a[1], a[2], oppositeNorm(a[3])))
		}}),
		{"fft.fftfreq", "n d=1.0", 0, func(in *interpreter, a []Value) Value {
			n := in.transformLength(a[0])
			return in.frequencies(graph.Splice(0, graph.Count((n+1)/2), call("subtract", graph.Count(n/2), graph.Int(n/2))), n, a[1])
		}},
		{"fft.rfftfreq", "n d=1.0", 0, func(in *interpreter, a []Value) Value {
			n := in.transformLength(a[0])
			return in.frequencies(graph.Count(n/2+1), n, a[1])
		}},
		{"fft.fftshift", "x axes?", 0, func(in *interpreter, a []Value) Value { return in.shiftSpectrum(a[0], a[1], 1) }},
		{"fft.ifftshift", "x axes?", 0, func(in *interpreter, a []Value) Value { return in.shiftSpectrum(a[0], a[1], -1) }},
		{"convolve", "a v mode='full'", 0, func(in *interpreter, a []Value) Value { return in.correlate(a, true) }},
		{"correlate", "a v mode='valid'", 0, func(in *interpreter, a []Value) Value { return in.correlate(a, false) }},
		{"lib.stride_tricks.sliding_window_view", "x window_shape axis? * writeable=False", 0, slidingWindowView},
	}
	for i, name := range []string{"fft.fft", "fft.ifft", "fft.rfft", "fft.irfft"} {
		kind := fourier.Kind{Inverse: i%2 == 1, Real: i >= 2}
		all = append(all,
			withOut(entry{name, "a n? axis=-1 norm? out?", 0, func(in *interpreter, a []Value) Value {
				return in.transform(kind, a[0], []Value{a[1]}, []Value{a[2]}, a[3])
			}}),
			withOut(entry{name + "2", "a s? axes~ norm? out?", 0, func(in *interpreter, a []Value) Value {
				if isAbsent(a[2]) {
					a[2] = tuple{-2, -1}
				}
				return in.transformAxes(kind, a)
			}}),
			withOut(entry{name + "n", "a s? axes? norm? out?", 0, func(in *interpreter, a []Value) Value { return in.transformAxes(kind, a) }}))
	}
	return all
}

func oppositeNorm(norm Value) Value {
	switch norm {
	case none{}, "backward":
		return "forward"
	case "forward":
		return "backward"
	}
	return norm
}

// transformAxes takes the arguments of fftn.
func (in *interpreter) transformAxes(kind fourier.Kind, a []Value) Value {
	x := in.array(a[0])
	var lengths, axes []Value
	count := len(x.shape())
	if !isNone(a[1]) {
		lengths = slices.Clone(in.items(a[1]))
		count = len(lengths)
	}
	if isNone(a[2]) {
		for axis := -count; axis < 0; axis++ {
			axes = append(axes, axis)
		}
	} else {
		axes = in.items(a[2])
	}
	if isNone(a[1]) {
		lengths = slices.Repeat([]Value{none{}}, len(axes))
	}
	if len(lengths) != len(axes) {
		raise(valueError, "s has %d lengths, but there are %d axes", len(lengths), len(axes))
	}
	for i, n := range lengths {
		if !isNone(n) && in.int(n) == -1 {
			lengths[i] = x.shape()[in.axis(axes[i], x.shape())]
		}
	}
	return in.transform(kind, x, lengths, axes, a[3])
}

// transform goes along several axes, of which only the last is that of a Real signal. A length may be None.
func (in *interpreter) transform(kind fourier.Kind, v Value, lengths, axes []Value, norm Value) Value {
	x, order := numericArray(v), ops.AllAxes(make(layout.Shape, len(axes)))
	if x == nil || len(axes) == 0 {
		x = in.newArray(in.numeric(v))
	}
	if isNone(norm) {
		norm = "backward"
	}
	if !kind.Real || !kind.Inverse {
		slices.Reverse(order)
	}
	for _, i := range order {
		step, axis := fourier.Kind{Inverse: kind.Inverse, Real: kind.Real && i == len(axes)-1}, in.axis(axes[i], x.shape())
		n := x.shape()[axis]
		if step.Real && step.Inverse {
			n = 2 * (n - 1)
		}
		n = in.intOr(lengths[i], n)
		if result := in.transformAtOnce(x, step, n, axis, in.str(norm)); result != nil {
			x = result
		} else {
			x = in.newArray(valid(fourier.Transform(in.content(x), step, n, axis, in.str(norm))))
		}
	}
	return x
}

func (in *interpreter) transformLength(v Value) int {
	n := in.int(v)
	if n < 1 {
		raise(valueError, "n must be positive, not %d", n)
	}
	check(layout.Shape{n}.Check(dtype.Float64.Size))
	return n
}

// frequencies scales the numbers of some terms of a transform of n samples that are some spacing apart.
func (in *interpreter) frequencies(terms graph.Array, n int, spacing Value) Value {
	return in.binary("*", in.newArray(terms), in.binary("/", 1.0, in.binary("*", n, spacing)))
}

// shiftSpectrum rolls some axes by half their lengths, in one direction.
func (in *interpreter) shiftSpectrum(v, axes Value, direction int) Value {
	x := in.content(v)
	for _, axis := range in.axes(axes, x.Shape()) {
		x = ops.Roll(x, direction*(x.Shape()[axis]/2), axis)
	}
	return in.newArray(x)
}

func (in *interpreter) correlate(args []Value, reversed bool) Value {
	var signals [2]graph.Array
	for i := range signals {
		signal := in.numeric(args[i])
		if shape := signal.Shape(); len(shape) > 1 || shape.Size() == 0 {
			raise(valueError, "it takes arrays of one axis that are not empty, not shape %v", shape)
		}
		signals[i] = ops.Ravel(signal)
	}
	isFinite := func(a graph.Array) bool { return in.allOf(in.np("isfinite", in.newArray(a))) }
	return in.newArray(valid(linalg.Correlate(signals[0], signals[1], in.str(args[2]), reversed, isFinite)))
}

func slidingWindowView(in *interpreter, a []Value) Value {
	if in.truth(a[3]) {
		fail("windows that can be written are not supported")
	}
	x := in.array(a[0])
	axes := ops.AllAxes(x.shape())
	if !isNone(a[2]) {
		axes = in.ints(a[2])
	}
	for i, axis := range axes {
		axes[i] = in.axis(axis, x.shape()) // one may be given twice
	}
	windows := in.newArray(valid(linalg.Windows(x.content(), in.ints(a[1]), axes)))
	windows.readOnly = true
	return windows
}
