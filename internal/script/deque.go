package script

import (
	"fmt"
	"slices"
)

// deque is collections.deque. Its items are those of a buffer from some first one on, so that there is room at both ends.
type deque struct {
	buffer []Value
	first  int
	limit  Value // the most items, or None
	// changes counts those to its length, which no iterator may see.
	changes int
}

func newDeque(in *interpreter, a []Value) Value {
	d := &deque{limit: none{}}
	if !isNone(a[1]) {
		d.limit = in.int(a[1])
	}
	if in.intOr(d.limit, 0) < 0 {
		raise(valueError, "maxlen must be non-negative")
	}
	in.allocate(1, arrayBytes)
	in.hold(d)
	d.extend(in, orElse(a[0], tuple{}), false)
	return d
}

func (*deque) typeName() string { return "collections.deque" }

func (d *deque) parts() []Value { return d.buffer[d.first:] }

func (d *deque) length(*interpreter) int { return len(d.parts()) }

func (d *deque) asArray(in *interpreter) *array { return in.array(tuple(slices.Clone(d.parts()))) }

func (d *deque) hashKey() any {
	raise(typeError, "unhashable type: '%s'", d.typeName())
	return d
}

// push adds an item at one end. If there is one too many then, that at the other end goes.
func (d *deque) push(in *interpreter, item Value, left bool) {
	in.settleValue(item)
	in.allocate(1, numberBytes)
	if left && d.first == 0 || !left && len(d.buffer) == cap(d.buffer) {
		items := d.parts()
		spare := checkLength(len(items)+1)/2 + 4
		in.allocate(len(items)+2*spare, itemBytes)
		d.buffer, d.first = append(make([]Value, spare, len(items)+2*spare), items...), spare
	}
	if left {
		d.first--
		d.buffer[d.first] = item
	} else {
		d.buffer = append(d.buffer, item)
	}
	d.changes++
	if limit, ok := d.limit.(int); ok && len(d.parts()) > limit {
		d.pop(!left)
	}
}

func (d *deque) pop(left bool) (item Value) {
	switch last := len(d.buffer) - 1; {
	case last < d.first:
		raise(indexError, "pop from an empty deque")
	case left:
		item, d.buffer[d.first] = d.buffer[d.first], nil
		d.first++
	default:
		item, d.buffer[last] = d.buffer[last], nil
		d.buffer = d.buffer[:last]
	}
	d.changes++
	return item
}

func (d *deque) extend(in *interpreter, items Value, left bool) {
	if own, _ := items.(*deque); own == d {
		items = tuple(in.items(d))
	}
	for item := range in.each(items) {
		d.push(in, item, left)
	}
}

func (d *deque) item(in *interpreter, index Value) Value {
	return d.parts()[in.position("deque", len(d.parts()), index)]
}

func (d *deque) setItem(in *interpreter, index, v Value) {
	in.allocate(1, numberBytes)
	d.parts()[in.position("deque", len(d.parts()), index)] = v
}

func (d *deque) deleteItem(in *interpreter, index Value) {
	at := d.first + in.position("deque", len(d.parts()), index)
	d.buffer = slices.Delete(d.buffer, at, at+1)
	d.changes++
}

func (d *deque) iterate(*interpreter) *iterator {
	i, changes := -1, d.changes
	return &iterator{over: tuple{d}, next: func() (Value, bool) {
		i++
		if d.changes != changes {
			raise(runtimeError, "deque mutated during iteration")
		} else if i >= len(d.parts()) {
			return nil, false
		}
		return d.parts()[i], true
	}}
}

func (d *deque) binary(in *interpreter, op string, v Value, _ bool) Value {
	other, isDeque := v.(*deque)
	switch {
	case isArray(v):
		return nil
	case op != "==" && op != "!=":
		failWithHint("make it a list first", "%s on a deque is not supported", op)
	}
	return (isDeque && in.equal(tuple(d.parts()), tuple(other.parts()))) == (op == "==")
}

func (d *deque) inPlace(in *interpreter, op string, other Value) bool {
	if op == "+" {
		d.extend(in, other, false)
	}
	return op == "+"
}

func (d *deque) render(in *interpreter, l *line, depth int) {
	end := "])"
	if !isNone(d.limit) {
		end = fmt.Sprintf("], maxlen=%d)", d.limit)
	}
	in.renderItems(l, d.parts(), "deque([", end, depth)
}

func (*deque) methods() []entry {
	changes := func(name, params string, body func(in *interpreter, d *deque, a []Value)) entry {
		return methodOf(name, params, func(in *interpreter, d *deque, a []Value) Value { body(in, d, a); return none{} })
	}
	all := append(searchMethods(),
		entry{"maxlen", "self", property, func(_ *interpreter, a []Value) Value { return a[0].(*deque).limit }},
		methodOf("copy", "", func(in *interpreter, d *deque, _ []Value) Value { return newDeque(in, []Value{d, d.limit}) }),
		changes("clear", "", func(_ *interpreter, d *deque, _ []Value) { d.buffer, d.first, d.changes = nil, 0, d.changes+1 }),
		changes("reverse", "", func(_ *interpreter, d *deque, _ []Value) { slices.Reverse(d.parts()) }),
		changes("remove", "value", func(in *interpreter, d *deque, a []Value) {
			d.deleteItem(in, in.callValue(in.attribute(d, "index"), a[0]))
		}),
		changes("rotate", "n=1", func(in *interpreter, d *deque, a []Value) {
			steps := in.int(a[0]) % max(len(d.parts()), 1)
			for range max(steps, -steps) {
				d.push(in, in.keep(d.pop(steps < 0)), steps > 0)
			}
		}),
	)
	for _, side := range []string{"", "left"} {
		left := side != ""
		all = append(all,
			changes("append"+side, "item", func(in *interpreter, d *deque, a []Value) { d.push(in, a[0], left) }),
			changes("extend"+side, "iterable", func(in *interpreter, d *deque, a []Value) { d.extend(in, a[0], left) }),
			methodOf("pop"+side, "", func(_ *interpreter, d *deque, _ []Value) Value { return d.pop(left) }))
	}
	return all
}
