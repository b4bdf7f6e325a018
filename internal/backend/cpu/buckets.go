package cpu

import (
	"math/bits"
	"slices"
	"sync/atomic"
)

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
	bucket [1<<cellBits + 1]uint16 // a vector reads one past the last
}

func newSplitter[K word](sample []K, low int) *splitter[K] {
	slices.Sort(sample)
	// The few that lie furthest out, such as NaNs, would leave most cells empty.
	least, greatest := sample[samplesEach/2], sample[len(sample)-1-samplesEach/2]
	s := &splitter[K]{least: least >> low << low}
	s.shift = uint(max(bits.Len64(uint64(greatest-s.least))-cellBits, low))
	below := 0
	for cell := range 1 << cellBits {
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

// dealer puts words into their buckets. It gathers a few for each first, as writing each by itself would miss the cache.
type dealer[K word] struct {
	to    []K
	next  *bucketCounters
	simd  *simd
	held  [maxBuckets]uint8
	lines [maxBuckets][lineWords]K
}

const lineWords = 32

func (d *dealer[K]) deal(words []K, buckets []uint32) {
	buckets = buckets[:len(words)]
	for i, w := range words {
		bucket := buckets[i] % maxBuckets
		held := d.held[bucket]
		d.lines[bucket][held%lineWords], d.held[bucket] = w, held+1
		if held == lineWords-1 {
			d.flush(bucket)
		}
	}
}

func (d *dealer[K]) flush(bucket uint32) {
	d.next[bucket] += uint32(copy(d.to[d.next[bucket]:], d.lines[bucket][:d.held[bucket]]))
	d.held[bucket] = 0
	// The processor cannot foresee a thousand streams.
	lookAhead(d.simd, d.to[d.next[bucket]:], lineWords+8)
}

// sortPartitioned sorts into dst the words that load makes, from some index on, and reports whether load ever returned true.
// It calls finish with each stretch of dst once that is sorted and while it is still in the cache, and with as many spare words.
func (k *sortKernels[K]) sortPartitioned(d *Device, dst, spare []K, low int, load func(words []K, from int) bool, finish func(bucket, spare []K)) (bool, error) {
	sample := make([]K, min(len(dst)/bucketWords, maxBuckets)*samplesEach)
	for i := range sample {
		// The steps vary, lest they meet only one phase of a pattern.
		step := len(dst) / len(sample)
		load(sample[i:i+1], i*step+int(uint32(i)*0x9e3779b9>>8)%step)
	}
	split, threads := newSplitter(sample, low), max(d.threads, 1)
	parts := make([]bucketCounters, min(2*threads, len(dst)/bucketWords))
	var flagged atomic.Bool
	eachBlock := func(part int, visit func(words []K, buckets []uint32)) {
		buffer, buckets := make([]K, block), make([]uint32, block)
		for at, end := len(dst)*part/len(parts), len(dst)*(part+1)/len(parts); at < end; at += block {
			words := buffer[:min(block, end-at)]
			if load(words, at) && !flagged.Load() {
				flagged.Store(true)
			}
			k.classify(buckets, words, split)
			visit(words, buckets[:len(words)])
		}
	}
	err := d.spread(len(parts), func(_, part int) {
		eachBlock(part, func(_ []K, buckets []uint32) {
			counts := &parts[part]
			for _, bucket := range buckets {
				counts[bucket%maxBuckets]++
			}
		})
	})
	if err != nil {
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
	dealers := make([]*dealer[K], threads)
	err = d.spread(len(parts), func(worker, part int) {
		if dealers[worker] == nil {
			dealers[worker] = &dealer[K]{to: dst, simd: &d.simd}
		}
		dealers[worker].next = &parts[part]
		eachBlock(part, dealers[worker].deal)
		for bucket := range uint32(maxBuckets) {
			dealers[worker].flush(bucket)
		}
	})
	if err != nil {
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
				k.sort(bucket, own, low)
				finish(bucket, own)
			}
		})
		if err != nil {
			return false, err
		}
	}
	return flagged.Load(), nil
}
