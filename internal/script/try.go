package script

import (
	"errors"
	"slices"

	"gpuarr/internal/syntax"
)

// The statements that raise exceptions, and those that see them pass.

func (c *compiler) raise(n *syntax.Node) action {
	value, cause := c.expression(n.Args[0]), c.expression(n.Args[1])
	return func(in *interpreter) flow {
		v := in.keep(value(in))
		cause(in)
		in.at = n.Position
		if n.Args[0] == nil {
			if in.handling == nil {
				raise(runtimeError, "No active exception to reraise")
			}
			panic(fault{in.handling.raised})
		}
		if kind, ok := v.(exceptionKind); ok {
			v = &exception{kind: kind}
		}
		e, ok := v.(*exception)
		if !ok {
			raise(typeError, "exceptions must derive from BaseException")
		}
		if e.err == nil {
			e.err = errors.New(e.summary(in))
		}
		panic(fault{e})
	}
}

// catch runs a block, and returns the exception that ends it, if any. A refusal goes on.
func (in *interpreter) catch(b block) (f flow, e *exception) {
	err := in.protect(func() { f = b.run(in) })
	if err == nil {
		return f, nil
	}
	e = exceptionIn(err)
	if e == nil {
		panic(fault{err})
	}
	e.raised = err
	in.hold(e)
	return f, e
}

type handler struct {
	*syntax.Node
	kinds code
	body  block
}

func (c *compiler) try(n *syntax.Node) action {
	optional := c.optionalImports
	c.optionalImports = optional || expectsImportError(n)
	body := c.block(n.Body)
	c.optionalImports = optional
	otherwise := c.block(n.Else)
	var handlers []handler
	for _, h := range n.Args {
		handlers = append(handlers, handler{h, c.expression(h.Args[0]), c.block(h.Body)})
	}
	return func(in *interpreter) flow {
		f, e := in.catch(body)
		if e == nil && f != flowNext {
			return f
		} else if e == nil {
			return otherwise.run(in)
		}
		for _, h := range handlers {
			if h.Args[0] == nil || in.isInstance(e, h.kinds(in)) {
				return h.run(in, e)
			}
		}
		panic(fault{e.raised})
	}
}

func (h handler) run(in *interpreter, e *exception) flow {
	earlier, name := in.handling, h.Args[1]
	in.handling = e
	if name != nil {
		*in.variable(name) = e
	}
	f := h.body.run(in)
	if name != nil {
		*in.variable(name) = nil
	}
	in.handling = earlier
	return f
}

// expectsImportError reports whether a try is there for a module that may be missing. A handler
// of everything counts only around little more than imports, as it could hide that real work was skipped.
func expectsImportError(n *syntax.Node) bool {
	works := slices.ContainsFunc(n.Body, func(s *syntax.Node) bool {
		return s.Kind != syntax.Import && (s.Kind != syntax.Assign || s.Args[len(s.Args)-1].Kind == syntax.Call)
	})
	catchesAll := slices.ContainsFunc(n.Args, func(h *syntax.Node) bool { return h.Args[0] == nil }) || handles(n, "Exception")
	return handles(n, "ImportError") || handles(n, "ModuleNotFoundError") || catchesAll && !works
}

// handles reports whether a try names some class of exception.
func handles(try *syntax.Node, name string) bool {
	for _, h := range try.Args {
		for n := range syntax.Walk(h.Args[:1]) {
			if n.Text == name {
				return true
			}
		}
	}
	return false
}

func (c *compiler) finally(n *syntax.Node) action {
	body, final := c.block(n.Body), c.block(n.Else)
	return func(in *interpreter) flow {
		f, e := in.catch(body)
		result := in.keep(in.scope.result)
		if last := final.run(in); last != flowNext {
			return last
		}
		if e != nil {
			panic(fault{e.raised})
		}
		in.scope.result = result
		return f
	}
}

func (c *compiler) with(n *syntax.Node) action {
	value, body := c.expression(n.Args[0]), c.block(n.Body)
	store := func(*interpreter, Value) {}
	if n.Args[1] != nil {
		store = c.target(n.Args[1])
	}
	return func(in *interpreter) flow {
		v := in.keep(value(in))
		in.at = n.Args[0].Position
		manager, ok := in.loaded(v).(contextManager)
		if !ok {
			mistyped(v, "'%s' object does not support the context manager protocol", typeName(v))
		}
		store(in, in.keep(manager.enter(in)))
		f, e := in.catch(body)
		in.at = n.Args[0].Position
		manager.exit(in)
		if e != nil {
			panic(fault{e.raised})
		}
		return f
	}
}
