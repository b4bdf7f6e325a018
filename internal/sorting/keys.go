// Package sorting sorts, selects, searches and counts lazy arrays, in NumPy's order and at any size.
package sorting

import (
	"fmt"
	"math"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// A key is an unsigned integer that orders elements as NumPy does: the two zeros have one key, and every NaN the greatest.

func isReal(t dtype.DType) bool { return t.IsNumeric() && t.Kind != dtype.KindComplex }

// keyOf returns the keys of real numbers.
func keyOf(a graph.Array) graph.Array {
	return ops.Each(a, func(v expr.Value) expr.Value { return expr.Real(keyTerm(v.Re)) })
}

// leadingKey returns the key that counts most in the order of native numbers, which is their only one unless they are complex128.
func leadingKey(a graph.Array) graph.Array {
	keys, _ := Keys(a) // numbers have them
	return keyOf(keys[0])
}

func keyTerm(x *expr.Term) *expr.Term {
	switch {
	case x.Type == expr.Bool:
		return x.Cast(expr.U8)
	case !x.Type.IsFloat():
		return x.OrderedBits()
	}
	bits := x.As(expr.TypeOf(backend.Unsigned(x.Type.Size())))
	sign := expr.Bits(bits.Type, 1<<(8*x.Type.Size()-1))
	magnitude := bits.And(sign.Not())
	key := bits.Lt(sign).Choose(sign.Add(magnitude), sign.Sub(magnitude))
	return expr.Call("isnan", expr.Real(x)).Re.Choose(key.Like(-1), key)
}

// valueOf returns real numbers that have some keys.
func valueOf(keys graph.Array, t dtype.DType) graph.Array {
	return ops.Each(keys, func(v expr.Value) expr.Value {
		key, typ := v.Re, expr.TypeOf(t)
		switch {
		case t == dtype.Bool:
			return v.Cast(t)
		case !typ.IsFloat():
			return expr.Real(key.FromOrderedBits(typ))
		}
		sign := expr.Bits(key.Type, 1<<(8*t.Size-1))
		return expr.Real(key.Lt(sign).Choose(sign.Sub(key).Or(sign), key.Sub(sign)).As(typ))
	})
}

// keysOf returns arrays of real numbers, with a's shape, that order its elements. The first counts most.
func keysOf(a graph.Array) (keys []graph.Array, err error) {
	switch t := a.DType(); {
	case isReal(t):
		return []graph.Array{ops.Native(a)}, nil
	case t.IsNumeric():
		return complexKeys(graph.Share(ops.Native(a))), nil
	case t.IsTime():
		// NaT is the least int64, and comes last.
		return []graph.Array{ops.Call("subtract", ops.Retype(ops.Native(a), dtype.Int64), graph.Int(1))}, nil
	case t.IsString():
		return characterKeys(a), nil
	case t.Arithmetic().IsNumeric():
		widened, err := ops.AsType(a, t.Arithmetic())
		return []graph.Array{widened}, err
	case t.IsRecord():
		return FieldKeys(a, nil)
	}
	return nil, fmt.Errorf("elements of %v have no order", a.DType())
}

// complexKeys puts those with no NaN first, then those with one in the imaginary part, in the real part, and in both.
// The three kinds with a NaN have the greatest first keys, and any number that they have gives the second.
func complexKeys(a graph.Array) []graph.Array {
	key := func(f func(re, im, nan *expr.Term) *expr.Term) graph.Array {
		return ops.Each(a, func(z expr.Value) expr.Value {
			re, im := keyTerm(z.Re), keyTerm(z.Im)
			return expr.Real(f(re, im, re.Like(-1)))
		})
	}
	return []graph.Array{
		key(func(re, im, nan *expr.Term) *expr.Term {
			return re.Eq(nan).Choose(im.Eq(nan).Choose(nan, nan.Like(-2)), im.Eq(nan).Choose(nan.Like(-3), re))
		}),
		key(func(re, im, nan *expr.Term) *expr.Term { return im.Eq(nan).Choose(re, im) }),
	}
}

// characterKeys packs the characters of strings into as few keys as hold them.
func characterKeys(a graph.Array) (keys []graph.Array) {
	codes, bits := ops.Characters(a), 8
	if a.DType().Kind == dtype.KindUnicode {
		bits = 21
	}
	for group := range slices.Chunk(lastAxisApart(codes), 64/bits) {
		keys = append(keys, ops.Elementwise(func(x []expr.Value) expr.Value {
			key := x[0].Re.Cast(expr.U64)
			for _, code := range x[1:] {
				key = key.Mul(expr.Bits(expr.U64, 1<<bits)).Add(code.Re.Cast(expr.U64))
			}
			return expr.Real(key)
		}, group...))
	}
	return keys
}

// lastAxisApart returns a[..., i] for each i.
func lastAxisApart(a graph.Array) (parts []graph.Array) {
	last := len(a.Shape()) - 1
	for i := range a.Shape()[last] {
		v := layout.Whole(a.Shape())
		v.Start[last], v.Axes = i, v.Axes[:last]
		parts = append(parts, a.View(v))
	}
	return parts
}

// FieldKeys returns the keys of records: those of some fields, and then those of the others.
func FieldKeys(a graph.Array, first []string) (keys []graph.Array, err error) {
	names := slices.Clone(first)
	for _, f := range a.DType().RecordFields() {
		if !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	for _, name := range names {
		field, err := ops.Field(a, name)
		if err != nil {
			return nil, err
		}
		items := field.Shape()[len(a.Shape()):].Size()
		more, err := Keys(lastAxisApart(ops.Reshaped(field, append(slices.Clone(a.Shape()), items)...))...)
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	return keys, nil
}

// Keys returns arrays of real numbers that order the elements of some arrays of one shape, by the first array and then by the next.
func Keys(arrays ...graph.Array) (keys []graph.Array, err error) {
	for _, a := range arrays {
		own, err := keysOf(a)
		if err != nil {
			return nil, err
		}
		keys = append(keys, own...)
	}
	return packed(keys), nil
}

// packed joins neighbouring keys that fit in one, as each takes a sort.
func packed(keys []graph.Array) (fewer []graph.Array) {
	for len(keys) > 0 {
		count, size := 1, keys[0].DType().Size
		for ; count < len(keys) && size+keys[count].DType().Size <= 8; count++ {
			size += keys[count].DType().Size
		}
		key := keys[0]
		if t := expr.TypeOf(backend.Unsigned(layout.RoundUp(size, 4))); count > 1 {
			key = ops.Elementwise(func(x []expr.Value) expr.Value {
				all := x[0].Re.Cast(t)
				for _, next := range x[1:] {
					all = all.Mul(expr.Bits(t, 1<<(8*next.Re.Type.Size()))).Add(next.Re.Cast(t))
				}
				return expr.Real(all)
			}, graph.Transform(keys[:count], keyOf)...)
		}
		fewer, keys = append(fewer, key), keys[count:]
	}
	return fewer
}

// Differ is a != b, for arrays of one shape and of any one dtype that has an order.
func Differ(a, b graph.Array) (graph.Array, error) {
	if a.DType().IsNumeric() {
		return ops.Call("not_equal", a, b), nil
	}
	left, err := Keys(a)
	right, _ := Keys(b)
	differs := IsNaN(a)
	for i := range left {
		differs = ops.Call("logical_or", differs, ops.Call("not_equal", left[i], right[i]))
	}
	return differs, err
}

// IsNaN tells which elements of any dtype are NaN or NaT.
func IsNaN(a graph.Array) graph.Array {
	switch t := a.DType(); {
	case t.IsTime():
		return ops.Call("equal", ops.Retype(ops.Native(a), dtype.Int64), graph.Int(math.MinInt64))
	case t.Arithmetic().IsNumeric():
		numbers, _ := ops.AsType(a, t.Arithmetic()) // there is always such a cast
		return ops.Call("isnan", numbers)
	}
	return ops.Zeros(a.Shape(), dtype.Bool)
}
