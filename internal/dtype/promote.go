package dtype

import "slices"

// A cast is "same kind", in NumPy's sense, when it does not go down this order.
var kindRank = map[Kind]int{KindBool: 0, KindUint: 1, KindInt: 2, KindFloat: 3, KindComplex: 4}

// SameKind is np.can_cast(from, to, "same_kind") for numeric types.
func SameKind(from, to DType) bool {
	return from.IsNumeric() && to.IsNumeric() && kindRank[from.Kind] <= kindRank[to.Kind]
}

// safe is np.can_cast(from, to, "safe") for numeric types.
func safe(from, to DType) bool {
	have, room := from.Component(), to.Component()
	switch {
	case !SameKind(from, to):
		return false
	case from.Kind == KindBool:
		return true
	case have.Kind == room.Kind:
		return have.Size <= room.Size
	}
	// An integer needs a wider type of another kind, but NumPy lets float64 stand for any.
	return have.Size < room.Size || room.Native() == Float64
}

// Promote is np.result_type: the smallest native type that holds all of types.
// Types that are not numeric combine only with themselves.
//
// All types are weighed at once because promotion is not associative: int8,
// uint8 and float16 give float16, though the first two alone give int16.
func Promote(types ...DType) (DType, bool) {
	for _, t := range Numeric {
		if !slices.ContainsFunc(types, func(from DType) bool { return !safe(from, t) }) {
			return t, true
		}
	}
	first := types[0].Native()
	return first, !slices.ContainsFunc(types, func(t DType) bool { return t.Native() != first })
}
