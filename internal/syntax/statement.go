package syntax

import (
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
		return []*Node{p.conditional(t)}
	case p.take("while"):
		n = p.node(While, t, p.expression())
	case p.take("for"):
		n = p.node(For, t, checkTarget(p.tuple("in", p.postfix)), p.bareTuple())
	default:
		return p.line()
	}
	p.loops++
	n.Body = p.block()
	p.loops--
	if p.at("else") {
		fail(p.peek().Position, "else after a loop is not supported")
	}
	return []*Node{n}
}

func (p *parser) conditional(t token) *Node {
	p.enter(t.Position)
	defer p.leave()
	n := p.node(If, t, p.expression())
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

func (p *parser) line() (all []*Node) {
	for more := true; more; more = p.take(";") && p.peek().kind != tokenNewline {
		all = append(all, p.simple()...)
	}
	if t := p.next(); t.kind != tokenNewline {
		p.unexpected(t)
	}
	return all
}

// bareTuple reads expressions that commas make a tuple of, with no bracket to end them.
func (p *parser) bareTuple() *Node {
	first, items := p.peek(), []*Node{p.expression()}
	if !p.at(",") {
		return items[0]
	}
	for p.take(",") && !p.at("=", ":", ";") && p.peek().kind != tokenNewline {
		items = append(items, p.expression())
	}
	return p.node(Tuple, first, items...)
}

func (p *parser) simple() []*Node {
	t := p.peek()
	switch {
	case p.at("break", "continue") && p.loops == 0:
		fail(t.Position, "%s is outside any loop", t.text)
	case p.at("break", "continue", "pass"):
		return []*Node{p.node(map[string]Kind{"break": Break, "continue": Continue, "pass": Pass}[t.text], p.next())}
	case p.take("import"), p.take("from"):
		return p.imports(t)
	case p.take("assert"):
		n := p.node(Assert, t, p.expression())
		if p.take(",") {
			n.Args = append(n.Args, p.expression())
		}
		return []*Node{n}
	case p.take("del"):
		n := p.node(Delete, t)
		for more := true; more; more = p.take(",") {
			n.Args = append(n.Args, p.node(Name, p.name()))
		}
		return []*Node{n}
	}
	return []*Node{p.assignment()}
}

func (p *parser) assignment() *Node {
	first := p.peek()
	sides, t := []*Node{p.bareTuple()}, p.peek()
	switch {
	case p.at("+=", "-=", "*=", "/=", "//=", "%=", "**=", "@=", "&=", "|=", "^=", "<<=", ">>="):
		t.text = strings.TrimSuffix(p.next().text, "=")
		if sides[0].Kind == Tuple || sides[0].Kind == List {
			fail(t.Position, "%s= takes one target", t.text)
		}
		return p.node(Augmented, t, checkTarget(sides[0]), p.bareTuple())
	case p.at(":"):
		fail(t.Position, "a type annotation is not supported")
	case first.text == "match" && t.kind < tokenSymbol:
		fail(first.Position, "match is not supported")
	case !p.at("="):
		return sides[0]
	}
	for p.take("=") {
		checkTarget(sides[len(sides)-1])
		sides = append(sides, p.bareTuple())
	}
	return p.node(Assign, t, sides...)
}

func checkTarget(n *Node) *Node {
	switch n.Kind {
	case Name, Subscript, Attribute:
	case Tuple, List:
		for _, item := range n.Args {
			checkTarget(item)
		}
	default:
		fail(n.Position, "this cannot be assigned to")
	}
	return n
}

// imports reads "import a.b as c, d" or "from a.b import c, d as e".
func (p *parser) imports(keyword token) (all []*Node) {
	bind := func(t token, what Imported) *Node {
		n := p.node(Import, t)
		if p.take("as") {
			n.Text = p.name().text
		} else if what.Member == "" {
			n.Text, _, _ = strings.Cut(t.text, ".")
			what.Module = n.Text
		}
		n.Value = what
		return n
	}
	item := func() *Node { t := p.dottedName(); return bind(t, Imported{Module: t.text}) }
	if keyword.text == "from" {
		module := p.dottedName()
		p.expect("import")
		if p.take("*") {
			return []*Node{bind(token{Position: module.Position}, Imported{module.text, "*"})}
		}
		item = func() *Node { t := p.name(); return bind(t, Imported{module.text, t.text}) }
		if p.take("(") {
			all, _ = p.items(")", item)
			return all
		}
	}
	for more := true; more; more = p.take(",") {
		all = append(all, item())
	}
	return all
}

func (p *parser) dottedName() token {
	t := p.name()
	parts := []string{t.text}
	for p.take(".") {
		parts = append(parts, p.name().text)
	}
	t.text = strings.Join(parts, ".")
	return t
}
