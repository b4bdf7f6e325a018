package script

import (
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// node is an expression. Which fields are set depends on its kind.
type node struct {
	kind   nodeKind
	column int
	text   string  // a name, an attribute, a keyword or an operator
	value  Value   // of a literal
	args   []*node // operands or items; the omitted parts of a slice are nil
}

type nodeKind int

const (
	nodeLiteral nodeKind = iota
	nodeName
	nodeUnary
	nodeBinary
	nodeTuple
	nodeList
	nodeSlice
	nodeAttribute
	nodeSubscript
	nodeCall    // args[0] is what is called
	nodeKeyword // name=args[0], in a call
)

// MaxDepth bounds how deeply an expression may nest.
const MaxDepth = 200

// parser is a recursive descent over tokens. After the first error it sees only the end of the text.
type parser struct {
	tokens []token
	depth  int
	err    error
}

// parse reads a whole text as items that commas make a tuple of.
func parse(text string, item func(*parser) *node) (*node, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens}
	n := p.tuple("", item)
	return n, p.err
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return t
}

// at reports whether the next token is one of some symbols; "" is the end of the text.
func (p *parser) at(symbols ...string) bool { return slices.Contains(symbols, p.peek().text) }

func (p *parser) take(symbol string) bool {
	found := p.at(symbol)
	if found {
		p.next()
	}
	return found
}

func (p *parser) fail(err error) *node {
	if p.err == nil {
		p.err = err
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
	return &node{}
}

func (p *parser) unexpected(t token) *node {
	if t.kind == tokenEnd {
		return p.fail(errorAt(t.column, "unexpected end"))
	}
	return p.fail(errorAt(t.column, "unexpected %q", t.text))
}

// items reads a comma-separated list up to closer, and reports whether it had a comma.
func (p *parser) items(closer string, item func(*parser) *node) (items []*node, comma bool) {
	for p.err == nil && !p.take(closer) {
		items = append(items, item(p))
		if p.take(",") {
			comma = true
		} else if !p.at(closer) {
			p.unexpected(p.peek())
		}
	}
	return items, comma
}

func (p *parser) tuple(closer string, item func(*parser) *node) *node {
	column := p.peek().column
	items, comma := p.items(closer, item)
	if len(items) == 1 && !comma {
		return items[0]
	}
	return &node{kind: nodeTuple, column: column, args: items}
}

// selector reads an expression or a slice.
func (p *parser) selector() *node {
	slice := &node{kind: nodeSlice, column: p.peek().column, args: make([]*node, 3)}
	for i := range slice.args {
		if !p.at(":") && (i == 0 || !p.at(",", "]", "")) {
			slice.args[i] = p.expression()
		}
		if i == 2 || !p.take(":") {
			if i == 0 {
				return slice.args[0]
			}
			break
		}
	}
	return slice
}

// Binary operators that group to the left, loosest first.
var precedence = [][]string{{"+", "-"}, {"*", "/", "//", "%"}}

func (p *parser) expression() *node { return p.binary(0) }

func (p *parser) binary(level int) *node {
	if level == len(precedence) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for p.at(precedence[level]...) {
		op := p.next()
		left = &node{kind: nodeBinary, column: op.column, text: op.text, args: []*node{left, p.binary(level + 1)}}
	}
	return left
}

func (p *parser) unary() *node {
	if p.depth++; p.depth > MaxDepth {
		return p.fail(errorAt(p.peek().column, "nested more than %d deep", MaxDepth))
	}
	defer func() { p.depth-- }()
	if p.at("+", "-") {
		op := p.next()
		return &node{kind: nodeUnary, column: op.column, text: op.text, args: []*node{p.unary()}}
	}
	base := p.postfix()
	if op := p.peek(); p.take("**") {
		return &node{kind: nodeBinary, column: op.column, text: op.text, args: []*node{base, p.unary()}}
	}
	return base
}

func (p *parser) postfix() *node {
	n := p.atom()
	for {
		column := p.peek().column
		switch {
		case p.take("."):
			name := p.next()
			if name.kind != tokenName {
				return p.unexpected(name)
			}
			n = &node{kind: nodeAttribute, column: name.column, text: name.text, args: []*node{n}}
		case p.take("["):
			n = &node{kind: nodeSubscript, column: column, args: []*node{n, p.tuple("]", (*parser).selector)}}
		case p.take("("):
			args, _ := p.items(")", (*parser).argument)
			n = &node{kind: nodeCall, column: n.column, args: append([]*node{n}, args...)}
		default:
			return n
		}
	}
}

func (p *parser) argument() *node {
	if name := p.peek(); name.kind == tokenName && p.tokens[1].text == "=" {
		p.tokens = p.tokens[2:]
		return &node{kind: nodeKeyword, column: name.column, text: name.text, args: []*node{p.expression()}}
	}
	return p.expression()
}

func (p *parser) atom() *node {
	t := p.next()
	literal := func(v Value) *node { return &node{kind: nodeLiteral, column: t.column, value: v} }
	switch {
	case t.kind == tokenNumber:
		v, ok := parseNumber(t.text)
		if !ok {
			return p.fail(errorAt(t.column, "%q is not a number", t.text))
		}
		return literal(v)
	case t.kind == tokenString:
		return literal(t.text[1 : len(t.text)-1])
	case t.text == "...":
		return literal(Ellipsis{})
	case t.text == "None":
		return literal(None{})
	case t.text == "True" || t.text == "False":
		return literal(t.text == "True")
	case t.kind == tokenName:
		return &node{kind: nodeName, column: t.column, text: t.text}
	case t.text == "(":
		return p.tuple(")", (*parser).expression)
	case t.text == "[":
		items, _ := p.items("]", (*parser).expression)
		return &node{kind: nodeList, column: t.column, args: items}
	}
	return p.unexpected(t)
}

// parseNumber reads one of Python's numeric literals.
func parseNumber(text string) (Value, bool) {
	lower := strings.ToLower(text)
	if digits := strings.ReplaceAll(lower, "_", ""); strings.Trim(digits, "0123456789") == "" {
		// Python refuses 010, which C reads as eight.
		n, ok := new(big.Int).SetString(lower, 0)
		return n, ok && (digits[0] != '0' || n.Sign() == 0)
	}
	if len(lower) > 1 && lower[0] == '0' && strings.Contains("xob", lower[1:2]) {
		return new(big.Int).SetString(lower, 0)
	}
	mantissa, imaginary := strings.CutSuffix(lower, "j")
	f, err := strconv.ParseFloat(mantissa, 64)
	ok := err == nil || errors.Is(err, strconv.ErrRange)
	if imaginary {
		return complex(0, f), ok
	}
	return f, ok
}
