package cpu

import (
	"math/bits"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
)

// Count implements backend.Backend.
func (d *Device) Count(dst, bins backend.View, first int) error {
	if err := backend.CheckDense(dst, bins); err != nil || dst.Bytes() == 0 || bins.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	map[int]func(dst, bins backend.View, first uint64){
		1: countRows[uint8], 2: countRows[uint16], 4: countRows[uint32], 8: countRows[uint64],
	}[bins.Width](dst, bins, uint64(first))
	return nil
}

func countRows[K word](dst, bins backend.View, first uint64) {
	width, length := dst.Shape[1], bins.Shape[1]
	for row := range bins.Shape[0] {
		counts := elements[int](dst)[row*width:][:width]
		for _, bin := range elements[K](bins)[row*length:][:length] {
			if at := uint64(bin) - first; at < uint64(len(counts)) {
				counts[at]++
			}
		}
	}
}

// Claim implements backend.Backend.
func (d *Device) Claim(dst, places backend.View, first int, number uint32) error {
	if err := backend.CheckDense(dst, places); err != nil || dst.Bytes() == 0 || places.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	claims, all := elements[uint32](dst), elements[int](places)
	// Where most places lie outside, a branch would often be guessed wrong. So those within are listed first.
	var within [block]uint16
	for start := 0; start < len(all); start += block {
		some, count := all[start:min(start+block, len(all))], 0
		for i, place := range some {
			within[count%block] = uint16(i)
			_, isWithin := bits.Sub64(uint64(place-first), uint64(len(claims)), 0)
			count += int(isWithin)
		}
		for _, i := range within[:count] {
			claims[some[i]-first] = number + uint32(start) + uint32(i)
		}
	}
	return nil
}

// Accumulate implements backend.Backend.
func (d *Device) Accumulate(dst, bins, values backend.View, first int, r *expr.Reduction, _ backend.View) error {
	if err := backend.CheckDense(dst, bins, values); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	var memory scratch
	defer memory.release()
	widen := map[int]func([]uint64, backend.View, uint64){
		1: offsetBins[uint8], 2: offsetBins[uint16], 4: offsetBins[uint32], 8: offsetBins[uint64],
	}[bins.Width]
	combine, places := scalarLoopsFor(d.simd, r, &memory).scatter, expr.Elements[uint64](memory.take())
	for at := 0; at < bins.Shape[0]; at += block {
		count := min(block, bins.Shape[0]-at)
		if some := bins.Carved(at*bins.Width, bins.Width, count); bins.Width == 8 && first == 0 {
			places = elements[uint64](some)
		} else {
			widen(places, some, uint64(first))
		}
		combine(elements[byte](dst), places[:count], elements[byte](values)[at*values.Width:][:count*values.Width])
	}
	return nil
}

func offsetBins[K word](places []uint64, bins backend.View, first uint64) {
	for i, bin := range elements[K](bins) {
		places[i] = uint64(bin) - first
	}
}

// ByteCounts returns how often each byte occurs.
func ByteCounts(raw []byte) (counts [256]int) {
	// With one table, runs of a value would each wait for the increment before.
	var tables [4][256]uint32
	for ; len(raw) >= 4; raw = raw[4:] {
		tables[0][raw[0]]++
		tables[1][raw[1]]++
		tables[2][raw[2]]++
		tables[3][raw[3]]++
	}
	for _, b := range raw {
		counts[b]++
	}
	for i := range counts {
		counts[i] += int(tables[0][i] + tables[1][i] + tables[2][i] + tables[3][i])
	}
	return counts
}
