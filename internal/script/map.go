package script

import (
	"cmp"
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Map evaluates the bindings of some C statements that run once for each element. It returns
// the source of their kernel, and the Invocation that calls it. A zero dtype means the promoted one. No name may be bound twice.
func Map(statements string, bindings []Binding, outputs []string, to dtype.DType, host Host) (source string, in Invocation, err error) {
	e := mapEnvironment(bindings, host)
	err = attempt(func() { source, in = e.mapKernel(statements, outputs, to) })
	return source, in, err
}

func mapEnvironment(bindings []Binding, host Host) *environment {
	return &environment{
		bindings: bindings, host: host, values: map[string]Value{},
		element: func(string) dtype.DType { return dtype.DType{} }, unbound: func(string) Value { return nil },
	}
}

// Operands are the values of the bindings of some C code that sees one element of each.
type Operands struct {
	Arrays, Numbers []ops.Named
	// Shape is what the arrays broadcast to, and Promoted their common dtype.
	Shape    layout.Shape
	Promoted dtype.DType
}

// MapOperands evaluates bindings as Map does.
func MapOperands(bindings []Binding, host Host) (o Operands, err error) {
	err = attempt(func() { o = mapEnvironment(bindings, host).operands() })
	return o, err
}

func (e *environment) operands() (o Operands) {
	o.Arrays = e.mapped()
	var types []dtype.DType
	for _, a := range o.Arrays {
		o.Shape, types = widen(o.Shape, a, o.Arrays), append(types, a.DType())
	}
	o.Promoted, _ = dtype.Promote(types...)
	for _, b := range e.bindings {
		if v := e.values[b.Name]; isNumber(v) {
			var value graph.Array
			if err := attempt(func() { value = number(v, weakType(v, o.Promoted)) }); err != nil {
				check(&bindingError{b, err})
			}
			o.Numbers = append(o.Numbers, ops.Named{Array: value, Name: b.Name})
		} else if !isArray(v) {
			check(&bindingError{b, fmt.Errorf("%s is neither a number nor an array", describe(v))})
		}
	}
	return o
}

func (e *environment) mapKernel(statements string, outputs []string, to dtype.DType) (string, Invocation) {
	o := e.operands()
	m := kernel.Map{Statements: statements, Outputs: outputs, Shape: o.Shape, Result: cmp.Or(to, o.Promoted)}
	for _, a := range o.Arrays {
		m.Arrays = append(m.Arrays, kernel.MapInput{Name: a.Name, Type: a.DType().Native(), Shape: a.Shape()})
	}
	for _, n := range o.Numbers {
		m.Scalars = append(m.Scalars, kernel.MapInput{Name: n.Name, Type: n.DType()})
	}
	in := Invocation{given: e.values, Host: e.host}
	in.given[kernel.MapCount], in.given[kernel.MapFirst] = integer(m.Shape.Size()), integer(0)
	in.isMap = len(m.Shape) > 0
	if in.isMap {
		in.perRow = m.Shape[1:].Size()
		for _, a := range o.Arrays {
			if len(a.Shape()) < len(m.Shape) || a.Shape()[0] != m.Shape[0] {
				in.Whole = append(in.Whole, a.Name)
			}
		}
	}
	for _, name := range outputs {
		in.Outputs = append(in.Outputs, kernel.MapOutput(name))
		in.given[kernel.MapOutput(name)] = e.interpreter().newArray(must(graph.Zeros(m.Shape, m.Result)))
	}
	return must(m.Source()), in
}

// mapped evaluates every binding and returns those that are arrays.
func (e *environment) mapped() (arrays []ops.Named) {
	for _, b := range e.bindings {
		if a, ok := contentOf(e.lookup(b.Name)); ok && !a.DType().IsNumeric() {
			check(&bindingError{b, fmt.Errorf("it is %v, and map takes numbers", a.DType())})
		} else if ok {
			arrays = append(arrays, ops.Named{Array: a, Name: b.Name})
		}
	}
	if arrays == nil {
		failWithHint("an output can be given a shape: z='zeros(1000)'", "no array is given to map over")
	}
	return arrays
}

// widen returns the shape that a and a shape so far, which is that of earlier arrays, broadcast to.
func widen(shape layout.Shape, a ops.Named, all []ops.Named) layout.Shape {
	own := a.Shape()
	joint := slices.Concat(slices.Repeat(layout.Shape{1}, max(len(own)-len(shape), 0)), shape)
	for i, n := range own {
		switch axis := len(joint) - len(own) + i; {
		case joint[axis] == 1:
			joint[axis] = n
		case n != 1 && n != joint[axis]:
			other := all[slices.IndexFunc(all, func(b ops.Named) bool {
				at := len(b.Shape()) - len(own) + i
				return at >= 0 && b.Shape()[at] == joint[axis]
			})]
			fail("%s has shape %v and %s has %v, which do not broadcast", other.Name, other.Shape(), a.Name, own)
		}
	}
	check(joint.Check(1))
	return joint
}

// weakType gives a number a C type that, as in NumPy, does not widen the arrays' arithmetic.
func weakType(v Value, arrays dtype.DType) dtype.DType {
	single := arrays.Component().Kind == dtype.KindFloat && arrays.Component().Size <= 4
	t := defaultType(v)
	switch n, whole := exactInteger(v); {
	case whole && n.BitLen() < 32:
		return dtype.Int32
	case whole && !n.IsInt64():
		return dtype.Uint64
	case single && t == dtype.Float64:
		return dtype.Float32
	case single && t == dtype.Complex128:
		return dtype.Complex64
	}
	return t
}

// HasRows reports whether this is the Invocation of a map that can be cut along its first axis.
func (in Invocation) HasRows() bool { return in.isMap }
