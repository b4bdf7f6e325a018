package script

import (
	"fmt"
	"maps"
	"slices"

	"gpuarr/internal/syntax"
)

func (c *compiler) name(n *syntax.Node) code {
	load := c.variable(n)
	if !c.unit.mayImport(n.Text) {
		return load
	}
	return func(in *interpreter) Value {
		v := load(in)
		if l, ok := v.(lacking); ok {
			in.at = n.Position
			l.refuse()
		}
		return v
	}
}

func (c *compiler) variable(n *syntax.Node) code {
	slot := n.Slot
	switch {
	case n.IsGlobal:
		return c.global(n, n == c.callee)
	case n.Depth == 0:
		return func(in *interpreter) Value {
			v := in.scope.values[slot]
			if v == nil {
				in.raiseUnbound(n)
			}
			return v
		}
	}
	return func(in *interpreter) Value {
		v := *in.variable(n)
		if v == nil {
			in.raiseUnbound(n)
		}
		return v
	}
}

// variable returns the slot of a name.
func (in *interpreter) variable(n *syntax.Node) *Value {
	s := in.scope
	for range n.Depth {
		s = s.outer
	}
	return &s.values[n.Slot]
}

func (in *interpreter) raiseUnbound(n *syntax.Node) {
	in.at = n.Position
	python := fmt.Sprintf("cannot access local variable '%s' where it is not associated with a value", n.Text)
	panic(fault{&exception{kind: unboundLocalError, args: tuple{python}, err: fmt.Errorf("%s is used before it has a value", n.Text)}})
}

// global compiles the name of a global. One that has no value may be a binding, or one of Python's or NumPy's own names.
func (c *compiler) global(n *syntax.Node, isCalled bool) code {
	u, variable := c.unit, &c.unit.scope.values[n.Slot]
	var (
		builtin Value // if the name has been found to be one
		asOf    bool  // u.imported then
	)
	return func(in *interpreter) Value {
		if *variable != nil {
			return *variable
		}
		if builtin != nil && asOf == u.imported {
			return builtin
		}
		in.at = n.Position
		if in.lookup != nil && !isCalled { // a binding is never a function, so one named local or len does not hide that
			if v := in.lookup(n.Text); v != nil {
				return v
			}
		}
		if f := tables().arguments[n.Text]; f != nil && in.lookup != nil && !in.likeEval {
			return f
		}
		found := builtinNamed(n.Text, in.isScript, u.imported)
		if found == nil {
			raiseUnknownName(n.Text, in.visibleNames())
		}
		v := in.resolved(found)
		if identical(v, found) {
			builtin, asOf = v, u.imported
		}
		return v
	}
}

// builtinNamed returns the value of a name that needs no import, or nil. A property is returned as its function.
// A name that both Python and NumPy have is Python's in a script, but for three of them that takes an import.
func builtinNamed(name string, isScript, imported bool) Value {
	numpys, pythons := numpyModule.find(name), tables().builtins[name]
	switch {
	case name == "np":
		return numpyModule
	case pythons == nil && numpys == nil:
		return exceptionNamed(name)
	case pythons == nil:
		return numpys
	case numpys != nil && (!isScript || !imported && (name == "abs" || name == "pow" || name == "bool")):
		return numpys
	}
	return pythons
}

// raiseUnknownName raises NameError, or refuses a name that Python or NumPy has.
func raiseUnknownName(name string, variables []string) {
	refuseUnsupported(name, name, "Python", "NumPy")
	err := attempt(func() {
		failUnknown(fmt.Sprintf("unknown name %q", name), name, slices.Concat(variables, keys(tables().builtins), numpyNames()))
	})
	panic(fault{&exception{kind: nameError, args: tuple{fmt.Sprintf("name '%s' is not defined", name)}, err: err}})
}

func keys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
