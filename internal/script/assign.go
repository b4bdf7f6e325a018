package script

import (
	"slices"

	"gpuarr/internal/syntax"
)

// storer assigns a value to a target.
type storer func(in *interpreter, v Value)

func (c *compiler) assign(n *syntax.Node) action {
	last := len(n.Args) - 1
	if last == 1 && isPair(n.Args[0]) && isPair(n.Args[1]) {
		return c.assignPair(n.Args[0], n.Args[1])
	}
	value, first := c.expression(n.Args[last]), c.target(n.Args[0])
	if last == 1 {
		return func(in *interpreter) flow {
			first(in, value(in))
			return flowNext
		}
	}
	stores := []storer{first}
	for _, target := range n.Args[1:last] {
		stores = append(stores, c.target(target))
	}
	return func(in *interpreter) flow {
		v := in.keep(value(in))
		for _, store := range stores {
			store(in, v)
		}
		return flowNext
	}
}

func isPair(n *syntax.Node) bool {
	return n.Kind == syntax.Tuple && len(n.Args) == 2 && n.Args[0].Kind != syntax.Spread && n.Args[1].Kind != syntax.Spread
}

// assignPair is "a, b = c, d", which needs no tuple.
func (c *compiler) assignPair(targets, values *syntax.Node) action {
	first, second := c.expression(values.Args[0]), c.expression(values.Args[1])
	storeFirst, storeSecond := c.target(targets.Args[0]), c.target(targets.Args[1])
	return func(in *interpreter) flow {
		a := in.keep(first(in))
		b := in.keep(second(in))
		storeFirst(in, a)
		storeSecond(in, b)
		return flowNext
	}
}

func (c *compiler) target(n *syntax.Node) storer {
	defer c.descend()()
	switch n.Kind {
	case syntax.Name, syntax.Import:
		return c.variableTarget(n)
	case syntax.Subscript:
		container := c.expression(n.Args[0])
		if site := c.keySite(n); site != nil {
			return func(in *interpreter, v Value) {
				in.keep(v)
				site.store(in, in.keep(container(in)), v)
			}
		}
		key := c.expression(n.Args[1])
		return func(in *interpreter, v Value) {
			in.keep(v)
			in.storeItem(in.keep(container(in)), key(in), v, n)
		}
	case syntax.Attribute:
		owner := c.expression(n.Args[0])
		return func(in *interpreter, v Value) {
			in.keep(v)
			target := in.keep(owner(in))
			in.at = n.Position
			in.setAttribute(target, n.Text, v)
		}
	case syntax.Spread:
		return c.target(n.Args[0])
	}
	return c.unpacking(n)
}

func (c *compiler) variableTarget(n *syntax.Node) storer {
	slot := n.Slot
	switch {
	case n.IsGlobal:
		variable := &c.unit.scope.values[slot]
		return func(in *interpreter, v Value) { *variable = in.named(v) }
	case n.Depth == 0:
		return func(in *interpreter, v Value) { in.scope.values[slot] = in.named(v) }
	}
	return func(in *interpreter, v Value) { *in.variable(n) = in.named(v) }
}

// named notes that a value is given a name, and returns it.
func (in *interpreter) named(v Value) Value {
	if len(in.deferred) > 0 {
		in.settle() // it may be, or hold, one of those
	}
	if a, ok := v.(*array); ok && a.memory.content != nil {
		in.trackHeight(a.memory)
		in.hold(a) // so that the statement ends by looking whether work is due
	}
	return v
}

// storeItem is setItem, with short cuts for lists and for elements.
func (in *interpreter) storeItem(container, index, v Value, n *syntax.Node) {
	in.at = n.Position
	if l, ok := container.(*list); ok {
		if i, ok := index.(int); ok && uint(i) < uint(len(l.items)) {
			in.allocate(1, numberBytes)
			l.items[i] = v
			return
		}
	}
	if a, ok := container.(*array); !ok || !in.setElement(a, index, v) {
		in.setItem(container, in.keep(index), v)
	}
}

func (c *compiler) unpacking(n *syntax.Node) storer {
	star := slices.IndexFunc(n.Args, func(target *syntax.Node) bool { return target.Kind == syntax.Spread })
	var stores []storer
	for _, target := range n.Args {
		stores = append(stores, c.target(target))
	}
	onlyNames := !slices.ContainsFunc(n.Args, func(target *syntax.Node) bool { return target.Kind != syntax.Name })
	return func(in *interpreter, v Value) {
		items, ready := sequence(v)
		if !ready || !onlyNames || len(items) != len(stores) {
			in.at = n.Position
			items = in.unpack(in.keep(v), len(stores), star)
			in.hold(tuple(items))
		}
		for i, store := range stores {
			store(in, items[i])
		}
	}
}

// unpack returns a value for each of some targets. That at star gets a list of those that are left over, unless star is -1.
func (in *interpreter) unpack(v Value, count, star int) []Value {
	if isNone(v) || isNumber(v) {
		raise(typeError, "cannot unpack non-iterable %s object", typeName(v))
	}
	if star < 0 {
		items := in.items(in.limited(in.iterator(v), count+1))
		if len(items) > count {
			raise(valueError, "too many values to unpack (expected %d)", count)
		} else if len(items) < count {
			raise(valueError, "not enough values to unpack (expected %d, got %d)", count, len(items))
		}
		return items
	}
	items := in.items(v)
	if len(items) < count-1 {
		raise(valueError, "not enough values to unpack (expected at least %d, got %d)", count-1, len(items))
	}
	end := star + len(items) - (count - 1)
	return slices.Concat(items[:star], []Value{&list{items: items[star:end:end]}}, items[end:])
}

// augment is target op= value. An array or a list changes in place, and anything else is replaced.
func (c *compiler) augment(n *syntax.Node) action {
	target, value, op := n.Args[0], c.expression(n.Args[1]), operatorOf(n.Text)
	combine := func(in *interpreter, old, v Value) Value {
		if result := in.quickBinary(op, old, v); result != nil {
			return result
		}
		in.at = n.Position
		if isScalar(old) || isNumber(old) {
			if result := in.operateAtOnce(op, old, v); result != nil {
				return in.keep(result)
			}
		}
		return in.keep(in.augmented(n.Text, old, in.keep(v)))
	}
	switch target.Kind {
	case syntax.Name:
		load, store := c.expression(target), c.target(target)
		return func(in *interpreter) flow {
			old := in.keep(load(in))
			store(in, combine(in, old, value(in)))
			return flowNext
		}
	case syntax.Attribute:
		owner := c.expression(target.Args[0])
		return func(in *interpreter) flow {
			v := in.keep(owner(in))
			in.at = target.Position
			old := in.keep(in.attribute(v, target.Text))
			result := combine(in, old, value(in))
			// An array's own attributes, such as real, are views that have changed already.
			if !isArray(in.loaded(v)) || !identical(result, old) {
				in.setAttribute(v, target.Text, result)
			}
			return flowNext
		}
	}
	owner, key := c.expression(target.Args[0]), c.expression(target.Args[1])
	return func(in *interpreter) flow {
		container := in.keep(owner(in))
		index := key(in)
		old := in.keep(in.itemOf(container, index, target))
		v := value(in)
		if a, ok := in.loaded(container).(*array); ok && !isScalar(old) {
			in.at = n.Position
			in.augmentItem(a, index, n.Text, old, in.keep(v))
		} else {
			in.storeItem(container, index, combine(in, old, v), target)
		}
		return flowNext
	}
}

// augmented returns the value of "old op= value".
func (in *interpreter) augmented(op string, old, value Value) Value {
	old = in.operand(op, old, value)
	switch own := old.(type) {
	case *array:
		if !own.scalar {
			in.augmentArray(own, op, value)
			return own
		}
	case *list:
		if _, isPolynomial := value.(*polynomial); op == "+" && !isArray(in.loaded(value)) && !isWrapper(value) && !isPolynomial {
			in.extend(own, in.items(value)...)
			return own
		}
		result := in.binary(op, old, value)
		if isList(result) {
			own.items, result = in.items(result), own
		}
		return result
	case hasInPlace:
		if own.inPlace(in, op, value) {
			return own
		}
	}
	return in.binary(op, old, value)
}

func (c *compiler) deletion(targets []*syntax.Node) action {
	var all block
	for _, n := range targets {
		switch n.Kind {
		case syntax.Tuple, syntax.List:
			all = append(all, c.deletion(n.Args))
		case syntax.Subscript:
			container, key := c.expression(n.Args[0]), c.expression(n.Args[1])
			all = append(all, func(in *interpreter) flow {
				v, index := in.keep(container(in)), in.keep(key(in))
				in.at = n.Position
				own, ok := v.(itemDeleter)
				if !ok {
					mistyped(v, "'%s' object doesn't support item deletion", typeName(v))
				}
				own.deleteItem(in, index)
				return flowNext
			})
		default:
			all = append(all, func(in *interpreter) flow {
				in.at = n.Position
				if n.Kind != syntax.Name {
					fail("only names and items can be deleted")
				} else if *in.variable(n) == nil {
					raise(nameError, "name '%s' is not defined", n.Text)
				}
				*in.variable(n) = nil
				return flowNext
			})
		}
	}
	return all.run
}
