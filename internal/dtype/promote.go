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
	have, want := from.Component(), to.Component()
	switch {
	case !SameKind(from, to):
		return false
	case from.Kind == KindBool:
		return true
	case have.Kind == want.Kind:
		return have.Size <= want.Size
	}
	// An integer needs a wider type of another kind, but NumPy lets float64 stand for any.
	return have.Size < want.Size || want.Native() == Float64
}

// Promote is np.result_type: the smallest native type that holds all of types.
// Strings, dates and durations combine with their own kind, and records with records whose fields have the
// same names and shapes. Other types combine only with themselves.
//
// All types are considered at once because promotion is not associative: int8,
// uint8 and float16 give float16, though the first two alone give int16.
func Promote(types ...DType) (DType, bool) {
	if len(types) > 0 && types[0].IsNumeric() && !slices.ContainsFunc(types, func(t DType) bool { return t != types[0] }) {
		return types[0].Native(), true
	}
	for _, t := range Numeric {
		if !slices.ContainsFunc(types, func(from DType) bool { return !safe(from, t) }) {
			return t, true
		}
	}
	// Minifloats promote to the type of the others, if that holds a float32.
	rest := slices.DeleteFunc(slices.Clone(types), func(t DType) bool { return t.Arithmetic() != t })
	if len(rest) > 0 && len(rest) < len(types) {
		t, ok := Promote(rest...)
		return t, ok && safe(Float32, t)
	}
	common := types[0].Native()
	if common.IsRecord() {
		return promoteRecords(types)
	}
	for _, t := range types {
		ok := t.Kind == common.Kind
		switch {
		case t.IsString() && common.IsString():
			if t.Kind == KindUnicode {
				common, t = t.Native(), common
			}
			common = common.holding(t)
			ok = common.Size <= MaxSize
		case ok && t.IsTime():
			common, ok = commonTime(common, t)
		default:
			ok = t.Native() == common
		}
		if !ok {
			return common, false
		}
	}
	return common, true
}

// promoteRecords promotes each field, and leaves no padding.
func promoteRecords(types []DType) (DType, bool) {
	fields := types[0].RecordFields()
	columns := make([][]DType, len(fields))
	for _, t := range slices.Compact(slices.Clone(types)) {
		own := t.RecordFields()
		alike := func(f, g Field) bool { return f.Name == g.Name && f.Title == g.Title && slices.Equal(f.Shape, g.Shape) }
		if !t.IsRecord() || !slices.EqualFunc(fields, own, alike) {
			return t, false
		}
		for i, f := range own {
			columns[i] = append(columns[i], f.Type)
		}
	}
	size := 0
	for i := range fields {
		t, ok := Promote(columns[i]...)
		fields[i].Type, fields[i].Offset = t, size
		size += fields[i].Size()
		if !ok || size > MaxSize {
			return types[0], false
		}
	}
	return Record(fields, size), true
}
