package cpu

import (
	"math/bits"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
)

// SortByKeys implements backend.HostOrderer.
func (d *Device) SortByKeys(dst backend.View, keys []backend.View, scratch backend.View) error {
	if err := d.Sort(dst, keys[0], backend.Sorting{Type: dtype.Uint64, Indices: true}, scratch); err != nil {
		return err
	}
	if err := backend.CheckDense(keys...); err != nil {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	length, order, spare := dst.Shape[1], elements[uint64](dst), elements[uint64](scratch)
	x := indexed[uint64]{low: bits.Len(uint(length - 1)), kernels: sortKernelsOf[uint64](d)}
	all, rows := make([][]uint64, len(keys)), make([][]uint64, len(keys))
	for i, key := range keys {
		all[i] = elements[uint64](key)
	}
	for at := 0; at < len(order); at += length {
		for i := range rows {
			rows[i] = all[i][at:]
		}
		breakTies(&x, order[at:][:length], spare, rows)
	}
	return nil
}

// breakTies takes indices that are in the order of the first of some keys, and sorts each run of equal ones by the others.
func breakTies(x *indexed[uint64], order, spare []uint64, keys [][]uint64) {
	key := keys[0]
	for start, end := 0, 1; end < len(order); start, end = end, end+1 {
		for end < len(order) && key[order[end]] == key[order[start]] {
			end++
		}
		if run := order[start:end]; len(run) > 1 {
			x.row = keys[1]
			x.refine(run, spare)
			if len(keys) > 2 {
				breakTies(x, run, spare, keys[1:])
			}
		}
	}
}
