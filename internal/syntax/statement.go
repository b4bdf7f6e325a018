package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Script parses a text as statements. Unless reserve is nil, it is told how much memory the parse is about
// to take in all, which it may refuse, and at the end how much the text and the statements keep.
func Script(text string, reserve func(bytes int) error) (statements []*Node, err error) {
	defer catch(&err)
	text = normalized(text)
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			fail(Position{1, 1}.after(text[:i]), "this is not text in UTF-8")
		}
	}
	m := &meter{reserve: reserve}
	m.add(Position{1, 1}, textCopies*len(text))
	p := newParser(text, Position{1, 1}, true, m)
	for p.peek().kind != tokenEnd {
		statements = append(statements, p.statement()...)
	}
	// The tokens are garbage now.
	kept := textCopies * len(text)
	for range Walk(statements) {
		kept += nodeBytes
	}
	(&meter{reserve: reserve}).add(Position{1, 1}, kept)
	return statements, nil
}

// statement reads a line, and any block that belongs to it.
func (p *parser) statement() []*Node {
	t := p.peek()
	var n *Node
	switch {
	case p.take("if"):
		n = p.conditional(t)
	case p.take("while"):
		n = p.loop(p.node(While, t, p.named()))
	case p.take("for"):
		n = p.loop(p.node(For, t, p.loopTarget(), p.bareTuple()))
	case p.take("def"):
		n = p.def()
	case p.take("try"):
		n = p.try(t)
	case p.take("with"):
		n = p.with(t)
	default:
		n = p.unsupportedStatement()
	}
	if n == nil {
		return p.line()
	}
	return []*Node{n}
}

// unsupportedStatement reads one of the compound statements that are outside the subset, or returns nil.
// What it defines stays within the node, so that uses of that are not reported as unknown names too.
func (p *parser) unsupportedStatement() (n *Node) {
	t := p.peek()
	p.enter(t.Position)
	defer p.leave()
	switch {
	case p.take("class"):
		n = p.unsupported(Refused, t.Position, "defining a class")
		n.Body = []*Node{p.node(Assign, t, p.node(Name, p.name()), p.literal(t.Position, None{}))}
		p.skipStatement()
	case p.take("async"):
		n = p.unsupported(Refused, t.Position, "async")
		n.Body = p.statement()
	case p.take("@"):
		n = p.unsupported(Refused, t.Position, "a decorator")
		p.skipStatement()
		n.Body = p.statement()
	case p.at("match") && p.opensBlock():
		n = p.unsupported(Unsupported, t.Position, "match")
		p.skipStatement()
	}
	return n
}

// opensBlock reports whether the current line ends in a colon.
func (p *parser) opensBlock() bool {
	end := slices.IndexFunc(p.tokens, func(t token) bool { return t.kind == tokenNewline })
	return end > 0 && p.tokens[end-1].text == ":"
}

// skipStatement drops the rest of a line, and any block that follows it.
func (p *parser) skipStatement() {
	for depth := 0; ; {
		t := p.next()
		switch t.kind {
		case tokenIndent:
			depth++
		case tokenDedent:
			depth--
		}
		if t.kind == tokenEnd || t.kind >= tokenNewline && depth <= 0 && p.peek().kind != tokenIndent {
			return
		}
	}
}

func (p *parser) loop(n *Node) *Node {
	p.loops++
	n.Body = p.block()
	p.loops--
	if p.take("else") {
		n.Else = p.block()
	}
	return n
}

// loopTarget reads what stands between "for" and "in", and the latter.
func (p *parser) loopTarget() *Node { return checkTarget(p.tuple("in", p.target)) }

func (p *parser) target() *Node {
	if p.at("*") {
		return p.node(Spread, p.next(), p.postfix())
	}
	return p.postfix()
}

func (p *parser) try(t token) *Node {
	n := p.node(Try, t)
	n.Body = p.block()
	for p.at("except") {
		handler := p.node(Handler, p.next(), nil, nil)
		if !p.at(":") {
			handler.Args[0] = p.expression()
		}
		if p.take("as") {
			handler.Args[1] = p.node(Name, p.name())
		}
		handler.Body = p.block()
		n.Args = append(n.Args, handler)
	}
	if len(n.Args) > 0 && p.take("else") {
		n.Else = p.block()
	}
	if !p.at("finally") {
		if len(n.Args) == 0 {
			fail(t.Position, "try needs except or finally")
		}
		return n
	}
	outer := p.node(Finally, p.next())
	outer.Body, outer.Else = []*Node{n}, p.block()
	if len(n.Args) == 0 {
		outer.Body = n.Body
	}
	return outer
}

// with reads several managers as one statement within another.
func (p *parser) with(t token) *Node {
	depth := p.depth
	manager := func() *Node {
		p.enter(p.peek().Position)
		n := p.node(With, t, p.expression(), nil)
		if p.take("as") {
			n.Args[1] = checkTarget(p.postfix())
		}
		return n
	}
	var all []*Node
	if p.bracketsEndHeader() && p.take("(") {
		all, _ = p.items(")", manager)
	}
	for len(all) == 0 || p.take(",") {
		all = append(all, manager())
	}
	body := p.block()
	for _, n := range slices.Backward(all) {
		n.Body, body = body, []*Node{n}
	}
	p.depth = depth
	return body[0]
}

// bracketsEndHeader reports whether a colon follows the parentheses that come next.
func (p *parser) bracketsEndHeader() bool {
	depth := 0
	for i, t := range p.tokens {
		switch t.text {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth <= 0 {
			return i > 0 && p.tokens[i+1].text == ":"
		}
	}
	return false
}

func (p *parser) conditional(t token) *Node {
	p.enter(t.Position)
	defer p.leave()
	n := p.node(If, t, p.named())
	n.Body = p.block()
	if t := p.peek(); p.take("elif") {
		n.Else = []*Node{p.conditional(t)}
	} else if p.take("else") {
		n.Else = p.block()
	}
	return n
}

func (p *parser) block() (body []*Node) {
	p.enter(p.peek().Position)
	defer p.leave()
	p.expect(":")
	if p.peek().kind != tokenNewline {
		return p.line()
	}
	p.next()
	if p.peek().kind != tokenIndent {
		fail(p.peek().Position, "an indented block must follow the colon")
	}
	for p.next(); p.peek().kind != tokenDedent; {
		body = append(body, p.statement()...)
	}
	p.next()
	return body
}
