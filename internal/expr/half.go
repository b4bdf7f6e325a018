package expr

import "math"

// Conversions of float16, on bit patterns. Like NumPy's they round once, to
// even, and carry a NaN's payload over without quieting it, which the
// processor's own instructions would.

const (
	halfSign     = 0x8000
	halfInfinity = 0x7c00
	halfFraction = 0x03ff
)

func halfToSingle(h uint16) uint32 {
	sign, magnitude := uint32(h&halfSign)<<16, uint32(h&^halfSign)
	switch {
	case magnitude >= halfInfinity:
		return sign | 0xff<<23 | magnitude&halfFraction<<13
	case magnitude > halfFraction:
		return sign | (magnitude<<13 + (127-15)<<23)
	}
	return sign | math.Float32bits(float32(magnitude)*0x1p-24)
}

func halfToDouble(h uint16) uint64 { return singleToDouble(halfToSingle(h)) }

func singleToHalf(s uint32) uint16 { return doubleToHalf(singleToDouble(s)) }

func singleToDouble(s uint32) uint64 {
	if s&^(1<<31) > 0xff<<23 {
		return uint64(s>>31)<<63 | 0x7ff<<52 | uint64(s&(1<<23-1))<<29
	}
	return math.Float64bits(float64(math.Float32frombits(s)))
}

func doubleToHalf(d uint64) uint16 {
	const dropped = 52 - 10
	sign, magnitude := uint16(d>>48)&halfSign, d&^(1<<63)
	switch {
	case magnitude > 0x7ff<<52:
		return sign | halfInfinity | max(uint16(magnitude>>dropped)&halfFraction, 1)
	case magnitude >= (1023+16)<<52:
		return sign | halfInfinity
	case magnitude < (1023-14)<<52:
		return sign | uint16(math.RoundToEven(math.Float64frombits(magnitude)*0x1p24))
	}
	// A carry out of the fraction raises the exponent, up to infinity.
	magnitude += 1<<(dropped-1) - 1 + magnitude>>dropped&1
	return sign | uint16(magnitude>>dropped-(1023-15)<<10)
}
