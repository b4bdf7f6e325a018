package script

import "slices"

// mapping returns a dict with the keys and the values of anything that has those. It may be the value itself.
func (in *interpreter) mapping(v Value) *dict {
	if d, ok := v.(*dict); ok {
		return d
	}
	if !in.isMapping(v) {
		mistyped(v, "'%s' object is not a mapping", typeName(v))
	}
	d := &dict{}
	in.hold(d)
	for key := range in.each(v) {
		d.setItem(in, key, in.keep(in.subscript(v, key)))
	}
	return d
}

func (in *interpreter) isMapping(v Value) bool {
	_, isArchive := v.(*archive)
	return isArchive || isDict(v) || !isComplete(v) && in.findAttribute(v, "keys") != nil
}

// fillDict is d.update(source, **keywords), where source is a mapping, some pairs or absent. It returns the dict.
func (in *interpreter) fillDict(d *dict, source Value, keywords tuple) *dict {
	in.hold(d)
	switch {
	case isAbsent(source):
	case in.isMapping(source):
		d.update(in, in.mapping(source))
	default:
		for item := range in.each(source) {
			pair := in.items(item)
			if len(pair) != 2 {
				raise(valueError, "dictionary update sequence element has length %d; 2 is required", len(pair))
			}
			d.setItem(in, pair[0], pair[1])
		}
	}
	for _, k := range keywords {
		d.setItem(in, k.(keyword).name, k.(keyword).value)
	}
	return d
}

// receiver returns the first argument of a method, which may have been called through its class with anything.
func receiver[T Value](v Value) T {
	own, ok := v.(T)
	if !ok {
		raise(typeError, "the method does not apply to a '%s' object", typeName(v))
	}
	return own
}

// methodOf returns the entry of a method, whose params and args leave out the receiver.
func methodOf[T Value](name, params string, body func(in *interpreter, self T, args []Value) Value) entry {
	return entry{name, ".self " + params, 0, func(in *interpreter, a []Value) Value { return body(in, receiver[T](a[0]), a[1:]) }}
}

func valueOr(v, otherwise Value) Value {
	if v == nil {
		return otherwise
	}
	return v
}

func (*dict) methods() []entry {
	view := func(name string) entry {
		return methodOf(name, "", func(_ *interpreter, d *dict, _ []Value) Value { return &dictView{d, name} })
	}
	return append(counterMethods(),
		view("keys"), view("values"), view("items"),
		methodOf("get", "key default?", func(in *interpreter, d *dict, a []Value) Value { return valueOr(d.get(in, a[0]), a[1]) }),
		methodOf("setdefault", "key default?", func(in *interpreter, d *dict, a []Value) Value {
			if v := d.get(in, a[0]); v != nil {
				return v
			}
			d.setItem(in, a[0], a[1])
			return a[1]
		}),
		methodOf("pop", "key default~", func(in *interpreter, d *dict, a []Value) Value {
			v := valueOr(d.remove(in, a[0]), a[1])
			if isAbsent(v) {
				in.raiseKeyError(a[0])
			}
			return v
		}),
		methodOf("popitem", "last=True", func(in *interpreter, d *dict, a []Value) Value {
			if d.count == 0 {
				raise(keyError, "popitem(): dictionary is empty")
			} else if !in.truth(a[0]) {
				return d.removePair(d.first)
			}
			return d.removeLast()
		}),
		methodOf("update", ".source~ **kwargs", func(in *interpreter, d *dict, a []Value) Value {
			if d.class == "Counter" {
				d.tally(in, "+", a[0], a[1].(tuple))
			} else {
				in.fillDict(d, a[0], a[1].(tuple))
			}
			return none{}
		}),
		methodOf("copy", "", func(in *interpreter, d *dict, _ []Value) Value { return d.copy(in) }),
		methodOf("clear", "", func(_ *interpreter, d *dict, _ []Value) Value {
			*d = dict{class: d.class, factory: d.factory}
			return none{}
		}),
		methodOf("move_to_end", "key", func(in *interpreter, d *dict, a []Value) Value {
			v := d.item(in, a[0])
			d.remove(in, a[0])
			d.setItem(in, a[0], v)
			return none{}
		}),
	)
}

func counterMethods() []entry {
	return []entry{
		methodOf("most_common", "n?", func(in *interpreter, d *dict, a []Value) Value {
			return &list{items: d.mostCommon(in)[:max(min(in.intOr(a[0], d.count), d.count), 0)]}
		}),
		methodOf("total", "", func(in *interpreter, d *dict, _ []Value) Value { return in.sum(&dictView{d, "values"}, 0) }),
		methodOf("subtract", ".source~ **kwargs", func(in *interpreter, d *dict, a []Value) Value {
			d.tally(in, "-", a[0], a[1].(tuple))
			return none{}
		}),
	}
}

// tally adds counts to a Counter, or subtracts them.
func (d *dict) tally(in *interpreter, op string, source Value, keywords tuple) {
	in.hold(d)
	if !isAbsent(source) && !isDict(source) {
		for key := range in.each(source) {
			d.setItem(in, key, in.binary(op, d.item(in, key), 1))
		}
		source = absent{}
	}
	for key, count := range in.fillDict(&dict{}, source, keywords).all {
		d.setItem(in, key, in.binary(op, d.item(in, key), count))
	}
}

func (d *dict) mostCommon(in *interpreter) []Value {
	return in.sortedBy(in.items(&dictView{d, "items"}), in.items(&dictView{d, "values"}), true)
}

// dictView is the keys, the values or the items of a dict.
type dictView struct {
	of   *dict
	kind string
}

func (v *dictView) parts() []Value { return []Value{v.of} }

func (v *dictView) typeName() string { return "dict_" + v.kind }

func (v *dictView) length(*interpreter) int { return v.of.count }

func (v *dictView) iterate(in *interpreter) *iterator {
	d, count, i := v.of, v.of.count, 2*v.of.first
	part := slices.Index([]string{"keys", "values", "items"}, v.kind)
	return &iterator{over: tuple{d}, next: func() (Value, bool) {
		if d.count != count {
			raise(runtimeError, "dictionary changed size during iteration")
		}
		for i < len(d.pairs) && d.pairs[i] == nil {
			i += 2
		}
		if i >= len(d.pairs) {
			return nil, false
		}
		i += 2
		if part < 2 {
			return d.pairs[i-2+part], true
		}
		in.allocate(1, listBytes+2*itemBytes)
		return tuple{d.pairs[i-2], d.pairs[i-1]}, true
	}}
}

func (v *dictView) contains(in *interpreter, item Value) bool {
	if v.kind == "keys" {
		return v.of.contains(in, item)
	}
	return in.contains(v.iterate(in), item)
}

func (v *dictView) binary(in *interpreter, op string, other Value, reflected bool) Value {
	_, isSet := other.(*set)
	_, isView := other.(*dictView)
	if v.kind == "values" || !isSet && !isView && (operatorOf(op) >= opLess || !isIterable(other)) {
		return nil
	}
	return in.newSet(v).binary(in, op, in.newSet(other), reflected)
}

func (v *dictView) render(in *interpreter, l *line, depth int) {
	in.renderItems(l, in.items(v), v.typeName()+"([", "])", depth)
}
