package script

import (
	"gpuarr/internal/syntax"
	"gpuarr/internal/units"
)

// flow says where control goes after a statement.
type flow int

const (
	flowNext flow = iota
	flowBreak
	flowContinue
)

// run runs statements up to the first that does not lead to the next.
func (in *interpreter) run(statements []*syntax.Node) flow {
	for _, n := range statements {
		held, height := len(in.held), len(in.stack)
		f := in.statement(n)
		in.at, in.stack = n.Position, truncate(in.stack, height)
		in.release(held)
		in.flushIfDue()
		in.release(held)
		if f != flowNext {
			return f
		}
	}
	return flowNext
}

func (in *interpreter) statement(n *syntax.Node) flow {
	in.at = n.Position
	switch n.Kind {
	case syntax.Assign:
		v := in.eval(n.Args[len(n.Args)-1])
		for _, target := range n.Args[:len(n.Args)-1] {
			in.assign(target, v)
		}
	case syntax.Augmented:
		in.augment(n)
	case syntax.If:
		if in.test(n.Args[0]) {
			return in.run(n.Body)
		}
		return in.run(n.Else)
	case syntax.While:
		return in.loop(n.Body, func() bool { return in.test(n.Args[0]) })
	case syntax.For:
		over := in.eval(n.Args[1])
		in.at = n.Args[1].Position
		return in.forLoop(n, over)
	case syntax.Break:
		return flowBreak
	case syntax.Continue:
		return flowContinue
	case syntax.Pass:
	case syntax.Item:
		in.extend(in.scope().result.(*list), in.eval(n.Args[0]))
	case syntax.Assert:
		in.assert(n)
	case syntax.Delete:
		for _, name := range n.Args {
			in.at = name.Position
			if *in.variable(name) == nil {
				fail("unknown name %q", name.Text)
			}
			*in.variable(name) = nil
		}
	case syntax.Import:
		in.importName(n)
	default:
		in.eval(n)
	}
	return flowNext
}

func (in *interpreter) assert(n *syntax.Node) {
	if in.test(n.Args[0]) {
		return
	}
	message := ""
	if len(n.Args) > 1 {
		message = ": " + in.str(in.eval(n.Args[1]))
	}
	in.at = n.Position
	fail("the assertion failed%s", message)
}

// loop runs a body each time that advance reports true. It handles break and continue, and hands any other flow on.
func (in *interpreter) loop(body []*syntax.Node, advance func() bool) flow {
	held, height := len(in.held), len(in.stack)
	for advance() {
		switch f := in.run(body); f {
		case flowNext, flowContinue:
		case flowBreak:
			return flowNext
		default:
			return f
		}
		in.stack = truncate(in.stack, height)
		in.release(held)
	}
	return flowNext
}

func (in *interpreter) forLoop(n *syntax.Node, over Value) flow {
	progress, items := &loopProgress{total: in.likelyLength(over)}, in.iterator(over)
	in.loops = append(in.loops, progress)
	defer func() { in.loops = in.loops[:len(in.loops)-1] }()
	return in.loop(n.Body, func() bool {
		item, ok := items.next()
		if ok {
			progress.done++
			in.hold(item)
			in.assign(n.Args[0], item)
		}
		return ok
	})
}

func (in *interpreter) assign(target *syntax.Node, v Value) {
	switch target.Kind {
	case syntax.Name:
		*in.variable(target) = v
		if a, ok := v.(*array); ok {
			in.trackHeight(a.memory)
		}
	case syntax.Subscript:
		container, index := in.eval(target.Args[0]), in.eval(target.Args[1])
		in.at = target.Position
		in.setItem(container, index, v)
	case syntax.Attribute:
		in.setAttribute(in.eval(target.Args[0]), target.Text, v)
	default:
		in.at = target.Position
		items := in.items(v)
		if len(items) != len(target.Args) {
			fail("%s cannot be unpacked into %s", units.Count(len(items), "value", "values"), units.Count(len(target.Args), "name", "names"))
		}
		for i, item := range items {
			in.assign(target.Args[i], item)
		}
	}
}

// augment is target op= value. An array or a list changes in place, and anything else is replaced.
func (in *interpreter) augment(n *syntax.Node) {
	var container, index, old Value
	if target := n.Args[0]; target.Kind == syntax.Name {
		old = in.eval(target)
	} else {
		container, index = in.eval(target.Args[0]), in.eval(target.Args[1])
		in.at = target.Position
		old = in.subscript(container, index)
	}
	value := in.eval(n.Args[1])
	in.at = n.Position
	if a, ok := in.loaded(container).(*array); ok {
		in.augmentItem(a, index, n.Text, old, value)
		return
	}
	result := in.augmented(n.Text, old, value)
	if container == nil {
		in.assign(n.Args[0], result)
	} else {
		in.setItem(container, index, result)
	}
}

// augmented returns the value of "old op= value".
func (in *interpreter) augmented(op string, old, value Value) Value {
	old = in.operand(op, old, value)
	switch own := old.(type) {
	case *array:
		if !own.scalar {
			in.augmentArray(own, op, value)
			return own
		}
	case *list:
		if op == "+" && !isArray(in.loaded(value)) {
			in.extend(own, in.items(value)...)
			return own
		}
		result := in.binary(op, old, value)
		if isList(result) {
			own.items, result = in.items(result), own
		}
		return result
	case hasInPlace:
		if own.inPlace(in, op, value) {
			return own
		}
	}
	return in.binary(op, old, value)
}

func (in *interpreter) importName(n *syntax.Node) {
	what := n.Value.(syntax.Imported)
	m := module(what.Module)
	var v Value = m
	switch {
	case what.Member == "*" && m == numpyModule:
		in.starred = true
		return
	case what.Member == "*":
		lacking("import * from " + what.Module).refuse()
	case !m.exists():
		v = lacking("the module " + what.Module)
	case what.Member != "":
		v = in.attribute(m, what.Member)
	case m == numpyModule:
		in.imported = true
	}
	*in.variable(n) = v
}
