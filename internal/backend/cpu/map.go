package cpu

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Map implements backend.Backend.
func (d *Device) Map(dst backend.View, p *expr.Program, inputs []backend.View) error {
	views := append([]backend.View{dst}, inputs...)
	if err := backend.CheckViews(views...); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	var memory scratch
	defer memory.release()
	layouts := layout.Merge(backend.Layouts(views...))
	f := newLoader(newMachine(d.simd, p, &memory), inputs, func(i int) []int { return layouts[i+1].Strides }, &memory)
	out := newStorer(dst, layouts[0].Strides, p, &memory)
	var direct, results parts
	eachBlock(layouts, block, func(box layout.Shape, offsets []int) {
		out[0].prepare(box, true)
		direct[0] = out[0].inPlace(offsets[0])
		f.evaluate(box, offsets[1:], &direct, &results)
		if direct[0] == nil {
			out.write(&d.simd, box, offsets[0], &results)
		}
	})
	return nil
}
