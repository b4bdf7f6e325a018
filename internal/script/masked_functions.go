package script

import (
	"math"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
)

// The functions of np.ma, and the reductions of a masked array.

func maskedArrayFunctions() []entry {
	of := func(name, params string, body func(in *interpreter, m *maskedArray, a []Value) Value) entry {
		return entry{"ma." + name, params, 0, func(in *interpreter, a []Value) Value { return body(in, in.asMasked(a[0]), a[1:]) }}
	}
	all := []entry{
		constant("ma.masked", maskedElement{}),
		{"ma.array", "data * mask~ dtype? copy=False fill_value?", 0, newMaskedArray},
		{"ma.masked_array", "data mask~ dtype? copy=False * fill_value?", 0, newMaskedArray},
		{"ma.MaskedArray", "data mask~ dtype? copy=False * fill_value?", 0, newMaskedArray},
		{"ma.masked_where", "condition a", 0, func(in *interpreter, a []Value) Value { return in.asMasked(a[1]).hiding(in, a[0]) }},
		of("masked_invalid", "a", func(in *interpreter, m *maskedArray, _ []Value) Value {
			result := m.hiding(in, in.unary("~", in.np("isfinite", m.data)))
			result.mask = result.fullMask(in)
			return result
		}),
		of("masked_inside", "x v1 v2", func(in *interpreter, m *maskedArray, a []Value) Value {
			return m.hiding(in, in.binary("&", in.binary(">=", m.data, in.python("min", a...)), in.binary("<=", m.data, in.python("max", a...))))
		}),
		of("masked_outside", "x v1 v2", func(in *interpreter, m *maskedArray, a []Value) Value {
			return m.hiding(in, in.binary("|", in.binary("<", m.data, in.python("min", a...)), in.binary(">", m.data, in.python("max", a...))))
		}),
		of("masked_values", "x value", func(in *interpreter, m *maskedArray, a []Value) Value {
			test := map[bool]string{true: "isclose", false: "equal"}[m.data.dtype().Kind == dtype.KindFloat]
			result := in.asMasked(m.filled(in, a[0])).hiding(in, in.np(test, m.filled(in, a[0]), a[0]))
			result.fill = a[0]
			return result
		}),
		of("filled", "a fill_value?", func(in *interpreter, m *maskedArray, a []Value) Value { return m.filled(in, a[0]) }),
		of("getdata", "a", func(in *interpreter, m *maskedArray, _ []Value) Value { return m.plain(in) }),
		of("getmask", "a", func(in *interpreter, m *maskedArray, _ []Value) Value { return m.attribute(in, "mask") }),
		of("getmaskarray", "arr", func(in *interpreter, m *maskedArray, _ []Value) Value { return m.fullMask(in) }),
		of("compressed", "x", func(in *interpreter, m *maskedArray, _ []Value) Value {
			if m.mask == nil {
				return in.np("ravel", m.data)
			}
			return in.index(m.data, in.unary("~", m.mask))
		}),
		of("count_masked", "arr axis?", func(in *interpreter, m *maskedArray, a []Value) Value { return in.np("sum", m.fullMask(in), a[0]) }),
		of("count", "a axis?", func(in *interpreter, m *maskedArray, a []Value) Value {
			if m.mask == nil && isNone(a[0]) {
				return m.data.form.Size
			}
			return in.np("sum", in.unary("~", m.fullMask(in)), a[0])
		}),
		of("median", "a axis?", func(in *interpreter, m *maskedArray, a []Value) Value {
			if in.anyOf(in.np("isnan", m.filled(in, 0))) {
				fail("NaN that is not masked is not supported")
			}
			values := in.np("where", m.fullMask(in), dtype.NaN, in.inexact(m.data))
			return in.asMasked(m.data).derived(in, in.np("nanmedian", values, a[0]), m.emptyAlong(in, a[0], false))
		}),
		of("average", "a axis? weights?", maskedAverage),
		{"ma.is_masked", "x", 0, func(in *interpreter, a []Value) Value {
			m, isMasked := a[0].(*maskedArray)
			return isMasked && m.hidesAny(in) || a[0] == Value(maskedElement{})
		}},
	}
	for name := range strings.FieldsSeq("equal not_equal less less_equal greater greater_equal") {
		all = append(all, of("masked_"+name, "x value", func(in *interpreter, m *maskedArray, a []Value) Value {
			result := m.hiding(in, in.np(name, m.data, a[0]))
			if name == "equal" {
				result.fill = a[0]
			}
			return result
		}))
	}
	for name := range strings.FieldsSeq("sum mean var std min max argmin argmax") {
		all = append(all, of(name, "a *args **kwargs", func(in *interpreter, m *maskedArray, a []Value) Value {
			return in.callValue(in.attribute(m, name), slices.Concat(a[0].(tuple), a[1].(tuple))...)
		}))
	}
	return all
}

func newMaskedArray(in *interpreter, a []Value) Value {
	if _, isMasked := a[0].(*maskedArray); isMasked {
		failWithHint("use np.ma.masked_where", "masking a masked array again is not supported")
	}
	m := in.asMasked(in.asArray(a[0], a[2])).withAxes()
	m.fill = a[4]
	if !isAbsent(a[1]) {
		given := in.npArray("asarray", a[1], dtype.Bool)
		if given.form.Size == 1 {
			given = in.npArray("full", []int(m.data.shape()), in.truth(given))
		}
		m.mask = in.reshaped(given, m.data.shape())
	}
	if in.truth(a[3]) {
		return m.rearranged(in, func(a *array) Value { return in.copied(a) })
	}
	return m
}

// hiding returns a copy that is also masked where a condition holds, or is itself masked. A mask that hides nothing is dropped.
func (m *maskedArray) hiding(in *interpreter, condition Value) *maskedArray {
	if c, isMasked := condition.(*maskedArray); isMasked {
		condition = c.filled(in, true)
	}
	hidden := in.npArray("asarray", condition, dtype.Bool)
	if len(hidden.shape()) > 0 && !slices.Equal(hidden.shape(), m.data.shape()) {
		raise(indexError, "Inconsistent shape between the condition and the input (got %v and %v)", hidden.shape(), m.data.shape())
	}
	mask, _ := in.shrunk(in.np("logical_or", hidden, m.fullMask(in))).(*array)
	return noted(in, &maskedArray{in.copied(m.data), mask, m.fill, m.computed}).withAxes()
}

// maskedAverage leaves out the weights of the masked elements. There is one for each element, or for each place along the axis.
func maskedAverage(in *interpreter, m *maskedArray, a []Value) Value {
	axis, shape := a[0], m.data.shape()
	reduce := func(name string, v Value) Value { return in.callValue(tables().numpy[name], v, axis) }
	if isNone(a[1]) {
		return reduce("mean", m)
	}
	weights := in.array(a[1])
	if !slices.Equal(weights.shape(), shape) {
		at := in.axis(axis, shape)
		weights = in.reshaped(weights, graph.Resized(unitAxes(len(shape)), at, shape[at]))
	}
	if m.data.dtype() == dtype.Float32 && weights.dtype() == dtype.Float32 {
		fail("an average in float32 is not supported")
	}
	shown := m.derived(in, in.np("broadcast_to", in.widened(weights), []int(shape)), m.maskOrFalse())
	return in.binary("/", reduce("sum", in.binary("*", m, shown)), reduce("sum", shown))
}

// emptyAlong returns where a reduction has only masked elements.
func (m *maskedArray) emptyAlong(in *interpreter, axis, keepdims Value) Value {
	if m.mask == nil {
		return false
	}
	return in.np("all", m.mask, axis, keyword{"keepdims", keepdims})
}

// reduced is a reduction or a running sum, in which the masked elements are given values that change nothing.
func (m *maskedArray) reduced(in *interpreter, c numpyCall) Value {
	axis, keepdims, t := c.args[1], c.argument("keepdims"), m.data.dtype()
	with := func(neutral Value) Value { return c.on(in, func(wrapper) Value { return m.filled(in, neutral) }) }
	least, most := Value(math.Inf(-1)), Value(math.Inf(1))
	if isInteger(t) {
		least, most = integerInfo(t).attribute(in, "min"), integerInfo(t).attribute(in, "max")
	} else if t == dtype.Bool {
		least, most = false, true
	}
	var result Value
	mask := in.keep(m.emptyAlong(in, axis, keepdims))
	switch c.name {
	case "argmin":
		return with(most)
	case "argmax":
		return with(least)
	case "cumsum":
		if mask = m.maskOrFalse(); mask != false && isNone(axis) {
			mask = in.np("ravel", mask)
		}
		result = with(0)
	case "mean", "var", "std":
		if (c.name != "mean" || m.mask == nil) && !in.allOf(in.np("isfinite", m.filled(in, 0))) {
			fail("NaN or infinity that is not masked is not supported")
		}
		if m.mask == nil {
			result = with(0)
		} else {
			result, mask = m.moment(in, c.name, axis, keepdims, orElse(c.argument("ddof"), 0))
		}
		switch c.name {
		case "var":
			mask = in.shrunk(mask)
		case "std":
			mask = in.np("asarray", mask)
		}
	default:
		result = with(map[string]Value{"sum": 0, "any": 0, "prod": 1, "all": 1, "min": most, "max": least}[c.name])
	}
	source := *m
	if !isNone(m.fill) && c.isAny("mean var std") {
		source.fill = nil
	} else {
		source.fill = none{}
	}
	return source.derived(in, result, mask)
}

// moment is mean, var or std, in float64. It also returns where that is masked.
func (m *maskedArray) moment(in *interpreter, name string, axis, keepdims, ddof Value) (result, mask Value) {
	shown := in.unary("~", m.mask)
	count := in.np("sum", shown, axis, keyword{"keepdims", keepdims})
	options := []Value{in.widened(m.data), axis, keyword{"keepdims", keepdims}, keyword{"where", shown}}
	if name != "mean" {
		options = append(options, keyword{"ddof", ddof})
	}
	result, mask = in.keep(in.np(name, options...)), in.binary("<=", count, ddof)
	if len(in.array(result).shape()) > 0 { // whose division masks what is not finite
		mask = in.binary("|", mask, in.outsideDomain("**", nil, result))
	}
	return result, mask
}
