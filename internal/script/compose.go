package script

import (
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// What is needed to write one of NumPy's functions in terms of others.

// np calls one of NumPy's functions as a script would. An argument may also be an int or a []int.
func (in *interpreter) np(name string, args ...Value) Value {
	given := make([]Value, len(args))
	for i, v := range args {
		given[i] = fromGo(v)
	}
	f := tables().numpy[name]
	return f.body(in, f.bind(given))
}

// npArray is np for a function that gives an array.
func (in *interpreter) npArray(name string, args ...Value) *array {
	return in.array(in.np(name, args...))
}

func fromGo(v Value) Value {
	switch v := v.(type) {
	case int:
		return integer(v)
	case []int:
		return integers(v)
	case keyword:
		return keyword{v.name, fromGo(v.value)}
	}
	return v
}

// withOut makes a function store its result in its parameter "out", if that is given. The body does not get that argument.
func withOut(e entry) entry {
	body := e.body
	params := slices.DeleteFunc(strings.Fields(e.params), func(word string) bool { return word == "*" })
	at := slices.Index(params, "out?")
	e.body = func(in *interpreter, args []Value) Value {
		out := args[at]
		return in.into(out, body(in, slices.Delete(slices.Clone(args), at, at+1)))
	}
	return e
}

// into stores a result in an out= argument of the same shape and returns that. For None it returns the result.
func (in *interpreter) into(out, result Value) Value {
	if isNone(out) {
		return result
	}
	target, a := in.outArray(out), in.array(result)
	if !slices.Equal(a.shape(), target.shape()) {
		fail("the result has shape %v, but out has %v", a.shape(), target.shape())
	}
	if a.dtype().IsNumeric() && !dtype.SameKind(a.dtype(), target.dtype()) {
		fail("the result is %v, which cannot be stored in an out of %v", a.dtype(), target.dtype())
	}
	in.write(target, a.content())
	return target
}

// outArray returns the array that an out= argument names, which may stand alone in a tuple.
func (in *interpreter) outArray(out Value) *array {
	if items, ok := out.(tuple); ok && len(items) == 1 {
		out = items[0]
	}
	target, ok := in.loaded(out).(*array)
	if !ok || target.scalar {
		fail("out must be an array, not %s", describe(out))
	}
	return target
}

// writeWhere stores the elements of a value in an array where a mask, which may be True, is set.
func (in *interpreter) writeWhere(target *array, value graph.Array, mask Value) {
	if mask != true {
		if isArray(in.loaded(mask)) && in.array(mask).dtype() != dtype.Bool {
			raise(typeError, "where must be booleans, not %v", in.array(mask).dtype())
		}
		value = must(ops.Select(broadcast(in.convert(mask, dtype.Bool), target.shape()), value, target.content()))
	}
	in.write(target, value)
}

// anyOf and allOf are np.any and np.all as Python's booleans.
func (in *interpreter) anyOf(v Value) bool { return in.truth(in.np("any", v)) }

func (in *interpreter) allOf(v Value) bool { return in.truth(in.np("all", v)) }

// python calls one of Python's functions.
func (in *interpreter) python(name string, args ...Value) Value {
	return in.callValue(tables().builtins[name], args...)
}

// orElse returns a value, or another in place of None.
func orElse(v, otherwise Value) Value {
	if isNone(v) {
		return otherwise
	}
	return v
}

// asTuple returns a tuple as it is, and any other value as its one item.
func asTuple(v Value) tuple {
	if items, ok := v.(tuple); ok {
		return items
	}
	return tuple{v}
}

// mapped returns what a function gives for each of some values.
func mapped[T any](values []T, f func(T) Value) tuple {
	results := make(tuple, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}
