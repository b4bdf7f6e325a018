package script

import (
	"slices"
	"strings"
)

// wrapper is a kind of array that is made of plain ones: a matrix, a masked array or an array of objects.
// Most of NumPy's functions treat those in their own way, so one never passes for a plain array unasked.
type wrapper interface {
	object
	// numpy is a call of one of NumPy's functions, or of an array's method, with this value among its arguments. It returns nil for one that it lacks.
	numpy(in *interpreter, c numpyCall) Value
	// plain returns what stands for the value in a key, or when it is assigned to part of a plain array.
	plain(in *interpreter) Value
}

// numpyCall is a function with an argument for each parameter.
type numpyCall struct {
	*function
	args tuple
}

// noted returns a new wrapper, and notes that calls must now be searched for those.
func noted[T wrapper](in *interpreter, w T) T {
	in.hasWrappers = true
	in.allocate(1, arrayBytes)
	in.hold(w)
	return w
}

func isWrapper(v Value) bool { _, ok := v.(wrapper); return ok }

// wrapperAmong returns the first among some arguments, or in a list of arrays that is one of them. It may be nil.
func wrapperAmong(args []Value) wrapper {
	for _, v := range args {
		if w, ok := v.(wrapper); ok {
			return w
		}
		if items, _ := sequence(v); len(items) > 0 && !isNumber(items[0]) {
			for _, item := range items {
				if w, ok := item.(wrapper); ok {
					return w
				}
			}
		}
	}
	return nil
}

// runBuiltin runs a function's body, unless a wrapper among its arguments has a say.
func (in *interpreter) runBuiltin(f *function, args []Value) Value {
	if !in.hasWrappers || f.kind&ofNumPy == 0 {
		return f.body(in, args)
	}
	w := wrapperAmong(args)
	if w == nil {
		return f.body(in, args)
	}
	c := numpyCall{f, args}
	var result Value
	switch {
	case c.name == "asanyarray" && args[0] == Value(w) && isNone(args[1]) && isNone(args[2]):
		result = w
	case isNone(c.argument("out")) && orElse(c.argument("where"), true) == true:
		result = w.numpy(in, c)
	}
	if result == nil {
		failWithHint("docs/scripts.md says what is", "that is not supported for %s", describe(w))
	}
	return result
}

// isAny reports whether the function has one of some names. One that starts with a dot is only a method's.
func (c numpyCall) isAny(names string) bool {
	all := strings.Fields(names)
	return slices.Contains(all, c.name) || c.receiver != nil && slices.Contains(all, "."+c.name)
}

// argument returns that of some name, or None if the function has no such parameter.
func (c numpyCall) argument(name string) Value {
	if i := c.find(name); i >= 0 {
		return c.args[i]
	}
	return none{}
}

// on calls the function with each wrapper replaced.
func (c numpyCall) on(in *interpreter, replace func(wrapper) Value) Value {
	one := func(v Value) Value {
		if w, ok := v.(wrapper); ok {
			return replace(w)
		}
		return v
	}
	args := mapped(c.args, func(v Value) Value {
		if items, ok := sequence(v); ok && wrapperAmong(items) != nil {
			return mapped(items, one)
		}
		return one(v)
	})
	in.hold(args)
	return in.keep(c.body(in, args))
}

// sharedAttribute returns the attributes that a wrapper has in common with the array that gives it its shape, and its methods. It may be nil.
func (in *interpreter) sharedAttribute(w wrapper, of *array, name string) Value {
	switch name {
	case "shape", "size", "ndim":
		return in.arrayAttribute(of, name)
	case "T":
		return in.callValue(in.attribute(w, "transpose"))
	}
	if f := tables().methods[name]; f != nil && f.kind&property == 0 {
		return in.bound(f, w)
	}
	return nil
}
