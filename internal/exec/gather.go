package exec

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

func (w worker) fillGather(dst backend.View, g *ops.Gather) error {
	offsets, err := w.dense(g.Offsets)
	if err != nil {
		return err
	}
	src := backend.View{Buffer: w.places[g.From.Data].buffer, Layout: w.plan.Locate(g.From)}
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
	count := onDevice.Shape.Size()
	memory, release, err := host.Borrow(12 * count)
	if err != nil {
		return err
	}
	defer release()
	raw, order := memory[:8*count], expr.Elements[uint32](memory[8*count:])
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
	reads := batch{from: w.places[g.From.Data], gap: access.MaxGap(), direct: access.Resident()}
	fill := func(chunk []byte, at int) error {
		defer w.Profile.Start(backend.PhaseRead)()
		for len(chunk) > 0 {
			if whole := min(len(chunk)/item, maxSorted); at%item == 0 && whole > minSorted && runs.Count == 1 && item <= maxPicked && !reads.direct {
				picks := picks{chunk[:whole*item], item, runs.Start(0), offsets[at/item:][:whole]}
				if err := reads.pick(picks, order); err != nil {
					return err
				}
				chunk, at = chunk[whole*item:], at+whole*item
				continue
			}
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
