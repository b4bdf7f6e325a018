// Package kernel knows a user's kernel apart from any device: its source and
// dialect, its signature, and the shape of its launch.
package kernel

import (
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
)

// Type is a C type, as the device's compiler lays it out.
type Type struct {
	Name string
	Size int // zero for void
	// Scalar is set if the type is a number, a vector, or a struct of one kind of number.
	Scalar   dtype.DType
	Lanes    int     // the numbers in a vector; one for a scalar and zero for a struct
	Pointers bool    // it is an address or a Handle, or holds one
	Fields   []Field // of a struct, if they are known
	// Target is what an address points to, if that is known.
	Target      *Type
	ConstTarget bool
	// Handle is KindTexture, KindSurface or KindTensorMap for a type that stands for an array.
	Handle Kind
}

// Pointer returns the type of an address.
func Pointer(target Type, constant bool) Type {
	return Type{Name: target.Name + "*", Size: 8, Pointers: true, Target: &target, ConstTarget: constant}
}

// Writes reports whether a value of the type lets a kernel change an array.
func (t Type) Writes() bool {
	return t.Target != nil && !t.ConstTarget || t.Handle == KindSurface ||
		slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Writes() })
}

// Field is a member of a struct.
type Field struct {
	Name   string
	Offset int
	Count  int // more than one for an array
	Type   Type
}

// Number returns a scalar type.
func Number(name string, t dtype.DType) Type {
	return Type{Name: name, Size: t.Size, Scalar: t, Lanes: 1}
}

// Struct returns a struct type.
func Struct(name string, size int, fields []Field) Type {
	t := Type{Name: name, Size: size, Fields: fields}
	if len(fields) == 0 {
		return t
	}
	t.Pointers = slices.ContainsFunc(fields, func(f Field) bool { return f.Type.Pointers })
	first := fields[0].Type.Scalar
	if first.Size > 0 && size%first.Size == 0 && !slices.ContainsFunc(fields, func(f Field) bool { return f.Type.Scalar != first }) {
		t.Scalar = first
	}
	return t
}

// Slots returns how many scalars fit in one value, padding included; one for a mixed struct.
func (t Type) Slots() int {
	if t.Scalar.Size == 0 {
		return 1
	}
	return t.Size / t.Scalar.Size
}

// DType returns the type of an array that holds t: its scalar, or else a record.
// It reports false for void.
func (t Type) DType() (dtype.DType, bool) {
	if t.Handle != "" {
		return dtype.DType{}, false
	}
	if t.Scalar.Size > 0 {
		return t.Scalar, true
	}
	return t.record(), t.Size > 0
}

// record returns a struct as a record type, or as plain bytes if its fields are unknown or overlap.
func (t Type) record() dtype.DType {
	var fields []dtype.Field
	end := 0
	for _, f := range t.Fields {
		if f.Offset < end {
			fields = nil
			break
		}
		d, known := f.Type.DType()
		if !known {
			d = dtype.DType{Kind: dtype.KindVoid, Size: f.Type.Size}
		}
		shape := slices.DeleteFunc([]int{f.Count, f.Type.Slots()}, func(n int) bool { return n == 1 })
		fields = append(fields, dtype.Field{Name: f.Name, Type: d, Shape: shape, Offset: f.Offset})
		end = f.Offset + f.Count*f.Type.Size
	}
	if fields == nil {
		return dtype.DType{Kind: dtype.KindVoid, Size: t.Size}
	}
	return dtype.Record(fields, t.Size)
}

// scalarNames are the types that mean the same in every dialect on a 64-bit device.
var scalarNames = map[dtype.DType]string{
	dtype.Bool:       "bool ga_bool",
	dtype.Int8:       "char int8_t ga_byte",
	dtype.Uint8:      "uchar uint8_t ga_ubyte",
	dtype.Int16:      "short int16_t ga_short",
	dtype.Uint16:     "ushort uint16_t ga_ushort",
	dtype.Int32:      "int int32_t ga_int",
	dtype.Uint32:     "uint uint32_t ga_uint",
	dtype.Int64:      "long longlong int64_t ptrdiff_t intptr_t ssize_t ga_long ga_ssize",
	dtype.Uint64:     "ulong ulonglong uint64_t size_t uintptr_t ga_ulong ga_size",
	dtype.Float16:    "half __half ga_half",
	dtype.BFloat16:   "__nv_bfloat16 nv_bfloat16",
	dtype.Float8E4M3: "__nv_fp8_e4m3",
	dtype.Float8E5M2: "__nv_fp8_e5m2",
	dtype.Float32:    "float ga_float",
	dtype.Float64:    "double ga_double",
	dtype.Complex64:  "cuComplex cuFloatComplex complex<float> ga_cfloat",
	dtype.Complex128: "cuDoubleComplex complex<double> ga_cdouble",
}

// Named returns the type that a well-known name stands for: "unsigned long", "ga_half",
// "float4". The language matters to vectors of three, which OpenCL pads to four.
func Named(name string, language Dialect) (Type, bool) {
	if name == "void" {
		return Type{Name: name}, true
	}
	if handle, ok := handles[name]; ok && language == CUDA {
		handle.Name, handle.Pointers = name, true
		return handle, true
	}
	base, lanes := vectorOf(oneWord(name))
	for scalar, names := range scalarNames {
		if slices.Contains(strings.Fields(names), base) {
			t := Type{Name: name, Size: lanes * scalar.Size, Scalar: scalar, Lanes: lanes}
			if lanes == 3 && language == OpenCL {
				t.Size += scalar.Size
			}
			return t, true
		}
	}
	return Type{}, false
}

// handles are CUDA's types that stand for an array.
var handles = map[string]Type{
	"cudaTextureObject_t": {Size: 8, Handle: KindTexture}, "CUtexObject": {Size: 8, Handle: KindTexture},
	"cudaSurfaceObject_t": {Size: 8, Handle: KindSurface}, "CUsurfObject": {Size: 8, Handle: KindSurface},
	"CUtensorMap": {Size: 128, Handle: KindTensorMap}, "CUtensorMap_st": {Size: 128, Handle: KindTensorMap},
}

// vectorOf splits the name of a vector, such as float4, __nv_bfloat162 or __nv_fp8x4_e4m3. Any other name has one lane.
func vectorOf(name string) (scalar string, lanes int) {
	for _, lanes := range []int{16, 8, 4, 3, 2, 1} {
		digits := strconv.Itoa(lanes)
		if before, after, found := strings.Cut(name, "fp8x"+digits); found {
			return before + "fp8" + after, lanes
		}
		stem, found := strings.CutSuffix(name, digits)
		if found && !strings.HasSuffix(stem, "bfloat") && !strings.Contains(stem, "fp8") {
			return stem, lanes
		}
	}
	return name, 1
}

// oneWord turns C's ways to spell an integer type into OpenCL's: "long unsigned int" is "ulong".
func oneWord(name string) string {
	sign, size := "", "int"
	for _, word := range strings.Fields(name) {
		switch word {
		case "unsigned":
			sign = "u"
		case "char", "short", "long":
			size = word
		case "signed", "int":
		default:
			return name
		}
	}
	if name == "" {
		return ""
	}
	return sign + size
}

// CLUDAName returns CLUDA's name for a native numeric type.
func CLUDAName(t dtype.DType) string {
	_, names, _ := strings.Cut(scalarNames[t], "ga_")
	name, _, _ := strings.Cut(names, " ")
	return "ga_" + name
}
