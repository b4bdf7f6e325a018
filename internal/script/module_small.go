package script

import (
	"slices"
	"strings"
)

// The modules of which scripts use a name or two.

func futureModule() (all []entry) {
	for name := range strings.FieldsSeq("absolute_import annotations division print_function unicode_literals with_statement") {
		all = append(all, constant(name, none{}))
	}
	return all
}

func gcModule() []entry {
	return []entry{{"collect", "generation?", 0, doNothing}, {"disable", "", 0, doNothing}, {"enable", "", 0, doNothing}}
}

func copyModule() []entry {
	return []entry{
		{"copy", "x", 0, func(in *interpreter, a []Value) Value {
			switch v := in.loaded(a[0]).(type) {
			case *list, *dict, *set, *deque, *array, wrapper:
				return in.callValue(in.attribute(v, "copy"))
			case *namespace:
				return &namespace{v.class, *v.fields.copy(in)}
			}
			return a[0]
		}},
		{"deepcopy", "x", 0, func(in *interpreter, a []Value) Value { return in.deepCopy(in.loaded(a[0]), map[Value]Value{}, 0) }},
	}
}

// deepCopy copies each thing that can change once, and notes that in made.
func (in *interpreter) deepCopy(v Value, made map[Value]Value, depth int) Value {
	if depth > maxNesting {
		fail("the lists are nested too deeply to copy; the limit is %d", maxNesting)
	}
	var items []Value
	switch own := v.(type) {
	case tuple:
		items = in.items(own)
		v = tuple(items)
	case *list, *dict, *set, *deque, *array, *namespace:
		if made[own] != nil {
			return made[own]
		}
		v = in.callValue(module("copy").find("copy"), own)
		made[own], items = v, partsOf(v)
	case *matrix, *maskedArray:
		if made[own] == nil {
			made[own] = in.callValue(in.attribute(own, "copy"))
		}
		return made[own]
	case *function, *byteString:
	case container:
		fail("%s cannot be copied", describe(v))
	}
	for i, item := range items {
		items[i] = in.deepCopy(item, made, depth+1)
	}
	return v
}

func functoolsModule() []entry {
	return []entry{
		{"reduce", "function iterable initial~", 0, func(in *interpreter, a []Value) Value {
			total := &list{items: []Value{a[2]}}
			in.hold(total)
			for item := range in.each(a[1]) {
				if !isAbsent(total.items[0]) {
					item = in.named(in.callValue(a[0], total.items[0], item))
				}
				total.items[0] = item
			}
			if isAbsent(total.items[0]) {
				raise(typeError, "reduce() of empty iterable with no initial value")
			}
			return total.items[0]
		}},
		{"partial", ".function *args **kwargs", 0, partial},
	}
}

func partial(in *interpreter, fixed []Value) Value {
	in.allocate(1, functionBytes)
	named := in.fillDict(&dict{}, absent{}, fixed[2].(tuple))
	body := func(in *interpreter, a []Value) Value {
		given := slices.Concat(fixed[1].(tuple), a[0].(tuple))
		for name, v := range in.fillDict(named.copy(in), absent{}, a[1].(tuple)).all {
			given = append(given, keyword{name.(string), v})
		}
		return in.callValue(fixed[0], given...)
	}
	return &function{name: "partial", signature: anyArguments, captured: tuple{fixed[0], fixed[1], named}, body: body}
}

// warningsModule shows each text once, as Python does for each place.
func warningsModule() []entry {
	type filter struct{ ignoresAll bool }
	setFilter := func(in *interpreter, a []Value) Value {
		if action := text(a[0]); action == "error" {
			fail("turning warnings into errors is not supported, as gpuarr does not give NumPy's")
		} else if len(a[1].(tuple))+len(a[2].(tuple)) == 0 {
			stateOf[filter](in).ignoresAll = action == "ignore"
		}
		return none{}
	}
	return []entry{
		{"filterwarnings", "action *args **kwargs", 0, setFilter},
		{"simplefilter", "action *args **kwargs", 0, setFilter},
		{"catch_warnings", "", 0, func(*interpreter, []Value) Value { return errorContext{} }},
		{"warn", "message category? stacklevel?", 0, func(in *interpreter, a []Value) Value {
			if !stateOf[filter](in).ignoresAll {
				in.needHost().Warn("warning: " + in.str(a[0]))
			}
			return none{}
		}},
	}
}

// hint is a type of the module typing. It can be combined with others, and means nothing.
type hint struct{}

func (hint) typeName() string { return "typing.hint" }

func (h hint) item(*interpreter, Value) Value { return h }

func (h hint) binary(_ *interpreter, op string, _ Value, _ bool) Value {
	if op == "|" {
		return h
	}
	return nil
}

func hints(prefix, names string) (all []entry) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, constant(prefix+name, hint{}))
	}
	return all
}

func typingModule() []entry {
	return append(hints("", "Any Callable Dict Final Iterable Iterator List Literal Mapping Optional Sequence Set Tuple Type TypeAlias Union"),
		constant("TYPE_CHECKING", false),
		entry{"TypeVar", "*args **kwargs", 0, func(*interpreter, []Value) Value { return hint{} }},
		entry{"cast", "type value", 0, func(_ *interpreter, a []Value) Value { return a[1] }},
	)
}

func numpyHints() []entry { return hints("typing.", "ArrayLike DTypeLike NDArray") }

// namespace is an object that has whatever attributes it is given.
type namespace struct {
	class  string
	fields dict
}

func namespaceClass(name, class string) entry {
	return entry{name, "**kwargs", 0, func(in *interpreter, a []Value) Value {
		n := &namespace{class: class}
		in.fillDict(&n.fields, absent{}, a[0].(tuple))
		return n
	}}
}

func typesModule() []entry {
	return []entry{namespaceClass("SimpleNamespace", "types.SimpleNamespace")}
}

func (n *namespace) typeName() string { return n.class }

func (n *namespace) parts() []Value { return n.fields.pairs }

func (*namespace) listsAllAttributes() {}

func (n *namespace) attribute(in *interpreter, name string) Value {
	if name == "__dict__" {
		return &n.fields
	}
	return n.fields.get(in, name)
}

func (n *namespace) setAttribute(in *interpreter, name string, v Value) bool {
	n.fields.setItem(in, name, in.named(v))
	return n.class != "object"
}

func (n *namespace) contains(in *interpreter, name Value) bool { return n.fields.contains(in, name) }

func (n *namespace) render(in *interpreter, l *line, depth int) {
	class := &tupleClass{name: strings.Replace(lastPart(n.class), "SimpleN", "n", 1)}
	var items tuple
	for name, v := range n.fields.all {
		class.fields, items = append(class.fields, text(name)), append(items, v)
	}
	(&namedTuple{class, items}).render(in, l, depth)
}

func collectionsModule() []entry {
	return []entry{
		{"OrderedDict", ".source~ **kwargs", 0, func(in *interpreter, a []Value) Value {
			return in.fillDict(&dict{class: "OrderedDict"}, a[0], a[1].(tuple))
		}},
		{"defaultdict", ".factory? .source~ **kwargs", 0, func(in *interpreter, a []Value) Value {
			return in.fillDict(&dict{class: "defaultdict", factory: a[0]}, a[1], a[2].(tuple))
		}},
		{"Counter", ".source~ **kwargs", 0, func(in *interpreter, a []Value) Value {
			d := &dict{class: "Counter"}
			d.tally(in, "+", a[0], a[1].(tuple))
			return d
		}},
		{"deque", "iterable? maxlen?", 0, newDeque},
		{"namedtuple", "typename field_names * defaults?", 0, func(in *interpreter, a []Value) Value {
			names := a[1]
			if !isString(names) {
				names = in.callValue(in.attribute(" ", "join"), names)
			}
			return &tupleClass{text(a[0]), strings.Fields(strings.ReplaceAll(text(names), ",", " ")), in.items(orElse(a[2], tuple{}))}
		}},
	}
}
