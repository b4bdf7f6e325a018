package script

import (
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/ops"
)

// entry is a row in a table of built-in functions.
type entry struct {
	name   string // with dots for a member of a submodule or an attribute of a function
	params string // NumPy's, in its order; see parseSignature
	kind   entryKind
	body   func(in *interpreter, args []Value) Value
}

type entryKind int

const (
	// method marks a function of NumPy's that is also a method of its first argument.
	method entryKind = 1 << iota
	// property marks an attribute. Its body is run when it is looked up, with no arguments in a module and else with the value alone.
	property
	// owning marks one of owningFunctions.
	owning
	// ofNumPy marks the functions and methods that a wrapper takes over.
	ofNumPy
)

func (e entry) function() *function {
	return &function{name: e.name, kind: e.kind, signature: parseSignature(e.params), body: e.body}
}

func table(groups ...[]entry) map[string]*function {
	all := map[string]*function{}
	for _, e := range slices.Concat(groups...) {
		all[e.name] = e.function()
	}
	for name, f := range all {
		last := lastPart(name)
		if owner := all[strings.TrimSuffix(name, "."+last)]; owner != nil && owner != f {
			if owner.members == nil {
				owner.members = map[string]*function{}
			}
			owner.members[last] = f
		}
	}
	return all
}

func entriesOf(groups []group) (all []entry) {
	for _, g := range groups {
		all = append(all, g.entries()...)
	}
	return all
}

// aliases are other names for NumPy's functions.
var aliases = map[string]string{
	"absolute": "abs", "conjugate": "conj", "true_divide": "divide", "mod": "remainder", "pow": "power", "bitwise_not": "invert",
	"asin": "arcsin", "acos": "arccos", "atan": "arctan", "atan2": "arctan2", "amin": "min", "amax": "max", "around": "round",
	"concat": "concatenate", "permute_dims": "transpose", "asinh": "arcsinh", "acosh": "arccosh", "atanh": "arctanh", "fix": "trunc",
	"radians": "deg2rad", "degrees": "rad2deg", "bitwise_invert": "invert", "bitwise_left_shift": "left_shift", "bitwise_right_shift": "right_shift",
	"row_stack": "vstack",
}

// functionTables holds the built-in functions by name.
type functionTables struct {
	numpy, methods, builtins map[string]*function
	// arguments replace any others in the arguments of a kernel.
	arguments map[string]*function
}

var (
	tablesOnce sync.Once
	allTables  functionTables
)

// tables makes them on first use, as most runs need none.
func tables() *functionTables {
	tablesOnce.Do(func() {
		numpy := withOrders(entriesOf(numpyGroups()))
		t := &allTables
		t.numpy = table(numpy)
		addUfuncMethods(t.numpy)
		addShortcuts(t.numpy)
		for alias, name := range aliases {
			t.numpy[alias] = t.numpy[name]
		}
		t.methods = table(slices.DeleteFunc(numpy, func(e entry) bool { return e.kind&method == 0 }), withOrders(entriesOf(methodGroups())))
		addShortcuts(t.methods)
		for _, functions := range []map[string]*function{t.numpy, t.methods} {
			markOwning(functions)
			addObjectDType(functions)
			for name, f := range functions {
				if !strings.HasPrefix(name, "ma.") {
					f.kind |= ofNumPy
				}
			}
		}
		t.builtins = table(entriesOf(builtinGroups()))
		t.arguments = table(numberFunctions())
	})
	return &allTables
}

// axes resolves an axis or several; None stands for all.
func (in *interpreter) axes(v Value, shape []int) []int {
	if isNone(v) {
		return ops.AllAxes(shape)
	}
	return must(ops.ResolveAxes(in.ints(v), shape))
}

func (in *interpreter) axis(v Value, shape []int) int { return in.axes(integer(in.int(v)), shape)[0] }
