package gpu

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Device is a backend.Backend over a Driver.
type Device struct {
	driver   Driver
	profile  *backend.Profile
	streams  chan *stream
	async    asyncQueue
	pool     pool
	builtins builtins
	tilings  tilingCache
	programs []Module      // all that are loaded, under builtins.mu
	guards   atomic.Uint64 // counts guarded buffers
	// sharesHostMemory is true if what the device holds is missing from the host's budget.
	sharesHostMemory func() bool
	filler           Memory // see flushCache
}

// More streams than this gain nothing, as the bus is already full.
const maxStreams = 8

// New returns the backend for a driver, which it then owns.
func New(driver Driver, options backend.Options) *Device {
	streams := min(max(options.Threads, 1), maxStreams)
	if driver.Limits().Emulated {
		streams = 1
	}
	d := &Device{
		driver:   driver,
		profile:  options.Profile,
		streams:  make(chan *stream, streams),
		builtins: builtins{modules: map[Builtin]Module{}, functions: map[string]loadedKernel{}},
	}
	d.pool.finish = d.async.finish
	if !options.Frugal {
		// Plans leave an eighth of what is free.
		d.pool.spare = driver.Info().MemoryBytes / 64
	}
	d.sharesHostMemory = sync.OnceValue(func() bool {
		capacity, err := driver.Capacity()
		return err != nil || capacity.OnHost
	})
	for range streams {
		d.streams <- &stream{}
	}
	return d
}

// Info implements backend.Backend.
func (d *Device) Info() backend.Info { return d.driver.Info() }

type buffer struct {
	Memory
	size   int
	device *Device
}

func (b *buffer) Free() error { return b.device.pool.give(b, !b.device.sharesHostMemory()) }

func (b *buffer) Size() int { return b.size }

func (b *buffer) memory() Memory { return b.Memory }

// Alloc implements backend.Backend.
func (d *Device) Alloc(size int) (backend.Buffer, error) {
	memory, err := d.pool.take(size)
	if memory == nil && err == nil {
		memory, err = d.allocate(size)
		if err != nil && d.pool.empty() == nil {
			memory, err = d.allocate(size)
		}
	}
	if err != nil {
		_ = d.pool.give(&buffer{size: size}, false) // there is nothing to free
		return nil, errs.WithHint(fmt.Errorf("%s: cannot allocate %s: %w", d.Info().ID, units.Format(size), err),
			"if another process has taken the memory, ask for less with --device-memory")
	}
	return &buffer{memory, size, d}, nil
}

func (d *Device) allocate(size int) (Memory, error) {
	// NVIDIA's OpenCL grants any size, and fails only at the first use.
	if size > d.Info().MemoryBytes {
		return nil, fmt.Errorf("the device has %s", units.Format(d.Info().MemoryBytes))
	}
	// The copy kernel reads whole vectors, the last one included.
	return d.driver.Alloc(layout.RoundUp(max(size, 1), vector))
}

// memoryOf returns the device memory behind a view.
func memoryOf(v backend.View) Memory { return v.Buffer.(interface{ memory() Memory }).memory() }

// command puts work on a stream's queue without waiting for it.
type command func(*stream) error

// run puts a command on the async queue. When profiling, it waits instead, and records the device's time.
func (d *Device) run(c command) error {
	if d.profile == nil {
		return d.async.add(d.driver, c)
	}
	return d.withStream(func(s *stream) error {
		spent, err := s.queue.Time(func() error { return c(s) })
		d.profile.Add(backend.PhaseKernel, spent)
		return err
	})
}

// time runs a command once to warm up, and then times it repeated.
func (d *Device) time(c command, repeats int) (spent time.Duration, err error) {
	err = d.withStream(func(s *stream) error {
		if err := c(s); err != nil {
			return err
		}
		spent, err = s.queue.Time(func() (err error) {
			for i := 0; i < repeats && err == nil; i++ {
				err = c(s)
			}
			return err
		})
		return err
	})
	return spent, err
}

// Close implements backend.Backend.
func (d *Device) Close() error {
	err := cmp.Or(d.async.finish(), d.async.close(), d.pool.empty())
	for range cap(d.streams) {
		err = cmp.Or(err, (<-d.streams).close())
	}
	for _, module := range d.programs {
		err = cmp.Or(err, module.Close())
	}
	if d.filler != nil {
		err = cmp.Or(err, d.filler.Free())
	}
	return cmp.Or(err, d.driver.Close())
}
