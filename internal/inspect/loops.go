package inspect

import "math"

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

// bins are kept for each lane too, as runs of like values would otherwise each wait for the count before.
type bins [32][lanes]uint32

// portableSpread counts values, each in the lane of its position.
func portableSpread[T number](values []T, b *binning, s *sums, counts *bins) {
	for i, v := range values {
		scaled := float64(float64(v) * b.scale)
		d := scaled - b.origin
		s.values[i%lanes] += d
		s.squares[i%lanes] += float64(d * d)
		counts[int(math.Floor(scaled)-b.first)%len(counts)][i%lanes]++
	}
}

// spread adds a block of values to their bins, and returns their sum and the sum of their squares as binning says.
func spread[T number](values []T, scale, origin, first float64, counts *[maxBins]int) (sum, squares float64) {
	var (
		b      = binning{scale, origin, first}
		s      sums
		inLane bins
	)
	portableSpread(values[fastSpread(values, &b, &s, &inLane):], &b, &s, &inLane)
	for lane := range lanes {
		sum, squares = sum+s.values[lane], squares+s.squares[lane]
		for i := range counts {
			counts[i] += int(inLane[i][lane])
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
