package script

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// field is {v!conversion:format}.
func (in *interpreter) field(v Value, conversion, format string) string {
	if p, ok := v.(*path); ok {
		v = p.text
	}
	switch conversion {
	case "":
	case "s":
		v = in.str(v)
	case "r":
		v = in.repr(v)
	case "a":
		v = escapeToASCII(in.repr(v))
	default:
		raise(valueError, "Unknown conversion specifier %s", conversion)
	}
	v = in.plain(v)
	if format == "" {
		return in.str(v)
	}
	if own, ok := v.(formattable); ok {
		return own.format(in, format)
	}
	return parseSpec(format, v).format(in.plainString(v))
}

func escapeToASCII(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r < utf8.RuneSelf:
			b.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&b, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	return b.String()
}

// spec is Python's format specification.
type spec struct {
	fill, align, sign, group, kind string
	alternate, zero, unsignedZero  bool
	width, precision               int // the latter is -1 if it is left out
}

// scanner is what is left of a format.
type scanner string

// take returns the next character if it is one of some, and else "".
func (s *scanner) take(characters string) string {
	if *s == "" || strings.IndexByte(characters, (*s)[0]) < 0 {
		return ""
	}
	taken := string((*s)[:1])
	*s = (*s)[1:]
	return taken
}

// number reads some digits, or returns -1.
func (s *scanner) number() int {
	n := -1
	for digit := s.take("0123456789"); digit != ""; digit = s.take("0123456789") {
		n = checkLength(10*max(n, 0) + int(digit[0]-'0'))
	}
	return n
}

func parseSpec(text string, v Value) (s spec) {
	const alignments = "<>^="
	rest := scanner(text)
	if _, size := utf8.DecodeRuneInString(text); size < len(text) && strings.IndexByte(alignments, text[size]) >= 0 {
		s.fill, rest = text[:size], rest[size:]
	}
	s.align = rest.take(alignments)
	s.sign = rest.take("+- ")
	s.unsignedZero = rest.take("z") != ""
	s.alternate = rest.take("#") != ""
	s.zero = rest.take("0") != ""
	s.width = rest.number()
	s.group = rest.take(",_")
	s.precision = -1
	if rest.take(".") != "" {
		s.precision = rest.number()
		if s.precision < 0 {
			raise(valueError, "Format specifier missing precision")
		}
	}
	s.kind = string(rest)
	if len(s.kind) > 1 {
		raise(valueError, "Invalid format specifier '%s' for object of type '%s'", text, typeName(v))
	}
	return s
}

func (s spec) format(v Value) string {
	n, whole := toBig(v)
	x, isReal := toFloat(v)
	text, isText := v.(string)
	z, isComplex := v.(complex128)
	switch {
	case isText && strings.Contains("s", s.kind):
		return s.text(text)
	case whole && s.kind == "c" && n.IsInt64():
		return s.padded("", string(rune(n.Int64())), ">")
	case whole && strings.Contains("dbxXon", s.kind):
		if s.precision >= 0 || s.unsignedZero || s.group == "," && !strings.Contains("d", s.kind) {
			raise(valueError, "Precision, z and ',' are not allowed in this integer format specifier")
		}
		return s.integer(n, 0)
	case isReal && strings.Contains("eEfFgGn%", s.kind):
		return s.real(x)
	case isComplex && s.kind != "" && strings.Contains("eEfFgG", s.kind) && !s.zero && s.align != "=":
		part := s
		part.width = 0
		text = part.real(real(z))
		part.sign = "+"
		return s.padded("", text+part.real(imag(z))+"j", ">")
	case isComplex:
		fail("that format is not supported for a complex number")
	case isReal || isText:
		raise(valueError, "Unknown format code '%s' for object of type '%s'", s.kind, typeName(v))
	}
	mistyped(v, "unsupported format string passed to %s.__format__", typeName(v))
	return ""
}

func (s spec) text(text string) string {
	if s.sign+s.group != "" || s.alternate || s.unsignedZero || s.align == "=" {
		raise(valueError, "A sign, grouping, # and = are not allowed in string format specifier")
	}
	if s.precision >= 0 {
		runes := []rune(text)
		text = string(runes[:min(len(runes), s.precision)])
	}
	return s.padded("", text, "<")
}

// integer gives an integer at least some number of digits.
func (s spec) integer(n *big.Int, least int) string {
	base, prefix, every := 10, "", 3
	if i := strings.Index("boxX", s.kind); s.kind != "" && i >= 0 {
		base, every = []int{2, 8, 16, 16}[i], 4
	}
	if s.alternate && base != 10 {
		prefix = "0" + s.kind
	}
	digits := integerText(new(big.Int).Abs(n), base)
	return s.number(n.Sign() < 0, prefix, strings.Repeat("0", max(least-len(digits), 0))+digits, "", every)
}

func (s spec) real(x float64) string {
	text := s.float(math.Abs(x))
	mantissa, _, _ := strings.Cut(text, "e")
	negative := math.Signbit(x) && !math.IsNaN(x) && (!s.unsignedZero || strings.Trim(mantissa, "0.%") != "")
	rest := strings.TrimLeft(text, "0123456789")
	digits := text[:len(text)-len(rest)]
	if s.alternate && digits != "" && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	return s.number(negative, "", digits, rest, 3)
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
		return floatText(x)
	case kind == "e" || kind == "f":
		return strconv.FormatFloat(x, kind[0], precision, 64)
	}
	// The general form has that many significant digits, less any zeros at the end. With no kind it keeps a digit after the point.
	precision = max(precision, 1)
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', precision-1, 64), "e")
	exponent, _ := strconv.Atoi(power) // it was just printed
	trimmed := func(digits string) string {
		if strings.Contains(digits, ".") && !s.alternate {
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

// number puts together a sign, a prefix such as 0x, the digits before any point, in groups of some length, and the rest.
func (s spec) number(negative bool, prefix, digits, rest string, every int) string {
	sign, usual := strings.TrimSuffix(s.sign, "-"), ">"
	if negative {
		sign = "-"
	}
	if s.zero {
		usual = "="
	}
	if s.group != "" && digits != "" {
		least := 0
		if s.filler() == "0" && cmp.Or(s.align, usual) == "=" {
			least = s.width - len(sign+prefix+rest)
		}
		digits = grouped(digits, s.group, every, least)
	}
	body := digits + rest
	if strings.ContainsAny(s.kind, "XEFG") {
		body = strings.ToUpper(body)
	}
	return s.padded(sign+prefix, body, usual)
}

// grouped puts a separator between groups of digits, and adds zeros until all that has at least some length.
func grouped(digits, separator string, every, least int) string {
	count := len(digits)
	for count+(count-1)/every < least {
		count++
	}
	var b strings.Builder
	for i, digit := range strings.Repeat("0", count-len(digits)) + digits {
		if i > 0 && (count-i)%every == 0 {
			b.WriteString(separator)
		}
		b.WriteRune(digit)
	}
	return b.String()
}

func (s spec) filler() string {
	if s.zero {
		return cmp.Or(s.fill, "0")
	}
	return cmp.Or(s.fill, " ")
}

func (s spec) padded(sign, body, usual string) string {
	fill, missing := s.filler(), max(s.width-len(sign)-utf8.RuneCountInString(body), 0)
	before := 0
	switch cmp.Or(s.align, usual) {
	case "=":
		return sign + strings.Repeat(fill, missing) + body
	case ">":
		before = missing
	case "^":
		before = missing / 2
	}
	return strings.Repeat(fill, before) + sign + body + strings.Repeat(fill, missing-before)
}
