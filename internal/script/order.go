package script

import (
	"slices"
	"strings"

	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// The order of an array in its memory: the parameter order, and the functions that depend on it.

// orderedFunctions take an order, which says how their result lies in memory.
var orderedFunctions = strings.Fields("zeros empty ones full ndarray eye zeros_like empty_like ones_like full_like array asarray asanyarray copy astype")

// withOrders gives each of those among some entries its parameter, after the others that can be given by position.
func withOrders(entries []entry) []entry {
	for i, e := range entries {
		params := strings.Fields(e.params)
		if !slices.Contains(orderedFunctions, e.name) || slices.Contains(params, "order?") {
			continue
		}
		at := slices.Index(append(params, "*"), "*")
		entries[i].params = strings.Join(slices.Insert(params, at, "order?"), " ")
		entries[i].body = func(in *interpreter, args []Value) Value {
			result := e.body(in, slices.Delete(slices.Clone(args), at, at+1))
			if isNone(args[at]) {
				return result
			}
			source, _ := in.loaded(args[0]).(*array)
			return in.ordered(in.array(result), source, args[at])
		}
	}
	return entries
}

// orderOf returns "C", "F" or "K". It makes "A" the order of an array, which may be nil.
func (in *interpreter) orderOf(v Value, of *array) string {
	if isNone(v) {
		return "C"
	}
	order := strings.ToUpper(text(v))
	switch {
	case !slices.Contains([]string{"C", "F", "A", "K"}, order):
		raise(valueError, "order must be one of 'C', 'F', 'A', or 'K' (got %s)", describe(v))
	case order != "A":
		return order
	case of == nil || of.isContiguous():
	case of.memory.unordered:
		refuseOrder()
	case in.transpose(of).isContiguous():
		return "F"
	}
	return "C"
}

func refuseOrder() {
	failWithHint("give the order as C or F", "that order depends on how NumPy happens to store the array")
}

// ordered returns a function's result in some order. source is the array that it was made from, or nil.
func (in *interpreter) ordered(result, source *array, v Value) *array {
	order := in.orderOf(v, source)
	if order == "K" || len(result.shape()) == 0 {
		return result
	}
	isNew := source == nil || result.memory != source.memory
	if isNew {
		result.memory.unordered = false
	}
	if order == "F" {
		return in.fortran(result)
	}
	return in.contiguous(result)
}

func (in *interpreter) transpose(a *array) *array {
	return in.viewed(a, layout.Permutation(a.shape(), layout.Shape(ops.AllAxes(a.shape())).Reversed()))
}

// contiguous is np.ascontiguousarray(a).
func (in *interpreter) contiguous(a *array) *array {
	if len(a.shape()) == 0 {
		a = in.reshaped(a, layout.Shape{1})
	}
	switch {
	case a.isContiguous():
		return a
	case !a.memory.unordered || a.isBroadcast():
		return in.copied(a)
	}
	result := in.viewOrCopy(a.content(), a)
	result.memory.unordered = false
	return result
}

// fortran is np.asfortranarray(a).
func (in *interpreter) fortran(a *array) *array {
	flipped := in.transpose(a)
	if len(a.shape()) > 0 && flipped.isContiguous() {
		return a
	}
	return in.transpose(in.contiguous(flipped))
}

// copied returns a copy in C order.
func (in *interpreter) copied(a *array) *array {
	if result := in.copyAtOnce(a, a.form.Type); result != nil {
		return result
	}
	return in.newArray(a.content())
}

func reshape(in *interpreter, args []Value) Value {
	a, shape := in.array(args[0]), layout.Shape(in.ints(args[1]))
	switch in.orderOf(args[2], a) {
	case "F":
		return in.transpose(in.reshaped(in.transpose(a), shape.Reversed()))
	case "K":
		raise(valueError, "order 'K' is not permitted for reshaping")
	}
	return in.reshaped(a, shape)
}

// inOrder returns the view of an array whose C order is some order of its own.
func (in *interpreter) inOrder(a *array, v Value) *array {
	switch in.orderOf(v, a) {
	case "F":
		return in.transpose(a)
	case "K":
		if a.memory.unordered || a.isBroadcast() {
			refuseOrder()
		}
		return in.viewed(a, layout.Permutation(a.shape(), axesInMemory(a)))
	}
	return a
}

// axesInMemory returns the axes from the longest stride to the shortest.
func axesInMemory(a *array) []int {
	axes, strides := ops.AllAxes(a.shape()), a.form.Strides
	slices.SortStableFunc(axes, func(i, j int) int { return layout.Abs(strides[j]) - layout.Abs(strides[i]) })
	return axes
}

// ravel may give a copy where a reshape is a view.
func ravel(in *interpreter, args []Value) Value {
	return in.reshaped(in.contiguous(in.inOrder(in.asArray(args[0], none{}), args[1])), layout.Shape{-1})
}

func flatten(in *interpreter, args []Value) Value {
	return in.reshaped(in.copied(in.inOrder(in.array(args[0]), args[1])), layout.Shape{-1})
}
