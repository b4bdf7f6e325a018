package script

import (
	"slices"
	"strings"
)

// namedTuple is a tuple whose items are attributes too. It passes for a tuple wherever sequence is used.
type namedTuple struct {
	class *tupleClass
	items tuple
}

type tupleClass struct {
	name   string
	fields []string
}

// newNamedTuple returns one such as newNamedTuple("EighResult", "eigenvalues eigenvectors", w, v).
func newNamedTuple(name, fields string, items ...Value) *namedTuple {
	return &namedTuple{&tupleClass{name, strings.Fields(fields)}, items}
}

func (t *namedTuple) parts() []Value { return t.items }

func (t *namedTuple) typeName() string { return t.class.name }

func (t *namedTuple) attribute(_ *interpreter, name string) Value {
	if i := slices.Index(t.class.fields, name); i >= 0 {
		return t.items[i]
	}
	return nil
}
