package cpu

import (
	"math"
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
)

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Cast implements backend.Backend.
func (d *Device) Cast(dst, src backend.View, to, from dtype.DType) error {
	if err := backend.CheckViews(dst, src); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	out, in := bytesOf(dst)[dst.Offset:][:dst.Bytes()], bytesOf(src)[src.Offset:][:src.Bytes()]
	c := casting{out: out, step: 1, to: to.Component()}
	if to.Kind == dtype.KindComplex && from.Kind != dtype.KindComplex {
		clear(out)
		c.step = 2
	}
	c.from(from.Component(), in)
	return nil
}

// casting is the target of a cast between real types. With a step of two it
// fills the real parts of complex numbers.
type casting struct {
	out  []byte
	step int
	to   dtype.DType
}

func as[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(*new(T))))
}

func (c casting) from(t dtype.DType, in []byte) {
	switch t {
	case dtype.Bool:
		inBlocks(c, in, func(b byte) uint8 { return min(b, 1) }) // a file may hold any byte for true
	case dtype.Int8:
		castFrom(c, as[int8](in))
	case dtype.Int16:
		castFrom(c, as[int16](in))
	case dtype.Int32:
		castFrom(c, as[int32](in))
	case dtype.Int64:
		castFrom(c, as[int64](in))
	case dtype.Uint8:
		castFrom(c, in)
	case dtype.Uint16:
		castFrom(c, as[uint16](in))
	case dtype.Uint32:
		castFrom(c, as[uint32](in))
	case dtype.Uint64:
		castFrom(c, as[uint64](in))
	case dtype.Float16:
		if c.to == dtype.Float32 {
			apply(as[uint32](c.out), c.step, as[uint16](in), halfToSingle)
		} else {
			apply(as[uint64](c.out), c.step, as[uint16](in), halfToDouble)
		}
	case dtype.Float32:
		if c.to == dtype.Float16 {
			apply(as[uint16](c.out), c.step, as[uint32](in), singleToHalf)
		} else {
			castFrom(c, as[float32](in))
		}
	case dtype.Float64:
		castFrom(c, as[float64](in))
	}
}

// inBlocks casts the values that prepare makes of in, a few at a time.
func inBlocks[S any, T number](c casting, in []S, prepare func(S) T) {
	var block [1024]T
	for at := 0; at < len(in); at += len(block) {
		n := min(len(block), len(in)-at)
		apply(block[:], 1, in[at:at+n], prepare)
		castFrom(casting{out: c.out[at*c.step*c.to.Size:], step: c.step, to: c.to}, block[:n])
	}
}

func castFrom[S number](c casting, in []S) {
	switch c.to {
	case dtype.Int8, dtype.Uint8:
		convert(c.out, c.step, in)
	case dtype.Int16, dtype.Uint16:
		convert(as[uint16](c.out), c.step, in)
	case dtype.Int32, dtype.Uint32:
		convert(as[uint32](c.out), c.step, in)
	case dtype.Int64, dtype.Uint64:
		convert(as[uint64](c.out), c.step, in)
	case dtype.Float16:
		// An integer that float64 cannot hold exactly overflows float16 either way.
		apply(as[uint16](c.out), c.step, in, func(v S) uint16 { return doubleToHalf(math.Float64bits(float64(v))) })
	case dtype.Float32:
		convert(as[float32](c.out), c.step, in)
	case dtype.Float64:
		convert(as[float64](c.out), c.step, in)
	}
}

func convert[D, S number](out []D, step int, in []S) {
	for i, v := range in {
		out[i*step] = D(v)
	}
}

func apply[D, S any](out []D, step int, in []S, f func(S) D) {
	for i, v := range in {
		out[i*step] = f(v)
	}
}
