package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Records: their dtypes, their elements as tuples, and picking several fields.

// recordType returns the dtype of a list of (name, dtype[, shape]), or of a dict of names and formats.
func (in *interpreter) recordType(v Value, depth int) dtype.DType {
	if depth > maxNesting {
		fail("the fields are nested too deeply; the limit is %d", maxNesting)
	}
	if d, ok := v.(*dict); ok {
		if d.length(in) != 2 {
			fail("a dict for a dtype may hold only names and formats")
		}
		v = in.zip(d.item(in, "names"), d.item(in, "formats"))
	}
	var (
		fields []dtype.Field
		size   int
	)
	taken := map[string]bool{"": true}
	for _, item := range in.items(v) {
		parts, _ := item.(tuple)
		if len(parts) != 2 && len(parts) != 3 {
			raise(typeError, "Field elements must be 2- or 3-tuples, got %s", describe(item))
		}
		f := dtype.Field{Name: text(parts[0]), Offset: size}
		if _, nested := parts[1].(*list); nested {
			f.Type = in.recordType(parts[1], depth+1)
		} else {
			f.Type = in.dtype(parts[1], dtype.Float64)
		}
		switch {
		case len(parts) == 2:
		case f.Type.Size == 0 && f.Type.IsString():
			f.Type = must(dtype.Parse(string(f.Type.Kind) + in.str(in.int(parts[2]))))
		default:
			f.Shape = in.ints(parts[2])
		}
		checkAs(valueError, layout.Shape(f.Shape).Check(f.Type.Size))
		size += f.Size()
		if taken[f.Name] || size > dtype.MaxSize {
			fail("the field %.60q has no name of its own, or makes the record too large", f.Name)
		}
		fields, taken[f.Name] = append(fields, f), true
	}
	return dtype.Record(fields, size)
}

// aligned returns a dtype with its fields placed as C would, and its alignment.
func aligned(t dtype.DType) (dtype.DType, int) {
	switch {
	case t.IsRecord():
	case t.Kind == dtype.KindBytes || t.Kind == dtype.KindVoid && t.Name == "":
		return t, 1
	default:
		return t, t.Component().Size
	}
	fields, size, alignment := t.RecordFields(), 0, 1
	for i, f := range fields {
		var own int
		f.Type, own = aligned(f.Type)
		f.Offset = layout.RoundUp(size, own)
		fields[i], size, alignment = f, f.Offset+f.Size(), max(alignment, own)
	}
	return dtype.Record(fields, layout.RoundUp(size, alignment)), alignment
}

// fieldsOf is t.names, or t.fields.
func (in *interpreter) fieldsOf(t dtype.DType, namesOnly bool) Value {
	if !t.IsRecord() {
		return none{}
	}
	names, described := tuple{}, &dict{}
	for _, f := range t.RecordFields() {
		if len(f.Shape) > 0 && !namesOnly {
			fail("the dtype of the field %.60q, which has a shape, is not supported", f.Name)
		}
		names = append(names, f.Name)
		described.setItem(in, f.Name, tuple{f.Type, f.Offset})
	}
	if namesOnly {
		return names
	}
	return described
}

// recordsFrom is np.array(v, dtype=t) for records: a list is an axis, a tuple one record, and any other value all the fields of one.
func (in *interpreter) recordsFrom(v Value, t dtype.DType) graph.Array {
	var shape layout.Shape
	for first := v; isSequence(first) && !isTuple(first) && len(shape) <= layout.MaxAxes; first = in.itemAt(first, 0) {
		shape = append(shape, in.length(first))
		if in.length(first) == 0 {
			break
		}
	}
	check(shape.Check(t.Size))
	in.allocate(checkLength(shape.Size()), t.Size)
	data, fields := make([]byte, 0, shape.Size()*t.Size), t.RecordFields()
	var encode func(v Value, shape layout.Shape)
	encode = func(v Value, shape layout.Shape) {
		isAxis := isSequence(v) && !isTuple(v)
		if isAxis != (len(shape) > 0) || isAxis && in.length(v) != shape[0] {
			fail("its rows are not equally long")
		}
		if !isAxis {
			data = append(data, in.encodeRecord(v, t, fields)...)
			return
		}
		for item := range in.iterator(v).all {
			encode(item, shape[1:])
		}
	}
	encode(v, shape)
	return graph.Literal(t, shape, data)
}

func (in *interpreter) encodeRecord(v Value, t dtype.DType, fields []dtype.Field) []byte {
	defer in.release(len(in.held))
	if a, ok := v.(*array); ok && a.dtype().IsRecord() {
		return in.read(broadcast(in.convert(a, t), nil))[0]
	}
	values, ok := sequence(v)
	if !ok {
		values = slices.Repeat(tuple{v}, len(fields))
	} else if len(values) != len(fields) {
		raise(valueError, "could not assign tuple of length %d to structure with %d fields.", len(values), len(fields))
	}
	record := make([]byte, t.Size)
	for i, f := range fields {
		copy(record[f.Offset:], in.read(broadcast(in.assigned(values[i], f.Type), f.Shape))[0])
	}
	return record
}

// fieldKey returns the names in a key that is a list of them. It turns an integer into a name if the array is one record.
func (in *interpreter) fieldKey(a *array, index Value) (key Value, several []string) {
	if !a.dtype().IsRecord() {
		return index, nil
	}
	if _, isInt := index.(int); isInt && len(a.shape()) == 0 {
		fields := a.dtype().RecordFields()
		return fields[in.position("field", len(fields), index)].Name, nil
	}
	if l, ok := index.(*list); ok && len(l.items) > 0 {
		if _, named := l.items[0].(string); named {
			for _, name := range l.items {
				several = append(several, text(name))
			}
		}
	}
	return in.plainString(index), several
}

// pickFields is a[names].
func (in *interpreter) pickFields(a *array, names []string) *array {
	picked, err := ops.Fields(&graph.Source{Type: a.dtype(), Layout: a.strides()}, names)
	checkAs(keyError, err)
	if s, ok := picked.(*graph.Source); ok && s.Data == nil {
		return in.strided(a, s.Type, s.Layout)
	}
	result := in.viewOrCopy(must(ops.Fields(a.content(), names)), a)
	result.readOnly = true // the fields have been put in another order, so a write would not reach a
	return result
}

// setFields is a[names] = value.
func (in *interpreter) setFields(a *array, names []string, value Value) {
	records := in.newArray(in.assigned(value, in.pickFields(a, names).dtype()))
	for _, name := range names {
		in.setItem(a, name, in.index(records, name))
	}
}
