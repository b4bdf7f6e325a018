package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/dylib"
	"gpuarr/internal/errs"
)

// Name is the backend's name, and the start of its devices' names.
const Name = "opencl"

type device struct {
	id     deviceID
	info   backend.Info
	limits gpu.Limits
}

// Devices lists the devices of all platforms, those that are really the CPU last.
func Devices() ([]backend.Info, error) {
	devices, err := discover()
	infos := make([]backend.Info, len(devices))
	for i, d := range devices {
		infos[i] = d.info
	}
	return infos, err
}

var discover = sync.OnceValues(func() ([]device, error) {
	if err := load(); err != nil {
		return nil, err
	}
	defer dylib.RestoreSignals()
	platforms, s := enumerate(cl.GetPlatformIDs)
	var (
		gpus, cpus []device
		firstErr   error
	)
	if s != errPlatformNotFound {
		firstErr = s.check("listing OpenCL platforms")
	}
	// One broken platform or device does not hide the others.
	for p, platform := range platforms {
		ids, s := enumerate(func(limit uint32, ids *deviceID, count *uint32) status {
			return cl.GetDeviceIDs(platform, deviceTypeAll, limit, ids, count)
		})
		if s != errDeviceNotFound {
			firstErr = cmp.Or(firstErr, s.check("listing OpenCL devices"))
		}
		for i, id := range ids {
			switch d, err := describe(id, fmt.Sprintf("%s%d:%d", Name, p, i)); {
			case err != nil:
				firstErr = cmp.Or(firstErr, err)
			case d.limits.Emulated:
				cpus = append(cpus, d)
			default:
				gpus = append(gpus, d)
			}
		}
	}
	if len(gpus)+len(cpus) == 0 {
		return nil, errs.WithHint(cmp.Or(firstErr, errors.New("no OpenCL device found")), installHint)
	}
	return slices.Concat(gpus, cpus), nil
})

func enumerate[T any](list func(limit uint32, ids *T, count *uint32) status) ([]T, status) {
	var count uint32
	if s := list(0, nil, &count); s != success || count == 0 {
		return nil, s
	}
	ids := make([]T, count)
	if s := list(count, &ids[0], nil); s != success {
		return nil, s
	}
	return ids, success
}

func (id deviceID) query(what uint32) query {
	return func(limit int, value unsafe.Pointer, size *int) status {
		return cl.GetDeviceInfo(id, what, limit, value, size)
	}
}

func describe(id deviceID, label string) (device, error) {
	name, failure := id.query(deviceName).text()
	number := func(what uint32) int {
		n, s := id.query(what).number()
		failure = cmp.Or(failure, s)
		return n
	}
	d := device{
		id: id,
		info: backend.Info{
			ID: label, Backend: Name, Name: strings.TrimSpace(name),
			MemoryBytes: number(deviceGlobalMemSize), ComputeUnits: number(deviceMaxComputeUnits),
		},
		limits: gpu.Limits{
			GroupSize: number(deviceMaxWorkGroupSize), LocalBytes: number(deviceLocalMemSize),
			ArgumentBytes: number(deviceMaxParameterSize), Emulated: number(deviceType)&deviceTypeCPU != 0,
		},
	}
	return d, failure.check("querying " + label)
}
