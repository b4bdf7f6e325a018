package launch

import (
	"cmp"
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/script"
)

// Scan is a reduction or a scan by a user's operator.
type Scan struct {
	// Program has the defines and the options for the compiler.
	Program kernel.Program
	// Operator, Map and Neutral are C expressions; the last two may be empty.
	Operator, Map, Neutral string
	Axis                   *int        // nil takes the array flat
	Type                   dtype.DType // zero for the inputs' promoted one
	// Reduce asks for the totals alone, and Exclusive for each running total to leave out its own element.
	Reduce, Exclusive bool
}

// Result returns the lazy result over some bindings, and starts a device that can compute it.
func (s Scan) Result(j *engine.Job, bindings []script.Binding) (graph.Array, error) {
	s.Program.Dialect, s.Program.Files = kernel.CLUDA, []kernel.File{{Name: "the operator"}}
	if err := startDevice(j, &s.Program); err != nil {
		return nil, err
	}
	if _, err := j.Programmable(&s.Program); err != nil {
		return nil, err
	}
	operands, err := script.MapOperands(bindings, engine.NewHost(j))
	arrays, numbers, shape := operands.Arrays, operands.Numbers, operands.Shape
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(bindings, func(b script.Binding) bool { return b.Name == "i" }):
		return nil, errs.Usagef("the name i is taken: it is the flat index")
	case s.Map == "" && len(arrays) > 1:
		return nil, errs.Usagef("there are %d arrays, so --map must say what to make of them", len(arrays))
	}
	s.Map, s.Type = cmp.Or(s.Map, arrays[0].Name), cmp.Or(s.Type, operands.Promoted)
	scan, inputs, err := s.over(j, s.Map, "map", slices.Concat(arrays, numbers, []ops.Named{{Array: graph.Count(shape...), Name: "i"}}), shape)
	if err != nil {
		return nil, err
	}
	axis := 0
	if s.Axis == nil {
		inputs = graph.Transform(inputs, ops.Ravel)
	} else if axes, err := ops.ResolveAxes([]int{*s.Axis}, shape); err != nil {
		return nil, errs.Usagef("--axis: %v", err)
	} else {
		axis = axes[0]
	}
	if s.Neutral != "" {
		neutral, inputs, err := s.over(j, s.Neutral, "neutral", numbers, layout.Shape{1})
		if err != nil {
			return nil, err
		}
		scan.Initial = ops.Reshaped(neutral.Total(0, inputs...))
	}
	return s.along(scan, axis, inputs)
}

// over returns the scan whose elements are some expression, and those of some inputs that it mentions, broadcast to a shape.
func (s Scan) over(j *engine.Job, element, label string, all []ops.Named, shape layout.Shape) (scan ops.Scan, inputs []graph.Array, err error) {
	operator := kernel.Operator{Combine: s.Operator, Element: element, Label: label, Result: s.Type}
	all = slices.DeleteFunc(slices.Clone(all), func(a ops.Named) bool { return !kernel.Mentions(element, a.Name) })
	if len(all) > expr.MaxInputs {
		return scan, nil, errs.Usagef("--%s uses %d names, and may use %d", label, len(all), expr.MaxInputs)
	} else if len(all) == 0 {
		all = []ops.Named{{Array: graph.Count(shape...), Name: "i"}}
	}
	for _, a := range all {
		operator.Inputs = append(operator.Inputs, kernel.MapInput{Name: a.Name, Type: a.DType().Native()})
		inputs = append(inputs, ops.Broadcast(ops.Native(a.Array), shape))
	}
	text, err := operator.Source()
	s.Program.Files = []kernel.File{{Name: "the operator", Text: text}}
	// The source stands in for the program, which only tells the dtype.
	same, _ := expr.Compile(expr.Input(0, s.Type), []dtype.DType{s.Type})
	reduction := &expr.Reduction{Name: fmt.Sprintf("%.40q", s.Operator), Combine: same}
	return ops.Scan{Operator: reduction, Result: s.Type, Source: s.Program.Units(j.Language())[0].Text, Maps: true}, inputs, err
}

func (s Scan) along(scan ops.Scan, axis int, inputs []graph.Array) (graph.Array, error) {
	shape := inputs[0].Shape()
	length, first := shape[axis], graph.Resized(shape, axis, 1)
	switch rest := slices.Delete(slices.Clone(shape), axis, axis+1); {
	case s.Reduce && length > 0:
		return ops.Reshaped(scan.Total(axis, inputs...), rest...), nil
	case !s.Reduce && (!s.Exclusive || length == 0):
		return scan.Running(axis, inputs...), nil
	case scan.Initial == nil:
		return nil, errs.Usagef("--neutral must say what %s", map[bool]string{true: "an empty axis gives", false: "an exclusive scan starts from"}[s.Reduce])
	case s.Reduce:
		return ops.Broadcast(scan.Initial, rest), nil
	}
	earlier := graph.Transform(inputs, func(in graph.Array) graph.Array { return ops.Band(in, axis, 0, length-1) })
	return graph.Splice(axis, ops.Broadcast(scan.Initial, first), scan.Running(axis, earlier...)), nil
}
