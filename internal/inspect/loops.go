package inspect

import (
	"bytes"
	"math"
	"slices"
)

// These loops see every element. On amd64 those over floats have twins in assembly, which give the same results.

// portableBounds returns the least and the greatest of some values, of which there must be one. With nan set they mean nothing.
func portableBounds[T number](values []T) (low, high T, nan bool) {
	low, high = values[0], values[0]
	for _, v := range values {
		switch {
		case v >= low && v <= high:
		case v < low:
			low = v
		case v > high:
			high = v
		default:
			return low, high, true
		}
	}
	return low, high, false
}

// lanes is the number of sums that run side by side.
const lanes = 8

// sums holds the partial sums of some values and of their squares.
type sums struct{ values, squares [lanes]float64 }

// binning says where a value v is counted: in bin floor(v*scale) - first, and in the sums as v*scale - origin.
type binning struct{ scale, origin, first float64 }

// portableSpread adds each value to the sums in the lane of its position, and notes its bin.
func portableSpread[T number](values []T, b *binning, s *sums, bins []byte) {
	for i, v := range values {
		scaled := float64(float64(v) * b.scale)
		d := scaled - b.origin
		s.values[i%lanes] += d
		s.squares[i%lanes] += float64(d * d)
		bins[i] = byte(int(math.Floor(scaled) - b.first))
	}
}

// spread counts values into some bins, and returns their sum and the sum of their squares as b says.
func spread[T number](values []T, b binning, counts []int) (sum, squares float64) {
	var bins [4096]byte
	for part := range slices.Chunk(values, len(bins)) {
		var s sums
		done := fastSpread(part, &b, &s, bins[:])
		portableSpread(part[done:], &b, &s, bins[done:])
		for lane := range lanes {
			sum, squares = sum+s.values[lane], squares+s.squares[lane]
		}
		// A vectorised search for each of so few bins beats one increment for each value.
		rest := bins[fastCount(bins[:len(part)], counts):len(part)]
		for i := 0; i < len(counts) && len(rest) > 0; i++ {
			counts[i] += bytes.Count(rest, []byte{byte(i)})
		}
	}
	return sum, squares
}

// bounds is portableBounds for floats.
func bounds[T float32 | float64](values []T) (low, high T, nan bool) {
	// The fast loop leaves candidates for the slow one, among which any NaN survives.
	var candidates [4*lanes + 1]T
	done := fastBounds(values, (*[3 * lanes]T)(candidates[:]))
	if done == 0 {
		return portableBounds(values)
	}
	return portableBounds(append(candidates[:3*lanes], values[done:]...))
}
