package dtype

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Date is a moment that was written in ISO 8601. The zero Date is NaT.
type Date struct {
	unit        string // the finest that was written
	seconds     int64
	attoseconds int64
}

// The groups are the year, month, day, hour, minute, second, its fraction, and the zone's signed hours and minutes.
var isoDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?\d{1,9})(?:-(\d\d)(?:-(\d\d)(?:[T ](\d\d)(?::(\d\d)(?::(\d\d)(?:\.(\d{1,18}))?)?)?(?:Z|([-+]\d\d)(?::?(\d\d))?)?)?)?)?$`)
})

// ParseDate reads a date as NumPy does: "2024", "2024-02-29" or "2024-02-29T12:30:00.25", and "NaT" or nothing.
func ParseDate(text string) (Date, error) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" || strings.EqualFold(trimmed, "NaT") {
		return Date{}, nil
	}
	groups := isoDate().FindStringSubmatch(trimmed)
	if groups == nil {
		return Date{}, fmt.Errorf("%.60q is not a date such as 2024-02-29 or 2024-02-29T12:30", text)
	}
	var d Date
	parts := [6]int{1: 1, 2: 1}
	for i, unit := range []string{"Y", "M", "D", "h", "m", "s"} {
		if groups[i+1] != "" {
			parts[i], _ = strconv.Atoi(groups[i+1]) // the pattern allows only digits
			d.unit = unit
		}
	}
	moment := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, time.UTC)
	if parts != [6]int{moment.Year(), int(moment.Month()), moment.Day(), moment.Hour(), moment.Minute(), moment.Second()} {
		return Date{}, fmt.Errorf("there is no such date or time as %q", trimmed)
	}
	if fraction := groups[7]; fraction != "" {
		d.unit = TimeUnits[slices.Index(TimeUnits, "ms")+(len(fraction)-1)/3]
		d.attoseconds, _ = strconv.ParseInt((fraction + "00000000000000000")[:18], 10, 64)
	}
	hours, _ := strconv.Atoi(groups[8]) // 0 if there is no zone
	minutes, _ := strconv.Atoi(groups[9])
	if strings.HasPrefix(groups[8], "-") {
		minutes = -minutes
	}
	d.seconds = moment.Unix() - int64(3600*hours+60*minutes)
	return d, nil
}

// Type returns the dtype whose unit is the finest that was written.
func (d Date) Type() DType { return DType{Kind: KindDate, Size: 8}.withUnit(1, d.unit) }

// In returns the date as a count of t's unit, rounded down.
func (d Date) In(t DType) (int64, error) {
	if d.unit == "" {
		return NaT, nil
	}
	fromSeconds, _ := t.withUnit(1, "s").ScaleTo(t) // dates always can be
	count := fromSeconds.Apply(d.seconds)
	if t.rank() > slices.Index(TimeUnits, "s") {
		fromAttoseconds, _ := t.withUnit(1, "as").ScaleTo(t)
		count.Mul(big.NewInt(d.seconds), big.NewInt(1e18)).Add(count, big.NewInt(d.attoseconds))
		count.Div(count, fromAttoseconds.down)
	}
	if !count.IsInt64() {
		return 0, fmt.Errorf("a date is out of the range of %v", t)
	}
	return count.Int64(), nil
}
