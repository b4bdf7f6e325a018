// Package opencl is the gpu.Driver for OpenCL 1.2 and later, whose loader it loads at run time.
package opencl

import (
	"fmt"
	"sync"
	"unsafe"

	"gpuarr/internal/dylib"
	"gpuarr/internal/errs"
)

// status is an OpenCL error code.
type status int32

const (
	success             status = 0
	errDeviceNotFound   status = -1
	errPlatformNotFound status = -1001
)

var statusNames = map[status]string{
	-2: "device not available", -3: "compiler not available", -4: "out of device memory",
	-5: "out of resources", -6: "out of host memory", -11: "build failed", -12: "map failed",
	-14: "an earlier command failed", -30: "invalid value", -36: "invalid command queue",
	-42: "invalid binary", -43: "invalid build options", -46: "no such kernel", -51: "invalid argument size",
	-54: "invalid work-group size", -55: "invalid work-item size", -61: "larger than the device's largest allocation",
	-63: "invalid global size", -10: "image format not supported", -13: "misaligned sub-buffer", -15: "compilation failed",
	-17: "linking failed", -18: "the device cannot be divided", -19: "no information on arguments", -38: "invalid memory object",
	-40: "invalid image size", -41: "invalid sampler", -50: "invalid argument value", -52: "invalid arguments",
	-56: "invalid global offset", -59: "invalid operation", -66: "invalid compiler options", -68: "invalid number of compute units",
	-9999: "illegal access to memory",
}

const (
	deviceTypeCPU = 1 << 1
	deviceTypeAll = 0xffffffff

	deviceType             = 0x1000
	deviceMaxComputeUnits  = 0x1002
	deviceMaxWorkGroupSize = 0x1004
	deviceMaxParameterSize = 0x1017
	deviceGlobalMemSize    = 0x101f
	deviceLocalMemSize     = 0x1023
	deviceName             = 0x102b
	programBuildLog        = 0x1183
	profilingCommandStart  = 0x1282
	profilingCommandEnd    = 0x1283

	platformName = 0x902

	deviceMaxWorkItemSizes  = 0x1005
	deviceMaxAllocation     = 0x1010
	deviceImage2DMaxWidth   = 0x1011 // the height follows
	deviceImage3DMaxWidth   = 0x1013 // the height and the depth follow
	deviceImageSupport      = 0x1016
	deviceSingleFPConfig    = 0x101b
	deviceMaxConstantBuffer = 0x1020
	driverVersion           = 0x102d
	deviceVersion           = 0x102f
	deviceExtensions        = 0x1030
	devicePlatform          = 0x1031
	deviceHostUnifiedMemory = 0x1035
	deviceCVersion          = 0x103d
	deviceMaxSubDevices     = 0x1043
	deviceILVersion         = 0x105b
	deviceUUID              = 0x106a
	deviceWarpSizeNV        = 0x4003
	deviceTimeoutNV         = 0x4005
	deviceFreeMemoryAMD     = 0x4039
	deviceWavefrontAMD      = 0x4043
	devicePCIBusInfo        = 0x410f
	fpSubnormals            = 1 << 0
	fpCorrectlyRounded      = 1 << 7
	partitionByCounts       = 0x1087

	programBinarySizes         = 0x1165
	programBinaries            = 0x1166
	programKernelNames         = 0x1168
	kernelNumArgs              = 0x1191
	kernelWorkGroupSize        = 0x11b0
	kernelCompileWorkGroupSize = 0x11b1
	kernelLocalMemSize         = 0x11b2
	kernelPreferredMultiple    = 0x11b3
	kernelPrivateMemSize       = 0x11b4

	argAddress       = 0x1196
	argAccess        = 0x1197
	argTypeName      = 0x1198
	argTypeQualifier = 0x1199
	argName          = 0x119a
	addressLocal     = 0x119c
	addressConstant  = 0x119d
	addressPrivate   = 0x119e
	accessReadOnly   = 0x11a0
	qualifierConst   = 1 << 0

	eventStatus = 0x11d3

	bufferRegion   = 0x1220
	memImage2D     = 0x10f1
	memImage3D     = 0x10f2
	addressingNone = 0x1130 // the other modes follow
	filterNearest  = 0x1140
	filterLinear   = 0x1141

	queueProfilingEnable = 1 << 1
	memReadWrite         = 1 << 0
	memAllocHostPtr      = 1 << 4
	mapReadWrite         = 1<<0 | 1<<1
	nonBlocking          = 0
	blocking             = 1
)

// Handles that the platform hands out.
type (
	platformID uintptr
	deviceID   uintptr
	context    uintptr
	queueID    uintptr
	mem        uintptr
	programID  uintptr
	kernelID   uintptr
	event      uintptr
	samplerID  uintptr
)

// cl holds the loader's functions. Those that enqueue end with a wait list, which
// is always empty here, and the place for the command's event.
var cl struct {
	GetPlatformIDs func(limit uint32, ids *platformID, count *uint32) status                                    `sym:"clGetPlatformIDs"`
	GetDeviceIDs   func(p platformID, kind uint64, limit uint32, ids *deviceID, count *uint32) status           `sym:"clGetDeviceIDs"`
	GetDeviceInfo  func(d deviceID, what uint32, limit int, value unsafe.Pointer, size *int) status             `sym:"clGetDeviceInfo"`
	CreateContext  func(properties uintptr, count uint32, d *deviceID, notify, data uintptr, s *status) context `sym:"clCreateContext"`
	CreateQueue    func(c context, d deviceID, properties uint64, s *status) queueID                            `sym:"clCreateCommandQueue"`
	CreateBuffer   func(c context, flags uint64, size int, host uintptr, s *status) mem                         `sym:"clCreateBuffer"`

	CreateProgramWithSource func(c context, count uint32, texts **byte, lengths *int, s *status) programID                `sym:"clCreateProgramWithSource"`
	BuildProgram            func(p programID, count uint32, d *deviceID, options string, notify, data uintptr) status     `sym:"clBuildProgram"`
	GetProgramBuildInfo     func(p programID, d deviceID, what uint32, limit int, value unsafe.Pointer, size *int) status `sym:"clGetProgramBuildInfo"`
	CreateKernel            func(p programID, name string, s *status) kernelID                                            `sym:"clCreateKernel"`
	SetKernelArg            func(k kernelID, index uint32, size int, value unsafe.Pointer) status                         `sym:"clSetKernelArg"`

	WriteBuffer func(q queueID, m mem, block uint32, offset, size int, host *byte, waits uint32, list, done *event) status             `sym:"clEnqueueWriteBuffer"`
	ReadBuffer  func(q queueID, m mem, block uint32, offset, size int, host *byte, waits uint32, list, done *event) status             `sym:"clEnqueueReadBuffer"`
	CopyBuffer  func(q queueID, src, dst mem, srcOffset, dstOffset, size int, waits uint32, list, done *event) status                  `sym:"clEnqueueCopyBuffer"`
	MapBuffer   func(q queueID, m mem, block uint32, flags uint64, offset, size int, waits uint32, list, done *event, s *status) *byte `sym:"clEnqueueMapBuffer"`
	Unmap       func(q queueID, m mem, host *byte, waits uint32, list, done *event) status                                             `sym:"clEnqueueUnmapMemObject"`
	NDRange     func(q queueID, k kernelID, dims uint32, offset, global, local *int, waits uint32, list, done *event) status           `sym:"clEnqueueNDRangeKernel"`

	Flush            func(q queueID) status                                                 `sym:"clFlush"`
	Finish           func(q queueID) status                                                 `sym:"clFinish"`
	GetEventInfo     func(e event, what uint32, limit int, value *status, size *int) status `sym:"clGetEventInfo"`
	GetProfilingInfo func(e event, what uint32, limit int, value *uint64, size *int) status `sym:"clGetEventProfilingInfo"`

	GetPlatformInfo  func(p platformID, what uint32, limit int, value unsafe.Pointer, size *int) status           `sym:"clGetPlatformInfo"`
	GetProgramInfo   func(p programID, what uint32, limit int, value unsafe.Pointer, size *int) status            `sym:"clGetProgramInfo"`
	GetKernelInfo    func(k kernelID, what uint32, limit int, value unsafe.Pointer, size *int) status             `sym:"clGetKernelInfo"`
	GetKernelArgInfo func(k kernelID, index, what uint32, limit int, value unsafe.Pointer, size *int) status      `sym:"clGetKernelArgInfo"`
	GetGroupInfo     func(k kernelID, d deviceID, what uint32, limit int, value unsafe.Pointer, size *int) status `sym:"clGetKernelWorkGroupInfo"`
	CreateSubDevices func(d deviceID, properties *[4]int, limit uint32, parts *deviceID, count *uint32) status    `sym:"clCreateSubDevices"`
	CreateSubBuffer  func(m mem, flags uint64, kind uint32, region *[2]int, s *status) mem                        `sym:"clCreateSubBuffer"`

	CreateProgramWithBinary func(c context, count uint32, d *deviceID, sizes *int, binaries **byte, each, s *status) programID `sym:"clCreateProgramWithBinary"`
	CreateProgramWithIL     func(c context, code *byte, size int, s *status) programID                                         `sym:"clCreateProgramWithIL" optional:"true"`

	CompileProgram func(p programID, count uint32, d *deviceID, options string, headers uint32, programs, names, notify, data uintptr) status           `sym:"clCompileProgram"`
	LinkProgram    func(c context, count uint32, d *deviceID, options string, parts uint32, list *programID, notify, data uintptr, s *status) programID `sym:"clLinkProgram"`

	GetImageFormats func(c context, flags uint64, kind, limit uint32, formats *imageFormat, count *uint32) status             `sym:"clGetSupportedImageFormats"`
	CreateImage     func(c context, flags uint64, format *imageFormat, desc *imageDesc, host uintptr, s *status) mem          `sym:"clCreateImage"`
	CreateSampler   func(c context, normalized, addressing, filter uint32, s *status) samplerID                               `sym:"clCreateSampler"`
	BufferToImage   func(q queueID, src, dst mem, offset int, origin, region *[3]int, waits uint32, list, done *event) status `sym:"clEnqueueCopyBufferToImage"`
	ImageToBuffer   func(q queueID, src, dst mem, origin, region *[3]int, offset int, waits uint32, list, done *event) status `sym:"clEnqueueCopyImageToBuffer"`

	ReleaseSampler func(s samplerID) status `sym:"clReleaseSampler"`
	ReleaseContext func(c context) status   `sym:"clReleaseContext"`
	ReleaseQueue   func(q queueID) status   `sym:"clReleaseCommandQueue"`
	ReleaseMem     func(m mem) status       `sym:"clReleaseMemObject"`
	ReleaseProgram func(p programID) status `sym:"clReleaseProgram"`
	ReleaseKernel  func(k kernelID) status  `sym:"clReleaseKernel"`
	ReleaseEvent   func(e event) status     `sym:"clReleaseEvent"`
}

const installHint = "install an OpenCL driver: the GPU vendor's, or PoCL for the CPU (Debian: pocl-opencl-icd)"

var load = sync.OnceValue(func() error {
	err := dylib.Load(&cl, "libOpenCL.so.1", "libOpenCL.so")
	if err != nil && dylib.Supported {
		return errs.WithHint(fmt.Errorf("no OpenCL loader: %w", err), installHint)
	}
	return err
})

// check returns nil for success, and otherwise an error that says what was being done.
func (s status) check(doing string) error {
	if s == success {
		return nil
	}
	if name, ok := statusNames[s]; ok {
		return fmt.Errorf("%s: %s (OpenCL error %d)", doing, name, s)
	}
	return fmt.Errorf("%s: OpenCL error %d", doing, s)
}

// query is the form of OpenCL's Get*Info functions, once the object and the question are fixed.
type query func(limit int, value unsafe.Pointer, size *int) status

func (q query) text() (string, status) {
	var size int
	if s := q(0, nil, &size); s != success {
		return "", s
	}
	text := make([]byte, size+1)
	s := q(size, unsafe.Pointer(&text[0]), nil)
	return dylib.Text(text), s
}

// sizes reads three of size_t.
func (q query) sizes() (sizes [3]int, s status) {
	s = q(int(unsafe.Sizeof(sizes)), unsafe.Pointer(&sizes), nil)
	return sizes, s
}

// number reads an unsigned integer of up to 64 bits.
func (q query) number() (int, status) {
	var n int
	s := q(int(unsafe.Sizeof(n)), unsafe.Pointer(&n), nil)
	return n, s
}
