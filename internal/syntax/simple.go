package syntax

import "strings"

// line reads simple statements, which are those without a block.
func (p *parser) line() (all []*Node) {
	for more := true; more; more = p.take(";") && p.peek().kind != tokenNewline {
		if p.at("import", "from") {
			all = append(all, p.imports(p.next())...)
		} else {
			all = append(all, p.simple())
		}
	}
	if t := p.next(); t.kind != tokenNewline {
		p.unexpected(t)
	}
	return all
}

// atEnd reports whether no expression can start here.
func (p *parser) atEnd() bool {
	return p.peek().kind >= tokenNewline || p.at("", "=", ":", ";", ")", "]", "}")
}

// bareTuple reads expressions that commas make a tuple of, with no bracket to end them.
func (p *parser) bareTuple() *Node {
	first, items := p.peek(), []*Node{p.element()}
	if !p.at(",") {
		if items[0].Kind == Spread {
			fail(first.Position, "a starred expression must be in a list or a tuple")
		}
		return items[0]
	}
	for p.take(",") && !p.atEnd() {
		items = append(items, p.element())
	}
	return p.node(Tuple, first, items...)
}

// several reads items that commas separate, with no bracket to end them.
func (p *parser) several(item func() *Node) []*Node {
	items := []*Node{item()}
	for p.take(",") && !p.atEnd() {
		items = append(items, item())
	}
	return items
}

// optional reads something unless the statement ends here.
func (p *parser) optional(item func() *Node) *Node {
	if p.atEnd() {
		return nil
	}
	return item()
}

func (p *parser) simple() *Node {
	t := p.peek()
	name := func() *Node { return p.node(Name, p.name()) }
	switch {
	case p.at("break", "continue") && p.loops == 0:
		fail(t.Position, "%s is outside any loop", t.text)
	case p.at("return", "nonlocal") && !p.inFunction:
		fail(t.Position, "%s is outside any function", t.text)
	case p.at("break", "continue", "pass"):
		return p.node(map[string]Kind{"break": Break, "continue": Continue, "pass": Pass}[t.text], p.next())
	case p.take("return"):
		return p.node(Return, t, p.optional(p.bareTuple))
	case p.take("raise"):
		n := p.node(Raise, t, p.optional(p.expression), nil)
		if p.take("from") {
			n.Args[1] = p.expression()
		}
		return n
	case p.take("global"):
		return p.node(Global, t, p.several(name)...)
	case p.take("nonlocal"):
		return p.node(Nonlocal, t, p.several(name)...)
	case p.take("assert"):
		n := p.node(Assert, t, p.named())
		if p.take(",") {
			n.Args = append(n.Args, p.expression())
		}
		return n
	case p.take("del"):
		return p.node(Delete, t, p.several(func() *Node { return checkTarget(p.postfix()) })...)
	}
	return p.assignment()
}

func (p *parser) assignment() *Node {
	sides, t := []*Node{p.bareTuple()}, p.peek()
	switch {
	case p.at("+=", "-=", "*=", "/=", "//=", "%=", "**=", "@=", "&=", "|=", "^=", "<<=", ">>="):
		t.text = strings.TrimSuffix(p.next().text, "=")
		if sides[0].Kind == Tuple || sides[0].Kind == List {
			fail(t.Position, "%s= takes one target", t.text)
		}
		return p.node(Augmented, t, checkTarget(sides[0]), p.bareTuple())
	case p.take(":"):
		checkTarget(sides[0])
		p.expression() // an annotation
		if !p.at("=") {
			return p.node(Pass, t)
		}
	case sides[0].Text == "print" && t.kind < tokenSymbol:
		fail(t.Position, "this is Python 2; write print(...)")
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
		starred := false
		for _, item := range n.Args {
			if item.Kind == Spread && !starred {
				item, starred = item.Args[0], true
			}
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
			what.Root = true
		}
		n.Value = what
		return n
	}
	item := func() *Node { t := p.dottedName(); return bind(t, Imported{Module: t.text}) }
	if keyword.text == "from" {
		module := p.sourceModule()
		p.expect("import")
		if p.take("*") {
			return []*Node{bind(token{Position: module.Position}, Imported{Module: module.text, Member: "*"})}
		}
		item = func() *Node { t := p.name(); return bind(t, Imported{Module: module.text, Member: t.text}) }
		if p.take("(") {
			all, _ = p.items(")", item)
			return all
		}
	}
	return p.several(item)
}

// sourceModule reads what follows "from", with any dots at its start.
func (p *parser) sourceModule() token {
	t := token{Position: p.peek().Position}
	var dots strings.Builder
	for p.at(".", "...") {
		dots.WriteString(p.next().text)
	}
	t.text = dots.String()
	if t.text == "" || !p.at("import") {
		t.text += p.dottedName().text
	}
	return t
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
