package script

import (
	"errors"

	"gpuarr/internal/dtype"
	"gpuarr/internal/syntax"
)

// interpreter runs compiled nodes. The zero value knows only NumPy's own names, and can read only constants.
type interpreter struct {
	pending
	heap
	walker
	boxes
	callStack
	at     syntax.Position // of what is being evaluated
	states []Value         // see stateOf
	units  []*unit         // the script, and the neighbours that it has imported so far
	finder *neighbours
	// ascii are the last long strings that were found to have one byte for each character.
	ascii [4]string

	// missed is set by typed code that has met something that it was not compiled for.
	missed bool

	// hasWrappers is set once the script has made one.
	hasWrappers bool

	isScript bool
	mayPrint bool

	// For the arguments of a kernel: lookup returns the value of a name, or nil, and
	// element is the type of an array that is made without a dtype. With likeEval, min and its kin stay NumPy's.
	lookup   func(name string) Value
	element  dtype.DType
	likeEval bool
}

// keep holds an operand until the current statement ends, so that its arrays stay live whatever the later operands do. It returns it.
func (in *interpreter) keep(v Value) Value {
	if _, isInt := v.(int); !isInt { // which is quicker to tell than a switch is
		in.keepOther(v)
	}
	return v
}

func (in *interpreter) keepOther(v Value) {
	switch own := v.(type) {
	case float64, bool, none:
	case string:
		if len(own) > shortText { // so that it is counted
			in.hold(v)
		}
	case *array:
		if own.memory != immediate {
			in.hold(v)
		}
	default:
		in.hold(v)
	}
}

// evaluate parses a text, and hands its value to use. A fault says which column it was raised at.
func (in *interpreter) evaluate(text string, parse func(string) (*syntax.Node, error), use func(Value)) error {
	n, err := parse(text)
	if err != nil {
		return err
	}
	u := in.newUnit(&source{globals: syntax.Resolve(n)})
	err = in.protect(func() {
		v := u.evaluate(in, n)
		in.at = syntax.Position{} // a fault from here on is in no one part of the text
		use(v)
	})
	var t *traced
	if !errors.As(err, &t) {
		return err
	}
	if errors.As(t.err, new(*syntax.Error)) || errors.As(t.err, new(*bindingError)) || t.places[0].Line == 0 {
		return t.err
	}
	return &syntax.Error{Position: t.places[0].Position, Err: t.err}
}
