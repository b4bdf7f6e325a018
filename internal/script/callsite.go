package script

import (
	"reflect"
	"slices"

	"gpuarr/internal/syntax"
)

// callSite is a call in a script's text, apart from what it calls.
type callSite struct {
	at    syntax.Position
	nodes []*syntax.Node // the arguments
	args  []code
	// byPosition is set if no argument has a name or a star.
	byPosition bool
	replays    site
}

func (c *compiler) call(n *syntax.Node) code {
	callee := n.Args[0]
	site := &callSite{at: callee.Position, nodes: slices.Clone(n.Args[1:]), byPosition: true, replays: site{wait: warmRuns}}
	// As in Python, f(a=1, *b) evaluates b first.
	slices.SortStableFunc(site.nodes, func(a, b *syntax.Node) int { return hasName(a) - hasName(b) })
	for _, arg := range site.nodes {
		if arg.Kind == syntax.Spread || hasName(arg) == 1 {
			arg, site.byPosition = arg.Args[0], false
		}
		site.args = append(site.args, c.expression(arg))
	}
	if callee.Kind == syntax.Attribute {
		return c.methodCall(callee, site)
	}
	c.callee = callee
	value := c.expression(callee)
	if quick := quickCallOf(callee.Text, len(site.args)); quick != nil && site.byPosition {
		return site.withQuickCall(value, tables().builtins[callee.Text], quick)
	}
	return func(in *interpreter) Value { return site.call(in, value(in)) }
}

func hasName(arg *syntax.Node) int {
	if arg.Kind == syntax.Keyword || arg.Kind == syntax.SpreadDict {
		return 1
	}
	return 0
}

// methodCall compiles owner.name(...). A method of Python's own types is remembered, and called without being bound.
func (c *compiler) methodCall(callee *syntax.Node, site *callSite) code {
	defer c.descend()()
	owner, attribute := c.expression(callee.Args[0]), &attributeSite{Node: callee}
	appends := callee.Text == "append" && len(site.args) == 1 && site.byPosition
	var (
		lastType reflect.Type
		last     *function
	)
	return func(in *interpreter) Value {
		receiver := in.keep(owner(in))
		if l, ok := receiver.(*list); ok && appends {
			item := in.keep(site.args[0](in))
			in.at = site.at
			in.push(l, item)
			return none{}
		}
		if reflect.TypeOf(receiver) != lastType {
			lastType, last = reflect.TypeOf(receiver), ownMethodsOf(receiver)[callee.Text]
		}
		if last != nil && last.kind&property == 0 {
			return site.callBuiltin(in, last, receiver)
		}
		return site.call(in, attribute.of(in, receiver))
	}
}

// call keeps the callee if that holds any values.
func (site *callSite) call(in *interpreter, callee Value) Value {
	f, ok := callee.(*function)
	if !ok {
		in.at = site.at
		f = toFunction(in.keep(callee))
	}
	c := f.closure
	if c == nil {
		if f.receiver != nil || f.captured != nil {
			in.hold(f)
		}
		return site.callBuiltin(in, f, f.receiver)
	}
	if c.holdsValues {
		in.hold(f)
	}
	if !site.byPosition || len(site.args) < c.required || len(site.args) > c.Positional {
		return c.call(in, site.evaluate(in, nil))
	}
	s := c.newScope(c.outer)
	for i, arg := range site.args {
		s.values[i] = in.keep(arg(in))
	}
	for i := len(site.args); i < len(c.defaults); i++ {
		s.values[i] = c.defaults[i]
	}
	in.at = site.at
	return c.run(in, s)
}

func (site *callSite) callBuiltin(in *interpreter, f *function, receiver Value) Value {
	first := 0
	if receiver != nil {
		first = 1
	}
	if !site.byPosition || first+len(site.args) > f.positional {
		return in.callOrReplay(&site.replays, f, site.evaluate(in, receiver), false)
	}
	args := make([]Value, len(f.params))
	if receiver != nil {
		args[0] = receiver
	}
	for i, arg := range site.args {
		args[first+i] = in.keep(arg(in))
	}
	in.at = site.at
	return in.callOrReplay(&site.replays, f, args, true)
}

// evaluate returns the arguments, after a receiver unless that is nil.
func (site *callSite) evaluate(in *interpreter, receiver Value) []Value {
	given := make([]Value, 0, len(site.args)+1)
	if receiver != nil {
		given = append(given, receiver)
	}
	for i, arg := range site.args {
		v, n := in.keep(arg(in)), site.nodes[i]
		in.at = n.Position
		switch n.Kind {
		case syntax.Keyword:
			given = append(given, keyword{n.Text, v})
		case syntax.Spread:
			items := in.items(v)
			in.hold(tuple(items))
			given = append(given, items...)
		case syntax.SpreadDict:
			named := in.mapping(v).copy(in)
			in.hold(named)
			for name, item := range named.all {
				given = append(given, keyword{in.strictText(name), item})
			}
		default:
			given = append(given, v)
		}
	}
	in.at = site.at
	return given
}

// quickCall is a built-in function for up to three arguments, of which the missing ones are nil. It returns nil for what it leaves to the function.
type quickCall func(in *interpreter, a, b, c Value) Value

// quickCallOf returns one for the built-in functions that inner loops are full of, or nil.
func quickCallOf(name string, count int) quickCall {
	switch {
	case name == "min" && (count == 2 || count == 3):
		return func(in *interpreter, a, b, c Value) Value { return in.better(opLess, in.better(opLess, a, b), c) }
	case name == "max" && (count == 2 || count == 3):
		return func(in *interpreter, a, b, c Value) Value { return in.better(opGreater, in.better(opGreater, a, b), c) }
	case name == "range" && count >= 1 && count <= 2:
		return quickRange
	case count != 1:
		return nil
	case name == "len":
		return func(in *interpreter, a, _, _ Value) Value { return in.boxInt(in.length(a)) }
	case name == "abs":
		return func(in *interpreter, a, _, _ Value) Value { return in.abs(a) }
	case name == "int":
		return func(in *interpreter, a, _, _ Value) Value {
			if x, ok := a.(float64); ok && -1<<62 < x && x < 1<<62 {
				return in.boxInt(int(x))
			}
			return nil
		}
	}
	return nil
}

func quickRange(_ *interpreter, first, last, _ Value) Value {
	if last == nil {
		first, last = 0, first
	}
	start, hasStart := plainIndex(first)
	stop, hasStop := plainIndex(last)
	if !hasStart || !hasStop {
		return nil
	}
	return spanFrom(start, stop, 1)
}

func (site *callSite) withQuickCall(value code, builtin *function, quick quickCall) code {
	return func(in *interpreter) Value {
		callee := value(in)
		if f, _ := callee.(*function); f != builtin {
			return site.call(in, callee)
		}
		var args [3]Value
		for i, arg := range site.args {
			args[i] = in.keep(arg(in))
		}
		in.at = site.at
		if result := quick(in, args[0], args[1], args[2]); result != nil {
			return result
		}
		return in.callBuiltin(builtin, slices.Clone(args[:len(site.args)]), false)
	}
}
