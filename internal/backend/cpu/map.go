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
	ahead := &lookahead{prefetch: d.simd.prefetch}
	f := newFeed(newMachine(d.simd, p, dst.Shape.Size(), &memory, ahead), inputs, func(i int) []int { return layouts[i+1].Strides }, &memory)
	out := newOutlet(dst, layouts[0].Strides, p, &memory)
	var direct, results parts
	eachBlock(layouts, block, func(box layout.Shape, offsets []int) {
		out[0].prepare(box, true)
		ahead.restart(len(f.steps))
		out[0].expect(offsets[0], ahead)
		direct[0] = out[0].inPlace(offsets[0])
		if f.evaluate(box, offsets[1:], &direct, &results); direct[0] == nil {
			out.write(box, offsets[0], &results)
		}
	})
	return nil
}
