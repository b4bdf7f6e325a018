package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// The functions that choose elements by a condition, or store them where one holds.

func choiceFunctions() []entry {
	return []entry{
		{"select", "condlist choicelist default=0", 0, selectByConditions},
		withOut(entry{"choose", "a choices out? mode='raise'", method, func(in *interpreter, a []Value) Value {
			choices := in.items(a[1])
			if len(choices) == 0 {
				raise(valueError, "there is nothing to choose from")
			}
			which, t := in.positions(a[0], len(choices), text(a[2])), in.resultType(choices)
			result := broadcast(in.convert(choices[0], t), in.jointShape(which, choices[0]))
			for i, choice := range choices[1:] {
				result = must(ops.Select(in.content(in.binary("==", which, i+1)), in.convert(choice, t), result))
			}
			return in.result(result)
		}}),
		{"piecewise", "x condlist funclist *args **kw", 0, piecewise},
		{"compress", "condition a axis?", 0, func(in *interpreter, a []Value) Value {
			mask := in.npArray("astype", in.array(a[0]), dtype.Bool)
			if len(mask.shape()) != 1 {
				raise(valueError, "condition must be a 1-d array")
			}
			return in.np("take", a[1], in.index(in.newArray(graph.Count(mask.shape()...)), mask), a[2])
		}},
		{"extract", "condition arr", 0, func(in *interpreter, a []Value) Value { return in.np("compress", in.np("ravel", a[0]), a[1]) }},
		{"copyto", "dst src casting='same_kind' where=True", 0, func(in *interpreter, a []Value) Value {
			target := in.outArray(a[0])
			in.writeWhere(target, in.castBy(text(a[2]), a[1], target.dtype()), a[3])
			return none{}
		}},
		{"put", "a ind|indices v|values mode='raise'", method, put},
		{"putmask", "a mask values", 0, func(in *interpreter, a []Value) Value {
			target := in.outArray(a[0])
			values := in.array(in.cycled(a[2], target.dtype(), target.shape().Size()))
			if len(values.shape()) > 0 {
				values = in.reshaped(values, target.shape())
			}
			in.writeWhere(target, values.content(), in.maskFor(target, a[1]))
			return none{}
		}},
		{"place", "arr mask vals", 0, func(in *interpreter, a []Value) Value {
			target := in.outArray(a[0])
			mask := in.maskFor(target, a[1])
			in.setItem(target, mask, in.cycled(a[2], target.dtype(), in.int(in.np("count_nonzero", mask))))
			return none{}
		}},
	}
}

// maskFor returns a value with as many elements as an array as booleans of its shape.
func (in *interpreter) maskFor(a *array, mask Value) Value {
	return in.reshaped(in.asArray(mask, dtype.Bool), a.shape())
}

// whereTrue is np.where(condition, yes, no).
func (in *interpreter) whereTrue(condition, yes, no Value) Value {
	yes, no = in.arrayOrNumber(yes), in.arrayOrNumber(no)
	if in.allNumeric(yes, no) {
		choices := in.promoted(yes, no)
		return in.like(must(ops.Where(in.content(condition), choices[0], choices[1])), condition, yes, no)
	}
	t := in.resultType([]Value{yes, no})
	return in.like(must(ops.Select(in.numeric(condition), in.convert(yes, t), in.convert(no, t))), condition, yes, no)
}

func selectByConditions(in *interpreter, args []Value) Value {
	conditions, choices := in.items(args[0]), mapped(append(in.items(args[1]), args[2]), in.arrayOrNumber)
	if len(conditions) == 0 || len(choices) != len(conditions)+1 {
		raise(valueError, "list of cases must be same length as list of conditions, and not empty")
	}
	t := in.resultType(choices)
	result := in.convert(choices[len(conditions)], t)
	for i, condition := range slices.Backward(conditions) {
		if in.array(condition).dtype() != dtype.Bool {
			raise(typeError, "invalid entry %d in condlist: should be boolean ndarray", i)
		}
		result = must(ops.Select(in.content(condition), in.convert(choices[i], t), result))
	}
	return in.newArray(result)
}

func piecewise(in *interpreter, args []Value) Value {
	x, masks, pieces := in.asArray(args[0], none{}), in.asArray(args[1], dtype.Bool), in.items(args[2])
	if len(masks.shape()) <= len(x.shape()) {
		masks = in.npArray("expand_dims", masks, 0)
	}
	conditions := in.items(masks)
	if len(pieces) == len(conditions)+1 {
		conditions = append(conditions, in.np("logical_not", in.np("any", masks, 0)))
	} else if len(pieces) != len(conditions) {
		raise(valueError, "with %d condition(s), either %[1]d or %d functions are expected", len(conditions), len(conditions)+1)
	}
	result := in.np("zeros_like", x)
	for i, piece := range pieces {
		if !isNumber(piece) && !isArray(piece) {
			if !in.anyOf(conditions[i]) {
				continue
			}
			piece = in.callValue(piece, slices.Concat(tuple{in.subscript(x, conditions[i])}, args[3].(tuple), args[4].(tuple))...)
		}
		in.setItem(result, conditions[i], piece)
	}
	return result
}

func put(in *interpreter, args []Value) Value {
	a, places, mode := in.outArray(args[0]), in.np("ravel", args[1]), text(args[3])
	size := a.shape().Size()
	if mode == "raise" {
		places = in.np("take", in.newArray(graph.Count(size)), places) // which counts a negative place from the end
		mode = "clip"
	}
	if len(a.shape()) == 0 {
		a = in.reshaped(a, unitAxes(1))
	}
	index := in.np("unravel_index", in.positions(places, size, mode), []int(a.shape()))
	in.setItem(a, index, in.cycled(args[2], a.dtype(), in.length(places)))
	return none{}
}
