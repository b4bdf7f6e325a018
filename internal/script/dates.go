package script

import (
	"cmp"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// Dates and durations.

func dateFunctions() []entry {
	constructor := func(name, code string) entry {
		return entry{name, "value unit?", 0, func(in *interpreter, a []Value) Value {
			full := code
			if !isNone(a[1]) {
				full += "[" + text(a[1]) + "]"
			}
			if _, isFloat := a[0].(float64); isFloat || len(in.array(a[0]).shape()) > 0 {
				raise(valueError, "Could not convert %s to a NumPy %s", describe(a[0]), name)
			}
			t, err := dtype.Parse(full)
			checkAs(typeError, err)
			return in.result(in.convert(a[0], t))
		}}
	}
	return []entry{
		constructor("datetime64", "M8"),
		constructor("timedelta64", "m8"),
		{"isnat", "x", 0, func(in *interpreter, a []Value) Value {
			if !in.array(a[0]).dtype().IsTime() {
				raise(typeError, "ufunc 'isnat' is only defined for np.datetime64 and np.timedelta64.")
			}
			return in.np("isnan", a[0])
		}},
		{"datetime_data", "dtype", 0, func(in *interpreter, a []Value) Value {
			t := in.dtype(a[0], dtype.Float64)
			if !t.IsTime() {
				raise(typeError, "cannot get datetime metadata from non-datetime type")
			}
			multiple, unit := t.TimeUnit()
			return tuple{cmp.Or(unit, "generic"), multiple}
		}},
		{"datetime_as_string", "arr unit?", 0, func(in *interpreter, a []Value) Value {
			dates := in.content(a[0])
			if dates.DType().Kind != dtype.KindDate {
				raise(typeError, "input must have type NumPy datetime")
			}
			if !isNone(a[1]) {
				dates = must(ops.AsType(dates, must(dtype.Parse("M8["+text(a[1])+"]"))))
			}
			return in.result(must(ops.AsType(dates, dtype.DType{Kind: dtype.KindUnicode})))
		}},
	}
}

// anyTime reports whether any of some values is an array of dates or durations.
func (in *interpreter) anyTime(values []Value) bool {
	return slices.ContainsFunc(values, func(v Value) bool {
		a, ok := in.loaded(v).(*array)
		return ok && a.dtype().IsTime()
	})
}

// applyToTimes applies a function to arguments of which one at least is a date or a duration.
func (in *interpreter) applyToTimes(f *expr.Function, args []Value) *array {
	arrays := make([]graph.Array, len(args))
	for i, v := range args {
		if _, isText := v.(string); isText {
			failWithHint("write np.datetime64(...)", "%s is a string, not a date", describe(v))
		}
		arrays[i] = in.content(v)
	}
	return in.result(must(ops.ApplyToTimes(f, arrays...)), args...)
}

// timeRange is np.arange of dates or durations.
func (in *interpreter) timeRange(start, stop, step Value, t dtype.DType) Value {
	if isNone(stop) {
		start, stop = 0, start
	}
	step = orElse(step, 1)
	ends := tuple{start, stop}
	for i, v := range ends {
		if _, isText := v.(string); isText {
			ends[i] = in.np("datetime64", v)
		}
	}
	// The end may be given as a distance from the start.
	if in.array(ends[0]).dtype().Kind == dtype.KindDate && in.array(ends[1]).dtype().Kind != dtype.KindDate {
		ends[1] = in.binary("+", ends[0], ends[1])
	}
	if t.Unit == "" {
		gap := in.binary("+", in.binary("-", ends[1], ends[0]), step)
		t = in.array(in.binary("+", ends[0], gap)).dtype()
	}
	count := func(v Value, kind dtype.Kind) int {
		n := int(dtype.Int64.Int(in.read(broadcast(in.convert(v, dtype.DType{Kind: kind, Size: t.Size, Unit: t.Unit}), nil))[0]))
		if n == dtype.NaT {
			raise(valueError, "arange: cannot use NaT (not-a-time) datetime values")
		}
		return n
	}
	if !t.IsTime() {
		fail("there is no range of dates as %v", t)
	}
	first, last, by := count(ends[0], t.Kind), count(ends[1], t.Kind), count(step, dtype.KindDuration)
	if by == 0 {
		raise(valueError, "arange: step cannot be zero")
	}
	length := in.int(in.unary("-", in.binary("//", in.binary("-", first, last), by)))
	return in.newArray(must(ops.AsType(must(ops.Progression(graph.Int(first), graph.Int(first+by), max(length, 0))), t)))
}
