package syntax

// display reads what follows an opening bracket: a tuple, a list, a set, a dict, a comprehension, or one expression in parentheses.
func (p *parser) display(kind Kind, opener token, closer string, item func() *Node) *Node {
	if p.take(closer) {
		if kind == Set {
			kind = Dict
		}
		return p.node(kind, opener)
	}
	first := item()
	if isEntry(first) {
		kind = Dict
	}
	if p.at("for") {
		if kind == Tuple {
			kind = Generator
		}
		n := p.comprehension(kind, opener.Position, first)
		p.expect(closer)
		return n
	}
	if !p.take(",") {
		p.expect(closer)
		if kind == Tuple && first.Kind != Spread {
			return first
		}
		return p.node(kind, opener, first)
	}
	rest, _ := p.items(closer, item)
	for _, n := range rest {
		if isEntry(n) != isEntry(first) {
			fail(n.Position, "the items of a dict all have keys, and those of a set have none")
		}
	}
	return p.node(kind, opener, append([]*Node{first}, rest...)...)
}

func isEntry(n *Node) bool { return n.Kind == Pair || n.Kind == SpreadDict }

// entry reads an item of a dict or of a set.
func (p *parser) entry() *Node {
	if p.at("**") {
		return p.node(SpreadDict, p.next(), p.binary(0))
	}
	key := p.element()
	if key.Kind == Spread || !p.at(":") {
		return key
	}
	return p.node(Pair, p.next(), key, p.expression())
}

// comprehension reads the clauses that follow an item.
func (p *parser) comprehension(makes Kind, at Position, item *Node) *Node {
	if item.Kind == Spread || item.Kind == SpreadDict {
		fail(item.Position, "the item of a comprehension cannot be unpacked")
	}
	n := p.node(Comprehension, token{Position: at})
	n.Value, n.Scope = makes, &Scope{}
	n.setBody(p.clauses(item))
	// Python evaluates the first iterable outside the comprehension's scope: [x for x in x] works.
	loop := n.Body[0]
	n.Args, loop.Args = loop.Args[1:], loop.Args[:1]
	return n
}

// clauses reads the loops and conditions of a comprehension, as the statements that they stand for.
func (p *parser) clauses(item *Node) *Node {
	t := p.peek()
	p.enter(t.Position)
	defer p.leave()
	var n *Node
	switch {
	case p.take("for"):
		n = p.node(For, t, p.loopTarget(), p.logical("or"))
	case p.take("if"):
		n = p.node(If, t, p.logical("or"))
	default:
		return p.node(Item, t, item)
	}
	n.setBody(p.clauses(item))
	return n
}
