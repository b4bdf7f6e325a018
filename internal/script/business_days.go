package script

import (
	"slices"
	"strings"

	"gpuarr/internal/dtype"
)

// NumPy's business days, for a week from Monday to Friday.

func businessDayFunctions() []entry {
	return []entry{
		{"is_busday", "dates * holidays?", 0, func(in *interpreter, a []Value) Value {
			day := in.dayNumbers(a[0])
			return in.binary("!=", in.businessDaysBefore(day, a[1]), in.businessDaysBefore(in.binary("+", day, 1), a[1]))
		}},
		{"busday_count", "begindates enddates * holidays?", 0, func(in *interpreter, a []Value) Value {
			begin, end := in.dayNumbers(a[0]), in.dayNumbers(a[1])
			backwards := in.binary(">", begin, end) // then too the first day counts, and the last does not
			return in.binary("-", in.businessDaysBefore(in.binary("+", end, backwards), a[2]), in.businessDaysBefore(in.binary("+", begin, backwards), a[2]))
		}},
		{"busday_offset", "dates offsets roll='raise'", 0, businessDayOffset},
	}
}

// firstMonday is the day that they are counted from, 29 December 1969.
const firstMonday = -3

// dayNumbers returns the days from that to some dates.
func (in *interpreter) dayNumbers(v Value) Value {
	dates := in.keep(in.np("asarray", v, "M8[D]"))
	if in.anyOf(in.np("isnat", dates)) {
		fail("NaT is not supported among business days")
	}
	return in.keep(in.binary("-", in.np("astype", dates, dtype.Int64), firstMonday))
}

// businessDaysBefore counts them from firstMonday up to each of some days.
func (in *interpreter) businessDaysBefore(day, holidays Value) Value {
	count := in.binary("+", in.binary("*", in.binary("//", day, 7), 5), in.np("minimum", in.binary("%", day, 7), 5))
	if isNone(holidays) {
		return count
	}
	in.hold(tuple{day, count})
	off := in.npArray("unique", in.dayNumbers(holidays))
	return in.binary("-", count, in.np("searchsorted", in.index(off, in.binary("<", in.binary("%", off, 7), 5)), day))
}

func businessDayOffset(in *interpreter, a []Value) Value {
	day, roll := in.dayNumbers(a[0]), text(a[2])
	switch {
	case !slices.Contains(strings.Fields("raise forward following backward preceding"), roll):
		fail("the roll %.30q is unknown, or not supported", roll)
	case !isInteger(in.array(a[1]).dtype()):
		raise(typeError, "the offsets must be integers")
	case roll == "raise" && !in.allOf(in.np("is_busday", a[0])):
		raise(valueError, "Non-business day date in busday_offset")
	}
	count := in.businessDaysBefore(day, none{})
	if roll == "backward" || roll == "preceding" {
		count = in.binary("-", count, in.binary(">", in.binary("%", day, 7), 4))
	}
	count = in.binary("+", count, in.castTo(a[1], dtype.Int64))
	day = in.binary("+", in.binary("*", in.binary("//", count, 5), 7), in.binary("%", count, 5))
	return in.np("astype", in.binary("+", day, firstMonday), "M8[D]")
}
