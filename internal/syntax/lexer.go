package syntax

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	tokenEnd tokenKind = iota
	tokenNumber
	tokenName
	tokenString // its text has the prefix and the quotes
	tokenSymbol
	tokenNewline
	tokenIndent
	tokenDedent
)

type token struct {
	kind tokenKind
	text string
	Position
}

// fail ends the parsing; catch turns that into an error.
func fail(at Position, format string, args ...any) { panic(&Error{at, fmt.Errorf(format, args...)}) }

func catch(err *error) {
	if cause := recover(); cause != nil {
		fault, ours := cause.(*Error)
		if !ours {
			panic(cause)
		}
		*err = fault
	}
}

// normalized undoes what editors on Windows add.
func normalized(text string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	return strings.ReplaceAll(text, "\r", "\n")
}

// Longer symbols come before their prefixes.
var symbols = strings.Fields(`... **= //= >>= <<= ** // << >> <= >= == != += -= *= /= %= &= |= ^= @= := ->
	+ - * / % & | ^ ~ @ < > ( ) [ ] { } , : . = ;`)

type lexer struct {
	rest   string
	at     Position
	tokens []token
	meter  *meter
	// Within brackets, and in a text that is one expression, the ends of lines mean nothing.
	open    []token
	indents []string // nil for one expression
}

// newParser cuts a text into tokens, and returns a parser of those.
func newParser(text string, at Position, statements bool, m *meter) *parser {
	l := &lexer{rest: text, at: at, meter: m}
	if statements {
		l.indents = []string{""}
		l.indent()
	}
	for l.skipSpace(); l.rest != ""; l.skipSpace() {
		switch {
		case l.rest[0] != '\n':
			l.scan()
		case l.indents == nil || len(l.open) > 0:
			l.advance(1)
		default:
			l.emit(tokenNewline, 1)
			l.indent()
		}
	}
	if statements && len(l.open) > 0 {
		last := l.open[len(l.open)-1]
		fail(last.Position, "this %q is never closed", last.text)
	}
	if n := len(l.tokens); statements && n > 0 && l.tokens[n-1].kind < tokenNewline {
		l.emit(tokenNewline, 0)
		l.indent()
	}
	l.emit(tokenEnd, 0)
	return &parser{tokens: l.tokens, meter: m}
}

func (p Position) after(text string) Position {
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		p, text = Position{p.Line + strings.Count(text, "\n"), 1}, text[i+1:]
	}
	p.Column += utf8.RuneCountInString(text)
	return p
}

func (l *lexer) advance(n int) { l.at, l.rest = l.at.after(l.rest[:n]), l.rest[n:] }

func (l *lexer) emit(kind tokenKind, length int) {
	// The slices that are outgrown still count, as a larger one cannot reuse their memory. Doubling keeps them few.
	if len(l.tokens) == cap(l.tokens) {
		size := max(2*len(l.tokens), 4)
		l.meter.add(l.at, size*tokenBytes)
		l.tokens = append(make([]token, 0, size), l.tokens...)
	}
	l.tokens = append(l.tokens, token{kind, l.rest[:length], l.at})
	l.advance(length)
}

// span returns how many bytes at the start of a text pass a test.
func span(text string, test func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, test))
}

func (l *lexer) skipSpace() {
	for {
		l.advance(span(l.rest, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) }))
		switch {
		case strings.HasPrefix(l.rest, "#"):
			l.advance(span(l.rest, func(r rune) bool { return r != '\n' }))
		case strings.HasPrefix(l.rest, "\\\n"):
			l.advance(2)
		default:
			return
		}
	}
}

// indent goes to the next line that has a statement, and opens or closes blocks. Each
// block's indentation must start with that of the one around it, so a tab needs no width.
func (l *lexer) indent() {
	var own string
	for {
		own = l.rest[:span(l.rest, func(r rune) bool { return r == ' ' || r == '\t' })]
		l.skipSpace()
		if l.rest == "" {
			own = ""
		} else if l.rest[0] == '\n' {
			l.advance(1)
			continue
		}
		break
	}
	if outer := l.indents[len(l.indents)-1]; own != outer && strings.HasPrefix(own, outer) {
		l.indents = append(l.indents, own)
		l.emit(tokenIndent, 0)
	}
	for own != l.indents[len(l.indents)-1] {
		l.indents = l.indents[:len(l.indents)-1]
		if len(l.indents) == 0 {
			fail(l.at, "the indentation matches that of no block around it")
		}
		l.emit(tokenDedent, 0)
	}
}

func (l *lexer) scan() {
	text := l.rest
	word := span(text, isNamePart)
	switch {
	case isDigit(text[0]) || len(text) > 1 && text[0] == '.' && isDigit(text[1]):
		l.emit(tokenNumber, numberLength(text))
	case word <= 2 && word < len(text) && (text[word] == '"' || text[word] == '\'') && strings.Trim(text[:word], "rRfFbBuUtT") == "":
		l.emit(tokenString, l.stringLength(word))
	case word > 0:
		l.emit(tokenName, word)
	default:
		l.symbol()
	}
}

func (l *lexer) symbol() {
	for _, symbol := range symbols {
		if !strings.HasPrefix(l.rest, symbol) {
			continue
		}
		if strings.Contains("([{", symbol) {
			l.open = append(l.open, token{text: symbol, Position: l.at})
			if len(l.open) > MaxDepth {
				fail(l.at, "nested more than %d deep", MaxDepth)
			}
		} else if strings.Contains(")]}", symbol) && len(l.open) > 0 {
			l.open = l.open[:len(l.open)-1]
		}
		l.emit(tokenSymbol, len(symbol))
		return
	}
	r, _ := utf8.DecodeRuneInString(l.rest)
	fail(l.at, "unexpected %q", r)
}

// quoteOf returns the quotes that a text starts with: one, or three.
func quoteOf(text string) string {
	if triple := strings.Repeat(text[:1], 3); strings.HasPrefix(text, triple) {
		return triple
	}
	return text[:1]
}

func (l *lexer) stringLength(prefix int) int {
	quote := quoteOf(l.rest[prefix:])
	formatted := strings.ContainsAny(l.rest[:prefix], "fF")
	// Within the braces of an f-string there may be other strings, even with the same quotes.
	braces, inner := 0, byte(0)
	for i := prefix + len(quote); i < len(l.rest) && (l.rest[i] != '\n' || len(quote) == 3 || braces > 0 && inner == 0); i++ {
		switch c := l.rest[i]; {
		case c == '\\' && (!formatted || !strings.HasPrefix(l.rest[i+1:], "{")):
			i++
		case inner != 0:
			if c == inner {
				inner = 0
			}
		case braces > 0 && (c == '"' || c == '\''):
			inner = c
		case strings.HasPrefix(l.rest[i:], quote):
			return i + len(quote)
		case formatted && braces == 0 && strings.HasPrefix(l.rest[i:], "{{"):
			i++
		case formatted && c == '{':
			braces++
		case braces > 0 && c == '}':
			braces--
		}
	}
	if braces > 0 {
		fail(l.at, "a { in this string is never closed")
	}
	fail(l.at, "the string is not closed")
	return 0
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// LeadingName returns the letters, digits and underscores that a text starts with.
func LeadingName(text string) string { return text[:span(text, isNamePart)] }

// IsName reports whether a text is an identifier.
func IsName(text string) bool { return text != "" && !isDigit(text[0]) && LeadingName(text) == text }

// numberLength takes everything that could belong to a number; Number judges it.
func numberLength(text string) int {
	hex := strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X")
	for i, r := range text {
		exponentSign := (r == '+' || r == '-') && !hex && (text[i-1] == 'e' || text[i-1] == 'E')
		if !isNamePart(r) && r != '.' && !exponentSign {
			return i
		}
	}
	return len(text)
}

// Python refuses longer integers too; they take quadratic time to read.
const maxDigits = 4300

// number reads one of Python's numeric literals.
func number(text string) (any, bool) {
	lower := strings.ToLower(text)
	digits := strings.ReplaceAll(lower, "_", "")
	switch {
	case len(text) > maxDigits:
		return nil, false
	case strings.Trim(digits, "0123456789") == "":
		// Python refuses 010, which C reads as eight.
		n, ok := new(big.Int).SetString(lower, 0)
		return narrowed(n), ok && (digits[0] != '0' || n.Sign() == 0)
	case len(lower) > 1 && lower[0] == '0' && strings.Contains("xob", lower[1:2]):
		n, ok := new(big.Int).SetString(lower, 0)
		return narrowed(n), ok
	}
	mantissa, imaginary := strings.CutSuffix(lower, "j")
	f, err := strconv.ParseFloat(mantissa, 64)
	ok := err == nil || errors.Is(err, strconv.ErrRange)
	if imaginary {
		return complex(0, f), ok
	}
	return f, ok
}

// narrowed returns an integer as an int if it fits in one.
func narrowed(n *big.Int) any {
	if n != nil && n.IsInt64() {
		return int(n.Int64())
	}
	return n
}
