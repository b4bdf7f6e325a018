package kernel

import (
	"strings"
	"text/template"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
)

// Operator is the C expressions of gpuarr reduce and gpuarr scan.
type Operator struct {
	// Combine joins a and b. Element makes one of those from the Inputs, and Label names it in the compiler's messages.
	Combine, Element, Label string
	Inputs                  []MapInput
	Result                  dtype.DType
}

// Source returns the functions ga_combine and ga_element in CLUDA. The first takes pointers to its two arguments and to its
// result. The second takes the real numbers that make up each input, and then a pointer to its result.
func (o Operator) Source() (string, error) {
	for _, in := range o.Inputs {
		if strings.HasPrefix(in.Name, "ga_") {
			return "", errs.Usagef("the name %s is taken: ga_ starts CLUDA's names", in.Name)
		}
	}
	var source strings.Builder
	err := template.Must(template.New("operator").Funcs(elementFunctions()).Parse(prelude("operator.tmpl"))).Execute(&source, o)
	return source.String(), err
}

// Uses reports whether the functions need the dtype of a name.
func (o Operator) Uses(name string) bool { return Map{Arrays: o.Inputs, Result: o.Result}.Uses(name) }

// Parameter declares the parameters for the input.
func (in MapInput) Parameter() string {
	switch name := "ga_in_" + in.Name; {
	case in.Type.Kind == dtype.KindComplex:
		part := CLUDAName(in.Type.Component())
		return part + " " + name + ", " + part + " ga_imag_" + in.Name
	case in.Type == dtype.Float16:
		return "ga_ushort " + name
	default:
		return CLUDAName(in.Type) + " " + name
	}
}

// Initialiser returns what sets a variable of the input's stored type from those parameters.
func (in MapInput) Initialiser() string {
	switch name := "ga_in_" + in.Name; {
	case in.Type.Kind == dtype.KindComplex:
		return "{" + name + ", ga_imag_" + in.Name + "}"
	case in.Type == dtype.Float16:
		return "{" + name + "}"
	default:
		return name
	}
}
