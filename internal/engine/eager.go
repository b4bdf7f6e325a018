package engine

import (
	"math"
	"os"

	"gpuarr/internal/eager"
	"gpuarr/internal/graph"
	"gpuarr/internal/host"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// Eager says what a script computes at once on the host, with no plan.
type Eager struct {
	Engine *eager.Engine // nil if nothing is
	// A new array of up to Small elements is, and work on up to Large that needs no new memory for them.
	Small, Large int
	Discrete     bool // plans run on a device with its own memory
}

const (
	// The CPU is through with this many before a GPU has been told what to do.
	smallBesideGPU = 1 << 14
	// Work on more than this is planned while auto may yet choose a GPU, since it alone may pay for one.
	largeUnderAuto = 1 << 26
)

// LazyVariable names the environment variable that makes scripts plan all their work, so that tests can compare the two ways.
const LazyVariable = "GPUARR_TEST_LAZY"

// Eager returns what suits the device as it is now. It starts one that the user has named, which must work even if it gets nothing to do.
func (h *Host) Eager() (Eager, error) {
	j := h.Job
	if j.eager == nil {
		if os.Getenv(LazyVariable) != "" {
			return Eager{}, nil
		}
		budget, _ := h.scriptLimit()
		if j.Memory == 0 {
			host.AllowGarbage()
		}
		j.eager = eager.New(j.Backend.Threads, min(2*units.MiB+budget/16, 32*units.MiB))
		j.eager.MaxPooled = min(budget/32, 512*units.MiB)
		choice, err := Choose(j.Device, ForFiles)
		if err == nil && !choice.provisional {
			err = j.StartDevice(ForFiles)
		}
		if err != nil {
			return Eager{}, err
		}
	}
	switch {
	case j.backend == nil || j.choice.provisional:
		return Eager{j.eager, ops.MaxPlain, largeUnderAuto, false}, nil
	case j.choice.discrete():
		return Eager{j.eager, smallBesideGPU, smallBesideGPU, true}, nil
	}
	return Eager{j.eager, ops.MaxPlain, math.MaxInt, false}, nil
}

// Uploads reports whether a Temp lies on the host, so that a device with its own memory gets it anew for each use.
func (h *Host) Uploads(temp *graph.Temp) bool {
	return temp.Host != nil || h.Job.executor.HoldsOnHost(temp)
}

// Unwritten returns the arrays that have been saved but not yet written.
func (h *Host) Unwritten() (arrays []graph.Array) {
	for _, out := range h.Job.saved {
		arrays = append(arrays, out.Array)
	}
	return arrays
}

// freeArrayBytes is the share of a script's own arrays in its allowance.
const freeArrayBytes = 6 * units.MiB

// ReserveArrays sets aside memory for the arrays that a script holds itself, and returns how
// much there is. That is at most half of the budget and a little, and may be less than the least.
func (h *Host) ReserveArrays(least, most int) (int, error) {
	const free = freeArrayBytes
	budget, limit := h.scriptLimit()
	granted := min(most, least+max(budget/16, free), free+budget/2, max(limit-h.textBytes-h.valueBytes, free))
	if granted < least {
		return granted, nil
	}
	// What has been granted once stays so, as the collector is in no hurry to give memory back.
	h.arrayBytes = max(h.arrayBytes, granted)
	return granted, h.reserve(budget)
}
