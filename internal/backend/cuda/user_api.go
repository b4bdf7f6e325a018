package cuda

import (
	"sync"
	"unsafe"

	"gpuarr/internal/dylib"
)

const (
	attrClock             = 13
	attrMemoryClock       = 36
	attrBusWidth          = 37
	attrThreadsPerUnit    = 39
	funcLargeClusters     = 14
	launchCooperative     = 2
	launchCluster         = 4
	memoryDevice          = 2
	memoryArray           = 3
	resourceArray         = 0
	resourceLinear        = 2
	arrayLayered          = 1
	arraySurface          = 2
	textureReadAsInteger  = 1
	textureNormalized     = 2
	filterLinear          = 1
	addressWrap           = 0
	addressClamp          = 1
	addressMirror         = 2
	addressBorder         = 3
	formatUint8           = 1 // 16 and 32 bits follow
	formatInt8            = 8
	formatHalf            = 0x10
	formatFloat           = 0x20
	waitUntilAtLeast      = 0
	tensorMapUint8        = 0 // the types of tensorMapTypes follow
	tensorMapSwizzleNone  = 0 // those of 32, 64 and 128 bytes follow
	tensorMapPromoteLines = 2
)

type cudaArray uintptr

// launchConfig is CUlaunchConfig, and launchAttribute is CUlaunchAttribute.
type (
	launchConfig struct {
		grid, block [3]uint32
		shared      uint32
		stream      stream
		attributes  *launchAttribute
		count       uint32
	}
	launchAttribute struct {
		id, _ uint32
		value [16]uint32
	}
)

// arrayDescriptor is CUDA_ARRAY3D_DESCRIPTOR.
type arrayDescriptor struct {
	size                    [3]int
	format, channels, flags uint32
}

// copy3D is CUDA_MEMCPY3D.
type (
	copy3D struct {
		from, to copyEnd
		size     [3]int
	}
	copyEnd struct {
		_             [4]int
		memoryType    uint32
		_             uintptr
		device        devicePtr
		array         cudaArray
		_             uintptr
		pitch, height int
	}
)

// resourceDescriptor is CUDA_RESOURCE_DESC, and textureDescriptor is CUDA_TEXTURE_DESC.
type (
	resourceDescriptor struct {
		kind             uint32
		handle           uint64
		format, channels uint32
		bytes            int
		_                [28]uint32
	}
	textureDescriptor struct {
		address       [3]uint32
		filter, flags uint32
		_             [21]uint32
	}
)

// cuUser holds the driver's functions that only some of users' kernels need.
var cuUser struct {
	FuncGetModule   func(m *module, f function) result                                `sym:"cuFuncGetModule"`
	ModuleGetGlobal func(p *devicePtr, size *int, m module, name string) result       `sym:"cuModuleGetGlobal_v2"`
	Memset          func(p devicePtr, value uint8, size int, s stream) result         `sym:"cuMemsetD8Async"`
	WaitValue       func(s stream, p *uint32, value, flags uint32) result             `sym:"cuStreamWaitValue32_v2"`
	ActiveBlocks    func(blocks *int32, f function, threads int32, shared int) result `sym:"cuOccupancyMaxActiveBlocksPerMultiprocessor"`

	LaunchKernelEx func(c *launchConfig, f function, params *unsafe.Pointer, extra uintptr) result `sym:"cuLaunchKernelEx"`

	ArrayCreate    func(a *cudaArray, d *arrayDescriptor) result                                     `sym:"cuArray3DCreate_v2"`
	ArrayDestroy   func(a cudaArray) result                                                          `sym:"cuArrayDestroy"`
	Memcpy3D       func(c *copy3D, s stream) result                                                  `sym:"cuMemcpy3DAsync_v2"`
	TextureCreate  func(t *uint64, r *resourceDescriptor, d *textureDescriptor, view uintptr) result `sym:"cuTexObjectCreate"`
	TextureDestroy func(t uint64) result                                                             `sym:"cuTexObjectDestroy"`
	SurfaceCreate  func(s *uint64, r *resourceDescriptor) result                                     `sym:"cuSurfObjectCreate"`
	SurfaceDestroy func(s uint64) result                                                             `sym:"cuSurfObjectDestroy"`

	EncodeTensorMap func(m *byte, kind, rank uint32, start devicePtr, lengths, strides *uint64, box, steps *uint32,
		interleave, swizzle, promotion, fill uint32) result `sym:"cuTensorMapEncodeTiled"`
}

var loadUserAPI = sync.OnceValue(func() error { return dylib.Load(&cuUser, "libcuda.so.1") })
