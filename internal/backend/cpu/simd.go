package cpu

import (
	"unsafe"

	"gpuarr/internal/jit"
	"gpuarr/internal/layout"
)

// simd is the set of inner loops for one instruction set. The portable set is
// the definition of each, and tests hold the others to it.
type simd struct {
	// stageRows copies size bytes from src[from+rows[i]] to stage[i*stagePitch], for each i.
	stageRows func(stage, src []byte, from int, rows []int, size int)

	// transposeStrip copies element j of each staged row i to element i of the
	// column at dst[to+columns[j]]. There are stripColumns(width) columns, and a
	// multiple of stripRows(width) rows. It may read a vector from each row, and
	// prefetch the columns in next, which are as many.
	transposeStrip func(width int, dst []byte, to int, columns, next []int, staged []byte, rows int)

	// shuffle applies terms to a number of periods, a multiple of periodsAtOnce.
	shuffle func(dst []byte, to, dstStep int, src []byte, from, srcStep int, terms []term, periods int)

	// compiler returns the one for elementwise programs.
	compiler func() *jit.Compiler

	// unzip returns the loop for elements of 1, 2, 4 or 8 bytes that deinterleaves src
	// into evens and odds, which take a multiple of lanes each.
	unzip func(width int) func(evens, odds, src []byte)

	// zip has the reverse loops, by width. Any may be nil.
	zip [9]func(evens, odds, dst []byte)

	// dot adds up the products of x, which is a multiple of dotLanes long, and as many of y. The order, and so the rounding, is its own.
	// Meanwhile it may prefetch as many bytes as x has, from an address that need not be valid.
	dot func(x, y []float64, ahead uintptr) float64

	// prefetch asks for some bytes to be brought into the cache. It may be nil.
	prefetch func(data []byte)
}

// lanes is what the length of every block of elements is rounded up to, so that no loop has a tail.
const lanes = jit.Lanes

// hasStrip reports whether several elements of a width fill a vector exactly.
func hasStrip(width int) bool { return width < vector && vector%width == 0 }

func stripColumns(width int) int {
	if hasStrip(width) {
		return min(vector/width, 8)
	}
	return 8
}

func stripRows(width int) int {
	if hasStrip(width) {
		return 2 * vector / width
	}
	return 8
}

var portable = simd{
	compiler: func() *jit.Compiler { return jit.Portable },
	dot:      func(x, y []float64, _ uintptr) float64 { return dotPlainly(x, y) },
	unzip: func(width int) func(evens, odds, src []byte) {
		return func(evens, odds, src []byte) {
			line := layout.Dim{N: len(evens) / width, Dst: width, Src: 2 * width}
			copyLine(evens, src, 0, 0, width, line)
			copyLine(odds, src, 0, width, width, line)
		}
	},
	stageRows: func(stage, src []byte, from int, rows []int, size int) {
		for i, row := range rows {
			copy(stage[i*stagePitch:][:size], src[from+row:])
		}
	},
	transposeStrip: func(width int, dst []byte, to int, columns, _ []int, staged []byte, rows int) {
		for j, column := range columns {
			copyLine(dst, staged, to+column, j*width, width, layout.Dim{N: rows, Dst: width, Src: stagePitch})
		}
	},
	shuffle: func(dst []byte, to, dstStep int, src []byte, from, srcStep int, terms []term, periods int) {
		for range periods {
			var out [vector]byte
			for _, t := range terms {
				in := (*[vector]byte)(src[from+t.load:])
				for i, pick := range t.mask {
					if pick != noByte {
						out[i] = in[pick%vector]
					}
				}
				if t.store >= 0 {
					*(*[vector]byte)(dst[to+t.store:]) = out
				}
			}
			to, from = to+dstStep, from+srcStep
		}
	},
}

// lookAhead prefetches up to some elements.
func lookAhead[T any](s *simd, elements []T, count int) {
	if count = min(count, len(elements)); s.prefetch != nil && count > 0 {
		s.prefetch(unsafe.Slice((*byte)(unsafe.Pointer(&elements[0])), count*int(unsafe.Sizeof(elements[0]))))
	}
}
