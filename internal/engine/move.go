package engine

import (
	"runtime"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/plan"
	"gpuarr/internal/units"
)

// How auto moves a job that has begun on the CPU to a GPU.

const (
	// gpuStart is about what starting and ending CUDA take, with a kernel or two.
	gpuStart = 350 * time.Millisecond
	// perKernel is half of what compiling one takes, as it may be in the cache. Up to mostKernels are counted.
	perKernel, mostKernels = 12 * time.Millisecond, 100
)

// prospects are what is known of whether that would pay.
type prospects struct {
	gain      plan.Gain                 // so far
	bandwidth float64                   // the GPU's, once it has been asked
	kernels   map[string]bool           // that the plans so far would have needed
	foresee   func(plan.Gain) plan.Gain // set by a script
}

// mayMove reports whether the device is still open to choice. The tasks of a shard would each have to make the same one.
func (j *Job) mayMove() bool { return j.choice.provisional && j.Shard == nil }

// addGain counts some work, and returns the gain that is expected after it: that of a script's loops, and half of what is past, as a sign of what else may follow.
// Losses are forgotten beyond a point, as a script may go on to another kind of work.
func (j *Job) addGain(gain plan.Gain) (expected plan.Gain) {
	if j.foresee != nil {
		expected = j.foresee(gain)
	}
	expected = expected.Plus(j.gain, 0.5)
	j.gain = j.gain.Plus(gain, 1)
	if j.gain.On(j.bandwidth) < -gpuStart/8 {
		j.gain = plan.Gain{}
	}
	return expected
}

// moveToGPU moves the job from the CPU to a GPU once that would save more time than it takes to start,
// on this plan and the work expected. A loop of unknown length thus loses at most twice that time.
// It reports false, and the CPU goes on, if the user named the device or no GPU is fit for the work.
func (j *Job) moveToGPU(p *plan.Plan) bool {
	if !j.mayMove() {
		return false
	}
	gain := p.GainOnGPU(runtime.GOMAXPROCS(0))
	if j.kernels == nil {
		j.kernels = map[string]bool{}
	}
	if len(j.kernels) < mostKernels {
		p.AddKernels(j.kernels)
	}
	return j.moveIfPaid(j.addGain(gain).Plus(gain, 1))
}

// WorkedAtOnce counts a statement that was not planned.
func (h *Host) WorkedAtOnce(s plan.Statement) {
	if j := h.Job; j.mayMove() {
		j.Limits()
		j.moveIfPaid(j.addGain(s.GainOnGPU(runtime.GOMAXPROCS(0))))
	}
}

// moveIfPaid is moveToGPU, given the gain in all. No driver is loaded until that would pay on the fastest of GPUs.
func (j *Job) moveIfPaid(gain plan.Gain) bool {
	if gain.On(j.bandwidth) < gpuStart+perKernel*time.Duration(max(len(j.kernels)-2, 0)) {
		return false
	}
	better := Choice{name: cuda.Name, reason: "auto: there is enough arithmetic to pay for starting a GPU"}
	if j.bandwidth == 0 {
		j.bandwidth = usableBandwidth(better)
		j.choice.provisional = j.bandwidth > 0
		return j.choice.provisional && j.moveIfPaid(gain)
	}
	j.choice.provisional = false
	device := j.openIfFree(better)
	if device == nil {
		return false
	}
	j.choice, j.backend = better, func() (backend.Backend, error) { return device, nil }
	j.limits.Discrete, j.choiceShown = true, false
	j.executor.MoveTo(j.backend)
	return true
}

// usableBandwidth returns that of a CUDA device if it can run all of gpuarr's kernels, and otherwise zero.
func usableBandwidth(c Choice) float64 {
	// Looking for the compiler first avoids starting the driver in vain.
	if cuda.FindNVRTC() != nil {
		return 0
	}
	_, position, _, err := c.find()
	if err != nil || cuda.CheckOwnKernels(position) != nil {
		return 0
	}
	const least = 100e9 // a driver may not tell, as for a GPU that shares the host's memory
	return max(cuda.Bandwidth(position), least)
}

// With less free than this, a GPU could hold no array that is worth moving to it.
const leastFreeOnGPU = 64 * units.MiB

// openIfFree opens a device if it has memory free, and otherwise returns nil.
func (j *Job) openIfFree(c Choice) backend.Backend {
	device, err := c.Open(j.Backend)
	if err != nil {
		return nil
	}
	capacity, err := device.(backend.Programmable).Capacity()
	if err != nil || capacity.Free < leastFreeOnGPU {
		_ = device.Close() // nothing more is asked of it
		return nil
	}
	return device
}
