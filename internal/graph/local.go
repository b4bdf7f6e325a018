package graph

// IsLocal reports whether an array can be computed with no file and no device: it is made of Generators alone,
// in a few steps, and none of those has more than some elements.
func IsLocal(a Array, elements int) bool {
	const steps = 400
	s := localSearch{elements: elements, steps: steps}
	return s.array(a)
}

type localSearch struct {
	elements, steps int
	seen            []*shared
}

func (s *localSearch) array(a Array) bool {
	s.steps--
	if s.steps < 0 || a.Shape().Size() > s.elements {
		return false
	}
	switch a := a.(type) {
	case *Source:
		return a.Shape().Size() == 0 || s.storage(a.Data)
	case *Ref:
		for _, seen := range s.seen {
			if seen == a.value {
				return true
			}
		}
		s.seen = append(s.seen, a.value)
		return a.value.Shape.Size() <= s.elements && s.all(a.value.Operands)
	}
	return s.all(a.Operands())
}

func (s *localSearch) all(arrays []Array) bool {
	for _, a := range arrays {
		if !s.array(a) {
			return false
		}
	}
	return true
}

func (s *localSearch) storage(data Storage) bool {
	switch data := data.(type) {
	case *Temp:
		return data.Of != nil && s.array(data.Of)
	case File:
		return false
	case Generator:
		return true
	}
	return false
}
