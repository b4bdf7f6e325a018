package cpu

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"gpuarr/internal/jit"
)

//go:generate go run -C ../../../scripts/genasm . -pkg cpu -out ../../internal/backend/cpu/avx2_amd64.s -stubs ../../internal/backend/cpu/avx2_amd64.go

func bestSIMD() simd {
	// Every processor that has these two has F16C as well.
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		return avx2
	}
	return portable
}

// Rows are prefetched about this many bytes ahead.
const prefetchBytes = 4096

var stripsAVX2 = [...]func(*byte, int, *int, *byte, int, *int){1: transposeStrip1AVX2, 2: transposeStrip2AVX2, 4: transposeStrip4AVX2, 8: transposeStrip8AVX2}

var avx2 = simd{
	compiler: jit.Best,
	unzip: func(width int) func(evens, odds, src []byte) {
		return [...]func(evens, odds, src []byte){1: unzip1AVX2, 2: unzip2AVX2, 4: unzip4AVX2, 8: unzip8AVX2}[width]
	},
	zip:      [...]func(evens, odds, dst []byte){4: zip4AVX2, 8: zip8AVX2},
	prefetch: prefetchAVX2,
	dot:      dotAVX2,
	stageRows: func(stage, src []byte, from int, rows []int, size int) {
		if size < 2*vector {
			portable.stageRows(stage, src, from, rows, size)
			return
		}
		stageRowsAVX2(&stage[0], stagePitch, &src[0], from, &rows[0], len(rows), size, prefetchBytes/max(size, cacheLine))
	},
	transposeStrip: func(width int, dst []byte, to int, columns, next []int, staged []byte, rows int) {
		if !hasStrip(width) {
			portable.transposeStrip(width, dst, to, columns, next, staged, rows)
			return
		}
		stripsAVX2[width](&dst[0], to, &columns[0], &staged[0], rows, &next[0])
	},
	shuffle: func(dst []byte, to, dstStep int, src []byte, from, srcStep int, terms []term, periods int) {
		shuffleAVX2(&dst[to], dstStep, &src[from], srcStep, (*byte)(unsafe.Pointer(&terms[0])), len(terms), periods)
	},
}
