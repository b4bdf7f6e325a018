package jit

import "gpuarr/internal/expr"

// How each operation of package expr is made of vector operations.

// form says how much of an operation has vector code.
type form int

const (
	none     form = iota
	partial       // all but some rare arguments
	iterated      // see iteration
	whole
)

func formOf(in expr.Instruction) form {
	switch in.Op {
	case expr.Shuffle:
		return none
	case expr.Sin, expr.Cos, expr.Tan, expr.Fmod:
		return partial
	case expr.GCD, expr.Power:
		if !in.Type.IsFloat() {
			return iterated
		}
	}
	return whole
}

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
	code    []expr.Instruction
	values  map[int]value
	span    span // that its Loads read
}

// value returns a register. One that this loop does not compute is a constant or lies in an array.
func (l *lowering) value(register int) value {
	v, found := l.values[register]
	if found {
		return v
	}
	in := l.code[register]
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
		v.vector = l.intern(node{op: opLoad, size: v.t.Size(), bits: uint64(l.planner.array[register]), span: l.span})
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
	if x.t == to {
		return x
	}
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

func (l *lowering) compareIntegers(op expr.Op, x, y value) vector {
	a, b, signed := l.extend(x), l.extend(y), x.t.IsSigned() || x.t.Size() < l.width
	switch op {
	case expr.Equal:
		return l.do(opEqual, a, b)
	case expr.NotEqual:
		return l.not(l.do(opEqual, a, b))
	case expr.Less:
		return l.isLess(a, b, signed)
	}
	return l.not(l.isLess(b, a, signed))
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

// shifted shifts in zeros, by a count that is a constant or not. One that is out of range leaves nothing.
func (l *lowering) shifted(byConstant, byVector vectorOp, x vector, count value) vector {
	n, bits := l.extend(count), uint64(8*count.t.Size())
	if known := l.nodes[n]; known.op == opConstant && known.bits < bits {
		return l.shift(byConstant, x, int(known.bits))
	}
	l.need(4)
	inRange := l.isZero(l.do(opAndNot, n, l.constant(bits-1)))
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
	sign := l.isLess(v, l.constant(0), true)
	return l.do(opXor, l.shifted(opShiftRight, opShiftRightBy, l.do(opXor, v, sign), count), sign)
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
