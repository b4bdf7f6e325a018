package ops

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Map is the array that a program makes of the elements of its inputs, which are native and have its shape.
type Map struct {
	Program *expr.Program
	Inputs  []Array
	shape   layout.Shape
}

// DType implements Array.
func (m *Map) DType() dtype.DType { return m.Program.Output }

// Shape implements Array.
func (m *Map) Shape() layout.Shape { return m.shape }

// Operands implements Array.
func (m *Map) Operands() []Array { return m.Inputs }

// View implements Array.
func (m *Map) View(v layout.View) Array {
	inputs := make([]Array, len(m.Inputs))
	for i, in := range m.Inputs {
		inputs[i] = in.View(v)
	}
	return &Map{Program: m.Program, Inputs: inputs, shape: v.Shape()}
}

// AsMap returns a native numeric array as a Map, which may do nothing.
func AsMap(a Array) *Map {
	if m, ok := a.(*Map); ok {
		return m
	}
	return newMap(a.Shape(), []Array{a}, func(x []expr.Value) expr.Value { return x[0] })
}

// newMap compiles a function of some arrays of one shape. A constant among them becomes a parameter.
func newMap(shape layout.Shape, arrays []Array, f func([]expr.Value) expr.Value) *Map {
	values, types := make([]expr.Value, len(arrays)), make([]dtype.DType, len(arrays))
	for i, a := range arrays {
		types[i], values[i] = a.DType(), expr.Input(i, a.DType())
		if element, ok := Uniform(a); ok {
			values[i] = expr.Number(a.DType(), element)
		}
	}
	return compiled(shape, f(values), arrays, types)
}

func compiled(shape layout.Shape, v expr.Value, arrays []Array, types []dtype.DType) *Map {
	p, used := expr.Compile(v, types)
	m := &Map{Program: p, shape: shape}
	for _, i := range used {
		m.Inputs = append(m.Inputs, arrays[i])
	}
	return m
}

// Elementwise applies a function to numeric arrays whose shapes broadcast together.
func Elementwise(f func(x []expr.Value) expr.Value, arrays ...Array) Array {
	shape, err := JointShape(arrays...)
	if err != nil {
		panic(err) // the caller has checked
	}
	inputs := make([]Array, len(arrays))
	for i, a := range arrays {
		inputs[i] = Native(a).View(layout.Broadcast(a.Shape(), shape))
	}
	switch m := newMap(shape, inputs, f); {
	case shape.Size() == 0:
		return Dense(nil, m.DType(), shape)
	case len(m.Inputs) == 0:
		return Literal(m.DType(), nil, m.Program.Evaluate()).View(layout.Broadcast(nil, shape))
	default:
		return Share(m)
	}
}

// Each is Elementwise for one array.
func Each(a Array, f func(x expr.Value) expr.Value) Array {
	return Elementwise(func(x []expr.Value) expr.Value { return f(x[0]) }, a)
}

// call applies a function of expr's table to arrays that are known to suit it.
func call(name string, arrays ...Array) Array {
	return Elementwise(func(x []expr.Value) expr.Value { return expr.Call(name, x...) }, arrays...)
}

// Apply is one of NumPy's elementwise functions.
func Apply(f *expr.Function, arrays ...Array) (Array, error) {
	types, err := NumericTypes(arrays...)
	if err == nil {
		_, err = f.WorksIn(types...)
	}
	if err == nil {
		_, err = JointShape(arrays...)
	}
	if err != nil {
		return nil, err
	}
	return call(f.Name, arrays...), nil
}

// NumericTypes returns the dtypes of some arrays, if they can be computed with.
func NumericTypes(arrays ...Array) (types []dtype.DType, err error) {
	for _, a := range arrays {
		if !a.DType().IsNumeric() {
			err := fmt.Errorf("an array of %v can be moved, but not computed with", a.DType())
			if a.DType().Arithmetic().IsNumeric() || a.DType().Kind == dtype.KindVoid && !a.DType().IsRecord() {
				err = errs.WithHint(err, "cast it to float32 first; astype's --from says what opaque bytes are")
			}
			return nil, err
		}
		types = append(types, a.DType().Native())
	}
	return types, nil
}

// Where is np.where(condition, yes, no).
func Where(condition, yes, no Array) (Array, error) {
	types, err := NumericTypes(condition, yes, no)
	if err == nil {
		_, err = JointShape(condition, yes, no)
	}
	if err != nil {
		return nil, err
	}
	t, _ := dtype.Promote(types[1:]...)
	return where(condition, Cast(yes, t), Cast(no, t)), nil
}

func where(condition, yes, no Array) Array {
	return Elementwise(func(x []expr.Value) expr.Value { return x[0].Cast(dtype.Bool).Re.Where(x[1], x[2]) }, condition, yes, no)
}

// JointShape returns the shape that some arrays broadcast to.
func JointShape(arrays ...Array) (layout.Shape, error) {
	var joint layout.Shape
	for _, a := range arrays {
		own := a.Shape()
		joint = slices.Concat(slices.Repeat(layout.Shape{1}, max(len(own)-len(joint), 0)), joint)
		for i, n := range own {
			if axis := len(joint) - len(own) + i; joint[axis] == 1 {
				joint[axis] = n
			} else if n != 1 && n != joint[axis] {
				shapes := make([]string, len(arrays))
				for i, a := range arrays {
					shapes[i] = a.Shape().String()
				}
				return nil, fmt.Errorf("shapes %s do not broadcast together", strings.Join(shapes, " and "))
			}
		}
	}
	return joint, joint.Check(dtype.Complex128.Size)
}

// Broadcasting returns the view of np.broadcast_to.
func Broadcasting(from, to layout.Shape) (layout.View, error) {
	fits := len(from) <= len(to)
	for i := 0; fits && i < len(from); i++ {
		fits = from[i] == 1 || from[i] == to[len(to)-len(from)+i]
	}
	if !fits {
		return layout.View{}, fmt.Errorf("shape %v does not broadcast to %v", from, to)
	}
	return layout.Broadcast(from, to), to.Check(dtype.Complex128.Size)
}
