package exec_test

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/units"
)

var errExhausted = errors.New("the device is out of memory")

// exhaustible is a backend that grants only so many allocations.
type exhaustible struct {
	backend.Backend
	left atomic.Int64
}

func (e *exhaustible) Alloc(size int) (backend.Buffer, error) {
	if e.left.Add(-1) < 0 {
		return nil, errExhausted
	}
	return e.Backend.Alloc(size)
}

// The rig reports a buffer that is never freed.
func TestWhicheverAllocationFailsNothingLeaks(t *testing.T) {
	goroutines := runtime.NumGoroutine()
	for granted, failed := int64(0), true; failed; granted++ {
		device := &exhaustible{Backend: cpu.New(backend.Options{})}
		device.left.Store(granted)
		r := newRig(t, device)
		content := r.output(ops.T(r.open(zeros(1000, 1000), false)), false)
		err := r.run(plan.Limits{Memory: units.MiB, Threads: 4})
		failed = device.left.Load() < 0
		if failed != errors.Is(err, errExhausted) || failed != (content() == nil) || granted == 0 && !failed {
			t.Errorf("with %d allocations: got %v and an output of %d bytes", granted, err, len(content()))
		}
		r.close()
	}
	// A goroutine that has said it is done takes a moment more to end.
	for deadline := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines were left", runtime.NumGoroutine()-goroutines)
		}
	}
}
