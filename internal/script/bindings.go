package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/store"
	"gpuarr/internal/syntax"
)

// Binding is NAME=VALUE on a command line. The value is an input, or an expression over the other names.
type Binding struct{ Name, Text string }

// SplitBinding reads NAME=VALUE, and reports false for any other text.
func SplitBinding(text string) (Binding, bool) {
	name, value, found := strings.Cut(text, "=")
	return Binding{name, value}, found && syntax.IsName(name)
}

// Alternatives cuts a text at the commas that are outside its brackets.
func Alternatives(text string) (all []string) {
	depth, start := 0, 0
	for i, r := range text + "," {
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case r == ',' && depth <= 0 || i == len(text):
			all, start = append(all, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return all
}

// environment evaluates bindings when they are first needed, so that they may come in any order.
type environment struct {
	bindings []Binding
	host     Host
	values   map[string]Value
	pending  []string // the names being evaluated
	active   []Value  // their interpreters, whose operands must outlast a read by another binding
	// element returns the dtype of arrays made for a name, if it has one.
	element func(name string) dtype.DType
	// unbound returns the value of a name that has no binding, or nil.
	unbound func(name string) Value
	// keepsList, if it is set, reports whether a name takes a list as it is, and not as an array.
	keepsList func(name string) bool
}

// bindingError says which binding a failure is in, once, however many others led to it.
type bindingError struct {
	Binding
	err error
}

func (e *bindingError) Error() string {
	if e.Text == "" {
		return fmt.Sprintf("%s: %v", e.Name, e.err)
	}
	return fmt.Sprintf("%s=%.60s: %v", e.Name, e.Text, e.err)
}

func (e *bindingError) Unwrap() error { return e.err }

// interpreter returns one for an expression over the bindings. Whatever it has to read, all that they hold is kept.
func (e *environment) interpreter() *interpreter {
	return &interpreter{pending: pending{host: e.host, held: []Value{e}}, lookup: e.lookup, element: dtype.Float64}
}

func (e *environment) parts() []Value { return append(sortedValues(e.values), e.active...) }

func (e *environment) binding(name string) (Binding, bool) {
	if i := slices.IndexFunc(e.bindings, func(b Binding) bool { return b.Name == name }); i >= 0 {
		return e.bindings[i], true
	}
	return Binding{}, false
}

// lookup returns the value of a name, or nil.
func (e *environment) lookup(name string) (v Value) {
	if v, done := e.values[name]; done {
		return v
	}
	if slices.Contains(e.pending, name) {
		fail("%s is defined in terms of itself", name)
	}
	in, depth := e.interpreter(), len(e.pending)
	e.pending, e.active = append(e.pending, name), append(e.active, in)
	defer func() { e.pending, e.active = e.pending[:depth], truncate(e.active, depth) }()
	switch b, found := e.binding(name); {
	case !found:
		v = e.unbound(name)
	case e.isInput(b):
		v = in.open(b.Text)
	case strings.TrimSpace(b.Text) == "":
		fail("%s= has no value", name)
	default:
		in.element = cmp.Or(e.element(name), in.element)
		err := in.evaluate(b.Text, syntax.Expression, func(result Value) {
			v = result
			if isList(v) && e.element(name).Size > 0 && (e.keepsList == nil || !e.keepsList(name)) {
				v = in.newArray(in.convert(v, in.element))
			} else if isScalar(v) && e.element(name).Size == 0 {
				v = in.plain(v)
			}
		})
		if err != nil && !errors.As(err, new(*bindingError)) {
			err = &bindingError{b, err}
		}
		check(err)
	}
	e.values[name] = v
	return v
}

// isInput tells a file's name from an expression. A number is never a file; after that an existing
// file wins; and a name that is meant for one is treated so, for the sake of "no such file".
func (e *environment) isInput(b Binding) bool {
	number := false
	if new(interpreter).evaluate(b.Text, syntax.Expression, func(v Value) { number = isNumber(v) || isScalar(v) }) == nil && number {
		return false
	}
	if IsFile(store.InputName(b.Text).Path) || b.Text == "-" {
		return true
	}
	if strings.Contains(b.Text, ".np") && !strings.Contains(b.Text, "(") {
		return true
	}
	first := syntax.LeadingName(b.Text)
	_, isName := e.binding(first)
	isPath := strings.HasPrefix(b.Text, "/") || strings.HasPrefix(b.Text, "./") || strings.HasPrefix(b.Text, "../")
	return isPath || e.element(b.Name).Size > 0 && first != "" && first != "None" && (!isName || first == b.Name) && !strings.ContainsAny(b.Text, "([")
}
