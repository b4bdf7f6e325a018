package npy

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A header is a Python literal. Its values parse to string, int, bool, tuple, list and dict.
type (
	tuple []any
	list  []any
	dict  map[string]any
)

// maxDepth bounds nesting, so that a hostile header cannot exhaust the stack.
const maxDepth = 100

type literalParser struct {
	rest string
}

func parseLiteral(text string) (any, error) {
	p := literalParser{text}
	v, err := p.value(0)
	if p.skipSpace(); err == nil && p.rest != "" {
		err = p.unexpected()
	}
	return v, err
}

func (p *literalParser) skipSpace() {
	for {
		p.rest = strings.TrimLeft(p.rest, " \t\r\n\f")
		if !strings.HasPrefix(p.rest, "#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *literalParser) take(token string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *literalParser) unexpected() error {
	if p.rest == "" {
		return fmt.Errorf("unexpected end")
	}
	return fmt.Errorf("unexpected %.16q", p.rest)
}

func (p *literalParser) value(depth int) (any, error) {
	var items []any
	item := func() error {
		v, err := p.value(depth + 1)
		items = append(items, v)
		return err
	}
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("nested more than %d deep", maxDepth)
	case p.take("True"):
		return true, nil
	case p.take("False"):
		return false, nil
	case p.take("{"):
		return p.dict(depth)
	case p.take("["):
		_, err := p.sequence("]", item)
		return list(items), err
	case p.take("("):
		comma, err := p.sequence(")", item)
		if len(items) == 1 && !comma {
			return items[0], err
		}
		return tuple(items), err
	case p.take("'"), p.take("u'"):
		return p.text('\'')
	case p.take(`"`), p.take(`u"`):
		return p.text('"')
	}
	return p.integer()
}

// sequence reads comma-separated items up to closer, and reports whether a comma came last.
func (p *literalParser) sequence(closer string, item func() error) (comma bool, err error) {
	for comma = true; !p.take(closer); comma = p.take(",") {
		if !comma {
			return false, p.unexpected()
		}
		if err := item(); err != nil {
			return false, err
		}
	}
	return comma, nil
}

func (p *literalParser) dict(depth int) (dict, error) {
	d := dict{}
	_, err := p.sequence("}", func() error {
		key, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		name, ok := key.(string)
		if !ok || !p.take(":") {
			return p.unexpected()
		}
		d[name], err = p.value(depth + 1)
		return err
	})
	return d, err
}

func (p *literalParser) text(quote byte) (string, error) {
	var b strings.Builder
	for p.rest != "" && p.rest[0] != '\n' {
		switch {
		case p.rest[0] == quote:
			p.rest = p.rest[1:]
			return b.String(), nil
		case strings.HasPrefix(p.rest, `\'`), strings.HasPrefix(p.rest, `\"`):
			b.WriteByte(p.rest[1])
			p.rest = p.rest[2:]
		default:
			r, _, rest, err := strconv.UnquoteChar(p.rest, quote)
			if err != nil {
				return "", p.unexpected()
			}
			b.WriteRune(r)
			p.rest = rest
		}
	}
	return "", p.unexpected()
}

func (p *literalParser) integer() (int, error) {
	rest := strings.TrimLeft(p.rest, "+-0123456789")
	digits := p.rest[:len(p.rest)-len(rest)]
	n, err := strconv.Atoi(digits)
	if err != nil {
		return 0, p.unexpected()
	}
	p.rest = strings.TrimPrefix(rest, "L") // Python 2 marked long integers so
	return n, nil
}

// repr prints a parsed value as Python does.
func repr(v any) string {
	join := func(items []any) string {
		parts := make([]string, len(items))
		for i, item := range items {
			parts[i] = repr(item)
		}
		return strings.Join(parts, ", ")
	}
	switch v := v.(type) {
	case string:
		return quote(v)
	case bool:
		if v {
			return "True"
		}
		return "False"
	case list:
		return "[" + join(v) + "]"
	case tuple:
		if len(v) == 1 {
			return "(" + join(v) + ",)"
		}
		return "(" + join(v) + ")"
	}
	return fmt.Sprint(v)
}

func quote(s string) string {
	mark := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		mark = '"'
	}
	out := utf8.AppendRune(nil, mark)
	for _, r := range s {
		switch {
		case r == mark || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\t' || r == '\n' || r == '\r':
			out = append(out, strings.Trim(strconv.QuoteRune(r), "'")...)
		case unicode.IsPrint(r):
			out = utf8.AppendRune(out, r)
		case r <= 0xff:
			out = fmt.Appendf(out, `\x%02x`, r)
		case r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\U%08x`, r)
		}
	}
	return string(utf8.AppendRune(out, mark))
}
