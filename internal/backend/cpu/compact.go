package cpu

import (
	"encoding/binary"
	"math/bits"

	"gpuarr/internal/backend"
)

// Compact implements backend.Backend.
func (d *Device) Compact(dst, src, mask backend.View, skip int, _ backend.View) (int, error) {
	if err := backend.CheckDense(dst, src, mask); err != nil {
		return 0, err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	flags := elements[byte](mask)
	start, skipped := passOver(flags, skip)
	if _, counts := src.Buffer.(backend.Counting); counts {
		return skipped + listSet(elements[int](dst), flags[start:], src.Offset/8+start), nil
	}
	return skipped + map[int]func(dst, src backend.View, flags []byte, start int) int{
		1: compact[uint8], 2: compact[uint16], 4: compact[uint32], 8: compact[uint64], 16: compact[[2]uint64],
	}[dst.Width](dst, src, flags, start), nil
}

// setBytes returns the high bit of each of eight bytes that is not zero.
func setBytes(flags []byte) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f
	w := binary.LittleEndian.Uint64(flags)
	return (w&low + low | w) &^ low
}

// passOver returns the index after some flags that are set, and how many there were if the flags end first.
func passOver(flags []byte, count int) (at, passed int) {
	for ; at+8 <= len(flags) && passed+8 <= count; at += 8 {
		passed += bits.OnesCount64(setBytes(flags[at:]))
	}
	for ; at < len(flags) && passed < count; at++ {
		passed += oneIf(flags[at] != 0)
	}
	return at, passed
}

// compact writes every element, and moves on only after one that is wanted, so that no branch depends on a flag.
func compact[T any](dstView, srcView backend.View, flags []byte, at int) (n int) {
	dst, src := elements[T](dstView), elements[T](srcView)
	for ; at+8 <= len(flags) && n+8 <= len(dst); at += 8 {
		set := setBytes(flags[at:]) >> 7
		if set == 0 {
			continue
		}
		to, k := (*[8]T)(dst[n:]), uint64(0)
		for _, x := range (*[8]T)(src[at:]) {
			to[k%8] = x
			k, set = k+set&1, set>>8
		}
		n += int(k)
	}
	for ; at < len(flags) && n < len(dst); at++ {
		dst[n] = src[at]
		n += oneIf(flags[at] != 0)
	}
	return n
}

// listSet is compact for the numbers from first up.
func listSet(dst []int, flags []byte, first int) (n int) {
	for at := 0; at < len(flags) && n < len(dst); {
		end := min(at+8, len(flags))
		if end == at+8 && setBytes(flags[at:]) == 0 {
			at = end
		}
		for ; at < end && n < len(dst); at++ {
			dst[n] = first + at
			n += oneIf(flags[at] != 0)
		}
	}
	return n
}
