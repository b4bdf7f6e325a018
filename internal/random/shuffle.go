package random

import (
	"slices"
	"sort"

	"gpuarr/internal/layout"
)

// Shuffle is NumPy's shuffle: Fisher and Yates's, from the end.
func Shuffle[T any](s *Stream, items []T) { shuffleFrom(items, 1, s.masked) }

// shuffleFrom settles the items from some place on. pick returns an integer up to its argument.
func shuffleFrom[T any](items []T, first int, pick func(uint64) uint64) {
	// Picks are made ahead of their swaps, so that the misses of the cache overlap.
	var picks [64]uint64
	for last := len(items) - 1; last >= first; last -= len(picks) {
		batch := picks[:min(len(picks), last-first+1)]
		for k := range batch {
			batch[k] = pick(uint64(last - k))
		}
		for k, j := range batch {
			items[last-k], items[j] = items[j], items[last-k]
		}
	}
}

// shufflesAll reports whether Distinct goes through the whole population.
func shufflesAll(population, count int, shuffled bool) bool {
	share := 20
	if shuffled {
		share = 50
	}
	return population > 10000 && count > population/share
}

// DistinctBytes returns about how much memory Distinct takes.
func DistinctBytes(population, count int, shuffled bool) int {
	if shufflesAll(population, count, shuffled) {
		return 8 * (population + count)
	}
	return 48 * count
}

// Distinct is a Generator's choice(population, count, replace=False, shuffle=shuffled).
func (s *Stream) Distinct(population, count int, shuffled bool) []int {
	upTo := func(limit uint64) uint64 { return s.UpTo(limit, 64) }
	if shufflesAll(population, count, shuffled) {
		all := layout.Consecutive(make([]int, population), 0)
		shuffleFrom(all, max(population-count, 1), upTo)
		return slices.Clone(all[population-count:])
	}
	// Floyd's algorithm.
	chosen, isChosen := make([]int, 0, count), make(map[int]bool, count)
	for limit := population - count; limit < population; limit++ {
		n := int(upTo(uint64(limit)))
		if isChosen[n] {
			n = limit
		}
		chosen, isChosen[n] = append(chosen, n), true
	}
	if shuffled {
		shuffleFrom(chosen, 1, upTo)
	}
	return chosen
}

// Total is Kahan's sum of some probabilities.
func Total(p []float64) float64 {
	var total, lost float64
	for _, x := range p {
		next := total + (x - lost)
		total, lost = next, next-total-(x-lost)
	}
	return total
}

// cumulative holds running sums of probabilities, scaled so that the last is 1.
type cumulative []float64

func accumulate(p []float64) cumulative {
	sums, total := make(cumulative, len(p)), 0.0
	for i, x := range p {
		total += x
		sums[i] = total
	}
	for i := range sums {
		sums[i] /= total
	}
	return sums
}

// find returns the item that a uniform number picks.
func (c cumulative) find(u float64) int {
	return sort.Search(len(c), func(i int) bool { return c[i] > u })
}

// DistinctWeighted is choice(len(p), count, replace=False, p=p). At least that many must have a chance.
func (s *Stream) DistinctWeighted(p []float64, count int) []int {
	p = slices.Clone(p)
	chosen := make([]int, 0, count)
	for len(chosen) < count {
		sums := accumulate(p)
		for range count - len(chosen) {
			if i := sums.find(s.Float64()); p[i] != 0 {
				chosen, p[i] = append(chosen, i), 0
			}
		}
	}
	return chosen
}
