package pretty

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gpuarr/internal/dtype"
	"gpuarr/internal/literal"
)

// Scalar is str(x) of one element. For float64 and complex128 that is also Python's repr.
func Scalar(t dtype.DType, element []byte) string {
	switch t.Kind {
	case dtype.KindBool:
		return literal.Repr(element[0] != 0)
	case dtype.KindInt:
		return strconv.FormatInt(t.Int(element), 10)
	case dtype.KindUint:
		return strconv.FormatUint(t.Uint(element), 10)
	case dtype.KindFloat:
		return newNumber(t, element).scalar(".0")
	case dtype.KindComplex:
		return complexScalar(t.Component(), element)
	case dtype.KindBytes:
		return literal.Repr(bytes.TrimRight(element, "\x00"))
	case dtype.KindUnicode:
		return t.Text(element)
	case dtype.KindDate, dtype.KindDuration:
		return timeScalar(t, t.Int(element))
	}
	if t.IsRecord() {
		return style{Options: Default(), plainFloats: true, alone: true}.formatter(t, [][]byte{element})(element)
	}
	if _, ok := t.Minifloat(); ok {
		v := t.Float(element)
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return number{value: v}.special("")
		}
		return strconv.FormatFloat(v, 'g', 6, 64)
	}
	var text strings.Builder
	for _, b := range element {
		fmt.Fprintf(&text, `\x%02X`, b)
	}
	return "b'" + text.String() + "'"
}

// scalar prints the shortest digits that tell x from its neighbours; point ends a whole number.
func (x number) scalar(point string) string {
	if text := x.special(""); text != "" {
		return text
	}
	d := x.shortest()
	if size := math.Abs(x.value); !x.isZero() && (size < 1e-4 || size >= exactBelow(x.of, 1e16)) {
		whole, fraction, exponent := d.scientific()
		if fraction != "" {
			fraction = "." + fraction
		}
		return x.sign("") + whole + fraction + exponentText(exponent, 2)
	}
	whole, fraction := d.positional()
	if fraction != "" {
		point = "." + fraction
	}
	return x.sign("") + whole + point
}

func complexScalar(half dtype.DType, element []byte) string {
	re, im := newNumber(half, element[:half.Size]), newNumber(half, element[half.Size:])
	imaginary := im.scalar("") + "j"
	if re.isZero() && !math.Signbit(re.value) {
		return imaginary
	}
	if imaginary[0] != '-' {
		imaginary = "+" + imaginary
	}
	return "(" + re.scalar("") + imaginary + ")"
}

// unitNames matches dtype.TimeUnits.
var unitNames = []string{
	"years", "months", "weeks", "days", "hours", "minutes", "seconds",
	"milliseconds", "microseconds", "nanoseconds", "picoseconds", "femtoseconds", "attoseconds",
}

// timeScalar prints a date in ISO 8601, to the precision of its unit, or a duration with its unit's name.
func timeScalar(t dtype.DType, count int64) string {
	multiple, unit := t.TimeUnit()
	rank := slices.Index(dtype.TimeUnits, unit)
	switch {
	case count == dtype.NaT:
		return "NaT"
	case unit == "":
		return fmt.Sprintf("%d generic time units", count)
	case t.Kind == dtype.KindDuration:
		return fmt.Sprintf("%d %s", count*int64(multiple), unitNames[rank])
	}
	count *= int64(multiple)
	// take removes the finest part of count.
	take := func(per int64) int64 {
		part := count % per
		count /= per
		if part < 0 {
			count, part = count-1, part+per
		}
		return part
	}
	clock, second := "", slices.Index(dtype.TimeUnits, "s")
	for ; rank > second; rank-- {
		clock = fmt.Sprintf("%03d", take(1000)) + clock
	}
	if clock != "" {
		clock, unit = "."+clock, "s"
	}
	switch unit {
	case "Y":
		return fmt.Sprintf("%04d", 1970+count)
	case "M":
		month := take(12) + 1
		return fmt.Sprintf("%04d-%02d", 1970+count, month)
	case "W":
		count *= 7
	case "s":
		clock = fmt.Sprintf(":%02d", take(60)) + clock
		fallthrough
	case "m":
		clock = fmt.Sprintf(":%02d", take(60)) + clock
		fallthrough
	case "h":
		clock = fmt.Sprintf("T%02d", take(24)) + clock
	}
	// The calendar repeats every 400 years, which keeps any date within package time's range.
	const daysIn400Years = 146097
	year, month, day := time.Unix(take(daysIn400Years)*24*60*60, 0).UTC().Date()
	return fmt.Sprintf("%04d-%02d-%02d%s", int64(year)+400*count, month, day, clock)
}
