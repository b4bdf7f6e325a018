package cpu

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C ../../../scripts/genasm . -pkg cpu -out ../../internal/backend/cpu/avx2_amd64.s -stubs ../../internal/backend/cpu/avx2_amd64.go

func bestSIMD() simd {
	if cpu.X86.HasAVX2 {
		return avx2
	}
	return portable
}

// About this many bytes of rows are kept on their way from memory.
const prefetchBytes = 4096

var avx2 = simd{
	stageRows: func(stage, src []byte, from int, rows []int, size int) {
		if size < 2*vector {
			portable.stageRows(stage, src, from, rows, size)
			return
		}
		stageRowsAVX2(&stage[0], stagePitch, &src[0], from, &rows[0], len(rows), size, prefetchBytes/max(size, cacheLine))
	},
	transposeStrip: func(width int, dst []byte, to int, columns, next []int, staged []byte, rows int) {
		switch width {
		case 1:
			transposeStrip1AVX2(&dst[0], to, &columns[0], &staged[0], rows, &next[0])
		case 2:
			transposeStrip2AVX2(&dst[0], to, &columns[0], &staged[0], rows, &next[0])
		case 4:
			transposeStrip4AVX2(&dst[0], to, &columns[0], &staged[0], rows, &next[0])
		case 8:
			transposeStrip8AVX2(&dst[0], to, &columns[0], &staged[0], rows, &next[0])
		default:
			portable.transposeStrip(width, dst, to, columns, next, staged, rows)
		}
	},
	shuffle: func(dst []byte, to, dstStep int, src []byte, from, srcStep int, terms []term, periods int) {
		shuffleAVX2(&dst[to], dstStep, &src[from], srcStep, (*byte)(unsafe.Pointer(&terms[0])), len(terms), periods)
	},
}
