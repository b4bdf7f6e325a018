package syntax

import (
	"slices"
	"strings"
)

// Expression parses a text as expressions that commas make a tuple of.
func Expression(text string) (n *Node, err error) {
	defer catch(&err)
	p := newParser(normalized(text), Position{1, 1}, false, new(meter))
	p.inIsName = true
	return p.tuple("", p.expression), nil
}

// Key parses what stands between the brackets of a[...]. Brackets around the whole of it
// are dropped if it holds a slice, an ellipsis or None, and so cannot be a list of integers.
func Key(text string) (n *Node, err error) {
	defer catch(&err)
	p := newParser(normalized(text), Position{1, 1}, false, new(meter))
	depth, notList := 0, false
	for i := 0; p.at("[") && (i == 0 || depth > 0) && i < len(p.tokens)-1; i++ {
		depth += map[string]int{"[": 1, "]": -1}[p.tokens[i].text]
		notList = notList || slices.Contains([]string{":", "...", "None", "newaxis"}, p.tokens[i].text)
		if depth == 0 && notList && i == len(p.tokens)-2 {
			p.tokens = append(p.tokens[1:i], p.tokens[i+1])
		}
	}
	return p.tuple("", p.selector), nil
}

// parser is a recursive descent over tokens.
type parser struct {
	tokens []token
	meter  *meter
	depth  int
	// loops counts those around the current statement, within its function if it is inFunction.
	loops      int
	inFunction bool
	// inIsName allows "in" where an operand stands, since many a kernel has a parameter of that name.
	inIsName bool
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return t
}

// at reports whether the next token is one of some symbols or words; "" is the end of the text.
func (p *parser) at(texts ...string) bool {
	return p.peek().kind < tokenNewline && slices.Contains(texts, p.peek().text)
}

func (p *parser) take(text string) bool {
	found := p.at(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.unexpected(p.peek())
	}
}

var keywords = strings.Fields(`and as assert async await break class continue def del elif else except finally for from global if import in is
	lambda nonlocal not or pass raise return try while with yield None True False`)

func (p *parser) unexpected(t token) *Node {
	switch {
	case t.kind == tokenEnd:
		fail(t.Position, "unexpected end")
	case t.kind == tokenIndent:
		fail(t.Position, "unexpected indentation")
	case t.kind >= tokenNewline:
		fail(t.Position, "unexpected end of line")
	}
	fail(t.Position, "unexpected %.40q", t.text)
	return nil
}

func (p *parser) enter(at Position) {
	p.depth++
	if p.depth > MaxDepth {
		fail(at, "nested more than %d deep", MaxDepth)
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) node(kind Kind, t token, args ...*Node) *Node {
	p.meter.add(t.Position, nodeBytes)
	n := &Node{Kind: kind, Position: t.Position, Text: t.text, Args: args}
	n.raiseAbove(args)
	return n
}

// setBody is for the body of an expression, which is part of any chain that the expression is in.
func (n *Node) setBody(body *Node) {
	n.Body = []*Node{body}
	n.raiseAbove(n.Body)
}

// raiseAbove makes a node's height greater than those of its parts.
func (n *Node) raiseAbove(parts []*Node) {
	for _, part := range parts {
		if part != nil {
			n.height = max(n.height, part.height+1)
		}
	}
	if n.height > MaxChain {
		fail(n.Position, "more than %d operations in one chain", MaxChain)
	}
}

func (p *parser) literal(at Position, value any) *Node {
	n := p.node(Literal, token{Position: at})
	n.Value = value
	return n
}

// unsupported returns an Unsupported or a Refused node.
func (p *parser) unsupported(kind Kind, at Position, what string, args ...*Node) *Node {
	return p.node(kind, token{text: what + " is not supported", Position: at}, args...)
}

// items reads a comma-separated list up to closer, and reports whether it had a comma.
func (p *parser) items(closer string, item func() *Node) (items []*Node, comma bool) {
	for !p.take(closer) {
		items = append(items, item())
		switch {
		case p.take(","):
			comma = true
		case !p.at(closer):
			p.unexpected(p.peek())
		}
	}
	return items, comma
}

func (p *parser) tuple(closer string, item func() *Node) *Node {
	first := p.peek()
	items, comma := p.items(closer, item)
	if len(items) == 1 && !comma && items[0].Kind != Spread {
		return items[0]
	}
	return p.node(Tuple, first, items...)
}

// selector reads an expression or a slice.
func (p *parser) selector() *Node {
	if p.at("*") {
		return p.element()
	}
	first, parts := p.peek(), make([]*Node, 3)
	for i := range parts {
		if !p.at(":") && (i == 0 || !p.at(",", "]", "")) {
			parts[i] = p.named()
		}
		if i == 2 || !p.take(":") {
			if i == 0 {
				return parts[0]
			}
			break
		}
	}
	return p.node(Slice, first, parts...)
}

// element reads an item of a list, a tuple or a set.
func (p *parser) element() *Node {
	if p.at("*") {
		return p.node(Spread, p.next(), p.binary(0))
	}
	return p.named()
}

// named reads an expression, perhaps with "name :=" before it.
func (p *parser) named() *Node {
	if p.peek().kind != tokenName || p.tokens[1].text != ":=" {
		return p.expression()
	}
	name := p.node(Name, p.name())
	return p.node(Named, p.next(), name, p.expression())
}

func (p *parser) expression() *Node {
	p.enter(p.peek().Position)
	defer p.leave()
	switch {
	case p.at("lambda"):
		return p.lambda()
	case p.at("yield"):
		n := p.unsupported(Refused, p.next().Position, "yield")
		p.take("from")
		if !p.atEnd() {
			n.Args = []*Node{p.expression()}
		}
		return n
	}
	value := p.logical("or")
	if t := p.peek(); p.take("if") {
		condition := p.logical("or")
		p.expect("else")
		return p.node(Condition, t, condition, value, p.expression())
	}
	return value
}

func (p *parser) logical(operator string) *Node {
	operand := p.negation
	if operator == "or" {
		operand = func() *Node { return p.logical("and") }
	}
	left := operand()
	for p.at(operator) {
		left = p.node(Logical, p.next(), left, operand())
	}
	return left
}

func (p *parser) negation() *Node {
	if p.at("not") {
		return p.prefixed(p.negation)
	}
	chain := []*Node{p.binary(0)}
	for p.at("==", "!=", "<", "<=", ">", ">=", "is", "in", "not") {
		operator := p.next()
		if operator.text == "not" {
			p.expect("in")
			operator.text = "not in"
		} else if operator.text == "is" && p.take("not") {
			operator.text = "is not"
		}
		chain = append(chain, p.node(Link, operator, p.binary(0)))
	}
	if len(chain) == 1 {
		return chain[0]
	}
	return p.node(Compare, token{Position: chain[1].Position}, chain...)
}

func (p *parser) prefixed(operand func() *Node) *Node {
	p.enter(p.peek().Position)
	defer p.leave()
	return p.node(Unary, p.next(), operand())
}

// Binary operators that group to the left, loosest first.
var precedence = [][]string{{"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%", "@"}}

func (p *parser) binary(level int) *Node {
	if level == len(precedence) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for p.at(precedence[level]...) {
		left = p.node(Binary, p.next(), left, p.binary(level+1))
	}
	return left
}

func (p *parser) unary() *Node {
	if p.at("+", "-", "~") {
		return p.prefixed(p.unary)
	}
	if p.at("await") {
		return p.unsupported(Refused, p.next().Position, "await", p.postfix())
	}
	base := p.postfix()
	if !p.at("**") {
		return base
	}
	p.enter(p.peek().Position)
	defer p.leave()
	return p.node(Binary, p.next(), base, p.unary())
}

func (p *parser) postfix() *Node {
	for n := p.atom(); ; {
		switch t := p.peek(); {
		case p.take("."):
			n = p.node(Attribute, p.name(), n)
		case p.take("["):
			if p.at("]") {
				p.unexpected(p.peek())
			}
			n = p.node(Subscript, t, n, p.tuple("]", p.selector))
		case p.take("("):
			n = p.node(Call, token{Position: n.Position}, append([]*Node{n}, p.arguments()...)...)
		default:
			return n
		}
	}
}

func (p *parser) name() token {
	t := p.next()
	if t.kind != tokenName || slices.Contains(keywords, t.text) {
		p.unexpected(t)
	}
	return t
}

// arguments reads those of a call, and its closing bracket.
func (p *parser) arguments() []*Node {
	args, _ := p.items(")", p.argument)
	named := map[string]bool{}
	for _, arg := range args {
		switch {
		case arg.Kind == Keyword && named[arg.Text]:
			fail(arg.Position, "%s is given twice", arg.Text)
		case arg.Kind == Keyword || arg.Kind == SpreadDict:
			named[arg.Text] = true
		case arg.Kind != Spread && len(named) > 0:
			fail(arg.Position, "an argument without a name cannot follow one with a name")
		}
	}
	return args
}

func (p *parser) argument() *Node {
	t := p.peek()
	switch {
	case t.kind == tokenName && p.tokens[1].text == "=":
		p.tokens = p.tokens[2:]
		return p.node(Keyword, t, p.expression())
	case p.take("*"):
		return p.node(Spread, t, p.expression())
	case p.take("**"):
		return p.node(SpreadDict, t, p.expression())
	}
	arg := p.named()
	if p.at("for") {
		return p.comprehension(Generator, t.Position, arg)
	}
	return arg
}

func (p *parser) atom() *Node {
	t := p.peek()
	constant := func(v any) *Node { return p.literal(p.next().Position, v) }
	switch {
	case t.kind == tokenNumber:
		v, ok := number(t.text)
		if !ok {
			fail(t.Position, "%.40q is not a number", t.text)
		}
		return constant(v)
	case t.kind == tokenString:
		return p.strings()
	case p.at("..."):
		return constant(Ellipsis{})
	case p.at("None"):
		return constant(None{})
	case p.at("True", "False"):
		return constant(t.text == "True")
	case p.take("("):
		return p.display(Tuple, t, ")", p.element)
	case p.take("["):
		return p.display(List, t, "]", p.element)
	case p.take("{"):
		return p.display(Set, t, "}", p.entry)
	case p.inIsName && p.at("in"):
		return p.node(Name, p.next())
	}
	return p.node(Name, p.name())
}
