package script

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/fourier"
	"gpuarr/internal/graph"
)

// transformAtOnce is fourier.Transform for a small array that is near, if a backend does it in one step with no padding. Otherwise it returns nil.
func (in *interpreter) transformAtOnce(x *array, kind fourier.Kind, n, axis int, norm string) *array {
	t := backend.Transform{Type: x.form.Type.Part, Length: n, Inverse: kind.Inverse, Real: kind.Real}
	factor, isNorm := kind.Scale(n, norm)
	isDirect := (t.Type == expr.F32 || t.Type == expr.F64) && n > 1 && backend.IsTransformLength(t.Points()) && (!t.Real || n%2 == 0)
	if !isNorm || !isDirect || numericArray(x) == nil || x.form.Size > in.small || !in.isNear(x) {
		return nil
	}
	srcLength, _, dstLength, _ := t.Rows()
	part, pair := eager.Float64, eager.Complex128
	if t.Type == expr.F32 {
		part, pair = eager.Float32, eager.TypeOf(dtype.Complex64)
	}
	from, to := pair, pair
	if t.Real && t.Inverse {
		to = part
	} else if t.Real {
		from = part
	}
	if x.shape()[axis] != srcLength || x.form.Type.Size > from.Size {
		return nil
	}
	if x.form.Type != from {
		x = in.copyAtOnce(x, from)
	}
	if x != nil && factor != 1 {
		x = in.scaleAtOnce(x, part, factor)
	}
	if x == nil {
		return nil
	}
	source, ok := in.stored(x)
	if !ok {
		return nil
	}
	result, ok := in.newBuffer(to, graph.Resized(x.shape(), axis, dstLength))
	if !ok {
		return nil
	}
	in.engine.Transform(&result, &source, axis, t)
	in.worked(&result, result.Size*eager.TransformCost(t)/result.Cost())
	return in.inBuffer(result)
}

// scaleAtOnce multiplies each part of each element by a factor of the parts' type. As in a plan, that comes before the transform.
func (in *interpreter) scaleAtOnce(x *array, part *eager.Type, factor float64) *array {
	t := x.form.Type
	if in.rules.scalings[t.Code] == nil {
		in.rules.scalings[t.Code] = eager.NewKernel(fourier.ScaleParts, t, part)
	}
	return in.applyKernel(in.rules.scalings[t.Code], []*eager.Type{t, part}, x, factor)
}
