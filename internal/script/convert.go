package script

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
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
	switch given := to != (dtype.DType{}); {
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
	if p, ok := v.(*path); ok && in.standsForArray(p) {
		v = in.loaded(p)
	}
	if a, ok := v.(*array); ok && len(a.shape()) == 0 && a.dtype().IsNumeric() {
		return in.elements(a)[0]
	}
	return v
}

// elements returns those of a numeric array as Python numbers, in C order.
func (in *interpreter) elements(a *array) []Value {
	content := in.numeric(a)
	in.allocate(checkLength(content.Shape().Size()), itemBytes+numberBytes)
	t, items := content.DType(), make([]Value, content.Shape().Size())
	data := in.read(content)[0]
	for i := range items {
		switch element, part := data[i*t.Size:][:t.Size], t.Component(); t.Kind {
		case dtype.KindBool:
			items[i] = element[0] != 0
		case dtype.KindInt:
			items[i] = int(t.Int(element))
		case dtype.KindUint:
			items[i] = fromUint(t.Uint(element))
		case dtype.KindFloat:
			items[i] = t.Float(element)
		default:
			items[i] = complex(part.Float(element[:part.Size]), part.Float(element[part.Size:]))
		}
	}
	return items
}
