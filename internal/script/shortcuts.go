package script

import (
	"math"
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Any function works on resident arrays, by way of a graph that is computed with no plan. That still takes microseconds,
// so those that inner loops are made of have a short cut, which gives the same result.

// shortcut is tried before a function's own body, if no parameter is given but those that it names. It returns nil to leave the call to that.
type shortcut struct {
	functions, params string
	body              func(in *interpreter, args shortArgs) *array
}

// shortArgs has the arguments for a short cut's parameters, with None for one that the function lacks or the call omits.
type shortArgs [3]Value

const reducingParams = "a axis keepdims"

func shortcuts() []shortcut {
	extreme := func(op, forBool expr.Op) func(*interpreter, shortArgs) *array {
		return func(in *interpreter, args shortArgs) *array { return in.extremeAtOnce(args, op, forBool) }
	}
	logical := func(op expr.Op) func(*interpreter, shortArgs) *array {
		return func(in *interpreter, args shortArgs) *array { return in.reduceAtOnce(args, op, eager.Bool) }
	}
	return []shortcut{
		{"sum", reducingParams, (*interpreter).sumAtOnce},
		{"mean", reducingParams, (*interpreter).meanAtOnce},
		{"min", reducingParams, extreme(expr.Minimum, expr.And)},
		{"max", reducingParams, extreme(expr.Maximum, expr.Or)},
		{"all", reducingParams, logical(expr.And)},
		{"any", reducingParams, logical(expr.Or)},
		{"argmin", reducingParams, func(in *interpreter, args shortArgs) *array { return in.locateAtOnce(args, false) }},
		{"argmax", reducingParams, func(in *interpreter, args shortArgs) *array { return in.locateAtOnce(args, true) }},
		{"where", "condition x y", (*interpreter).whereAtOnce},
		{"dot matmul", "a|x1 b|x2", (*interpreter).dotAtOnce},
		{"outer", "a b", (*interpreter).outerAtOnce},
		{"linalg.norm", "x axis keepdims", (*interpreter).normAtOnce},
		{"concatenate", "arrays axis", func(in *interpreter, args shortArgs) *array { return in.joinAtOnce(args, false) }},
		{"stack", "arrays axis", func(in *interpreter, args shortArgs) *array { return in.joinAtOnce(args, true) }},
		{"hstack", "tup", func(in *interpreter, args shortArgs) *array { return in.stackAtOnce(args[0], false) }},
		{"vstack", "tup", func(in *interpreter, args shortArgs) *array { return in.stackAtOnce(args[0], true) }},
		{"bincount", "x weights minlength", (*interpreter).bincountAtOnce},
		{"roll", "a shift axis", (*interpreter).rollAtOnce},
		{"clip", "a min max", (*interpreter).clipAtOnce},
		{"cumsum", "a", (*interpreter).cumsumAtOnce},
		{"count_nonzero", reducingParams, (*interpreter).countAtOnce},
		{"var", "a ddof", func(in *interpreter, args shortArgs) *array { return in.varianceAtOnce(args, false) }},
		{"std", "a ddof", func(in *interpreter, args shortArgs) *array { return in.varianceAtOnce(args, true) }},
		{"median", "a", (*interpreter).medianAtOnce},
		{"searchsorted", "a v side", (*interpreter).searchAtOnce},
		{"interp", "x xp fp", (*interpreter).interpAtOnce},
		{"flatnonzero", "a", (*interpreter).flatnonzeroAtOnce},
		{"take", "a indices axis", (*interpreter).takeItemsAtOnce},
		{"eye identity", "N|n", (*interpreter).eyeAtOnce},
		{"diag", "v", (*interpreter).diagAtOnce},
		{"arange", "start stop", (*interpreter).arangeAtOnce},
		{"zeros empty", "shape dtype", filling(0, false)},
		{"ones", "shape dtype", filling(1, false)},
		{"zeros_like empty_like", "a dtype", filling(0, true)},
		{"ones_like", "a dtype", filling(1, true)},
		{"full", "shape fill_value dtype", (*interpreter).fullAtOnce},
		{"append", "arr values", (*interpreter).appendAtOnce},
		{"prod", "a", (*interpreter).productOfFew},
		{"copy astype array", "a|x|object dtype", (*interpreter).castAtOnce},
	}
}

// addShortcuts puts them before the functions of a table.
func addShortcuts(functions map[string]*function) {
	for _, s := range shortcuts() {
		for name := range strings.FieldsSeq(s.functions) {
			if f := functions[name]; f != nil {
				f.body = s.before(*f)
			}
		}
	}
}

func (s shortcut) before(f function) func(*interpreter, []Value) Value {
	// places has, for each of the function's parameters, its place among the short cut's or -1.
	places := make([]int, len(f.params))
	for i, p := range f.params {
		places[i] = slices.IndexFunc(strings.Fields(s.params), func(names string) bool { return slices.Contains(strings.Split(names, "|"), p.names[0]) })
	}
	return func(in *interpreter, args []Value) Value {
		own, usual := shortArgs{none{}, none{}, none{}}, in.engine != nil
		for i, v := range args {
			if places[i] < 0 {
				usual = usual && (identical(v, f.params[i].omitted) || isNone(v) && isNone(f.params[i].omitted))
			} else if !isAbsent(v) {
				own[places[i]] = v
			}
		}
		if usual && s.params == reducingParams && isList(own[0]) {
			args[0] = in.array(own[0])
			own[0] = args[0]
		}
		if usual {
			if result := s.body(in, own); result != nil {
				return result
			}
		}
		return f.body(in, args)
	}
}

// numericArray returns a value that is an array of native numbers, with axes and elements, and else nil.
func numericArray(v Value) *array {
	if a, ok := v.(*array); ok && a.form.Type.Code != 0 && len(a.shape()) > 0 && a.form.Size > 0 {
		return a
	}
	return nil
}

// reducedAxes returns the range of axes that an argument names, if they are neighbours.
func reducedAxes(axis Value, count int) (first, end int, ok bool) {
	if isNone(axis) {
		return 0, count, true
	}
	items, several := axis.(tuple)
	if !several {
		items = tuple{axis}
	}
	for i, item := range items {
		n, ok := plainIndex(item)
		if n < 0 {
			n += count
		}
		if i == 0 {
			first = n
		}
		if !ok || n != first+i || n < 0 || n >= count {
			return 0, 0, false
		}
	}
	return first, first + len(items), len(items) > 0
}

// reduced is the arguments of a reduction that can be done at once.
type reduced struct {
	of         *array
	first, end int
	shape      layout.Shape // of the result
}

func (in *interpreter) reducedOf(args shortArgs) (r reduced, ok bool) {
	r.of = numericArray(args[0])
	keep, isBool := args[2].(bool)
	if r.of == nil || r.of.form.Size > in.large || !isBool && !isNone(args[2]) {
		return r, false
	}
	shape := r.of.shape()
	r.first, r.end, ok = reducedAxes(args[1], len(shape))
	switch {
	case !ok:
	case keep:
		r.shape = slices.Concat(shape[:r.first], slices.Repeat(layout.Shape{1}, r.end-r.first), shape[r.end:])
	case r.end-r.first < len(shape):
		r.shape = slices.Concat(shape[:r.first], shape[r.end:])
	}
	return r, ok && r.shape.Size() <= in.small
}

// reduceAtOnce combines the elements of an array, as some type.
func (in *interpreter) reduceAtOnce(args shortArgs, op expr.Op, t *eager.Type) *array {
	r, ok := in.reducedOf(args)
	if !ok {
		return nil
	}
	source, ok := in.near(r.of)
	if !ok {
		return nil
	}
	if source.Type != t || t == eager.Bool { // a cast also makes every true byte 1
		source = eager.Apply(eager.Cast(source.Type, t), in.denseForm(t, source.Shape), source)
	}
	result := in.reduceNear(&source, op, r)
	if result != nil {
		in.consume(r.of)
		result.memory.unordered = len(r.shape) > 1 && isUnordered(r.of)
	}
	return result
}

func (in *interpreter) reduceNear(source *eager.Array, op expr.Op, r reduced) *array {
	t, reducer := source.Type, in.engine.Reducer(op, source.Type)
	defer in.worked(source, source.Size)
	if len(r.shape) == 0 && t.IsWord() {
		bits, ok := in.engine.ReduceAll(reducer, source)
		if !ok {
			return nil
		}
		return newScalar(t, bits)
	}
	target := eager.Array{Form: in.denseForm(t, r.shape)}
	if !in.roomFor(target.Bytes()) {
		return nil
	}
	target.Buffer = in.engine.NewBuffer(target.Bytes())
	if !in.engine.Reduce(reducer, &target, source, r.first, r.end) {
		return nil
	}
	result := in.inBuffer(target)
	result.scalar = len(r.shape) == 0
	return result
}

// wideType returns the type that a sum is carried in.
func wideType(t *eager.Type) *eager.Type {
	switch t.Kind {
	case dtype.KindFloat:
		return eager.Float64
	case dtype.KindComplex:
		return eager.Complex128
	case dtype.KindUint:
		return eager.Uint64
	}
	return eager.Int64
}

// finishers holds, for each type of result, the kernel that starts a sum from zero, divides it by a count and rounds it.
var finishers [eager.Codes]struct {
	once   sync.Once
	kernel *eager.Kernel
}

// finishSum makes the result of a type from a wide sum, or nil, and a count.
func (in *interpreter) finishSum(total *array, t *eager.Type, count int) *array {
	if total == nil {
		return nil
	}
	if total.memory == immediate {
		if bits, ok := floatWord((math.Float64frombits(uint64(total.offset))+0)/float64(count), t); ok {
			return newScalar(t, bits)
		}
	}
	f := &finishers[t.Code]
	f.once.Do(func() {
		f.kernel = eager.NewKernel(func(x []expr.Value) expr.Value {
			v := expr.Call("add", x[0], expr.Real(x[1].Re.Like(0)))
			v.Re = v.Re.Div(x[1].Re)
			if v.Im != nil {
				v.Im = v.Im.Div(x[1].Re)
			}
			return v.Cast(t.DType)
		}, wideType(t), eager.Float64)
	})
	return in.applyKernel(f.kernel, []*eager.Type{1: eager.Float64}, total, float64(count))
}

func (in *interpreter) sumAtOnce(args shortArgs) *array {
	a := numericArray(args[0])
	if a == nil {
		return nil
	}
	t := a.form.Type
	total := in.reduceAtOnce(args, expr.Add, wideType(t))
	if wideType(t).Part != expr.F64 {
		return total
	}
	return in.finishSum(total, t, 1)
}

func (in *interpreter) meanAtOnce(args shortArgs) *array {
	a := numericArray(args[0])
	if a == nil {
		return nil
	}
	t := a.form.Type
	if wideType(t).Part != expr.F64 {
		t = eager.Float64
	}
	total := in.reduceAtOnce(args, expr.Add, wideType(t))
	if total == nil {
		return nil
	}
	return in.finishSum(total, t, a.form.Size/total.form.Size)
}

func (in *interpreter) extremeAtOnce(args shortArgs, op, forBool expr.Op) *array {
	a := numericArray(args[0])
	if a == nil || a.form.Type.IsComplex() || a.form.Type.Part == expr.F16 {
		return nil
	}
	if a.form.Type == eager.Bool {
		op = forBool
	}
	return in.reduceAtOnce(args, op, a.form.Type)
}

// locateAtOnce is argmax, or else argmin.
func (in *interpreter) locateAtOnce(args shortArgs, greatest bool) *array {
	r, ok := in.reducedOf(args)
	if !ok || isTuple(args[1]) || !eager.Locates(r.of.form.Type) || r.of.form.Size > in.small {
		return nil
	}
	data, ok := in.denseBytes(r.of, r.of.form.Type, nil)
	if !ok || !in.roomFor(8*r.shape.Size()) {
		return nil
	}
	in.consume(r.of)
	in.wouldWait(r.of, 1)
	places, shape := make([]int, r.shape.Size()), r.of.shape()
	in.engine.LocateExtreme(places, data, r.of.form.Type, shape[r.first:r.end].Size(), shape[r.end:].Size(), greatest)
	if len(r.shape) == 0 {
		return newScalar(eager.Int64, uint64(places[0]))
	}
	result := in.inBuffer(eager.Array{Form: in.denseForm(eager.Int64, r.shape), Buffer: &eager.Buffer{Data: eager.BytesOf(places)}})
	result.memory.unordered = len(r.shape) > 1 && isUnordered(r.of)
	return result
}

func (in *interpreter) whereAtOnce(args shortArgs) *array {
	if numericArray(args[0]) == nil || kindOf(args[1]) == 0 || kindOf(args[2]) == 0 {
		return nil
	}
	r := in.whereRule(args)
	return in.applyKernel(r.kernel, r.types[:], args[0], args[1], args[2])
}

func (in *interpreter) whereRule(args shortArgs) *rule {
	key := [3]int{kindOf(args[0]), kindOf(args[1]), kindOf(args[2])}
	r := in.rules.wheres[key]
	if r == nil {
		types, promoted := in.operandTypes([]Value{args[1], args[2]})
		t := expr.Promote(promoted...)
		r = &rule{works: eager.TypeOf(t), types: [3]*eager.Type{args[0].(*array).form.Type, types[0], types[1]}}
		r.compile(len(args), func(x []expr.Value) expr.Value { return x[0].Cast(dtype.Bool).Re.Where(x[1].Cast(t), x[2].Cast(t)) })
		if in.rules.wheres == nil {
			in.rules.wheres = map[[3]int]*rule{}
		}
		in.rules.wheres[key] = r
	}
	return r
}

// castAtOnce is a copy, perhaps of another dtype.
func (in *interpreter) castAtOnce(args shortArgs) *array {
	if items, ok := sequence(args[0]); ok && isNone(args[1]) && in.element == (dtype.DType{}) {
		return in.numbersAtOnce(items)
	}
	a := numericArray(args[0])
	if a == nil || isUnordered(a) && len(a.shape()) > 1 {
		return nil
	}
	return in.copyAtOnce(a, eager.TypeOf(in.dtype(args[1], a.dtype())))
}

// isShortVector reports whether an array is so few float64s in a buffer that a plain loop beats setting up a machine.
func isShortVector(a *array) bool {
	return a.isResident() && a.form.Type == eager.Float64 && len(a.shape()) == 1 && a.form.Size <= eager.MaxFormula
}

// dotShort returns the product of two such vectors of one length.
func (in *interpreter) dotShort(a, b *array) float64 {
	x, y := a.inPlace(), b.inPlace()
	return in.engine.Dot(&x, &y, &in.ahead)
}

var multiplyFunction = sync.OnceValue(func() *expr.Function { return expr.Named("multiply") })

// dotAtOnce is the product of vectors and matrices. One that runs along rows is a sum of products.
func (in *interpreter) dotAtOnce(args shortArgs) *array {
	a, _ := args[0].(*array)
	b, _ := args[1].(*array)
	if in.engine == nil || a == nil || b == nil || len(a.shape()) == 0 || len(b.shape()) == 0 || max(len(a.shape()), len(b.shape())) > 2 {
		return nil
	}
	in.replays.unplanned++
	if isShortVector(a) && isShortVector(b) && a.form.Size == b.form.Size {
		return in.scalar(eager.Float64, math.Float64bits(in.dotShort(a, b)))
	}
	axis := len(a.shape()) - 1
	r := in.ruleOf(multiplyFunction(), args[:2])
	if r == nil || r.works.Part != expr.F64 && r.works.Part != expr.F32 || a.shape()[axis] != b.shape()[0] || !in.isNear(a) || !in.isNear(b) {
		return nil
	}
	if a.form.Size == 0 && axis == 0 && len(b.shape()) == 1 && r.works.IsWord() {
		return newScalar(r.works, 0)
	}
	if a.form.Size == 0 || b.form.Size == 0 || max(a.form.Size, b.form.Size) > in.large {
		return nil
	}
	if product := in.productAtOnce(a, b, r.works); product != nil || len(a.shape())+len(b.shape()) == 4 {
		return product
	}
	if len(b.shape()) == 2 {
		a = in.plainView(a, tuple{slice{none{}, none{}, none{}}, none{}})
	}
	products := in.applyKernel(r.kernel, r.types[:], a, b)
	if products == nil {
		return nil
	}
	result := in.sumAtOnce(shortArgs{products, axis, none{}})
	in.consume(products)
	return result
}

// productAtOnce multiplies two matrices of a type, or a matrix and a vector unless the sums run along long rows.
func (in *interpreter) productAtOnce(a, b *array, t *eager.Type) *array {
	const longRow = 16
	depth := b.shape()[0]
	rows, columns := a.form.Size/depth, b.form.Size/depth
	shape := slices.Concat(a.shape()[:len(a.shape())-1], b.shape()[1:])
	if len(shape) == 0 || a.form.Type != t || b.form.Type != t || rows*columns > in.small || !eager.Multiplies(t, rows, depth, columns) {
		return nil
	}
	alongRows := len(a.shape()) == 2 && a.form.Strides[1] == t.Size || len(b.shape()) == 2 && b.form.Strides[0] == t.Size
	if len(shape) == 1 && alongRows && depth > longRow || in.discrete && a.form.Size*columns > 1<<20 {
		return nil
	}
	x, okA := in.stored(a)
	y, okB := in.stored(b)
	if !okA || !okB || !in.roomFor(rows*columns*t.Size) {
		return nil
	}
	result := eager.Array{Form: in.denseForm(t, shape), Buffer: in.engine.NewBuffer(rows * columns * t.Size)}
	to := result
	if len(shape) == 1 {
		to.Form = in.denseForm(t, layout.Shape{rows, columns})
	}
	if len(x.Shape) == 1 {
		x.Form = new(eager.MakeForm(t, layout.Shape{1, depth}, []int{0, x.Strides[0]}))
	}
	if len(y.Shape) == 1 {
		y.Form = new(eager.MakeForm(t, layout.Shape{depth, 1}, []int{y.Strides[0], 0}))
	}
	in.engine.Multiply(&to, &x, &y)
	return in.inBuffer(result)
}

func (in *interpreter) outerAtOnce(args shortArgs) *array {
	a, b := numericArray(args[0]), numericArray(args[1])
	if a == nil || b == nil || len(a.shape()) > 1 || len(b.shape()) > 1 {
		return nil
	}
	return in.operateAtOnce(opMultiply, in.plainView(a, tuple{slice{none{}, none{}, none{}}, none{}}), b)
}

var sqrtFunction = sync.OnceValue(func() *expr.Function { return expr.Named("sqrt") })

// normAtOnce is the Euclidean norm of float64s.
func (in *interpreter) normAtOnce(args shortArgs) *array {
	a := numericArray(args[0])
	if a == nil || a.form.Type != eager.Float64 || isTuple(args[1]) {
		return nil
	}
	if isShortVector(a) && isNone(args[1]) && args[2] != true {
		in.replays.unplanned++
		return in.scalar(eager.Float64, math.Float64bits(math.Sqrt(in.dotShort(a, a))))
	}
	squares := in.operateAtOnce(opMultiply, a, a)
	if squares == nil {
		return nil
	}
	total := in.sumAtOnce(shortArgs{squares, args[1], args[2]})
	in.consume(squares)
	if total == nil {
		return nil
	}
	return in.applyAtOnce(sqrtFunction(), total)
}
