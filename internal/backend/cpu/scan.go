package cpu

import (
	"errors"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// scanner is one call of Scan. A lane is the elements that one running total goes through.
type scanner struct {
	simd    simd
	memory  scratch
	layouts []layout.Layout // of dst, the inputs and any carries, without the scanned axis
	steps   []int           // along that axis
	count   int
	inputs  int // how many there are

	combiner, result combiner
	carries          *backend.View
	lastOnly         bool
}

// Scan implements backend.Backend.
func (d *Device) Scan(dst backend.View, s *backend.Scanning, count int, p *expr.Program, inputs []backend.View, carries *backend.View) error {
	if s.Source != "" {
		return errors.New("the CPU runs no operator in C")
	}
	_, layouts, steps, err := backend.UnfoldScan(dst, s, count, inputs, carries)
	if err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	f := &scanner{simd: d.simd, layouts: layouts, steps: steps, count: count, inputs: len(inputs), carries: carries, lastOnly: s.LastOnly}
	defer f.memory.release()
	f.combiner, f.result = newCombiner(d.simd, s.Combine, &f.memory), newCombiner(d.simd, s.Result, &f.memory)
	m := newMachine(d.simd, p, &f.memory)
	// A scalar loop goes along each lane if those are few, or stay within cache lines.
	loop := scalarLoopsFor(d.simd, s.Reduction, &f.memory).scan
	near := !slices.ContainsFunc(steps[:1+len(inputs)], func(step int) bool { return layout.Abs(step) > cacheLine })
	if lanes := layouts[0].Shape.Size(); loop != nil && (count >= 16 && (lanes < 8 || near) || lanes == 1) {
		in := newLoader(m, inputs, func(i int) []int { return steps[i+1:][:1] }, &f.memory)
		f.along(loop, in, newAccessor(&f.simd, dst, steps[:1], s.Result.Output, &f.memory))
		return nil
	}
	in := newLoader(m, inputs, func(i int) []int { return layouts[i+1].Strides }, &f.memory)
	f.across(in, newAccessor(&f.simd, dst, layouts[0].Strides, s.Result.Output, &f.memory))
	return nil
}

// inputsAt sets the offset of each input at some position along the axis.
func (f *scanner) inputsAt(at, offsets []int, position int) {
	for i := range at {
		at[i] = offsets[i+1] + position*f.steps[i+1]
	}
}

// store makes results of some totals, and writes them at an offset.
func (f *scanner) store(out *accessor, box layout.Shape, offset int, totals *parts) {
	var direct, results parts
	direct[0] = out.target(box, offset)
	f.result.combine(box.Size(), totals, nil, &direct, &results)
	if direct[0] == nil {
		out.write(box, offset, &results)
	}
}

// along takes one lane after another, a block of it at a time.
func (f *scanner) along(loop func(dst, values, total *parts), in loader, out *accessor) {
	width, at, box := f.combiner.width, make([]int, f.inputs), layout.Shape{0}
	totals, running := f.combiner.newParts(&f.memory), f.combiner.newParts(&f.memory)
	var noTarget, values, to, from parts
	eachBlock(f.layouts, 1, func(_ layout.Shape, offsets []int) {
		for position := 0; position < f.count; position += block {
			box[0] = min(block, f.count-position)
			f.inputsAt(at, offsets, position)
			in.evaluate(box, at, &noTarget, &values)
			for part := range f.combiner.Results {
				total, first := running[part][:width], 0
				if position == 0 && f.carries != nil {
					copy(total, bytesOf(*f.carries)[offsets[len(offsets)-1]+part*width:])
				} else if position == 0 {
					copy(total, values[part])
					first = copy(totals[part], total)
				}
				to[part], from[part] = totals[part][first:], values[part][first:box[0]*width]
			}
			loop(&to, &from, running)
			if !f.lastOnly {
				f.store(out, box, offsets[0]+position*f.steps[0], totals)
			}
		}
		if f.lastOnly {
			box[0] = 1
			f.store(out, box, offsets[0], running)
		}
	})
}

// across takes a block of lanes at once, with vectors.
func (f *scanner) across(in loader, out *accessor) {
	totals, next, at := f.combiner.newParts(&f.memory), f.combiner.newParts(&f.memory), make([]int, f.inputs)
	var carries *accessor
	if f.carries != nil {
		carries = newAccessor(&f.simd, *f.carries, slices.Clip(f.layouts[f.inputs+1].Strides), f.combiner.Output, &f.memory)
	}
	var noTarget, values, unused parts
	eachBlock(f.layouts, block, func(box layout.Shape, offsets []int) {
		for part := 0; carries != nil && part < len(f.combiner.Results); part++ {
			copy(totals[part], carries.read(box, offsets[f.inputs+1])[part][:box.Size()*f.combiner.width])
		}
		for position := range f.count {
			f.inputsAt(at, offsets, position)
			if position == 0 && carries == nil {
				in.evaluate(box, at, totals, &unused)
			} else {
				in.evaluate(box, at, &noTarget, &values)
				f.combiner.combine(box.Size(), totals, &values, next, &unused)
				totals, next = next, totals
			}
			if !f.lastOnly || position == f.count-1 {
				f.store(out, box, offsets[0]+position*f.steps[0], totals)
			}
		}
	})
}
