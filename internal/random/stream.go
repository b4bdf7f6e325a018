// Package random gives the numbers that NumPy and Python give for a seed: their bit generators, and their
// ways from bits to each distribution. The order of every operation matters, and conversions to
// float64 keep the compiler from fusing a product with a sum.
package random

// Stream is a bit generator with what NumPy keeps beside one.
type Stream struct {
	// Legacy chooses the algorithms of NumPy's RandomState over those of its Generator.
	Legacy bool
	// Unseeded is set if it started from the system's entropy, so that nobody expects particular numbers.
	Unseeded bool

	pcg     pcg64
	twister *twister // used instead, if it is set

	// What is left over: half of a 64-bit word, the second of a pair of normal numbers, and
	// some bits of a 32-bit word. Those last are dropped at the end of each call.
	half      uint32
	hasHalf   bool
	gauss     float64
	hasGauss  bool
	spare     uint32
	spareBits int
}

// Clone returns a Stream that gives the same numbers, and shares nothing.
func (s *Stream) Clone() *Stream {
	clone := *s
	if s.twister != nil {
		clone.twister = new(*s.twister)
	}
	return &clone
}

// EndCall is called after each of NumPy's calls.
func (s *Stream) EndCall() { s.spare, s.spareBits = 0, 0 }

// Uint64 returns 64 random bits.
func (s *Stream) Uint64() uint64 {
	if t := s.twister; t != nil {
		return uint64(t.next())<<32 | uint64(t.next())
	}
	s.pcg = s.pcg.next()
	return s.pcg.output()
}

// Uint32 returns 32 random bits.
func (s *Stream) Uint32() uint32 {
	if s.twister != nil {
		return s.twister.next()
	}
	s.hasHalf = !s.hasHalf
	if !s.hasHalf {
		return s.half
	}
	s.pcg = s.pcg.next()
	word := s.pcg.output()
	s.half = uint32(word >> 32)
	return uint32(word)
}

// bits returns 1, 8 or 16 random bits.
func (s *Stream) bits(count int) uint32 {
	if s.spareBits == 0 {
		s.spare, s.spareBits = s.Uint32(), 32
	}
	taken := s.spare & (1<<count - 1)
	s.spare, s.spareBits = s.spare>>count, s.spareBits-count
	return taken
}

// Float64 returns a number that is uniform in [0, 1).
func (s *Stream) Float64() float64 {
	if t := s.twister; t != nil {
		return joinWords(t.next(), t.next())
	}
	s.pcg = s.pcg.next()
	return fraction(s.pcg.output())
}

// Float32 is Float64 with 24 bits.
func (s *Stream) Float32() float32 { return float32(int32(s.Uint32()>>8)) * 0x1p-24 }

func fraction(word uint64) float64 { return float64(int64(word>>11)) * 0x1p-53 }

func joinWords(high, low uint32) float64 {
	return float64(int64(high>>5)<<26|int64(low>>6)) * 0x1p-53
}

func (s *Stream) fillUniform(out []float64) {
	if s.twister != nil {
		s.twister.fillUniform(out)
		return
	}
	g := s.pcg
	for i := range out {
		g = g.next()
		out[i] = fraction(g.output())
	}
	s.pcg = g
}

func (s *Stream) skipUniform(count int) {
	if s.twister != nil {
		s.twister.skip(2 * count)
	} else {
		s.pcg = s.pcg.advanced(count)
	}
}

// skipWords passes over the results of Uint32.
func (s *Stream) skipWords(count int) {
	if s.twister != nil {
		s.twister.skip(count)
		return
	}
	pairs := max(count-1, 0) / 2 // the last word is drawn, as half of it may be left over
	s.pcg = s.pcg.advanced(pairs)
	for range count - 2*pairs {
		s.Uint32()
	}
}
