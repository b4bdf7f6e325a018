package script

import (
	"math"
	"slices"

	"gpuarr/internal/expr"
)

// pythonFunctions are the built-in ones of Python that a script may use.
func pythonFunctions() []entry {
	return slices.Concat(numberBuiltins(), iteratingBuiltins(), objectBuiltins(), []entry{
		{"print", "*objects sep? end? flush? file?", 0, printLine},
		{"open", openParams, 0, func(in *interpreter, a []Value) Value { return in.openFile(text(a[0]), a[1:]) }},
		{"input", "prompt=''", 0, input},
		{"exit", "status?", 0, exit},
		{"quit", "status?", 0, exit},
		{"str", "object=''", 0, func(in *interpreter, a []Value) Value { return in.str(a[0]) }},
		{"str.maketrans", "x y~ z=''", 0, makeTranslation},
		{"repr", "obj", 0, func(in *interpreter, a []Value) Value { return in.repr(a[0]) }},
		{"format", "value spec=''", 0, func(in *interpreter, a []Value) Value { return in.field(a[0], "", in.strictText(a[1])) }},
		{"len", "obj", 0, func(in *interpreter, a []Value) Value { return in.length(a[0]) }},
		{"range", "start stop? step?", 0, newSpan},
		{"slice", "start stop~ step?", 0, func(_ *interpreter, a []Value) Value {
			if isAbsent(a[1]) {
				return slice{none{}, a[0], none{}}
			}
			return slice(a)
		}},
		{"list", "iterable~", 0, func(in *interpreter, a []Value) Value { return &list{items: in.items(orEmpty(a[0]))} }},
		{"tuple", "iterable~", 0, func(in *interpreter, a []Value) Value { return tuple(in.items(orEmpty(a[0]))) }},
		{"set", "iterable~", 0, func(in *interpreter, a []Value) Value { return in.newSet(orEmpty(a[0])) }},
		{"frozenset", "iterable~", 0, func(in *interpreter, a []Value) Value {
			s := in.newSet(orEmpty(a[0]))
			s.frozen = true
			return s
		}},
		{"dict", ".source~ **kwargs", 0, func(in *interpreter, a []Value) Value { return in.fillDict(&dict{}, a[0], a[1].(tuple)) }},
		{"bytes", "source=0 encoding?", 0, makeBytes},
		{"int.from_bytes", "bytes byteorder='big' * signed=False", 0, intFromBytes},
		{"dict.fromkeys", "iterable value?", 0, func(in *interpreter, a []Value) Value {
			return in.fillDict(&dict{}, in.zip(a[0], repeatForever(a[1])), nil)
		}},
	})
}

func exit(_ *interpreter, args []Value) Value {
	exitWith(args[0])
	return nil
}

// orEmpty returns a value, or an empty tuple if that is absent.
func orEmpty(v Value) Value {
	if isAbsent(v) {
		return tuple{}
	}
	return v
}

func newSpan(in *interpreter, args []Value) Value {
	if isNone(args[1]) {
		args[0], args[1] = 0, args[0]
	}
	var ends [3]int
	for i, v := range []Value{args[0], args[1], orElse(args[2], 1)} {
		if n, ok := plainIndex(v); ok {
			ends[i] = n
			continue
		}
		if _, isFloat := in.plain(v).(float64); isFloat {
			raiseWithHint("/ gives a float; // gives an integer", typeError, "'float' object cannot be interpreted as an integer")
		}
		ends[i] = in.int(in.unary("+", in.plain(v)))
	}
	if ends[2] == 0 {
		raise(valueError, "range() arg 3 must not be zero")
	}
	return spanFrom(ends[0], ends[1], ends[2])
}

func iteratingBuiltins() []entry {
	extreme := func(name string, op operator) entry {
		return entry{name, "*values key? default~", 0, func(in *interpreter, a []Value) Value { return in.extremeOf(name, op, a) }}
	}
	search := func(name string, wanted bool) entry {
		return entry{name, "iterable", 0, func(in *interpreter, a []Value) Value {
			if x, ok := in.loaded(a[0]).(*array); ok && len(x.shape()) == 1 && x.dtype().IsNumeric() {
				return in.truth(in.np(name, x))
			}
			for item := range in.each(a[0]) {
				if in.truth(item) == wanted {
					return wanted
				}
			}
			return !wanted
		}}
	}
	return []entry{
		extreme("min", opLess), extreme("max", opGreater), search("any", true), search("all", false),
		{"sum", "iterable start=0", 0, func(in *interpreter, a []Value) Value { return in.sum(a[0], a[1]) }},
		{"sorted", "iterable * key? reverse=False", 0, func(in *interpreter, a []Value) Value {
			return &list{items: in.sorted(a[0], a[1], in.truth(a[2]))}
		}},
		{"reversed", "sequence", 0, func(in *interpreter, a []Value) Value { return in.reversed(a[0]) }},
		{"enumerate", "iterable start=0", 0, func(in *interpreter, a []Value) Value { return in.enumerate(a[0], in.int(a[1])) }},
		{"zip", "*iterables strict=False", 0, func(in *interpreter, a []Value) Value {
			if in.truth(a[1]) {
				return in.strictZip(a[0].(tuple))
			}
			return in.zip(a[0].(tuple)...)
		}},
		{"map", "function iterable *more", 0, func(in *interpreter, a []Value) Value {
			return in.mapped(a[0], append(tuple{a[1]}, a[2].(tuple)...)...)
		}},
		{"filter", "function iterable", 0, func(in *interpreter, a []Value) Value {
			return in.filter(a[1], a[0], func(item Value) bool {
				if !isNone(a[0]) {
					item = in.callValue(a[0], item)
				}
				return in.truth(item)
			})
		}},
		{"iter", "iterable", 0, func(in *interpreter, a []Value) Value { return in.iterator(a[0]) }},
		{"next", "iterator default~", 0, func(in *interpreter, a []Value) Value {
			if _, isFile := a[0].(*textFile); !isFile && typeName(a[0]) != "iterator" {
				mistyped(a[0], "'%s' object is not an iterator", typeName(a[0]))
			}
			item, ok := in.iterator(a[0]).next()
			if ok {
				return item
			} else if isAbsent(a[1]) {
				raise(stopIteration, "there are no more items")
			}
			return a[1]
		}},
	}
}

// better returns the second value if that is beyond the first, as min and max choose. A second that is nil is no rival.
func (in *interpreter) better(op operator, best, other Value) Value {
	if other != nil && in.holds(op, other, best) {
		return other
	}
	return best
}

// extremeOf is min or max, with the arguments values, key and default.
func (in *interpreter) extremeOf(name string, op operator, args []Value) Value {
	items := args[0]
	if values := args[0].(tuple); len(values) == 1 {
		items = values[0]
	}
	best := &list{} // the item and its key
	in.hold(best)
	for item := range in.each(items) {
		key := item
		if !isNone(args[1]) {
			key = in.callValue(args[1], item)
		}
		if best.items == nil || in.holds(op, key, best.items[1]) {
			best.items = append(best.items[:0], item, key)
		}
	}
	if best.items != nil {
		return best.items[0]
	} else if isAbsent(args[2]) {
		raise(valueError, "%s() iterable argument is empty", name)
	}
	return args[2]
}

// sum adds from left to right. Like Python since 3.12, it carries the rounding error of a run of its own floats, by Neumaier's method.
func (in *interpreter) sum(items, start Value) Value {
	total, lost := &list{items: []Value{start}}, 0.0
	in.hold(total)
	settle := func() {
		if lost != 0 && !math.IsInf(lost, 0) && !math.IsNaN(lost) {
			total.items[0] = total.items[0].(float64) + lost
		}
		lost = 0
	}
	for item := range in.each(items) {
		s, isFloat := total.items[0].(float64)
		x, addsFloat := item.(float64)
		_, addsInt := item.(int)
		switch {
		case isFloat && addsFloat && math.Abs(s) >= math.Abs(x):
			lost += s - (s + x) + x
		case isFloat && addsFloat:
			lost += x - (s + x) + s
		case !addsInt:
			settle()
		}
		next := in.quickBinary(opAdd, total.items[0], item)
		if next == nil {
			next = in.named(in.binary("+", total.items[0], item))
		}
		total.items[0] = next
	}
	settle()
	return total.items[0]
}

// mapped is map(f, ...).
func (in *interpreter) mapped(f Value, sequences ...Value) *iterator {
	rows := in.zip(sequences...)
	it := wrapIterators(func() (Value, bool) {
		row, ok := rows.next()
		if !ok {
			return nil, false
		}
		return in.callValue(f, row.(tuple)...), true
	}, rows)
	it.captured = f
	return it
}

// filter returns an iterator over the items that pass a test, which may refer to a captured value.
func (in *interpreter) filter(items, captured Value, test func(Value) bool) *iterator {
	it := in.iterator(items)
	return deriveIterator(func() (Value, bool) {
		for item := range in.each(it) {
			if test(item) {
				return item, true
			}
		}
		return nil, false
	}, captured, it)
}

func (in *interpreter) strictZip(sequences tuple) *iterator {
	rows := in.zipLongest(sequences, absent{})
	rows.over = rows.captured.(tuple)[0].(tuple) // as it gives one row for each of their items
	return wrapIterators(func() (Value, bool) {
		row, ok := rows.next()
		if ok && slices.ContainsFunc(row.(tuple), isAbsent) {
			raise(valueError, "zip() arguments differ in length")
		}
		return row, ok
	}, rows)
}

func objectBuiltins() []entry {
	return []entry{
		{"type", "object", 0, func(in *interpreter, a []Value) Value { return in.classOf(a[0]) }},
		{"object", "", 0, func(*interpreter, []Value) Value { return &namespace{class: "object"} }},
		{"isinstance", "obj class", 0, func(in *interpreter, a []Value) Value { return in.isInstance(a[0], a[1]) }},
		{"issubclass", "cls class", 0, func(in *interpreter, a []Value) Value {
			if _, isScalarType := a[0].(scalarType); !isScalarType {
				fail("only one of NumPy's scalar types can be asked about, not %s", describe(a[0]))
			}
			return in.isInstance(in.callValue(a[0], 0), a[1])
		}},
		constant("Ellipsis", ellipsis{}),
		{"callable", "obj", 0, func(_ *interpreter, a []Value) Value { return isCallable(a[0]) }},
		{"hasattr", "obj name", 0, func(in *interpreter, a []Value) Value { return in.hasAttribute(a[0], in.strictText(a[1])) }},
		{"getattr", "obj name default~", 0, func(in *interpreter, a []Value) Value {
			if name := in.strictText(a[1]); isAbsent(a[2]) || in.hasAttribute(a[0], name) {
				return in.attribute(a[0], name)
			}
			return a[2]
		}},
		{"setattr", "obj name value", 0, func(in *interpreter, a []Value) Value {
			in.setAttribute(a[0], in.strictText(a[1]), a[2])
			return none{}
		}},
		{"vars", "object", 0, func(in *interpreter, a []Value) Value { return in.attribute(a[0], "__dict__") }},
	}
}

// numberFunctions are for sizes and other numbers among the arguments of a kernel. They are Python's, not NumPy's.
func numberFunctions() []entry {
	onFloat := func(name string, f func(float64) float64) entry {
		return entry{name, "x", 0, func(in *interpreter, a []Value) Value {
			if x, ok := toFloat(a[0]); ok {
				return f(x)
			}
			return in.apply(expr.Named(name), a[0])
		}}
	}
	extremes := iteratingBuiltins()[:2]
	return append(extremes, onFloat("sqrt", math.Sqrt), onFloat("ceil", math.Ceil), onFloat("floor", math.Floor))
}
