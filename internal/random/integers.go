package random

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// UpTo returns an integer from zero to a limit, which is included, for a dtype of some bits; 1 stands for bool.
func (s *Stream) UpTo(limit uint64, width int) uint64 {
	switch {
	case limit == 0:
		return 0
	case width == 1:
		return uint64(s.bits(1))
	case width < 32:
		return uint64(s.narrowUpTo(uint32(limit), width))
	case s.Legacy || limit == 1<<32-1 || limit == 1<<64-1:
		return s.masked(limit)
	}
	// Lemire's method: the high half of a product, unless the low half shows that it would be favoured.
	count := limit + 1
	if limit < 1<<32 {
		for {
			product := uint64(s.Uint32()) * count
			if low := uint32(product); low >= uint32(count) || low >= -uint32(count)%uint32(count) {
				return product >> 32
			}
		}
	}
	for {
		high, low := bits.Mul64(s.Uint64(), count)
		if low >= count || low >= -count%count {
			return high
		}
	}
}

func (s *Stream) narrowUpTo(limit uint32, width int) uint32 {
	all, count := uint32(1)<<width, limit+1
	for s.Legacy {
		if n := s.bits(width) & (1<<bits.Len32(limit) - 1); n <= limit {
			return n
		}
	}
	for {
		product := s.bits(width) * count
		if low := product & (all - 1); low >= count || low >= all%count {
			return product >> width
		}
	}
}

// masked draws as many bits as a positive limit has, until they are not above it.
func (s *Stream) masked(limit uint64) uint64 {
	mask := ^uint64(0) >> bits.LeadingZeros64(limit)
	for {
		var n uint64
		if limit < 1<<32 {
			n = uint64(s.Uint32()) & mask
		} else {
			n = s.Uint64() & mask
		}
		if n <= limit {
			return n
		}
	}
}

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

// fillPacked makes narrow integers whose range is a power of two, and returns how many. No draw is rejected, so each word gives several.
func fillPacked[T unsigned](s *Stream, out []T, low, span T) int {
	width := bits.Len64(uint64(^T(0)))
	shift := uint(width - bits.Len64(uint64(span)))
	if s.Legacy {
		shift = 0
	}
	mask, data := uint32(span)*(math.MaxUint32/uint32(^T(0))), asBytes(out)
	for ; len(data) >= 4; data = data[4:] {
		binary.LittleEndian.PutUint32(data, s.Uint32()>>(shift%32)&mask)
	}
	made := out[:len(out)-len(data)*8/width]
	for i := 0; low != 0 && i < len(made); i++ {
		made[i] += low
	}
	return len(made)
}

// fillBounded is UpTo for many, with a limit that is positive, from draws of up to 32 bits. One that is rejected is just overwritten.
func fillBounded[T unsigned](s *Stream, out []T, low T, limit uint64, width int) {
	count, all := limit+1, uint64(1)<<width
	threshold, mask, shift := all%count, uint64(1)<<bits.Len64(limit)-1, uint(width)%64
	for i := 0; i < len(out); {
		var draw uint64
		if width == 32 {
			draw = uint64(s.Uint32())
		} else {
			draw = uint64(s.bits(width))
		}
		if s.Legacy {
			out[i] = low + T(draw&mask)
			i += int((draw&mask - count) >> 63)
		} else {
			out[i] = low + T(draw*count>>shift)
			i += int((threshold - 1 - draw*count&(all-1)) >> 63)
		}
	}
}
