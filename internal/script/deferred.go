package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// An elementwise function of arrays that are near gives a deferred memory. The next function takes that into its own
// expression, and an assignment computes the expression straight into its target. What nothing has consumed is
// settled, which gives it a buffer, before anything could change its operands or keep it for later.

// settle settles all memories that are deferred.
func (in *interpreter) settle() {
	for len(in.deferred) > 0 {
		in.settleMemory(in.deferred[len(in.deferred)-1])
	}
}

// settleMemory computes a memory if it is deferred. A large one becomes lazy instead, and so does one for which there is no room.
func (in *interpreter) settleMemory(m *memory) {
	if m.expr == nil {
		return
	}
	in.forget(m)
	value := eager.Array{Form: m.form, Expr: m.expr}
	if m.form.Size > in.small || !in.roomFor(m.form.Bytes()) {
		m.set(value.Lazy(in.lend))
		return
	}
	in.adopt(m, in.engine.Copy(&value).Buffer)
	in.worked(&value, m.form.Size)
}

// settleValue settles a value if it is an array.
func (in *interpreter) settleValue(v Value) {
	if a, ok := v.(*array); ok {
		in.settleMemory(a.memory)
	}
}

// consume notes that a value has gone into an expression or a target, so that it need not be settled.
func (in *interpreter) consume(v Value) {
	if a, ok := v.(*array); ok && a.memory.expr != nil {
		in.forget(a.memory)
	}
}

func (in *interpreter) forget(m *memory) {
	for i, other := range slices.Backward(in.deferred) {
		if other == m {
			in.deferred = slices.Delete(in.deferred, i, i+1)
			return
		}
	}
}

// The kinds of operand are the codes of the numeric types, and these for Python's numbers.
const (
	weakInt = eager.Codes + iota
	weakFloat
	weakComplex
	kinds
)

// kindOf returns that of an operand, or zero if it is not a native numeric array or a number.
func kindOf(v Value) int {
	switch v := v.(type) {
	case *array:
		return v.form.Type.Code
	case float64:
		return weakFloat
	case int:
		return weakInt
	case bool:
		return eager.Bool.Code
	case complex128:
		return weakComplex
	}
	return 0
}

// rule is how a function works on operands of some kinds.
type rule struct {
	kernel *eager.Kernel // nil if it is not defined for them
	// works is the type that it computes in, and types those that the kernel takes.
	works *eager.Type
	types [3]*eager.Type
}

type ruleTable [kinds][kinds]*rule

// rules holds those that have been needed so far.
type rules struct {
	operators [operatorCount]*ruleTable
	functions map[*expr.Function]*ruleTable
	wheres    map[[3]int]*rule
	powers    map[powerKey]*eager.Kernel
	scalings  [eager.Codes]*eager.Kernel
}

// operandTypes returns the type of each operand, with nil for a Python number that takes another's, and the dtypes to promote.
func (in *interpreter) operandTypes(args []Value) (own [3]*eager.Type, promoted []dtype.DType) {
	samples := slices.Clone(args)
	for i, v := range args {
		if a, ok := v.(*array); ok {
			samples[i] = newScalar(a.form.Type, 0)
			if a.form.Type.IsComplex() {
				samples[i] = in.newArray(graph.Dense(nil, a.dtype(), layout.Shape{0}))
			}
		}
	}
	arrays, promoted := in.promotion(samples)
	for i, a := range arrays {
		if a != nil {
			own[i] = eager.TypeOf(a.DType())
		}
	}
	return own, promoted
}

// newRule returns the rule of a function for operands like some.
func (in *interpreter) newRule(f *expr.Function, args ...Value) *rule {
	types, promoted := in.operandTypes(args)
	t, err := f.WorksIn(promoted...)
	if err != nil {
		return &rule{}
	}
	r := &rule{works: eager.TypeOf(t), types: types}
	r.compile(len(args), func(x []expr.Value) expr.Value { return f.On(x...) })
	return r
}

func (r *rule) compile(arity int, f func([]expr.Value) expr.Value) {
	for i := range arity {
		if r.types[i] == nil {
			r.types[i] = r.works
		}
	}
	r.kernel = eager.NewKernel(f, r.types[:arity]...)
}

// ruleOf returns the rule of a function for one or two operands, or nil if it has none.
func (in *interpreter) ruleOf(f *expr.Function, args []Value) *rule {
	first, last := kindOf(args[0]), kindOf(args[len(args)-1])
	if first == 0 || last == 0 || len(args) > 2 || in.engine == nil {
		return nil
	}
	table := in.rules.functions[f]
	if table == nil {
		if in.rules.functions == nil {
			in.rules.functions = map[*expr.Function]*ruleTable{}
		}
		table = new(ruleTable)
		in.rules.functions[f] = table
	}
	if table[first][last] == nil {
		table[first][last] = in.newRule(f, args...)
	}
	if table[first][last].kernel == nil {
		return nil
	}
	return table[first][last]
}

// applyAtOnce is apply, if the operands are near and nothing is wrong with them. Otherwise it returns nil.
func (in *interpreter) applyAtOnce(f *expr.Function, args ...Value) *array {
	r := in.ruleOf(f, args)
	if r == nil {
		return nil
	}
	return in.applyKernel(r.kernel, r.types[:], args...)
}

// A longer expression gains nothing, and takes registers out of the cache.
const maxNodes = 32

// applyKernel returns what a kernel makes of up to three operands, if they are near and broadcast together, and else nil.
// Python's numbers among them are converted to the types given.
func (in *interpreter) applyKernel(k *eager.Kernel, types []*eager.Type, args ...Value) *array {
	form := in.jointForm(k.Output, args)
	if form == nil || form.Size > in.large {
		return nil
	}
	var operands [3]eager.Array
	unordered := false
	for i, v := range args {
		a, isArray := v.(*array)
		ok := false
		if isArray {
			// What is broadcast would be computed again for each of its repeats.
			if e := a.memory.expr; e != nil && (a.form.Size < form.Size || e.Nodes > maxNodes) {
				in.settleMemory(a.memory)
			}
			operands[i], ok = in.near(a)
			unordered = unordered || len(form.Shape) > 1 && isUnordered(a)
		} else {
			operands[i], ok = numberAs(v, types[i])
		}
		if !ok {
			return nil
		}
	}
	value := eager.Apply(k, form, operands[:len(args)]...)
	for _, v := range args {
		in.consume(v)
	}
	if len(form.Shape) == 0 {
		return in.computeScalar(&value)
	}
	result := in.deferring(value)
	result.memory.unordered = unordered
	return result
}

// deferring returns an array in a new memory for an expression of a dense form.
func (in *interpreter) deferring(value eager.Array) *array {
	a := in.blank(value.Form)
	a.memory.expr = value.Expr
	in.deferred = append(in.deferred, a.memory)
	return a
}

// inBuffer returns an array in a new memory that has a buffer already, for which room has been taken.
func (in *interpreter) inBuffer(value eager.Array) *array {
	a := in.blank(value.Form)
	in.adopt(a.memory, value.Buffer)
	return a
}

// computeScalar returns the scalar for an array with no axes.
func (in *interpreter) computeScalar(value *eager.Array) *array {
	if value.Type.IsWord() {
		return newScalar(value.Type, in.engine.Word(value))
	}
	a := in.inBuffer(in.engine.Copy(value))
	a.scalar = true
	return a
}

// jointForm returns the dense form of the shape that some operands broadcast to, or nil if they do not or one is not near.
func (in *interpreter) jointForm(t *eager.Type, args []Value) *eager.Form {
	widest := &t.Lone
	for _, v := range args {
		a, isArray := v.(*array)
		switch {
		case !isArray:
		case !in.isNear(a):
			in.noteBeside(args)
			return nil
		case len(widest.Shape) == 0:
			widest = a.form
		case len(a.form.Shape) > 0 && !slices.Equal(a.form.Shape, widest.Shape):
			shape, ok := jointShape(widest.Shape, a.form.Shape)
			if !ok {
				return nil
			}
			widest = in.denseForm(t, shape)
		}
	}
	if widest.Dense && widest.Type == t {
		return widest
	}
	return in.denseForm(t, widest.Shape)
}

func jointShape(a, b layout.Shape) (layout.Shape, bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	joint := slices.Clone(a)
	for i, n := range b {
		own := &joint[len(a)-len(b)+i]
		if *own == 1 {
			*own = n
		} else if n != 1 && n != *own {
			return nil, false
		}
	}
	return joint, joint.Check(dtype.Complex128.Size) == nil
}

// numberAs converts a Python number as number does. It reports false where that would fail.
func numberAs(v Value, t *eager.Type) (eager.Array, bool) {
	if bits, ok := wordOf(v, t); ok {
		return eager.Number(t, bits), true
	}
	var element []byte
	if z, ok := toComplex(v); ok && t == eager.Complex128 {
		element = make([]byte, t.Size)
		expr.Elements[complex128](element)[0] = z
	} else if attempt(func() { element, _ = graph.Uniform(number(v, t.DType)) }) != nil || element == nil {
		return eager.Array{}, false
	}
	return eager.Array{Form: &t.Lone, Buffer: &eager.Buffer{Data: element}}, true
}

// copyAtOnce is a.astype(t) in C order, for an array with axes that is near. Otherwise it returns nil.
func (in *interpreter) copyAtOnce(a *array, t *eager.Type) *array {
	if in.engine == nil || a.form.Type.Code == 0 || t.Code == 0 || len(a.shape()) == 0 || a.form.Size > in.small {
		return nil
	}
	var result *array
	if t != a.form.Type {
		result = in.applyKernel(eager.Cast(a.form.Type, t), nil, a)
	} else if source, ok := in.near(a); ok && in.roomFor(source.Bytes()) {
		in.consume(a)
		result = in.inBuffer(in.engine.Copy(&source))
	}
	if result != nil {
		result.memory.unordered = false
	}
	return result
}
