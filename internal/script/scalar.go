package script

import (
	"math"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
)

// Arithmetic on NumPy's scalars. The usual cases are done here in Go, with the results of expr's loops; a kernel does the rest.

// truths are np.False_ and np.True_.
var truths = [2]*array{newScalar(eager.Bool, 0), newScalar(eager.Bool, 1)}

func truthScalar(b bool) *array {
	if b {
		return truths[1]
	}
	return truths[0]
}

// scalarsAtOnce is how many scalars are allocated together.
const scalarsAtOnce = 8

// scalar is newScalar, for where they are made by the million.
func (b *boxes) scalar(t *eager.Type, bits uint64) *array {
	if b.scalarsLeft == 0 {
		b.scalars, b.scalarsLeft = new([scalarsAtOnce]array), scalarsAtOnce
	}
	b.scalarsLeft--
	a := &b.scalars[b.scalarsLeft%scalarsAtOnce]
	a.memory, a.form, a.offset, a.scalar = immediate, &t.Lone, int(bits), true
	return a
}

// loadScalar returns the element at an offset, of a type that fits in a word.
func (in *interpreter) loadScalar(t *eager.Type, data []byte, offset int) *array {
	bits := eager.Load(data, offset, t.Size)
	if t == eager.Bool {
		bits = min(bits, 1)
	}
	return in.scalar(t, bits)
}

// elementOf is loadScalar for any numeric type.
func (in *interpreter) elementOf(a eager.Array, offset int) *array {
	if a.Type.IsWord() {
		return in.loadScalar(a.Type, a.Buffer.Data, offset)
	}
	element := in.arrayOf(&a.Type.Lone, a.Buffer.Data[offset:][:a.Type.Size])
	element.scalar = true
	return element
}

// operateAtOnce is arrayBinary, if the operands are near and nothing is wrong with them. Otherwise it returns nil.
func (in *interpreter) operateAtOnce(op operator, left, right Value) *array {
	first, second := kindOf(left), kindOf(right)
	_, leftIsArray := left.(*array)
	_, rightIsArray := right.(*array)
	hasArray := leftIsArray || rightIsArray
	if op >= operatorCount || first == 0 || second == 0 || !hasArray || in.engine == nil || first == weakComplex && isScalar(right) {
		return nil
	}
	r := in.operatorRule(op, left, right)
	if r.kernel == nil {
		return nil
	}
	if x, ok := wordOf(left, r.works); ok {
		y, ok := wordOf(right, r.works)
		// A comparison of a uint64 and a signed integer is exact, though they promote to a float.
		if ok && (op < opLess || r.works != eager.Float64 || first != eager.Uint64.Code && second != eager.Uint64.Code) {
			if result := in.scalarOperation(op, r.works, x, y); result != nil {
				return result
			}
		}
	}
	if op == opPower {
		return nil // powerOperator knows its short cuts
	}
	if r.works == eager.Float64 && op < opLess {
		if result := in.operateOnFew(op, left, right); result != nil {
			return result
		}
	}
	if r.works == eager.Complex128 {
		if result := in.operateOnComplex(op, left, right); result != nil {
			return result
		}
	}
	return in.applyKernel(r.kernel, r.types[:], left, right)
}

// operatorRule returns the rule of an operator for two operands that have kinds.
func (in *interpreter) operatorRule(op operator, left, right Value) *rule {
	if in.rules.operators[op] == nil {
		in.rules.operators[op] = new(ruleTable)
	}
	r := &in.rules.operators[op][kindOf(left)][kindOf(right)]
	if *r == nil {
		*r = in.newRule(expr.Operator(operatorSymbols[op], 2), left, right)
	}
	return *r
}

// scalarOperation applies an operator to two elements of a type. It returns nil for a case that it leaves to a kernel.
func (in *interpreter) scalarOperation(op operator, t *eager.Type, x, y uint64) *array {
	switch t.Part {
	case expr.F64:
		a, b := math.Float64frombits(x), math.Float64frombits(y)
		if op >= opLess {
			return truthScalar(compareNumbers(op, a, b))
		}
		if result, ok := floatOperation(op, a, b); ok {
			return in.scalar(t, math.Float64bits(result))
		}
	case expr.F32:
		a, b := math.Float32frombits(uint32(x)), math.Float32frombits(uint32(y))
		if op >= opLess {
			return truthScalar(compareNumbers(op, a, b))
		}
		if result, ok := floatOperation(op, a, b); ok {
			return in.scalar(t, uint64(math.Float32bits(result)))
		}
	case expr.F16:
	case expr.Bool:
		if op >= opLess || op == opAnd || op == opOr || op == opXor {
			return integerOperation(in, op, t, x, y)
		}
	case expr.I8, expr.I16, expr.I32, expr.I64:
		return integerOperation(in, op, t, signExtended(x, t), signExtended(y, t))
	default:
		return integerOperation(in, op, t, x, y)
	}
	return nil
}

func floatOperation[T float32 | float64](op operator, x, y T) (T, bool) {
	switch op {
	case opAdd:
		return x + y, true
	case opSubtract:
		return x - y, true
	case opMultiply:
		return x * y, true
	case opDivide:
		return x / y, true
	case opPower:
		if y == 3 { // as pow multiplies it out
			return x * (x * x), true
		}
		return x * x, y == 2
	}
	return 0, false
}

func integerOperation[T int64 | uint64](in *interpreter, op operator, t *eager.Type, x, y T) *array {
	var result T
	switch op {
	case opAdd:
		result = x + y
	case opSubtract:
		result = x - y
	case opMultiply:
		result = x * y
	case opAnd:
		result = x & y
	case opOr:
		result = x | y
	case opXor:
		result = x ^ y
	case opShiftLeft:
		result = x << uint64(y)
	case opShiftRight:
		result = x >> uint64(y)
	case opFloorDivide, opModulo:
		if x < 0 || y <= 0 {
			return nil
		}
		result = x / y
		if op == opModulo {
			result = x % y
		}
	case opPower:
		return nil
	default:
		return truthScalar(compareNumbers(op, x, y))
	}
	return in.scalar(t, uint64(result)&lowBits(t))
}

func compareNumbers[T int64 | uint64 | float32 | float64](op operator, x, y T) bool {
	switch op {
	case opEqual:
		return x == y
	case opNotEqual:
		return x != y
	case opLess:
		return x < y
	case opLessOrEqual:
		return x <= y
	case opGreater:
		return x > y
	}
	return x >= y
}

func lowBits(t *eager.Type) uint64 { return math.MaxUint64 >> (uint(64-8*t.Size) & 63) }

func signExtended(bits uint64, t *eager.Type) int64 {
	shift := uint(64-8*t.Size) & 63
	return int64(bits) << shift >> shift
}

// wordOf returns the bits of a Python number or an immediate as an element of a type. It reports
// false for any other value, for a number that is out of range, and for the rarer casts.
func wordOf(v Value, t *eager.Type) (uint64, bool) {
	switch v := v.(type) {
	case *array:
		if v.memory != immediate {
			return 0, false
		}
		if v.form.Type == t {
			return uint64(v.offset), true
		}
		if n, ok := v.integer(); ok {
			return integerWord(n, t, v.form.Type.Size < 8)
		}
		switch v.form.Type {
		case eager.Float32:
			return floatWord(float64(math.Float32frombits(uint32(v.offset))), t)
		case eager.Float64:
			return floatWord(math.Float64frombits(uint64(v.offset)), t)
		}
	case float64:
		return floatWord(v, t)
	case int:
		return integerWord(v, t, true)
	case bool:
		n, _ := toInt(v)
		return integerWord(n, t, true)
	}
	return 0, false
}

func floatWord(x float64, t *eager.Type) (uint64, bool) {
	if t == eager.Float32 {
		return uint64(math.Float32bits(float32(x))), x == x
	}
	return math.Float64bits(x), t == eager.Float64
}

// integerWord is wordOf for an integer. It becomes a float32 only if it may do so by way of a float64.
func integerWord(n int, t *eager.Type, viaFloat64 bool) (uint64, bool) {
	bits := uint64(n) & lowBits(t)
	switch {
	case t == eager.Float64 || t == eager.Float32 && viaFloat64:
		return floatWord(float64(n), t)
	case t.Code == 0:
	case t.Kind == dtype.KindInt:
		return bits, signExtended(bits, t) == int64(n)
	case t.Kind == dtype.KindUint:
		return bits, n >= 0 && bits == uint64(n)
	case t == eager.Bool:
		return min(uint64(n), 1), true
	}
	return 0, false
}

// integer returns the value of an immediate that is an integer or a boolean, if that fits in an int.
func (a *array) integer() (int, bool) {
	switch t := a.form.Type; {
	case a.memory != immediate:
	case t.Kind == dtype.KindInt:
		return int(signExtended(uint64(a.offset), t)), true
	case t.Kind == dtype.KindUint || t == eager.Bool:
		return a.offset, a.offset >= 0
	}
	return 0, false
}

// plainImmediate returns the Python number for an immediate.
func plainImmediate(a *array) Value {
	t, bits := a.form.Type, uint64(a.offset)
	switch {
	case t == eager.Float64:
		return math.Float64frombits(bits)
	case t == eager.Bool:
		return bits != 0
	case t.Kind == dtype.KindInt:
		return int(signExtended(bits, t))
	case t.Kind == dtype.KindUint:
		return fromUint(bits)
	case t == eager.Float32:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return t.Float([]byte{byte(bits), byte(bits >> 8)})
}
