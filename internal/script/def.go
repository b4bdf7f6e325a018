package script

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/syntax"
)

// closure is what a function that a script defines has beyond a built-in one.
type closure struct {
	*definition
	outer      *scope
	defaults   tuple // for each parameter; nil where there is none
	attributes dict  // that the script has set
	walked     uint32
	// holdsValues is set if it has an outer scope or a default that is more than a number.
	holdsValues bool
}

// definition is a def or a lambda, compiled.
type definition struct {
	*routine
	*syntax.Header
	doc   Value
	nodes []*syntax.Node
	body  block
	// value stands for a body that is one return statement.
	value code
	// required is how many arguments a call by position alone needs. It is past Positional if that never does.
	required int
}

// functionBytes is about what a closure or a generator takes.
const functionBytes = 400

// parts is empty for most functions, as they are global and their defaults are numbers.
func (c *closure) parts() []Value {
	if !c.holdsValues && c.attributes.count == 0 {
		return nil
	}
	return []Value{c.outer, c.defaults, &c.attributes}
}

func (c *compiler) function(n *syntax.Node) code {
	inner := c.inner(n.Text, n.Scope)
	d := &definition{routine: inner.routine, Header: n.Value.(*syntax.Header), doc: syntax.Docstring(n.Body), nodes: n.Body}
	if last := n.Body[len(n.Body)-1]; last.Kind == syntax.Return && (len(n.Body) == 1 || len(n.Body) == 2 && !isNone(d.doc)) {
		d.value = inner.expression(last.Args[0])
	} else {
		d.body = inner.block(n.Body)
	}
	defaults := make([]code, len(n.Args))
	for i, arg := range n.Args {
		if arg != nil {
			defaults[i] = c.expression(arg)
		} else {
			d.required = i + 1
		}
	}
	return func(in *interpreter) Value {
		in.allocate(1, functionBytes)
		own := &closure{definition: d, outer: in.scope, defaults: make(tuple, len(defaults)), holdsValues: in.scope.outer != nil}
		for i, value := range defaults {
			if value != nil {
				own.defaults[i] = in.keep(value(in))
				own.holdsValues = own.holdsValues || !isNone(own.defaults[i]) && !isNumber(own.defaults[i])
			}
		}
		return &function{name: d.name, signature: anyArguments, closure: own, body: own.callPacked}
	}
}

var anyArguments = parseSignature("*args **kwargs")

// callPacked takes the arguments as anyArguments binds them.
func (c *closure) callPacked(in *interpreter, args []Value) Value {
	return c.callFromGo(in, slices.Concat(args[0].(tuple), args[1].(tuple)))
}

// callFromGo is call for a built-in function, which may go on after an error.
func (c *closure) callFromGo(in *interpreter, given []Value) (result Value) {
	check(in.protect(func() { result = c.call(in, given) }))
	return in.keep(result)
}

func (c *closure) call(in *interpreter, given []Value) Value {
	s := c.newScope(c.outer)
	c.bind(in, s.values, given)
	return c.run(in, s)
}

// run runs the body in a scope that has the arguments.
func (c *closure) run(in *interpreter, s *scope) Value {
	if len(in.deferred) > 0 {
		in.settle() // the arguments have names now
	}
	in.enter(s)
	if c.value != nil {
		held := len(in.held)
		v := c.value(in)
		s.result = v
		if len(in.held) != held {
			in.endStatement(held)
		}
	} else if c.body.run(in) != flowReturn {
		s.result = none{}
	}
	in.leave()
	return s.recycle()
}

// bind gives each parameter its value.
func (c *closure) bind(in *interpreter, values, given []Value) {
	var (
		rest  tuple
		named *dict
	)
	if c.Keywords >= 0 {
		named = &dict{}
		values[c.Keywords] = named
	}
	for i, v := range given {
		k, isNamed := v.(keyword)
		switch {
		case isNamed:
			c.bindKeyword(in, values, k, named)
		case i < c.Positional:
			values[i] = v
		default:
			rest = append(rest, v)
		}
	}
	if c.Rest >= 0 {
		in.allocate(len(rest), itemBytes)
		values[c.Rest] = rest
	} else if len(rest) > 0 {
		c.raiseTooMany(c.Positional + len(rest))
	}
	var missing []int
	for i := range c.Names {
		if values[i] == nil {
			values[i] = c.defaults[i]
		}
		if values[i] == nil {
			missing = append(missing, i)
		}
	}
	if len(missing) > 0 {
		c.raiseMissing(missing)
	}
}

func (c *closure) bindKeyword(in *interpreter, values []Value, k keyword, others *dict) {
	slot := slices.Index(c.Names, k.name)
	known := slot >= c.PositionalOnly && slot != c.Rest && slot != c.Keywords
	switch {
	case !known && others == nil:
		raise(typeError, "%s() got an unexpected keyword argument '%s'", c.name, k.name)
	case known && values[slot] != nil, !known && others.contains(in, k.name):
		raise(typeError, "%s() got multiple values for argument '%s'", c.name, k.name)
	case known:
		values[slot] = k.value
	default:
		others.setItem(in, k.name, k.value)
	}
}

func (c *closure) raiseTooMany(given int) {
	takes := plural(c.Positional, "positional argument")
	if least := slices.IndexFunc(c.defaults[:c.Positional], func(v Value) bool { return v != nil }); least >= 0 {
		takes = fmt.Sprintf("from %d to %d positional arguments", least, c.Positional)
	}
	verb := "were"
	if given == 1 {
		verb = "was"
	}
	raise(typeError, "%s() takes %s but %d %s given", c.name, takes, given, verb)
}

func (c *closure) raiseMissing(slots []int) {
	kind := "required keyword-only argument"
	if slots[0] < c.Positional {
		kind, slots = "required positional argument", slices.DeleteFunc(slots, func(slot int) bool { return slot >= c.Positional })
	}
	names := make([]string, len(slots))
	for i, slot := range slots {
		names[i] = "'" + c.Names[slot] + "'"
	}
	separator := " "
	if len(names) > 2 {
		separator = ", "
	}
	if len(names) > 1 {
		names[len(names)-1] = "and " + names[len(names)-1]
	}
	raise(typeError, "%s() missing %s: %s", c.name, plural(len(names), kind), strings.Join(names, separator))
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
