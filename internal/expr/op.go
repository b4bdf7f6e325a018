// Package expr is typed elementwise programs, and the table of NumPy's functions that are made of them.
//
// A backend knows only a few dozen operations on real numbers. Complex
// arithmetic, float16 arithmetic and NumPy's special cases are composed from
// those here, once, so they are the same on every device.
package expr

import (
	"strconv"

	"gpuarr/internal/dtype"
)

// Type is the type of a register: a real numeric dtype.
type Type uint8

// The types. A Bool is 0 or 1, and an F16 can only be cast and selected.
const (
	Bool Type = iota
	I8
	U8
	I16
	U16
	I32
	U32
	I64
	U64
	F16
	F32
	F64
)

// dtypes has the dtype of each Type.
var dtypes = [...]dtype.DType{
	Bool: dtype.Bool, F16: dtype.Float16, F32: dtype.Float32, F64: dtype.Float64,
	I8: dtype.Int8, I16: dtype.Int16, I32: dtype.Int32, I64: dtype.Int64,
	U8: dtype.Uint8, U16: dtype.Uint16, U32: dtype.Uint32, U64: dtype.Uint64,
}

// TypeOf returns the type of a native numeric dtype, or of each part of a complex one.
func TypeOf(t dtype.DType) Type {
	t = t.Component()
	switch t.Kind {
	case dtype.KindInt:
		return [...]Type{1: I8, 2: I16, 4: I32, 8: I64}[t.Size]
	case dtype.KindUint:
		return [...]Type{1: U8, 2: U16, 4: U32, 8: U64}[t.Size]
	case dtype.KindFloat:
		return [...]Type{2: F16, 4: F32, 8: F64}[t.Size]
	}
	return Bool
}

// DType returns t as a dtype.
func (t Type) DType() dtype.DType { return dtypes[t] }

// Size returns the bytes in one element.
func (t Type) Size() int { return dtypes[t].Size }

// IsFloat reports whether t is F16, F32 or F64.
func (t Type) IsFloat() bool { return dtypes[t].Kind == dtype.KindFloat }

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return dtypes[t].Kind == dtype.KindInt }

// Unsigned returns the unsigned integer as wide as t.
func (t Type) Unsigned() Type { return [...]Type{1: U8, 2: U16, 4: U32, 8: U64}[t.Size()] }

// String returns the name that generated kernels use, such as "u8" or "f32".
func (t Type) String() string { return string(dtypes[t].Kind) + strconv.Itoa(8*t.Size()) }

// Op is an operation. Its arguments have one type unless it says otherwise, and the loops in this package define it.
type Op uint8

// The operations.
const (
	Load      Op = iota // a part of an input's element
	Literal             // a number that belongs to the program
	Parameter           // a number that may differ between runs of the same compiled code

	Cast        // to any type; see truncate for floats to integers
	Reinterpret // the same bits as another type of that width
	Select      // the second argument where the first, a Bool, is set, and else the third

	Equal
	NotEqual
	Less
	LessEqual

	// For integers, which wrap, and floats.
	Add
	Subtract
	Multiply
	Minimum // the first argument if it is less or NaN, and else the second
	Maximum
	Power // an integer's negative power is 0

	// For integers; the first three for Bool too.
	And
	Or
	Xor
	ShiftLeft // by a count that may be out of range, as in NumPy
	ShiftRight
	FloorDivide // by zero gives 0
	Remainder
	GCD     // of unsigned integers
	Shuffle // of three U64s (index, count, key): where the key's random permutation of count numbers sends index

	// For floats, and exact.
	Divide
	Fmod
	Sqrt
	Floor
	Ceil
	Rint
	Trunc

	// For floats, and within the tolerance that Functions states.
	Exp
	Exp2
	Expm1
	Log
	Log2
	Log10
	Log1p
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Tanh
	Atan2
	Hypot
	Cbrt
	Erf
	Erfc
	Gamma
	LogGamma
	opCount
)

// resultRule says which type an operation's result has.
type resultRule int

const (
	argumentType resultRule = iota
	boolType
	branchType // that of the second and third arguments
	givenType  // whichever the instruction states
)

// operations describes each Op. Nothing depends on their order.
var operations = [opCount]struct {
	name   string // C's, where it has a function for the operation
	arity  int
	cost   int // roughly, in additions
	result resultRule
}{
	Load:        {"load", 0, 0, givenType},
	Literal:     {"literal", 0, 0, givenType},
	Parameter:   {"parameter", 0, 0, givenType},
	Cast:        {"cast", 1, 1, givenType},
	Reinterpret: {"reinterpret", 1, 0, givenType},
	Select:      {"select", 3, 1, branchType},
	Equal:       {"equal", 2, 1, boolType},
	NotEqual:    {"not_equal", 2, 1, boolType},
	Less:        {"less", 2, 1, boolType},
	LessEqual:   {"less_equal", 2, 1, boolType},
	Add:         {"add", 2, 1, argumentType},
	Subtract:    {"subtract", 2, 1, argumentType},
	Multiply:    {"multiply", 2, 1, argumentType},
	Minimum:     {"minimum", 2, 1, argumentType},
	Maximum:     {"maximum", 2, 1, argumentType},
	Power:       {"pow", 2, 10, argumentType},
	And:         {"and", 2, 1, argumentType},
	Or:          {"or", 2, 1, argumentType},
	Xor:         {"xor", 2, 1, argumentType},
	ShiftLeft:   {"shift_left", 2, 1, argumentType},
	ShiftRight:  {"shift_right", 2, 1, argumentType},
	FloorDivide: {"floor_divide", 2, 10, argumentType},
	Remainder:   {"remainder", 2, 10, argumentType},
	GCD:         {"gcd", 2, 40, argumentType},
	Shuffle:     {"shuffle", 3, 10, argumentType},
	Divide:      {"divide", 2, 1, argumentType},
	Fmod:        {"fmod", 2, 10, argumentType},
	Sqrt:        {"sqrt", 1, 1, argumentType},
	Floor:       {"floor", 1, 1, argumentType},
	Ceil:        {"ceil", 1, 1, argumentType},
	Rint:        {"rint", 1, 1, argumentType},
	Trunc:       {"trunc", 1, 1, argumentType},
	Exp:         {"exp", 1, 10, argumentType},
	Exp2:        {"exp2", 1, 10, argumentType},
	Expm1:       {"expm1", 1, 10, argumentType},
	Log:         {"log", 1, 10, argumentType},
	Log2:        {"log2", 1, 10, argumentType},
	Log10:       {"log10", 1, 10, argumentType},
	Log1p:       {"log1p", 1, 10, argumentType},
	Sin:         {"sin", 1, 10, argumentType},
	Cos:         {"cos", 1, 10, argumentType},
	Tan:         {"tan", 1, 10, argumentType},
	Asin:        {"asin", 1, 10, argumentType},
	Acos:        {"acos", 1, 10, argumentType},
	Atan:        {"atan", 1, 10, argumentType},
	Sinh:        {"sinh", 1, 10, argumentType},
	Cosh:        {"cosh", 1, 10, argumentType},
	Tanh:        {"tanh", 1, 10, argumentType},
	Atan2:       {"atan2", 2, 10, argumentType},
	Hypot:       {"hypot", 2, 10, argumentType},
	Cbrt:        {"cbrt", 1, 10, argumentType},
	Erf:         {"erf", 1, 10, argumentType},
	Erfc:        {"erfc", 1, 20, argumentType},
	Gamma:       {"gamma", 1, 40, argumentType},
	LogGamma:    {"lgamma", 1, 40, argumentType},
}

func (o Op) String() string { return operations[o].name }

// Arity returns the number of arguments.
func (o Op) Arity() int { return operations[o].arity }

// IsComparison reports whether o compares two numbers and gives a Bool.
func (o Op) IsComparison() bool { return operations[o].result == boolType }

// IsArithmetic reports whether o computes a number of its arguments' type, unlike a load, a cast, a selection or a comparison.
func (o Op) IsArithmetic() bool { return operations[o].result == argumentType }
