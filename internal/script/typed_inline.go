package script

import (
	"slices"

	"gpuarr/internal/syntax"
)

// Typed code takes in the body of a script's own function, if that only gives names to values and returns a number or a new array.

// inline compiles a call of such a function.
func (s *specialiser) inline(c *closure, args []*term) *term {
	s.need(len(args) >= c.required && len(args) <= c.Positional && c.Rest < 0 && c.Keywords < 0)
	var steps []func(*interpreter)
	variables := make([]*term, len(c.names))
	assign := func(slot int, value *term) {
		variables[slot] = value
		if !value.isConstant {
			var step func(*interpreter)
			variables[slot], step = s.remembered(value)
			steps = append(steps, step)
		}
	}
	for slot := range c.Names {
		if slot < len(args) {
			assign(slot, args[slot])
		} else {
			assign(slot, s.constant(c.defaults[slot]))
		}
	}
	unit, outer := s.unit, s.inlined
	s.unit, s.inlined = c.unit, variables
	defer func() { s.unit, s.inlined = unit, outer }()
	for _, n := range c.nodes {
		switch {
		case n.Kind == syntax.Literal:
		case n.Kind == syntax.Assign && len(n.Args) == 2 && n.Args[0].Kind == syntax.Name && !n.Args[0].IsGlobal && n.Args[0].Depth == 0:
			assign(n.Args[0].Slot, s.loose(n.Args[1]))
		default:
			s.need(n.Kind == syntax.Return && n.Args[0] != nil)
			result := s.loose(n.Args[0])
			s.need(result.isNumber() || result.expression != nil)
			for _, step := range slices.Backward(steps) {
				result = s.guarded(result, step)
			}
			return result
		}
	}
	panic(untyped{})
}

// remembered returns a term for a value that a step has worked out before.
func (s *specialiser) remembered(x *term) (own *term, step func(*interpreter)) {
	if x.now != nil && !x.isNumber() { // a container is looked up again, so that nothing holds on to it
		object := x.object
		return x, func(in *interpreter) { object(in) }
	}
	s.need(x.isNumber() && !x.mixed)
	own = &term{t: x.t, weak: x.weak}
	switch {
	case x.whole != nil:
		own.whole, step = remember(x.whole)
	case x.real != nil:
		own.real, step = remember(x.real)
	default:
		own.pair, step = remember(x.pair)
	}
	step(s.in) // as what is compiled next may look at it
	own.object = x.object
	return own, step
}

func remember[T any](f func(*interpreter) T) (recall func(*interpreter) T, step func(*interpreter)) {
	var value T
	return func(*interpreter) T { return value }, func(in *interpreter) { value = f(in) }
}
