package script

import (
	"gpuarr/internal/eager"
	"gpuarr/internal/syntax"
)

// An expression or an assignment that runs often is compiled again, for the types of the values that it meets. Such typed code keeps
// numbers unboxed, makes no views, and has one formula for all its work on small arrays. It checks each value that it reads, and on anything
// unusual it misses: another type, an overflow, an index that is out of range, an array that is large or lazy. Up to its final store it has no
// effects, so after a miss the general code does the same work from the start, and gives the result or the error. Typed code never raises.

// site decides when the typed code of one node is compiled and dropped. It counts runs, so that it follows from the script alone.
type site struct {
	// credit rises with each run of the typed code, and falls with each miss.
	credit int32
	// While there is no typed code, wait is the runs until the next try. Each failure doubles it.
	wait, failures int32
	// inputs are the views that the typed code reads.
	inputs []*eager.Input
}

const (
	warmRuns              = 12
	firstCredit           = 8
	fullCredit, missPrice = 64, 2
	// A larger node is left to the sites within it.
	maxTypedNodes = 200
)

// specialised returns code that runs a node's typed code where it can, and else its general code.
func specialised[T any](c *compiler, n *syntax.Node, general func(*interpreter) T, specialise func(*specialiser, *syntax.Node) func(*interpreter) T) func(*interpreter) T {
	if !c.repeats {
		return general
	}
	var typed func(*interpreter) T
	own := site{wait: warmRuns}
	return func(in *interpreter) T {
		if typed == nil {
			own.wait--
			if own.wait > 0 {
				return general(in)
			}
			s := &specialiser{in: in, unit: c.unit}
			if !s.attempt(func() { typed = specialise(s, n) }) {
				own.fail()
				return general(in)
			}
			own.credit, own.inputs = firstCredit, s.inputs
		}
		result := typed(in)
		if !in.missed {
			own.credit = min(own.credit+1, fullCredit)
			return result
		}
		in.missed = false
		if !own.miss() {
			typed = nil
		}
		return general(in)
	}
}

// miss counts one, and reports whether the typed code is still worth having.
func (s *site) miss() bool {
	for _, x := range s.inputs {
		x.Buffer = nil
	}
	if s.credit == fullCredit {
		s.failures = 0 // it has paid for itself
	}
	s.credit -= missPrice
	if s.credit < 0 {
		s.fail()
	}
	return s.credit >= 0
}

func (s *site) fail() {
	const most = 24
	s.wait, s.failures, s.inputs = warmRuns<<s.failures, min(s.failures+1, most), nil
}

// orTyped returns the code of an expression, given its general code.
func (c *compiler) orTyped(n *syntax.Node, general code) code {
	switch n.Kind {
	case syntax.Unary, syntax.Binary, syntax.Compare, syntax.Condition, syntax.Subscript, syntax.Call:
		return specialised(c, n, general, func(s *specialiser, n *syntax.Node) func(*interpreter) Value { return s.boxed(s.loose(n), n) })
	}
	return general
}

// orTypedStore is orTyped for an assignment or an augmented one. One to a plain name gains nothing beyond its value's.
func (c *compiler) orTypedStore(n *syntax.Node, general action) action {
	if target := n.Args[0].Kind; len(n.Args) == 2 && (target == syntax.Subscript || target == syntax.Name && n.Kind == syntax.Augmented) {
		return specialised(c, n, general, (*specialiser).assignment)
	}
	return general
}

// specialiser compiles typed code, for the values that the variables have now.
type specialiser struct {
	in    *interpreter
	unit  *unit
	nodes int
	// inlined has the variables of the function that is being taken in, if one is.
	inlined []*term
	inputs  []*eager.Input
}

// untyped is the panic with which a specialiser gives up.
type untyped struct{}

// attempt reports whether some compiling got to its end.
func (s *specialiser) attempt(compile func()) (ok bool) {
	defer func() {
		s.in.missed = false
		for _, x := range s.inputs {
			x.Buffer = nil
		}
		if cause := recover(); cause != nil && cause != (untyped{}) {
			panic(cause)
		}
	}()
	s.need(s.in.lookup == nil)
	compile()
	return true
}

// need gives up unless something holds.
func (*specialiser) need(holds bool) {
	if !holds {
		panic(untyped{})
	}
}

// term is an expression in typed code.
type term struct {
	// t is the type of a number or of an array's elements, and nil for any other value. Python's own numbers are weak.
	t    *eager.Type
	weak bool
	// A number has one of these. A boolean is 0 or 1, and a float32 is widened.
	whole func(*interpreter) int
	real  func(*interpreter) float64
	pair  func(*interpreter) complex128
	// mixed is set for a choice between numbers of several types, of which t holds any exactly.
	mixed bool
	// character stands for a string of one ASCII character.
	character func(*interpreter) int

	// An array has a view, or else an expression.
	view       *subview
	expression *arrayExpression

	// object is set if the value exists already. It gives nil after a miss. now is the value as of compiling, if that is known.
	object code
	now    Value
	// isConstant is set if it is always that.
	isConstant bool
	// near is set if the value can be had with no call.
	near *nearby
	// element is where a number lies, if it is an array's.
	element *subview
}

func (t *term) isArray() bool { return t.view != nil || t.expression != nil }

func (t *term) isNumber() bool { return t.t != nil && !t.isArray() }

// sample returns a value for which the general code has the same rules as for a term.
func (t *term) sample() Value {
	switch {
	case !t.weak:
		return newScalar(t.t, 0)
	case t.t == eager.Bool:
		return false
	case t.whole != nil:
		return 0
	case t.real != nil:
		return 0.0
	}
	return 0i
}

// operand compiles a number of one type, or an array.
func (s *specialiser) operand(n *syntax.Node) *term {
	t := s.loose(n)
	s.need(t.t != nil && !t.mixed)
	return t
}

// loose compiles any term.
func (s *specialiser) loose(n *syntax.Node) *term {
	s.nodes++
	s.need(s.nodes <= maxTypedNodes)
	switch n.Kind {
	case syntax.Literal:
		return s.constant(n.Value)
	case syntax.Name:
		return s.variable(n)
	case syntax.Attribute:
		return s.attribute(s.loose(n.Args[0]), n.Text)
	case syntax.Subscript:
		return s.subscript(n)
	case syntax.Unary:
		return s.unary(n)
	case syntax.Binary:
		return s.binary(n.Text, s.operand(n.Args[0]), s.operand(n.Args[1]))
	case syntax.Compare:
		s.need(len(n.Args) == 2)
		return s.comparison(n.Args[1].Text, s.loose(n.Args[0]), s.loose(n.Args[1].Args[0]))
	case syntax.Condition:
		return s.condition(s.test(n.Args[0]), s.loose(n.Args[1]), s.loose(n.Args[2]))
	case syntax.Call:
		return s.call(n)
	}
	panic(untyped{})
}

// boxed returns code that gives a term as a value. Its node is for an error in making room for an array.
func (s *specialiser) boxed(t *term, n *syntax.Node) code {
	whole, number, pair, kind := t.whole, t.real, t.pair, t.t
	switch {
	case t.object != nil:
		return t.object
	case t.expression != nil:
		return s.newArray(t, n)
	case !t.isNumber() || t.mixed:
		panic(untyped{})
	case kind == eager.Bool && t.weak:
		return func(in *interpreter) Value { return whole(in) != 0 }
	case kind == eager.Bool:
		return func(in *interpreter) Value { return truthScalar(whole(in) != 0) }
	case !t.weak:
		bits := s.bits(t, kind)
		return func(in *interpreter) Value { return in.scalar(kind, bits(in)) }
	case whole != nil:
		return func(in *interpreter) Value { return in.boxInt(whole(in)) }
	case number != nil:
		return func(in *interpreter) Value { return in.boxFloat(number(in)) }
	}
	return func(in *interpreter) Value { return pair(in) }
}

// test compiles a condition.
func (s *specialiser) test(n *syntax.Node) func(*interpreter) bool {
	switch {
	case n.Kind == syntax.Unary && n.Text == "not":
		operand := s.test(n.Args[0])
		return func(in *interpreter) bool { return !operand(in) }
	case n.Kind == syntax.Logical:
		s.nodes++
		s.need(s.nodes <= maxTypedNodes)
		return joinTests(n.Text == "or", s.test(n.Args[0]), s.test(n.Args[1]))
	case n.Kind == syntax.Compare && len(n.Args) == 3:
		middle := s.loose(n.Args[1].Args[0])
		first := s.truth(s.comparison(n.Args[1].Text, s.loose(n.Args[0]), middle))
		return joinTests(false, first, s.truth(s.comparison(n.Args[2].Text, middle, s.loose(n.Args[2].Args[0]))))
	}
	return s.truth(s.loose(n))
}

func (s *specialiser) truth(t *term) func(*interpreter) bool {
	whole, number := t.whole, t.real
	if whole != nil {
		return func(in *interpreter) bool { return whole(in) != 0 }
	}
	s.need(number != nil)
	return func(in *interpreter) bool { return number(in) != 0 }
}

// missUnless makes the typed code that is running miss, unless something holds.
func (in *interpreter) missUnless(holds bool) {
	if !holds {
		in.missed = true
	}
}
