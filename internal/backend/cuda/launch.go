package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
)

var (
	_ gpu.Binder = (*queue)(nil)
	_ gpu.Rater  = (*driver)(nil)
)

// checkCooperation returns an error if the blocks of a cooperative launch cannot all run at once.
func (d *driver) checkCooperation(f function, g kernel.Geometry) error {
	if !g.Cooperative && g.Cluster[0] == 0 {
		return nil
	}
	if g.Cluster[0] > 0 && d.arch < 90 {
		return fmt.Errorf("clusters need sm_90 or later, and %s is sm_%d", d.info.ID, d.arch)
	}
	each, err := d.residentBlocks(f, g)
	blocks, most := layout.Shape(g.Groups[:]).Size(), each*d.info.ComputeUnits
	if err == nil && g.Cooperative && blocks > most {
		return errs.WithHint(fmt.Errorf("a grid that synchronises must fit on the GPU at once, which is %d of these blocks and not %d", most, blocks),
			"launch --grid %d, if the kernel loops over its elements", most)
	}
	return err
}

// residentBlocks returns how many blocks of a launch one multiprocessor can hold.
func (d *driver) residentBlocks(f function, g kernel.Geometry) (int, error) {
	if err := loadUserAPI(); err != nil {
		return 0, err
	}
	var blocks int32
	err := d.do("querying a kernel", func() result {
		return cuUser.ActiveBlocks(&blocks, f, int32(layout.Shape(g.Local[:]).Size()), g.Shared)
	})
	return int(blocks), err
}

func (q *queue) launchWithAttributes(f function, g kernel.Geometry, params []unsafe.Pointer) result {
	var attributes []launchAttribute
	if g.Cooperative {
		attributes = append(attributes, launchAttribute{id: launchCooperative, value: [16]uint32{1}})
	}
	if c := g.Cluster; c[0] > 0 {
		attributes = append(attributes, launchAttribute{id: launchCluster, value: [16]uint32{uint32(c[0]), uint32(c[1]), uint32(c[2])}})
		cu.FuncSetAttribute(f, funcLargeClusters, 1) // if a cluster over 8 is not allowed, the launch says so
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&attributes[0])
	config := launchConfig{shared: uint32(g.Shared), stream: q.stream, attributes: &attributes[0], count: uint32(len(attributes))}
	for axis := range 3 {
		config.grid[axis], config.block[axis] = uint32(g.Groups[axis]), uint32(g.Local[axis])
	}
	return cuUser.LaunchKernelEx(&config, f, unsafe.SliceData(params), 0)
}

// longestHold ends the wait if a launch does not return before its kernel has run, as under a profiler.
const longestHold = 50 * time.Millisecond

// TimeHeld has the stream wait for a word in the host's memory.
func (q *queue) TimeHeld(enqueue func() error) (time.Duration, error) {
	if q.gate == nil {
		word, err := q.Pin(4)
		if err := cmp.Or(err, loadUserAPI()); err != nil {
			return 0, err
		}
		q.gate = (*uint32)(unsafe.Pointer(&word[0]))
		*q.gate = 0
	}
	gate, next := q.gate, atomic.LoadUint32(q.gate)+1
	open := func() { atomic.CompareAndSwapUint32(gate, next-1, next) }
	// A driver that cannot wait for a word still gives a time, which is a few microseconds too long.
	_ = q.do("holding a stream", func() result { return cuUser.WaitValue(q.stream, gate, next, waitUntilAtLeast) })
	defer time.AfterFunc(longestHold, open).Stop()
	return q.time(enqueue, open)
}

// optionalAttribute returns zero for one that the driver lacks.
func (d *driver) optionalAttribute(which int32) float64 {
	var value int32
	cu.DeviceGetAttribute(&value, which, d.device)
	return float64(value)
}

// bandwidth is in bytes a second. The clock is in kilohertz, and memory moves twice in a cycle.
func (d *driver) bandwidth() float64 {
	return 2 * 1e3 * d.optionalAttribute(attrMemoryClock) * d.optionalAttribute(attrBusWidth) / 8
}

// Bandwidth returns the bytes that a device's memory can move in a second, or zero if that is not known. It needs no context.
func Bandwidth(ordinal int) float64 {
	d, err := describe(ordinal)
	if err != nil {
		return 0
	}
	return d.bandwidth()
}

// Rate implements gpu.Rater.
func (d *driver) Rate(f gpu.Function, g kernel.Geometry) (r kernel.Rating) {
	attribute := d.optionalAttribute
	lanes := 128.0 // of float32, in a multiprocessor
	if d.arch == 60 || d.arch >= 70 && d.arch <= 80 {
		lanes = 64
	}
	// Clocks are in kilohertz, and a multiply-add is two operations.
	r.Bandwidth = d.bandwidth()
	r.Flops = 2 * 1e3 * attribute(attrClock) * lanes * float64(d.info.ComputeUnits)
	blocks, _ := d.residentBlocks(f.(function), g) // zero if it fails
	r.Occupancy = float64(blocks*layout.RoundUp(layout.Shape(g.Local[:]).Size(), d.warp)) / max(attribute(attrThreadsPerUnit), 1)
	return r
}
