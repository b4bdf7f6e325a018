package gpu

import (
	"cmp"
	"math/bits"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

const (
	// Below this many elements, vectors gain less than compiling a second kernel costs.
	minVectorised = 4096
	// From this many, it pays to have one kernel for the whole vectors and another for the rest.
	minSplit = 1 << 20
	// A work item has about this many bytes of loads in flight,
	bytesInFlight = 64
	// unless it would then have more than this many additions' worth of code.
	maxUnrolled = 800
)

// newWork starts with units of one element.
func newWork(template string, p *expr.Program, views []backend.View, layouts []layout.Layout) *work {
	w := &work{variant: variant{Template: template, Units: 1, Across: 1, Along: 1, program: p}, views: views, layouts: layouts}
	for i, t := range append([]dtype.DType{p.Output}, p.Inputs...) {
		w.Operands = append(w.Operands, operandOf(t))
		_, w.Operands[i].Counts = views[i].Buffer.(backend.Counting)
	}
	return w
}

// widest returns the largest element, among the operands from some number on, that takes memory.
func (w *work) widest(first int) int {
	width := 1
	for i := first; i < len(w.Operands); i++ {
		if !w.Operands[i].Counts {
			width = max(width, w.layouts[i].Width)
		}
	}
	return width
}

// allowsVectors reports whether an operand's runs of n elements, at some stride, can each be loaded at once.
func (w *work) allowsVectors(i, n, stride int, outer layout.Layout) bool {
	need := min(n*outer.Width, vector)
	return stride == 0 || stride == outer.Width && (w.Operands[i].Counts || outer.Alignment(need) == need)
}

// vectorise makes a unit n elements of the last axis, if every operand from some number on allows that.
func (w *work) vectorise(n, first int) {
	last := len(w.layouts[0].Shape) - 1
	if n == 1 || w.layouts[0].Shape[last]%n != 0 || w.layouts[0].Strides[last] != w.layouts[0].Width {
		return
	}
	view := layout.Whole(w.layouts[0].Shape)
	view.Axes[last].Step, view.Axes[last].Len = n, view.Axes[last].Len/n
	units := make([]layout.Layout, len(w.layouts))
	for i, l := range w.layouts {
		units[i] = l.View(view)
		all := units[i]
		if i > 0 && w.steps != nil {
			all.Offset |= w.steps[i-1]
		}
		if i >= first && !w.allowsVectors(i, n, l.Strides[last], all) {
			return
		}
	}
	for i, l := range w.layouts {
		if l.Strides[last] != 0 {
			w.Operands[i].Elements = n
		}
	}
	w.layouts, w.Across = layout.Merge(units), n
}

// unroll gives each work item enough units, up to most, to keep memory busy. A unit counts as that many elements.
func (w *work) unroll(elements, most int) {
	bytes := 0
	for _, l := range w.layouts[1:] {
		bytes += l.Width * elements
	}
	for w.Units < most && 2*w.Units*bytes <= bytesInFlight*most/4 && 2*w.Units*elements*w.program.Cost() <= maxUnrolled {
		w.Units *= 2
	}
}

// Map implements backend.Backend.
func (d *Device) Map(dst backend.View, p *expr.Program, inputs []backend.View) error {
	views := append([]backend.View{dst}, inputs...)
	if err := backend.CheckViews(views...); err != nil || dst.Bytes() == 0 {
		return err
	}
	w := newWork("map", p, views, layout.Merge(backend.Layouts(views...)))
	if p.IsCast && dst.IsDense() && inputs[0].IsDense() && !w.Operands[1].Counts {
		return d.cast(dst, inputs[0], p.Output, p.Inputs[0])
	}
	shape, n := w.layouts[0].Shape, vector/w.widest(0)
	if rest := shape[0] % n; len(shape) == 1 && shape[0] >= minSplit && rest != 0 {
		part := func(start, length int) error {
			parts := make([]backend.View, len(views))
			for i, l := range w.layouts {
				parts[i] = backend.View{Buffer: views[i].Buffer, Layout: l.View(layout.Box([]int{start}, layout.Shape{length}))}
			}
			return d.Map(parts[0], p, parts[1:])
		}
		return cmp.Or(part(0, shape[0]-rest), part(shape[0]-rest, rest))
	}
	if shape.Size() >= minVectorised && n*p.Cost() <= maxUnrolled {
		w.vectorise(n, 0)
	}
	if !d.driver.Limits().Emulated {
		w.unroll(w.Across, 4)
	}
	return d.perform(w.inGroupsOf)
}

// inGroupsOf is for work whose items are independent, so that nothing else depends on the size of a group.
func (w *work) inGroupsOf(size int) *work {
	w.Group, w.perGroup = size, w.Units*size
	return w
}

// Reduce implements backend.Backend.
func (d *Device) Reduce(dst backend.View, r *expr.Reduction, count int, p *expr.Program, inputs []backend.View) error {
	layouts, steps, err := backend.Unfold(dst, count, inputs)
	if err != nil || dst.Bytes() == 0 {
		return err
	}
	return d.perform(func(group int) *work {
		w := newWork("reduce", p, append([]backend.View{dst}, inputs...), layouts)
		w.Group, w.steps, w.count = group, steps, count
		w.arrangeFold(r)
		return w
	})
}

// arrangeFold shares the elements of each result among the items of a group.
func (w *work) arrangeFold(r *expr.Reduction) {
	results, count := w.views[0].Shape.Size(), w.count
	padded := max(1<<bits.Len(uint(count-1)), 2)
	rows := max(min(padded, 8), padded/w.Group)
	w.Fold = fold{Lanes: padded / rows, Rows: rows, Ragged: count != padded, reduction: r}
	w.Fold.Lengthwise = results < warp || !slices.ContainsFunc(w.steps, func(step int) bool { return layout.Abs(step) > 2*vector })
	if large := results*count >= minVectorised; large && w.Fold.Lengthwise {
		w.vectoriseAlong(rows)
		w.unroll(rows, 8)
		w.Units = min(w.Units, 4)
	} else if n := min(vector/w.widest(1), 4); large && n*rows*w.program.Cost() <= maxUnrolled {
		w.vectorise(n, 1)
	}
	w.perGroup = w.Units * w.Group / w.Fold.Lanes
}

// vectoriseAlong makes a unit n elements of the folded axis, if every input allows that.
func (w *work) vectoriseAlong(n int) {
	for i, step := range w.steps {
		if w.count%n != 0 || !w.allowsVectors(i+1, n, step, w.layouts[i+1]) {
			return
		}
	}
	for i, step := range w.steps {
		if step != 0 {
			w.Operands[i+1].Elements = n
		}
	}
	w.Along = n
}

// Take implements backend.Backend. A work item moves the widest word that everything is aligned to.
func (d *Device) Take(dst, src, offsets backend.View, align int) error {
	views := []backend.View{dst, src, offsets}
	if err := backend.CheckViews(views...); err != nil || dst.Bytes() == 0 {
		return err
	}
	// With an axis for the bytes of an element, a contiguous row merges into one long element.
	layouts := backend.Layouts(views...)
	for i, l := range layouts {
		layouts[i].Shape, layouts[i].Strides = append(slices.Clip(l.Shape), max(dst.Width, 1)), append(slices.Clip(l.Strides), 1-i/2)
	}
	layouts = layout.Merge(layouts)
	word, last := 1, len(layouts[0].Shape)-1
	if layouts[0].Strides[last] == 1 && layouts[1].Strides[last] == 1 && layouts[2].Strides[last] == 0 {
		view := layout.Whole(layouts[0].Shape)
		view.Axes[last].Len = 1
		all := align | layouts[0].Shape[last]
		word = min(all&-all, layouts[0].View(view).Alignment(vector), layouts[1].View(view).Alignment(vector))
		view.Axes[last] = layout.Axis{From: last, Step: word, Len: layouts[0].Shape[last] / word}
		for i, l := range layouts {
			layouts[i] = l.View(view)
		}
	}
	words := operand{Type: expr.U8, Parts: 1, Elements: word}
	w := &work{
		variant: variant{Template: "take", Operands: []operand{words, words, words}, Units: 1, program: &expr.Program{}},
		views:   views, layouts: layout.Merge(layouts),
	}
	return d.perform(w.inGroupsOf)
}
