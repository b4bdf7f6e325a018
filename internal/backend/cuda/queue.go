package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"
	"unsafe"

	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
)

type queue struct {
	*driver
	stream stream
	marks  [2]event // the start and end of a timing
	pinned []*byte
	gate   *uint32 // see TimeHeld
}

func (d *driver) NewQueue() (gpu.Queue, error) {
	q := &queue{driver: d}
	err := d.do("creating a stream", func() result {
		return cmp.Or(cu.StreamCreate(&q.stream, flagStreamNonBlocking), cu.EventCreate(&q.marks[0], 0), cu.EventCreate(&q.marks[1], 0))
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (q *queue) Pin(size int) ([]byte, error) {
	var p *byte
	if err := q.do("pinning host memory", func() result { return cu.MemHostAlloc(&p, size, 0) }); err != nil {
		return nil, err
	}
	q.pinned = append(q.pinned, p)
	return unsafe.Slice(p, size), nil
}

func (q *queue) Upload(dst gpu.Memory, offset int, src []byte) error {
	return q.do("uploading", func() result { return cu.MemcpyHtoD(address(dst, offset), &src[0], len(src), q.stream) })
}

func (q *queue) Download(dst []byte, src gpu.Memory, offset int) error {
	return q.do("downloading", func() result { return cu.MemcpyDtoH(&dst[0], address(src, offset), len(dst), q.stream) })
}

func (q *queue) Copy(dst gpu.Memory, dstOffset int, src gpu.Memory, srcOffset, size int) error {
	return q.do("copying", func() result {
		return cu.MemcpyDtoD(address(dst, dstOffset), address(src, srcOffset), size, q.stream)
	})
}

func (q *queue) Launch(f gpu.Function, grid gpu.Grid, args ...any) error {
	if grid.Groups > math.MaxInt32 {
		return fmt.Errorf("a launch of %d blocks is over CUDA's limit", grid.Groups)
	}
	g, params := kernel.Line(grid.Groups, grid.GroupSize), make([]any, 0, len(args))
	for _, arg := range args {
		if size, ok := arg.(gpu.Local); ok {
			g.Shared += int(size)
		} else {
			params = append(params, arg)
		}
	}
	return q.Dispatch(f, g, params)
}

func (q *queue) Dispatch(f gpu.Function, g kernel.Geometry, args []any) error {
	// The driver follows these pointers, and copies the values before it returns.
	var pinner runtime.Pinner
	defer pinner.Unpin()
	params, words := make([]unsafe.Pointer, len(args)), make([]uint64, len(args))
	pinner.Pin(unsafe.SliceData(words))
	for i, arg := range args {
		params[i] = unsafe.Pointer(&words[i])
		switch arg := arg.(type) {
		case kernel.Null:
		case kernel.Local:
			// CLUDA's parameter is an offset into dynamic shared memory.
			offset := layout.RoundUp(g.Shared, kernel.LocalAlignment)
			words[i], g.Shared = uint64(offset), offset+int(arg)
		case gpu.Memory:
			words[i] = uint64(address(arg, 0))
		case []byte:
			pinner.Pin(&arg[0])
			params[i] = unsafe.Pointer(&arg[0])
		default:
			return errors.New("images and samplers need an OpenCL device")
		}
	}
	if err := q.checkCooperation(f.(function), g); err != nil {
		return err
	}
	return q.do("launching a kernel", func() result {
		if g.Cooperative || g.Cluster[0] > 0 {
			return q.launchWithAttributes(f.(function), g, params)
		}
		return cu.LaunchKernel(f.(function), uint32(g.Groups[0]), uint32(g.Groups[1]), uint32(g.Groups[2]),
			uint32(g.Local[0]), uint32(g.Local[1]), uint32(g.Local[2]), uint32(g.Shared), q.stream, unsafe.SliceData(params), 0)
	})
}

func (q *queue) Wait() error {
	return q.do("running on the GPU", func() result { return cu.StreamSynchronize(q.stream) })
}

func (q *queue) Time(enqueue func() error) (time.Duration, error) { return q.time(enqueue, func() {}) }

// time calls queued once all its commands are in the stream.
func (q *queue) time(enqueue func() error, queued func()) (time.Duration, error) {
	mark := func(i int) error {
		return q.do("timing", func() result { return cu.EventRecord(q.marks[i], q.stream) })
	}
	failure := cmp.Or(mark(0), enqueue(), mark(1))
	queued()
	if err := cmp.Or(failure, q.Wait()); err != nil {
		return 0, err
	}
	var ms float32
	err := q.do("timing", func() result { return cu.EventElapsedTime(&ms, q.marks[0], q.marks[1]) })
	return time.Duration(float64(ms) * float64(time.Millisecond)), err
}

func (q *queue) Close() error {
	return q.do("closing a stream", func() result {
		r := cmp.Or(cu.EventDestroy(q.marks[0]), cu.EventDestroy(q.marks[1]), cu.StreamDestroy(q.stream))
		for _, p := range q.pinned {
			r = cmp.Or(r, cu.MemFreeHost(p))
		}
		return r
	})
}
