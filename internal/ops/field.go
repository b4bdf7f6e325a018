package ops

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Field is a[name] for an array of records. A sub-array adds its axes at the end.
func Field(a graph.Array, name string) (graph.Array, error) {
	if !a.DType().IsRecord() {
		return nil, fmt.Errorf("dtype %v has no fields", a.DType())
	}
	var names []string
	for _, f := range a.DType().RecordFields() {
		if f.Name != name && f.Title != name {
			names = append(names, fmt.Sprintf("%q", f.Name))
			continue
		}
		if err := slices.Concat(a.Shape(), f.Shape).Check(f.Type.Size); err != nil {
			return nil, err
		}
		return within(stored(a), f.Offset, f.Type, f.Shape), nil
	}
	return nil, fmt.Errorf("there is no field %.60q; the fields are %.500s", name, strings.Join(names, ", "))
}

// Fields is a[names] for an array of records. As in NumPy the fields keep their places, and the others become
// padding. No dtype of gpuarr's has fields out of order, so those are packed instead.
func Fields(a graph.Array, names []string) (graph.Array, error) {
	all := a.DType().RecordFields()
	var (
		fields []dtype.Field
		parts  []graph.Array
	)
	records := stored(a)
	for i, name := range names {
		at := slices.IndexFunc(all, func(f dtype.Field) bool { return f.Name == name })
		if at < 0 || slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("there is no field %.60q, or it is named twice", name)
		}
		fields, parts = append(fields, all[at]), append(parts, within(records, all[at].Offset, dtype.Uint8, layout.Shape{all[at].Size()}))
	}
	if slices.IsSortedFunc(fields, func(f, g dtype.Field) int { return f.Offset - g.Offset }) {
		return within(records, 0, dtype.Record(fields, a.DType().Size), nil), nil
	}
	size := 0
	for i := range fields {
		fields[i].Offset = size
		size += fields[i].Size()
	}
	return fromBytes(joinBytes(parts, len(a.Shape()), a.Shape(), size), dtype.Record(fields, size)), nil
}

// stored returns a as a Source, whose elements can be taken apart.
func stored(a graph.Array) *graph.Source {
	if s, ok := graph.Resolve(a).(*graph.Source); ok {
		return s
	}
	return graph.Materialise(a, "the elements to be taken apart")
}

// within returns what lies at an offset in each element of s: a C-order block of some type, on new axes.
func within(s *graph.Source, offset int, t dtype.DType, block layout.Shape) *graph.Source {
	return &graph.Source{Data: s.Data, Type: t, Layout: layout.Layout{
		Shape: slices.Concat(s.Shape(), block), Strides: slices.Concat(s.Layout.Strides, layout.Dense(block, t.Size).Strides),
		Offset: s.Layout.Offset + offset, Width: t.Size,
	}}
}

// SetField returns a copy of an array of records with a[name] = value.
func SetField(a graph.Array, name string, value graph.Array) (graph.Array, error) {
	records := stored(a)
	field, err := Field(records, name)
	if err != nil {
		return nil, err
	}
	value, err = fitted(value, field.DType(), field.Shape())
	if err != nil || graph.Bytes(value) == 0 {
		return a, err
	}
	bytes, last := within(records, 0, dtype.Uint8, layout.Shape{a.DType().Size}), len(a.Shape())
	band := graph.Band(bytes.Shape(), last, field.(*graph.Source).Layout.Offset-records.Layout.Offset, graph.Bytes(field)/a.Shape().Size())
	value, err = Reinterpret(withAxes(value, len(value.Shape())+1), dtype.Uint8)
	if err != nil {
		return nil, err
	}
	changed, err := Assign(bytes, band, reshape(value, band.Shape()))
	if err != nil {
		return nil, err
	}
	return fromBytes(changed, a.DType()), nil
}
