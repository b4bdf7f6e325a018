package dtype

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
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

// perNext is how many of the next of TimeUnits make each. Months make no fixed number of weeks.
var perNext = []int64{12, 0, 7, 24, 60, 60, 1000, 1000, 1000, 1000, 1000, 1000}

const (
	monthRank = 1
	dayRank   = 3
)

// span returns the length of t's unit in the unit of some finer rank, on the same side of the month.
func (t DType) span(rank int) *big.Int {
	multiple, unit := t.TimeUnit()
	n := big.NewInt(int64(multiple))
	for _, per := range perNext[slices.Index(TimeUnits, unit):rank] {
		n.Mul(n, big.NewInt(max(per, 1)))
	}
	return n
}

func (t DType) rank() int {
	_, unit := t.TimeUnit()
	return slices.Index(TimeUnits, unit)
}

// commonTime returns the type whose unit divides those of two dates, or of two durations.
func commonTime(a, b DType) (DType, bool) {
	if a.rank() > b.rank() {
		a, b = b, a
	}
	if a.Unit == "" {
		return b.Native(), true
	}
	coarse, fine := a.span(b.rank()), b.span(b.rank())
	if a.rank() <= monthRank && b.rank() > monthRank {
		// As NumPy has it: a date's months are taken for weeks, and a duration's cannot be converted.
		if a.Kind == KindDuration {
			return a, false
		}
		multiple, _ := a.TimeUnit()
		coarse = a.withUnit(multiple, "W").span(b.rank())
	}
	return b.Native().withUnit(int(fine.GCD(nil, nil, coarse, fine).Int64()), TimeUnits[b.rank()]), coarse.BitLen() <= 56
}

// TimeScale converts counts of one unit to another, rounding down.
type TimeScale struct {
	// Months, unless it is zero, is the months in one unit of a date. The count first becomes the days since 1970.
	Months int64
	// The count is then multiplied by Up and divided by Down.
	Up, Down *big.Int
}

// ScaleTo returns how t's counts become those of a type that it promotes to.
func (t DType) ScaleTo(to DType) TimeScale {
	s := TimeScale{Up: big.NewInt(1), Down: big.NewInt(1)}
	if t.Unit == "" {
		return s
	}
	if t.rank() <= monthRank && to.rank() > monthRank {
		s.Months, t = t.span(monthRank).Int64(), t.withUnit(1, TimeUnits[dayRank])
	}
	rank := max(t.rank(), to.rank())
	ratio := new(big.Rat).SetFrac(t.span(rank), to.span(rank))
	s.Up, s.Down = ratio.Num(), ratio.Denom()
	return s
}

// Apply converts a count that is not NaT.
func (s TimeScale) Apply(count int64) *big.Int {
	n := big.NewInt(count)
	if s.Months != 0 {
		// The calendar repeats every 400 years.
		const months, days = 400 * 12, 146097
		_, month := n.DivMod(n.Mul(n, big.NewInt(s.Months)), big.NewInt(months), new(big.Int))
		start := time.Date(1970, time.Month(1+month.Int64()), 1, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60)
		n.Add(n.Mul(n, big.NewInt(days)), big.NewInt(start))
	}
	return n.Div(n.Mul(n, s.Up), s.Down)
}
