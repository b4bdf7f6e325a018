package cpu

import "gpuarr/internal/layout"

// Unzip deinterleaves the pairs in src, whose halves have 4 or 8 bytes each, as the parts of complex numbers do.
func (d *Device) Unzip(evens, odds, src []byte, width int) {
	whole := len(src) / 2 / (lanes * width) * lanes * width
	if whole > 0 {
		d.simd.unzip(width)(evens[:whole], odds[:whole], src)
	}
	if rest := (layout.Dim{N: (len(src)/2 - whole) / width, Dst: width, Src: 2 * width}); rest.N > 0 {
		copyLine(evens, src, whole, 2*whole, width, rest)
		copyLine(odds, src, whole, 2*whole+width, width, rest)
	}
}

// Zip is the reverse of Unzip.
func (d *Device) Zip(dst, evens, odds []byte, width int) { d.simd.zipAll(dst, evens, odds, width) }

func (s *simd) zipAll(dst, evens, odds []byte, width int) {
	whole := len(dst) / 2 / (lanes * width) * lanes * width
	if whole == 0 || s.zip[width] == nil {
		whole = 0
	} else {
		s.zip[width](evens[:whole], odds[:whole], dst)
	}
	if rest := (layout.Dim{N: (len(dst)/2 - whole) / width, Dst: 2 * width, Src: width}); rest.N > 0 {
		copyLine(dst, evens, 2*whole, whole, width, rest)
		copyLine(dst, odds, 2*whole+width, whole, width, rest)
	}
}
