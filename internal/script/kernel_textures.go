package script

import (
	"cmp"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
)

// presented is an array, and how a CUDA kernel is to see it: as a texture, or through a tensor map if it has a box.
type presented struct {
	array    *array
	sampler  kernel.Sampler
	channels int // 0 if they are not given
	box      []int
	swizzle  int
}

func (p *presented) parts() []Value { return []Value{p.array} }

func (p *presented) typeName() string {
	if p.box != nil {
		return "tensormap"
	}
	return "texture"
}

// unwrapped returns the array of a texture or a tensor map, and any other value as it is.
func unwrapped(v Value) Value {
	if p, ok := v.(*presented); ok {
		return p.array
	}
	return v
}

func newTexture(in *interpreter, args []Value) Value {
	p := &presented{array: in.array(args[0]), sampler: sampler(in, args[1:4]).(kernel.Sampler)}
	if !isNone(args[4]) {
		p.channels = in.int(args[4])
		if !slices.Contains([]int{1, 2, 4}, p.channels) {
			fail("channels is %d, not 1, 2 or 4", p.channels)
		}
	}
	return p
}

// newTensorMap checks the driver's rules itself, as the driver does not say which is broken.
func newTensorMap(in *interpreter, args []Value) Value {
	p := &presented{array: in.array(args[0]), box: in.ints(args[1]), swizzle: in.int(args[2])}
	shape, size := p.array.shape(), p.array.dtype().Size
	last := len(shape) - 1
	switch {
	case len(shape) < 1 || len(shape) > 5 || shape.Size() == 0 || !slices.Contains([]int{1, 2, 4, 8}, size):
		fail("a tensor map takes 1 to 5 axes, none empty, of elements of up to 8 bytes; this is %v %v", p.array.dtype(), shape)
	case len(p.box) != len(shape) || slices.Min(p.box) < 1 || slices.Max(p.box) > 256:
		fail("the box of an array of shape %v has a length from 1 to 256 for each axis, not %v", shape, layout.Shape(p.box))
	case !slices.Contains([]int{0, 32, 64, 128}, p.swizzle):
		fail("swizzle is %d, not 0, 32, 64 or 128 bytes", p.swizzle)
	case p.box[last]*size%16 != 0 || last > 0 && shape[last]*size%16 != 0:
		fail("the rows of the array and of the box must be multiples of 16 bytes; they have %d and %d", shape[last]*size, p.box[last]*size)
	case p.swizzle > 0 && p.box[last]*size > p.swizzle:
		fail("a row of the box has %d bytes, which is more than the swizzle's %d", p.box[last]*size, p.swizzle)
	}
	return p
}

func (b *binder) tensorMap(at int, v Value, p kernel.Param) kernel.Link {
	m, ok := v.(*presented)
	if !ok || m.box == nil {
		fail("a CUtensorMap takes tensormap(ARRAY, box=SHAPE), not %s", describe(v))
	}
	// The type does not tell whether the kernel stores through the map.
	written := slices.Contains(b.Outputs, p.Name) || b.inScript && !m.array.readOnly
	o := b.operand(m.array, kernel.Param{Name: p.Name, Kind: kernel.KindTensorMap, ReadOnly: !written})
	return kernel.Link{At: at, Array: o, TensorMap: &kernel.TensorMap{Type: o.Initial.DType(), Shape: m.array.shape(), Box: m.box, Swizzle: m.swizzle}}
}

// texture links a texture or a surface. A plain array is one with the default sampler.
func (b *binder) texture(at int, v Value, p kernel.Param, kind kernel.Kind) kernel.Link {
	if a, isArray := v.(*array); isArray {
		v = &presented{array: a, sampler: defaultSampler}
	}
	given, ok := v.(*presented)
	if !ok || given.box != nil {
		fail("a %s takes texture(ARRAY), not %s", kind, describe(v))
	}
	p = kernel.Param{Name: p.Name, Kind: kind, ReadOnly: kind == kernel.KindTexture, Texel: p.Texel, Fetch: p.Fetch}
	o := b.operand(given.array, p)
	t := &kernel.Texture{Image: texelsOf(o.Initial, given.channels, p), Sampler: given.sampler, Fetch: p.Fetch}
	switch {
	case t.Sampler.Linear && t.Fetch == kernel.FetchFlat:
		fail("the kernel reads %s with tex1Dfetch, which does not filter", p.Name)
	case t.Sampler.Linear && isInteger(t.Image.Type) && !t.Image.Normalized:
		fail("only a texture that is read as floats can be filtered, and this one is %v", t.Image.Type)
	}
	return kernel.Link{At: at, Array: o, Texture: t}
}

// texelsOf reads an array's shape by the way that the kernel addresses it.
func texelsOf(a graph.Array, channels int, p kernel.Param) kernel.Image {
	shape, t, axes := a.Shape(), a.DType(), p.Fetch.Axes()
	last := len(shape) - 1
	if channels == 0 && axes > 0 && last == axes && (shape[last] == 2 || shape[last] == 4) {
		channels = shape[last]
	}
	if channels > 1 {
		if last < 1 || shape[last] != channels {
			fail("the last axis of shape %v is not %d channels", shape, channels)
		}
		shape = shape[:last]
	}
	if p.Fetch == kernel.FetchFlat {
		shape = layout.Shape{shape.Size()}
	}
	switch {
	case p.Fetch == "cube" || p.Fetch == "acube":
		fail("the kernel reads %s as a cube map, which is not supported", p.Name)
	case len(shape) < 1 || len(shape) > 3 || shape.Size() == 0:
		fail("shape %v is no texture: that takes 1 to 3 axes, none empty, and perhaps one more of channels", a.Shape())
	case axes > 0 && len(shape) != axes:
		fail("the kernel reads %s along %d axes, and it has shape %v", p.Name, axes, a.Shape())
	case t.Size > 4 || !isInteger(t) && t.Kind != dtype.KindFloat:
		fail("a texture holds floats or integers of up to 32 bits, not %v", t)
	}
	image := kernel.Image{Size: shape.Reversed(), Channels: cmp.Or(channels, 1), Type: t, Written: p.Writable()}
	image.Normalized = isNormalized(t, p)
	return image
}
