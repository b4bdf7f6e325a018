package gpu

import (
	"fmt"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

const (
	fourierGroup = 256
	// A pass over global memory does a DFT of up to this many points in registers.
	fourierRadix = 16
)

// FFT implements backend.Backend.
func (d *Device) FFT(dst, src, work backend.View, t backend.Transform) error {
	if err := t.Check(dst, src); err != nil || dst.Bytes() == 0 {
		return err
	}
	if err := d.checkType(t.Type); err != nil {
		return err
	}
	f := transform{Device: d, Transform: t, rows: dst.Shape[:len(dst.Shape)-1].Size(), data: src}
	if work.Bytes() < t.Work(f.rows) || backend.CheckViews(work) != nil {
		return fmt.Errorf("internal error: %d bytes of scratch for %d rows of %+v", work.Bytes(), f.rows, t)
	}
	half := t.Work(f.rows)/2 - backend.WorkAlignment
	for i := range f.spare {
		f.spare[i] = backend.Span(work.Buffer, layout.RoundUp(work.Offset+i*(half+backend.WorkAlignment), backend.WorkAlignment), half)
	}
	if !f.isPlain(src) {
		if err := d.Copy(f.advance(src, false), src); err != nil {
			return err
		}
	}
	if err := f.run(dst); err != nil || f.arrived {
		return err
	}
	return d.Copy(dst, backend.View{Buffer: f.data.Buffer, Layout: layout.Dense(dst.Shape, dst.Width).Shifted(f.data.Offset)})
}

// transform is one call of FFT. Each step takes the rows from one place to another.
type transform struct {
	*Device
	backend.Transform
	rows    int
	data    backend.View    // where the rows are now
	spare   [2]backend.View // the first is free
	arrived bool            // the rows are in the caller's target
}

// isPlain reports whether a kernel can take an array as dense pairs.
func (f *transform) isPlain(v backend.View) bool {
	return v.IsDense() && v.Offset%(2*f.Type.Size()) == 0
}

// target returns where the next step should put its rows: in dst if it is the last and can, and else in scratch, with the shape of dst.
func (f *transform) target(dst backend.View, last bool) backend.View {
	if last && f.isPlain(dst) {
		return dst
	}
	return backend.View{Buffer: f.spare[0].Buffer, Layout: layout.Dense(dst.Shape, dst.Width).Shifted(f.spare[0].Offset)}
}

// advance notes that the rows move to their target, and returns it.
func (f *transform) advance(dst backend.View, last bool) backend.View {
	f.data, f.arrived = f.target(dst, last), last && f.isPlain(dst)
	f.spare[0], f.spare[1] = f.spare[1], f.spare[0]
	return f.data
}

func (f *transform) run(dst backend.View) error {
	points := f.Points()
	if f.Real && f.Inverse {
		if err := f.launch("untangle", "", f.rows*points, 0, dst, points == 1); err != nil {
			return err
		}
		f.Real, f.Length = false, points
	}
	if queued, err := f.byLibrary(dst); queued || err != nil {
		return err
	}
	run := 1
	for _, radix := range backend.Radices(points, fourierRadix) {
		if err := f.launch("pass", fmt.Sprintf("#define RADIX %d\n", radix), f.rows*points/radix, run, dst, run*radix == points && !f.Real); err != nil {
			return err
		}
		run *= radix
	}
	if f.Real {
		return f.launch("untangle", "", f.rows*(points+1), 0, dst, true)
	}
	return nil
}

// byLibrary gives the rest of the work to the vendor's library, if there is one and it takes it.
func (f *transform) byLibrary(dst backend.View) (queued bool, err error) {
	vendor, ok := f.driver.(Vendor)
	if !ok || f.Points() == 1 {
		return false, nil
	}
	stop := f.profile.Start(backend.PhaseStart)
	library := vendor.FFT()
	stop()
	if library == nil {
		return false, nil
	}
	var work Span
	if f.isPlain(dst) {
		work = spanOf(f.spare[0])
	}
	err = f.Device.run(func(s *stream) (err error) {
		queued, err = library.Transform(s.queue, spanOf(f.target(dst, true)), spanOf(f.data), work, f.rows, f.Transform)
		return err
	})
	if queued {
		f.advance(dst, true)
	}
	return queued, err
}

// launch runs a kernel of kernels/fourier.cl with some work items.
func (f *transform) launch(name, defines string, items, run int, dst backend.View, last bool) error {
	k, err := f.specialised("fourier.cl", typeDefines(f.Type)+defines, name)
	if err != nil {
		return err
	}
	from := f.data
	to, pair, group := f.advance(dst, last), 2*f.Type.Size(), min(fourierGroup, k.limits.Items)
	params := encodeWords(to.Offset/pair, from.Offset/pair, items, f.Points(), run, 2*oneIf(f.Inverse)-1)
	return f.Device.run(func(s *stream) error {
		return s.queue.Launch(k.function, Grid{Groups: layout.CeilDiv(items, group), GroupSize: group}, memoryOf(to), memoryOf(from), params)
	})
}
