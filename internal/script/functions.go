package script

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// function is something that can be called. A method is a function of its receiver.
type function struct {
	// params are its parameters. One that ends in ? is None if it is left out, and one
	// that starts with * takes a sequence or all the remaining arguments.
	params string
	body   func(s scope, args []Value) (Value, error)
}

var functions = map[string]function{
	"zeros":      {"shape dtype?", func(s scope, a []Value) (Value, error) { return s.full(a[0], nil, a[1]) }},
	"empty":      {"shape dtype?", func(s scope, a []Value) (Value, error) { return s.full(a[0], nil, a[1]) }},
	"ones":       {"shape dtype?", func(s scope, a []Value) (Value, error) { return s.full(a[0], integer(1), a[1]) }},
	"full":       {"shape fill_value dtype?", func(s scope, a []Value) (Value, error) { return s.full(a[0], a[1], a[2]) }},
	"zeros_like": {"a dtype?", func(_ scope, a []Value) (Value, error) { return fullLike(a[0], nil, a[1]) }},
	"ones_like":  {"a dtype?", func(_ scope, a []Value) (Value, error) { return fullLike(a[0], integer(1), a[1]) }},
	"array":      {"object dtype?", func(s scope, a []Value) (Value, error) { return s.array(a[0], a[1]) }},
	"reshape":    {"a *shape", reshape},
	"astype":     {"a dtype", astype},
	"len":        {"obj", length},
	"int":        {"x", truncate},
	"min":        {"*values", func(_ scope, a []Value) (Value, error) { return extreme(a[0], -1) }},
	"max":        {"*values", func(_ scope, a []Value) (Value, error) { return extreme(a[0], 1) }},
	"sqrt":       {"x", onFloat(math.Sqrt)},
	"ceil":       {"x", onFloat(math.Ceil)},
	"floor":      {"x", onFloat(math.Floor)},
	"local":      {"count", local},
	"sampler":    {"filter? address? normalized?", sampler},
}

func (s scope) call(n *node) (Value, error) {
	callee, nodes := n.args[0], n.args[1:]
	f, known := functions[callee.text]
	isMethod := numpyName(callee) == ""
	if !known || isMethod && (callee.kind != nodeAttribute || callee.text != "reshape" && callee.text != "astype") {
		return nil, errorAt(callee.column, "unknown function %q", callee.text)
	}
	if isMethod {
		nodes = slices.Concat(callee.args, nodes)
	}
	given, err := s.evalAll(nodes)
	if err != nil {
		return nil, err
	}
	args, err := arrange(strings.Fields(f.params), given)
	var v Value
	if err == nil {
		v, err = f.body(s, args)
	}
	if err != nil {
		return nil, errorAt(callee.column, "%s: %w", callee.text, err)
	}
	return v, nil
}

// arrange puts arguments in the order of the parameters.
func arrange(params []string, given []Value) ([]Value, error) {
	args, last := make([]Value, len(params)), len(params)-1
	if params[last][0] == '*' && len(given) > len(params) {
		given = append(given[:last:last], Tuple(given[last:]))
	}
	for i, v := range given {
		if k, ok := v.(keyword); ok {
			if i, v = slices.IndexFunc(params, func(p string) bool { return strings.Trim(p, "*?") == k.name }), k.value; i < 0 {
				return nil, fmt.Errorf("no parameter is named %s", k.name)
			}
		}
		if i > last || args[i] != nil {
			return nil, errors.New("too many arguments")
		}
		args[i] = v
	}
	for i, p := range params {
		if args[i] == nil && !strings.HasSuffix(p, "?") {
			return nil, fmt.Errorf("missing %s", strings.Trim(p, "*"))
		} else if args[i] == nil {
			args[i] = None{}
		}
	}
	return args, nil
}

func (s scope) dtype(v Value) (dtype.DType, error) {
	switch v := v.(type) {
	case None:
		return cmp.Or(s.element, dtype.Float64), nil
	case string:
		return dtype.Parse(v)
	case dtype.DType:
		return v, nil
	}
	return dtype.DType{}, fmt.Errorf("%s is not a dtype", describe(v))
}

// full returns an array of one value; nil stands for zero bytes, which any dtype can hold.
func (s scope) full(shape, fill, typeName Value) (Value, error) {
	lengths, err := toInts(shape)
	t, badType := s.dtype(typeName)
	if err := cmp.Or(err, badType); err != nil {
		return nil, err
	}
	if fill == nil {
		return ops.Zeros(lengths, t)
	}
	element, err := encodeNumber(fill, t.Native())
	if err != nil {
		return nil, err
	}
	return ops.Full(lengths, t.Native(), element)
}

func fullLike(like, fill, typeName Value) (Value, error) {
	a, err := toArray(like)
	if err != nil {
		return nil, err
	}
	shape, _ := attribute(a, "shape")
	return scope{element: a.DType()}.full(shape, fill, typeName)
}

// array makes an array of nested sequences of numbers.
func (s scope) array(object, typeName Value) (Value, error) {
	t, err := s.dtype(typeName)
	if err != nil {
		return nil, err
	}
	var shape layout.Shape
	level := []Value{object}
	for len(level) > 0 {
		first, nested := sequence(level[0])
		if !nested {
			break
		}
		var next []Value
		for _, v := range level {
			items, ok := sequence(v)
			if !ok || len(items) != len(first) {
				return nil, errors.New("its rows are not equally long")
			}
			next = append(next, items...)
		}
		shape, level = append(shape, len(first)), next
	}
	var data []byte
	for _, v := range level {
		element, err := encodeNumber(v, t.Native())
		if err != nil {
			return nil, err
		}
		data = append(data, element...)
	}
	return ops.Literal(t.Native(), shape, data), shape.Check(t.Size)
}

func toArray(v Value) (ops.Array, error) {
	if a, ok := v.(ops.Array); ok {
		return a, nil
	}
	return nil, fmt.Errorf("%s is not an array", describe(v))
}

func reshape(_ scope, args []Value) (Value, error) {
	a, err := toArray(args[0])
	shape, badShape := toInts(args[1])
	if err := cmp.Or(err, badShape); err != nil {
		return nil, err
	}
	return ops.Reshape(a, shape)
}

func astype(s scope, args []Value) (Value, error) {
	a, err := toArray(args[0])
	t, badType := s.dtype(args[1])
	if err := cmp.Or(err, badType); err != nil {
		return nil, err
	}
	return ops.Convert(a, t)
}

func length(_ scope, args []Value) (Value, error) {
	if items, ok := sequence(args[0]); ok {
		return integer(len(items)), nil
	}
	if a, ok := args[0].(ops.Array); ok && len(a.Shape()) > 0 {
		return integer(a.Shape()[0]), nil
	}
	return nil, fmt.Errorf("%s has no length", describe(args[0]))
}

func truncate(_ scope, args []Value) (Value, error) {
	if f, ok := args[0].(float64); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		n, _ := big.NewFloat(f).Int(nil)
		return n, nil
	}
	if n, ok := args[0].(*big.Int); ok {
		return n, nil
	}
	return nil, fmt.Errorf("%s has no integer part", describe(args[0]))
}

// extreme returns the least of some numbers for a sign of -1, and the greatest for 1.
func extreme(values Value, sign float64) (Value, error) {
	items, _ := sequence(values)
	if len(items) == 0 {
		return nil, errors.New("it takes a sequence, or several numbers")
	}
	best := items[0]
	for _, v := range items {
		gap, err := binary("-", v, best)
		if err != nil {
			return nil, err
		}
		if f, _ := toFloat(gap); f*sign > 0 {
			best = v
		}
	}
	return best, nil
}

func onFloat(f func(float64) float64) func(scope, []Value) (Value, error) {
	return func(_ scope, args []Value) (Value, error) {
		if x, ok := toFloat(args[0]); ok {
			return f(x), nil
		}
		return nil, fmt.Errorf("%s is not a real number", describe(args[0]))
	}
}

func local(_ scope, args []Value) (Value, error) {
	shape, err := toInts(args[0])
	if err = cmp.Or(err, layout.Shape(shape).Check(dtype.MaxSize)); err != nil {
		return nil, err
	}
	return localArray(layout.Shape(shape).Size()), nil
}

func sampler(_ scope, args []Value) (Value, error) {
	choose := func(what string, v Value, omitted int, choices []string) (int, error) {
		text, _ := v.(string)
		if _, none := v.(None); none {
			return omitted, nil
		} else if i := slices.Index(choices, strings.ToLower(text)); i >= 0 {
			return i, nil
		}
		return 0, fmt.Errorf("%s is %s, not one of %s", what, describe(v), strings.Join(choices, ", "))
	}
	filter, badFilter := choose("filter", args[0], 0, []string{"nearest", "linear"})
	address, badAddress := choose("address", args[1], 1, kernel.AddressModes)
	normalized, isBool := args[2].(bool)
	if _, none := args[2].(None); !isBool && !none {
		return nil, fmt.Errorf("normalized is %s, not True or False", describe(args[2]))
	}
	if mode := kernel.AddressModes[address]; strings.HasSuffix(mode, "repeat") && !normalized {
		return nil, fmt.Errorf("address %q needs normalized=True", mode)
	}
	return kernel.Sampler{Linear: filter == 1, Address: address, Normalized: normalized}, cmp.Or(badFilter, badAddress)
}
