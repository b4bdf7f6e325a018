package script

import (
	"math"
	"slices"
	"sync"

	"gpuarr/internal/dtype"
)

// constants are made once, as np.nan is one object.
var constants = sync.OnceValue(func() map[string]Value {
	return map[string]Value{
		"newaxis": none{}, "pi": math.Pi, "e": math.E, "inf": math.Inf(1), "nan": dtype.NaN, "euler_gamma": 0.5772156649015329,
		"__version__":   "2.5.0", // the release whose behaviour is followed
		"little_endian": true, "str_": scalarType{dtype.DType{Kind: dtype.KindUnicode}}, "bytes_": scalarType{dtype.DType{Kind: dtype.KindBytes}},
	}
})

// numpyConstant returns what a name means in NumPy if that is no function, or nil.
func numpyConstant(name string) Value {
	if v, ok := constants()[name]; ok {
		return v
	}
	if f := libraryOf("ml_dtypes").functions[name]; f != nil {
		return f
	}
	// Codes such as f4 are strings in NumPy, and would hide a mistyped name here.
	if t, err := dtype.Parse(name); err == nil && len(name) > 3 && t.IsNumeric() && name != "float" && name != "complex" {
		return scalarType{t}
	}
	return nil
}

func numpyNames() []string {
	names := slices.Concat(keys(tables().numpy), keys(constants()))
	for _, t := range dtype.Numeric {
		names = append(names, t.String())
	}
	return slices.DeleteFunc(names, func(name string) bool { return numpyModule.find(name) == nil })
}

// minifloatTypes are the names of ml_dtypes, which need no import either.
func minifloatTypes() (all []entry) {
	for _, t := range []dtype.DType{dtype.BFloat16, dtype.Float8E4M3, dtype.Float8E5M2} {
		all = append(all, entry{t.Name, "", property, func(*interpreter, []Value) Value { return scalarType{t} }})
	}
	return all
}
