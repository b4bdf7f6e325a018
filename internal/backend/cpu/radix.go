package cpu

import (
	"math/bits"
	"unsafe"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Radix sorts of unsigned words. The bits below low are not looked at: they ascend already among words that agree in the others.

const (
	// The counters for a digit of this many bits stay in the first cache.
	maxDigitBits = 11
	// Up to this many words are sorted by insertion.
	maxInserted = 24
	// Passes over more than this would go through memory, so one is made and then its buckets are sorted.
	cachedBytes = 2 * units.MiB
	// Digits are sorted until words drawn evenly would agree in them once in 2 to this power.
	spareBits = 10
)

// sortWords sorts by the leading digits that tell words apart, the least of those first, and then sorts each run that they leave.
func sortWords[K word](words, spare []K, low int) {
	if len(words) <= maxInserted {
		insertionSort(words)
		return
	}
	least, greatest := words[0], words[0]
	for _, w := range words {
		least, greatest = min(least, w), max(greatest, w)
	}
	least = least >> low << low
	span, size := bits.Len64(uint64(greatest-least)>>low), bits.Len(uint(len(words)))
	if span == 0 {
		return
	}
	width := min(size, maxDigitBits)
	passes := layout.CeilDiv(min(span, size+spareBits), width)
	if len(words)*int(unsafe.Sizeof(least)) > cachedBytes && passes > 2 {
		passes = 1
	}
	width = min(width, layout.CeilDiv(span, passes))
	shift := low + max(span-passes*width, 0)
	sortDigits(words, spare[:len(words)], least>>shift<<shift, shift, width, passes, greatest)
	if shift > low {
		eachRun(words, shift, func(run []K) { sortWords(run, spare, low) })
	}
}

// counters has room for one more than a digit's greatest value, which the last digit may reach once the least word is rounded down.
type counters [2 << maxDigitBits]uint32

// sortDigits is a counting sort by each of some digits of the words less base, from the one at a shift up.
func sortDigits[K word](words, spare []K, base K, shift, width, passes int, greatest K) {
	var counts counters
	from, to := words, spare
	for pass := range passes {
		mask := uint64(1)<<width - 1
		used := mask + 1
		if pass == passes-1 {
			mask, used = uint64(len(counts)-1), uint64(greatest-base)>>shift+1
		}
		clear(counts[:used])
		countDigits(&counts, from, base, uint(shift), mask)
		sum := uint32(0)
		for digit, count := range counts[:used] {
			counts[digit], sum = sum, sum+count
		}
		scatterDigits(&counts, to, from, base, uint(shift), mask)
		from, to, shift = to, from, shift+width
	}
	if passes%2 == 1 {
		copy(words, spare)
	}
}

func countDigits[K word](counts *counters, words []K, base K, shift uint, mask uint64) {
	shift, mask = shift&63, mask%uint64(len(counts))
	for _, w := range words {
		counts[uint64(w-base)>>shift&mask]++
	}
}

func scatterDigits[K word](next *counters, to, from []K, base K, shift uint, mask uint64) {
	shift, mask = shift&63, mask%uint64(len(next))
	for _, w := range from {
		digit := uint64(w-base) >> shift & mask
		at := next[digit]
		next[digit] = at + 1
		to[at] = w
	}
}

func insertionSort[K word](words []K) {
	for i := 1; i < len(words); i++ {
		w, j := words[i], i
		for ; j > 0 && words[j-1] > w; j-- {
			words[j] = words[j-1]
		}
		words[j] = w
	}
}

// eachRun visits each run of two or more words that agree in their bits from a shift up.
func eachRun[K word](words []K, shift int, visit func(run []K)) {
	limit := K(1) << shift
	for i := 1; i < len(words); i++ {
		if words[i]^words[i-1] >= limit {
			continue
		}
		start := i - 1
		for i < len(words) && words[i]^words[start] < limit {
			i++
		}
		visit(words[start:i])
	}
}
