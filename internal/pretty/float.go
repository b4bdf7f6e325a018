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
	shortest := x.shortest()
	count := shortest.point + f.Precision // of the digits that fit
	switch {
	case f.Scientific:
		count = f.Precision + 1
	case f.Significant:
		count = f.Precision
	}
	if f.Unique && (f.Precision < 0 || len(shortest.digits) <= count) {
		return shortest, 0
	}
	d, places = x.rounded('f', f.Precision), f.Precision
	if f.Scientific || f.Significant {
		d = x.rounded('e', count-1)
	}
	if f.Significant {
		places = count - d.point
	}
	// The zeros that a carry leaves are not among the digits that NumPy makes.
	if f.Unique && d.digits != "" && (d.point > shortest.point || !strings.HasPrefix(shortest.digits, d.digits)) {
		return d, 0
	}
	return d, places
}
