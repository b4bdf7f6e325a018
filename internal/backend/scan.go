package backend

import (
	"cmp"
	"fmt"
	"slices"

	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Scanner is the part of a Backend that computes running totals.
type Scanner interface {
	// Scan combines p's results along the last axis of the inputs, which has from 1 to MaxSorted elements. Each element of dst
	// becomes the combination of all up to its own. With LastOnly, dst lacks that axis and gets only the last of those. carries, unless it
	// is nil, lacks that axis too, and comes before the first elements. Strides and alignment are as in Map.
	//
	// How a device groups the operations follows from the Scanning and the position along the axis alone. Where
	// Together is zero, and on the CPU always, it goes from left to right.
	Scan(dst View, s *Scanning, count int, p *expr.Program, inputs []View, carries *View) error
}

// Scanning says how a Scan combines elements.
type Scanning struct {
	// Reduction has the operator. Its Identity is not used.
	*expr.Reduction
	// Result makes an element of dst from a combination.
	Result *expr.Program
	// LastOnly asks for the whole combination of each lane, in place of the running ones.
	LastOnly bool
	// Together is zero, or the usual length of the axis if it is worth sharing among work items. The operator must then be associative.
	Together int
	// Across says that neighbouring lanes lie closer than the elements of one, so that those work items had better share many.
	Across bool
	// Source, unless it is empty, is a user's operator in the device's language, which only a Programmable device can run. It defines ga_combine,
	// which stands in for Combine, and perhaps ga_element, which with Maps set stands in for p. See kernel.Operator.
	Source string
	Maps   bool
}

// UnfoldScan checks the arguments of Scan. It returns all the views, which are dst, the inputs and any
// carries; their layouts without the scanned axis, all merged; and their strides along that axis.
func UnfoldScan(dst View, s *Scanning, count int, inputs []View, carries *View) (views []View, outer []layout.Layout, steps []int, err error) {
	views = append([]View{dst}, inputs...)
	shape := dst.Shape
	if !s.LastOnly {
		shape = shape[:len(shape)-1]
	}
	if carries != nil {
		views = append(views, *carries)
	}
	for _, v := range views {
		whole := append(slices.Clip(shape), count)
		if !slices.Equal(v.Shape, shape) && !slices.Equal(v.Shape, whole) {
			return nil, nil, nil, fmt.Errorf("internal error: shape %v does not suit a scan of %v", v.Shape, whole)
		}
		steps = append(steps, append(slices.Clip(v.Strides), 0)[len(shape)])
		outer = append(outer, layout.Layout{Shape: shape, Strides: v.Strides[:len(shape)], Offset: v.Offset, Width: v.Width})
		err = cmp.Or(err, CheckViews(v))
	}
	return views, layout.Merge(outer), steps, err
}
