package kernel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
)

// Map is C statements that run once for each element of a shape.
type Map struct {
	Statements      string
	Shape           layout.Shape
	Arrays, Scalars []MapInput
	Outputs         []string
	Result          dtype.DType // of every output
}

// MapInput is a name in the statements. An array's Shape broadcasts to the map's.
type MapInput struct {
	Name  string
	Type  dtype.DType
	Shape layout.Shape
}

// MapCount is the parameter for the number of elements in a launch, and MapFirst that for the flat
// index of the first. Each input is a parameter of its own name.
const (
	MapCount = "ga_count"
	MapFirst = "ga_first"
)

// MapOutput returns the parameter for an output.
func MapOutput(name string) string { return "ga_out_" + name }

// Source returns the map's kernel in CLUDA.
func (m Map) Source() (string, error) {
	for _, v := range m.Variables() {
		switch {
		case v.Name == "i" || strings.HasPrefix(v.Name, "ga_"):
			return "", errs.Usagef("the name %s is taken: i is the flat index, and ga_ starts CLUDA's names", v.Name)
		case slices.Contains(m.Outputs, v.Name) && !Mentions(m.Statements, v.Name):
			return "", errs.Usagef("the statements never set the output %s", v.Name)
		case slices.Contains(m.Outputs, v.Name) && declaresOwn(m.Statements, v.Name):
			return "", errs.WithHint(errors.New("the statements declare their own "+v.Name+", which hides the output"), "leave its type out; --dtype chooses it")
		}
	}
	var source strings.Builder
	err := template.Must(template.New("map").Funcs(elementFunctions()).Parse(prelude("map.tmpl"))).Execute(&source, m)
	return source.String(), err
}

// elementFunctions are for the templates in which a name stands for one element.
func elementFunctions() template.FuncMap {
	ifHalf := func(name string) func(dtype.DType) string {
		return func(t dtype.DType) string { return map[dtype.DType]string{dtype.Float16: name}[t] }
	}
	return template.FuncMap{"stored": storedType, "held": heldType, "output": MapOutput, "load": ifHalf("ga_half2float"), "store": ifHalf("ga_float2half")}
}

// storedType names an element in memory. A complex number is a struct, since OpenCL would multiply vectors lane by lane.
func storedType(t dtype.DType) string {
	if t.Kind == dtype.KindComplex {
		return t.String()
	}
	return CLUDAName(t)
}

// heldType names an element as the statements see it.
func heldType(t dtype.DType) string {
	switch t {
	case dtype.Float16:
		return "float"
	case dtype.Bool:
		return "bool"
	}
	return storedType(t)
}

// Variables lists every name once. An input that is also an output has the output's type.
func (m Map) Variables() []MapInput {
	all := slices.DeleteFunc(slices.Concat(m.Arrays, m.Scalars), func(v MapInput) bool { return slices.Contains(m.Outputs, v.Name) })
	for _, name := range m.Outputs {
		all = append(all, MapInput{Name: name, Type: m.Result})
	}
	return all
}

// Start returns the expression that a variable starts as.
func (m Map) Start(name string) string {
	switch {
	case slices.ContainsFunc(slices.Concat(m.Arrays, m.Scalars), func(v MapInput) bool { return v.Name == name }):
		return "ga_in_" + name
	case m.Result.Kind == dtype.KindComplex:
		return "{0, 0}"
	}
	return "0"
}

// Index returns the expression for an array's element. Only broadcasting
// writes lengths into it, so other maps share one cached kernel for all shapes.
func (m Map) Index(a MapInput) string {
	if a.Shape.Size() == m.Shape.Size() || m.Shape.Size() == 0 {
		return "ga_item"
	}
	index, stride, span := "0", 1, 1
	for i, n := range slices.Backward(a.Shape) {
		if n > 1 {
			index += fmt.Sprintf(" + ga_item / %d %% %d * %d", span, n, stride)
		}
		stride, span = stride*n, span*m.Shape[len(m.Shape)-len(a.Shape)+i]
	}
	return index
}

// Uses reports whether the kernel needs the dtype of a name.
func (m Map) Uses(name string) bool {
	return m.Result.String() == name || slices.ContainsFunc(slices.Concat(m.Arrays, m.Scalars), func(v MapInput) bool { return v.Type.String() == name })
}

// Assigned lists the names that some statements assign to without declaring them.
func Assigned(statements string) (names []string) {
	tokens := scan(statements)
	for i, t := range tokens {
		if t.kind != tokenWord || i > 0 && tokens[i-1].text == "." {
			continue
		}
		rest := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(statements[t.end():]), ".real"), ".imag")
		rest = strings.TrimLeft(strings.TrimSpace(rest), "+-*/%&|^")
		if strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "==") && !declaresOwn(statements, t.text) && !slices.Contains(names, t.text) {
			names = append(names, t.text)
		}
	}
	return names
}

// declaresOwn reports whether a name follows a type somewhere in the statements.
func declaresOwn(statements, name string) bool {
	tokens := scan(statements)
	for i := 1; i < len(tokens); i++ {
		if _, isType := Named(tokens[i-1].text, OpenCL); isType && tokens[i].text == name {
			return true
		}
	}
	return false
}
