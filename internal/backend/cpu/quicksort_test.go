package cpu

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
)

func TestEverySetOfSortKernels(t *testing.T) {
	testSortKernels[uint16](t, dtype.Float16)
	testSortKernels[uint32](t, dtype.Float32)
	testSortKernels[uint64](t, dtype.Float64)
}

func testSortKernels[K word](t *testing.T, float dtype.DType) {
	r := rand.New(rand.NewPCG(1, 2))
	// An array ends where a page that faults begins.
	guarded := func(length int) []K {
		buffer, err := fenced{nil, true, t}.Alloc(length * float.Size)
		if err != nil {
			t.Fatal(err)
		}
		return expr.Elements[K](buffer.(backend.Host))
	}
	words, spare := guarded(minPartitioned+5), guarded(minPartitioned+5)
	for set, kernels := range sortSets[K]() {
		d := New(backend.Options{Threads: 3})
		d.lesserSorts = set
		code := newKeyCode[K](d, float)
		for round := range 600 {
			src := make([]K, map[bool]int{false: 1 + round*(1+round/300*round%9), true: len(words)}[round >= 597])
			for i := range src {
				src[i] = []K{K(r.Uint64()), -K(r.IntN(3)), K(i / 2), K(r.IntN(2)) * code.sign}[(round+r.IntN(1+round%2))%4]
			}
			dst, room := words[len(words)-len(src):], spare[len(spare)-len(src):]
			want := slices.Clone(src)
			slices.SortStableFunc(want, func(a, b K) int { return oneIf(code.key(a) > code.key(b)) - oneIf(code.key(a) < code.key(b)) })
			if err := sortValues(d, dst, src, room, code); err != nil || !slices.Equal(dst, want) {
				t.Fatalf("%v, set %d, round %d: %d elements are not in order (%v)", float, set, round, len(src), err)
			}
			places := slices.Compact([]int{0, r.IntN(len(src)), len(src) - 1})
			copy(dst, src)
			kernels.pick(dst, room, places)
			slices.Sort(src)
			if slices.ContainsFunc(places, func(place int) bool { return dst[place] != src[place] }) {
				t.Fatalf("%v, set %d, round %d: the words at %v are wrong", float, set, round, places)
			}
		}
	}
}
