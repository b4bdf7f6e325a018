package cuda

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/expr"
)

// FFTVariable is to cuFFT what BLASVariable is to cuBLAS.
const FFTVariable = "GPUARR_CUFFT"

type (
	fftStatus int32
	fftHandle int32
)

const fftSuccess fftStatus = 0

const (
	fftR2C     = 0x2a
	fftC2C     = 0x29
	fftD2Z     = 0x6a
	fftZ2Z     = 0x69
	fftForward = -1
	fftInverse = 1
)

// maxPlans bounds the device memory that the tables of plans take.
const maxPlans = 32

// cufft is the library, with the plans that it has made for a device.
type cufft struct {
	api struct {
		Create            func(h *fftHandle) fftStatus                                     `sym:"cufftCreate"`
		Destroy           func(h fftHandle) fftStatus                                      `sym:"cufftDestroy"`
		SetAutoAllocation func(h fftHandle, on int32) fftStatus                            `sym:"cufftSetAutoAllocation"`
		MakePlan1d        func(h fftHandle, n, kind, rows int32, work *int) fftStatus      `sym:"cufftMakePlan1d"`
		SetStream         func(h fftHandle, s stream) fftStatus                            `sym:"cufftSetStream"`
		SetWorkArea       func(h fftHandle, work devicePtr) fftStatus                      `sym:"cufftSetWorkArea"`
		ExecR2C           func(h fftHandle, src, dst devicePtr) fftStatus                  `sym:"cufftExecR2C"`
		ExecD2Z           func(h fftHandle, src, dst devicePtr) fftStatus                  `sym:"cufftExecD2Z"`
		ExecC2C           func(h fftHandle, src, dst devicePtr, direction int32) fftStatus `sym:"cufftExecC2C"`
		ExecZ2Z           func(h fftHandle, src, dst devicePtr, direction int32) fftStatus `sym:"cufftExecZ2Z"`
	}
	mu    sync.Mutex
	plans map[fftKey]fftPlan
}

type fftKey struct{ length, kind, rows int32 }

type fftPlan struct {
	handle fftHandle
	work   int // the bytes of scratch that it needs
}

// FFT implements gpu.Vendor.
func (d *driver) FFT() gpu.FFT {
	d.vendor.findFFT.Do(func() {
		l := &cufft{plans: map[fftKey]fftPlan{}}
		works := func() bool {
			var h fftHandle
			return l.api.Create(&h) == fftSuccess && l.api.Destroy(h) == fftSuccess
		}
		if d.loadLibrary("libcufft", FFTVariable, &l.api, works) {
			d.vendor.fft = l
		}
	})
	if d.vendor.fft == nil {
		return nil
	}
	return d.vendor.fft
}

// Transform implements gpu.FFT.
func (l *cufft) Transform(on gpu.Queue, dst, src, work gpu.Span, rows int, t backend.Transform) (queued bool, err error) {
	if rows*(t.Length+2) > math.MaxInt32 {
		return false, nil
	}
	key := fftKey{int32(t.Length), map[expr.Type]int32{expr.F32: fftC2C, expr.F64: fftZ2Z}[t.Type], int32(rows)}
	if t.Real {
		key.kind = map[expr.Type]int32{expr.F32: fftR2C, expr.F64: fftD2Z}[t.Type]
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	q, status := on.(*queue), fftSuccess
	err = q.do("transforming", func() result {
		if len(l.plans) == maxPlans {
			if r := cu.StreamSynchronize(q.stream); r != success {
				return r
			}
			l.destroyPlans()
		}
		// A plan that cannot be made is no failure, as gpuarr's own kernels need none.
		plan, ok := l.plan(key)
		queued = ok && plan.work <= work.Size
		if !queued {
			return success
		}
		status = l.api.SetStream(plan.handle, q.stream)
		if plan.work > 0 {
			status = cmp.Or(status, l.api.SetWorkArea(plan.handle, address(work.Memory, work.Offset)))
		}
		if status == fftSuccess {
			status = l.execute(plan.handle, key.kind, address(dst.Memory, dst.Offset), address(src.Memory, src.Offset), t.Inverse)
		}
		return success
	})
	if err == nil && status != fftSuccess {
		err = libraryError(fmt.Errorf("transforming: cuFFT failed with status %d", status), FFTVariable)
	}
	return queued, err
}

func (l *cufft) plan(key fftKey) (plan fftPlan, ok bool) {
	if plan, ok := l.plans[key]; ok {
		return plan, true
	}
	if l.api.Create(&plan.handle) != fftSuccess {
		return plan, false
	}
	if l.api.SetAutoAllocation(plan.handle, 0) != fftSuccess || l.api.MakePlan1d(plan.handle, key.length, key.kind, key.rows, &plan.work) != fftSuccess {
		l.api.Destroy(plan.handle)
		return plan, false
	}
	l.plans[key] = plan
	return plan, true
}

func (l *cufft) execute(h fftHandle, kind int32, dst, src devicePtr, inverse bool) fftStatus {
	direction := int32(fftForward)
	if inverse {
		direction = fftInverse
	}
	switch kind {
	case fftR2C:
		return l.api.ExecR2C(h, src, dst)
	case fftD2Z:
		return l.api.ExecD2Z(h, src, dst)
	case fftC2C:
		return l.api.ExecC2C(h, src, dst, direction)
	}
	return l.api.ExecZ2Z(h, src, dst, direction)
}

func (l *cufft) destroyPlans() {
	for _, plan := range l.plans {
		l.api.Destroy(plan.handle)
	}
	clear(l.plans)
}
