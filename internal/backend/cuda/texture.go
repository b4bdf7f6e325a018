package cuda

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"gpuarr/internal/dtype"
	"gpuarr/internal/kernel"
)

// addressModes are CUDA's for kernel.AddressModes.
var addressModes = []uint32{addressClamp, addressClamp, addressBorder, addressWrap, addressMirror}

func texelFormat(t dtype.DType) uint32 {
	wider := uint32(bits.TrailingZeros(uint(t.Size)))
	switch {
	case t == dtype.Float16:
		return formatHalf
	case t.Kind == dtype.KindFloat:
		return formatFloat
	case t.Kind == dtype.KindInt:
		return formatInt8 + wider
	}
	return formatUint8 + wider
}

// texture makes a texture or a surface of the texels at an address, and writes its handle to a place.
func (b *binding) texture(place []byte, texels devicePtr, t *kernel.Texture) result {
	resource, r := b.resource(texels, t)
	if r != success {
		return r
	}
	var handle uint64
	destroy := cuUser.TextureDestroy
	if t.Image.Written {
		r, destroy = cuUser.SurfaceCreate(&handle, &resource), cuUser.SurfaceDestroy
	} else {
		r = cuUser.TextureCreate(&handle, &resource, describeTexture(t), 0)
	}
	if r == success {
		b.free = append(b.free, func() result { return destroy(handle) })
		binary.LittleEndian.PutUint64(place, handle)
	}
	return r
}

func describeTexture(t *kernel.Texture) *textureDescriptor {
	mode := addressModes[t.Sampler.Address]
	d := &textureDescriptor{address: [3]uint32{mode, mode, mode}}
	if t.Sampler.Linear {
		d.filter = filterLinear
	}
	if t.Sampler.Normalized {
		d.flags |= textureNormalized
	}
	if !t.Image.Normalized {
		d.flags |= textureReadAsInteger
	}
	return d
}

// resource returns the memory itself for a flat texture, and otherwise a copy in the GPU's own layout.
func (b *binding) resource(texels devicePtr, t *kernel.Texture) (resourceDescriptor, result) {
	image := t.Image
	d := arrayDescriptor{format: texelFormat(image.Type), channels: uint32(image.Channels)}
	copy(d.size[:], image.Size)
	rowBytes := d.size[0] * image.Channels * image.Type.Size
	switch t.Fetch {
	case kernel.FetchFlat:
		return resourceDescriptor{kind: resourceLinear, handle: uint64(texels), format: d.format, channels: d.channels, bytes: rowBytes}, success
	case "a1d":
		d.flags, d.size[1], d.size[2] = arrayLayered, 0, d.size[1]
	case "a2d":
		d.flags = arrayLayered
	}
	if image.Written {
		d.flags |= arraySurface
	}
	var array cudaArray
	if r := cuUser.ArrayCreate(&array, &d); r != success {
		return resourceDescriptor{}, r
	}
	b.free = append(b.free, func() result { return cuUser.ArrayDestroy(array) })
	size := [3]int{rowBytes, max(d.size[1], 1), max(d.size[2], 1)}
	linear, own := copyEnd{memoryType: memoryDevice, device: texels, pitch: rowBytes, height: size[1]}, copyEnd{memoryType: memoryArray, array: array}
	if image.Written {
		b.collect = append(b.collect, func() result { return cuUser.Memcpy3D(&copy3D{own, linear, size}, b.stream) })
	}
	return resourceDescriptor{kind: resourceArray, handle: uint64(array)}, cuUser.Memcpy3D(&copy3D{linear, own, size}, b.stream)
}

// tensorMapTypes are in the driver's order. Any other type is moved as the unsigned integer of its size.
var tensorMapTypes = []dtype.DType{
	dtype.Uint8, dtype.Uint16, dtype.Uint32, dtype.Int32, dtype.Uint64, dtype.Int64, dtype.Float16, dtype.Float32, dtype.Float64, dtype.BFloat16,
}

// encodeTensorMap writes the CUtensorMap for the array at an address to a place.
func encodeTensorMap(place []byte, start devicePtr, m *kernel.TensorMap) result {
	const size, alignment = 128, 128
	kind := slices.Index(tensorMapTypes, m.Type)
	if kind < 0 {
		kind = slices.Index(tensorMapTypes, dtype.DType{Kind: dtype.KindUint, Size: m.Type.Size})
	}
	var (
		lengths, strides [5]uint64
		box, steps       [5]uint32
	)
	rank, stride := len(m.Shape), m.Type.Size
	for axis := range rank {
		length := m.Shape[rank-1-axis]
		stride *= length
		lengths[axis], strides[axis], box[axis], steps[axis] = uint64(length), uint64(stride), uint32(m.Box[rank-1-axis]), 1
	}
	room := make([]byte, size+alignment)
	encoded := room[-uintptr(unsafe.Pointer(&room[0]))%alignment:][:size]
	swizzle := tensorMapSwizzleNone + slices.Index([]int{0, 32, 64, 128}, m.Swizzle)
	r := cuUser.EncodeTensorMap(&encoded[0], uint32(tensorMapUint8+kind), uint32(rank), start, &lengths[0], &strides[0], &box[0], &steps[0],
		0, uint32(swizzle), tensorMapPromoteLines, 0)
	copy(place, encoded)
	return r
}
