package cpu

import (
	"testing"

	"golang.org/x/sys/unix"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/conformance"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
)

// fenced puts each buffer against a page that cannot be touched, at its end or
// at its start, so that a vector load that strays outside it is a crash.
type fenced struct {
	*Device
	atEnd bool
	t     *testing.T
}

func (f fenced) Alloc(size int) (backend.Buffer, error) {
	page := unix.Getpagesize()
	inner := layout.RoundUp(size, page)
	whole, err := host.Alloc(inner + 2*page)
	if err != nil {
		return nil, err
	}
	f.t.Cleanup(func() { _ = host.Free(whole) })
	for _, fence := range [][]byte{whole[:page], whole[page+inner:]} {
		if err := unix.Mprotect(fence, unix.PROT_NONE); err != nil {
			return nil, err
		}
	}
	if f.atEnd {
		return backend.Host(whole[page+inner-size:][:size:size]), nil
	}
	return backend.Host(whole[page:][:size:size]), nil
}

func TestConformance(t *testing.T) {
	options := backend.Options{Threads: 3}
	t.Run("portable", func(t *testing.T) {
		d := New(options)
		d.simd, d.lesserSorts = portable, 2
		conformance.Run(t, d, conformance.Full)
	})
	t.Run("SIMD fenced at the end", func(t *testing.T) { conformance.Run(t, fenced{New(options), true, t}, conformance.Full) })
	t.Run("SIMD fenced at the start", func(t *testing.T) { conformance.Run(t, fenced{New(options), false, t}, conformance.Full) })
}
