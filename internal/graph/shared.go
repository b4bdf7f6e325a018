package graph

import (
	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// Postponed is a value whose making depends on how its operands lie in memory, which is known only once they are fused.
type Postponed struct {
	Type     dtype.DType
	Shape    layout.Shape
	Operands []Array
	// Finish makes the value of the fused operands.
	Finish func(fused []Array) Array
	// Rewrite takes the place of Finish where the value's making depends on the budget too.
	Rewrite func(room Room, fused []Array) Array
	// Cost is that of an element, in additions, or zero if it is the operands'.
	Cost int
	// Key, unless it is empty, is equal only where Finish does the same. Such values of the same operands are computed once.
	Key string
}

// shared is a computed value. Fuse decides whether each use works it out for itself, or reads it from a Temp.
// Unless it is pending, it is its one operand.
type shared struct {
	Postponed
	measure
}

// pending reports whether the value is still to be made of its operands.
func (s *shared) pending() bool { return s.Finish != nil || s.Rewrite != nil }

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
func (r *Ref) DType() dtype.DType { return r.value.Type }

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
		a, m = Materialise(a, "a value"), measure{1, 0, m.height}
	}
	m.height++
	return (&shared{Postponed{Type: a.DType(), Shape: a.Shape(), Operands: []Array{a}}, m}).ref()
}

// Postpone returns the array of a Postponed value.
func Postpone(p Postponed) Array {
	s := &shared{p, combined(p.Operands)}
	s.height++
	if p.Cost > 0 {
		s.cost, s.depth = p.Cost, 0
	}
	return s.ref()
}

func (s *shared) ref() Array {
	if s.Shape.Size()*s.Type.Size == 0 {
		return Dense(nil, s.Type, s.Shape)
	}
	return &Ref{value: s, view: layout.Whole(s.Shape), shape: s.Shape}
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

// Opened returns the join that a is a view of, and else a. Its parts are shared on their own account.
func Opened(a Array) Array {
	if r, ok := a.(*Ref); ok && !r.value.pending() {
		switch of := r.value.Operands[0].(type) {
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
		return Opened(a.View(v))
	}
	return a.View(v)
}

// Resolve returns a without the Ref, if that stands for nothing more than Storage by now.
func Resolve(a Array) Array {
	if s, ok := Opened(a).(*Source); ok {
		return s
	}
	return a
}

// AsBits returns an array with the shape and the bytes of a, and perhaps another dtype. Where a is integers that were
// computed and then taken for minifloats, it is those integers, which unlike a can be worked out a part at a time.
func AsBits(a Array) Array {
	r, ok := a.(*Ref)
	if !ok || a.DType().Name == "" || len(r.value.Operands) != 1 {
		return a
	}
	if of := r.value.Operands[0]; of.DType().Kind == dtype.KindUint && of.DType().Size == a.DType().Size {
		return of.View(r.view)
	}
	return a
}
