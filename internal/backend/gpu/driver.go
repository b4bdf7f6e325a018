// Package gpu is the backend for every device that has its own memory. Its
// kernels and the choice among them are written once, over a thin Driver.
package gpu

import (
	"errors"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/kernel"
)

// Driver is one open device of CUDA or OpenCL. It deals in bytes and knows
// nothing of arrays. Its methods are safe from many goroutines.
type Driver interface {
	Info() backend.Info
	Limits() Limits
	// Alloc returns at least one byte of device memory, aligned to 16 bytes or more.
	Alloc(size int) (Memory, error)
	// Window returns part of an allocation as Memory of its own, which must be freed first.
	Window(m Memory, offset, size int) (Memory, error)
	Capacity() (backend.Capacity, error)
	NewQueue() (Queue, error)
	// Builtin loads one of gpuarr's own programs.
	Builtin(p Builtin) (Module, error)
	Compiler() Compiler
	// Load loads what the Compiler made, in this process or in an earlier one.
	Load(b *kernel.Binary) (Module, error)
	Close() error
}

// Compiler builds users' programs for one device.
type Compiler interface {
	// Language is kernel.CUDA or kernel.OpenCL.
	Language() kernel.Dialect
	// Identity differs whenever the same source could give another binary. Its first
	// line names the target. It is cheap, as a hit in the cache needs nothing else.
	Identity() (string, error)
	// Compile builds and links a program's units. For a compiled form there are
	// none, and it only lists the kernels, whose parameters are then unknown.
	Compile(p *kernel.Program, units []kernel.Unit) (*kernel.Binary, error)
}

// Limits are the properties of a device that kernels are fitted to.
type Limits struct {
	GroupSize  int // work items in a group
	LocalBytes int // group-local memory
	// ArgumentBytes is the room for all of a kernel's arguments.
	ArgumentBytes int
	// AsyncLoads marks a device that can fill local memory without passing through registers.
	AsyncLoads bool
	// BytesPerCycle is the memory's bandwidth for each compute unit and cycle of its clock, or zero if that is not known.
	BytesPerCycle float64
	// Emulated marks a device that is really the CPU. It gains nothing from a
	// second queue, and compiles a kernel again for each new group size.
	Emulated bool
	// What an OpenCL device may lack; the last two concern float32.
	NoDoubles, NoSubnormals, RoughDivision bool
	// NoReductions marks a compiler that crashes on some of their kernels.
	NoReductions bool
}

// Memory is an allocation on the device.
type Memory interface {
	Free() error
}

// Module is a loaded program.
type Module interface {
	Function(name string) (Function, error)
	// Limits is for a user's kernel, and GroupLimits for one of gpuarr's own.
	Limits(f Function) (kernel.Limits, error)
	GroupLimits(f Function) (GroupLimits, error)
	Close() error
}

// GroupLimits bound the work group of one kernel. Its registers and static local memory can make them lower than the device's Limits.
type GroupLimits struct {
	Items      int
	LocalBytes int // for a Local; negative if the kernel takes more than there is without one
}

// ErrWatchdog is wrapped by the error for a kernel that the driver stopped for taking too long.
var ErrWatchdog = errors.New("the display's watchdog stopped a kernel for running too long")

// WatchdogHint says what to do about that.
const WatchdogHint = "use a GPU that drives no display, or shorten each launch with a smaller --device-memory (and --by-rows, for a kernel of your own)"

// Function is a kernel of a Module, meaningful only to its Driver.
type Function any

// Queue runs commands in order, for one goroutine at a time. Commands return
// before they are done; Wait waits for all of them and reports their failures.
type Queue interface {
	// Pin returns host memory that transfers can use directly. It lasts until Close.
	Pin(size int) ([]byte, error)
	// Upload and Download take memory from Pin, which the caller leaves alone until Wait.
	Upload(dst Memory, offset int, src []byte) error
	Download(dst []byte, src Memory, offset int) error
	Copy(dst Memory, dstOffset int, src Memory, srcOffset, size int) error
	// Launch starts a kernel. An argument is a Memory, a Local, or the []byte of a value.
	Launch(f Function, grid Grid, args ...any) error
	// Dispatch starts a user's kernel. An argument is a Memory, an Image, the
	// []byte of a value, or a kernel.Null, kernel.Local or kernel.Sampler.
	Dispatch(f Function, g kernel.Geometry, args []any) error
	Wait() error
	// Time calls enqueue, waits, and returns the device's time for what it queued.
	Time(enqueue func() error) (time.Duration, error)
	Close() error
}

// Grid is the shape of a launch.
type Grid struct {
	Groups, GroupSize int
}

// Image is an argument whose texels lie in Memory, in C order, before and after the launch.
type Image struct {
	Texels Memory
	kernel.Image
}

// Local is an argument that asks for this many bytes of group-local memory.
type Local int
