package script

import (
	"math/big"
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
	return isFunction && f.name == "object" && f.closure == nil || v == "O" || v == "object" || v == Value(objectDType{})
}

// objectDType is the dtype of an array of objects.
type objectDType struct{}

func (objectDType) typeName() string { return "numpy.dtypes.ObjectDType" }

func (objectDType) text(_ *interpreter, repr bool) string {
	return map[bool]string{false: "object", true: "dtype('O')"}[repr]
}

func (objectDType) attribute(_ *interpreter, name string) Value {
	return map[string]Value{"name": "object", "kind": "O", "char": "O", "itemsize": 8}[name]
}

func (objectDType) binary(_ *interpreter, op string, other Value, _ bool) Value {
	if op != "==" && op != "!=" {
		return nil
	}
	return isObjectType(other) == (op == "==")
}

// isOfObjects reports whether a value is an array of objects, or a list of things that only such an array can hold.
func isOfObjects(v Value) bool {
	items, _ := sequence(v)
	_, isObjects := v.(*objects)
	return isObjects || slices.ContainsFunc(items, func(item Value) bool {
		switch item := item.(type) {
		case none, *dict, *set, *function, *namespace, filePath:
			return true
		case *big.Int:
			return !item.IsUint64()
		}
		return false
	})
}

// addObjectDType lets the functions that make an array take dtype=object.
func addObjectDType(functions map[string]*function) {
	for name, fill := range map[string]Value{"empty": none{}, "zeros": 0, "ones": 1, "full": nil, "array": nil, "asarray": nil, "asanyarray": nil, "astype": nil} {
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
			o.setItem(in, ellipsis{}, valueOr(fill, in.plain(a[1])))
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
	if held := in.loneElement(v); held != nil {
		return in.newObjects([]Value{held}, shape)
	}
	least := 0 // of the axes, as an array is either whole or taken quite apart
	for len(shape) < most && in.areEquallyLong(level.items) {
		shape = append(shape, in.length(level.items[0]))
		next := &list{}
		in.hold(next)
		for _, item := range level.items {
			if a, ok := item.(*array); ok && len(a.shape()) == 1 {
				item = in.toList(a)
			} else if ok {
				least = len(shape) + 1
			}
			in.extend(next, in.items(item)...)
		}
		level = next
	}
	if len(shape) < min(least, most) {
		raise(valueError, "could not broadcast input arrays of different shapes into shape %v", shape)
	}
	for _, item := range level.items {
		in.settleValue(item)
	}
	return in.newObjects(level.items, shape)
}

// loneElement returns that of an array with no axes, and nil for any other value.
func (in *interpreter) loneElement(v Value) Value {
	if a, ok := v.(*array); ok && !a.scalar && !hasAxes(a) {
		return in.elements(a)[0]
	} else if o, ok := v.(*objects); ok && !hasAxes(o) {
		return o.item(in, tuple{})
	}
	return nil
}

// areEquallyLong reports whether some items make one more axis. It refuses those that NumPy would take for arrays in their own way.
func (in *interpreter) areEquallyLong(items []Value) bool {
	for _, item := range items {
		switch item.(type) {
		case *matrix, *maskedArray, maskedElement, *polynomial, *flatView, *elementWalk, *deque:
			failWithHint("assign it to one element", "%s cannot be spread over an array of objects", describe(item))
		}
	}
	return len(items) > 0 && !slices.ContainsFunc(items, func(item Value) bool { return !hasAxes(item) || in.length(item) != in.length(items[0]) })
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

func (o *objects) truth(in *interpreter) bool {
	if o.places.form.Size != 1 {
		raiseAmbiguous(o.places)
	}
	return in.truth(o.at(in, o.places)[0])
}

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
	most := layout.MaxAxes
	if isSequence(v) { // whose items may stay whole
		most = len(places.shape())
	}
	source, spread := in.objectsFrom(v, most), in.npArray("zeros", []int(places.shape()), dtype.Int64)
	in.assignArray(spread, source.places)
	values := source.at(in, spread)
	for i, place := range in.elements(places) {
		o.items.items[place.(int)] = values[i]
	}
}

// mapObjects calls a function with the elements of some operands, which broadcast together, as Python's values.
func (in *interpreter) mapObjects(operands tuple, f func(elements tuple) Value) *objects {
	sources := mapped(operands, func(v Value) Value {
		if isScalar(v) || isSequence(v) && !isOfObjects(v) { // which gets one dtype first
			v = in.asArray(v, none{})
		}
		return in.objectsFrom(v, layout.MaxAxes)
	})
	places := in.np("broadcast_arrays", mapped(sources, func(o Value) Value { return o.(*objects).places })...).(tuple)
	columns, results := make(tuple, len(sources)), &list{}
	for i, source := range sources {
		columns[i] = source.(*objects).at(in, places[i])
	}
	in.hold(tuple{columns, results})
	for row := range in.each(in.zip(columns...)) {
		in.push(results, f(row.(tuple)))
	}
	return in.newObjects(results.items, in.array(places[0]).shape())
}

func (o *objects) unary(in *interpreter, op string) Value {
	return in.mapObjects(tuple{o}, func(x tuple) Value { return in.unary(op, x[0]) }).item(in, tuple{})
}

// binary applies Python's operator to each pair of elements.
func (o *objects) binary(in *interpreter, op string, other Value, reflected bool) Value {
	if _, isSeries := other.(*series); op == "@" || isSeries {
		fail("%s with %s is not supported for an array of objects", op, describe(other))
	}
	operands := tuple{o, other}
	if reflected {
		slices.Reverse(operands)
	}
	if !expr.Operator(op, 2).IsComparison() {
		return in.mapObjects(operands, func(x tuple) Value { return in.binary(op, x[0], x[1]) }).item(in, tuple{})
	}
	truths := in.mapObjects(operands, func(x tuple) Value { return in.truth(in.binary(op, x[0], x[1])) })
	return in.index(in.reshaped(in.npArray("array", truths.items, dtype.Bool), truths.places.shape()), tuple{})
}

func (o *objects) inPlace(in *interpreter, op string, other Value) bool {
	o.setItem(in, ellipsis{}, o.binary(in, op, other, false))
	return true
}

func (o *objects) attribute(in *interpreter, name string) Value {
	if name == "dtype" {
		return objectDType{}
	}
	return in.sharedAttribute(o, o.places, name)
}

func (o *objects) numpy(in *interpreter, c numpyCall) Value {
	asLists := func(w wrapper) Value { return w.plain(in) }
	switch first := c.args[0]; {
	case c.name == "asarray" && first == Value(o) && (isNone(c.args[1]) || isObjectType(c.args[1])):
		return o
	case c.isAny("array asarray asanyarray astype") && isObjectType(c.argument("dtype")), c.name == "random.choice":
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
	case !isNone(c.argument("dtype")):
	case c.name == "abs":
		return in.mapObjects(tuple{o}, func(x tuple) Value { return in.abs(x[0]) }).item(in, tuple{})
	case c.name == "fill":
		for _, place := range in.elements(o.places) {
			o.items.items[place.(int)] = in.named(c.args[1])
		}
		return none{}
	case c.isAny("sum prod") && isNone(c.args[1]) && isNone(c.argument("initial")) && o.places.form.Size > 0 && descends(o.places.form):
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
