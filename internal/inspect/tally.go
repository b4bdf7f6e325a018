package inspect

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"unsafe"

	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/dtype"
)

// totals are the counts and the extremes of some values.
type totals struct {
	finite, nan, inf int
	// The rest is of the finite values.
	low, high extreme
	histogram histogram
}

// summary is the record of one block. Its sums are of the finite values, counted in bins from the origin.
type summary struct {
	totals
	sum, squares float64
}

// tally is what is known of some blocks. Tallies merge exactly, so the order in which blocks arrive changes nothing.
type tally struct {
	totals
	sum, squares big.Float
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

// summariser returns the summary of a block.
type summariser func(raw []byte) summary

// blockLength returns the most elements in a block. Those of a type that has to be decoded must fit one chunk.
func blockLength(t dtype.DType) int {
	if t.Kind == dtype.KindFloat && t.Size == 4 || t.Size == 1 && !isFloat(t) {
		return blockBytes / t.Size
	}
	return min(blockBytes/max(t.Size, 1), chunk)
}

// newSummariser returns the summariser for a native type, or nil if it has no numeric value.
func newSummariser(t dtype.DType) summariser {
	decode := newDecoder(t)
	switch {
	case decode == nil:
		return nil
	case t == dtype.Float32:
		return func(raw []byte) summary { return ofFloats(as[float32](raw)) }
	case t == dtype.Float64:
		return func(raw []byte) summary { return ofFloats(as[float64](raw)) }
	case t == dtype.Int64:
		return func(raw []byte) summary { return ofWide(as[int64](raw)) }
	case t == dtype.Uint64:
		return func(raw []byte) summary { return ofWide(as[uint64](raw)) }
	case t.IsTime():
		return ofTimes
	case t.Size == 1 && !isFloat(t):
		return func(raw []byte) summary { return ofBytes(raw, valueOf(t)) }
	}
	ofValues := ofWhole
	if isFloat(t) || t.Kind == dtype.KindComplex {
		ofValues = ofFloats[float64]
	}
	return func(raw []byte) (s summary) {
		decode.values(raw, t.Size, func(values []float64, _ int) { s = ofValues(values) })
		return s
	}
}

func ofWhole(values []float64) summary {
	low, high, _ := bounds(values)
	return ofFinite(values, wholeExtreme(low), wholeExtreme(high), true)
}

func ofWide[T int64 | uint64](values []T) summary {
	if len(values) == 0 {
		return summary{}
	}
	low, high, _ := portableBounds(values)
	return ofFinite(values, extreme{float64(low), uint64(low)}, extreme{float64(high), uint64(high)}, true)
}

func ofTimes(raw []byte) summary {
	all := as[int64](raw)
	times := all
	if slices.Contains(all, dtype.NaT) {
		times = slices.DeleteFunc(slices.Clone(all), func(v int64) bool { return v == dtype.NaT })
	}
	s := ofWide(times)
	s.nan = len(all) - len(times)
	return s
}

func ofFloats[T float32 | float64](values []T) (s summary) {
	low, high, hasNaN := bounds(values)
	if !hasNaN && isFinite(low) && isFinite(high) {
		// Adding zero makes -0.0 plain, or which zero came first would show.
		return ofFinite(values, extreme{value: float64(low) + 0}, extreme{value: float64(high) + 0}, false)
	}
	buffer := floatBuffers.Get().(*[chunk]float64)
	defer floatBuffers.Put(buffer)
	finite, nan := as[T]((*[8 * chunk]byte)(unsafe.Pointer(buffer))[:])[:0], 0
	for _, v := range values {
		if isFinite(v) {
			finite = append(finite, v)
		} else if math.IsNaN(float64(v)) {
			nan++
		}
	}
	if len(finite) > 0 {
		s = ofFloats(finite)
	}
	s.nan, s.inf = nan, len(values)-len(finite)-nan
	return s
}

// ofBytes summarises whole numbers of one byte each.
func ofBytes(raw []byte, value func([]byte) float64) summary {
	type group struct {
		value float64
		count int
	}
	var groups []group
	for b, count := range cpu.ByteCounts(raw) {
		if count > 0 {
			groups = append(groups, group{value([]byte{byte(b)}), count})
		}
	}
	slices.SortFunc(groups, func(a, b group) int { return cmp.Compare(a.value, b.value) })
	low, high := wholeExtreme(groups[0].value), wholeExtreme(groups[len(groups)-1].value)
	return newSummary(len(raw), low, high, true, func(b binning, counts []int) (sum, squares float64) {
		for _, g := range groups {
			d, n := g.value*b.scale-b.origin, float64(g.count)
			sum, squares = sum+n*d, squares+n*d*d
			counts[int(math.Floor(g.value*b.scale)-b.first)] += g.count
		}
		return sum, squares
	})
}

func wholeExtreme(v float64) extreme { return extreme{v, uint64(int64(v))} }

// ofFinite summarises values whose extremes are known.
func ofFinite[T number](values []T, low, high extreme, whole bool) summary {
	return newSummary(len(values), low, high, whole, func(b binning, counts []int) (float64, float64) { return spread(values, b, counts) })
}

// newSummary summarises some finite values, given their extremes and a function that does for them what spread does.
func newSummary(count int, low, high extreme, whole bool, spread func(binning, []int) (sum, squares float64)) (s summary) {
	s.totals = totals{finite: count, low: low, high: high, histogram: newHistogram(low.value, high.value, whole)}
	h := &s.histogram
	s.sum, s.squares = spread(binning{h.scale(), s.origin(), float64(h.first)}, h.counts[:h.last-h.first+1])
	return s
}

// origin is a point among the values, in bins. Counted from there, they neither overflow when squared nor cancel afterwards.
func (s *summary) origin() float64 {
	return min(max(0, s.low.value), s.high.value) * s.histogram.scale()
}

// tally returns the summary with its sums counted from zero.
func (s *summary) tally() *tally {
	t := &tally{totals: s.totals}
	var k, sum, term big.Float
	k.SetFloat64(s.origin())
	sum.SetFloat64(s.sum)
	t.sum.SetPrec(exact).Add(term.SetPrec(exact).Mul(&k, big.NewFloat(float64(s.finite))), &sum) // nk + s
	t.squares.SetPrec(exact).Add(term.Mul(term.Add(&t.sum, &sum), &k), big.NewFloat(s.squares))  // (nk + 2s)k + q
	t.sum.SetMantExp(&t.sum, s.histogram.power)
	t.squares.SetMantExp(&t.squares, 2*s.histogram.power)
	return t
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
