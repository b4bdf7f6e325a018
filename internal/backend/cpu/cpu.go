// Package cpu is the backend that is always there: Go, with SIMD for the inner loops.
package cpu

import (
	"bufio"
	"cmp"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"gpuarr/internal/backend"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Name is the name of the backend and of its one device.
const Name = "cpu"

// Device is a backend.Backend that computes in host memory, and so accepts backend.Host buffers.
type Device struct {
	profile *backend.Profile
	simd    simd
	linear  linearKernels
	threads int
	// lesserSorts is how many of the best sortSets are passed over.
	lesserSorts int
	workers     *semaphore.Weighted // limits the extra goroutines that work on large copies
}

// New returns the CPU backend.
func New(options backend.Options) *Device {
	return &Device{profile: options.Profile, simd: bestSIMD(), linear: linearSets()[0], threads: options.Threads, workers: semaphore.NewWeighted(int64(max(options.Threads-1, 0)))}
}

// Info implements backend.Backend.
func (*Device) Info() backend.Info {
	return backend.Info{ID: Name, Backend: Name, Name: modelName(), MemoryBytes: host.TotalMemory(), ComputeUnits: runtime.GOMAXPROCS(0)}
}

func modelName() string {
	if f, err := os.Open("/proc/cpuinfo"); err == nil {
		defer f.Close()
		for lines := bufio.NewScanner(f); lines.Scan(); {
			if key, name, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) == "model name" {
				return strings.TrimSpace(name)
			}
		}
	}
	return runtime.GOARCH + " processor"
}

type buffer []byte

func (b buffer) Size() int   { return len(b) }
func (b buffer) Free() error { return host.Free(b) }

// Alloc implements backend.Backend.
func (*Device) Alloc(size int) (backend.Buffer, error) {
	b, err := host.Alloc(size)
	return buffer(b), err
}

func bytesOf(v backend.View) []byte {
	if memory, ok := v.Buffer.(backend.Host); ok {
		return memory
	}
	return v.Buffer.(buffer)
}

// Upload implements backend.Backend. The one chunk is the buffer itself.
func (*Device) Upload(dst backend.View, fill backend.ChunkFunc) error {
	if err := backend.CheckViews(dst); err != nil || dst.Bytes() == 0 {
		return err
	}
	return fill(bytesOf(dst)[dst.Offset:][:dst.Bytes()], 0)
}

// Download implements backend.Backend.
func (d *Device) Download(src backend.View, drain backend.ChunkFunc) error {
	return d.Upload(src, drain)
}

// Copy implements backend.Backend.
func (d *Device) Copy(dst, src backend.View) error {
	if err := backend.CheckViews(dst, src); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	return d.parallelCopy(bytesOf(dst), bytesOf(src), layout.Collapse(dst.Layout, src.Layout))
}

// A copy larger than this is worth a second goroutine. The executor's tiles are
// mostly smaller, and it keeps the cores busy itself.
const parallelBytes = 8 * units.MiB

// parallelCopy halves a large copy, handing one half to another goroutine whenever a thread is free.
func (d *Device) parallelCopy(dst, src []byte, m layout.Move) error {
	if m.Bytes() <= parallelBytes || d.threads <= 1 {
		d.simd.copy(dst, src, m)
		return nil
	}
	var (
		group    sync.WaitGroup
		failures [2]error
	)
	for i, half := range halves(m) {
		work := func() error { return d.parallelCopy(dst, src, half) }
		if i == 0 && d.workers.TryAcquire(1) {
			group.Go(func() {
				failures[0] = host.Guard(work)
				d.workers.Release(1)
			})
		} else {
			failures[i] = host.Guard(work)
		}
	}
	group.Wait()
	return cmp.Or(failures[:]...)
}

// TimeCopy implements backend.Backend.
func (d *Device) TimeCopy(dst, src backend.View, repeats int) (time.Duration, error) {
	return timeRepeats(repeats, func() error { return d.Copy(dst, src) })
}

func timeRepeats(repeats int, work func() error) (time.Duration, error) {
	start := time.Now()
	for range repeats {
		if err := work(); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}

// Close implements backend.Backend.
func (*Device) Close() error { return nil }
