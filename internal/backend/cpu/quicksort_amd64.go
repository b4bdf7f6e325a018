package cpu

import (
	"math/bits"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C ../../../scripts/genasm ./sorting -pkg cpu -out ../../internal/backend/cpu/quicksort_amd64.s

// sortSets returns the kernels that the processor can run, the best first.
func sortSets[K word]() (sets []*sortKernels[K]) {
	size := int(unsafe.Sizeof(K(0)))
	if size >= 4 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2 {
		sets = append(sets, sortAVX512[K](size))
	}
	if size == 4 && cpu.X86.HasAVX2 {
		sets = append(sets, any(sortAVX2()).(*sortKernels[K]))
	}
	return append(sets, portableSortKernels[K]())
}

// lesserFirst returns, for each mask of the lanes that are not less than a pivot, the order of lanes that puts those last.
func lesserFirst() *[256][8]byte {
	var orders [256][8]byte
	for mask := range orders {
		order := orders[mask][:0]
		for i := range 16 {
			if mask>>(i%8)&1 == i/8 {
				order = append(order, byte(i%8))
			}
		}
	}
	return &orders
}

// sortAVX2 leaves what fills no vector to the portable loops.
var sortAVX2 = sync.OnceValue(func() *sortKernels[uint32] {
	const width = 8
	networks := []func(dst, src *byte, count int){sort4x1AVX2, sort4x2AVX2, sort4x4AVX2, sort4x8AVX2}
	portable, orders := portableSortKernels[uint32](), &lesserFirst()[0][0]
	return &sortKernels[uint32]{
		vectorised: true, maxSmall: 8 * width,
		partition: func(dst, src []uint32, pivot uint32) (less int) {
			whole := len(src) &^ (width - 1)
			for i, w := range src[whole:] {
				dst[less], dst[len(src)-1-i+less] = w, w
				less += oneIf(w < pivot)
			}
			return less + partition4AVX2(startOf(dst[less:][:whole]), startOf(src), whole, uint64(pivot), orders)
		},
		sortSmall: func(dst, src []uint32) {
			networks[bits.Len(uint(len(src)-1)/width)](startOf(dst[:len(src)]), startOf(src), len(src))
		},
		encodeFloats: func(keys, from []uint32, sign, infinity uint32) bool {
			whole := len(from) &^ (width - 1)
			lossy := whole > 0 && encodeFloats4AVX2(startOf(keys[:whole]), startOf(from), whole, uint64(sign), uint64(infinity)) != 0
			return encodeFloats(keys[whole:], from[whole:], sign, infinity) || lossy
		},
		classify: func(buckets []uint32, words []uint32, s *splitter[uint32]) {
			whole := len(words) &^ (width - 1)
			if whole > 0 {
				classify4AVX2(startOf(buckets[:whole]), startOf(words), whole, uint64(s.least), uint64(s.shift), 1<<cellBits-1, &s.bucket[0])
			}
			portable.classify(buckets[whole:], words[whole:], s)
		},
	}
})

func sortAVX512[K word](size int) *sortKernels[K] {
	partition, encode, classify := partition4AVX512, encodeFloats4AVX512, classify4AVX512
	networks := []func(dst, src *byte, count int){sort4x1AVX512, sort4x2AVX512, sort4x4AVX512, sort4x8AVX512, sort4x16AVX512}
	if size == 8 {
		partition, encode, classify = partition8AVX512, encodeFloats8AVX512, classify8AVX512
		networks = []func(dst, src *byte, count int){sort8x1AVX512, sort8x2AVX512, sort8x4AVX512, sort8x8AVX512, sort8x16AVX512}
	}
	return &sortKernels[K]{
		vectorised: true, maxSmall: 16 * 64 / size,
		partition: func(dst, src []K, pivot K) int {
			return partition(startOf(dst[:len(src)]), startOf(src), len(src), uint64(pivot))
		},
		sortSmall: func(dst, src []K) {
			networks[bits.Len(uint((len(src)-1)*size/64))](startOf(dst[:len(src)]), startOf(src), len(src))
		},
		encodeFloats: func(keys, from []K, sign, infinity K) bool {
			return encode(startOf(keys[:len(from)]), startOf(from), len(from), uint64(sign), uint64(infinity)) != 0
		},
		classify: func(buckets []uint32, words []K, s *splitter[K]) {
			classify(startOf(buckets[:len(words)]), startOf(words), len(words), uint64(s.least), uint64(s.shift), 1<<cellBits-1, &s.bucket[0])
		},
	}
}

func startOf[K word](words []K) *byte { return (*byte)(unsafe.Pointer(&words[0])) }

func partition4AVX512(dst, src *byte, count int, pivot uint64) int
func encodeFloats4AVX512(dst, src *byte, count int, sign, infinity uint64) int
func classify4AVX512(dst, src *byte, count int, least, shift, last uint64, table *uint16)
func sort4x1AVX512(dst, src *byte, count int)
func sort4x2AVX512(dst, src *byte, count int)
func sort4x4AVX512(dst, src *byte, count int)
func sort4x8AVX512(dst, src *byte, count int)
func sort4x16AVX512(dst, src *byte, count int)

func partition8AVX512(dst, src *byte, count int, pivot uint64) int
func encodeFloats8AVX512(dst, src *byte, count int, sign, infinity uint64) int
func classify8AVX512(dst, src *byte, count int, least, shift, last uint64, table *uint16)
func sort8x1AVX512(dst, src *byte, count int)
func sort8x2AVX512(dst, src *byte, count int)
func sort8x4AVX512(dst, src *byte, count int)
func sort8x8AVX512(dst, src *byte, count int)
func sort8x16AVX512(dst, src *byte, count int)

func partition4AVX2(dst, src *byte, count int, pivot uint64, orders *byte) int
func encodeFloats4AVX2(dst, src *byte, count int, sign, infinity uint64) int
func classify4AVX2(dst, src *byte, count int, least, shift, last uint64, table *uint16)
func sort4x1AVX2(dst, src *byte, count int)
func sort4x2AVX2(dst, src *byte, count int)
func sort4x4AVX2(dst, src *byte, count int)
func sort4x8AVX2(dst, src *byte, count int)
