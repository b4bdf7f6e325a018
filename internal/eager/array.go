// Package eager computes arrays that lie in the host's memory at once, with no plan. It is for statements so
// small that planning them would take longer than the work, and but for products it gives the bits that a plan would on the CPU.
//
// An elementwise function is not computed when it is called, but makes an Expr. A tree of those is then run
// a block at a time, straight into its target, so a statement has no temporaries.
package eager

import (
	"slices"
	"strings"
	"unsafe"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/sys"
	"gpuarr/internal/units"
)

// MaxAxes is the most axes that an array may have here.
const MaxAxes = 7

// Type is a dtype with what the loops need to know of it. There is one for each native numeric dtype, so those compare with ==.
type Type struct {
	dtype.DType
	// Code numbers the native numeric dtypes from one up to below Codes. It is zero for the rest, which can only be moved.
	Code int
	// Part is the type of a real number, or of each part of a complex one.
	Part expr.Type
	// Lone is the form of an array with no axes.
	Lone Form
}

// Codes is one more than the greatest Code.
const Codes = 15

var numeric = func() (all [Codes]Type) {
	for i, t := range dtype.Numeric {
		all[i+1] = Type{DType: t, Code: i + 1, Part: expr.TypeOf(t)}
	}
	return all
}()

func init() {
	for i := range numeric {
		numeric[i].Lone = Form{Type: &numeric[i], Size: 1, Dense: true}
	}
}

// The types that arithmetic on single numbers meets most.
var (
	Bool       = TypeOf(dtype.Bool)
	Int64      = TypeOf(dtype.Int64)
	Uint64     = TypeOf(dtype.Uint64)
	Float32    = TypeOf(dtype.Float32)
	Float64    = TypeOf(dtype.Float64)
	Complex128 = TypeOf(dtype.Complex128)
)

// TypeOf returns the Type of a dtype.
func TypeOf(t dtype.DType) *Type {
	for i := Codes - 1; i > 0; i-- {
		if own := &numeric[i]; own.Kind == t.Kind && own.Size == t.Size && own.DType == t {
			return own
		}
	}
	other := &Type{DType: t}
	other.Lone = Form{Type: other, Size: 1, Dense: true}
	return other
}

// IsComplex reports whether an element has two parts.
func (t *Type) IsComplex() bool { return t.Kind == dtype.KindComplex }

// IsWord reports whether an element is a number that fits in a word.
func (t *Type) IsWord() bool { return t.Code != 0 && !t.IsComplex() }

// Form is a dtype, a shape and strides in bytes. Unless it is an Input's it never changes, so many arrays can share one.
type Form struct {
	Type    *Type
	Shape   layout.Shape
	Strides []int
	Size    int  // in elements
	Dense   bool // the elements follow one another in C order
}

// MakeForm returns a Form, which keeps the slices.
func MakeForm(t *Type, shape layout.Shape, strides []int) Form {
	f := Form{Type: t, Shape: shape, Strides: strides}
	f.Measure()
	return f
}

// Measure sets Size and Dense.
func (f *Form) Measure() {
	size, dense := 1, true
	for axis := len(f.Shape) - 1; axis >= 0; axis-- {
		if f.Shape[axis] > 1 && f.Strides[axis] != size*f.Type.Size {
			dense = false
		}
		size *= f.Shape[axis]
	}
	f.Size, f.Dense = size, dense || size == 0
}

// DenseForm returns the form of an array in C order. It keeps the shape.
func DenseForm(t *Type, shape layout.Shape) *Form {
	if len(shape) == 0 {
		return &t.Lone
	}
	made := new(struct {
		Form
		strides [2]int
	})
	strides := made.strides[:0]
	stride := t.Size
	strides = append(strides, shape...)
	for axis := len(shape) - 1; axis >= 0; axis-- {
		strides[axis] = stride
		stride *= shape[axis]
	}
	made.Form = Form{Type: t, Shape: shape, Strides: strides, Size: shape.Size(), Dense: true}
	return &made.Form
}

// Bytes returns the size of the elements.
func (f *Form) Bytes() int { return f.Size * f.Type.Size }

// At returns the layout of an array of this form whose first element is at an offset.
func (f *Form) At(offset int) layout.Layout {
	return layout.Layout{Shape: f.Shape, Strides: f.Strides, Offset: offset, Width: f.Type.Size}
}

// Buffer is memory that holds elements.
type Buffer struct {
	// Data is nil while some elements are only in the cache of columns. See Sync.
	Data []byte
	// Writes counts the changes. An Expr must be computed before its operands change, and this catches one that was not.
	Writes uint32
	// Loan is Data as lazy arrays read it, or nil if none does. Data must not change while one of those is live.
	Loan *graph.Constant

	columns *columnCache
}

// Bytes returns memory of undefined content, which the collector frees.
func Bytes(size int) []byte {
	// A Builder is the one way to have the runtime leave memory as it is.
	var b strings.Builder
	b.Grow(max(size, 1))
	b.WriteByte(0)
	return preferHugePages(unsafe.Slice(unsafe.StringData(b.String()), size))
}

// Zeros is Bytes for memory that is all zeros. The system supplies the pages of a large one only as they are touched.
func Zeros(size int) []byte { return preferHugePages(make([]byte, size)) }

// BytesOf returns the memory of some numbers.
func BytesOf[T int | float64](numbers []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), 8*len(numbers))
}

func preferHugePages(data []byte) []byte {
	if len(data) >= 2*units.MiB {
		sys.Advise(data, sys.HugePages)
	}
	return data
}

// Array is elements in a Buffer, the result of an Expr, or with neither of those one number.
type Array struct {
	*Form
	Buffer *Buffer
	Expr   *Expr
	// Offset is that of the first element in the Buffer, or the bits of the number.
	Offset int
	shifts *axes // see Roll
}

// Number returns an array with no axes. The type is no wider than the word.
func Number(t *Type, bits uint64) Array { return Array{Form: &t.Lone, Offset: int(bits)} }

// Layout returns where the elements lie in the Buffer.
func (a *Array) Layout() layout.Layout { return a.At(a.Offset) }

// Band returns some steps along one axis of an array in a Buffer.
func (a *Array) Band(axis, start, length int) Array {
	shape := slices.Clone(a.Shape)
	shape[axis] = length
	return Array{Form: new(MakeForm(a.Type, shape, a.Strides)), Buffer: a.Buffer, Offset: a.Offset + start*a.Strides[axis]}
}

// Load returns the element of 1, 2, 4 or 8 bytes at an offset, as the low bits of a word.
func Load(data []byte, offset, width int) uint64 {
	at := unsafe.Pointer(unsafe.SliceData(data[offset : offset+width]))
	switch width {
	case 8:
		return *(*uint64)(at)
	case 4:
		return uint64(*(*uint32)(at))
	case 2:
		return uint64(*(*uint16)(at))
	}
	return uint64(*(*uint8)(at))
}

// Store is the reverse of Load.
func Store(data []byte, offset, width int, bits uint64) {
	at := unsafe.Pointer(unsafe.SliceData(data[offset : offset+width]))
	switch width {
	case 8:
		*(*uint64)(at) = bits
	case 4:
		*(*uint32)(at) = uint32(bits)
	case 2:
		*(*uint16)(at) = uint16(bits)
	default:
		*(*uint8)(at) = uint8(bits)
	}
}
