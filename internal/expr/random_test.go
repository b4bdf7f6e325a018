package expr

import (
	"math"
	"slices"
	"testing"

	"gpuarr/internal/dtype"
)

// draw returns a function of the counter for the first so many counts.
func draw[T any](count int, f func(counter *Term) *Term) []T {
	counters := make([]byte, 8*count)
	for i := range count {
		Elements[int](counters)[i] = i
	}
	p, _ := Compile(Real(f(Input(0, dtype.Int64).Re)), []dtype.DType{dtype.Int64})
	return Elements[T](p.Evaluate(counters))
}

// A seed must give the same numbers in every release.
func TestStreamsNeverChange(t *testing.T) {
	// The published start of SplitMix64 from the state 0, which is what the seed 0 mixes to.
	if got := draw[uint64](3, func(i *Term) *Term { return randomBits(0, i) }); !slices.Equal(got, []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f}) {
		t.Errorf("the bits are %x", got)
	}
	if got := draw[float64](2, func(i *Term) *Term { return Normal(7, i) }); !slices.Equal(got, []float64{-0.6617153439481335, 0.3255529596207245}) {
		t.Errorf("the normals are %v", got)
	}
	if got := draw[int](10, func(i *Term) *Term { return Permuted(7, i, 10) }); !slices.Equal(got, []int{5, 8, 6, 4, 2, 0, 3, 1, 9, 7}) {
		t.Errorf("the permutation is %v", got)
	}
}

func TestNormalsAreBoxAndMullersAndFitTheDistribution(t *testing.T) {
	const count = 200_000
	normals, uniforms := draw[float64](count, func(i *Term) *Term { return Normal(3, i) }), draw[float64](2*count, func(i *Term) *Term { return Uniform(3, i, F64) })
	for i, got := range normals {
		if want := math.Sqrt(-2*math.Log(uniforms[2*i]+0x1p-53)) * math.Sin(math.Pi*(uniforms[2*i+1]-0.5)); math.Abs(got-want) > 1e-14 {
			t.Fatalf("number %d is %v, want %v", i, got, want)
		}
	}
	slices.Sort(normals)
	for i, x := range normals {
		// Kolmogorov's bound, which a true sample passes 999 times in 1000.
		if gap := math.Abs(math.Erfc(-x/math.Sqrt2)/2 - float64(i)/count); gap > 1.95/math.Sqrt(count) {
			t.Fatalf("the distribution is off by %v at %v", gap, x)
		}
	}
}

func TestPermutationsAreWholeAndUnbiased(t *testing.T) {
	for _, count := range []int{1, 2, 255, 256, 257, 70001} {
		got := slices.Sorted(slices.Values(draw[int](count, func(i *Term) *Term { return Permuted(1, i, count) })))
		if got[0] != 0 || got[count-1] != count-1 || len(slices.Compact(got)) != count {
			t.Errorf("that of %d is no permutation", count)
		}
	}
	const seeds, orders = 48_000, 24
	seen, chiSquared := map[[4]uint64]float64{}, 0.0
	for seed := range uint64(seeds) {
		key := mix(seed)
		seen[[4]uint64{shuffle(0, 4, key), shuffle(1, 4, key), shuffle(2, 4, key), shuffle(3, 4, key)}]++
	}
	for _, n := range seen {
		chiSquared += (n - seeds/orders) * (n - seeds/orders) / (seeds / orders)
	}
	// With 23 degrees of freedom, a fair shuffle stays below this 999 times in 1000.
	if len(seen) != orders || chiSquared > 49.7 {
		t.Errorf("%d orders of four came up, with a chi-squared of %v", len(seen), chiSquared)
	}
}
