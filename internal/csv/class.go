package csv

import (
	"bytes"
	"math"
	"strings"

	"gpuarr/internal/dtype"
)

// class is what a cell holds, as far as the cell alone tells. Classes are bits, so that a set of them is one too.
type class uint16

const (
	missing    class = 1 << iota
	integer          // 12
	point            // 1.5
	comma            // 1,5
	pointOr          // 1.234, or 1234 where a comma is the decimal mark
	commaOr          // 1,234 likewise
	byCommas         // 1,234,567 or 1,234.5
	byPoints         // 1.234.567 or 1.234,5
	fractional       // 1e3 or inf, and with the two above if the number has a decimal mark
	rounded          // with integer, if no float64 equals it
	huge             // with integer, if it is beyond int64
	date
	text

	classCount = iota
	numbers    = integer | point | comma | pointOr | commaOr | byCommas | byPoints | fractional
	values     = numbers | date
)

// classify tells the class of a cell that has no spaces around it.
func classify(cell []byte) class {
	if isMissing(cell) {
		return missing
	}
	if c := classifyPlain(cell); c != 0 {
		return c
	}
	if _, ok := parseSpecial(cell); ok {
		return fractional
	}
	if t, ok := parseTime(cell); ok && t.rank >= dayRank || string(cell) == "NaT" {
		return date
	}
	const longest = 1000 // that is tried as a number in groups
	if isPlain(cell[0]) && cell[0] > '9' || len(cell) > longest {
		return text
	}
	for _, mark := range []byte(".,") {
		plain := respell(cell, mark, true)
		c := classifyPlain(plain)
		switch {
		case c == 0:
			continue
		case bytes.IndexByte(cell, otherMark(mark)) < 0:
			return c
		case c&integer == 0:
			c = fractional
		}
		if mark == '.' {
			return c | byCommas
		}
		return c | byPoints
	}
	return text
}

// classifyPlain tells the class of a number that is not in groups, and gives zero for anything else.
func classifyPlain(cell []byte) class {
	n, size := scanNumber(cell, 0)
	if size == len(cell) && size > 0 {
		return classifyUnmarked(n)
	}
	// A number may start with its mark.
	at := bytes.IndexAny(cell[size:min(size+2, len(cell))], ".,") + size
	if at < size {
		return 0
	}
	_, whole := scanNumber(cell, cell[at])
	sure, unsure := point, pointOr
	if cell[at] == ',' {
		sure, unsure = comma, commaOr
	}
	digits := bytes.TrimLeft(cell[:at], "+-")
	switch {
	case whole < len(cell) || sure == comma && at == len(cell)-1:
		return 0
	case isFirstGroup(digits) && len(cell) == at+4 && allDigits(cell[at+1:]):
		return unsure
	}
	return sure
}

func classifyUnmarked(n number) class {
	if !n.integer {
		return fractional
	}
	c := integer
	if n.rounds() {
		c |= rounded
	}
	if _, fits := n.int(); !fits {
		c |= huge
	}
	return c
}

func isFirstGroup(digits []byte) bool {
	return 1 <= len(digits) && len(digits) <= 3 && digits[0] != '0' && allDigits(digits)
}

func allDigits(cell []byte) bool {
	for _, c := range cell {
		if !isDigit(c) {
			return false
		}
	}
	return true
}

func isMissing(cell []byte) bool {
	return len(cell) == 0 || string(cell) == "NA" || len(cell) <= 4 && bytes.EqualFold(bytes.TrimLeft(cell, "+-"), []byte("nan"))
}

// parseSpecial reads an infinity or NaN, as Python spells them.
func parseSpecial(cell []byte) (float64, bool) {
	sign := 1.0
	if len(cell) > 0 && (cell[0] == '-' || cell[0] == '+') {
		sign, cell = float64(','-int8(cell[0])), cell[1:]
	}
	switch {
	case bytes.EqualFold(cell, []byte("inf")), bytes.EqualFold(cell, []byte("infinity")):
		return math.Inf(int(sign)), true
	case bytes.EqualFold(cell, []byte("nan")):
		return math.Copysign(dtype.NaN, sign), true
	}
	return 0, false
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// respell writes a number as scanNumber reads it: with a hyphen for a minus sign, an e for Fortran's D, and no
// separators between its groups of three digits. With byMark set, the other of the two marks is such a separator.
func respell(cell []byte, mark byte, byMark bool) []byte {
	s := strings.Replace(string(cell), "−", "-", 1)
	if at := strings.IndexAny(s, "dD"); at > 0 && strings.IndexByte(s[:at], mark) >= 0 {
		s = s[:at] + "e" + s[at+1:]
	}
	unsigned := strings.TrimLeft(s, "+-")
	whole, _, _ := strings.Cut(unsigned, string(mark))
	separators := []string{"\u00a0", "\u202f", "'", "’"}
	if byMark {
		separators = append(separators, string(otherMark(mark)))
	}
	for _, separator := range separators {
		if groups := strings.Split(whole, separator); areGroups(groups) {
			return []byte(s[:len(s)-len(unsigned)] + strings.Join(groups, "") + unsigned[len(whole):])
		}
	}
	return []byte(s)
}

func areGroups(groups []string) bool {
	for _, group := range groups[1:] {
		if len(group) != 3 || !allDigits([]byte(group)) {
			return false
		}
	}
	return len(groups) > 1 && isFirstGroup([]byte(groups[0]))
}
