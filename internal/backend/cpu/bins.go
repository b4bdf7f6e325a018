package cpu

import (
	"math/bits"
	"slices"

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
	claims, all := elements[uint32](dst), elements[uint64](places)
	var room [block]uint16
	for start := 0; start < len(all); start += block {
		some := all[start:min(start+block, len(all))]
		for _, i := range within(&room, some, uint64(first), len(claims)) {
			claims[some[i]-uint64(first)] = number + uint32(start) + uint32(i)
		}
	}
	return nil
}

// within lists which of a block of places lie in a range. Where many lie outside, a branch for each would often be guessed wrong.
func within(room *[block]uint16, places []uint64, first uint64, length int) []uint16 {
	count := uint64(0)
	for i, place := range places {
		room[count%block] = uint16(i)
		_, isWithin := bits.Sub64(place-first, uint64(length), 0)
		count += isWithin
	}
	return room[:count]
}

// Accumulate implements backend.Backend.
func (d *Device) Accumulate(dst, bins, values backend.View, first int, r *expr.Reduction, _ backend.View) error {
	if err := backend.CheckDense(dst, bins, values); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	var memory scratch
	defer memory.release()
	combine := scalarLoopsFor(d.simd, r, &memory).scatter
	[...]func(dst, bins, values backend.View, first uint64, combine scatterLoop, room []uint64){
		1: accumulate[uint8], 2: accumulate[uint16], 4: accumulate[uint32], 8: accumulate[uint64],
	}[bins.Width](dst, bins, values, uint64(first), combine, expr.Elements[uint64](memory.take()))
	return nil
}

// accumulate widens a block of bins at a time, in some room, unless they are words already.
func accumulate[K word](dst, bins, values backend.View, first uint64, combine scatterLoop, room []uint64) {
	target, data := elements[byte](dst), elements[byte](values)
	for some := range slices.Chunk(elements[K](bins), block) {
		places, isWide := any(some).([]uint64)
		if !isWide {
			places = room[:len(some)]
			for i, bin := range some {
				places[i] = uint64(bin)
			}
		}
		size := len(some) * values.Width
		combine(target, places, first, data[:size])
		data = data[size:]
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
