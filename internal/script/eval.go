package script

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"gpuarr/internal/dtype"
	"gpuarr/internal/ops"
)

// scope is what an expression can refer to. The zero value has only NumPy's own names.
type scope struct {
	// lookup returns the value of a name, or nil if there is none.
	lookup func(name string) (Value, error)
	// element is the type of an array that is made without a dtype.
	element dtype.DType
}

// evaluate parses a text with the given rule for its items, and returns its value.
func evaluate(text string, item func(*parser) *node) (Value, error) {
	return scope{}.evaluate(text, item)
}

func (s scope) evaluate(text string, item func(*parser) *node) (Value, error) {
	n, err := parse(text, item)
	if err != nil {
		return nil, err
	}
	return s.eval(n)
}

// numpyName returns the name in x or np.x, or "".
func numpyName(n *node) string {
	if n.kind == nodeName || n.kind == nodeAttribute && n.args[0].kind == nodeName && n.args[0].text == "np" {
		return n.text
	}
	return ""
}

func (s scope) eval(n *node) (Value, error) {
	switch {
	case n == nil:
		return None{}, nil
	case numpyName(n) != "":
		return s.name(n)
	case n.kind == nodeCall:
		return s.call(n)
	}
	args, err := s.evalAll(n.args)
	if err != nil {
		return nil, err
	}
	v, err := apply(n, args)
	if err != nil {
		return nil, &Error{n.column, err}
	}
	return v, nil
}

func (s scope) evalAll(nodes []*node) (values []Value, err error) {
	values = make([]Value, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		values[i], err = s.eval(nodes[i])
	}
	return values, err
}

var constants = map[string]Value{"newaxis": None{}, "pi": math.Pi, "e": math.E, "inf": math.Inf(1), "nan": math.NaN()}

func (s scope) name(n *node) (Value, error) {
	if s.lookup != nil && n.kind == nodeName {
		if v, err := s.lookup(n.text); v != nil || err != nil {
			return v, err
		}
	}
	if v, ok := constants[n.text]; ok {
		return v, nil
	}
	// Codes such as f4 are strings in NumPy, and would hide a mistyped name here.
	if t, err := dtype.Parse(n.text); err == nil && len(n.text) > 2 && t.IsNumeric() {
		return t, nil
	}
	return nil, errorAt(n.column, "unknown name %q", n.text)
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
	case nodeKeyword:
		return keyword{n.text, args[0]}, nil
	case nodeUnary:
		return unary(n.text, args[0])
	case nodeBinary:
		return binary(n.text, args[0], args[1])
	case nodeAttribute:
		return attribute(args[0], n.text)
	}
	return subscript(args[0], args[1])
}

func integer(n int) Value { return big.NewInt(int64(n)) }

func attribute(v Value, name string) (Value, error) {
	if a, ok := v.(ops.Array); ok {
		switch name {
		case "shape":
			shape := Tuple{}
			for _, n := range a.Shape() {
				shape = append(shape, integer(n))
			}
			return shape, nil
		case "size":
			return integer(a.Shape().Size()), nil
		case "ndim":
			return integer(len(a.Shape())), nil
		case "itemsize":
			return integer(a.DType().Size), nil
		case "nbytes":
			return integer(ops.Bytes(a)), nil
		case "dtype":
			return a.DType(), nil
		case "T":
			return ops.T(a), nil
		}
	}
	return nil, fmt.Errorf("%s has no attribute %q", describe(v), name)
}

func subscript(v, index Value) (Value, error) {
	if a, ok := v.(ops.Array); ok {
		key, err := toKey(index)
		if err != nil {
			return nil, err
		}
		return ops.Index(a, key)
	}
	items, ok := sequence(v)
	if !ok {
		return nil, fmt.Errorf("%s cannot be indexed", describe(v))
	}
	selector, err := toSelector(index)
	if err != nil {
		return nil, err
	}
	switch selector := selector.(type) {
	case ops.At:
		if i := int(selector); -len(items) <= i && i < len(items) {
			return items[(i+len(items))%len(items)], nil
		}
		return nil, fmt.Errorf("index %d is out of range for %s of length %d", selector, describe(v), len(items))
	case ops.Slice:
		// The positions that it selects are the offsets in a slice of an array of bytes.
		a, err := ops.Index(ops.Dense(nil, dtype.Uint8, []int{len(items)}), []ops.Selector{selector})
		if err != nil {
			return nil, err
		}
		l, part := a.(*ops.Source).Layout, Tuple{}
		for i := range l.Shape[0] {
			part = append(part, items[l.Offset+i*l.Strides[0]])
		}
		return part, nil
	}
	return nil, errors.New("an index must be an integer or a slice")
}
