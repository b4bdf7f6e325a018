package ops

import (
	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// shared is a computed value. Fuse decides whether each use works it out for itself, or reads it from a Temp.
type shared struct {
	operands []Array
	// finish makes the value of its operands, once they are fused. If it is nil, the value is its one operand.
	finish func(fused []Array) Array

	t     dtype.DType
	shape layout.Shape
	measure
}

// measure is what Fuse and its callers need to know of the graph behind an array.
type measure struct {
	cost   int // of an element, in additions or reads
	depth  int // of nesting, not counting what fuses
	height int // the longest chain of shared values
}

// Ref is a view of a shared value. No plan holds one.
type Ref struct {
	value *shared
	view  layout.View
	shape layout.Shape
}

// DType implements Array.
func (r *Ref) DType() dtype.DType { return r.value.t }

// Shape implements Array.
func (r *Ref) Shape() layout.Shape { return r.shape }

// Operands implements Array.
func (*Ref) Operands() []Array { return nil }

// View implements Array.
func (r *Ref) View(v layout.View) Array {
	if v.Shape().Size() == 0 {
		return Dense(nil, r.DType(), v.Shape())
	}
	return &Ref{value: r.value, view: r.view.Then(v), shape: v.Shape()}
}

// Beyond this, views of joins within joins would cut the work into ever more pieces.
const maxDepth = 12

// Share marks an array that may be used more than once.
func Share(a Array) Array {
	switch a.(type) {
	case *Source, *Ref:
		return a
	}
	m := measureOf(a)
	if m.depth > maxDepth {
		return (&shared{operands: []Array{Materialise(a, "a value")}, t: a.DType(), shape: a.Shape(), measure: measure{1, 0, m.height + 1}}).ref()
	}
	m.height++
	return (&shared{operands: []Array{a}, t: a.DType(), shape: a.Shape(), measure: m}).ref()
}

// postpone returns an array whose making depends on how its operands lie in memory, which is known only once they are fused.
func postpone(t dtype.DType, shape layout.Shape, operands []Array, finish func(fused []Array) Array) Array {
	return postponeAt(0, t, shape, operands, finish)
}

// postponeAt is postpone for an array that costs something else than its operands.
func postponeAt(cost int, t dtype.DType, shape layout.Shape, operands []Array, finish func(fused []Array) Array) Array {
	s := &shared{operands: operands, finish: finish, t: t, shape: shape, measure: combined(operands)}
	if s.height++; cost > 0 {
		s.cost, s.depth = cost, 0
	}
	return s.ref()
}

func (s *shared) ref() Array {
	if s.shape.Size()*s.t.Size == 0 {
		return Dense(nil, s.t, s.shape)
	}
	return &Ref{value: s, view: layout.Whole(s.shape), shape: s.shape}
}

// combined takes the greatest of each measure.
func combined(arrays []Array) (m measure) {
	for _, a := range arrays {
		own := measureOf(a)
		m = measure{max(m.cost, own.cost), max(m.depth, own.depth), max(m.height, own.height)}
	}
	return m
}

func measureOf(a Array) measure {
	const dear = 1 << 20 // keeps sums over a graph with many paths from overflowing
	switch a := a.(type) {
	case *Source:
		return measure{cost: 1}
	case *Ref:
		return a.value.measure
	case *Map:
		m := measure{cost: a.Program.Cost()}
		for _, in := range a.Inputs {
			own := measureOf(in)
			m = measure{min(m.cost+own.cost, dear), max(m.depth, own.depth), max(m.height, own.height)}
		}
		return m
	}
	m := combined(a.Operands())
	m.cost, m.depth = m.cost+2, m.depth+1
	return m
}

// Height returns the length of the longest chain of steps that a still waits for. A loop makes it grow.
func Height(a Array) int { return measureOf(a).height }

// opened returns the join that a is a view of, and else a. Its parts are shared on their own account.
func opened(a Array) Array {
	if r, ok := a.(*Ref); ok && r.value.finish == nil {
		switch of := r.value.operands[0].(type) {
		case *Concat, *Source:
			return of.View(r.view)
		}
	}
	return a
}

// Peek is a.View(v). A small view of a join takes just the parts that it reaches, and does not count as a use
// of the whole. So a loop that fills an array row by row, reading the row before, does not copy it each time.
func Peek(a Array, v layout.View) Array {
	if v.Shape().Size() <= a.Shape().Size()/8 {
		return opened(a.View(v))
	}
	return a.View(v)
}

// Resolve returns a without the Ref, if that stands for nothing more than Storage by now.
func Resolve(a Array) Array {
	if s, ok := opened(a).(*Source); ok {
		return s
	}
	return a
}

// Reach calls visit for each Storage that some arrays, fused or not, are made from.
// It looks behind a Temp or an Operand only if visit returns true.
func Reach(arrays []Array, visit func(Storage) bool) {
	traversal{storage: visit, seen: map[any]bool{}}.all(arrays)
}

// traversal goes once through everything behind some arrays.
type traversal struct {
	storage func(Storage) bool
	after   func(*shared) // may be nil
	seen    map[any]bool
}

func (t traversal) all(arrays []Array) {
	for _, a := range arrays {
		for node := range Nodes(a) {
			switch node := node.(type) {
			case *Ref:
				if t.first(node.value) {
					if t.all(node.value.operands); t.after != nil {
						t.after(node.value)
					}
				}
			case *Source:
				if t.first(node.Data) && t.storage(node.Data) {
					t.all(values(behind(node.Data)))
				}
			}
		}
	}
}

func (t traversal) first(key any) bool {
	seen := t.seen[key]
	t.seen[key] = true
	return !seen
}

// behind returns the places of the arrays that must be worked out before a Storage can be read.
func behind(s Storage) (arrays []*Array) {
	switch s := s.(type) {
	case *Temp:
		if s.Of != nil {
			return []*Array{&s.Of}
		}
	case *Operand:
		return s.Call.initials()
	}
	return nil
}

func values(places []*Array) []Array {
	arrays := make([]Array, len(places))
	for i, p := range places {
		arrays[i] = *p
	}
	return arrays
}
