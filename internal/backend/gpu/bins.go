package gpu

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

// localBins returns how many counters a group keeps in local memory.
func (d *Device) localBins() int { return min(d.driver.Limits().LocalBytes/8, 8192) }

func (d *Device) binKernel(width int, name string) (kernelSet, error) {
	return d.loadSet("bins.cl", []string{wordMacro(width), fmt.Sprint("LOCAL_BINS ", d.localBins())}, name)
}

// Search implements backend.Backend.
func (d *Device) Search(dst, table, keys backend.View, orEqual bool) error {
	if err := backend.CheckDense(dst, table, keys); err != nil || dst.Bytes() == 0 {
		return err
	}
	set, err := d.binKernel(keys.Width, "search")
	if err != nil {
		return err
	}
	count, flag := keys.Shape.Size(), uint32(0)
	if orEqual {
		flag = 1
	}
	return d.run(func(s *stream) error {
		return set.launch(s, "search", layout.CeilDiv(count, set.items), dst, table, keys, count, table.Shape.Size(), flag)
	})
}

// Count implements backend.Backend.
func (d *Device) Count(dst, bins backend.View, first int) error {
	if err := backend.CheckDense(dst, bins); err != nil || dst.Bytes() == 0 || bins.Bytes() == 0 {
		return err
	}
	set, err := d.binKernel(bins.Width, "count_bins")
	if err != nil {
		return err
	}
	rows, length, width := bins.Shape[0], bins.Shape[1], dst.Shape[1]
	// A span must be long enough to pay for clearing and adding up its counters.
	span := d.spanOf(rows, length, 8*set.items, 4*d.localBins())
	spans, spread := layout.CeilDiv(length, span), min(max(bits.Len(uint(min(d.localBins(), length)/width))-1, 0), 5)
	return d.run(func(s *stream) error {
		return set.launch(s, "count_bins", rows*spans, dst, bins, first, width, uint32(length), uint32(span), uint32(spans), uint32(spread))
	})
}

// Claim implements backend.Backend.
func (d *Device) Claim(dst, places backend.View, first int, number uint32) error {
	if err := backend.CheckDense(dst, places); err != nil || dst.Bytes() == 0 || places.Bytes() == 0 {
		return err
	}
	set, err := d.binKernel(places.Width, "claim")
	if err != nil {
		return err
	}
	count := places.Shape[0]
	return d.run(func(s *stream) error {
		return set.launch(s, "claim", layout.CeilDiv(count, set.items), dst, places, count, first, dst.Shape[0], number)
	})
}

// Compact implements backend.Backend.
func (d *Device) Compact(dst, src, mask backend.View, skip int, scratch backend.View) (found int, err error) {
	if err := backend.CheckDense(dst, src, mask, scratch); err != nil || mask.Bytes() == 0 {
		return 0, err
	}
	const each = 16
	macros := []string{wordMacro(dst.Width), fmt.Sprint("EACH ", each)}
	if _, counts := src.Buffer.(backend.Counting); counts {
		macros, src.Buffer = append(macros, "COUNTING"), mask.Buffer
	}
	set, err := d.loadSet("compact.cl", macros, "count_flags", "sum_counts", "compact")
	if err != nil {
		return 0, err
	}
	length := mask.Shape[0]
	span := d.spanOf(1, length, each*set.items, 64)
	spans, skip, room := layout.CeilDiv(length, span), min(skip, length), min(dst.Shape[0], length)
	err = d.run(func(s *stream) error {
		return cmp.Or(
			set.launch(s, "count_flags", spans, scratch, mask, uint32(length), uint32(span)),
			set.launch(s, "sum_counts", 1, scratch, uint32(spans)),
			set.launch(s, "compact", spans, dst, src, mask, scratch, uint32(length), uint32(span), uint32(skip), uint32(room)))
	})
	if err != nil {
		return 0, err
	}
	err = d.Download(scratch.Carved(4*(spans-1), 4, 1), func(total []byte, _ int) error {
		found = min(int(binary.LittleEndian.Uint32(total)), skip+room)
		return nil
	})
	return found, err
}
