package gpu

import (
	"fmt"
	"math/bits"
	"strings"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// scan is the part of a variant that only the kernels in templates/scan.tmpl have.
type scan struct {
	*backend.Scanning
	Carried bool
	Lanes   int // of a group that goes across them
}

func (s *scan) key() string {
	if s == nil {
		return ""
	}
	return fmt.Sprint(s.Carried, s.LastOnly, s.Maps, s.Source)
}

// Part returns the type of a total, or of each half of a complex one.
func (s *scan) Part() expr.Type { return expr.TypeOf(s.Combine.Output) }

// Parts returns how many of those a total has.
func (s *scan) Parts() int { return len(s.Combine.Results) }

// Narrowing returns the statements that make a result of x1.
func (s *scan) Narrowing() string {
	return statements(s.Result, func(_, part int) string { return fmt.Sprintf("x1.v[%d]", part) })
}

// LastOperand returns the number of the carries.
func (v *variant) LastOperand() int { return len(v.Operands) - 1 }

// Arguments returns the parts of each input's element, for a user's ga_element.
func (v *variant) Arguments() string {
	var b strings.Builder
	for i, o := range v.Operands[1:][:len(v.program.Inputs)] {
		for part := range o.Parts {
			if o.Counts {
				fmt.Fprintf(&b, "at%d / 8, ", i+1)
			} else {
				fmt.Fprintf(&b, "x%d.v[%d], ", i+1, part)
			}
		}
	}
	return b.String()
}

// Scan implements backend.Backend.
func (d *Device) Scan(dst backend.View, s *backend.Scanning, count int, p *expr.Program, inputs []backend.View, carries *backend.View) error {
	views, layouts, steps, err := backend.UnfoldScan(dst, s, count, inputs, carries)
	if err != nil || dst.Bytes() == 0 {
		return err
	}
	total := s.Combine.Output
	return d.perform(func(group int) *work {
		w := newWork("scan-apart", p, views, layouts)
		w.Operands[0] = operandOf(s.Result.Output)
		if carries != nil {
			w.Operands = append(w.Operands, operandOf(total))
		}
		w.Scan, w.Fold.reduction = &scan{Scanning: s, Carried: carries != nil}, s.Reduction
		w.targetStep, w.steps, w.count = steps[0], steps[1:], count
		if s.Together > 0 {
			w.shareLanes(group, d.driver.Limits().Emulated)
			return w
		}
		// There may be few lanes, so each has many loads in flight, and small groups spread them over the device.
		w.Group, w.Units = min(group, 64), 4
		w.perGroup = w.Group
		for !d.driver.Limits().Emulated && count >= 8*w.Units && 2*w.Units*total.Size <= 512 && 2*w.Units*(p.Cost()+s.Combine.Cost()) <= maxUnrolled {
			w.Units *= 4
		}
		w.Units = min(w.Units, 512/total.Size)
		return w
	})
}

// shareLanes has the items of a group scan a lane together. Nothing here may depend on the count, as it decides the bits of the result.
func (w *work) shareLanes(group int, emulated bool) {
	w.Units = min(128/w.Scan.Combine.Output.Size, 16)
	if emulated { // unrolling only takes longer to compile
		w.Units = 4
	}
	if w.Scan.Across {
		w.Template, w.Units, w.Group, w.Scan.Lanes = "scan-across", 2*w.Units, group, min(2*warp, group)
		w.perGroup = w.Scan.Lanes
		return
	}
	w.Template, w.perGroup = "scan-together", 1
	w.Group = min(max(1<<bits.Len(uint((w.Scan.Together-1)/w.Units)), warp), 4*warp, group)
}

// Accumulate implements backend.Backend.
func (d *Device) Accumulate(dst, bins, values backend.View, first int, r *expr.Reduction, scratch backend.View) error {
	if err := backend.CheckDense(dst, bins, values, scratch); err != nil || dst.Bytes() == 0 || bins.Bytes() == 0 {
		return err
	}
	count := bins.Shape[0]
	order, taken := scratch.Carved(0, 8, 1, count), layout.RoundUp(8*count, vector)
	sorting := backend.Sorting{Type: backend.Unsigned(bins.Width), Indices: true}
	if err := d.Sort(order, bins.Reshaped(1, count), sorting, scratch.Carved(taken, 1, scratch.Bytes()-taken)); err != nil {
		return err
	}
	k, group, err := d.fitted(func(group int) (loadedKernel, error) {
		v := &variant{Template: "accumulate", Operands: []operand{operandOf(sorting.Type)}, Group: group, program: r.Combine}
		v.Scan, v.Fold.reduction = &scan{Scanning: &backend.Scanning{Reduction: r, Result: r.Combine}}, r
		return d.kernel(v.key(), "run", func() (Module, error) { return d.compile(v) })
	})
	if err != nil {
		return err
	}
	return d.run(func(s *stream) error {
		return s.queue.Launch(k.function, Grid{layout.CeilDiv(count, group), group}, arguments(dst, bins, values, order, first, dst.Shape[0], uint32(count))...)
	})
}
