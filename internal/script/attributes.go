package script

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/dtype"
	"gpuarr/internal/syntax"
)

// attributeSite is owner.name in a script's text. It remembers the last member of a module that it gave.
type attributeSite struct {
	*syntax.Node
	module module
	member Value
}

func (c *compiler) attribute(n *syntax.Node) code {
	owner, site := c.expression(n.Args[0]), &attributeSite{Node: n}
	return func(in *interpreter) Value { return site.of(in, owner(in)) }
}

func (site *attributeSite) of(in *interpreter, owner Value) Value {
	in.at = site.Position
	m, isModule := owner.(module)
	if !isModule {
		return in.attribute(in.keep(owner), site.Text)
	}
	if m != site.module {
		site.module, site.member = m, m.find(site.Text)
	}
	if site.member == nil {
		m.refuse(site.Text)
	}
	return in.resolved(site.member)
}

// ownMethodsOf returns the methods of a value of one of Python's own types, or nil.
func ownMethodsOf(v Value) map[string]*function {
	switch v := v.(type) {
	case string:
		return methodsOf(stringType{})
	case tuple:
		return methodsOf(tupleType{})
	case int, *big.Int, bool, float64, complex128:
		return methodsOf(numberType{})
	case span, slice:
		return methodsOf(rangeType{})
	case *list:
		return methodsOf(v)
	case *dict:
		return methodsOf(v)
	case *set:
		return methodsOf(v)
	}
	return nil
}

// attribute is v.name.
func (in *interpreter) attribute(v Value, name string) Value {
	found := in.findAttribute(v, name)
	if found == nil {
		in.raiseNoAttribute(in.loaded(v), name)
	}
	return found
}

// findAttribute returns nil for one that gpuarr does not know of.
func (in *interpreter) findAttribute(v Value, name string) (found Value) {
	if p, ok := v.(*path); ok && p.loaded == nil && ownMethodsOf("")[name] != nil {
		v = p.text
	}
	switch own := in.loaded(v).(type) {
	case module:
		return in.resolved(own.find(name))
	case *array:
		found = in.arrayAttribute(own, name)
		if found == nil && own.scalar && (own.dtype().IsString() || name == "is_integer") {
			return in.findAttribute(in.elements(own)[0], name)
		}
	case dtype.DType:
		found = in.dtypeAttribute(own, name)
	case *archive:
		if name == "files" {
			found = &list{items: in.items(own)}
		}
	default:
		found = in.bound(ownMethodsOf(own)[name], own)
	}
	if own, ok := v.(hasAttributes); ok && found == nil {
		found = own.attribute(in, name)
	}
	if own, ok := v.(hasMethods); ok && found == nil {
		found = in.bound(methodsOf(own)[name], v)
	}
	if class, ok := className(v); ok && name == "__name__" {
		return lastPart(class)
	} else if name == "__class__" {
		return in.classOf(v)
	}
	return found
}

// raiseNoAttribute raises AttributeError if Python would, and else refuses.
func (in *interpreter) raiseNoAttribute(v Value, name string) {
	known := keys(ownMethodsOf(v))
	switch own := v.(type) {
	case module:
		own.refuse(name)
	case *array:
		refuseUnsupported("an array's "+name, name, "ndarray")
		known = slices.Concat(arrayAttributes, keys(tables().methods))
	case hasMethods:
		known = keys(methodsOf(own))
	}
	if !surelyLacks(v, name) {
		failUnknown(fmt.Sprintf("%s has no attribute %q, or that is not supported", describe(v), name), name, known)
	}
	err := attempt(func() { failUnknown(fmt.Sprintf("%s has no attribute %q", describe(v), name), name, known) })
	python := fmt.Sprintf("'%s' object has no attribute '%s'", typeName(v), name)
	panic(fault{&exception{kind: attributeError, args: tuple{python}, err: err}})
}

// unsupportedAttributes are those of Python's own types that gpuarr lacks.
var unsupportedAttributes = sync.OnceValue(func() []string {
	return strings.Fields("from_bytes fromhex hex isidentifier isprintable bit_count as_integer_ratio numerator denominator")
})

// surelyLacks reports whether Python would not find an attribute either, given that gpuarr does not.
func surelyLacks(v Value, name string) bool {
	_, exhaustive := v.(interface{ listsAllAttributes() })
	if isArray(v) && !slices.Contains(unsupportedAttributes(), name) {
		return !strings.HasPrefix(name, "__") && attempt(func() { refuseUnsupported(name, name, "ndarray") }) == nil
	}
	return !strings.HasPrefix(name, "__") && (exhaustive || isComplete(v) && !slices.Contains(unsupportedAttributes(), name))
}

// hasAttribute is hasattr(v, name).
func (in *interpreter) hasAttribute(v Value, name string) bool {
	_, isSized := v.(sized)
	_, isIndexable := v.(indexable)
	whole := isArray(v) && !isScalar(v)
	switch name {
	case "__len__":
		return whole || isSized || isSequence(v) || isString(v)
	case "__getitem__":
		return isArray(v) || isIndexable && !isCallable(v) || isSequence(v) || isString(v)
	case "__iter__":
		return whole || isIterable(v)
	case "__call__":
		return isCallable(v)
	case "__array__":
		return isArray(v)
	}
	var found Value
	err := attempt(func() { found = in.attribute(v, name) })
	if e := exceptionIn(err); e == nil || e.kind != attributeError {
		check(err)
	}
	return found != nil
}

func (in *interpreter) setAttribute(target Value, name string, v Value) {
	if own, ok := in.loaded(target).(attributeSetter); !ok || !own.setAttribute(in, name, v) {
		fail("assigning to the attribute %s of %s is not supported", name, describe(target))
	}
}

func (f *function) attribute(in *interpreter, name string) Value {
	switch {
	case f.members[name] != nil:
		return in.resolved(f.members[name])
	case name == "__name__":
		return lastPart(f.name)
	case f.closure == nil:
		return in.unboundMethod(f, name)
	case name == "__doc__":
		return f.closure.doc
	}
	return f.closure.attributes.get(in, name)
}

// unboundMethod returns one such as str.lower, or nil.
func (in *interpreter) unboundMethod(class *function, name string) Value {
	sample := map[string]Value{"str": "", "list": &list{}, "dict": &dict{}, "set": &set{}, "float": 0.0, "int": 0}[class.name]
	if method := ownMethodsOf(sample)[name]; method != nil && method.kind&property == 0 {
		return method
	}
	return nil
}

func (f *function) setAttribute(in *interpreter, name string, v Value) bool {
	if f.closure != nil {
		f.closure.attributes.setItem(in, name, v)
	}
	return f.closure != nil
}
