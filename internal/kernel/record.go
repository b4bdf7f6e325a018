package kernel

import (
	"slices"

	"gpuarr/internal/dtype"
)

// Record is an argument that refers to arrays: a struct with pointers, a table of them, a texture or a tensor map.
// Its bytes are complete only once the arrays lie on the device.
type Record struct {
	Bytes []byte
	Links []Link
	// InMemory has the kernel get the address of the bytes, and not the bytes.
	InMemory bool
}

// Link is the place in a Record for an array's address, or for an object that is made from the array.
type Link struct {
	At    int
	Array any // as each layer holds one: see MapArrays
	// Rows asks for so many addresses, one after the other, of places RowBytes apart.
	Rows, RowBytes int
	Texture        *Texture
	TensorMap      *TensorMap
}

// Texture says how CUDA presents an array as a texture, or as a surface if it is Written.
type Texture struct {
	Image   Image
	Sampler Sampler
	Fetch   Fetch
}

// Fetch is how a kernel addresses a texture, in PTX's words.
type Fetch string

// Besides these there are "1d", "2d" and "3d", and "a1d" and "a2d" for arrays of layers.
const (
	FetchUnknown Fetch = ""
	FetchFlat    Fetch = "flat" // by an integer, with no filter
)

// Axes returns those of the array, a layer's included, or 0 if any number will do.
func (f Fetch) Axes() int {
	return map[Fetch]int{"1d": 1, "2d": 2, "3d": 3, "a1d": 2, "a2d": 3}[f]
}

// TensorMap describes an array in C order to the engine that copies boxes of it.
type TensorMap struct {
	Type       dtype.DType
	Shape, Box []int // in NumPy's order
	Swizzle    int   // in bytes
}

// Readback is the argument for a Variable that keeps its own value, and is copied to an array after the launch.
type Readback struct{ Array any }

// MapArrays returns some arguments with what f gives for each, or for each array within one.
func MapArrays(args []any, f func(any) any) []any {
	mapped := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case Readback:
			mapped[i] = Readback{f(arg.Array)}
		case Record:
			arg.Links = slices.Clone(arg.Links)
			for j := range arg.Links {
				arg.Links[j].Array = f(arg.Links[j].Array)
			}
			mapped[i] = arg
		default:
			mapped[i] = f(arg)
		}
	}
	return mapped
}
