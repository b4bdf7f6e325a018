package cpu

import (
	"math/bits"
	"slices"
	"sync/atomic"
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

const (
	// From this many words, a row is first dealt into buckets that fit the cache, by all free threads.
	minPartitioned = 1 << 18
	maxBuckets     = 1 << 10
	bucketWords    = 1 << 15
	samplesEach    = 16
	cellBits       = 16
)

// splitter deals words into buckets of about one size, however unevenly they are spread. It cuts
// the range of a sample into equal cells, and a table gives each cell's bucket.
type splitter[K word] struct {
	least  K
	shift  uint
	bucket [1 << cellBits]uint16
}

func newSplitter[K word](sample []K, low int) *splitter[K] {
	slices.Sort(sample)
	// The few that lie furthest out, such as NaNs, would leave most cells empty.
	least, greatest := sample[samplesEach/2], sample[len(sample)-1-samplesEach/2]
	s := &splitter[K]{least: least >> low << low}
	s.shift = uint(max(bits.Len64(uint64(greatest-s.least))-cellBits, low))
	below := 0
	for cell := range s.bucket {
		s.bucket[cell] = uint16(min(below, len(sample)-1) / samplesEach)
		for below < len(sample) && int(s.cell(sample[below])) == cell {
			below++
		}
	}
	return s
}

func (s *splitter[K]) cell(w K) uint16 {
	return uint16(min(uint64(max(w, s.least)-s.least)>>(s.shift&63), 1<<cellBits-1))
}

type bucketCounters [maxBuckets]uint32

func (s *splitter[K]) count(counts *bucketCounters, words []K) {
	for _, w := range words {
		counts[s.bucket[s.cell(w)]%maxBuckets]++
	}
}

func (s *splitter[K]) scatter(next *bucketCounters, to, words []K) {
	for _, w := range words {
		bucket := s.bucket[s.cell(w)] % maxBuckets
		at := next[bucket]
		next[bucket] = at + 1
		to[at] = w
	}
}

// sortPartitioned sorts into dst the words that load makes, from some index on, and reports whether load ever returned true.
// It calls finish with each stretch of dst once that is sorted and while it is still in the cache, and with as many spare words.
func sortPartitioned[K word](d *Device, dst, spare []K, low int, load func(words []K, from int) bool, finish func(bucket, spare []K)) (bool, error) {
	sample := make([]K, min(len(dst)/bucketWords, maxBuckets)*samplesEach)
	for i := range sample {
		// The steps vary, lest they meet only one phase of a pattern.
		step := len(dst) / len(sample)
		load(sample[i:i+1], i*step+int(uint32(i)*0x9e3779b9>>8)%step)
	}
	split, threads := newSplitter(sample, low), max(d.threads, 1)
	parts := make([]bucketCounters, min(2*threads, len(dst)/bucketWords))
	var flagged atomic.Bool
	eachBlockOfPart := func(visit func(counts *bucketCounters, words []K)) error {
		return d.spread(len(parts), func(_, part int) {
			var buffer [block]K
			for at, end := len(dst)*part/len(parts), len(dst)*(part+1)/len(parts); at < end; at += block {
				words := buffer[:min(block, end-at)]
				if load(words, at) && !flagged.Load() {
					flagged.Store(true)
				}
				visit(&parts[part], words)
			}
		})
	}
	if err := eachBlockOfPart(split.count); err != nil {
		return false, err
	}
	var starts [maxBuckets + 1]int
	for bucket := range maxBuckets {
		at := uint32(starts[bucket])
		for part := range parts {
			parts[part][bucket], at = at, at+parts[part][bucket]
		}
		starts[bucket+1] = int(at)
	}
	if err := eachBlockOfPart(func(next *bucketCounters, words []K) { split.scatter(next, dst, words) }); err != nil {
		return false, err
	}
	// A thread uses one stretch of the spare words again and again, so that it stays in the cache. A bucket too large for that waits.
	share := len(dst) / threads
	for _, large := range []bool{false, true} {
		err := d.spread(maxBuckets, func(worker, number int) {
			bucket, own := dst[starts[number]:starts[number+1]], spare[worker*share:]
			if large {
				own = spare[starts[number]:]
			}
			if len(bucket) > share == large {
				sortWords(bucket, own, low)
				finish(bucket, own)
			}
		})
		if err != nil {
			return false, err
		}
	}
	return flagged.Load(), nil
}
