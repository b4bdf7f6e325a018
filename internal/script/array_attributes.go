package script

import (
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
)

var arrayAttributes = strings.Fields("shape size ndim dtype itemsize nbytes T real imag flat")

func (in *interpreter) arrayAttribute(a *array, name string) Value {
	switch name {
	case "shape":
		return integers(a.shape())
	case "size":
		return a.form.Size
	case "ndim":
		return len(a.shape())
	case "itemsize":
		return a.form.Type.Size
	case "nbytes":
		return a.form.Bytes()
	case "dtype":
		return a.dtype()
	case "T":
		return in.transpose(a)
	case "real":
		return in.complexPart(a, 0)
	case "imag":
		return in.complexPart(a, 1)
	case "flat":
		return &flatView{in.asArray(a, none{})}
	}
	return in.bound(tables().methods[name], a)
}

// complexPart is a.real for 0, and a.imag for 1.
func (in *interpreter) complexPart(a *array, which int) *array {
	t := a.dtype().Component()
	switch {
	case a.form.Type.IsComplex():
		p := in.strided(a, t, a.strides().Shifted(which*t.Size))
		if a.scalar {
			return in.elementOrView(p)
		}
		return p
	case which == 0:
		return a
	}
	p := in.like(must(graph.Zeros(a.shape(), a.dtype())), a)
	p.readOnly, p.scalar = true, a.scalar
	return p
}

// dtypeAttribute returns an attribute of a dtype, or nil.
func (in *interpreter) dtypeAttribute(t dtype.DType, name string) Value {
	return in.attributeOfType(t, name)
}
