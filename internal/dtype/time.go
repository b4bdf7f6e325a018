package dtype

import (
	"slices"
	"strconv"
	"strings"
)

// TimeUnits are the units of dates and durations, from the coarsest.
var TimeUnits = []string{"Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"}

// TimeUnit returns what a date or duration counts: 5 and "ms" for "[5ms]". The generic unit is 1 and "".
func (t DType) TimeUnit() (multiple int, unit string) {
	inner := strings.Trim(t.Unit, "[]")
	unit = strings.TrimLeft(inner, "0123456789")
	if multiple, err := strconv.Atoi(inner[:len(inner)-len(unit)]); err == nil {
		return multiple, unit
	}
	return 1, unit
}

// withUnit undoes TimeUnit.
func (t DType) withUnit(multiple int, unit string) DType {
	switch {
	case unit == "":
		t.Unit = ""
	case multiple == 1:
		t.Unit = "[" + unit + "]"
	default:
		t.Unit = "[" + strconv.Itoa(multiple) + unit + "]"
	}
	return t
}

// parseUnit gives t the unit in some brackets, spelled as NumPy would save it.
func (t DType) parseUnit(text string) (DType, bool) {
	t.Unit = strings.Replace(text, "μs", "us", 1)
	multiple, unit := t.TimeUnit()
	ok := (t.Kind == KindDate || t.Kind == KindDuration) && strings.Count(text, "[") == 1 && strings.Index(text, "]") == len(text)-1
	if text == "[generic]" {
		return t.withUnit(1, ""), ok
	}
	return t.withUnit(multiple, unit), ok && multiple >= 1 && multiple <= MaxSize && slices.Contains(TimeUnits, unit)
}
