package kernel

import "gpuarr/internal/dtype"

// Function is a kernel that is loaded on a device.
type Function struct {
	Signature
	Limits Limits
	// Exact is set if a launch has exactly the items asked for, as OpenCL C
	// expects. Otherwise it has whole groups, and the kernel checks its bounds.
	Exact  bool
	Handle any // the backend's own
}

// Limits are what a kernel uses and may use on its device.
type Limits struct {
	GroupSize    int    `json:"max_group_size"`
	Usual        int    `json:"-"` // if set, the largest group that is sure to work; a user may ask for more
	GroupShape   [3]int `json:"max_group_shape"`
	Groups       [3]int `json:"max_groups,omitzero"`     // zero if there is no limit
	Required     [3]int `json:"required_group,omitzero"` // the one group that the kernel is compiled for
	Multiple     int    `json:"preferred_multiple"`
	Registers    int    `json:"registers,omitzero"` // for each item; zero if the driver does not say
	PrivateBytes int    `json:"private_bytes"`
	LocalBytes   int    `json:"local_bytes"`     // that the kernel declares
	MaxLocal     int    `json:"max_local_bytes"` // declared and asked for at launch, together
}

// Besides an array and the []byte of a value, an argument can be one of these.
type (
	// Null is a null pointer.
	Null struct{}
	// Local is this many bytes of group-local memory.
	Local int
	// Sampler says how an image is read.
	Sampler struct {
		Linear     bool
		Address    int // a position in AddressModes
		Normalized bool
	}
)

// LocalAlignment is what the size of each Local is rounded up to.
const LocalAlignment = 16

// AddressModes are the ways that a Sampler treats the outside of an image, in OpenCL's order.
var AddressModes = []string{"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"}

// Image says how an array is presented as an image.
type Image struct {
	Size     []int // width, height and perhaps depth
	Channels int
	Type     dtype.DType
	// Normalized has the kernel see integers as floats from 0 to 1, or from -1.
	Normalized bool
	Written    bool
}

// Binary is a compiled program, with all that the compiler told about it.
type Binary struct {
	Code    []byte // what the driver loads
	PTX     string // from CUDA's compiler, for one source
	Kernels []Signature
	Log     string // the compiler's warnings
	// Warnings are gpuarr's own, about what was left out.
	Warnings []string
}

// Rating is what a device tells of itself and of a launch. What it does not tell is zero.
type Rating struct {
	Bandwidth float64 // of its memory at best, in bytes a second
	Flops     float64 // in float32 at best, without tensor cores
	Occupancy float64 // the share of a compute unit's threads that the launch can keep resident
}
