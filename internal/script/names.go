package script

import (
	"fmt"
	"maps"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/syntax"
)

// shadowed are the names that mean one thing in Python and another after "from numpy import *".
var shadowed = []string{"sum", "min", "max", "any", "all", "round"}

// name returns the value of a variable. A global that has none may be a binding, or one of Python's or NumPy's own names.
func (in *interpreter) name(n *syntax.Node) Value {
	name, s := n.Text, in.scopeOf(n)
	if v := s.values[n.Slot]; v != nil {
		return v
	} else if s.outer != nil {
		fail("%s is used before it has a value", name)
	}
	if in.lookup != nil {
		if v := in.lookup(name); v != nil {
			return v
		}
	}
	return in.builtin(name)
}

// callee evaluates what is called. A binding is never a function, so a parameter named local or len does not hide one.
func (in *interpreter) callee(n *syntax.Node) Value {
	if in.lookup != nil && n.Kind == syntax.Name && in.scopeOf(n).values[n.Slot] == nil {
		in.at = n.Position
		return in.builtin(n.Text)
	}
	return in.eval(n)
}

func (in *interpreter) builtin(name string) Value {
	if f := tables().arguments[name]; f != nil && in.lookup != nil && !in.likeEval {
		return f
	}
	switch {
	case name == "np":
		return numpyModule
	case in.isScript && slices.Contains(shadowed, name):
		failWithHint(fmt.Sprintf("write np.%s(a) or a.%[1]s(); np.minimum and np.maximum compare two values", name), "the bare %s could be Python's or NumPy's", name)
	case in.imported && !in.starred && tables().overridden[name] != nil:
		return tables().overridden[name]
	case tables().builtins[name] != nil:
		return tables().builtins[name]
	}
	v := in.resolved(numpyModule.find(name))
	if v == nil {
		refuseUnsupported(name, name, "Python", "NumPy")
		failUnknown(fmt.Sprintf("unknown name %q", name), name, slices.Concat(in.visibleNames(), keys(tables().builtins), numpyNames()))
	}
	return v
}

func keys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

var appendSignature = parseSignature("item")

func (in *interpreter) attribute(v Value, name string) Value {
	var (
		found Value
		known []string
	)
	switch own := in.loaded(v).(type) {
	case module:
		found = in.resolved(own.find(name))
		if found == nil {
			own.refuse(name)
		}
	case *function:
		if member := own.members[name]; member != nil {
			found = in.resolved(member)
		}
	case *array:
		found = in.arrayAttribute(own, name)
		if found == nil {
			refuseUnsupported("an array's "+name, name, "ndarray")
			known = slices.Concat(arrayAttributes, keys(tables().methods))
		}
	case dtype.DType:
		found = in.dtypeAttribute(own, name)
	case *list:
		if name == "append" {
			found = &function{name: name, signature: appendSignature, captured: own, body: func(in *interpreter, a []Value) Value {
				in.extend(own, a[0])
				return none{}
			}}
		}
	case *archive:
		if name == "files" {
			found = &list{items: in.items(own)}
		}
	case complex128:
		found = map[string]Value{"real": real(own), "imag": imag(own)}[name]
	case float64:
		found = map[string]Value{"real": own, "imag": 0.0}[name]
	default:
		if n, ok := toBig(own); ok {
			found = map[string]Value{"real": fromBig(n), "imag": integer(0)}[name]
		}
	}
	if own, ok := v.(hasAttributes); ok && found == nil {
		found = own.attribute(in, name)
	}
	if own, ok := v.(hasMethods); ok && found == nil {
		found, known = in.bound(methodsOf(own)[name], v), keys(methodsOf(own))
	}
	if found == nil {
		failUnknown(fmt.Sprintf("%s has no attribute %q, or that is not supported", describe(in.loaded(v)), name), name, known)
	}
	return found
}

func (in *interpreter) setAttribute(target Value, name string, v Value) {
	if own, ok := in.loaded(target).(attributeSetter); !ok || !own.setAttribute(in, name, v) {
		fail("assigning to the attribute %s of %s is not supported", name, describe(target))
	}
}
