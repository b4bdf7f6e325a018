package script

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Conversions between Python's values and NumPy's arrays.

// loaded returns the array that a path names, and any other value as it is.
func (in *interpreter) loaded(v Value) Value {
	p, ok := v.(*path)
	if !ok {
		return v
	}
	if p.loaded == nil {
		p.loaded = in.open(p.text)
	}
	return p.loaded
}

// array is np.asarray(v).
func (in *interpreter) array(v Value) *array {
	if a, ok := in.loaded(v).(*array); ok {
		return a
	}
	return in.own(in.convert(v, dtype.DType{}))
}

// content is the elements of np.asarray(v).
func (in *interpreter) content(v Value) ops.Array { return in.array(v).content() }

// numeric is content for an array that is to be computed with.
func (in *interpreter) numeric(v Value) ops.Array {
	a := in.content(v)
	must(ops.NumericTypes(a))
	return a
}

// convert is the elements of np.array(v, dtype=to), where a zero dtype stands for None.
func (in *interpreter) convert(v Value, to dtype.DType) ops.Array {
	return in.nested(v, to, 0)
}

func (in *interpreter) nested(v Value, to dtype.DType, depth int) ops.Array {
	items, isSequence := sequence(v)
	switch a, isArray := in.loaded(v).(*array); {
	case depth > layout.MaxAxes:
		fail("an array may have %d axes", layout.MaxAxes)
	case isArray && to.Size == 0:
		return a.content()
	case isArray:
		return must(ops.AsType(a.content(), to))
	case !isSequence && to.Size == 0:
		return number(v, defaultType(v))
	case !isSequence:
		return number(v, to)
	case len(items) == 0 && to.Size == 0:
		return ops.Dense(nil, dtype.Float64, layout.Shape{0})
	case len(items) == 0:
		return ops.Dense(nil, to, layout.Shape{0})
	}
	rows := make([]ops.Named, len(items))
	for i, item := range items {
		if rows[i] = (ops.Named{Array: in.nested(item, to, depth+1), Name: "a row"}); !slices.Equal(rows[i].Shape(), rows[0].Shape()) {
			fail("its rows are not equally long")
		}
	}
	if to.Size == 0 {
		return stackRows(rows, nil)
	}
	return stackRows(rows, &to)
}

// stackRows makes one constant of rows that are constants, and else joins them.
func stackRows(rows []ops.Named, to *dtype.DType) ops.Array {
	var types []dtype.DType
	for _, row := range rows {
		if !slices.Contains(types, row.DType()) {
			types = append(types, row.DType())
		}
	}
	t, ok := dtype.Promote(types...)
	if len(types) == 1 {
		t = types[0]
	}
	var data []byte
	for i := 0; ok && i < len(rows); i++ {
		var part []byte
		part, ok = ops.Known(must(ops.AsType(rows[i].Array, t)), maxItems/len(rows))
		data = append(data, part...)
	}
	if !ok {
		return must(ops.Stack(rows, 0, to))
	}
	return ops.Literal(t, slices.Concat(layout.Shape{len(rows)}, rows[0].Shape()), data)
}

// defaultType returns the dtype that NumPy gives a Python number on its own.
func defaultType(v Value) dtype.DType {
	switch v := v.(type) {
	case bool:
		return dtype.Bool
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
func number(v Value, to dtype.DType) ops.Array {
	defaultType(v)
	z, _ := toComplex(v)
	switch _, isComplex := v.(complex128); {
	case isComplex && to.Kind != dtype.KindComplex && to.Kind != dtype.KindBool:
		fail("%s is complex, and does not fit in %v", plainText(v), to)
	case !to.Arithmetic().IsNumeric() && !to.IsTime():
		fail("a number cannot be stored as %v", to)
	case isInteger(to) && (math.IsNaN(real(z)) || math.IsInf(real(z), 0)):
		fail("%v does not fit in %v", real(z), to)
	case isInteger(to):
		if f, ok := v.(float64); ok {
			v = math.Trunc(f)
		}
		element := must(encodeNumber(v, to.Native()))
		if to.BigEndian {
			slices.Reverse(element)
		}
		return ops.Literal(to, nil, element)
	case isComplex:
		data, _ := binary.Append(nil, binary.LittleEndian, z) // fails only for other types
		return must(ops.AsType(ops.Literal(dtype.Complex128, nil, data), to))
	}
	if _, whole := v.(*big.Int); whole && math.IsInf(real(z), 0) {
		fail("the integer is too large for a float")
	}
	return must(ops.AsType(ops.Float(real(z)), to))
}

// plain returns the Python number for an array with no axes, and any other value as it is.
func (in *interpreter) plain(v Value) Value {
	if a, ok := v.(*array); ok && len(a.shape()) == 0 && a.dtype().IsNumeric() {
		return in.elements(a)[0]
	}
	return v
}

// elements returns those of a numeric array as Python numbers, in C order.
func (in *interpreter) elements(a *array) []Value {
	content := in.numeric(a)
	t, items := content.DType(), make([]Value, checkLength(content.Shape().Size()))
	data := in.read(content)[0]
	for i := range items {
		switch element, part := data[i*t.Size:][:t.Size], t.Component(); t.Kind {
		case dtype.KindBool:
			items[i] = element[0] != 0
		case dtype.KindInt:
			items[i] = big.NewInt(t.Int(element))
		case dtype.KindUint:
			items[i] = new(big.Int).SetUint64(t.Uint(element))
		case dtype.KindFloat:
			items[i] = t.Float(element)
		default:
			items[i] = complex(part.Float(element[:part.Size]), part.Float(element[part.Size:]))
		}
	}
	return items
}
