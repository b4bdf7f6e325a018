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
	name     string
	fields   []string
	defaults tuple // of the last fields
}

// newNamedTuple returns one such as newNamedTuple("EighResult", "eigenvalues eigenvectors", w, v).
func newNamedTuple(name, fields string, items ...Value) *namedTuple {
	return &namedTuple{&tupleClass{name: name, fields: strings.Fields(fields)}, items}
}

func (t *namedTuple) parts() []Value { return t.items }

func (t *namedTuple) typeName() string { return t.class.name }

func (t *namedTuple) attribute(in *interpreter, name string) Value {
	if i := slices.Index(t.class.fields, name); i >= 0 {
		return t.items[i]
	}
	return t.class.attribute(in, name)
}

func (*namedTuple) methods() []entry {
	return append(searchMethods(),
		methodOf("_asdict", "", func(in *interpreter, t *namedTuple, _ []Value) Value {
			return in.fillDict(&dict{}, in.zip(in.textList(t.class.fields), t), nil)
		}),
		methodOf("_replace", "**fields", func(in *interpreter, t *namedTuple, a []Value) Value {
			return in.callValue(&tupleClass{t.class.name, t.class.fields, t.items}, a[0].(tuple)...).(*namedTuple).as(t.class)
		}),
	)
}

func (t *namedTuple) as(class *tupleClass) *namedTuple { return &namedTuple{class, t.items} }

func (t *namedTuple) render(in *interpreter, l *line, depth int) {
	l.count(len(t.items), depth)
	in.addText(l, t.class.name+"(")
	for i, item := range t.items {
		if i > 0 {
			in.addText(l, ", ")
		}
		in.addText(l, t.class.fields[i]+"=")
		in.render(l, item, depth+1)
	}
	in.addText(l, ")")
}

func (c *tupleClass) parts() []Value { return c.defaults }

func (c *tupleClass) attribute(in *interpreter, name string) Value {
	if name == "_fields" {
		return tuple(in.textList(c.fields).items)
	}
	return nil
}

func (c *tupleClass) hasInstance(_ *interpreter, v Value) bool {
	t, ok := v.(*namedTuple)
	return ok && t.class == c
}

func (c *tupleClass) function() *function {
	s := &signature{params: make([]parameter, len(c.fields)), positional: len(c.fields), rest: -1, keywords: -1}
	for i := range c.fields {
		s.params[i].names = c.fields[i : i+1]
		if k := i - (len(c.fields) - len(c.defaults)); k >= 0 {
			s.params[i].omitted = c.defaults[k]
		}
	}
	return &function{name: c.name, signature: s, captured: c, body: func(in *interpreter, a []Value) Value {
		in.allocate(len(a)+2, itemBytes+numberBytes)
		return &namedTuple{c, a}
	}}
}
