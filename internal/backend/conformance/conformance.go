// Package conformance is the one test suite that every backend must pass.
package conformance

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Effort scales the suite to the speed of a device.
type Effort struct {
	RandomCopies int
	MaxBytes     int // in one array; a case that needs more is left out
	// Programs bounds the cases of each kind that need a kernel compiled.
	Programs int
	// Algorithms does so for sorts, scans, products and their kin, whose kernels take PoCL seconds to compile.
	Algorithms int
	Huge       bool // whether a buffer of over 4 GiB can be had
}

// The efforts for real hardware, for a small or emulated device, and for a simulator.
var (
	Full      = Effort{RandomCopies: 1500, MaxBytes: 64 * units.MiB, Programs: 160, Algorithms: 24, Huge: true}
	Modest    = Effort{RandomCopies: 1500, MaxBytes: 64 * units.MiB, Programs: 14, Algorithms: 1}
	Simulated = Effort{RandomCopies: 120, MaxBytes: 80 * units.KiB, Programs: 9, Algorithms: 3}
)

type suite struct {
	backend.Backend
	Effort
}

// Run holds a backend to the contract in package backend, and closes it.
func Run(t *testing.T, device backend.Backend, effort Effort) {
	s := suite{device, effort}
	t.Run("Info", s.info)
	t.Run("FailedAlloc", s.failedAlloc)
	t.Run("Transfer", s.transfer)
	t.Run("ManyUploads", s.manyUploads)
	t.Run("TransferError", s.transferError)
	t.Run("OutOfBounds", s.outOfBounds)
	t.Run("Copy", s.copies)
	t.Run("RandomCopy", s.randomCopies)
	t.Run("ConcurrentCopy", s.concurrentCopies)
	t.Run("FarOffsets", s.farOffsets)
	t.Run("TimeCopy", s.timeCopy)
	t.Run("Join", s.joins)
	t.Run("Cast", s.casts)
	t.Run("Operations", s.operations)
	t.Run("MapLayouts", s.mapLayouts)
	t.Run("Reduce", s.reductions)
	t.Run("Take", s.takes)
	t.Run("Sort", s.sorts)
	t.Run("Search", s.searches)
	t.Run("Compact", s.compactions)
	t.Run("Tally", s.tallies)
	t.Run("Claim", s.claims)
	t.Run("Scan", s.scans)
	RunLinear(t, device, effort)
	must(t, device.Close())
}

// RunRandomCopies is that part of Run alone.
func RunRandomCopies(t *testing.T, device backend.Backend, effort Effort) {
	suite{device, effort}.randomCopies(t)
}

func (s suite) failedAlloc(t *testing.T) {
	_, err := s.Alloc(1 << 50)
	if err == nil || !strings.Contains(err.Error(), "cannot allocate") || !strings.Contains(err.Error(), "iB") {
		t.Errorf("allocating a petabyte gives %v", err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data) // never fails
	return data
}

// with calls use on a buffer that holds data, and returns what the buffer holds afterwards.
func (s suite) with(data []byte, use func(backend.Buffer) error) (after []byte, err error) {
	b, err := s.Alloc(len(data))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.Free()) }()
	if err := s.Upload(backend.Whole(b), func(chunk []byte, at int) error { copy(chunk, data[at:]); return nil }); err != nil {
		return nil, err
	}
	if err := use(b); err != nil {
		return nil, err
	}
	err = s.Download(backend.Whole(b), func(chunk []byte, at int) error {
		if at != len(after) {
			return errors.New("chunks came out of order")
		}
		after = append(after, chunk...)
		return nil
	})
	return after, err
}

func (s suite) info(t *testing.T) {
	if i := s.Info(); i.ID == "" || i.Backend == "" || i.Name == "" || i.MemoryBytes <= 0 || i.ComputeUnits <= 0 {
		t.Errorf("incomplete: %+v", i)
	}
}

func (s suite) transfer(t *testing.T) {
	for _, size := range []int{0, 1, 4097, units.MiB, 2*units.MiB + 1, 5*units.MiB - 3} {
		want, patch := noise(1, size+10), noise(2, size)
		got, err := s.with(want, func(b backend.Buffer) error {
			return s.Upload(backend.Span(b, 3, size), func(chunk []byte, at int) error { copy(chunk, patch[at:]); return nil })
		})
		must(t, err)
		copy(want[3:], patch)
		if !bytes.Equal(got, want) {
			t.Errorf("%d bytes at offset 3 came back changed", size)
		}
	}
	_, err := s.with(nil, func(backend.Buffer) error { return nil })
	must(t, err)
}

// A backend may queue small uploads. Each must still come after the work before it, however many there are.
func (s suite) manyUploads(t *testing.T) {
	const size, count = 100_001, 50
	want := noise(4, size*count)
	got, err := s.with(make([]byte, size*(count+1)), func(b backend.Buffer) (err error) {
		landing := backend.Span(b, size*count, size)
		for i := 0; i < count && err == nil; i++ {
			err = s.Upload(landing, func(chunk []byte, at int) error { copy(chunk, want[i*size+at:]); return nil })
			err = errors.Join(err, s.Copy(backend.Span(b, i*size, size), landing))
		}
		return err
	})
	must(t, err)
	if !bytes.HasPrefix(got, want) {
		t.Error("the uploads came back changed")
	}
}

func (s suite) transferError(t *testing.T) {
	refusal, data := errors.New("refused"), noise(3, 3*units.MiB)
	refuse := func([]byte, int) error { return refusal }
	got, err := s.with(data, func(b backend.Buffer) error {
		for _, err := range []error{s.Upload(backend.Whole(b), refuse), s.Download(backend.Whole(b), refuse)} {
			if !errors.Is(err, refusal) {
				t.Errorf("got %v, want the chunk function's error", err)
			}
		}
		return nil
	})
	must(t, err)
	if !bytes.Equal(got, data) {
		t.Error("the device is unusable after a refused transfer")
	}
}

func (s suite) outOfBounds(t *testing.T) {
	_, err := s.with(make([]byte, 100), func(b backend.Buffer) error {
		for _, offset := range []int{-1, 91} {
			if s.Copy(backend.Span(b, offset, 10), backend.Span(b, 40, 10)) == nil {
				t.Errorf("a copy to offset %d was accepted", offset)
			}
		}
		return nil
	})
	must(t, err)
}

func (s suite) concurrentCopies(t *testing.T) {
	var group errgroup.Group
	for seed := range 8 {
		group.Go(func() error {
			for i := range 1 + s.RandomCopies/100 {
				if err := s.checkCopy(randomCopy(1000*(seed+10)+i, s.MaxBytes)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
}

func (s suite) timeCopy(t *testing.T) {
	c := permuted(4, layout.Shape{40, 50}, 1, 0)
	must(t, s.checkWith(c, func(dst, src backend.View) error {
		spent, err := s.TimeCopy(dst, src, 2)
		if spent < 0 {
			t.Errorf("it took %v", spent)
		}
		return err
	}))
}
