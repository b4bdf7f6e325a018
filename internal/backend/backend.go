// Package backend is the contract between the executor and a device.
//
// The comments on Backend are binding, and package conformance holds every
// implementation to them.
package backend

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Backend is an open device. Every call behaves as if its work were done when it returns, except that a later
// call may be the one to report its failure. Calls are safe from many goroutines so long as none touches bytes that another writes.
type Backend interface {
	Info() Info

	// Alloc returns size bytes, possibly zero, of undefined content.
	Alloc(size int) (Buffer, error)

	// Upload sets the bytes of dst, which is dense. It calls fill with consecutive
	// chunks, in order, each with its position counted from the start of dst.
	// The chunks are the backend's own (on a GPU pinned, unless dst is small) and valid only during the call.
	Upload(dst View, fill ChunkFunc) error

	// Download is the reverse of Upload. drain must not change a chunk.
	Download(src View, drain ChunkFunc) error

	// Copy moves each element of src to the same index of dst, bit for bit, and
	// writes no other byte. The views have one shape and width and do not overlap.
	// Any width, alignment and stride is allowed, but dst holds no byte twice.
	Copy(dst, src View) error

	// Map sets each element of dst to p's result for the inputs' elements at that index. The views have
	// one shape and any strides, and dst overlaps no input. Outside host memory, every element is Aligned.
	// Exact operations give the bits of expr's portable loops, except that a NaN may be any NaN. Where
	// p.IsCast, a NaN has NumPy's bits too, provided that the views are dense or in host memory.
	Map(dst View, p *expr.Program, inputs []View) error

	// Reduce is Map for inputs with one more axis, of a count from 1 to MaxFold, along which r combines
	// p's results. It combines neighbours, then neighbouring pairs and so on, with r's identity after the
	// last. So the result is the same on every device, and folding such results again continues the same tree.
	Reduce(dst View, r *expr.Reduction, count int, p *expr.Program, inputs []View) error

	// Take is Copy, but each element comes from further along src's buffer, by the int64 count of bytes
	// at that index of offsets. The caller ensures that those are multiples of align, and within bounds.
	Take(dst, src, offsets View, align int) error

	Joiner
	Linear
	Orderer
	Scanner

	// TimeCopy runs Copy repeats times back to back and returns the time of all, by the device's own clock.
	TimeCopy(dst, src View, repeats int) (time.Duration, error)

	// Close releases the device. Buffers must be freed first.
	Close() error
}

// ErrInexact is wrapped by the error of a Map or a Reduce that a device's floats are not good enough for.
var ErrInexact = errors.New("which NumPy's result needs")

// MaxFold is the most elements that one Reduce combines: few enough for a tile under any budget.
const MaxFold = 256

// ChunkFunc fills or drains one chunk of a transfer. An error ends the transfer and is returned as it is.
type ChunkFunc func(chunk []byte, at int) error

// Info describes a device. Its JSON form is that of `gpuarr devices --json`.
type Info struct {
	ID           string `json:"id"`
	Backend      string `json:"backend"`
	Name         string `json:"name"`
	MemoryBytes  int    `json:"memory_bytes"`
	ComputeUnits int    `json:"compute_units"`
}

// Options are the settings that a device is opened with.
type Options struct {
	Threads int      // the most CPU threads that the backend may keep busy
	Profile *Profile // where to add the time of transfers, compilation and kernels; may be nil
	// ComputeUnits asks for a part of an OpenCL device; zero for all of it.
	ComputeUnits int
	// Frugal has a device hold no more memory than was once in use, even to save allocating it again.
	Frugal bool
}

// Buffer is memory that a device can compute on.
type Buffer interface {
	Size() int
	Free() error
}

// Host is memory that the caller owns, such as a mapped file, used as a Buffer.
// Only a backend that computes in host memory accepts it.
type Host []byte

// Size implements Buffer.
func (h Host) Size() int { return len(h) }

// Free implements Buffer; the memory stays the caller's.
func (Host) Free() error { return nil }

// Counting is a Buffer of the int64s from zero up, which takes no memory. Only Map and Reduce read it.
type Counting struct{}

// Size implements Buffer.
func (Counting) Size() int { return layout.MaxBytes }

// Free implements Buffer.
func (Counting) Free() error { return nil }

// View is an array in a Buffer.
type View struct {
	Buffer Buffer
	layout.Layout
}

// Part returns the elements of v that a view selects.
func (v View) Part(of layout.View) View { return View{v.Buffer, v.View(of)} }

// Whole returns all of a buffer as an array of bytes.
func Whole(b Buffer) View { return Span(b, 0, b.Size()) }

// Span returns part of a buffer as an array of bytes.
func Span(b Buffer, offset, size int) View {
	return View{b, layout.Dense(layout.Shape{size}, 1).Shifted(offset)}
}

// CheckViews returns an error unless the views share a shape and lie inside
// their buffers. Backends call it first, as their kernels check no bounds.
func CheckViews(views ...View) error {
	for _, v := range views {
		if low, high := v.Extent(); low < 0 || high > v.Buffer.Size() {
			return fmt.Errorf("internal error: bytes %d to %d lie outside a buffer of %d", low, high, v.Buffer.Size())
		}
		if !slices.Equal(v.Shape, views[0].Shape) {
			return fmt.Errorf("internal error: shapes %v and %v differ", views[0].Shape, v.Shape)
		}
	}
	return nil
}

// Layouts returns the layouts of some views.
func Layouts(views ...View) []layout.Layout {
	all := make([]layout.Layout, len(views))
	for i, v := range views {
		all[i] = v.Layout
	}
	return all
}

// Unfold checks the arguments of Reduce. It returns the layouts of dst and of the
// inputs without their last axis, all merged, and each input's stride along that axis.
func Unfold(dst View, count int, inputs []View) (outer []layout.Layout, steps []int, err error) {
	outer = []layout.Layout{dst.Layout}
	for _, in := range inputs {
		if !slices.Equal(in.Shape, append(slices.Clip(dst.Shape), count)) {
			return nil, nil, fmt.Errorf("internal error: shape %v does not fold by %d to %v", in.Shape, count, dst.Shape)
		}
		last := len(dst.Shape)
		steps = append(steps, in.Strides[last])
		outer = append(outer, layout.Layout{Shape: dst.Shape, Strides: in.Strides[:last], Offset: in.Offset, Width: in.Width})
	}
	return layout.Merge(outer), steps, cmp.Or(CheckViews(dst), CheckViews(inputs...))
}
