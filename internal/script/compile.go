package script

import (
	"slices"
	"strings"

	"gpuarr/internal/eager"
	"gpuarr/internal/syntax"
)

// A node is compiled to a Go closure before it runs, so that all that follows from the text alone is decided once.

// code evaluates an expression. It does not keep the result: see keep.
type code func(in *interpreter) Value

// compiler compiles the nodes of one routine.
type compiler struct {
	*routine
	depth  int          // of the current node
	callee *syntax.Node // of the latest call
	// optionalImports is set within a try that is ready for a module to be missing.
	optionalImports bool
	// repeats is set within a loop, a function or a comprehension.
	repeats bool
}

// descend counts one more level of nodes, until the function that it returns is called.
func (c *compiler) descend() (ascend func()) {
	c.depth++
	c.weight = max(c.weight, c.depth+callWeight)
	return func() { c.depth-- }
}

// inner returns the compiler for the body of a function or a comprehension.
func (c *compiler) inner(name string, s *syntax.Scope) *compiler {
	return &compiler{routine: &routine{name: name, unit: c.unit, names: s.Names, captured: s.Captured}, repeats: true}
}

// always returns code that gives one value.
func always(v Value) code { return func(*interpreter) Value { return v } }

// expression gives None for a nil node.
func (c *compiler) expression(n *syntax.Node) code {
	if n == nil {
		return always(none{})
	}
	return c.orTyped(n, c.general(n))
}

// general compiles an expression for values of any types.
func (c *compiler) general(n *syntax.Node) code {
	defer c.descend()()
	switch n.Kind {
	case syntax.Literal:
		return always(n.Value)
	case syntax.Bytes:
		return func(in *interpreter) Value { return in.newBytes([]byte(n.Text)) }
	case syntax.Name:
		return c.name(n)
	case syntax.Unary:
		return c.unary(n)
	case syntax.Binary:
		return c.binary(n)
	case syntax.Logical:
		return c.logical(n)
	case syntax.Compare:
		return c.comparisons(n)
	case syntax.Condition:
		return c.condition(n)
	case syntax.Tuple, syntax.List, syntax.Set:
		return c.display(n)
	case syntax.Dict:
		return c.dict(n)
	case syntax.Slice:
		return c.slice(n)
	case syntax.Attribute:
		return c.attribute(n)
	case syntax.Subscript:
		return c.subscript(n)
	case syntax.Call:
		return c.call(n)
	case syntax.Format:
		return c.format(n)
	case syntax.Field:
		return c.field(n)
	case syntax.Named:
		return c.named(n)
	case syntax.Function:
		return c.function(n)
	case syntax.Comprehension:
		return c.comprehension(n)
	}
	return func(in *interpreter) Value {
		in.at = n.Position
		if n.Kind == syntax.Spread {
			fail("a starred expression must be in a list, a tuple or a call")
		}
		fail("%s", n.Text)
		return nil
	}
}

func (c *compiler) expressions(nodes []*syntax.Node) []code {
	all := make([]code, len(nodes))
	for i, n := range nodes {
		all[i] = c.expression(n)
	}
	return all
}

// test compiles a condition.
func (c *compiler) test(n *syntax.Node) func(*interpreter) bool {
	return specialised(c, n, c.generalTest(n), (*specialiser).test)
}

// joinTests is "left or right" if either will do, and else "left and right".
func joinTests(either bool, left, right func(*interpreter) bool) func(*interpreter) bool {
	if either {
		return func(in *interpreter) bool { return left(in) || right(in) }
	}
	return func(in *interpreter) bool { return left(in) && right(in) }
}

func (c *compiler) generalTest(n *syntax.Node) func(*interpreter) bool {
	defer c.descend()()
	switch {
	case n.Kind == syntax.Unary && n.Text == "not":
		operand := c.test(n.Args[0])
		return func(in *interpreter) bool { return !operand(in) }
	case n.Kind == syntax.Logical:
		return joinTests(n.Text == "or", c.test(n.Args[0]), c.test(n.Args[1]))
	}
	value := c.general(n)
	return func(in *interpreter) bool {
		v := value(in)
		if holds, ok := v.(bool); ok {
			return holds
		}
		if a, ok := v.(*array); ok && a.memory == immediate && a.form.Type == eager.Bool {
			return a.offset != 0
		}
		in.at = n.Position
		return in.truth(in.keep(v))
	}
}

func (c *compiler) unary(n *syntax.Node) code {
	if n.Text == "not" {
		test := c.test(n)
		return func(in *interpreter) Value { return test(in) }
	}
	if literal := n.Args[0].Value; n.Text == "-" && n.Args[0].Kind == syntax.Literal && isNumber(literal) {
		return always(pythonUnary("-", literal))
	}
	operand, negates := c.expression(n.Args[0]), n.Text == "-"
	return func(in *interpreter) Value {
		v := operand(in)
		if x, ok := v.(float64); ok && negates {
			return in.boxFloat(-x)
		}
		if i, ok := v.(int); ok && negates && isExactFloat(i) {
			return in.boxInt(-i)
		}
		in.at = n.Position
		return in.unary(n.Text, in.keep(v))
	}
}

func (c *compiler) binary(n *syntax.Node) code {
	left, right, op := c.expression(n.Args[0]), c.expression(n.Args[1]), operatorOf(n.Text)
	return func(in *interpreter) Value {
		a := in.keep(left(in))
		b := right(in)
		if result := in.quickBinary(op, a, b); result != nil {
			return result
		}
		in.at = n.Position
		if result := in.operateAtOnce(op, a, in.keep(b)); result != nil {
			return result
		}
		return in.binary(n.Text, a, b)
	}
}

func (c *compiler) logical(n *syntax.Node) code {
	left, right, stopsAt := c.expression(n.Args[0]), c.expression(n.Args[1]), n.Text == "or"
	return func(in *interpreter) Value {
		v := in.keep(left(in))
		in.at = n.Position
		if in.truth(v) == stopsAt {
			return v
		}
		return right(in)
	}
}

func (c *compiler) condition(n *syntax.Node) code {
	test, yes, no := c.test(n.Args[0]), c.expression(n.Args[1]), c.expression(n.Args[2])
	return func(in *interpreter) Value {
		if test(in) {
			return yes(in)
		}
		return no(in)
	}
}

func (c *compiler) comparisons(n *syntax.Node) code {
	type link struct {
		*syntax.Node
		op    operator
		right code
	}
	first := c.expression(n.Args[0])
	var links []link
	for _, l := range n.Args[1:] {
		links = append(links, link{l, operatorOf(l.Text), c.expression(l.Args[0])})
	}
	return func(in *interpreter) (result Value) {
		left := in.keep(first(in))
		for i := range links {
			if i > 0 && !in.truth(in.keep(result)) {
				break
			}
			l := &links[i]
			right := in.keep(l.right(in))
			if holds, ok := quickCompare(l.op, left, right); ok && l.op <= opNotEqual {
				result = holds
			} else {
				in.at = l.Position
				result = in.compareAny(l.op, l.Text, left, right)
			}
			left = right
		}
		return result
	}
}

// compareAny is compare, with the short cut for arrays.
func (in *interpreter) compareAny(op operator, symbol string, left, right Value) Value {
	if result := in.operateAtOnce(op, left, right); result != nil {
		return result
	}
	return in.compare(symbol, left, right)
}

// values compiles the items of a display, and gives them in a new slice.
func (c *compiler) values(nodes []*syntax.Node) func(*interpreter) []Value {
	if !slices.ContainsFunc(nodes, func(n *syntax.Node) bool { return n.Kind == syntax.Spread }) {
		items := c.expressions(nodes)
		return func(in *interpreter) []Value {
			values := make([]Value, len(items))
			for i, item := range items {
				values[i] = in.keep(item(in))
			}
			return values
		}
	}
	items := make([]code, len(nodes))
	for i, n := range nodes {
		if n.Kind == syntax.Spread {
			n = n.Args[0]
		}
		items[i] = c.expression(n)
	}
	return func(in *interpreter) []Value {
		all := &list{}
		in.hold(all)
		for i, item := range items {
			v := in.keep(item(in))
			in.at = nodes[i].Position
			if nodes[i].Kind == syntax.Spread {
				in.extend(all, in.items(v)...)
			} else {
				in.extend(all, v)
			}
		}
		return all.items
	}
}

func (c *compiler) display(n *syntax.Node) code {
	values := c.values(n.Args)
	constants := n.Kind == syntax.Set && len(n.Args) > 2 && !slices.ContainsFunc(n.Args, isVariable)
	return func(in *interpreter) Value {
		items := values(in)
		in.at = n.Position
		in.allocate(len(items)+1, itemBytes+numberBytes)
		switch {
		case n.Kind == syntax.Tuple:
			return tuple(items)
		case n.Kind == syntax.List:
			return &list{items: items}
		case constants:
			// Python's compiler makes a frozen set of these twice over, which shows in their order.
			return in.newSet(in.newSet(tuple(in.items(in.newSet(tuple(items))))))
		}
		return in.newSet(tuple(items))
	}
}

// isVariable reports whether an expression is more than literals, signs and tuples.
func isVariable(n *syntax.Node) bool {
	return n.Kind != syntax.Literal && (n.Kind != syntax.Unary && n.Kind != syntax.Tuple || slices.ContainsFunc(n.Args, isVariable))
}

func (c *compiler) dict(n *syntax.Node) code {
	entries := make([][]code, len(n.Args))
	for i, entry := range n.Args {
		entries[i] = c.expressions(entry.Args)
	}
	return func(in *interpreter) Value {
		d := &dict{}
		in.allocate(1, dictBytes)
		in.hold(d)
		for i, entry := range entries {
			first := in.keep(entry[0](in))
			if len(entry) == 1 {
				in.at = n.Args[i].Position
				d.update(in, in.mapping(first))
				continue
			}
			v := in.keep(entry[1](in))
			in.at = n.Args[i].Position
			d.setItem(in, first, v)
		}
		return d
	}
}

func (c *compiler) slice(n *syntax.Node) code {
	parts := c.expressions(n.Args)
	if !slices.ContainsFunc(n.Args, func(part *syntax.Node) bool { return part != nil && part.Kind != syntax.Literal }) {
		return always(slice{parts[0](nil), parts[1](nil), parts[2](nil)})
	}
	return func(in *interpreter) Value {
		return slice{in.keep(parts[0](in)), in.keep(parts[1](in)), in.keep(parts[2](in))}
	}
}

func (c *compiler) subscript(n *syntax.Node) code {
	container := c.expression(n.Args[0])
	if site := c.keySite(n); site != nil {
		return func(in *interpreter) Value { return site.item(in, in.keep(container(in))) }
	}
	key := c.expression(n.Args[1])
	if isPlain(n.Args[1]) {
		// No work is done while such a key is looked up, so the container need not be kept meanwhile.
		return func(in *interpreter) Value { return in.itemOf(container(in), key(in), n) }
	}
	return func(in *interpreter) Value { return in.itemOf(in.keep(container(in)), key(in), n) }
}

// isPlain reports whether a node is a variable or a literal.
func isPlain(n *syntax.Node) bool {
	return n.Kind == syntax.Literal || n.Kind == syntax.Name && !n.IsGlobal
}

// itemOf is subscript, with short cuts for lists and for elements.
func (in *interpreter) itemOf(v, index Value, n *syntax.Node) Value {
	if i, ok := index.(int); ok {
		if l, ok := v.(*list); ok && uint(i) < uint(len(l.items)) {
			return l.items[i]
		}
		if t, ok := v.(tuple); ok && uint(i) < uint(len(t)) {
			return t[i]
		}
	}
	if a, ok := v.(*array); ok && a.isReadable() {
		if offset, ok := a.elementAt(index); ok {
			return in.loadScalar(a.form.Type, a.memory.buffer.Data, offset)
		}
	}
	in.at = n.Position
	return in.subscript(in.keep(v), in.keep(index))
}

func (c *compiler) named(n *syntax.Node) code {
	store, value := c.target(n.Args[0]), c.expression(n.Args[1])
	return func(in *interpreter) Value {
		v := value(in)
		store(in, v)
		return v
	}
}

func (c *compiler) format(n *syntax.Node) code {
	pieces := c.expressions(n.Args)
	return func(in *interpreter) Value {
		var b strings.Builder
		for _, piece := range pieces {
			b.WriteString(piece(in).(string))
			checkLength(b.Len())
		}
		in.at = n.Position
		in.allocate(b.Len(), 1)
		return b.String()
	}
}

func (c *compiler) field(n *syntax.Node) code {
	value, format := c.expression(n.Args[0]), c.expression(n.Args[1])
	return func(in *interpreter) Value {
		v := in.keep(value(in))
		spec, _ := format(in).(string)
		in.at = n.Position
		return in.field(v, n.Text, spec)
	}
}
