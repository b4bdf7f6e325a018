package cpu

import "gpuarr/internal/jit"

func bestSIMD() simd { return neon }

var stripsNEON = [...]func(*byte, int, *int, *byte, int){1: transposeStrip1NEON, 2: transposeStrip2NEON, 4: transposeStrip4NEON, 8: transposeStrip8NEON}

// NEON is part of every arm64 processor.
var neon = simd{
	stageRows: portable.stageRows,
	compiler:  jit.Best,
	unzip:     portable.unzip,
	dot:       portable.dot,
	transposeStrip: func(width int, dst []byte, to int, columns, next []int, staged []byte, rows int) {
		if !hasStrip(width) {
			portable.transposeStrip(width, dst, to, columns, next, staged, rows)
			return
		}
		stripsNEON[width](&dst[0], to, &columns[0], &staged[0], rows)
	},
	shuffle: func(dst []byte, to, dstStep int, src []byte, from, srcStep int, terms []term, periods int) {
		shuffleNEON(&dst[to], dstStep, &src[from], srcStep, &terms[0], len(terms), periods)
	},
}

//go:noescape
func transposeStrip1NEON(dst *byte, to int, columns *int, src *byte, rows int)

//go:noescape
func transposeStrip2NEON(dst *byte, to int, columns *int, src *byte, rows int)

//go:noescape
func transposeStrip4NEON(dst *byte, to int, columns *int, src *byte, rows int)

//go:noescape
func transposeStrip8NEON(dst *byte, to int, columns *int, src *byte, rows int)

//go:noescape
func shuffleNEON(dst *byte, dstStep int, src *byte, srcStep int, terms *term, count, periods int)
