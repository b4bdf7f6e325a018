package script

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/literal"
	"gpuarr/internal/ops"
)

// What a script can ask of dtypes: their attributes, limits and kinds, and how they combine.

// abstractType is np.integer and its kin, which stand for the dtypes of some kinds.
type abstractType struct{ name, kinds string }

var abstractTypes = []abstractType{
	{"generic", "biufcSUVMm"}, {"number", "iufcm"}, {"integer", "ium"}, {"signedinteger", "im"}, {"unsignedinteger", "u"},
	{"inexact", "fc"}, {"floating", "f"}, {"complexfloating", "c"}, {"flexible", "SUV"}, {"character", "SU"},
}

func (abstractType) typeName() string { return "type" }

func (t abstractType) text(*interpreter, bool) string { return "<class 'numpy." + t.name + "'>" }

func (t abstractType) has(own dtype.DType) bool { return strings.Contains(t.kinds, string(own.Kind)) }

func (t abstractType) hasInstance(_ *interpreter, v Value) bool {
	return isScalar(v) && t.has(v.(*array).dtype())
}

func typeFunctions() []entry {
	ofComplex := func(name string, wanted bool) entry {
		return entry{name, "x", 0, func(in *interpreter, a []Value) Value {
			return (in.array(a[0]).dtype().Kind == dtype.KindComplex) == wanted
		}}
	}
	all := []entry{
		{"dtype", "dtype align=False", 0, func(in *interpreter, a []Value) Value {
			t := in.dtype(a[0], dtype.Float64)
			if in.truth(a[1]) && t.IsRecord() {
				t, _ = aligned(t)
			}
			return t
		}},
		{"finfo", "dtype", 0, func(in *interpreter, a []Value) Value {
			t := in.typeOrTypeOf(a[0]).Native().Component()
			if t.Kind != dtype.KindFloat || !t.IsNumeric() {
				raise(valueError, "data type %v not inexact, or wider than float64", t)
			}
			return floatInfo(t)
		}},
		{"iinfo", "int_type", 0, func(in *interpreter, a []Value) Value {
			t := in.typeOrTypeOf(a[0])
			if !isInteger(t) {
				raise(valueError, "Invalid integer data type '%c'.", t.Kind)
			}
			return integerInfo(t)
		}},
		{"result_type", "first *more", 0, func(in *interpreter, a []Value) Value {
			return in.resultType(mapped(append(tuple{a[0]}, a[1].(tuple)...), func(v Value) Value {
				if isNumber(v) {
					return v
				}
				return in.typeOrTypeOf(v)
			}))
		}},
		{"promote_types", "type1 type2", 0, func(in *interpreter, a []Value) Value {
			return in.resultType(mapped(a, func(v Value) Value { return in.dtype(v, dtype.Float64) }))
		}},
		{"can_cast", "from_ to casting='safe'", 0, func(in *interpreter, a []Value) Value {
			if isNumber(a[0]) {
				raise(typeError, "can_cast() does not support Python ints, floats, and complex")
			}
			return canCast(text(a[2]), in.typeOrTypeOf(a[0]), in.dtype(a[1], dtype.Float64))
		}},
		{"issubdtype", "arg1 arg2", 0, isSubtype},
		{"isdtype", "dtype kind", 0, func(in *interpreter, a []Value) Value {
			t := in.dtype(a[0], dtype.Float64)
			return slices.ContainsFunc(asTuple(a[1]), func(kind Value) bool { return in.isOfKind(t, kind) })
		}},
		{"isscalar", "element", 0, func(_ *interpreter, a []Value) Value {
			_, isText := a[0].(string)
			_, isBytes := a[0].(*byteString)
			return isText || isBytes || isNumber(a[0]) || isScalar(a[0])
		}},
		ofComplex("iscomplexobj", true),
		ofComplex("isrealobj", false),
	}
	for name, truth := range map[string]bool{"True_": true, "False_": false} {
		all = append(all, entry{name, "", property, func(in *interpreter, _ []Value) Value { return in.result(number(truth, dtype.Bool)) }})
	}
	for _, t := range abstractTypes {
		all = append(all, constant(t.name, t))
	}
	return all
}

// typeOrTypeOf returns the dtype of an array or a number, or the one that any other value stands for.
func (in *interpreter) typeOrTypeOf(v Value) dtype.DType {
	if p, isPath := v.(*path); isArray(v) || isNumber(v) || isPath && p.namesArray() {
		return in.array(v).dtype()
	}
	return in.dtype(v, dtype.Float64)
}

// allNumeric reports whether some values are all numbers or arrays of them.
func (in *interpreter) allNumeric(values ...Value) bool {
	return !slices.ContainsFunc(values, func(v Value) bool { return !isNumber(v) && !in.array(v).dtype().IsNumeric() })
}

// resultType is np.result_type of dtypes, Python numbers and anything that makes an array.
func (in *interpreter) resultType(values []Value) dtype.DType {
	if len(values) == 0 {
		raise(valueError, "at least one array or dtype is required")
	}
	values = mapped(values, func(v Value) Value {
		if t, ok := v.(dtype.DType); ok {
			return in.newArray(must(graph.Zeros(nil, t)))
		}
		return in.arrayOrNumber(v)
	})
	if in.allNumeric(values...) {
		_, types := in.promotion(values)
		return expr.Promote(types...)
	}
	types := make([]dtype.DType, len(values))
	for i, v := range values {
		types[i] = in.array(v).dtype()
	}
	t, ok := dtype.Promote(types...)
	if !ok {
		fail("gpuarr finds no common dtype for %v", types)
	}
	return t
}

// canCast is np.can_cast.
func canCast(rule string, from, to dtype.DType) bool {
	switch rule {
	case "no":
		return from == to
	case "equiv":
		return from.Native() == to.Native()
	case "unsafe":
		return true
	case "safe":
		if from.IsNumeric() != to.IsNumeric() {
			fail("gpuarr cannot tell whether %v is safely cast to %v", from, to)
		}
		common, ok := dtype.Promote(from, to)
		return ok && common == to.Native()
	case "same_kind":
		return ops.IsSameKind(from, to)
	}
	raise(valueError, "casting must be one of 'no', 'equiv', 'safe', 'same_kind', or 'unsafe'")
	return false
}

// castBy converts a value under one of NumPy's rules for casting. A Python number passes for any dtype of its kind or a later one.
func (in *interpreter) castBy(rule string, v Value, to dtype.DType) graph.Array {
	if isWeak(v) && to.IsNumeric() && in.resultType([]Value{v, to}) == to.Native() {
		return number(v, to)
	}
	a := in.content(v)
	if !canCast(rule, a.DType(), to) {
		raise(typeError, "Cannot cast array data from %s to %s according to the rule '%s'", dtypeText(a.DType(), true), dtypeText(to, true), rule)
	}
	return must(ops.AsType(a, to))
}

func isSubtype(in *interpreter, args []Value) Value {
	own, ownAbstract := args[0].(abstractType)
	other, otherAbstract := args[1].(abstractType)
	switch {
	case ownAbstract:
		return otherAbstract && strings.Trim(own.kinds, other.kinds) == ""
	case otherAbstract:
		return other.has(in.dtype(args[0], dtype.Float64))
	}
	a, b := in.dtype(args[0], dtype.Float64), in.dtype(args[1], dtype.Float64)
	return a.Kind == b.Kind && a.Name == b.Name && (a.Size == b.Size || !a.IsNumeric())
}

// isOfKind is np.isdtype for one kind.
func (in *interpreter) isOfKind(t dtype.DType, kind Value) bool {
	name, named := kind.(string)
	if !named {
		return t.Native() == in.dtype(kind, dtype.Float64).Native()
	}
	kinds, ok := map[string]string{
		"bool": "b", "signed integer": "i", "unsigned integer": "u", "integral": "iu", "real floating": "f", "complex floating": "c", "numeric": "iufc",
	}[name]
	if !ok {
		raise(valueError, "%.40q is not a known kind name", name)
	}
	return abstractType{kinds: kinds}.has(t)
}

// floatInfo is np.finfo of a float dtype.
type floatInfo dtype.DType

func (floatInfo) typeName() string { return "numpy.finfo" }

func (f floatInfo) attribute(in *interpreter, name string) Value {
	t := dtype.DType(f)
	bits, least := t.Precision()
	minExponent, digits := least+bits-1, int(float64(bits-1)*math.Log10(2))
	largest, tiny := math.Ldexp(1-math.Ldexp(1, -bits), 2-minExponent), math.Ldexp(1, minExponent)
	x, ok := map[string]float64{
		"eps": math.Ldexp(1, 1-bits), "epsneg": math.Ldexp(1, -bits), "max": largest, "min": -largest, "tiny": tiny,
		"smallest_normal": tiny, "smallest_subnormal": math.Ldexp(1, least), "resolution": math.Pow10(-digits),
	}[name]
	if ok {
		return in.result(number(x, t))
	}
	return map[string]Value{
		"bits": 8 * t.Size, "nmant": bits - 1, "nexp": 8*t.Size - bits, "iexp": 8*t.Size - bits, "precision": digits,
		"maxexp": 2 - minExponent, "minexp": minExponent, "machep": 1 - bits, "negep": -bits, "dtype": t,
	}[name]
}

// integerInfo is np.iinfo of an integer dtype.
type integerInfo dtype.DType

func (integerInfo) typeName() string { return "numpy.iinfo" }

func (i integerInfo) attribute(_ *interpreter, name string) Value {
	most, least := uint64(math.MaxUint64)>>(64-8*i.Size), 0
	if i.Kind == dtype.KindInt {
		most /= 2
		least = -int(most) - 1
	}
	return map[string]Value{
		"min": least, "max": fromUint(most), "bits": 8 * i.Size, "dtype": dtype.DType(i), "kind": string(i.Kind),
	}[name]
}

// attributeOfType returns an attribute of a dtype, or nil.
func (in *interpreter) attributeOfType(t dtype.DType, name string) Value {
	switch name {
	case "names", "fields":
		return in.fieldsOf(t, name == "names")
	case "newbyteorder":
		return &function{name: name, signature: parseSignature("new_order='S'"), body: func(_ *interpreter, a []Value) Value {
			return withByteOrder(t, text(a[0]))
		}}
	}
	order, fullName := strings.Replace(t.Code()[:1], "<", "=", 1), t.Native().String()
	if stem, ok := map[dtype.Kind]string{dtype.KindBytes: "bytes", dtype.KindUnicode: "str", dtype.KindVoid: "void"}[t.Kind]; ok && t.Name == "" {
		fullName = stem + strings.TrimPrefix(strconv.Itoa(8*t.Size), "0")
	}
	letter := string(t.Kind)
	if i := slices.Index(dtype.Numeric, t.Native()); i >= 0 {
		letter = "?bBhHiIlLefdFD"[i : i+1]
	}
	return map[string]Value{
		"itemsize": t.Size, "kind": string(t.Kind), "type": scalarType{t.Native()}, "name": fullName, "str": t.Code(), "char": letter,
		"byteorder": order, "isnative": !t.BigEndian, "hasobject": false, "shape": tuple{}, "ndim": 0, "base": t,
	}[name]
}

// withByteOrder is t.newbyteorder(order).
func withByteOrder(t dtype.DType, order string) dtype.DType {
	swapped, ok := map[string]bool{"S": !t.BigEndian, "<": false, "=": false, "little": false, "native": false, ">": true, "big": true}[order]
	if !ok || t.IsRecord() || t.Name != "" {
		fail("the byte order %.20q is not supported for %v", order, t)
	}
	t.BigEndian = swapped && t.Code()[0] != '|'
	return t
}

// dtypeText is str(t) or repr(t).
func dtypeText(t dtype.DType, repr bool) string {
	switch {
	case !repr:
		return t.String()
	case t.IsRecord() || t.Name != "":
		return fmt.Sprintf("dtype(%v)", t)
	case t.IsNumeric():
		return fmt.Sprintf("dtype('%v')", t)
	}
	return "dtype(" + literal.Repr(strings.TrimPrefix(t.Code(), "|")) + ")"
}
