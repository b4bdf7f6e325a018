package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/dylib"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/units"
)

// Binder is a Queue whose kernels can have variables and take records, which is CUDA's.
type Binder interface {
	// Bind queues the setting of the variables, and returns what Dispatch takes. With reset, the variables that get no value
	// go back to their first. Unless it fails, finish must be called after the launch: it copies the results back and frees what was made.
	Bind(f *kernel.Function, args []any, reset bool) (params []any, finish func() error, err error)
	// TimeHeld is Time for commands that do not start until all of them are queued, so that the host's delays are left out.
	TimeHeld(enqueue func() error) (time.Duration, error)
}

// Rater is a Driver that knows its device's peaks.
type Rater interface {
	Rate(f Function, g kernel.Geometry) kernel.Rating
}

// Rate implements backend.Programmable.
func (d *Device) Rate(f *kernel.Function, g kernel.Geometry) kernel.Rating {
	if r, ok := d.driver.(Rater); ok {
		return r.Rate(f.Handle, g)
	}
	return kernel.Rating{}
}

// Launch implements backend.Programmable.
func (d *Device) Launch(f *kernel.Function, g kernel.Geometry, args []any, mode backend.LaunchMode) (time.Duration, error) {
	l := userLaunch{device: d, function: f, geometry: g, mode: mode}
	l.args = kernel.MapArrays(args, func(arg any) any {
		switch arg := arg.(type) {
		case *guarded:
			return arg.Memory
		case backend.Image:
			return Image{arg.Buffer.(*guarded).Memory, arg.Image}
		}
		return arg
	})
	err := d.withStream(func(s *stream) error { return l.run(s.queue) })
	// What a kernel prints goes through the C library's buffer, which Go's exit would not flush.
	dylib.Flush()
	d.profile.Add(backend.PhaseKernel, l.spent)
	switch {
	case errors.Is(err, ErrWatchdog):
		return 0, fmt.Errorf("%s did not finish, and nothing was saved: %w", f.Name, err)
	case err != nil && l.started:
		return 0, errs.WithHint(fmt.Errorf("%s faulted, and nothing was saved: %w", f.Name, err), "the launch had %v; check the kernel's indices", g)
	case err != nil:
		return 0, fmt.Errorf("%s: %w", f.Name, err)
	}
	return l.spent, nil
}

type userLaunch struct {
	device   *Device
	function *kernel.Function
	geometry kernel.Geometry
	args     []any
	mode     backend.LaunchMode

	started bool
	spent   time.Duration
}

func (l *userLaunch) run(q Queue) (err error) {
	binder, binds := q.(Binder)
	if !binds && (l.geometry.Cooperative || l.geometry.Cluster[0] > 0) {
		return errors.New("cooperative launches and clusters need a CUDA device")
	}
	if binds {
		var finish func() error
		l.args, finish, err = binder.Bind(l.function, l.args, l.mode != backend.PlainLaunch)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, finish()) }()
	}
	if l.geometry.Empty() {
		return nil
	}
	if l.mode == backend.ColdLaunch {
		if err := l.device.flushCache(q); err != nil {
			return err
		}
	}
	measure := q.Time
	if binds && l.mode >= backend.TimedLaunch {
		measure = binder.TimeHeld
	}
	l.spent, err = measure(func() error {
		err := q.Dispatch(l.function.Handle, l.geometry, l.args)
		l.started = err == nil
		return err
	})
	return err
}

// flushCache queues a copy that is larger than the device's cache. Drivers do not all tell its size truly.
func (d *Device) flushCache(q Queue) (err error) {
	half := min(128*units.MiB, d.driver.Info().MemoryBytes/32)
	if d.driver.Limits().Emulated {
		half = 8 * units.MiB // it is the host's memory
	}
	if d.filler == nil {
		d.filler, err = d.driver.Alloc(2 * half)
		if err != nil {
			return backend.ErrNoColdTime
		}
	}
	return q.Copy(d.filler, half, d.filler, 0, half)
}
