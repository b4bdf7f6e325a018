package cpu

import (
	"math/bits"
	"slices"
	"unsafe"
)

// sortKernels are the inner loops of sorting, for one width of word and one instruction set. As with simd, the portable ones define the others.
type sortKernels[K word] struct {
	// partition puts the words that are less than a pivot at the front of dst and the others at its back, and returns how many are less.
	// There are more than maxSmall.
	partition func(dst, src []K, pivot K) int
	// sortSmall sorts from 1 to maxSmall words into dst, which may be src.
	sortSmall func(dst, src []K)
	maxSmall  int
	// encodeFloats is keyCode.encode for floats.
	encodeFloats func(keys, from []K, sign, infinity K) (lossy bool)
	// classify sets the low 16 bits of each bucket to that of a word.
	classify func(buckets []uint32, words []K, s *splitter[K])
	// vectorised is set if quicksort beats a radix sort.
	vectorised bool
}

func portableSortKernels[K word]() *sortKernels[K] {
	return &sortKernels[K]{
		partition: partition[K], maxSmall: maxInserted, encodeFloats: encodeFloats[K],
		sortSmall: func(dst, src []K) { insertionSort(dst[:copy(dst, src)]) },
		classify: func(buckets []uint32, words []K, s *splitter[K]) {
			for i, w := range words {
				buckets[i] = uint32(s.bucket[s.cell(w)])
			}
		},
	}
}

// partition writes each word to both ends, so that no branch depends on it.
func partition[K word](dst, src []K, pivot K) (less int) {
	for i, w := range src {
		dst[less], dst[len(src)-1-i+less] = w, w
		less += oneIf(w < pivot)
	}
	return less
}

func encodeFloats[K word](keys, from []K, sign, infinity K) bool {
	lossy := 0
	keys = keys[:len(from)]
	for i, x := range from {
		magnitude, negative := x&^sign, -(x >> (8*unsafe.Sizeof(x) - 1))
		isNaN := oneIf(magnitude > infinity)
		keys[i] = (sign + (magnitude ^ negative) - negative) | -K(isNaN)
		lossy |= isNaN | oneIf(x == sign)
	}
	return lossy != 0
}

// sort sorts some words, with as many spare ones. The bits below low ascend already among words that agree in the others.
func (k *sortKernels[K]) sort(words, spare []K, low int) {
	if k.vectorised {
		k.pick(words, spare, nil)
	} else {
		sortWords(words, spare, low)
	}
}

// pick is quickselect: it puts at some places, which ascend, the words that sorting would. With nil for those it is quicksort.
func (k *sortKernels[K]) pick(words, spare []K, places []int) {
	q := quicksort[K]{k, [2][]K{words, spare}}
	q.run(0, len(words), 0, places, 2*bits.Len(uint(len(words))))
}

// quicksort partitions from one side to the other, and leaves what is finished on side 0.
type quicksort[K word] struct {
	*sortKernels[K]
	sides [2][]K
}

// run deals with a stretch that lies on some side. After some tries it turns to the radix sort, so no input is slow.
func (q *quicksort[K]) run(start, end, side int, places []int, tries int) {
	for ; start < end && (places == nil || len(places) > 0); side, tries = 1-side, tries-1 {
		from, to, home := q.sides[side][start:end], q.sides[1-side][start:end], q.sides[0][start:end]
		if len(from) <= q.maxSmall {
			q.sortSmall(home, from)
			return
		}
		if tries == 0 {
			sortWords(home[:copy(home, from)], q.sides[1][start:end], 0)
			return
		}
		pivot, isLeast := q.pivot(from, to)
		if isLeast && slices.Min(from) == pivot {
			// Many equal the pivot, and those are finished.
			equal := len(from)
			if pivot < ^K(0) {
				equal = q.partition(to, from, pivot+1)
			}
			fill(home[:equal], pivot)
			start += equal
			_, places = cutPlaces(places, start)
			continue
		}
		middle := start + q.partition(to, from, pivot)
		var below []int
		below, places = cutPlaces(places, middle)
		q.run(start, middle, 1-side, below, tries-1)
		start = middle
	}
}

// cutPlaces returns the places before one, and the others. Both are nil if all are wanted.
func cutPlaces(places []int, at int) (before, after []int) {
	count, _ := slices.BinarySearch(places, at)
	return places[:count], places[count:]
}

// pivot returns the median of a sample, and whether that is its least word too.
func (q *quicksort[K]) pivot(words, spare []K) (pivot K, isLeast bool) {
	sample := spare[:min(3+len(words)/64, q.maxSmall, 64)]
	step := len(words) / len(sample)
	for i := range sample {
		sample[i] = words[i*step+step/2]
	}
	q.sortSmall(sample, sample)
	return sample[len(sample)/2], sample[len(sample)/2] == sample[0]
}
