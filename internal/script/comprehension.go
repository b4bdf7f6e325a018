package script

import "gpuarr/internal/syntax"

func (c *compiler) comprehension(n *syntax.Node) code {
	makes, over := n.Value.(syntax.Kind), c.expression(n.Args[0])
	if makes == syntax.Generator {
		return c.inner("a generator", n.Scope).generator(n, over)
	}
	inner := c.inner("", n.Scope)
	loop := inner.loop(n.Body[0])
	return func(in *interpreter) Value {
		items := in.keep(over(in))
		in.at = n.Args[0].Position
		s := inner.newScope(in.scope)
		in.allocate(1, dictBytes)
		switch makes {
		case syntax.List:
			s.result = &list{}
		case syntax.Set:
			s.result = &set{}
		default:
			s.result = &dict{}
		}
		in.enter(s)
		loop.run(in, items)
		in.leave()
		return s.recycle()
	}
}

// item adds to the result of a comprehension.
func (c *compiler) item(n *syntax.Node) action {
	if pair := n.Args[0]; pair.Kind == syntax.Pair {
		key, value := c.expression(pair.Args[0]), c.expression(pair.Args[1])
		return func(in *interpreter) flow {
			k, v := in.keep(key(in)), in.keep(value(in))
			in.at = pair.Position
			in.scope.result.(*dict).setItem(in, k, v)
			return flowNext
		}
	}
	value := c.expression(n.Args[0])
	return func(in *interpreter) flow {
		v := in.keep(value(in))
		in.at = n.Args[0].Position
		if l, ok := in.scope.result.(*list); ok {
			in.push(l, v)
		} else {
			in.scope.result.(*set).add(in, v)
		}
		return flowNext
	}
}

// clause is a loop of a generator expression, with the conditions that follow it.
type clause struct {
	at    syntax.Position
	over  code // nil for the first, which is evaluated outside
	store storer
	tests []func(*interpreter) bool
}

func (cl *clause) accepts(in *interpreter, item Value) bool {
	cl.store(in, item)
	for _, test := range cl.tests {
		if !test(in) {
			return false
		}
	}
	return true
}

// generator compiles a generator expression. Its scope's result is a list of the iterators of the loops that are under way.
func (c *compiler) generator(n *syntax.Node, first code) code {
	var clauses []clause
	part := n.Body[0]
	for ; part.Kind != syntax.Item; part = part.Body[0] {
		if part.Kind == syntax.If {
			last := &clauses[len(clauses)-1]
			last.tests = append(last.tests, c.test(part.Args[0]))
			continue
		}
		cl := clause{at: part.Position, store: c.target(part.Args[0])}
		if len(clauses) > 0 {
			cl.over = c.expression(part.Args[1])
		}
		clauses = append(clauses, cl)
	}
	value := c.expression(part.Args[0])
	return func(in *interpreter) Value {
		over := in.keep(first(in))
		in.at = n.Args[0].Position
		in.allocate(1, functionBytes)
		s, loops, running := c.newScope(in.scope), &list{items: []Value{in.iterator(over)}}, false
		s.result = loops
		return &iterator{captured: s, next: func() (item Value, ok bool) {
			if running {
				fail("a generator cannot be resumed from within itself, or after an exception")
			}
			running = true
			in.enter(s)
			if ok = advance(in, clauses, loops); ok {
				item = value(in)
			}
			in.leave()
			running = false
			return item, ok
		}}
	}
}

// advance gives a generator's variables the next values that pass its conditions, and reports whether there are any.
func advance(in *interpreter, clauses []clause, loops *list) bool {
	held := len(in.held)
	for len(loops.items) > 0 {
		in.release(held)
		depth := len(loops.items) - 1
		in.at = clauses[depth].at
		item, ok := loops.items[depth].(*iterator).next()
		switch {
		case !ok:
			loops.items = truncate(loops.items, depth)
		case !clauses[depth].accepts(in, item):
		case depth == len(clauses)-1:
			return true
		default:
			over := in.keep(clauses[depth+1].over(in))
			in.at = clauses[depth+1].at
			loops.items = append(loops.items, in.iterator(over))
		}
	}
	return false
}
