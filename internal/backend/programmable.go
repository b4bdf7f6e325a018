package backend

import (
	"errors"
	"time"

	"gpuarr/internal/kernel"
)

// Programmable is a Backend that runs users' kernels.
type Programmable interface {
	Backend

	// Build compiles a program, or finds it in the cache, and loads it. A
	// compiler's refusal is a *kernel.CompileError.
	Build(p *kernel.Program) (Program, error)

	// Capacity says how much can be allocated now.
	Capacity() (Capacity, error)

	// AllocGuarded is Alloc with a band of known bytes on either side.
	AllocGuarded(size int) (Guarded, error)

	// Launch runs a kernel once and returns its time by the device's clock. There is an argument for each parameter: a
	// Guarded, an Image, the []byte of a value, or a kernel.Null, kernel.Local, kernel.Sampler or kernel.Record. Then
	// there may be one for each variable: nil, a Guarded that holds it before and after, a kernel.Readback or a kernel.Record.
	Launch(f *kernel.Function, g kernel.Geometry, args []any, mode LaunchMode) (time.Duration, error)

	// Rate says what the device tells of itself and of a launch.
	Rate(f *kernel.Function, g kernel.Geometry) kernel.Rating
}

// LaunchMode says what a launch is for. In all but a plain one, the variables that get no argument start as they were compiled.
type LaunchMode int

// The modes.
const (
	PlainLaunch  LaunchMode = iota
	WarmUpLaunch            // the first of several
	TimedLaunch             // its time leaves out the host's
	ColdLaunch              // it is timed, after the device's cache has been filled with other bytes
)

// ErrNoColdTime is why a ColdLaunch did not run: there is no room for the bytes that fill the cache.
var ErrNoColdTime = errors.New("no room to flush the cache")

// Program is a user's program on a device. It lasts as long as the device is open.
type Program interface {
	Binary() *kernel.Binary
	// Function loads one of the Binary's kernels.
	Function(s kernel.Signature) (*kernel.Function, error)
}

// Capacity is the memory that a device has for arrays.
type Capacity struct {
	Free    int
	Largest int  // of one allocation
	OnHost  bool // the memory is the host's, and counts against its budget
}

// Guarded is a Buffer between guard bands.
type Guarded interface {
	Buffer
	// Breach looks for a changed byte in the bands. It returns the offset of the
	// nearest from the start of the buffer, which is negative or at least Size.
	Breach() (offset int, found bool, err error)
}

// GuardBytes is the length of each band.
const GuardBytes = 64 << 10

// Image is an argument that shows the elements of a buffer to a kernel as an image.
type Image struct {
	Buffer Guarded
	kernel.Image
}
