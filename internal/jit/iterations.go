package jit

import "gpuarr/internal/expr"

// iteration is an operation of two integers that takes more steps for some than for others. All the elements of a run take a few
// steps at a time, until none is busy. Its state is unsigned integers as wide as its arguments, of which the first ends as the result.
type iteration struct {
	states int
	start  func(l *lowering, x, y value) []vector
	// advance leaves the result of an element that has finished as it is.
	advance func(l *lowering, state []vector, size int) (next []vector, isBusy vector)
}

var iterations = map[expr.Op]iteration{
	expr.Power: {3, startPower, advancePower},
	expr.GCD:   {2, startGCD, advanceGCD},
}

// stepsAtOnce spreads the cost of loading and storing the state.
const stepsAtOnce = 4

// The state of a power is the product so far, a square of the base, and the bits of the exponent that are left.
func startPower(l *lowering, base, exponent value) []vector {
	bits, isNegative := l.extend(exponent), l.constant(0)
	if exponent.t.IsSigned() {
		isNegative = l.isLess(bits, l.constant(0), true)
	}
	return []vector{l.do(opAndNot, l.constant(1), isNegative), l.low(base), l.do(opAndNot, bits, isNegative)}
}

func advancePower(l *lowering, state []vector, size int) (next []vector, isBusy vector) {
	product, square, bits := state[0], state[1], state[2]
	for step := range stepsAtOnce {
		product = l.do(opSelect, l.isZero(l.do(opAnd, bits, l.constant(1<<step))), product, l.multiply(product, square, size))
		square = l.multiply(square, square, size)
	}
	bits = l.shift(opShiftRight, bits, stepsAtOnce)
	return []vector{product, square, bits}, l.not(l.isZero(bits))
}

// The state of Stein's algorithm is two multiples of the result that have as many trailing zeros as it has.
func startGCD(l *lowering, x, y value) []vector {
	// One of Euclid's steps saves the many that a large number and a small one would take.
	isLess := l.isLess(l.extend(x), l.extend(y), false)
	least, greatest := l.do(opSelect, isLess, l.extend(x), l.extend(y)), l.do(opSelect, isLess, l.extend(y), l.extend(x))
	remainder := l.onIntegers(expr.Remainder, value{greatest, x.t, extended}, value{least, x.t, extended})
	a, b := least, l.do(opSelect, l.isZero(least), greatest, l.extend(remainder))
	twos := l.trailingZeros(l.do(opOr, a, b))
	return []vector{l.withTwos(l.do(opSelect, l.isZero(a), b, a), twos), l.withTwos(l.do(opSelect, l.isZero(b), a, b), twos)}
}

func advanceGCD(l *lowering, state []vector, size int) (next []vector, isBusy vector) {
	a, b := state[0], state[1]
	twos := l.trailingZeros(a)
	for range stepsAtOnce {
		isLess := l.isLess(a, b, size < l.width)
		least := l.do(opSelect, isLess, a, b)
		gap := l.do(opSubtract, l.do(opSelect, isLess, b, a), least)
		a, b = least, l.do(opSelect, l.isZero(gap), least, l.withTwos(gap, twos))
	}
	return []vector{a, b}, l.not(l.do(opEqual, a, b))
}

// trailingZeros returns their count plus a constant, modulo the bits in a lane. It reads the exponent of the lowest set bit as a float32.
func (b *builder) trailingZeros(x vector) vector {
	const fraction = 23
	b.need(4)
	lowest := b.do(opAnd, x, b.negative(x))
	floats := b.sized(opIntToFloat, 4, lowest)
	count := b.shift(opShiftRight, floats, fraction)
	if b.width < 8 {
		return count
	}
	isHigh := b.sized(opEqual, 4, lowest, b.constant(0))
	return b.do(opAdd, b.do(opAdd, count, b.shift(opShiftRight, floats, 32+fraction)), b.do(opAnd, isHigh, b.constant(32)))
}

// withTwos shifts a number right until it has only some trailingZeros.
func (b *builder) withTwos(x, twos vector) vector {
	return b.do(opShiftRightBy, x, b.do(opAnd, b.do(opSubtract, b.trailingZeros(x), twos), b.constant(uint64(8*b.width-1))))
}

// iterate adds the stage that computes an iteration into an array.
func (p *planner) iterate(in expr.Instruction, target int) {
	it, size := iterations[in.Op], in.Type.Size()
	arrays, busy := []int{target}, p.takeArray()
	for len(arrays) < it.states {
		arrays = append(arrays, p.takeArray())
	}
	advance := func(l *lowering, state []vector) {
		state, isBusy := it.advance(l, state, size)
		for i, v := range state {
			l.write(value{v, in.Type, dirty}, arrays[i])
		}
		l.write(boolean(isBusy), busy)
	}
	first := p.assemble(func(l *lowering) { advance(l, it.start(l, l.value(in.Args[0]), l.value(in.Args[1]))) })
	again := p.assemble(func(l *lowering) {
		var state []vector
		for _, array := range arrays {
			state = append(state, l.with(uint64(array), opLoad, size))
		}
		advance(l, state)
	})
	p.add(func(f *Frame, count int) {
		for first.run(f, count); f.find(busy, 1, 0, count) < count; {
			again.run(f, count)
		}
	})
	p.freeArrays = append(append(p.freeArrays, busy), arrays[1:]...)
}
