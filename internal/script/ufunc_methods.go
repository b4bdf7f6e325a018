package script

import (
	"math"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/sorting"
)

// addUfuncMethods gives the elementwise functions their methods, such as add.reduce.
func addUfuncMethods(numpy map[string]*function) {
	methods := []struct {
		name string
		*signature
		body func(in *interpreter, f *expr.Function, args []Value) Value
	}{
		{"at", parseSignature("a indices b?"), ufuncAt},
		{"reduce", parseSignature("array axis=0 dtype? out? keepdims=False initial? where=True"), ufuncReduce},
		{"accumulate", parseSignature("array axis=0 dtype? out?"), func(in *interpreter, f *expr.Function, a []Value) Value {
			x := in.content(a[0])
			return in.into(a[3], in.accumulated(f.Name, x, in.axis(a[1], x.Shape()), a[2]))
		}},
		{"reduceat", parseSignature("array indices axis=0 dtype? out?"), ufuncReduceAt},
		{"outer", parseSignature("A B **kwargs"), func(in *interpreter, f *expr.Function, a []Value) Value {
			x, y := in.array(a[0]), in.array(a[1])
			return in.np(f.Name, slices.Concat(tuple{in.reshaped(x, slices.Concat(x.shape(), unitAxes(len(y.shape())))), y}, a[2].(tuple))...)
		}},
	}
	for _, f := range expr.Functions() {
		owner := numpy[f.Name]
		owner.members = map[string]*function{}
		for _, m := range methods {
			if f.Arity == 2 || m.name == "at" {
				body := func(in *interpreter, args []Value) Value { return m.body(in, &f, args) }
				owner.members[m.name] = &function{name: f.Name + "." + m.name, signature: m.signature, body: body}
			}
		}
	}
}

// reducedType returns the dtype that a function combines an array's elements in, unless one is given.
func (in *interpreter) reducedType(name string, a graph.Array, given Value) dtype.DType {
	t := must(ops.NumericTypes(a))[0]
	if name == "add" || name == "multiply" {
		t = ops.Sum(a, nil, dtype.DType{}).DType()
	}
	t, f := in.dtype(given, t).Native(), expr.Named(name)
	must(ops.NumericTypes(graph.Dense(nil, t, nil)))
	working, err := f.WorksIn(t, t)
	checkAs(typeError, err)
	if f.On(expr.Input(0, working), expr.Input(1, working)).DType() != working || !isNone(given) && working != t {
		raise(typeError, "%s does not give %v for two of them, so it cannot combine many", name, t)
	}
	in.checkExponents(name, a, working)
	return working
}

// checkExponents refuses the negative integers that a power has no result for.
func (in *interpreter) checkExponents(name string, a graph.Array, t dtype.DType) {
	if name == "power" && t.Kind == dtype.KindInt && in.anyOf(in.binary("<", in.newArray(a), 0)) {
		raise(valueError, "the methods of power take no negative integers; cast them to floats first")
	}
}

// accumulated is ufunc.accumulate, for a resolved axis.
func (in *interpreter) accumulated(name string, a graph.Array, axis int, typeName Value) Value {
	if t := a.DType().Native(); t.IsTime() && (name == "minimum" || name == "maximum" || name == "add" && t.Kind == dtype.KindDuration) {
		counts := ops.Retype(ops.Native(a), dtype.Int64)
		spoilt := ops.Accumulate("maximum", sorting.IsNaN(a), axis, dtype.Bool)
		return in.newArray(ops.Retype(ops.Choose(spoilt, graph.Int(math.MinInt64), ops.Accumulate(name, counts, axis, dtype.Int64)), t))
	}
	return in.newArray(ops.Accumulate(name, a, axis, in.reducedType(name, a, typeName)))
}

// identities are those of the functions that have one and need it here.
var identities = map[string]Value{
	"bitwise_and": -1, "bitwise_or": 0, "bitwise_xor": 0, "logical_and": 1, "logical_or": 0, "logical_xor": 0,
	"hypot": 0, "gcd": 0, "logaddexp": math.Inf(-1), "logaddexp2": math.Inf(-1),
}

func ufuncReduce(in *interpreter, f *expr.Function, a []Value) Value {
	axis, out, keepdims, initial, where := a[1], a[3], keyword{"keepdims", a[4]}, a[5], a[6]
	switch f.Name {
	case "add", "multiply":
		return in.np(map[string]string{"add": "sum", "multiply": "prod"}[f.Name], a...)
	case "minimum", "maximum":
		return in.np(f.Name[:3], in.asArray(a[0], a[2]), axis, out, a[4], initial, where)
	case "logical_and", "logical_or":
		if isNone(initial) {
			return in.np(map[string]string{"logical_and": "all", "logical_or": "any"}[f.Name], a[0], axis, out, keepdims, keyword{"where", where})
		}
	}
	x := in.numeric(a[0])
	t, axes, identity := in.reducedType(f.Name, x, a[2]), in.axes(axis, x.Shape()), identities[f.Name]
	if x = ops.Cast(x, t); identity != nil {
		identity = in.newArray(ops.Cast(in.content(identity), t))
		initial = orElse(initial, identity)
	}
	switch {
	case len(axes) > 1 && !ops.IsReorderable(f.Name):
		raise(valueError, "reduction operation '%s' is not reorderable, so at most one axis may be specified", f.Name)
	case where != true && identity == nil:
		fail("where is not supported for %s, which has no identity", f.Name)
	case where != true:
		x = ops.Choose(broadcast(in.castBy("safe", where, dtype.Bool), x.Shape()), x, in.content(identity))
	}
	kept := ops.Any(x, axes).Shape()
	if slices.ContainsFunc(axes, func(axis int) bool { return x.Shape()[axis] == 0 }) {
		if isNone(initial) {
			raise(valueError, "zero-size array to reduction operation %s which has no identity", f.Name)
		}
		return in.into(out, in.reduced(broadcast(in.convert(initial, t), kept), axes, a[4]))
	}
	// The initial value is combined last where the order is free, which spares joining it to all the elements.
	leads := !isNone(initial) && !ops.IsReorderable(f.Name) && len(axes) == 1
	if leads {
		x = graph.Splice(axes[0], broadcast(in.convert(initial, t), kept), x)
	}
	for _, axis := range axes {
		x = ops.Fold(f.Name, x, axis, t)
	}
	if !isNone(initial) && !leads {
		x = call(f.Name, in.convert(initial, t), x)
	}
	return in.into(out, in.reduced(x, axes, a[4]))
}

// reduced returns the result of a reduction, without some axes of length one unless they are to be kept.
func (in *interpreter) reduced(a graph.Array, axes []int, keepdims Value) *array {
	v := layout.Whole(a.Shape())
	if !in.truth(keepdims) {
		v.Axes = slices.DeleteFunc(v.Axes, func(axis layout.Axis) bool { return slices.Contains(axes, axis.From) })
	}
	return in.result(a.View(v))
}

// accumulateAt returns an array with each of some values combined into the element at its flat index.
func accumulateAt(name string, a, places, values graph.Array) graph.Array {
	bins := ops.Cast(places, backend.Unsigned(4+4*min(a.Shape().Size()>>32, 1)))
	return ops.Reshaped(sorting.Accumulate(name, ops.Ravel(a), ops.Ravel(bins), ops.Ravel(broadcast(values, places.Shape()))), a.Shape()...)
}

func ufuncAt(in *interpreter, f *expr.Function, a []Value) Value {
	target := in.outArray(a[0])
	if f.Name == "add" && in.addAtOnce(target, a[1], a[2]) {
		return none{}
	}
	t := must(ops.NumericTypes(target.content()))[0]
	if isNone(a[2]) != (f.Arity == 1) {
		raise(valueError, "a second operand is needed for a function of two arguments, and for no other")
	}
	_, err := f.WorksIn(slices.Repeat([]dtype.DType{t}, f.Arity)...)
	checkAs(typeError, err)
	values := in.content(orElse(a[2], false))
	if kind := values.DType(); !dtype.SameKind(kind, t) && (!isInteger(kind) || !isInteger(t)) {
		failWithHint("cast one of them first", "values of %v cannot be combined into an array of %v", kind, t)
	}
	in.checkExponents(f.Name, values, t)
	places := in.content(in.index(in.newArray(graph.Count(target.shape()...)), a[1]))
	in.write(target, accumulateAt(f.Name, ops.Native(target.content()), places, ops.Cast(values, t)))
	return none{}
}

// ufuncReduceAt starts each result as the first item of its stretch, and accumulates the others into that.
func ufuncReduceAt(in *interpreter, f *expr.Function, a []Value) Value {
	x := in.array(a[0])
	axis := in.axis(a[2], x.shape())
	if len(in.array(a[1]).shape()) != 1 {
		raise(valueError, "the indices must have one axis")
	}
	length, items := x.shape()[axis], ops.Cast(in.content(in.np("moveaxis", x, axis, 0)), in.reducedType(f.Name, x.content(), a[3]))
	starts := in.array(in.positions(a[1], length, "raise"))
	others := in.np("maximum", in.binary("-", in.np("diff", starts, keyword{"append", length}), 1), 0)
	owners := in.content(in.np("repeat", in.np("arange", starts.shape()[0]), others))
	offsets := in.content(in.binary("-", in.binary("+", starts, others), in.np("cumsum", others)))
	taken := call("add", call("add", ops.TakeRows(offsets, owners), graph.Count(owners.Shape()...)), graph.Int(1))
	firsts := ops.TakeRows(items, starts.content())
	results := accumulateAt(f.Name, firsts, ops.TakeRows(graph.Count(firsts.Shape()...), owners), ops.TakeRows(items, taken))
	return in.into(a[4], in.np("moveaxis", in.newArray(results), 0, axis))
}
