package pretty

import (
	"math"
	"strings"

	"gpuarr/internal/dtype"
)

// FloatFormat is the arguments of np.format_float_positional and np.format_float_scientific.
type FloatFormat struct {
	Scientific bool
	// Precision is the most digits after the point, or -1. Unless Unique is set, there are just that many.
	Precision int
	Unique    bool
	// Significant makes it count all digits instead.
	Significant bool
	// Trim is "k" to keep trailing zeros, "." to drop them, "0" to leave one, and "-" to drop the point too.
	Trim           string
	Plus           string // the sign of a positive number
	ExponentDigits int
}

// Text spells an element of a float dtype.
func (f FloatFormat) Text(t dtype.DType, element []byte) string {
	x := newNumber(t, element)
	if math.IsNaN(x.value) {
		return "nan"
	} else if special := x.special(f.Plus); special != "" {
		return special
	}
	d, places := f.digits(x)
	whole, fraction := d.positional()
	exponent := ""
	if f.Scientific {
		var power int
		whole, fraction, power = d.scientific()
		exponent = exponentText(power, f.ExponentDigits)
	}
	switch {
	case f.Trim == "k":
		fraction += strings.Repeat("0", max(places-len(fraction), 0))
	case f.Trim == "0" && fraction == "":
		fraction = "0"
	case f.Trim == "-" && fraction == "":
		return x.sign(f.Plus) + whole + exponent
	}
	return x.sign(f.Plus) + whole + "." + fraction + exponent
}

// digits returns those of a finite number, and how many places after the point they fill with their trailing zeros.
func (f FloatFormat) digits(x number) (d decimal, places int) {
	const allDigits = 800 // of any float64
	all := x.shortest()
	if !f.Unique {
		all, places = x.rounded('e', allDigits), f.Precision
	}
	count := all.point + f.Precision // of the digits that fit
	switch {
	case f.Scientific:
		count = f.Precision + 1
	case f.Significant:
		count = f.Precision
	}
	d = all
	if f.Precision >= 0 && len(all.digits) > count {
		d = x.rounded('f', f.Precision)
		if f.Scientific || f.Significant {
			d = x.rounded('e', count-1)
		}
	}
	if f.Significant && !f.Unique {
		places -= max(d.point, 1)
	}
	// Digits that are cut short keep their last zeros, but those that are rounded up do not.
	if isCut := d != all && (d.digits == "" || d.point == all.point && strings.HasPrefix(all.digits, d.digits)); isCut && f.Significant {
		places = count - d.point
	} else if isCut {
		places = f.Precision
	}
	return d, places
}
