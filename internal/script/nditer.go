package script

import (
	"slices"
	"strings"

	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// elementWalk is np.nditer, an element at a time. Each is a view with no axes.
type elementWalk struct {
	operands tuple // of one shape
	flags    []string
	// axes are in the order that they are gone through, the slowest first. Some may be gone through backwards.
	axes      []int
	backwards []bool
	done      int
	// started is set once a loop has been given the element that it stands at.
	started bool
}

func newElementWalk(in *interpreter, a []Value) Value {
	given, isSeveral := sequence(a[0])
	if !isSeveral {
		given = tuple{a[0]}
	}
	given = mapped(given, func(v Value) Value { return in.asArray(v, none{}) })
	in.hold(tuple(given))
	w := &elementWalk{flags: in.walkFlags(a[1], "multi_index c_index f_index zerosize_ok refs_ok buffered")}
	shape := in.jointShape(given...)
	if shape.Size() == 0 && !slices.Contains(w.flags, "zerosize_ok") {
		raise(valueError, "Iteration of zero-sized operands is not enabled")
	}
	for i, v := range given {
		x, access := v.(*array), a[2]
		if each, _ := sequence(access); len(each) == len(given) && isList(each[0]) {
			access = each[i]
		}
		view := in.viewed(x, must(ops.Broadcasting(x.shape(), shape)))
		if flags := in.walkFlags(access, "readonly readwrite writeonly"); len(flags) == 0 || flags[0] == "readonly" {
			view = w.converted(in, view, a[3], i)
			view.readOnly = true
		} else if !isNone(a[3]) || slices.Contains(w.flags, "buffered") {
			fail("writing through a buffer is not supported")
		} else if x.readOnly || x.form.Size != shape.Size() {
			raise(valueError, "an operand that is written can be neither read-only nor broadcast")
		}
		w.operands = append(w.operands, view)
	}
	w.axes, w.backwards = ops.AllAxes(shape), make([]bool, len(shape))
	switch order := text(a[4]); order {
	case "C":
	case "F":
		slices.Reverse(w.axes)
	case "K":
		w.followMemory(in, given)
	default:
		fail("the order %.20q is not supported", order)
	}
	return w
}

// converted returns the operand at some place in the dtype that op_dtypes has for it.
func (w *elementWalk) converted(in *interpreter, operand *array, types Value, place int) *array {
	if isList(types) {
		types = in.subscript(types, place)
	}
	if isNone(types) {
		return operand
	}
	result := in.asArray(operand, types)
	if to := result.dtype(); !slices.Contains(w.flags, "buffered") || types != "S" && types != "U" && !canCast("safe", operand.dtype(), to) {
		fail("op_dtypes needs the flag buffered, and a cast that is safe")
	}
	return result
}

// walkFlags returns a list of flags, and refuses any that is not among some.
func (in *interpreter) walkFlags(v Value, known string) (flags []string) {
	for _, flag := range in.items(orElse(v, tuple{})) {
		if !slices.Contains(strings.Fields(known), text(flag)) {
			fail("the flag %s is unknown, or not supported; there are %s", describe(flag), known)
		}
		flags = append(flags, text(flag))
	}
	return flags
}

// followMemory takes the order that the elements lie in. For several operands that must be C's.
func (w *elementWalk) followMemory(in *interpreter, given tuple) {
	for _, v := range given {
		x := v.(*array)
		if x.memory.unordered || x.isBroadcast() || len(given) > 1 && (!descends(x.form) || slices.ContainsFunc(x.form.Strides, func(n int) bool { return n < 0 })) {
			refuseOrder()
		}
	}
	if len(given) == 1 {
		w.axes = axesInMemory(in.array(given[0]))
		for axis, stride := range in.array(given[0]).form.Strides {
			w.backwards[axis] = stride < 0
		}
	}
}

func (*elementWalk) typeName() string { return "numpy.nditer" }

func (w *elementWalk) parts() []Value { return w.operands }

func (w *elementWalk) enter(*interpreter) Value { return w }

func (*elementWalk) exit(*interpreter) {}

func (w *elementWalk) shape() layout.Shape { return w.operands[0].(*array).shape() }

func (w *elementWalk) isFinished() bool { return w.done >= w.shape().Size() }

// place returns the index of the current element.
func (w *elementWalk) place() tuple {
	if w.isFinished() {
		raise(valueError, "Iterator is past the end")
	}
	shape, rest := w.shape(), w.done
	index := make(tuple, len(shape))
	for _, axis := range slices.Backward(w.axes) {
		i := rest % shape[axis]
		if w.backwards[axis] {
			i = shape[axis] - 1 - i
		}
		index[axis], rest = i, rest/shape[axis]
	}
	return index
}

func (w *elementWalk) item(in *interpreter, operand Value) Value {
	return in.subscript(in.subscript(w.operands, in.int(operand)), append(w.place(), ellipsis{}))
}

func (w *elementWalk) setItem(in *interpreter, operand, v Value) {
	in.setItem(w.item(in, operand), ellipsis{}, v)
}

// current returns the element of a lone operand, or a tuple with that of each.
func (w *elementWalk) current(in *interpreter) Value {
	if len(w.operands) == 1 {
		return w.item(in, 0)
	}
	return mapped(w.operands, func(v Value) Value { return in.subscript(v, append(w.place(), ellipsis{})) })
}

func (w *elementWalk) iterate(in *interpreter) *iterator {
	return &iterator{captured: w, next: func() (Value, bool) {
		if w.started {
			w.done++
		}
		w.started = true
		if w.isFinished() {
			return nil, false
		}
		return w.current(in), true
	}}
}

func (w *elementWalk) attribute(in *interpreter, name string) Value {
	switch {
	case name == "finished":
		return w.isFinished()
	case name == "value":
		return w.current(in)
	case name == "multi_index" && slices.Contains(w.flags, name):
		return w.place()
	case name == "index" && slices.Contains(w.flags, "c_index"):
		return in.plain(in.np("ravel_multi_index", w.place(), []int(w.shape())))
	case name == "index" && slices.Contains(w.flags, "f_index"):
		return in.plain(in.np("ravel_multi_index", w.place(), []int(w.shape()), keyword{"order", "F"}))
	}
	return nil
}

func (*elementWalk) methods() []entry {
	return []entry{
		{"close", "self", 0, doNothing},
		methodOf("iternext", "", func(_ *interpreter, w *elementWalk, _ []Value) Value {
			w.done++
			return !w.isFinished()
		}),
		methodOf("reset", "", func(_ *interpreter, w *elementWalk, _ []Value) Value {
			w.done, w.started = 0, false
			return none{}
		}),
	}
}
