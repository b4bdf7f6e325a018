package script

import (
	"errors"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/syntax"
)

// interpreter evaluates nodes. The zero value knows only NumPy's own names, and can read only constants.
type interpreter struct {
	pending
	heap
	walker
	scopes []*scope        // that have been entered and not left; the last is the current one
	stack  []Value         // the operands of the expressions and statements that are under way
	at     syntax.Position // of what is being evaluated
	states []Value         // see stateOf
	// The shape of the last new array, and the view of all of that.
	wholeShape layout.Shape
	whole      layout.View

	isScript bool
	mayPrint bool
	// Whether a script has had "import numpy" and "from numpy import *".
	imported, starred bool

	// For the arguments of a kernel: lookup returns the value of a name, or nil, and
	// element is the type of an array that is made without a dtype. With likeEval, min and its kin stay NumPy's.
	lookup   func(name string) Value
	element  dtype.DType
	likeEval bool
}

// guard runs f, and gives any fault the place where it was raised.
func (in *interpreter) guard(f func()) error {
	err := attempt(f)
	if err == nil || errors.As(err, new(*syntax.Error)) || errors.As(err, new(*bindingError)) || in.at.Line == 0 {
		return err
	}
	return &syntax.Error{Position: in.at, Err: err}
}

// evaluate parses a text, and hands its value to use.
func (in *interpreter) evaluate(text string, parse func(string) (*syntax.Node, error), use func(Value)) error {
	n, err := parse(text)
	if err != nil {
		return err
	}
	return in.guard(func() {
		in.enter(syntax.Resolve(n), nil)
		v := in.eval(n)
		in.at = syntax.Position{} // a fault from here on is in no one part of the text
		use(v)
	})
}

// eval returns the value of an expression. It also leaves that on the stack until the expression or statement around it
// ends, so that its arrays stay live whatever the later operands do.
func (in *interpreter) eval(n *syntax.Node) Value {
	height := len(in.stack)
	v := in.expression(n)
	in.stack = append(truncate(in.stack, height), v)
	return v
}

func (in *interpreter) expression(n *syntax.Node) Value {
	if n == nil {
		return none{}
	}
	switch n.Kind {
	case syntax.Literal:
		return n.Value
	case syntax.Logical:
		left := in.eval(n.Args[0])
		in.at = n.Position
		if in.truth(left) == (n.Text == "or") {
			return left
		}
		return in.eval(n.Args[1])
	case syntax.Condition:
		if in.test(n.Args[0]) {
			return in.eval(n.Args[1])
		}
		return in.eval(n.Args[2])
	case syntax.Compare:
		return in.compare(n)
	case syntax.Call:
		return in.call(n)
	case syntax.Comprehension:
		return in.comprehend(n)
	}
	args := make([]Value, len(n.Args))
	for i, arg := range n.Args {
		args[i] = in.eval(arg)
	}
	in.at = n.Position
	return in.combine(n, args)
}

// test evaluates a condition.
func (in *interpreter) test(n *syntax.Node) bool {
	v := in.eval(n)
	in.at = n.Position
	holds := in.truth(v)
	in.stack = truncate(in.stack, len(in.stack)-1)
	return holds
}

// combine evaluates a node, given the values of its arguments.
func (in *interpreter) combine(n *syntax.Node, args []Value) Value {
	switch n.Kind {
	case syntax.Name:
		return in.name(n)
	case syntax.Tuple:
		in.allocate(len(args)+1, itemBytes+numberBytes)
		return tuple(args)
	case syntax.List:
		in.allocate(len(args)+1, itemBytes+numberBytes)
		return &list{items: args}
	case syntax.Slice:
		return slice(args)
	case syntax.Unary:
		if n.Text == "not" {
			return !in.truth(args[0])
		}
		return in.unary(n.Text, args[0])
	case syntax.Binary:
		return in.binary(n.Text, args[0], args[1])
	case syntax.Attribute:
		return in.attribute(args[0], n.Text)
	case syntax.Field:
		return in.field(args[0], n.Text, args[1])
	case syntax.Format:
		var b strings.Builder
		for _, piece := range args {
			b.WriteString(piece.(string))
			checkLength(b.Len())
		}
		in.allocate(b.Len(), 1)
		return b.String()
	}
	return in.subscript(args[0], args[1])
}

// comprehend runs the loops of a list comprehension, whose variables are its own.
func (in *interpreter) comprehend(n *syntax.Node) Value {
	over := in.eval(n.Args[0])
	in.at = n.Args[0].Position
	in.enter(n.Scope, in.scope()).result = &list{}
	in.forLoop(n.Body[0], over)
	return in.leave()
}
