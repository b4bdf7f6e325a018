package eager

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gpuarr/internal/layout"
)

func TestManyThreadsAddInOrder(t *testing.T) {
	const threads, bins = 6, 5000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	e := New(threads, 0)
	defer e.Close()
	rng := rand.New(rand.NewPCG(1, 2))
	positions, terms := make([]int, 2*threads*dealt+77), make([]float64, 2*threads*dealt+77)
	got, want := make([]float64, 2*bins+1), make([]float64, 2*bins+1)
	for i := range positions {
		positions[i], terms[i] = rng.IntN(1+rng.IntN(bins)), rng.NormFloat64()
		want[1+2*positions[i]] += terms[i]
	}
	s := Selection{Buffer: &Buffer{Data: BytesOf(got)}, Outer: layout.Layout{Offset: 8}, Inner: layout.Layout{Width: 8}, Positions: positions, Stride: 16}
	e.AddAt(&s, Float64, BytesOf(terms))
	if len(e.hands) == 0 || !slices.Equal(got, want) {
		t.Errorf("the sums of %d threads differ from those of one", len(e.hands))
	}
}
