package script

import (
	"fmt"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Operands evaluates bindings as Map does. It returns the arrays and then the numbers, all native and with
// their own shapes; the shape that they broadcast to; and the arrays' promoted dtype.
func Operands(bindings []Binding, host Host) (arrays, numbers []ops.Named, shape layout.Shape, promoted dtype.DType, err error) {
	e := environment{
		bindings: bindings, host: host, values: map[string]Value{},
		element: func(string) dtype.DType { return dtype.DType{} }, unbound: func(string) Value { return nil },
	}
	err = attempt(func() {
		arrays = e.mapped()
		var types []dtype.DType
		for i, a := range arrays {
			shape, types, arrays[i].Array = widen(shape, a, arrays), append(types, a.DType()), ops.Native(a.Array)
		}
		promoted, _ = dtype.Promote(types...)
		for _, b := range bindings {
			if v := e.values[b.Name]; isNumber(v) {
				numbers = append(numbers, ops.Named{Array: number(v, weakType(v, promoted)), Name: b.Name})
			} else if !isArray(v) {
				check(&bindingError{b, fmt.Errorf("%s is neither a number nor an array", describe(v))})
			}
		}
	})
	return arrays, numbers, shape, promoted, err
}
