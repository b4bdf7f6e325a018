package script

import (
	"gpuarr/internal/dtype"
	"gpuarr/internal/syntax"
)

// Typed code for assignments. Each makes its store last, and only if nothing has missed.

func (s *specialiser) assignment(n *syntax.Node) func(*interpreter) flow {
	node := n.Args[0]
	target, value := s.loose(node), s.loose(n.Args[1])
	if n.Kind == syntax.Augmented {
		s.need(target.t != nil && value.t != nil && !value.mixed && n.Text != "@")
		value = s.binary(n.Text, target, value)
		s.need(!target.isArray() || dtype.SameKind(value.t.DType, target.t.DType))
	}
	switch {
	case target.element != nil:
		return s.storeElement(target.element, value)
	case target.view != nil && target.object == nil, target.view != nil && node.Kind == syntax.Name:
		return s.storeView(target.view, value)
	case target.view != nil && n.Kind == syntax.Augmented:
		// The array is then stored where it was, which a tuple does not allow.
		container, view := s.loose(node.Args[0]), *target.view
		view.source = after(func(in *interpreter) {
			switch container.object(in).(type) {
			case tuple, *namedTuple:
				in.missed = true
			}
		}, view.source)
		return s.storeView(&view, value)
	}
	s.need(value.isNumber())
	boxed := s.boxed(value, n)
	if node.Kind == syntax.Name {
		return storeVariable((&compiler{routine: &routine{unit: s.unit}}).variableTarget(node), boxed)
	}
	return s.storeItem(node, boxed)
}

func storeVariable(store storer, value code) func(*interpreter) flow {
	return func(in *interpreter) flow {
		if v := value(in); !in.missed {
			store(in, v)
		}
		return flowNext
	}
}

// storeItem is for an item of a list.
func (s *specialiser) storeItem(n *syntax.Node, value code) func(*interpreter) flow {
	container, index := s.loose(n.Args[0]), s.index(n.Args[1])
	_, isList := container.now.(*list)
	s.need(isList)
	object := container.object
	return func(in *interpreter) flow {
		v, l := value(in), unboxed[*list](in, object(in))
		if l == nil {
			return flowNext
		}
		i, ok := position(index(in), len(l.items))
		in.missUnless(ok)
		if !in.missed {
			l.items[i], in.at = v, n.Position
			in.allocate(1, numberBytes)
		}
		return flowNext
	}
}

// mayStore reports whether nothing has missed, and nothing stands in the way of changing an array that is resident.
func (in *interpreter) mayStore(a *array) bool {
	in.missUnless(a != nil && a.memory.buffer.Loan == nil && len(in.deferred) == 0 && !a.readOnly)
	return !in.missed
}

func (s *specialiser) storeElement(v *subview, value *term) func(*interpreter) flow {
	bits := s.bits(value, v.t)
	return func(in *interpreter) flow {
		word := bits(in)
		if a, offset := v.element(in); in.mayStore(a) {
			a.memory.buffer.Store(offset, v.t.Size, word)
		}
		return flowNext
	}
}

func (s *specialiser) storeView(v *subview, value *term) func(*interpreter) flow {
	f, target := s.formula(value, v.t), s.input(v.t, v.rank())
	return func(in *interpreter) flow {
		f.load(in)
		if !in.mayStore(v.place(in, target)) {
			return flowNext
		}
		if elements := f.evaluateFor(in, target.Form); elements != nil {
			in.engine.Replace(&target.Array, elements)
		}
		target.Buffer = nil
		return flowNext
	}
}
