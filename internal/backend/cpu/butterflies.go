package cpu

import (
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
)

// The portable inner loops of the FFT, which define those in assembly.

type float interface{ float32 | float64 }

func portableFourier(t expr.Type) fourierKernels {
	if t == expr.F32 {
		return fourierKernels{radix2: radix2[float32], radix4: radix4[float32], odd: oddRadix[float32], untangle: untangle[float32]}
	}
	return fourierKernels{radix2: radix2[float64], radix4: radix4[float64], odd: oddRadix[float64], untangle: untangle[float64]}
}

// pair is a complex number of either precision.
type pair[T float] struct{ re, im T }

func (z pair[T]) plus(w pair[T]) pair[T]  { return pair[T]{z.re + w.re, z.im + w.im} }
func (z pair[T]) minus(w pair[T]) pair[T] { return pair[T]{z.re - w.re, z.im - w.im} }
func (z pair[T]) scaled(x T) pair[T]      { return pair[T]{z.re * x, z.im * x} }
func (z pair[T]) timesI() pair[T]         { return pair[T]{-z.im, z.re} }
func (z pair[T]) times(w pair[T]) pair[T] {
	return pair[T]{z.re*w.re - z.im*w.im, z.re*w.im + z.im*w.re}
}

// pairAt returns the number whose real part lies at some offset among cells.
func pairAt[T float](cells unsafe.Pointer, at int) pair[T] {
	return pair[T]{*(*T)(unsafe.Add(cells, at)), *(*T)(unsafe.Add(cells, at+cellVector))}
}

func (z pair[T]) store(cells unsafe.Pointer, at int) {
	*(*T)(unsafe.Add(cells, at)), *(*T)(unsafe.Add(cells, at+cellVector)) = z.re, z.im
}

// nextLane returns the offset of the real part that follows another among cells.
func nextLane[T float](at int) int {
	at += int(unsafe.Sizeof(T(0)))
	return at + at&cellVector
}

func radix2[T float](b *butterflies) {
	run := b.run * cellBytes
	apart := b.count * run
	for p, twiddle := range unsafe.Slice((*pair[T])(b.twiddles), b.count) {
		src, dst := unsafe.Add(b.src, p*run), unsafe.Add(b.dst, 2*p*run)
		for at := 0; at < run; at = nextLane[T](at) {
			x, y := pairAt[T](src, at), pairAt[T](src, at+apart)
			x.plus(y).store(dst, at)
			x.minus(y).times(twiddle).store(dst, at+run)
		}
	}
}

func radix4[T float](b *butterflies) {
	run, sign := b.run*cellBytes, (*[4]pair[T])(b.roots)[1].im
	apart := b.count * run
	for p, twiddles := range unsafe.Slice((*[3]pair[T])(b.twiddles), b.count) {
		src, dst := unsafe.Add(b.src, p*run), unsafe.Add(b.dst, 4*p*run)
		for at := 0; at < run; at = nextLane[T](at) {
			x0, x1, x2, x3 := pairAt[T](src, at), pairAt[T](src, at+apart), pairAt[T](src, at+2*apart), pairAt[T](src, at+3*apart)
			evenSum, evenGap := x0.plus(x2), x0.minus(x2)
			oddSum, oddGap := x1.plus(x3), x1.minus(x3).timesI().scaled(sign)
			evenSum.plus(oddSum).store(dst, at)
			evenGap.plus(oddGap).times(twiddles[0]).store(dst, at+run)
			evenSum.minus(oddSum).times(twiddles[1]).store(dst, at+2*run)
			evenGap.minus(oddGap).times(twiddles[2]).store(dst, at+3*run)
		}
	}
}

// oddRadix pairs the inputs j and radix-j, and likewise the outputs, which leaves only real factors.
func oddRadix[T float](b *butterflies) {
	run, radix, roots := b.run*cellBytes, b.radix, unsafe.Slice((*pair[T])(b.roots), b.radix)
	apart := b.count * run
	var sums, gaps [backend.MaxRadix/2 + 1]pair[T]
	for p := range b.count {
		src, dst := unsafe.Add(b.src, p*run), unsafe.Add(b.dst, radix*p*run)
		twiddles := unsafe.Slice((*pair[T])(b.twiddles), b.count*(radix-1))[p*(radix-1):]
		for at := 0; at < run; at = nextLane[T](at) {
			first := pairAt[T](src, at)
			total := first
			for j := 1; j <= radix/2; j++ {
				x, y := pairAt[T](src, at+j*apart), pairAt[T](src, at+(radix-j)*apart)
				sums[j], gaps[j] = x.plus(y), x.minus(y)
				total = total.plus(sums[j])
			}
			total.store(dst, at)
			for k := 1; k <= radix/2; k++ {
				even, odd := first, pair[T]{}
				for j, power := 1, k; j <= radix/2; j++ {
					even, odd = even.plus(sums[j].scaled(roots[power].re)), odd.plus(gaps[j].scaled(roots[power].im))
					power += k
					if power >= radix {
						power -= radix
					}
				}
				even.plus(odd.timesI()).times(twiddles[k-1]).store(dst, at+k*run)
				even.minus(odd.timesI()).times(twiddles[radix-k-1]).store(dst, at+(radix-k)*run)
			}
		}
	}
}

func untangle[T float](u *untangling) {
	run, scale := u.run*cellBytes, *(*T)(u.scale)
	for k, twiddle := range unsafe.Slice((*pair[T])(u.twiddles), u.count) {
		for at := 0; at < run; at = nextLane[T](at) {
			z, w := pairAt[T](u.src, at+k*run), pairAt[T](u.mirror, at-k*run)
			w.im = -w.im
			z.plus(w).scaled(scale).plus(z.minus(w).times(twiddle)).store(u.dst, at+k*run)
		}
	}
}
