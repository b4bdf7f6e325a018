package script

import (
	"reflect"
	"strings"
	"sync"
)

// A type takes part in the language by implementing any of these interfaces, which stand for Python's special methods.
// One that holds other values must also be a container, and one that can change must be a pointer.
type (
	// object gives the name of its class, such as "pathlib.Path". For isinstance, the last part of that
	// must be the name of the function that makes it, unless that is a typeTester.
	object interface{ typeName() string }
	// typeTester can be the second argument of isinstance.
	typeTester interface {
		hasInstance(in *interpreter, v Value) bool
	}
	// hasMethods lists methods and properties, whose first parameter is the value itself. It is asked once for each Go type.
	hasMethods interface{ methods() []entry }
	// hasAttributes is asked first, and returns nil for a name that it lacks.
	hasAttributes interface {
		attribute(in *interpreter, name string) Value
	}
	// attributeSetter is x.name = v. It reports false for a name that cannot be set.
	attributeSetter interface {
		setAttribute(in *interpreter, name string, v Value) bool
	}
	indexable interface {
		item(in *interpreter, index Value) Value
	}
	itemSetter interface {
		setItem(in *interpreter, index, v Value)
	}
	itemDeleter interface {
		deleteItem(in *interpreter, index Value)
	}
	// iterable returns an iterator whose over holds whatever its next refers to.
	iterable interface {
		iterate(in *interpreter) *iterator
	}
	sized interface{ length(in *interpreter) int }
	// searchable is "item in x". Without it, an iterable is gone through.
	searchable interface {
		contains(in *interpreter, item Value) bool
	}
	// hasOperators is "x op other", or "other op x" if reflected, comparisons too. It returns nil for what it does not define.
	hasOperators interface {
		binary(in *interpreter, op string, other Value, reflected bool) Value
	}
	hasUnary interface {
		unary(in *interpreter, op string) Value
	}
	// hasInPlace is "x op= other". It reports false to leave that to "x = x op other".
	hasInPlace interface {
		inPlace(in *interpreter, op string, other Value) bool
	}
	// hasTruth is bool(x). Without it a value is true, unless it is sized and empty.
	hasTruth interface{ truth(in *interpreter) bool }
	// printable is str(x) or repr(x).
	printable interface {
		text(in *interpreter, repr bool) string
	}
	// formattable is format(x, spec) for a spec that is not empty.
	formattable interface {
		format(in *interpreter, spec string) string
	}
	callable interface{ function() *function }
	// contextManager is for "with". Its exit is called however the block is left, unless the script is refused.
	contextManager interface {
		enter(in *interpreter) Value
		exit(in *interpreter)
	}
	// hashable returns a comparable Go value that equal objects share. Without it, a pointer is a key by its identity.
	hashable interface{ hashKey() any }
	// pathLike passes for a string wherever text takes one.
	pathLike interface{ fsPath() string }
	// arrayLike passes for an array wherever NumPy takes one.
	arrayLike interface{ asArray(in *interpreter) *array }
)

// methodTables maps the Go type of a hasMethods to its map[string]*function.
var methodTables sync.Map

func methodsOf(v hasMethods) map[string]*function {
	found, ok := methodTables.Load(reflect.TypeOf(v))
	if !ok {
		found = table(v.methods())
		methodTables.Store(reflect.TypeOf(v), found)
	}
	return found.(map[string]*function)
}

// bound returns a method of a value, or the value of a property. It returns nil for a nil function.
func (in *interpreter) bound(f *function, receiver Value) Value {
	switch {
	case f == nil:
		return nil
	case f.kind&property != 0:
		return f.body(in, []Value{receiver})
	}
	bound := *f
	bound.receiver = receiver
	return &bound
}

// stateOf returns an interpreter's one value of some type, such as a module's settings. It starts as zero, and may be a container.
func stateOf[T any](in *interpreter) *T {
	for _, state := range in.states {
		if found, ok := state.(*T); ok {
			return found
		}
	}
	state := new(T)
	in.states = append(in.states, state)
	return state
}

// lastPart returns what follows the last dot of a name, or all of it.
func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
