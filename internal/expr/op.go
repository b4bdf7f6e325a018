// Package expr is typed elementwise programs, and the table of NumPy's functions that are made of them.
//
// A backend knows only a few dozen primitives on real numbers. Complex
// arithmetic, float16 arithmetic and NumPy's special cases are composed from
// those here, once, so they are the same on every device.
package expr

import (
	"math/bits"

	"gpuarr/internal/dtype"
)

// Type is the type of a register: a real numeric dtype.
type Type uint8

// The types, in the order of dtype.Numeric. A Bool is 0 or 1, and an F16 can only be cast and selected.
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
	TypeCount
)

// TypeOf returns the type of a native numeric dtype, or of each part of a complex one.
func TypeOf(t dtype.DType) Type {
	t = t.Component()
	doublings := Type(bits.TrailingZeros(uint(t.Size)))
	switch t.Kind {
	case dtype.KindInt:
		return I8 + 2*doublings
	case dtype.KindUint:
		return U8 + 2*doublings
	case dtype.KindFloat:
		return F16 + doublings - 1
	}
	return Bool
}

// DType returns t as a dtype.
func (t Type) DType() dtype.DType { return dtype.Numeric[t] }

// Size returns the bytes in one element.
func (t Type) Size() int { return dtype.Numeric[t].Size }

// IsFloat reports whether t is F16, F32 or F64.
func (t Type) IsFloat() bool { return t >= F16 }

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return dtype.Numeric[t].Kind == dtype.KindInt }

// Unsigned returns the unsigned integer as wide as t.
func (t Type) Unsigned() Type { return [...]Type{1: U8, 2: U16, 4: U32, 8: U64}[t.Size()] }

func (t Type) String() string {
	return [...]string{"b8", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"}[t]
}

// Op is a primitive. Its arguments have one type unless it says otherwise, and the loops in this package define it.
type Op uint8

// The primitives.
const (
	Load      Op = iota // a part of an input's element
	Literal             // a number that belongs to the program
	Parameter           // a number that may differ between runs of the same compiled code

	Cast        // to any type; see truncate for floats to integers
	Reinterpret // the same bits as another type of that width
	Select      // the second argument where the first, a Bool, is set, and else the third

	// These give a Bool.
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
	Shuffle // the place of a U64 in the random permutation of a count that a key picks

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
	OpCount
)

// names are C's, where it has a function for the primitive.
var names = [OpCount]string{
	"load", "literal", "parameter", "cast", "reinterpret", "select", "equal", "not_equal", "less", "less_equal",
	"add", "subtract", "multiply", "minimum", "maximum", "pow",
	"and", "or", "xor", "shift_left", "shift_right", "floor_divide", "remainder", "shuffle",
	"divide", "fmod", "sqrt", "floor", "ceil", "rint", "trunc",
	"exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos", "atan",
	"sinh", "cosh", "tanh", "atan2", "hypot",
}

func (o Op) String() string { return names[o] }

// Arity returns the number of arguments.
func (o Op) Arity() int {
	switch {
	case o <= Parameter:
		return 0
	case o == Select || o == Shuffle:
		return 3
	case o == Cast || o == Reinterpret || Sqrt <= o && o <= Tanh:
		return 1
	}
	return 2
}

// cost is the rough price of a primitive, in additions.
func (o Op) cost() int {
	switch {
	case o <= Parameter || o == Reinterpret:
		return 0
	case o >= Exp || o == Power || o == Fmod || FloorDivide <= o && o <= Shuffle:
		return 10
	}
	return 1
}
