package script

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// field is {v!conversion:format} in an f-string.
func (in *interpreter) field(v Value, conversion string, format Value) string {
	if p, ok := v.(*path); ok {
		v = p.text
	}
	if conversion != "" {
		v = in.rendered(v, map[string]int{"r": 1}[conversion])
	}
	spec, _ := format.(string)
	v = in.plain(v)
	if spec == "" {
		return in.str(v)
	}
	if own, ok := v.(formattable); ok {
		return own.format(in, spec)
	}
	return parseSpec(spec).format(v)
}

// spec is Python's format specification.
type spec struct {
	fill, align, sign, group, kind string
	alternate, zero                bool
	width, precision               int // the latter is -1 if it is left out
}

var specPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(.)?([<>^=]))?([-+ ])?(#)?(0)?(\d{0,5})([,_])?(?:\.(\d{1,3}))?([sdbxXoeEfFgG%])?$`)
})

func parseSpec(text string) spec {
	m := specPattern().FindStringSubmatch(text)
	if m == nil {
		fail("the format %.40q is unknown, or not supported", text)
	}
	s := spec{fill: m[1], align: m[2], sign: m[3], alternate: m[4] != "", zero: m[5] != "", group: m[7], kind: m[9]}
	s.width, _ = strconv.Atoi(m[6]) // 0 if it is left out
	s.precision, _ = strconv.Atoi(cmp.Or(m[8], "-1"))
	return s
}

func (s spec) format(v Value) string {
	n, whole := toBig(v)
	x, isReal := toFloat(v)
	switch text, isText := v.(string); {
	case isText && strings.Contains("s", s.kind) && s.sign+s.group == "" && !s.alternate && s.align != "=":
		if runes := []rune(text); s.precision >= 0 {
			text = string(runes[:min(len(runes), s.precision)])
		}
		return s.padded("", text, "<")
	case whole && strings.Contains("dbxXo", s.kind) && s.precision < 0 && (s.group == "" || strings.Contains("d", s.kind)):
		digits, prefix := new(big.Int).Abs(n).Text(cmp.Or(map[string]int{"b": 2, "o": 8, "x": 16, "X": 16}[s.kind], 10)), ""
		if s.alternate && !strings.Contains("d", s.kind) {
			prefix = "0" + s.kind
		}
		return s.number(n.Sign() < 0, prefix, digits)
	case isReal && strings.Contains("eEfFgG%", s.kind) && !s.alternate && (!whole || s.kind != ""):
		return s.number(math.Signbit(x) && !math.IsNaN(x), "", s.float(math.Abs(x)))
	}
	fail("that format is not for %s, or is not supported", describe(v))
	return ""
}

// float returns the digits of a magnitude.
func (s spec) float(x float64) string {
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	switch kind := strings.ToLower(s.kind); {
	case kind == "%":
		return spec{kind: "f", precision: precision}.float(100*x) + "%"
	case math.IsInf(x, 0) || math.IsNaN(x) || kind == "" && s.precision < 0:
		return plainText(x)
	case kind == "e" || kind == "f":
		return strconv.FormatFloat(x, kind[0], precision, 64)
	}
	// The general form has that many significant digits, less any zeros at the end. With no kind it keeps a digit after the point.
	precision = max(precision, 1)
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', precision-1, 64), "e")
	exponent, _ := strconv.Atoi(power) // it was just printed
	trimmed := func(digits string) string {
		if strings.Contains(digits, ".") {
			return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
		}
		return digits
	}
	if exponent < -4 || exponent >= precision || s.kind == "" && exponent == precision-1 {
		return trimmed(mantissa) + "e" + power
	}
	digits := trimmed(strconv.FormatFloat(x, 'f', precision-1-exponent, 64))
	if s.kind == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits
}

func (s spec) number(negative bool, prefix, digits string) string {
	sign := strings.TrimSuffix(s.sign, "-")
	if negative {
		sign = "-"
	}
	if strings.ContainsAny(s.kind, "XEFG") {
		digits = strings.ToUpper(digits)
	}
	if s.group != "" && (s.zero || s.fill == "0") {
		fail("padding with zeros and grouping together are not supported")
	}
	for i := len(digits) - len(strings.TrimLeft(digits, "0123456789")) - 3; s.group != "" && i > 0; i -= 3 {
		digits = digits[:i] + s.group + digits[i:]
	}
	return s.padded(sign+prefix, digits, map[bool]string{true: "=", false: ">"}[s.zero])
}

func (s spec) padded(sign, body, usual string) string {
	fill := cmp.Or(s.fill, map[bool]string{true: "0", false: " "}[s.zero])
	missing := max(s.width-utf8.RuneCountInString(sign+body), 0)
	align := cmp.Or(s.align, usual)
	if align == "=" {
		return sign + strings.Repeat(fill, missing) + body
	}
	before := map[string]int{">": missing, "^": missing / 2}[align]
	return strings.Repeat(fill, before) + sign + body + strings.Repeat(fill, missing-before)
}
