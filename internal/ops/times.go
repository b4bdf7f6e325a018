package ops

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
)

// Arithmetic on dates and durations, which are counts of a unit in an int64 whose least value is NaT.

// timeLoops gives the kind of each function's result for the kinds of its arguments: M is
// a date, m a duration, i an integer, f a float and b a boolean.
var timeLoops = map[string]string{
	"add": "Mm:M mM:M Mi:M iM:M mm:m mi:m im:m", "subtract": "MM:m Mm:M Mi:M mm:m mi:m im:m",
	"multiply": "mi:m im:m mf:m fm:m", "divide": "mm:f mi:m mf:m", "floor_divide": "mm:i mi:m mf:m", "remainder": "mm:m",
	"negative": "m:m", "positive": "m:m", "abs": "m:m", "isnan": "M:b m:b", "isfinite": "M:b m:b",
	"minimum": "MM:M mm:m", "maximum": "MM:M mm:m", "fmin": "MM:M mm:m", "fmax": "MM:M mm:m",
}

const timeComparisons = "MM:b mm:b mi:b im:b"

// ApplyToTimes is Apply for arrays of which one at least holds dates or durations.
func ApplyToTimes(f *expr.Function, arrays ...graph.Array) (graph.Array, error) {
	loops, kinds := timeLoops[f.Name], ""
	if f.IsComparison() {
		loops = timeComparisons
	}
	var types []dtype.DType
	for _, a := range arrays {
		t := a.DType()
		types = append(types, t)
		if dtype.SameKind(t, dtype.Int64) {
			t = dtype.Int64
		}
		kinds += string(t.Kind)
	}
	_, rest, found := strings.Cut(" "+loops, " "+kinds+":")
	unit, common := commonUnit(types)
	if !found || !common {
		return nil, fmt.Errorf("%s is not defined for %s", f.Name, strings.Trim(fmt.Sprint(types), "[]"))
	}
	if _, err := JointShape(arrays...); err != nil {
		return nil, err
	}
	counts := make([]graph.Array, len(arrays))
	for i, a := range arrays {
		to := dtype.Int64
		if kinds[i] == 'f' {
			to = dtype.Float64
		}
		var err error
		if a.DType().IsTime() {
			a, err = AsType(a, dtype.DType{Kind: a.DType().Kind, Size: 8, Unit: unit})
		}
		if err == nil {
			counts[i], err = AsType(a, to)
		}
		if err != nil {
			return nil, err
		}
	}
	kind := dtype.Kind(rest[0])
	result := Elementwise(func(x []expr.Value) expr.Value { return expr.Real(onCounts(f, kinds, kind, x)) }, counts...)
	if t := (dtype.DType{Kind: kind, Size: 8, Unit: unit}); t.IsTime() {
		return retype(result, t), nil
	}
	return result, nil
}

// commonUnit returns the unit in which the dates and durations among some types meet.
func commonUnit(types []dtype.DType) (unit string, ok bool) {
	times := slices.DeleteFunc(slices.Clone(types), func(t dtype.DType) bool { return !t.IsTime() })
	for i := range times {
		times[i].Kind = dtype.KindDate // a duration of months that meets days fails when it is cast
	}
	common, ok := dtype.Promote(times...)
	return common.Unit, ok
}

// onCounts applies a function to counts of one unit, given the kinds of its arguments and of its result.
func onCounts(f *expr.Function, kinds string, result dtype.Kind, args []expr.Value) *expr.Term {
	notATime, missing := expr.Bits(expr.I64, 1<<63), expr.Bits(expr.Bool, 0)
	for i, v := range args {
		if kinds[i] != 'f' {
			missing = missing.Or(v.Re.Eq(notATime))
		}
	}
	x, y := args[0], args[len(args)-1]
	switch {
	case f.Name == "isnan":
		return missing
	case f.Name == "isfinite":
		return missing.Not()
	case f.Name == "not_equal":
		return missing.Or(f.On(x, y).Re)
	case f.IsComparison():
		return missing.Not().And(f.On(x, y).Re)
	case f.Name == "fmin" || f.Name == "fmax":
		return x.Re.Eq(notATime).Choose(y.Re, y.Re.Eq(notATime).Choose(x.Re, f.On(x, y).Re))
	case result == dtype.KindFloat:
		quotient := f.On(x, y).Re
		return missing.Choose(quotient.Like(dtype.NaN), quotient)
	case result == dtype.KindInt:
		return missing.Choose(notATime.Like(0), f.On(x, y).Re)
	case f.Name == "multiply" || !strings.Contains(f.Name, "divide") && f.Name != "remainder":
		return missing.Choose(notATime, f.On(args...).Re.Cast(expr.I64)) // a float that does not fit gives NaT too
	}
	var value *expr.Term
	switch {
	case f.Name == "remainder":
		value = f.On(x, y).Re
	case kinds[1] == 'f':
		value = expr.Call("divide", x, y).Re.Cast(expr.I64)
	default: // NumPy truncates, even for //
		value = x.Re.Sub(expr.Call("fmod", x, y).Re).Do(expr.FloorDivide, y.Re)
	}
	return missing.Or(y.Re.Eq(y.Re.Like(0))).Choose(notATime, value)
}

// ReduceTimes is a reduction of dates or durations, by the name of its function: min, max, argmin, argmax, sum or mean.
func ReduceTimes(name string, a graph.Array, axes []int) (graph.Array, error) {
	t := a.DType().Native()
	counts := graph.Share(retype(Native(a), dtype.Int64))
	// Taking one away wraps NaT round to the greatest count, so that it wins a maximum as it does a minimum.
	wrapped := call("subtract", counts, graph.Int(1))
	switch name {
	case "argmin":
		return ArgExtreme("minimum", counts, axes)
	case "argmax":
		return ArgExtreme("maximum", wrapped, axes)
	case "min", "max":
		shift := map[string]int{"max": 1}[name]
		best, err := Extreme(name+"imum", call("subtract", counts, graph.Int(shift)), axes)
		if err != nil {
			return nil, err
		}
		return retype(call("add", best, graph.Int(shift)), t), nil
	}
	if t.Kind != dtype.KindDuration || name != "sum" && name != "mean" {
		return nil, fmt.Errorf("it is not defined for %v", t)
	}
	notATime := graph.Int(dtype.NaT)
	sum := retype(where(Any(call("equal", counts, notATime), axes), notATime, Sum(counts, axes, dtype.Int64)), t)
	if name == "sum" {
		return sum, nil
	}
	return ApplyToTimes(expr.Named("divide"), sum, graph.Int(length(a, axes)))
}
