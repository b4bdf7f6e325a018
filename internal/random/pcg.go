package random

import "math/bits"

// pcg64 is O'Neill's PCG XSL RR 128/64: a linear congruential generator, whose state is scrambled on its way out.
type pcg64 struct{ state, increment uint128 }

type uint128 struct{ high, low uint64 }

func (a uint128) mulAdd(b, c uint128) uint128 {
	high, low := bits.Mul64(a.low, b.low)
	low, carry := bits.Add64(low, c.low, 0)
	high, _ = bits.Add64(high+a.high*b.low+a.low*b.high, c.high, carry)
	return uint128{high, low}
}

const multiplierHigh, multiplierLow = 0x2360ed051fc65da4, 0x4385df649fccf645

// NewPCG64 is np.random.Generator(np.random.PCG64(seed)).
func NewPCG64(seed SeedSequence) *Stream {
	w := seed.Words(8)
	join := func(w []uint32) uint128 {
		return uint128{uint64(w[1])<<32 | uint64(w[0]), uint64(w[3])<<32 | uint64(w[2])}
	}
	g := pcg64{increment: join(w[4:]).mulAdd(uint128{0, 2}, uint128{0, 1})}
	g.state = g.increment.mulAdd(uint128{0, 1}, join(w))
	return &Stream{pcg: g.next()}
}

// next is written out so that it is inlined.
func (g pcg64) next() pcg64 {
	high, low := bits.Mul64(g.state.low, multiplierLow)
	high += g.state.high*multiplierLow + g.state.low*multiplierHigh
	low, carry := bits.Add64(low, g.increment.low, 0)
	g.state = uint128{high + g.increment.high + carry, low}
	return g
}

func (g pcg64) output() uint64 {
	return bits.RotateLeft64(g.state.high^g.state.low, -int(g.state.high>>58))
}

// advanced jumps ahead, by repeatedly squaring the step.
func (g pcg64) advanced(steps int) pcg64 {
	multiplier, increment := uint128{multiplierHigh, multiplierLow}, g.increment
	for ; steps > 0; steps >>= 1 {
		if steps&1 != 0 {
			g.state = g.state.mulAdd(multiplier, increment)
		}
		multiplier, increment = multiplier.mulAdd(multiplier, uint128{}), increment.mulAdd(multiplier, increment)
	}
	return g
}

// distance returns the steps to a later state, which is near. The low bits of a state repeat with a period
// of a power of two, so each bit of the distance can be found from one bit of the state, from the lowest up.
func (g pcg64) distance(later pcg64) (steps int) {
	at, multiplier, increment := g.state.low, uint64(multiplierLow), g.increment.low
	for bit := uint64(1); at != later.state.low; bit <<= 1 {
		if (at^later.state.low)&bit != 0 {
			at, steps = at*multiplier+increment, steps+int(bit)
		}
		multiplier, increment = multiplier*multiplier, increment*multiplier+increment
	}
	return steps
}
