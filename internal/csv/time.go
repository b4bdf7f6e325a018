package csv

import (
	"math/bits"
	"slices"
	"time"

	"gpuarr/internal/dtype"
)

// instant is a date in ISO 8601's form.
type instant struct {
	time.Time
	rank int // of its finest unit, in dtype.TimeUnits
}

// Ranks in dtype.TimeUnits.
const (
	yearRank   = 0
	monthRank  = 1
	weekRank   = 2
	dayRank    = 3
	secondRank = 6
	nanoRank   = 9
)

// timeFields are the parts of a date that follow the year, each of two digits after a separator.
var timeFields = [...]struct {
	separators        string
	least, most, rank int
}{{"--", 1, 12, monthRank}, {"--", 1, 31, dayRank}, {"T ", 0, 23, 4}, {"::", 0, 59, 5}, {"::", 0, 59, secondRank}}

// parseTime reads a year and as many finer parts as there are. A time with a zone is moved to UTC.
func parseTime(cell []byte) (t instant, ok bool) {
	if len(cell) < 4 || !allDigits(cell[:4]) {
		return t, false
	}
	year, rest, parts := digitsValue(cell[:4]), cell[4:], [len(timeFields)]int{1, 1}
	for i, f := range timeFields {
		if len(rest) < 3 || rest[0] != f.separators[0] && rest[0] != f.separators[1] || !allDigits(rest[1:3]) {
			break
		}
		parts[i], t.rank, rest = digitsValue(rest[1:3]), f.rank, rest[3:]
		if parts[i] < f.least || parts[i] > f.most {
			return t, false
		}
	}
	nanoseconds := 0
	if t.rank == secondRank && hasPrefix(rest, ".") {
		fraction, end := scanDigits(rest, 1, 0)
		if end == 1 || end > 10 {
			return t, false
		}
		nanoseconds, t.rank, rest = int(fraction)*int(exactPowers[10-end]), secondRank+(end+1)/3, rest[end:]
	}
	t.Time = time.Date(year, time.Month(parts[0]), parts[1], parts[2], parts[3], parts[4], nanoseconds, time.UTC)
	if t.Day() != parts[1] || len(rest) == 0 || t.rank <= dayRank {
		return t, t.Day() == parts[1] && len(rest) == 0
	}
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if midnight, err := time.Parse(layout, string(rest)); err == nil {
			_, offset := midnight.Zone()
			t.Time = t.Add(-time.Duration(offset) * time.Second)
			return t, true
		}
	}
	return t, false
}

func digitsValue(digits []byte) int {
	v, _ := scanDigits(digits, 0, 0)
	return int(v)
}

// dateType returns the type of dates in the unit of some rank.
func dateType(rank int) dtype.DType {
	return dtype.DType{Kind: dtype.KindDate, Size: 8, Unit: "[" + dtype.TimeUnits[rank] + "]"}
}

// rankOf returns that of a type's unit, or -1 if it is not one that dates are read in.
func rankOf(t dtype.DType) int {
	multiple, unit := t.TimeUnit()
	if multiple != 1 {
		return -1
	}
	return slices.Index(dtype.TimeUnits[:nanoRank+1], unit)
}

// count returns the time since 1970 in the unit of some rank, rounded down, and whether that fits.
func (t instant) count(rank int) (int64, bool) {
	switch {
	case rank == yearRank:
		return int64(t.Year() - 1970), true
	case rank == monthRank:
		return int64(12*(t.Year()-1970) + int(t.Month()) - 1), true
	case rank <= secondRank:
		unit := [...]int64{7 * 86400, 86400, 3600, 60, 1}[rank-weekRank]
		return t.Unix()/unit + t.Unix()%unit>>63, true
	}
	perSecond := int64(exactPowers[3*(rank-secondRank)])
	high, low := bits.Mul64(uint64(max(t.Unix()+1, -t.Unix())), uint64(perSecond))
	return t.Unix()*perSecond + int64(t.Nanosecond())/(1e9/perSecond), high == 0 && low < 1<<63
}
