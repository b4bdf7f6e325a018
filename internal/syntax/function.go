package syntax

// def reads what follows that keyword.
func (p *parser) def() *Node {
	name := p.name()
	p.expect("(")
	f := p.function(name, ")")
	if p.take("->") {
		p.expression()
	}
	loops, inFunction := p.loops, p.inFunction
	p.loops, p.inFunction = 0, true
	f.Body = p.block()
	p.loops, p.inFunction = loops, inFunction
	return p.node(Assign, name, p.node(Name, name), f)
}

func (p *parser) lambda() *Node {
	t := p.next()
	t.text = "<lambda>"
	f := p.function(t, ":")
	f.setBody(p.node(Return, t, p.expression()))
	return f
}

// function reads parameters up to a closer, and returns a Function with no body. Annotations are dropped.
func (p *parser) function(name token, closer string) *Node {
	h := &Header{Rest: -1, Keywords: -1}
	scope := &Scope{}
	var defaults []*Node
	starred := false
	parameter := func() {
		t := p.name()
		if scope.Declare(t.text) < len(h.Names) {
			fail(t.Position, "two parameters are called %s", t.text)
		}
		h.Names, defaults = append(h.Names, t.text), append(defaults, nil)
		if closer != ":" && p.take(":") {
			p.expression()
		}
	}
	p.items(closer, func() *Node {
		t := p.peek()
		switch {
		case h.Keywords >= 0:
			p.unexpected(t)
		case !starred && p.take("/"):
			h.PositionalOnly = len(h.Names)
		case p.take("**"):
			h.Keywords = len(h.Names)
			parameter()
		case !starred && p.take("*"):
			starred = true
			if !p.at(",") {
				h.Rest = len(h.Names)
				parameter()
			}
		default:
			parameter()
			last := len(defaults) - 1
			if p.take("=") {
				defaults[last] = p.expression()
			} else if !starred && last > 0 && defaults[last-1] != nil {
				fail(t.Position, "a parameter without a default cannot follow one with a default")
			}
			if !starred {
				h.Positional++
			}
		}
		return nil
	})
	f := p.node(Function, name, defaults...)
	f.Value, f.Scope = h, scope
	return f
}
