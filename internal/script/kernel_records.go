package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/units"
)

// recordWriter lays values out as C types, for one parameter.
type recordWriter struct {
	*binder
	param  kernel.Param
	record kernel.Record
}

// value returns the argument for a value of a parameter's own type: its bytes, or a Record if it refers to arrays.
func (b *binder) value(v Value, p kernel.Param) any {
	w := recordWriter{b, p, kernel.Record{Bytes: make([]byte, p.Type.Size)}}
	w.put(0, v, p.Type)
	if w.record.Links == nil {
		return w.record.Bytes
	}
	return w.record
}

// table returns the argument for a pointer to what refers to arrays. It has an item for each of a list's, or for each row of an array.
func (b *binder) table(v Value, p kernel.Param) kernel.Record {
	w := recordWriter{b, p, kernel.Record{InMemory: true}}
	a, isArray := v.(*array)
	if isArray && p.Type.Target != nil {
		shape := a.shape()
		if len(shape) < 2 {
			fail("%v takes a list of arrays, or an array of rows, and this has shape %v", p, shape)
		}
		rowBytes := shape[1:].Size() * a.dtype().Size
		if target := p.Type.Target; rowBytes%max(target.Size, 1) != 0 {
			fail("a row of shape %v is not a whole number of %s", shape[1:], target.Name)
		}
		w.record.Bytes = make([]byte, 8*shape[0])
		w.link(kernel.Link{Array: w.pointee(a, p.Type), Rows: shape[0], RowBytes: rowBytes})
		return w.record
	}
	items, several := sequence(v)
	if _, isList := v.(*list); !several || !isList && p.Type.Fields != nil {
		items = []Value{v} // one struct
	}
	w.record.Bytes = make([]byte, len(items)*p.Type.Size)
	for i, item := range items {
		w.put(i*p.Type.Size, item, p.Type)
	}
	return w.record
}

func (w *recordWriter) link(l kernel.Link) { w.record.Links = append(w.record.Links, l) }

// pointee returns the operand that a pointer of some type points to.
func (w *recordWriter) pointee(a *array, pointer kernel.Type) *graph.Operand {
	p := kernel.Param{Name: w.param.Name, Kind: kernel.KindPointer, Type: *pointer.Target, ReadOnly: pointer.ConstTarget}
	return w.pointer(a, p)
}

// put writes a value at some offset. A vector, a struct or an array within one takes a tuple with an item for each of its parts.
func (w *recordWriter) put(at int, v Value, t kernel.Type) {
	a, isArray := v.(*array)
	switch items, several := sequence(v); {
	case isNone(v) && t.Pointers:
	case t.Handle == kernel.KindTensorMap:
		w.link(w.tensorMap(at, v, w.param))
	case t.Handle != "" && isNumber(v):
		copy(w.record.Bytes[at:], must(encodeNumber(v, dtype.Uint64)))
	case t.Handle != "":
		w.link(w.texture(at, v, w.param, t.Handle))
	case t.Target != nil && isArray:
		w.link(kernel.Link{At: at, Array: w.pointee(a, t), Rows: 1})
	case t.Target != nil:
		fail("%s takes an array or None, not %s", t.Name, describe(v))
	case isAccessor(t) && isArray:
		w.putParts(at, accessorParts(a, t), t)
	case t.Lanes == 1 && several && len(items) == 1:
		w.put(at, items[0], t)
	case t.Lanes == 1:
		copy(w.record.Bytes[at:], must(encodeNumber(v, t.Scalar)))
	default:
		w.putParts(at, v, t)
	}
}

func (w *recordWriter) putParts(at int, v Value, t kernel.Type) {
	fields := t.Fields
	for i := range t.Lanes {
		fields = append(fields, kernel.Field{Offset: i * t.Scalar.Size, Count: 1, Type: kernel.Number(t.Name, t.Scalar)})
	}
	if z, ok := v.(complex128); ok {
		v = tuple{real(z), imag(z)}
	}
	if len(fields) == 0 {
		fail("%s cannot be typed out; give a .npy file with one record of %d bytes", t.Name, t.Size)
	}
	if _, several := sequence(v); len(fields) == 1 && (!several || fields[0].Name == "row") {
		v = tuple{v}
	}
	items := parts(v, len(fields), t.Name)
	for i, f := range fields {
		elements := []Value{items[i]}
		if f.Count != 1 {
			elements = parts(items[i], f.Count, f.Name)
		}
		for j, element := range elements {
			w.put(at+f.Offset+j*f.Type.Size, element, f.Type)
		}
	}
}

func parts(v Value, count int, of string) []Value {
	items, ok := sequence(v)
	if !ok || len(items) != count {
		fail("%s takes a tuple of %s", of, units.Count(count, "item", "items"))
	}
	return items
}

// isAccessor reports whether a type is PyTorch's PackedTensorAccessor.
func isAccessor(t kernel.Type) bool {
	return slices.EqualFunc(t.Fields, []string{"data_", "sizes_", "strides_"}, func(f kernel.Field, name string) bool { return f.Name == name })
}

func accessorParts(a *array, t kernel.Type) Value {
	shape := a.shape()
	if len(shape) != t.Fields[1].Count {
		fail("the accessor has %s, and the array has shape %v", units.Count(t.Fields[1].Count, "axis", "axes"), shape)
	}
	strides := make([]int, len(shape))
	for axis := range shape {
		strides[axis] = shape[axis+1:].Size()
	}
	return tuple{a, integers(shape), integers(strides)}
}

// pointedTo returns the type of the first array that a type leads to, or else the type itself.
func pointedTo(t kernel.Type) kernel.Type {
	if t.Target != nil {
		return pointedTo(*t.Target)
	}
	if i := slices.IndexFunc(t.Fields, func(f kernel.Field) bool { return f.Type.Pointers }); i >= 0 {
		return pointedTo(t.Fields[i].Type)
	}
	return t
}
