package pretty

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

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
		return style{plainFloats: true, alone: true}.formatter(t, [][]byte{element})(element)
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
