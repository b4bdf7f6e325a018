package inspect

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"gpuarr/internal/dtype"
)

// tally is what is known of some values. Tallies merge exactly, so the order in which blocks arrive changes nothing.
type tally struct {
	finite, nan, inf int
	// The rest is of the finite values.
	low, high    extreme
	sum, squares big.Float
	histogram    histogram
}

// extreme is a value with, for an integer, the low bits that a float64 may have lost.
type extreme struct {
	value float64
	bits  uint64
}

func (e extreme) less(other extreme) bool {
	if e.value == other.value {
		return int64(e.bits-other.bits) < 0
	}
	return e.value < other.value
}

// exact is a precision that holds any sum of the squares of doubles.
const exact = 2*(1024+1074) + 128

func (t *tally) seen() int { return t.finite + t.nan + t.inf }

func (t *tally) merge(other *tally) {
	t.nan, t.inf = t.nan+other.nan, t.inf+other.inf
	switch {
	case other.finite == 0:
		return
	case t.finite == 0:
		t.low, t.high, t.histogram = other.low, other.high, other.histogram
	default:
		t.histogram.merge(&other.histogram)
	}
	if other.low.less(t.low) {
		t.low = other.low
	}
	if t.high.less(other.high) {
		t.high = other.high
	}
	t.finite += other.finite
	t.sum.SetPrec(exact).Add(&t.sum, &other.sum)
	t.squares.SetPrec(exact).Add(&t.squares, &other.squares)
}

// counter adds some elements to a tally.
type counter func(t *tally, raw []byte)

// newCounter returns the counter for a native type, or nil if it has no numeric value.
func newCounter(t dtype.DType) counter {
	decode := newDecoder(t)
	switch {
	case decode == nil:
		return nil
	case t == dtype.Float32:
		return func(to *tally, raw []byte) { countFloats(to, as[float32](raw)) }
	case t == dtype.Float64:
		return func(to *tally, raw []byte) { countFloats(to, as[float64](raw)) }
	case t == dtype.Int64:
		return func(to *tally, raw []byte) { countWide(to, as[int64](raw)) }
	case t == dtype.Uint64:
		return func(to *tally, raw []byte) { countWide(to, as[uint64](raw)) }
	case t.IsTime():
		return func(to *tally, raw []byte) {
			times := as[int64](raw)
			if slices.Contains(times, dtype.NaT) {
				times = slices.DeleteFunc(slices.Clone(times), func(v int64) bool { return v == dtype.NaT })
			}
			to.nan += len(raw)/t.Size - len(times)
			countWide(to, times)
		}
	case isFloat(t) || t.Kind == dtype.KindComplex:
		return func(to *tally, raw []byte) {
			decode.values(raw, t.Size, func(values []float64, _ int) { countFloats(to, values) })
		}
	case t.Size == 1:
		return func(to *tally, raw []byte) { countBytes(to, raw, valueOf(t)) }
	}
	return func(to *tally, raw []byte) {
		decode.values(raw, t.Size, func(values []float64, _ int) {
			low, high, _ := bounds(values)
			countFinite(to, values, wholeExtreme(low), wholeExtreme(high), true)
		})
	}
}

func countWide[T int64 | uint64](to *tally, values []T) {
	if len(values) > 0 {
		low, high, _ := portableBounds(values)
		countFinite(to, values, extreme{float64(low), uint64(low)}, extreme{float64(high), uint64(high)}, true)
	}
}

func countFloats[T float32 | float64](to *tally, values []T) {
	low, high, nan := bounds(values)
	if !nan && isFinite(float64(low)) && isFinite(float64(high)) {
		// Adding zero makes -0.0 plain, or which zero came first would show.
		countFinite(to, values, extreme{value: float64(low) + 0}, extreme{value: float64(high) + 0}, false)
		return
	}
	buffer := floatBuffers.Get().(*[chunk]float64)
	defer floatBuffers.Put(buffer)
	for part := range slices.Chunk(values, chunk) {
		finite := buffer[:0]
		for _, v := range part {
			switch x := float64(v); {
			case isFinite(x):
				finite = append(finite, x)
			case math.IsNaN(x):
				to.nan++
			default:
				to.inf++
			}
		}
		if len(finite) > 0 {
			countFloats(to, finite)
		}
	}
}

// countBytes adds whole numbers of one byte each.
func countBytes(to *tally, raw []byte, value func([]byte) float64) {
	type group struct {
		value float64
		count int
	}
	var groups []group
	for b, count := range byteCounts(raw) {
		if count > 0 {
			groups = append(groups, group{value([]byte{byte(b)}), count})
		}
	}
	slices.SortFunc(groups, func(a, b group) int { return cmp.Compare(a.value, b.value) })
	low, high := wholeExtreme(groups[0].value), wholeExtreme(groups[len(groups)-1].value)
	addBlock(to, len(raw), low, high, true, func(b binning, counts []int) (sum, squares float64) {
		for _, g := range groups {
			d, n := g.value*b.scale-b.origin, float64(g.count)
			sum, squares = sum+n*d, squares+n*d*d
			counts[int(math.Floor(g.value*b.scale)-b.first)] += g.count
		}
		return sum, squares
	})
}

func wholeExtreme(v float64) extreme { return extreme{v, uint64(int64(v))} }

// countFinite adds values whose extremes are known.
func countFinite[T number](to *tally, values []T, low, high extreme, whole bool) {
	addBlock(to, len(values), low, high, whole, func(b binning, counts []int) (float64, float64) { return spread(values, b, counts) })
}

// addBlock adds some finite values, given their extremes and a function that does for them what spread does.
func addBlock(to *tally, count int, low, high extreme, whole bool, spread func(binning, []int) (sum, squares float64)) {
	block := tally{finite: count, low: low, high: high, histogram: newHistogram(low.value, high.value, whole)}
	h := &block.histogram
	// Counted in bins from a point among them, the values neither overflow when squared nor cancel afterwards.
	origin := min(max(0, low.value), high.value) * h.scale()
	sum, squares := spread(binning{h.scale(), origin, float64(h.first)}, h.counts[:h.last-h.first+1])

	var k, s, term big.Float
	k.SetFloat64(origin)
	s.SetFloat64(sum)
	block.sum.SetPrec(exact).Add(term.SetPrec(exact).Mul(&k, big.NewFloat(float64(count))), &s)     // nk + s
	block.squares.SetPrec(exact).Add(term.Mul(term.Add(&block.sum, &s), &k), big.NewFloat(squares)) // (nk + 2s)k + q
	block.sum.SetMantExp(&block.sum, h.power)
	block.squares.SetMantExp(&block.squares, 2*h.power)
	to.merge(&block)
}

// moments returns the mean and the standard deviation, of which there must be some.
func (t *tally) moments() (mean, std float64) {
	n := new(big.Float).SetInt64(int64(t.finite))
	mean, _ = new(big.Float).SetPrec(64).Quo(&t.sum, n).Float64()
	var excess, square big.Float
	excess.SetPrec(2*exact).Sub(excess.Mul(&t.squares, n), square.SetPrec(2*exact).Mul(&t.sum, &t.sum))
	if excess.Sign() > 0 {
		root := new(big.Float).SetPrec(64).Sqrt(excess.SetPrec(64))
		std, _ = root.Quo(root, n).Float64()
	}
	return min(max(mean, t.low.value), t.high.value), std
}
