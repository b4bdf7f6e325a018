package random

import "encoding/binary"

// twister is Matsumoto and Nishimura's MT19937.
type twister struct {
	state [twisterWords]uint32
	used  int
}

const twisterWords, twisterShift = 624, 397

func seededTwister(seed uint32) *twister {
	t := &twister{used: twisterWords}
	for i := range t.state {
		t.state[i] = seed
		seed = 1812433253*(seed^seed>>30) + uint32(i+1)
	}
	return t
}

// NewLegacy is np.random.RandomState(seed) for an integer.
func NewLegacy(seed uint32) *Stream { return &Stream{Legacy: true, twister: seededTwister(seed)} }

// NewLegacyFromKey is the same for an array, which is also how Python's random takes an integer.
func NewLegacyFromKey(key []uint32) *Stream {
	s := NewLegacy(19650218)
	state, i := &s.twister.state, 1
	stir := func(multiplier, term uint32) {
		state[i] = state[i] ^ (state[i-1]^state[i-1]>>30)*multiplier + term
		if i++; i == twisterWords {
			state[0], i = state[twisterWords-1], 1
		}
	}
	for k := range max(twisterWords, len(key)) {
		stir(1664525, key[k%len(key)]+uint32(k%len(key)))
	}
	for range twisterWords - 1 {
		stir(1566083941, -uint32(i))
	}
	state[0] = 1 << 31
	return s
}

// NewMT19937 is np.random.Generator(np.random.MT19937(seed)).
func NewMT19937(seed SeedSequence) *Stream {
	t := &twister{state: [twisterWords]uint32(seed.Words(twisterWords)), used: twisterWords - 1}
	t.state[0] = 1 << 31
	return &Stream{twister: t}
}

// twist makes the next state.
func (t *twister) twist() {
	const matrix, ahead = 0x9908b0df, twisterWords - twisterShift
	s := &t.state
	one := func(i int) {
		y := s[i]&(1<<31) | s[(i+1)%twisterWords]&(1<<31-1)
		s[i] = s[(i+twisterShift)%twisterWords] ^ y>>1 ^ y&1*matrix
	}
	twistPairs(s[:ahead], s[twisterShift:])
	one(ahead - 1)
	twistPairs(s[ahead:], s[:twisterShift])
	one(twisterWords - 1)
	t.used = 0
}

// twistPairs renews all but the last of an odd number of words, two at a time, from those at some distance.
func twistPairs(words, distant []uint32) {
	const matrix, tops, bottoms = 0x9908b0df, 0x8000000080000000, 0x0000000100000001
	own, far := asBytes(words), asBytes(distant)
	for len(own) >= 12 && len(far) >= 8 {
		y := binary.LittleEndian.Uint64(own)&tops | binary.LittleEndian.Uint64(own[4:])&^tops
		binary.LittleEndian.PutUint64(own, binary.LittleEndian.Uint64(far)^y>>1&^tops^y&bottoms*matrix)
		own, far = own[8:], far[8:]
	}
}

func (t *twister) next() uint32 {
	if t.used == twisterWords {
		t.twist()
	}
	t.used++
	return uint32(temper(uint64(t.state[t.used-1])))
}

// temper scrambles two words at once.
func temper(y uint64) uint64 {
	y ^= y >> 11 & 0x001fffff001fffff
	y ^= y << 7 & 0x9d2c56809d2c5680
	y ^= y << 15 & 0xefc60000efc60000
	return y ^ y>>18&0x00003fff00003fff
}

func (t *twister) fillUniform(out []float64) {
	for len(out) > 0 {
		words := t.state[t.used:]
		count := min(len(out), len(words)/2)
		for i := range count {
			pair := temper(uint64(words[2*i]) | uint64(words[2*i+1])<<32)
			out[i] = joinWords(uint32(pair), uint32(pair>>32))
		}
		t.used, out = t.used+2*count, out[count:]
		if len(out) > 0 {
			out[0], out = joinWords(t.next(), t.next()), out[1:]
		}
	}
}

func (t *twister) skip(words int) {
	for words += t.used; words > twisterWords; words -= twisterWords {
		t.twist()
	}
	t.used = words
}
