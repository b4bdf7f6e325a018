package conformance

import (
	"math/rand/v2"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

func (s suite) joins(t *testing.T) {
	for seed := range s.RandomCopies / 4 {
		r := rand.New(rand.NewPCG(uint64(seed), 11))
		width, budget := pick(r, 1, 1, 2, 4, 8, 16, 3), min(s.MaxBytes/2, 1<<(10+r.IntN(10)))
		count, inner := pick(r, 1, 2, 3, 4, 7, 32, 33, 70, 130), pick(r, 1, 1, 1, 3)
		longest := min(pick(r, 1, 1, 3, 40, 1000, 50000), max(budget/(count*inner*width), 1))
		lengths, total := make([]int, count), 0
		for i := range lengths {
			lengths[i] = 1 + r.IntN(pick(r, 1, longest, longest))
			total += lengths[i]
		}
		shape := layout.Shape{1 + r.IntN(1+budget/(total*inner*width)), total, inner}
		// Most cases are dense, as a backend may have a kernel for those alone.
		arrange := func(shape layout.Shape) layout.Layout {
			if seed%8 == 7 {
				return randomLayout(r, shape, width, true)
			}
			return layout.Dense(shape, width).Shifted(seed % 2 * pick(r, 0, width, 5*width, 48))
		}
		parts := make([]operand, count)
		for i, length := range lengths {
			l := arrange(layout.Shape{shape[0], length, inner})
			_, size := l.Extent()
			parts[i] = operand{noise(100*seed+i, size), l}
		}
		err := s.check(arrange(shape), parts, joined(parts, shape[0]), func(v []backend.View) error {
			if seed%10 == 0 {
				_, err := s.TimeJoin(v[0], 1, v[1:], 1)
				return err
			}
			return s.Join(v[0], 1, v[1:])
		})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// joined returns the elements of the first row of each part, then those of the second, and so on.
func joined(parts []operand, rows int) (all []byte) {
	for row := range rows {
		for _, part := range parts {
			length := part.Shape.Size() / rows
			for i := range length {
				all = append(all, part.at(row*length+i)...)
			}
		}
	}
	return all
}
