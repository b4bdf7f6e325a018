package script

import (
	"strings"

	"gpuarr/internal/eager"
	"gpuarr/internal/layout"
)

// arrayFlags is a.flags. Each is an attribute, and in capitals a key.
type arrayFlags struct{ of *array }

func (*arrayFlags) typeName() string { return "numpy.flagsobj" }

func (f *arrayFlags) parts() []Value { return []Value{f.of} }

func (*arrayFlags) text(*interpreter, bool) string {
	failWithHint("print one of them, such as c_contiguous", "printing all the flags is not supported")
	return ""
}

func (f *arrayFlags) attribute(_ *interpreter, name string) Value {
	switch name {
	case "writeable":
		return !f.of.readOnly && !f.of.scalar
	case "owndata":
		return isNone(baseOf(f.of))
	case "c_contiguous", "contiguous":
		knownStrides(f.of)
		return f.of.form.Dense
	case "f_contiguous", "fortran":
		l := knownStrides(f.of)
		return eager.MakeForm(f.of.form.Type, l.Shape.Reversed(), layout.Shape(l.Strides).Reversed()).Dense
	}
	return nil
}

func (f *arrayFlags) setAttribute(in *interpreter, name string, v Value) bool {
	switch a := f.of; {
	case name != "writeable" || a.scalar:
		return false
	case !in.truth(v):
		a.locked = a.locked || !a.readOnly
		a.readOnly = true
	case a.readOnly && !a.locked:
		failWithHint("write to a copy", "making this array writeable is not supported")
	default:
		a.readOnly, a.locked = false, false
	}
	return true
}

func flagName(key Value) string {
	name := strings.ToLower(text(key))
	if long, ok := map[string]string{"c": "c_contiguous", "f": "f_contiguous", "w": "writeable"}[name]; ok {
		return long
	}
	return name
}

func (f *arrayFlags) item(in *interpreter, key Value) Value { return in.attribute(f, flagName(key)) }

func (f *arrayFlags) setItem(in *interpreter, key, v Value) { in.setAttribute(f, flagName(key), v) }
