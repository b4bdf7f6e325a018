package exec

import (
	"cmp"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

func (w worker) fillGather(dst backend.View, g *ops.Gather) error {
	offsets, err := w.dense(g.Offsets)
	if err != nil {
		return err
	}
	src := backend.View{Buffer: w.places[g.From.Data].buffer, Layout: g.From.Layout}
	if w.plan.Windowed(g) {
		src, err = w.value(&ops.Source{Data: g.From.Data, Layout: g.Window()})
		src.Width = dst.Width
	} else if src.Buffer == nil {
		return w.readScattered(dst, g, offsets)
	}
	if err != nil {
		return err
	}
	return w.device.Take(dst, src, offsets.Part(layout.Broadcast(offsets.Shape, dst.Shape)), g.Align)
}

// readScattered has the host read what each offset names, and nothing else of the storage.
func (w worker) readScattered(dst backend.View, g *ops.Gather, onDevice backend.View) error {
	raw := make([]byte, onDevice.Bytes())
	if err := w.device.Download(onDevice, func(chunk []byte, at int) error { copy(raw[at:], chunk); return nil }); err != nil {
		return err
	}
	offsets, runs, access := expr.Elements[int](raw), w.runs(g.From), w.plan.Access[g.From.Data]
	item := runs.Bytes()
	packed := runs.Packed
	packed.Strides = slices.Clone(packed.Strides)
	for axis, stride := range layout.Dense(onDevice.Shape, item).Strides {
		if onDevice.Shape[axis] > 1 {
			packed.Strides[axis] = stride
		}
	}
	reads := batch{read: w.places[g.From.Data].read, gap: access.MaxGap(), direct: access.Resident()}
	fill := func(chunk []byte, at int) error {
		defer w.Profile.Start(backend.PhaseRead)()
		for len(chunk) > 0 {
			n, further := min(item-at%item, len(chunk)), offsets[at/item]
			if err := runs.Each(chunk[:n], at%item, func(to []byte, offset int) error { return reads.add(to, offset+further) }); err != nil {
				return err
			}
			chunk, at = chunk[n:], at+n
		}
		return reads.flush()
	}
	if packed.IsDense() && dst.IsDense() {
		return w.device.Upload(dst, fill)
	}
	items, err := w.space.dense(layout.Shape{len(offsets) * item}, 1)
	if err == nil {
		err = w.device.Upload(items, fill)
	}
	if err != nil {
		return err
	}
	return w.device.Copy(dst, backend.View{Buffer: items.Buffer, Layout: packed.Shifted(items.Offset)})
}

// batch puts many small reads in order, and makes one of those that are near one another.
type batch struct {
	read   func(p []byte, offset int) error
	gap    int
	direct bool // reading is only copying, and there is nothing to save

	pieces []piece
	relay  []byte
}

type piece struct {
	to     []byte
	offset int
}

// These keep a batch under a megabyte, which the budget does not count.
const (
	maxPieces = 16 << 10
	maxJoined = 256 * units.KiB
)

func (b *batch) add(to []byte, offset int) error {
	if b.direct {
		return b.read(to, offset)
	}
	if b.pieces = append(b.pieces, piece{to, offset}); len(b.pieces) == maxPieces {
		return b.flush()
	}
	return nil
}

func (b *batch) flush() error {
	slices.SortFunc(b.pieces, func(p, q piece) int { return cmp.Compare(p.offset, q.offset) })
	for rest := b.pieces; len(rest) > 0; {
		n, start, end := 1, rest[0].offset, rest[0].offset+len(rest[0].to)
		for ; n < len(rest) && rest[n].offset <= end+b.gap && rest[n].offset+len(rest[n].to) <= start+maxJoined; n++ {
			end = max(end, rest[n].offset+len(rest[n].to))
		}
		joined := rest[0].to
		if n > 1 {
			b.relay = slices.Grow(b.relay[:0], end-start)
			joined = b.relay[:end-start]
		}
		if err := b.read(joined, start); err != nil {
			return err
		}
		for i := 0; n > 1 && i < n; i++ {
			copy(rest[i].to, joined[rest[i].offset-start:])
		}
		rest = rest[n:]
	}
	b.pieces = b.pieces[:0]
	return nil
}
