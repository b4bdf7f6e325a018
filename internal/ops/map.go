package ops

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// Elementwise applies a function to numeric arrays whose shapes broadcast together.
func Elementwise(f func(x []expr.Value) expr.Value, arrays ...graph.Array) graph.Array {
	shape, err := JointShape(arrays...)
	if err != nil {
		panic(err) // the caller has checked
	}
	inputs := make([]graph.Array, len(arrays))
	for i, a := range arrays {
		inputs[i] = Native(a).View(layout.Broadcast(a.Shape(), shape))
	}
	switch m := graph.NewMap(shape, inputs, f); {
	case shape.Size() == 0:
		return graph.Dense(nil, m.DType(), shape)
	case len(m.Inputs) == 0:
		return graph.Literal(m.DType(), nil, m.Program.Evaluate()).View(layout.Broadcast(nil, shape))
	default:
		return graph.Share(m)
	}
}

// Each is Elementwise for one array.
func Each(a graph.Array, f func(x expr.Value) expr.Value) graph.Array {
	return Elementwise(func(x []expr.Value) expr.Value { return f(x[0]) }, a)
}

// call applies a function of expr's table to arrays that are known to suit it.
func call(name string, arrays ...graph.Array) graph.Array {
	return Elementwise(func(x []expr.Value) expr.Value { return expr.Call(name, x...) }, arrays...)
}

// Apply is one of NumPy's elementwise functions.
func Apply(f *expr.Function, arrays ...graph.Array) (graph.Array, error) {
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
func NumericTypes(arrays ...graph.Array) (types []dtype.DType, err error) {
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
func Where(condition, yes, no graph.Array) (graph.Array, error) {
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

// Select is Where for two arrays of any one dtype.
func Select(condition, yes, no graph.Array) (graph.Array, error) {
	t := yes.DType()
	if t.IsNumeric() {
		return Where(condition, yes, no)
	}
	shape, err := JointShape(condition, yes, no)
	if err == nil {
		err = shape.Check(t.Size)
	}
	switch {
	case err != nil:
		return nil, err
	case t.Size == dtype.Int64.Size:
		return retype(where(condition, retype(yes, dtype.Int64), retype(no, dtype.Int64)), t), nil
	}
	bytes := func(a graph.Array) graph.Array { return within(stored(a), 0, dtype.Uint8, layout.Shape{t.Size}) }
	return fromBytes(where(reshape(condition, append(slices.Clip(condition.Shape()), 1)), bytes(yes), bytes(no)), t), nil
}

func where(condition, yes, no graph.Array) graph.Array {
	return Elementwise(func(x []expr.Value) expr.Value { return x[0].Cast(dtype.Bool).Re.Where(x[1], x[2]) }, condition, yes, no)
}

// JointShape returns the shape that some arrays broadcast to.
func JointShape(arrays ...graph.Array) (layout.Shape, error) {
	var joint layout.Shape
	for _, a := range arrays {
		own := a.Shape()
		joint = slices.Concat(slices.Repeat(layout.Shape{1}, max(len(own)-len(joint), 0)), joint)
		for i, n := range own {
			if axis := len(joint) - len(own) + i; joint[axis] == 1 {
				joint[axis] = n
			} else if n != 1 && n != joint[axis] {
				return nil, misfitShapes(arrays)
			}
		}
	}
	return joint, joint.Check(dtype.Complex128.Size)
}

// misfitShapes is the error for arrays that do not broadcast together.
func misfitShapes(arrays []graph.Array) error {
	var shapes, compact []string
	for _, a := range arrays {
		shapes, compact = append(shapes, a.Shape().String()), append(compact, a.Shape().Compact())
	}
	err := fmt.Errorf("shapes %s do not broadcast together", strings.Join(shapes, " and "))
	return errs.Raising(err, "ValueError", "operands could not be broadcast together with shapes %s ", strings.Join(compact, " "))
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
