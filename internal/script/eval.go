package script

import (
	"errors"
	"fmt"
)

// evaluate parses a text with the given rule for its items, and returns its value.
func evaluate(text string, item func(*parser) *node) (Value, error) {
	n, err := parse(text, item)
	if err != nil {
		return nil, err
	}
	return eval(n)
}

func eval(n *node) (Value, error) {
	if n == nil {
		return None{}, nil
	}
	switch {
	case n.kind == nodeName && n.text == "newaxis",
		n.kind == nodeAttribute && n.text == "newaxis" && n.args[0].text == "np":
		return None{}, nil
	case n.kind == nodeName:
		return nil, errorAt(n.column, "unknown name %q", n.text)
	}
	args := make([]Value, len(n.args))
	for i, arg := range n.args {
		var err error
		if args[i], err = eval(arg); err != nil {
			return nil, err
		}
	}
	v, err := apply(n, args)
	if err != nil {
		return nil, &Error{n.column, err}
	}
	return v, nil
}

func apply(n *node, args []Value) (Value, error) {
	switch n.kind {
	case nodeLiteral:
		return n.value, nil
	case nodeTuple:
		return Tuple(args), nil
	case nodeList:
		return List(args), nil
	case nodeSlice:
		return Slice(args), nil
	case nodeUnary:
		return unary(n.text, args[0])
	case nodeBinary:
		return binary(n.text, args[0], args[1])
	case nodeAttribute:
		return nil, fmt.Errorf("%s has no attribute %q", describe(args[0]), n.text)
	}
	return nil, errors.New("only numbers and arithmetic are allowed here")
}
