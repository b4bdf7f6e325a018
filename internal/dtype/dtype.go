// Package dtype describes NumPy's element types and its rules for combining them.
package dtype

import (
	"fmt"
	"slices"
	"strconv"
)

// Kind is NumPy's one-letter class of a type.
type Kind byte

// The numeric kinds, then those that can be moved but not computed with.
const (
	KindBool     Kind = 'b'
	KindUint     Kind = 'u'
	KindInt      Kind = 'i'
	KindFloat    Kind = 'f'
	KindComplex  Kind = 'c'
	KindBytes    Kind = 'S'
	KindUnicode  Kind = 'U'
	KindVoid     Kind = 'V' // raw bytes and records
	KindDate     Kind = 'M'
	KindDuration Kind = 'm'
)

// DType is an element type. Equal types compare equal with ==.
//
// gpuarr runs on little-endian processors only, so "native" means little-endian.
type DType struct {
	Kind      Kind
	Size      int    // bytes in one element
	BigEndian bool   // never set where byte order has no meaning
	Unit      string // of a date or duration, with its brackets: "[ms]"
	Fields    string // of a record: the list of its fields, as np.save prints it
	Name      string // of a type that ml_dtypes adds, such as bfloat16
}

// The 14 numeric types, in native byte order.
var (
	Bool       = DType{Kind: KindBool, Size: 1}
	Int8       = DType{Kind: KindInt, Size: 1}
	Int16      = DType{Kind: KindInt, Size: 2}
	Int32      = DType{Kind: KindInt, Size: 4}
	Int64      = DType{Kind: KindInt, Size: 8}
	Uint8      = DType{Kind: KindUint, Size: 1}
	Uint16     = DType{Kind: KindUint, Size: 2}
	Uint32     = DType{Kind: KindUint, Size: 4}
	Uint64     = DType{Kind: KindUint, Size: 8}
	Float16    = DType{Kind: KindFloat, Size: 2}
	Float32    = DType{Kind: KindFloat, Size: 4}
	Float64    = DType{Kind: KindFloat, Size: 8}
	Complex64  = DType{Kind: KindComplex, Size: 8}
	Complex128 = DType{Kind: KindComplex, Size: 16}
)

// Numeric lists the 14 numeric types, each before every type it can safely be cast to.
var Numeric = []DType{
	Bool, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64,
	Float16, Float32, Float64, Complex64, Complex128,
}

// IsNumeric reports whether t is one of Numeric, in either byte order.
// Long doubles are not: their format depends on the machine that wrote them.
func (t DType) IsNumeric() bool {
	_, ok := kindRank[t.Kind]
	return ok && t.Component().Size <= 8
}

// CompletedFrom returns the type that a cast from another gives, where t leaves a string's width or a time's unit open.
func (t DType) CompletedFrom(from DType) DType {
	switch {
	case t.Size == 0 && t.IsString() && from.IsString():
		return t.holding(from)
	case t.Size == 0 && t.IsString() && from.spelledWidth() > 0:
		return t.holding(DType{Kind: KindBytes, Size: from.spelledWidth()})
	case t.Unit == "" && t.Kind == from.Kind:
		t.Unit = from.Unit
	}
	return t
}

// spelledWidth returns how many characters NumPy allows for a number or a date, and 0 for any other type.
func (t DType) spelledWidth() int {
	switch {
	case t.Kind == KindDate:
		return []int{4, 22, 25, 28, 28, 32, 35, 38, 42, 45, 48, 51, 54, 57}[t.rank()+1]
	case t.IsNumeric():
		return []int{5, 4, 3, 6, 5, 11, 10, 21, 20, 32, 32, 32, 64, 64}[slices.Index(Numeric, t.Native())]
	}
	return 0
}

// IsString reports whether t holds bytes or Unicode characters.
func (t DType) IsString() bool { return t.Kind == KindBytes || t.Kind == KindUnicode }

// holding returns a type of strings made wide enough for the characters of another.
func (t DType) holding(other DType) DType {
	per := map[Kind]int{KindBytes: 1, KindUnicode: 4}
	t.Size = max(t.Size, other.Size/per[other.Kind]*per[t.Kind])
	return t
}

// Native returns t in native byte order.
func (t DType) Native() DType {
	t.BigEndian = false
	return t
}

// Component returns the unit that byte order applies to: half of a complex
// number, one character of a string, and otherwise t itself.
func (t DType) Component() DType {
	switch t.Kind {
	case KindComplex:
		t.Kind, t.Size = KindFloat, t.Size/2
	case KindUnicode:
		t.Size = 4
	}
	return t
}

func (t DType) hasByteOrder() bool {
	return t.Kind != KindBytes && t.Kind != KindVoid && t.Component().Size > 1
}

// Code returns NumPy's dtype.str, such as "<f4" or "|S5".
func (t DType) Code() string {
	order, count := '|', t.Size
	switch {
	case t == Float8E5M2:
		return "<f1" // which np.save writes, though np.load refuses it
	case t.BigEndian:
		order = '>'
	case t.hasByteOrder() || t.Name != "":
		order = '<'
	}
	if t.Kind == KindUnicode {
		count /= 4
	}
	return fmt.Sprintf("%c%c%d%s", order, t.Kind, count, t.Unit)
}

// String returns NumPy's str(dtype).
func (t DType) String() string {
	name, named := kindNames[t.Kind]
	switch {
	case t.IsRecord():
		return t.recordString()
	case t.Name != "":
		return t.Name
	case !named || t.BigEndian:
		return t.Code()
	case t.Kind == KindBool:
		return name
	}
	return name + strconv.Itoa(8*t.Size) + t.Unit
}

var kindNames = map[Kind]string{
	KindBool: "bool", KindUint: "uint", KindInt: "int", KindFloat: "float", KindComplex: "complex",
	KindDate: "datetime", KindDuration: "timedelta",
}

// Word is the position of one number within a record.
type Word struct{ Offset, Size int }
