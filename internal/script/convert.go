package script

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Conversions between Python's values and NumPy's arrays.

// array is np.asarray(v).
func (in *interpreter) array(v Value) *array {
	if a, ok := in.loaded(v).(*array); ok {
		return a
	} else if like, ok := v.(arrayLike); ok {
		return like.asArray(in)
	}
	return in.newArray(in.convert(v, dtype.DType{}))
}

// content is the elements of np.asarray(v).
func (in *interpreter) content(v Value) graph.Array { return in.array(v).content() }

// numeric is content for an array that is to be computed with.
func (in *interpreter) numeric(v Value) graph.Array {
	if _, isText := v.(string); isText {
		defaultType(v) // which fails, and says how to read a file
	}
	a := in.content(v)
	must(ops.NumericTypes(a))
	return a
}

// convert is the elements of np.array(v, dtype=to), where a zero dtype stands for None.
func (in *interpreter) convert(v Value, to dtype.DType) graph.Array {
	if like, ok := v.(arrayLike); ok {
		v = like.asArray(in)
	}
	a, isArray := in.loaded(v).(*array)
	s, isText := v.(string)
	switch given := to != (dtype.DType{}); {
	case isNone(v) && to.Kind == dtype.KindFloat:
		return number(dtype.NaN, to)
	case to.IsRecord() && !isArray:
		return in.recordsFrom(v, to)
	case isText && given:
		return must(ops.AsType(in.comparand(s), to))
	case isText:
		return in.comparand(s)
	case isSequence(v):
		return in.fromSequence(v, to)
	case isArray && given:
		return must(ops.AsType(a.content(), to))
	case isArray:
		return a.content()
	case given:
		return number(v, to)
	}
	return number(v, defaultType(v))
}

// convert is np.float32(x) and its kin.
func (t scalarType) convert(in *interpreter, args []Value) Value {
	if x := in.asArray(args[0], t); len(x.shape()) > 0 {
		return x
	}
	return in.result(in.convert(args[0], t.DType))
}

// defaultType returns the dtype that NumPy gives a Python number on its own.
func defaultType(v Value) dtype.DType {
	switch v := v.(type) {
	case bool:
		return dtype.Bool
	case int:
		return dtype.Int64
	case *big.Int:
		if !v.IsInt64() && v.IsUint64() {
			return dtype.Uint64
		}
		return dtype.Int64
	case float64:
		return dtype.Float64
	case complex128:
		return dtype.Complex128
	case string:
		failWithHint("load(NAME) reads a file", "%s is not a number or an array", describe(v))
	}
	fail("%s is not a number or an array", describe(v))
	return dtype.DType{}
}

func isInteger(t dtype.DType) bool { return t.Kind == dtype.KindInt || t.Kind == dtype.KindUint }

// number converts a Python number as NumPy does: what is out of an integer's range is refused.
func number(v Value, to dtype.DType) graph.Array {
	defaultType(v)
	z, _ := toComplex(v)
	switch _, isComplex := v.(complex128); {
	case to.IsString():
		return must(ops.AsType(ops.Strings(plainText(v)).View(layout.View{Start: []int{0}}), to))
	case isComplex && to.Kind != dtype.KindComplex && to.Kind != dtype.KindBool:
		raise(typeError, "%s is complex, and does not fit in %v", plainText(v), to)
	case !to.Arithmetic().IsNumeric() && !to.IsTime():
		fail("a number cannot be stored as %v", to)
	case to.IsTime():
		return must(ops.AsType(number(v, defaultType(v)), to))
	case isInteger(to) && math.IsNaN(real(z)):
		raise(valueError, "NaN does not fit in %v", to)
	case isInteger(to) && math.IsInf(real(z), 0):
		raise(overflowError, "%v does not fit in %v", real(z), to)
	case isInteger(to):
		if f, ok := v.(float64); ok {
			v = math.Trunc(f)
		}
		element := must(encodeNumber(v, to.Native()))
		if to.BigEndian {
			slices.Reverse(element)
		}
		return graph.Literal(to, nil, element)
	case isComplex:
		data, _ := binary.Append(nil, binary.LittleEndian, z) // fails only for other types
		return must(ops.AsType(graph.Literal(dtype.Complex128, nil, data), to))
	}
	if _, whole := v.(*big.Int); whole && math.IsInf(real(z), 0) {
		fail("the integer is too large for a float")
	}
	return must(ops.AsType(graph.Float(real(z)), to))
}

// plain returns the Python number for an array with no axes, and any other value as it is.
func (in *interpreter) plain(v Value) Value {
	if a, ok := v.(*array); ok && a.memory == immediate {
		return plainImmediate(a)
	}
	if p, ok := v.(*path); ok && in.standsForArray(p) {
		v = in.loaded(p)
	}
	if a, ok := v.(*array); ok && len(a.shape()) == 0 && a.dtype().IsNumeric() {
		return in.elements(a)[0]
	}
	return v
}

// elements returns those of an array as Python's values, in C order.
func (in *interpreter) elements(a *array) []Value {
	content := a.content()
	in.allocate(checkLength(content.Shape().Size()), itemBytes+numberBytes)
	t, items := content.DType(), make([]Value, content.Shape().Size())
	data := in.read(content)[0]
	for i := range items {
		switch element := data[i*t.Size:][:t.Size]; a.form.Type {
		case eager.Float64:
			items[i] = in.box(0.0, binary.LittleEndian.Uint64(element))
		case eager.Int64:
			items[i] = in.boxInt(int(binary.LittleEndian.Uint64(element)))
		default:
			items[i] = in.pythonValue(t, element)
		}
	}
	return items
}

// pythonValue returns an element as a number or a string, or a record as a tuple.
func (in *interpreter) pythonValue(t dtype.DType, element []byte) Value {
	switch part := t.Component(); {
	case t.Kind == dtype.KindBool:
		return element[0] != 0
	case t.Kind == dtype.KindInt:
		return int(t.Int(element))
	case t.Kind == dtype.KindUint:
		return fromUint(t.Uint(element))
	case t.Kind == dtype.KindComplex && t.IsNumeric():
		return complex(part.Float(element[:part.Size]), part.Float(element[part.Size:]))
	case t.Arithmetic().IsNumeric():
		return t.Float(element)
	case t.Kind == dtype.KindUnicode:
		return t.Text(element)
	case t.Kind == dtype.KindBytes:
		return in.newBytes(bytes.TrimRight(element, "\x00"))
	case !t.IsRecord():
		fail("gpuarr has no Python value for an element of %v", t)
	}
	var fields tuple
	for _, f := range t.RecordFields() {
		in.allocate(1, itemBytes+numberBytes)
		if data := element[f.Offset:][:f.Size()]; len(f.Shape) > 0 {
			fields = append(fields, in.newArray(graph.Literal(f.Type, f.Shape, slices.Clone(data))))
		} else {
			fields = append(fields, in.pythonValue(f.Type, data))
		}
	}
	return fields
}

// toList is a.tolist().
func (in *interpreter) toList(a *array) Value { return in.nestedLists(in.elements(a), a.shape()) }

// nestedLists arranges some items, which are in C order.
func (in *interpreter) nestedLists(items []Value, shape layout.Shape) Value {
	for axis, n := range slices.Backward(shape) {
		in.allocate(checkLength(shape[:axis].Size()), itemBytes+listBytes)
		rows := make([]Value, shape[:axis].Size())
		for i := range rows {
			rows[i] = &list{items: items[i*n:][:n:n]}
		}
		items = rows
	}
	return items[0]
}
