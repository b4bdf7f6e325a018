package cpu

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"

	"gpuarr/internal/expr"
)

//go:generate go run -C ../../../scripts/genasm . -pkg cpu -out ../../internal/backend/cpu/avx2_amd64.s -stubs ../../internal/backend/cpu/avx2_amd64.go -table ../../internal/backend/cpu/avx2_table_amd64.go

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
	loop: loopAVX2,
	isVector: func(op expr.Op, to, from expr.Type) bool {
		partial, _ := partialLoopAVX2(op, to, from)
		return partial != nil || wholeLoopAVX2(op, to, from) != nil
	},
	unzip: func(width int) func(evens, odds, src []byte) {
		return [...]func(evens, odds, src []byte){1: unzip1AVX2, 2: unzip2AVX2, 4: unzip4AVX2, 8: unzip8AVX2}[width]
	},
	prefetch: prefetchAVX2,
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

func loopAVX2(op expr.Op, to, from expr.Type) expr.Loop {
	if whole := wholeLoopAVX2(op, to, from); whole != nil {
		return whole
	}
	exact := expr.PortableLoop(op, to, from)
	partial, limit := partialLoopAVX2(op, to, from)
	if partial == nil {
		return exact
	}
	return func(dst, a, b, c []byte) {
		switch {
		case !partial(dst, a, b, c):
		case op == expr.Cast:
			exact(dst, a, b, c) // there is a signalling NaN, which the processor has quieted
		case from == expr.F32:
			redoBeyond[float32](limit, exact, dst, a)
		default:
			redoBeyond[float64](limit, exact, dst, a)
		}
	}
}

// redoBeyond applies a loop to the large arguments alone, so that no result depends on its neighbours.
func redoBeyond[T float32 | float64](limit float64, loop expr.Loop, dst, a []byte) {
	width := int(unsafe.Sizeof(T(0)))
	for i, x := range expr.Elements[T](a[:len(dst)]) {
		if math.Abs(float64(x)) > limit {
			loop(dst[i*width:][:width], a[i*width:], nil, nil)
		}
	}
}
