package exec

import (
	"fmt"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// worker evaluates tiles on the device. What it allocates on the way is what
// plan's room.go has allowed for: a change to one is a change to the other.
type worker struct {
	*run
	device backend.Backend
	space  *workspace
}

// fill computes a into dst, which may have any strides.
func (w worker) fill(dst backend.View, a ops.Array) error {
	defer w.space.rewind(w.space.used)
	switch a := a.(type) {
	case *ops.Source:
		return w.fillSource(dst, a)
	case *ops.Concat:
		return w.fillConcat(dst, a)
	case *ops.Swap:
		return w.fillSwap(dst, a)
	case *ops.Overlay:
		return w.fillOverlay(dst, a)
	case *ops.Map:
		return w.fillMap(dst, a)
	case *ops.Fold:
		return w.fillFold(dst, a)
	case *ops.Gather:
		return w.fillGather(dst, a)
	}
	return fmt.Errorf("internal error: cannot evaluate %T", a)
}

func (w worker) fillSource(dst backend.View, s *ops.Source) error {
	if p := w.places[s.Data]; p.buffer == nil && dst.IsDense() {
		if runs := w.runs(s); runs.Packed.IsDense() {
			return w.device.Upload(dst, w.reader(runs, p))
		}
	}
	src, err := w.value(s)
	if err != nil {
		return err
	}
	return w.device.Copy(dst, src)
}

func (w worker) fillConcat(dst backend.View, c *ops.Concat) error {
	for i, part := range c.Parts {
		length := part.Shape()[c.Axis]
		if err := w.fill(dst.Part(ops.Band(dst.Shape, c.Axis, c.Ends[i]-length, length)), part); err != nil {
			return err
		}
	}
	return nil
}

func (w worker) fillSwap(dst backend.View, s *ops.Swap) error {
	src, err := w.value(s.Of)
	if err != nil {
		return err
	}
	word := s.DType().Component().Size
	dst.Layout, src.Layout = dst.ByteWise(word, false), src.ByteWise(word, true)
	return w.device.Copy(dst, src)
}

func (w worker) fillOverlay(dst backend.View, o *ops.Overlay) error {
	if err := w.fill(dst, o.Base); err != nil {
		return err
	}
	return w.fill(dst.Part(o.Region), o.Value)
}

// value returns a on the device, in whatever layout takes the least work.
func (w worker) value(a ops.Array) (backend.View, error) {
	s, ok := a.(*ops.Source)
	if !ok {
		return w.dense(a)
	}
	p := w.places[s.Data]
	if p.buffer != nil {
		return backend.View{Buffer: p.buffer, Layout: w.plan.Locate(s)}, nil
	}
	runs := w.runs(s)
	packed, err := w.space.dense(layout.Shape{runs.Bytes()}, 1)
	if err != nil {
		return packed, err
	}
	v := backend.View{Buffer: packed.Buffer, Layout: runs.Packed.Shifted(packed.Offset)}
	return v, w.device.Upload(packed, w.reader(runs, p))
}

// dense returns a on the device in C order.
func (w worker) dense(a ops.Array) (backend.View, error) {
	if s, ok := a.(*ops.Source); ok && s.Layout.IsDense() {
		return w.value(s)
	}
	v, err := w.space.dense(a.Shape(), a.DType().Size)
	if err != nil {
		return v, err
	}
	return v, w.fill(v, a)
}

func (w worker) runs(s *ops.Source) layout.Runs {
	return w.plan.Locate(s).Runs(w.plan.Access[s.Data].MaxGap())
}

// transfer joins the chunks of an upload or a download to the runs of a place.
func (w worker) transfer(runs layout.Runs, phase backend.Phase, move func([]byte, int) error) backend.ChunkFunc {
	return func(chunk []byte, at int) error {
		defer w.Profile.Start(phase)()
		return runs.Each(chunk, at, move)
	}
}
