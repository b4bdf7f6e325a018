package script

import (
	"cmp"
	"strconv"
	"strings"
)

// The two kinds of template that are filled in while a script runs: that of str.format, and that of the % operator.

// template is the arguments of str.format.
type template struct {
	in    *interpreter
	args  tuple
	named Value
	// next is the argument that {} stands for, and numbered is set once one has been asked for by its number.
	next     int
	numbered bool
}

func (t *template) fill(text string, depth int) string {
	if depth > 1 && strings.Contains(text, "{") {
		raise(valueError, "Max string recursion exceeded")
	}
	var b strings.Builder
	for {
		i := strings.IndexAny(text, "{}")
		if i < 0 {
			return b.String() + text
		}
		b.WriteString(text[:i])
		text = text[i:]
		if len(text) > 1 && text[1] == text[0] {
			b.WriteByte(text[0])
			text = text[2:]
			continue
		}
		end := closingBrace(text)
		b.WriteString(t.field(text[1:end], depth))
		checkLength(b.Len())
		text = text[end+1:]
	}
}

// closingBrace returns the place of the brace that closes the one that a text starts with.
func closingBrace(text string) int {
	for i, open := 0, 0; i < len(text) && text[0] == '{'; i++ {
		switch text[i] {
		case '{':
			open++
		case '}':
			open--
		}
		if open == 0 {
			return i
		}
	}
	raise(valueError, "Single '%c' encountered in format string", text[0])
	return 0
}

// field fills name.attribute[key]!conversion:format.
func (t *template) field(text string, depth int) string {
	cut := func() (word string) {
		end := strings.IndexAny(text+":", ".[!:")
		word, text = text[:end], text[end:]
		return word
	}
	v := t.argument(cut())
	for text != "" && (text[0] == '.' || text[0] == '[') {
		isAttribute := text[0] == '.'
		text = text[1:]
		if isAttribute {
			v = t.in.keep(t.in.attribute(v, cut()))
			continue
		}
		var key string
		key, text, _ = strings.Cut(text, "]")
		if n, err := strconv.ParseUint(key, 10, 62); err == nil {
			v = t.in.keep(t.in.subscript(v, int(n)))
		} else {
			v = t.in.keep(t.in.subscript(v, key))
		}
	}
	conversion, format, _ := strings.Cut(text, ":")
	return t.in.field(v, strings.TrimPrefix(conversion, "!"), t.fill(format, depth+1))
}

func (t *template) argument(name string) Value {
	n, err := strconv.Atoi(name)
	switch {
	case name == "":
		n = t.next
		t.next++
	case err != nil || n < 0:
		return t.in.subscript(t.named, name)
	default:
		t.numbered = true
	}
	if t.numbered && t.next > 0 {
		raise(valueError, "cannot switch between automatic field numbering and manual field specification")
	}
	if n >= len(t.args) {
		raise(indexError, "Replacement index %d out of range for positional args tuple", n)
	}
	return t.args[n]
}

// percent is format % values.
func (in *interpreter) percent(format string, values Value) Value {
	args := tuple{values}
	if _, isList := values.(*list); !isList {
		if items, several := sequence(values); several {
			args = items
		}
	}
	next := func() Value {
		if len(args) == 0 {
			raise(typeError, "not enough arguments for format string")
		}
		v := args[0]
		args = args[1:]
		return v
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		b.WriteString(before)
		if !found {
			break
		}
		if strings.HasPrefix(after, "%") {
			b.WriteByte('%')
			format = after[1:]
			continue
		}
		if strings.HasPrefix(after, "(") {
			var key string
			key, after, _ = strings.Cut(after[1:], ")")
			args = tuple{in.mapping(values).item(in, key)}
		}
		rest := scanner(after)
		s := in.parseConversion(&rest, next)
		b.WriteString(in.converted(s, next()))
		checkLength(b.Len())
		format = string(rest)
	}
	if _, isList := values.(*list); len(args) > 0 && !isDict(values) && !isList {
		raise(typeError, "not all arguments converted during string formatting")
	}
	return in.newString(b.String())
}

// parseConversion reads what follows a %. A * takes the next argument.
func (in *interpreter) parseConversion(rest *scanner, next func() Value) spec {
	s := spec{precision: -1}
	for flag := rest.take("-+ #0"); flag != ""; flag = rest.take("-+ #0") {
		switch {
		case flag == "-":
			s.align = "<"
		case flag == "#":
			s.alternate = true
		case flag == "0":
			s.zero = true
		case s.sign != "+":
			s.sign = flag
		}
	}
	number := func() int {
		if rest.take("*") != "" {
			return checkLength(in.int(next()))
		}
		return max(rest.number(), 0)
	}
	s.width = number()
	if s.width < 0 {
		s.width, s.align = checkLength(-s.width), "<"
	}
	if rest.take(".") != "" {
		s.precision = max(number(), 0)
	}
	rest.take("hlL")
	s.kind = rest.take("diuoxXeEfFgGcrsa")
	s.zero = s.zero && s.align == ""
	if s.kind == "" && *rest == "" {
		raise(valueError, "incomplete format")
	} else if s.kind == "" {
		raise(valueError, "unsupported format character '%c'", (*rest)[0])
	}
	return s
}

func (in *interpreter) converted(s spec, v Value) string {
	if strings.Contains("sra", s.kind) {
		return spec{align: cmp.Or(s.align, ">"), width: s.width, precision: s.precision}.text(in.field(v, s.kind, ""))
	}
	v = in.plainKey(in.plain(v))
	n, whole := toBig(v)
	x, isReal := toFloat(v)
	switch {
	case s.kind == "c" && whole:
		return spec{align: s.align, width: s.width, kind: "c"}.format(v)
	case s.kind == "c":
		return spec{align: s.align, width: s.width}.padded("", string(rune(in.ord(v))), ">")
	case strings.Contains("eEfFgG", s.kind):
		if !isReal {
			mistyped(v, "must be real number, not %s", typeName(v))
		}
		return s.real(x)
	case strings.Contains("diu", s.kind):
		if !isReal {
			mistyped(v, "%%%s format: a real number is required, not %s", s.kind, typeName(v))
		}
		n, _ = toBig(in.toInteger(v))
	case !whole:
		mistyped(v, "%%%s format: an integer is required, not %s", s.kind, typeName(v))
	}
	return s.integer(n, s.precision)
}
