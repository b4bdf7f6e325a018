package script

import (
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

var arrayAttributes = strings.Fields("shape size ndim dtype itemsize nbytes T real imag")

func (in *interpreter) arrayAttribute(a *array, name string) Value {
	shape, t := a.shape(), a.dtype()
	switch name {
	case "shape":
		return integers(shape)
	case "size":
		return integer(shape.Size())
	case "ndim":
		return integer(len(shape))
	case "itemsize":
		return integer(t.Size)
	case "nbytes":
		return integer(shape.Size() * t.Size)
	case "dtype":
		return t
	case "T":
		return in.viewed(a, layout.Permutation(shape, layout.Shape(ops.AllAxes(shape)).Reversed()))
	case "real", "imag":
		return in.complexPart(a, map[string]int{"imag": 1}[name])
	}
	return in.bound(tables().methods[name], a)
}

func (in *interpreter) complexPart(a *array, which int) (p *array) {
	switch {
	case a.dtype().Kind == dtype.KindComplex:
		p = in.viewOrCopy(must(ops.AsType(part(in.numeric(a), which), a.dtype().Component())), a)
		p.memory.unordered = len(p.base) > 0 // NumPy's skips every other number
	case which == 0:
		return a
	default:
		p = in.like(must(graph.Zeros(a.shape(), a.dtype())), a)
		p.readOnly = true
	}
	p.scalar = a.scalar
	return p
}

// dtypeAttribute returns an attribute of a dtype, or nil.
func (in *interpreter) dtypeAttribute(t dtype.DType, name string) Value {
	return map[string]Value{"itemsize": integer(t.Size), "kind": string(t.Kind), "type": scalarType{t.Native()}}[name]
}
