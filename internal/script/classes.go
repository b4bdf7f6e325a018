package script

import (
	"math/big"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
)

// A script has no classes of its own, but it can ask for the class of a value. That is the function that makes it, a scalarType,
// an exceptionKind or else an opaqueClass.

// opaqueClass is a class that cannot be called, by its full name.
type opaqueClass string

func (opaqueClass) typeName() string { return "type" }

var builtinClasses = strings.Fields("bool bytes complex dict float frozenset int list object range set slice str tuple type")

// typeName returns the name of a value's class, as Python's messages give it.
func typeName(v Value) string {
	switch v := v.(type) {
	case none:
		return "NoneType"
	case ellipsis:
		return "ellipsis"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case complex128:
		return "complex"
	case string:
		return "str"
	case tuple:
		return "tuple"
	case *list:
		return "list"
	case slice:
		return "slice"
	case span:
		return "range"
	case *path:
		if v.loaded != nil {
			return typeName(v.loaded)
		}
		return "str"
	case *array:
		return arrayTypeName(v)
	case object:
		return v.typeName()
	case *archive:
		return "numpy.lib.npyio.NpzFile"
	case dtype.DType:
		return "numpy.dtype"
	}
	if _, isClass := className(v); isClass {
		return "type"
	} else if f, ok := v.(*function); ok && f.closure == nil && f.members["at"] != nil {
		return "numpy.ufunc"
	} else if isCallable(v) {
		return "function"
	}
	return describe(v)
}

func arrayTypeName(a *array) string {
	switch t := a.dtype(); {
	case !a.scalar:
		return "numpy.ndarray"
	case t.Kind == dtype.KindUnicode:
		return "numpy.str_"
	case t.Kind == dtype.KindBytes:
		return "numpy.bytes_"
	default:
		name, _, _ := strings.Cut(t.String(), "[")
		return "numpy." + name
	}
}

// isComplete reports whether gpuarr has all the operators and the protocols that a value has in Python.
func isComplete(v Value) bool {
	switch v := v.(type) {
	case none, bool, int, *big.Int, float64, complex128, string, tuple, *list, *namedTuple, *set, span, slice, *iterator, *array:
		return true
	case *dict:
		return v.class == ""
	case *function:
		return v.closure != nil
	}
	return false
}

func isCallable(v Value) bool {
	switch v.(type) {
	case *function, scalarType, callable:
		return true
	}
	return false
}

func isString(v Value) bool { _, ok := v.(string); return ok }

// className returns the full name of a class, and reports false for any other value.
func className(v Value) (string, bool) {
	switch v := v.(type) {
	case opaqueClass:
		return string(v), true
	case exceptionKind:
		return string(v), true
	case *tupleClass:
		return v.name, true
	case scalarType:
		return "numpy." + v.String(), true
	case *function:
		if v.name == "ndarray" || v.name == "dtype" || v.name == "matrix" {
			return "numpy." + v.name, v.closure == nil
		}
		return v.name, v.closure == nil && slices.Contains(builtinClasses, v.name)
	}
	return "", false
}

// classOf is type(v).
func (in *interpreter) classOf(v Value) Value {
	switch v := v.(type) {
	case *exception:
		return v.kind
	case *namedTuple:
		return v.class
	case *array:
		if v.scalar && v.dtype().IsNumeric() {
			return scalarType{v.dtype()}
		}
	}
	name := typeName(v)
	if slices.Contains(builtinClasses, name) {
		return tables().builtins[name]
	}
	if cut := strings.LastIndexByte(name, '.'); cut > 0 {
		if class := module(name[:cut]).find(name[cut+1:]); class != nil {
			return in.resolved(class)
		}
	}
	return opaqueClass(name)
}

// isInstance is isinstance(v, class).
func (in *interpreter) isInstance(v, class Value) bool {
	if p, ok := v.(*path); ok && p.loaded != nil {
		v = p.loaded
	}
	switch class := class.(type) {
	case tuple:
		return in.isInstanceOfAny(v, class)
	case typeTester:
		return class.hasInstance(in, v)
	case scalarType:
		if _, isBool := v.(bool); isBool {
			return class.DType == dtype.Bool && in.scope != nil && !in.scope.unit.imported // that is what the bare bool means there
		}
		return isScalar(v) && in.array(v).dtype().Native() == class.DType
	case opaqueClass:
		return typeName(v) == string(class)
	case *function:
		if class.closure == nil {
			return slices.Contains(classesOf(v), lastPart(class.name))
		}
	}
	mistyped(class, "isinstance() arg 2 must be a type, a tuple of types, or a union")
	return false
}

func (in *interpreter) isInstanceOfAny(v Value, classes tuple) bool {
	all := slices.Clone(classes)
	for i := 0; i < checkLength(len(all)); i++ {
		if inner, ok := all[i].(tuple); ok {
			all = append(all, inner...)
		} else if in.isInstance(v, all[i]) {
			return true
		}
	}
	return false
}

// classesOf returns the last part of the name of a value's class, and of those above it.
func classesOf(v Value) []string {
	name := lastPart(typeName(v))
	above := map[string]string{"bool": "int", "float64": "float", "complex128": "complex", "str_": "str", "bytes_": "bytes", "PosixPath": "Path"}[name]
	switch v.(type) {
	case *array:
		if name == "bool" {
			return []string{"object"}
		}
	case wrapper:
		above = "ndarray"
	case maskedElement:
		return []string{name, "MaskedArray", "ndarray", "object"}
	case *namedTuple:
		above = "tuple"
	case *dict:
		above = "dict"
	}
	return []string{name, above, "object"}
}

// item is for hints such as list[int], which stand for the class.
func (f *function) item(*interpreter, Value) Value {
	if _, isClass := className(f); !isClass {
		mistyped(f, "'function' object is not subscriptable")
	}
	return f
}

// binary is for unions such as int | float, which isinstance takes as it does a tuple.
func (f *function) binary(_ *interpreter, op string, other Value, _ bool) Value {
	if _, isClass := className(f); !isClass || op != "|" {
		return nil
	}
	if isNone(other) {
		other = opaqueClass("NoneType")
	}
	return tuple{f, other}
}
