package ops

import (
	"fmt"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
)

// Convert is a.astype(to, casting="same_kind").
func Convert(a graph.Array, to dtype.DType) (graph.Array, error) {
	if err := checkSameKind(a.DType(), to); err != nil {
		return nil, err
	}
	return AsType(a, to)
}

// IsSameKind is np.can_cast(from, to, "same_kind").
func IsSameKind(from, to dtype.DType) bool {
	return checkSameKind(from, to) == nil && (from.Kind == to.Kind || !from.IsTime() || !to.IsTime())
}

// checkSameKind refuses the casts that AsType would make and NumPy's rule forbids.
func checkSameKind(from, to dtype.DType) error {
	have, want := from.RecordFields(), to.RecordFields()
	for i := range min(len(have), len(want)) {
		if err := checkSameKind(have[i].Type, want[i].Type); err != nil {
			return fmt.Errorf("field %.60q: %w", have[i].Name, err)
		}
	}
	a, b := from.Arithmetic(), to.Arithmetic()
	if a.IsNumeric() && b.IsNumeric() && !dtype.SameKind(a, b) || from.IsTime() && b.IsNumeric() ||
		from.Kind == dtype.KindUnicode && to.Kind == dtype.KindBytes || a.IsNumeric() && to.Kind == dtype.KindDate ||
		from.IsString() && !to.IsString() || from.IsTime() && to.IsString() {
		return fmt.Errorf("cannot cast %v to %v under NumPy's same_kind rule", from, to)
	}
	return nil
}

// AsType is a.astype(to).
func AsType(a graph.Array, to dtype.DType) (graph.Array, error) {
	from := a.DType()
	to = to.CompletedFrom(from)
	if err := a.Shape().Check(to.Size); err != nil {
		return nil, err
	}
	switch {
	case from.Native() == to.Native():
	case from.IsString() && to.IsString() || from.IsRecord() && to.IsRecord():
		bytes, err := recast(a, to)
		if err != nil {
			return nil, err
		}
		return fromBytes(bytes, to), nil
	default:
		var err error
		a, err = castValues(Native(a), to.Native())
		if err != nil {
			return nil, err
		}
	}
	if a.DType().BigEndian != to.BigEndian {
		a = &graph.Swap{Of: a}
	}
	return a, nil
}

// castValues converts between two native dtypes whose elements are single values.
func castValues(a graph.Array, to dtype.DType) (graph.Array, error) {
	from := a.DType()
	switch {
	case from.Arithmetic().IsNumeric() && to.Arithmetic().IsNumeric():
		return castNumbers(a, to), nil
	case from.IsTime() && from.Kind == to.Kind:
		return rescale(a, to)
	case from.IsTime() && to.IsNumeric():
		return Cast(retype(a, dtype.Int64), to), nil
	case to.IsTime() && (to.Unit != "" || to.Kind == dtype.KindDuration) && dtype.SameKind(from, dtype.Int64):
		return retype(Cast(a, dtype.Int64), to), nil
	case to.IsString() && (from.IsNumeric() || from.Kind == dtype.KindDate):
		return spell(a, to)
	case from.IsString() && (to.IsTime() || dtype.SameKind(to, dtype.Float64)):
		return parse(a, to)
	case from.Component().Kind == dtype.KindFloat && from.Kind == to.Kind && to.Component() == dtype.Float64:
		return narrowLongDoubles(a, to)
	}
	err := fmt.Errorf("cannot cast %v to %v: gpuarr has no such cast", from, to)
	if from.Component().Kind == dtype.KindFloat && !from.IsNumeric() {
		return nil, errs.WithHint(err, "long doubles can be cast to float64, or to complex128 if they are complex")
	}
	if from == (dtype.DType{Kind: dtype.KindVoid, Size: from.Size}) && from.Size <= 2 {
		return nil, errs.WithHint(err, "if those bytes are bfloat16 or a float8, astype's --from says so")
	}
	return nil, err
}

// castNumbers is Cast where either type may also be a minifloat.
func castNumbers(a graph.Array, to dtype.DType) graph.Array {
	bits := map[int]dtype.DType{1: dtype.Uint8, 2: dtype.Uint16}
	if m, ok := a.DType().Minifloat(); ok {
		a = Each(retype(a, bits[a.DType().Size]), func(x expr.Value) expr.Value { return expr.FromMinifloat(x.Re, m, to.Arithmetic()) })
	}
	if m, ok := to.Minifloat(); ok {
		return retype(Each(a, func(x expr.Value) expr.Value { return expr.Real(expr.ToMinifloat(x, m)) }), to)
	}
	return Cast(a, to)
}

// retype reads the elements of a as another type of their size.
func retype(a graph.Array, to dtype.DType) graph.Array {
	a, _ = Reinterpret(a, to) // only another size can fail
	return a
}

// Cast converts a numeric array to a native numeric dtype.
func Cast(a graph.Array, to dtype.DType) graph.Array {
	if a.DType().Native() == to {
		return Native(a)
	}
	return Each(a, func(x expr.Value) expr.Value { return x.Cast(to) })
}

// Native returns a in native byte order.
func Native(a graph.Array) graph.Array {
	if a.DType().BigEndian {
		return &graph.Swap{Of: a}
	}
	return a
}
