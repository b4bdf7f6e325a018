package jit

import "gpuarr/internal/expr"

// How each operation of package expr is made of vector operations.

// form says how much of an operation has vector code.
type form int

const (
	none    form = iota
	partial      // all but some rare arguments
	whole
)

func formOf(op expr.Op, from expr.Type) form {
	switch op {
	case expr.Shuffle, expr.GCD, expr.Erf, expr.Erfc, expr.Gamma, expr.LogGamma:
		return none
	case expr.Power:
		if !from.IsFloat() {
			return none
		}
	case expr.Sin, expr.Cos, expr.Tan, expr.Fmod:
		return partial
	case expr.FloorDivide, expr.Remainder:
		if from.Size() == 8 {
			return partial
		}
	}
	return whole
}

// isExact reports whether a partial operation has only one right result.
func isExact(op expr.Op) bool { return op != expr.Sin && op != expr.Cos && op != expr.Tan }

// value is a register of the program, in a vector. An element that is narrower than its lane lies in the low bytes.
type value struct {
	vector
	t     expr.Type
	state state
}

// state says what is in the rest of the lane.
type state int

const (
	dirty    state = iota // anything
	extended              // the sign of a signed integer, and else zeros
	masked                // all of it is a mask, which stands for a Bool
)

type lowering struct {
	*builder
	planner *planner
	values  map[int]value
}

// value returns a register. One that this loop does not compute is a constant or lies in an array.
func (l *lowering) value(register int) value {
	v, found := l.values[register]
	if found {
		return v
	}
	in := l.planner.code[register]
	l.need(in.Type.Size())
	switch v.t = in.Type; {
	case in.Op == expr.Literal && v.t == expr.Bool:
		v.vector, v.state = l.constant(-in.Bits), masked
	case in.Op == expr.Literal && v.t.IsSigned():
		v.vector, v.state = l.constant((in.Bits^signBit(v.t.Size()))-signBit(v.t.Size())), extended
	case in.Op == expr.Literal:
		v.vector, v.state = l.constant(in.Bits), extended
	case in.Op == expr.Parameter:
		v.vector = l.with(uint64(l.planner.parameter[register]), opParameter, l.width)
	default:
		v.vector = l.with(uint64(l.planner.array[register]), opLoad, v.t.Size())
		if !v.t.IsSigned() {
			v.state = extended
		}
	}
	return v
}

func (l *lowering) write(v value, array int) { l.with(uint64(array), opStore, v.t.Size(), l.low(v)) }

// low returns a vector that has a value in the low bytes of each lane.
func (l *lowering) low(v value) vector {
	if v.state == masked {
		return l.do(opAnd, v.vector, l.constant(1))
	}
	return v.vector
}

// extend returns an integer in whole lanes.
func (l *lowering) extend(v value) vector {
	size := v.t.Size()
	if v.state != dirty || size >= l.width {
		return l.low(v)
	}
	x := v.vector
	if l.nodes[x].op != opLoad || l.nodes[x].size != size {
		x = l.do(opAnd, x, l.constant(lowBits(size)))
	}
	if sign := l.constant(signBit(size)); v.t.IsSigned() {
		return l.do(opSubtract, l.do(opXor, x, sign), sign)
	}
	return x
}

func (l *lowering) mask(v value) vector {
	if v.state == masked {
		return v.vector
	}
	return l.negative(l.extend(v))
}

func boolean(mask vector) value { return value{mask, expr.Bool, masked} }

func (l *lowering) lower(in expr.Instruction) value {
	l.need(in.Type.Size())
	var args [3]value
	for i, arg := range in.Args[:in.Op.Arity()] {
		args[i] = l.value(arg)
	}
	switch x, y := args[0], args[1]; {
	case in.Op == expr.Reinterpret:
		return l.reinterpret(x, in.Type)
	case in.Op == expr.Cast:
		return l.cast(x, in.Type)
	case in.Op == expr.Select:
		return l.choose(l.mask(x), y, args[2])
	case x.t.IsFloat():
		return l.onFloats(in.Op, x, y)
	case in.Op.IsComparison():
		return boolean(l.compareIntegers(in.Op, x, y))
	default:
		return l.onIntegers(in.Op, x, y)
	}
}

func (l *lowering) reinterpret(x value, to expr.Type) value {
	if x.state == masked || x.state == extended && !x.t.IsSigned() && !to.IsSigned() {
		return value{l.low(x), to, extended}
	}
	return value{x.vector, to, dirty}
}

func (l *lowering) choose(mask vector, yes, no value) value {
	if yes.state == no.state {
		return value{l.do(opSelect, mask, yes.vector, no.vector), yes.t, yes.state}
	}
	return value{l.do(opSelect, mask, l.low(yes), l.low(no)), yes.t, dirty}
}

// less compares integers that fill their lanes.
func (l *lowering) less(x, y vector, signed bool) vector {
	if sign := l.constant(signBit(l.width)); !signed {
		x, y = l.do(opXor, x, sign), l.do(opXor, y, sign)
	}
	return l.do(opGreater, y, x)
}

func (l *lowering) compareIntegers(op expr.Op, x, y value) vector {
	a, b, signed := l.extend(x), l.extend(y), x.t.IsSigned() || x.t.Size() < l.width
	switch op {
	case expr.Equal:
		return l.do(opEqual, a, b)
	case expr.NotEqual:
		return l.not(l.do(opEqual, a, b))
	case expr.Less:
		return l.less(a, b, signed)
	}
	return l.not(l.less(b, a, signed))
}

func (l *lowering) onIntegers(op expr.Op, x, y value) value {
	t := x.t
	switch op {
	case expr.And, expr.Or, expr.Xor:
		bitwise := map[expr.Op]vectorOp{expr.And: opAnd, expr.Or: opOr, expr.Xor: opXor}[op]
		if t == expr.Bool {
			return boolean(l.do(bitwise, l.mask(x), l.mask(y)))
		}
		return value{l.do(bitwise, x.vector, y.vector), t, min(x.state, y.state)}
	case expr.Add:
		return value{l.do(opAdd, l.low(x), l.low(y)), t, dirty}
	case expr.Subtract:
		return value{l.do(opSubtract, l.low(x), l.low(y)), t, dirty}
	case expr.Multiply:
		return value{l.multiply(l.low(x), l.low(y), t.Size()), t, dirty}
	case expr.Minimum:
		return l.choose(l.compareIntegers(expr.Less, x, y), x, y)
	case expr.Maximum:
		return l.choose(l.compareIntegers(expr.Less, y, x), x, y)
	case expr.ShiftLeft:
		return value{l.shifted(opShiftLeft, opShiftLeftBy, l.low(x), y), t, dirty}
	case expr.ShiftRight:
		return value{l.shiftedRight(x, y), t, extended}
	}
	return l.divide(op, x, y)
}

func (l *lowering) multiply(x, y vector, size int) vector {
	if size < 8 {
		return l.sized(opMultiply, max(size, 2), x, y)
	}
	high := func(v vector) vector { return l.shift(opShiftRight, v, 32) }
	cross := l.do(opAdd, l.do(opMultiplyWide, high(x), y), l.do(opMultiplyWide, x, high(y)))
	return l.do(opAdd, l.do(opMultiplyWide, x, y), l.shift(opShiftLeft, cross, 32))
}

// shifted shifts in zeros, by a count that is a constant or not. One that is out of range leaves nothing.
func (l *lowering) shifted(byConstant, byVector vectorOp, x vector, count value) vector {
	n, bits := l.extend(count), uint64(8*count.t.Size())
	if known := l.nodes[n]; known.op == opConstant && known.bits < bits {
		return l.shift(byConstant, x, int(known.bits))
	}
	l.need(4)
	inRange := l.do(opEqual, l.do(opAndNot, n, l.constant(bits-1)), l.constant(0))
	return l.do(opAnd, l.do(byVector, x, n), inRange)
}

func (l *lowering) shiftedRight(x, count value) vector {
	v := l.extend(x)
	if !x.t.IsSigned() {
		return l.shifted(opShiftRight, opShiftRightBy, v, count)
	}
	if known := l.nodes[l.extend(count)]; known.op == opConstant && known.bits < uint64(8*x.t.Size()) && l.width < 8 {
		return l.shift(opShiftArithmetic, v, int(known.bits))
	}
	// The complement of a negative number has zeros to shift in.
	sign := l.less(v, l.constant(0), true)
	return l.do(opXor, l.shifted(opShiftRight, opShiftRightBy, l.do(opXor, v, sign), count), sign)
}

// divide works in floats with room to spare, where the floor of a rounded quotient is still the true one.
func (l *lowering) divide(op expr.Op, x, y value) value {
	f := l.floats(expr.F32)
	a, b := l.extend(x), l.extend(y)
	if x.t.Size() >= 4 {
		f = l.floats(expr.F64)
	}
	if x.t.Size() == 8 {
		offset := l.constant(0)
		if x.t.IsSigned() {
			offset = l.constant(1 << 49)
		}
		large := l.shift(opShiftRight, l.do(opOr, l.do(opAdd, a, offset), l.do(opAdd, b, offset)), 50)
		l.do(opStop, l.not(l.do(opEqual, large, l.constant(0))))
	}
	dividend, divisor := f.fromSmall(a), f.fromSmall(b)
	result := f.round(f.div(dividend, divisor), downwards)
	if op == expr.Remainder {
		result = f.sub(dividend, f.mul(result, divisor))
	}
	return value{l.do(opAndNot, f.toSmall(result), l.do(opEqual, b, l.constant(0))), x.t, dirty}
}

func (l *lowering) onFloats(op expr.Op, a, b value) value {
	f, x, y := l.floats(a.t), a.vector, b.vector
	switch op {
	case expr.Equal:
		return boolean(f.spread(f.equal(x, y)))
	case expr.NotEqual:
		return boolean(l.not(f.spread(f.equal(x, y))))
	case expr.Less:
		return boolean(f.spread(f.less(x, y)))
	case expr.LessEqual:
		return boolean(f.spread(f.atMost(x, y)))
	case expr.Power:
		if a.t == expr.F32 {
			return value{l.do(opNarrow, l.floats(expr.F64).pow(l.do(opWiden, x), l.do(opWiden, y), false)), a.t, dirty}
		}
	}
	if op.Arity() == 1 {
		return value{f.unary(op)(x), a.t, dirty}
	}
	return value{f.binary(op)(x, y), a.t, dirty}
}
