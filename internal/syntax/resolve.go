package syntax

import (
	"iter"
	"slices"
)

// Scope lists the variables of a whole text, a function or a comprehension. A variable's slot is its index in Names.
type Scope struct {
	Names []string
	// Captured is set if a function or a generator within it may use its variables after it has ended.
	Captured bool
	slots    map[string]int
	// outside has the names that it says are Global or Nonlocal.
	outside map[string]Kind
}

// Variable says where a name's value is: in a slot of the scope that lies Depth levels out from the name.
type Variable struct {
	Depth, Slot int
	Home        *Scope // that scope
	IsGlobal    bool
}

// Declare returns the slot of a name, which it adds if that is new.
func (s *Scope) Declare(name string) int {
	if s.slots == nil {
		s.slots = map[string]int{}
	}
	if _, found := s.slots[name]; !found {
		s.slots[name], s.Names = len(s.Names), append(s.Names, name)
	}
	return s.slots[name]
}

// Slot returns that of a name, if the scope has it.
func (s *Scope) Slot(name string) (slot int, found bool) {
	slot, found = s.slots[name]
	return slot, found
}

// Resolve sets the Variable of every name in a text, and returns the global scope. As in Python, a name belongs to the
// innermost scope that assigns to it anywhere. Any other is global, even that of a built-in, whose slot stays empty.
func Resolve(nodes ...*Node) *Scope {
	globals := &Scope{}
	resolve(nodes, []*Scope{globals})
	return globals
}

// resolve takes the scopes around some nodes, innermost first.
func resolve(nodes []*Node, scopes []*Scope) {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		if n.Kind == Name || n.Kind == Import {
			n.Variable = find(n.Text, scopes)
		}
		resolve(n.Args, scopes)
		if n.Kind == Nonlocal && slices.ContainsFunc(n.Args, func(name *Node) bool { return name.IsGlobal }) {
			n.Kind, n.Text, n.Args = Refused, "nonlocal names a variable that no function around this one has", nil
		}
		inner := scopes
		if n.Scope != nil {
			n.declareVariables()
			for _, s := range scopes {
				s.Captured = s.Captured || n.Kind == Function || n.Value == Generator
			}
			inner = append([]*Scope{n.Scope}, scopes...)
		}
		resolve(n.Body, inner)
		resolve(n.Else, inner)
	}
}

func find(name string, scopes []*Scope) Variable {
	global := len(scopes) - 1
	for depth, s := range scopes[:global] {
		if s.outside[name] == Global {
			break
		}
		if slot, found := s.slots[name]; found && s.outside[name] != Nonlocal {
			return Variable{depth, slot, s, false}
		}
	}
	return Variable{global, scopes[global].Declare(name), scopes[global], true}
}

// declareVariables fills the scope of a function or a comprehension.
func (n *Node) declareVariables() { n.Scope.declareAssigned(n.Body, n.Kind == Comprehension, false) }

// declareAssigned declares the names that some nodes assign to. A := in a comprehension assigns to a variable of the
// function around that, so it is left out for the scope of a comprehension, and is all that counts in a nested one.
func (s *Scope) declareAssigned(nodes []*Node, ofComprehension, nested bool) {
	for _, n := range nodes {
		switch {
		case n == nil:
			continue
		case n.Kind == Global || n.Kind == Nonlocal:
			if s.outside == nil {
				s.outside = map[string]Kind{}
			}
			for _, name := range n.Args {
				s.outside[name.Text] = n.Kind
			}
		case n.Kind == Named && !ofComprehension, n.Kind != Named && !nested:
			for name := range n.Assigned() {
				s.Declare(name.Text)
			}
		}
		s.declareAssigned(n.Args, ofComprehension, nested)
		if n.Kind != Function {
			s.declareAssigned(n.Body, ofComprehension, nested || n.Kind == Comprehension)
			s.declareAssigned(n.Else, ofComprehension, nested)
		}
	}
}

// Targets returns those of a node's Args that it assigns to or deletes. One may be nil.
func (n *Node) Targets() []*Node {
	switch n.Kind {
	case For, Augmented, Named:
		return n.Args[:1]
	case With, Handler:
		return n.Args[1:]
	case Assign:
		return n.Args[:len(n.Args)-1]
	case Delete:
		return n.Args
	}
	return nil
}

// Assigned yields the Names that a node itself assigns to or deletes, or the node if it is an Import.
func (n *Node) Assigned() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if n.Kind == Import {
			yield(n)
		} else {
			namesIn(n.Targets(), yield)
		}
	}
}

func namesIn(targets []*Node, yield func(*Node) bool) bool {
	for _, n := range targets {
		switch {
		case n == nil || n.Kind == Subscript || n.Kind == Attribute:
		case n.Kind == Name && !yield(n), !namesIn(n.Args, yield):
			return false
		}
	}
	return true
}
