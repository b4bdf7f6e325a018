package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"

	"gpuarr/internal/literal"
)

// strings reads literals that follow one another, which Python joins.
func (p *parser) strings() *Node {
	n := p.node(Format, token{Position: p.peek().Position})
	binary := strings.ContainsAny(LeadingName(p.peek().text), "bB")
	for p.peek().kind == tokenString {
		t := p.next()
		prefix := strings.ToLower(LeadingName(t.text))
		if strings.Contains(prefix, "b") != binary {
			fail(t.Position, "bytes cannot be joined to a string")
		}
		if !slices.Contains([]string{"", "u", "r", "f", "fr", "rf", "b", "br", "rb"}, prefix) {
			n.Args = append(n.Args, p.unsupported(Unsupported, t.Position, "a string with the prefix "+prefix))
			continue
		}
		quote := quoteOf(t.text[len(prefix):])
		start := len(prefix) + len(quote)
		body := text{p, t.text[start : len(t.text)-len(quote)], t.after(t.text[:start]), strings.Contains(prefix, "r"), strings.Contains(prefix, "f")}
		if binary {
			n.Args = append(n.Args, p.literal(t.Position, body.bytes()))
		} else {
			n.Args = append(n.Args, body.pieces(false)...)
		}
	}
	var whole strings.Builder
	for _, piece := range n.Args {
		if piece.Kind != Literal {
			n.raiseAbove(n.Args)
			return n
		}
		whole.WriteString(piece.Value.(string))
	}
	if binary {
		n.Kind, n.Args, n.Text = Bytes, nil, whole.String()
		return n
	}
	return p.literal(n.Position, whole.String())
}

// text is what is left of the inside of a string.
type text struct {
	parser         *parser
	rest           string
	at             Position
	raw, formatted bool
}

func (t *text) take(n int) (taken string) {
	taken, t.rest, t.at = t.rest[:n], t.rest[n:], t.at.after(t.rest[:n])
	return taken
}

// pieces reads to the end, or in a field's format to its closing brace.
func (t *text) pieces(inField bool) (all []*Node) {
	var plain strings.Builder
	flush := func() {
		all = append(all, t.parser.literal(t.at, plain.String()))
		plain.Reset()
	}
	for t.rest != "" && (!inField || t.rest[0] != '}') {
		switch c := t.rest[0]; {
		case c == '\\' && !t.raw && (!t.formatted || !strings.HasPrefix(t.rest, `\{`)):
			plain.WriteString(t.escape())
		case !t.formatted || c != '{' && c != '}':
			plain.WriteString(t.take(max(span(t.rest, func(r rune) bool { return !strings.ContainsRune(`\{}`, r) }), 1)))
		case !inField && len(t.rest) > 1 && t.rest[1] == c:
			plain.WriteString(t.take(2)[1:])
		case c == '}':
			fail(t.at, "a lone } in an f-string must be doubled")
		default:
			flush()
			all = append(all, t.field()...)
		}
	}
	flush()
	return all
}

// bytes reads to the end of a literal with the prefix b, in which \u, \U and \N are no escapes.
func (t *text) bytes() string {
	var data []byte
	for t.rest != "" {
		switch c := t.rest[0]; {
		case c >= utf8.RuneSelf:
			fail(t.at, "bytes can hold only ASCII characters; write others as \\xff")
		case c == '\\' && !t.raw && strings.IndexAny(t.rest[1:], "uUN") != 0:
			for _, code := range t.escape() {
				data = append(data, byte(code))
			}
		default:
			data = append(data, t.take(1)...)
		}
	}
	return string(data)
}

// escape reads the escape sequence that comes next.
func (t *text) escape() string {
	value, size := literal.Unescape(t.rest)
	switch {
	case strings.HasPrefix(t.rest, `\N`):
		fail(t.at, `\N{...} is not supported`)
	case size == 0 || !utf8.ValidString(value):
		fail(t.at, `this %s escape is not a character; in a path, double the backslash or use /`, t.rest[:2])
	}
	t.take(size)
	return value
}

// field reads {expression=!conversion:format}, of which only the expression is needed.
func (t *text) field() (all []*Node) {
	start := t.at
	t.parser.enter(start)
	defer t.parser.leave()
	t.take(1)
	at := t.at
	source := t.take(t.expressionLength())
	expression, echoed := strings.CutSuffix(strings.TrimRight(source, " "), "=")
	if strings.TrimSpace(expression) == "" {
		fail(start, "the braces hold no expression")
	}
	inner := newParser(expression, at, false, t.parser.meter)
	inner.depth = t.parser.depth
	n := inner.node(Field, token{Position: at}, inner.tuple("", inner.element), nil)
	if strings.HasPrefix(t.rest, "!") {
		n.Text = t.take(min(2, len(t.rest)))[1:]
		if n.Text != "r" && n.Text != "s" && n.Text != "a" {
			fail(start, "the conversions are !s, !r and !a")
		}
	}
	if strings.HasPrefix(t.rest, ":") {
		t.take(1)
		n.Args[1] = t.parser.node(Format, token{Position: t.at})
		n.Args[1].Args = t.pieces(true)
		n.raiseAbove(n.Args[1].Args)
	} else if echoed && n.Text == "" {
		n.Text = "r"
	}
	if !strings.HasPrefix(t.rest, "}") {
		fail(start, "this { is never closed")
	}
	t.take(1)
	if echoed {
		all = append(all, t.parser.literal(at, source))
	}
	return append(all, n)
}

func (t *text) expressionLength() int {
	depth, quote := 0, byte(0)
	for i := range len(t.rest) {
		switch c := t.rest[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ')' || c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == '}' || c == ':' || c == '!' && !strings.HasPrefix(t.rest[i:], "!=")):
			return i
		}
	}
	return len(t.rest)
}
