package script

import (
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/pretty"
)

// objects is an array with dtype=object. A plain array holds the place of each element in a list, so keys and views are that array's.
type objects struct {
	items  *list
	places *array
}

// isObjectType reports whether a value stands for that dtype.
func isObjectType(v Value) bool {
	f, isFunction := v.(*function)
	return isFunction && f.name == "object" && f.closure == nil || v == "O" || v == "object"
}

// isOfObjects reports whether a value is an array of objects, or a list of things that only such an array can hold.
func isOfObjects(v Value) bool {
	items, _ := sequence(v)
	_, isObjects := v.(*objects)
	return isObjects || slices.ContainsFunc(items, func(item Value) bool {
		switch item.(type) {
		case none, *dict, *set, *function, *namespace, filePath:
			return true
		}
		return false
	})
}

// addObjectDType lets the functions that make an array take dtype=object.
func addObjectDType(functions map[string]*function) {
	for name, fill := range map[string]Value{"empty": none{}, "zeros": 0, "ones": 1, "full": nil, "array": nil, "asarray": nil, "astype": nil} {
		f := functions[name]
		if f == nil {
			continue
		}
		body, at := f.body, f.find("dtype")
		f.body = func(in *interpreter, a []Value) Value {
			switch {
			case !isObjectType(a[at]) && (name != "full" || !isNone(a[1]) || !isNone(a[at])):
				return body(in, a)
			case name == "array" && a[len(a)-1] != 0:
				fail("ndmin is not supported for objects")
			case fill == nil && name != "full":
				return in.objectsFrom(a[0], layout.MaxAxes)
			}
			shape := in.sizeShape(a[0])
			checkAs(valueError, shape.Check(1))
			o := in.newObjects(make([]Value, checkLength(shape.Size())), shape)
			o.setItem(in, ellipsis{}, valueOr(fill, a[1]))
			return o
		}
	}
}

func (in *interpreter) newObjects(items []Value, shape layout.Shape) *objects {
	in.allocate(len(items), itemBytes)
	all := &list{items: items}
	in.hold(all)
	return noted(in, &objects{all, in.reshaped(in.npArray("arange", len(items)), shape)})
}

// objectsFrom is np.array(v, object). It has as many axes, up to some limit, as all the nested sequences agree on.
func (in *interpreter) objectsFrom(v Value, most int) *objects {
	level, shape := &list{items: []Value{v}}, layout.Shape{}
	in.hold(level)
	for len(shape) < most && len(level.items) > 0 && !slices.ContainsFunc(level.items, func(item Value) bool {
		return !hasAxes(item) || in.length(item) != in.length(level.items[0])
	}) {
		shape = append(shape, in.length(level.items[0]))
		next := &list{}
		in.hold(next)
		for _, item := range level.items {
			if a, ok := item.(*array); ok && len(a.shape()) == 1 {
				item = in.toList(a)
			}
			in.extend(next, in.items(item)...)
		}
		level = next
	}
	for _, item := range level.items {
		in.settleValue(item)
	}
	return in.newObjects(level.items, shape)
}

func hasAxes(v Value) bool {
	switch v := v.(type) {
	case *array:
		return len(v.shape()) > 0
	case *objects:
		return len(v.places.shape()) > 0
	}
	return isSequence(v)
}

func (*objects) typeName() string { return "numpy.ndarray" }

func (o *objects) parts() []Value { return []Value{o.items, o.places} }

func (o *objects) length(in *interpreter) int { return in.length(o.places) }

func (o *objects) truth(in *interpreter) bool { return in.wrapperTruth(o, o.places) }

func (o *objects) contains(in *interpreter, item Value) bool {
	return in.anyOf(o.binary(in, "==", item, false))
}

// at returns the elements at some places, in C order.
func (o *objects) at(in *interpreter, places Value) tuple {
	return mapped(in.elements(in.array(places)), func(place Value) Value { return o.items.items[place.(int)] })
}

// selected returns the array of the elements at some places, which is a view if those are.
func (o *objects) selected(in *interpreter, places *array) Value {
	switch {
	case places.scalar:
		return o.items.items[in.int(places)]
	case places.memory == o.places.memory:
		return noted(in, &objects{o.items, places})
	case places.memory.kin != nil:
		fail("whether that is a view depends on how NumPy happens to lay out the objects")
	}
	return in.newObjects(o.at(in, places), places.shape())
}

// plain returns the elements as nested lists.
func (o *objects) plain(in *interpreter) Value {
	return in.nestedLists(o.at(in, o.places), o.places.shape())
}

func (o *objects) item(in *interpreter, index Value) Value {
	return o.selected(in, in.index(o.places, index))
}

func (o *objects) setItem(in *interpreter, index, v Value) {
	places := in.index(o.places, index)
	if places.scalar {
		o.items.items[in.int(places)] = in.named(v)
		return
	}
	source := in.objectsFrom(v, len(places.shape()))
	values := source.at(in, in.np("broadcast_to", source.places, []int(places.shape())))
	for i, place := range in.elements(places) {
		o.items.items[place.(int)] = values[i]
	}
}

func (o *objects) unary(in *interpreter, op string) Value {
	return o.mapEach(in, func(v Value) Value { return in.unary(op, v) })
}

func (o *objects) mapEach(in *interpreter, f func(Value) Value) *objects {
	results := &list{}
	in.hold(results)
	for item := range in.each(o.at(in, o.places)) {
		in.push(results, f(item))
	}
	return in.newObjects(results.items, o.places.shape())
}

// binary applies Python's operator to each pair of elements.
func (o *objects) binary(in *interpreter, op string, other Value, reflected bool) Value {
	_, isObjects := other.(*objects)
	if _, isWrapper := other.(wrapper); op == "@" || isWrapper && !isObjects {
		fail("%s with %s is not supported for an array of objects", op, describe(other))
	} else if isScalar(other) {
		other = in.elements(in.array(other))[0]
	}
	left, right := o, in.objectsFrom(other, layout.MaxAxes)
	if reflected {
		left, right = right, left
	}
	places := in.np("broadcast_arrays", left.places, right.places).(tuple)
	pairs := in.newObjects(in.items(in.zip(left.at(in, places[0]), right.at(in, places[1]))), in.array(places[0]).shape())
	compares := expr.Operator(op, 2).IsComparison()
	results := pairs.mapEach(in, func(pair Value) Value {
		result := in.binary(op, pair.(tuple)[0], pair.(tuple)[1])
		if compares {
			return in.truth(result)
		}
		return result
	})
	if compares {
		return in.index(in.reshaped(in.npArray("array", results.items, dtype.Bool), results.places.shape()), tuple{})
	}
	return results.item(in, tuple{})
}

func (o *objects) inPlace(in *interpreter, op string, other Value) bool {
	o.setItem(in, ellipsis{}, o.binary(in, op, other, false))
	return true
}

func (o *objects) attribute(in *interpreter, name string) Value {
	return in.sharedAttribute(o, o.places, name)
}

func (o *objects) numpy(in *interpreter, c numpyCall) Value {
	asLists := func(w wrapper) Value { return w.plain(in) }
	switch first := c.args[0]; {
	case c.name == "asarray" && first == Value(o) && (isNone(c.args[1]) || isObjectType(c.args[1])):
		return o
	case c.isAny("array asarray astype") && isObjectType(c.argument("dtype")), c.name == "random.choice":
		return c.body(in, c.args)
	case first != Value(o) || in.truth(c.argument("keepdims")) || in.truth(c.argument("ndmin")):
	case c.isAny("shape size ndim"):
		return c.on(in, func(wrapper) Value { return o.places })
	case c.isAny("reshape ravel flatten transpose copy squeeze take delete flip flipud fliplr rot90 roll"):
		return o.selected(in, in.array(c.on(in, func(wrapper) Value { return o.places })))
	case c.isAny("array asarray astype") && !isNone(c.argument("dtype")):
		return in.reshaped(in.npArray("array", o.at(in, o.places), c.argument("dtype")), o.places.shape())
	case c.isAny("concatenate stack vstack hstack") && len(o.places.shape()) == 1 && !slices.ContainsFunc(o.at(in, o.places), func(v Value) bool { return !hasAxes(v) }):
		return c.on(in, asLists)
	case c.name == "array":
		return in.objectsFrom(o, len(o.places.shape()))
	case c.name == "tolist":
		return o.plain(in)
	case c.name == "abs":
		return o.mapEach(in, in.abs)
	case c.name == "fill":
		for _, place := range in.elements(o.places) {
			o.items.items[place.(int)] = in.named(c.args[1])
		}
		return none{}
	case c.isAny("sum prod") && isNone(c.args[1]) && isNone(c.argument("initial")) && o.places.form.Size > 0:
		all, op := o.at(in, o.places), map[string]string{"sum": "+", "prod": "*"}[c.name]
		for _, item := range all[1:] {
			all[0] = in.keep(in.binary(op, all[0], item))
		}
		return all[0]
	}
	return nil
}

// objectDepth counts the arrays of objects that are being printed, one within another.
type objectDepth int

func (o *objects) text(in *interpreter, repr bool) string {
	depth := stateOf[objectDepth](in)
	if *depth++; *depth > maxNesting {
		fail("the arrays are nested too deeply to print; the limit is %d", maxNesting)
	}
	defer func() { *depth-- }()
	if len(o.places.shape()) == 0 && !repr {
		return in.str(o.item(in, tuple{}))
	}
	return in.objectsText(o.places, repr, func(place int) string {
		if items, isList := o.items.items[place].(*list); isList {
			return "list(" + in.repr(items) + ")"
		}
		return in.repr(o.items.items[place])
	})
}

// objectsText is str or repr of an array of objects, given the text at each place.
func (in *interpreter) objectsText(places *array, repr bool, spell func(place int) string) string {
	s, l := *in.printSettings(), in.newLine(false)
	if s.formatters != nil {
		fail("a formatter cannot be applied to objects")
	}
	s.formatters = in.fillDict(&dict{}, absent{}, tuple{keyword{"all", entry{"", "place", 0, func(in *interpreter, a []Value) Value {
		text := spell(in.int(a[0]))
		if strings.Contains(text, "\n") {
			fail("printing objects that take several lines is not supported")
		}
		return text
	}}.function()}})
	in.renderWith(l, places, s, func(o pretty.Options, t dtype.DType, shape layout.Shape, shown []byte) string {
		if repr {
			return o.Repr(dtype.DType{Kind: t.Kind, Size: t.Size, Name: "object"}, shape, shown)
		}
		return o.Array(t, shape, shown)
	})
	return l.text(nil)
}
