package cpu

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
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
	return d.inParts(views, func(parts []backend.View) { d.mapViews(p, parts) })
}

// mapViews takes the result, and then the inputs.
func (d *Device) mapViews(p *expr.Program, views []backend.View) {
	dst, inputs := views[0], views[1:]
	var memory scratch
	defer memory.release()
	layouts := layout.Merge(backend.Layouts(views...))
	m := newMachine(d.simd, p, &memory)
	if isStraight(m, views, layouts) {
		mapRows(m, views, layouts, &memory)
		return
	}
	f := newLoader(m, inputs, func(i int) []int { return layouts[i+1].Strides }, &memory)
	out := newAccessor(&d.simd, dst, layouts[0].Strides, p.Output, &memory)
	var direct, results parts
	eachBlock(layouts, m.capacity(), func(box layout.Shape, offsets []int) {
		direct[0] = out.target(box, offsets[0])
		f.evaluate(box, offsets[1:], &direct, &results)
		if direct[0] == nil {
			out.write(box, offsets[0], &results)
		}
	})
}

// isStraight reports whether all arrays have rows of real numbers that are contiguous or constant, and long enough to be worked on one by one.
func isStraight(m *machine, views []backend.View, layouts []layout.Layout) bool {
	last := len(layouts[0].Shape) - 1
	if m.routine == nil || layouts[0].Shape[last] < 4*lanes || m.Output.Kind == dtype.KindComplex {
		return false
	}
	for i, l := range layouts {
		_, counts := views[i].Buffer.(backend.Counting)
		if counts || l.Strides[last] != l.Width && l.Strides[last] != 0 || i > 0 && m.Inputs[i-1].Kind == dtype.KindComplex {
			return false
		}
	}
	return true
}

// row is how mapRows finds one of the arrays of a frame.
type row struct {
	view, width int
	memory      []byte
	repeats     []byte // for the element of a row that is constant, or nil
}

// mapRows is Map for such arrays. It uses them where they lie.
func mapRows(m *machine, views []backend.View, layouts []layout.Layout, memory *scratch) {
	last := len(layouts[0].Shape) - 1
	length, starts := layouts[0].Shape[last], slices.Clone(layouts)
	for i, l := range layouts {
		starts[i].Shape, starts[i].Strides = append(layout.Shape{1}, l.Shape[:last]...), append([]int{0}, l.Strides[:last]...)
	}
	rows, unbounded := make([]row, len(m.loads)+1), m.routine.IsUnbounded()
	for slot := range rows {
		r := &rows[slot]
		if slot < len(m.loads) {
			number, _ := m.loads[slot].Input()
			r.view = number + 1
		}
		r.width, r.memory = layouts[r.view].Width, bytesOf(views[r.view])
		if layouts[r.view].Strides[last] == 0 {
			r.repeats, unbounded = memory.take()[:min(length, block)*r.width], false
		}
	}
	eachBlock(starts, 1, func(_ layout.Shape, offsets []int) {
		for done, count := 0, 0; done < length; done += count {
			count = length - done
			if count > block && !unbounded {
				count = min(block, count-lanes)
			}
			for slot := range rows {
				if r := &rows[slot]; r.repeats == nil {
					m.frame.Set(slot, r.memory[offsets[r.view]+done*r.width:][:count*r.width])
				} else if done == 0 {
					repeat(r.repeats, r.memory[offsets[r.view]:][:r.width])
					m.frame.Set(slot, r.repeats)
				}
			}
			m.routine.Run(m.frame, count)
		}
	})
}
