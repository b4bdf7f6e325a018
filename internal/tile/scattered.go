package tile

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Reads at offsets that the data decides.

const (
	// MaxWindow is the longest reach that a tile uploads whole, for the device to look items up in.
	MaxWindow = 4 * units.MiB
	// Reading this many bytes takes about as long as starting another read.
	bytesPerRead = 7500
)

// Window implements graph.Tile.
func (e *Evaluator) Window(s *graph.Source, reach, lookups int) (window backend.View, ok bool, err error) {
	wide, at := *s, e.Locate(s)
	if !at.Addressable {
		if reach > min(e.Share/4, MaxWindow) || reach > max(at.MaxGap, (lookups-1)*bytesPerRead) {
			return window, false, nil
		}
		wide.Layout.Width += reach
	}
	defer e.dry.enter(s)()
	window, err = e.Value(&wide)
	window.Width = s.Layout.Width
	return window, true, err
}

// ReadAt implements graph.Tile.
func (e *Evaluator) ReadAt(dst backend.View, s *graph.Source, offsets backend.View) error {
	at := e.Locate(s)
	runs := at.Layout.Runs(at.MaxGap)
	// The items are read end to end, in the order of their offsets.
	packed := runs.Packed
	packed.Strides = slices.Clone(packed.Strides)
	for axis, stride := range layout.Dense(offsets.Shape, runs.Bytes()).Strides {
		if offsets.Shape[axis] > 1 {
			packed.Strides[axis] = stride
		}
	}
	read := func(to backend.View) error {
		return e.Do(func(backend.Backend) error { return e.uploadItems(to, offsets, runs, at, e.PlaceOf(s.Data)) })
	}
	if e.dry != nil {
		e.dry.note(allocation{shape: offsets.Shape, width: hostBytesPerOffset})
	} else if packed.IsDense() && dst.IsDense() {
		return read(dst)
	}
	items, err := e.take(allocation{read: &at.Layout, gap: at.MaxGap, shape: offsets.Shape, width: 1})
	if err == nil {
		err = read(items)
	}
	if err != nil {
		return err
	}
	return e.copy(dst, backend.View{Buffer: items.Buffer, Layout: packed.Shifted(items.Offset)})
}

// The host has a copy of each offset, and its rank among them.
const hostBytesPerOffset = 8 + 4

// uploadItems fills a dense view with one item for each offset: the runs, read that much further on.
func (e *Evaluator) uploadItems(to, onDevice backend.View, runs layout.Runs, at Location, from *Place) error {
	count := onDevice.Shape.Size()
	memory, release, err := host.Borrow(hostBytesPerOffset * count)
	if err != nil {
		return err
	}
	defer release()
	raw, order := memory[:8*count], expr.Elements[uint32](memory[8*count:])
	if err := Download(e.Device, onDevice, raw); err != nil {
		return err
	}
	offsets, item := expr.Elements[int](raw), runs.Bytes()
	reads := batch{from: from, gap: at.MaxGap, direct: at.Resident}
	sweeps := runs.Count == 1 && item <= maxPicked && !reads.direct
	return e.Device.Upload(to, func(chunk []byte, at int) error {
		defer e.Profile.Start(backend.PhaseRead)()
		for len(chunk) > 0 {
			var err error
			n, whole := min(item-at%item, len(chunk)), min(len(chunk)/item, maxSorted)
			if sweeps && at%item == 0 && whole > minSorted {
				n = whole * item
				err = reads.pick(picks{chunk[:n], item, runs.Start(0), offsets[at/item:][:whole]}, order)
			} else {
				further := offsets[at/item]
				err = runs.Each(chunk[:n], at%item, func(to []byte, offset int) error { return reads.add(to, offset+further) })
			}
			if err != nil {
				return err
			}
			chunk, at = chunk[n:], at+n
		}
		return reads.flush()
	})
}
