package pretty

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
)

// column is the one way that all the floats of an array are printed.
type column struct {
	Options
	of         dtype.DType
	plus       string // the sign of a positive number
	scientific bool
	// The widths of the parts before the point, after it, and of the exponent's digits.
	whole, fraction, exponent int
}

func (o Options) newColumn(t dtype.DType, elements [][]byte, sign string) column {
	c := column{Options: o, of: t}
	if sign == "+" {
		c.plus = sign
	}
	var finite []number
	special, negative := 0, false
	for _, element := range elements {
		x := newNumber(t, element)
		if text := c.special(x); text != "" { // any one of those makes room for all, and for a sign if that is asked for
			special = max(special, len(text), len(c.NaN), len(c.Inf)+min(len(strings.Trim(sign, "-")), 1))
		} else {
			finite, negative = append(finite, x), negative || x.sign("") != ""
		}
	}
	c.scientific = spansWidely(t, finite, o.Suppress)
	least, most := c.places()
	for _, x := range finite {
		whole, fraction, exponent := c.parts(x, least, most)
		c.whole, c.fraction = max(c.whole, len(whole)), max(c.fraction, len(fraction))
		c.exponent = max(c.exponent, 2, len(strconv.Itoa(max(exponent, -exponent))))
	}
	if sign == " " && !negative {
		c.whole++
	}
	c.whole += max(special-c.width(), 0)
	return c
}

// places returns the least and the most digits after the point that a number has on its own.
func (c column) places() (least, most int) {
	switch c.FloatMode {
	case "fixed":
		return c.Precision, c.Precision
	case "unique":
		return 0, math.MaxInt
	}
	return 0, c.Precision
}

// special spells NaN and the infinities, and is "" for any other number.
func (c column) special(x number) string {
	if text := x.special(c.plus); text == "" {
		return ""
	} else if math.IsNaN(x.value) {
		return c.plus + c.NaN
	}
	return x.sign(c.plus) + c.Inf
}

func (c column) width() int {
	if c.scientific {
		return c.whole + len(".") + c.fraction + len("e+") + c.exponent
	}
	return c.whole + len(".") + c.fraction
}

// spansWidely reports whether some numbers are too large, too small or too unlike to print
// without exponents. NumPy weighs that in the numbers' own precision.
func spansWidely(t dtype.DType, finite []number, suppress bool) bool {
	var least, most *big.Float
	for _, x := range finite {
		if x.isZero() {
			continue
		}
		size := x.magnitude()
		if least == nil || size.Cmp(least) < 0 {
			least = size
		}
		if most == nil || size.Cmp(most) > 0 {
			most = size
		}
	}
	if most == nil {
		return false
	}
	bits, _ := t.Precision()
	own := func() *big.Float { return new(big.Float).SetPrec(uint(bits)) }
	return most.Cmp(big.NewFloat(exactBelow(t, 1e8))) >= 0 ||
		!suppress && (least.Cmp(own().SetFloat64(1e-4)) < 0 || own().Quo(most, least).Cmp(big.NewFloat(1000)) > 0)
}

// exactBelow returns the power of ten from which a type's digits are not all meaningful; wide for float64 and above.
func exactBelow(t dtype.DType, wide float64) float64 {
	switch t.Size {
	case 2:
		return 1e3
	case 4:
		return 1e6
	}
	return wide
}

// parts returns x's shortest digits if between least and most of them follow the point, and otherwise rounds it to fit.
func (c column) parts(x number, least, most int) (whole, fraction string, exponent int) {
	spell := func(d decimal) {
		if c.scientific {
			whole, fraction, exponent = d.scientific()
		} else {
			whole, fraction = d.positional()
		}
	}
	spell(x.shortest())
	if places := min(max(len(fraction), least), most); places != len(fraction) {
		format := byte('f')
		if c.scientific {
			format = 'e'
		}
		spell(x.rounded(format, places))
	}
	return x.sign(c.plus) + whole, fraction + strings.Repeat("0", max(least-len(fraction), 0)), exponent
}

func (c column) format(element []byte) string {
	x := newNumber(c.of, element)
	if text := c.special(x); text != "" {
		return padLeft(text, c.width())
	}
	least, most := c.places()
	if c.scientific || c.FloatMode == "fixed" || c.FloatMode == "maxprec_equal" {
		least, most = c.fraction, c.fraction
	}
	whole, fraction, exponent := c.parts(x, least, most)
	text := padLeft(whole, c.whole) + "." + fraction + strings.Repeat(" ", c.fraction-len(fraction))
	if c.scientific {
		text += exponentText(exponent, c.exponent)
	}
	return text
}
