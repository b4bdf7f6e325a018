package cpu

import (
	"math/bits"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/jit"
	"gpuarr/internal/layout"
)

// reducer is one call of Reduce.
type reducer struct {
	simd    simd
	memory  scratch
	layouts []layout.Layout // the target's, then the inputs' without their last axis
	steps   []int           // along that axis
	count   int

	combiner combiner
	identity []byte
	out      *accessor
}

// Reduce implements backend.Backend.
func (d *Device) Reduce(dst backend.View, r *expr.Reduction, count int, p *expr.Program, inputs []backend.View) error {
	layouts, steps, err := backend.Unfold(dst, count, inputs)
	if err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	f := &reducer{simd: d.simd, layouts: layouts, steps: steps, count: count, identity: r.Identity}
	defer f.memory.release()
	f.combiner, f.out = newCombiner(d.simd, r.Combine, &f.memory), newAccessor(&f.simd, dst, layouts[0].Strides, p.Output, &f.memory)
	// Vectors run along the folded axis if that is long and stays within cache lines, or if there are few results.
	isAlong := count >= 16 && (dst.Shape.Size() < lanes || !slices.ContainsFunc(steps, func(step int) bool { return layout.Abs(step) >= cacheLine }))
	if !isAlong || d.simd.compiler().Fold(expr.Casting(p.Output, p.Output), r.Combine, jit.MaxFan) == nil {
		f.across(newLoader(newMachine(d.simd, p, &f.memory), inputs, func(i int) []int { return layouts[i+1].Strides }, &f.memory))
		return nil
	}
	first := newFolder(d.simd, p, r.Combine, min(count&-count, jit.MaxFan), &f.memory)
	if first == nil {
		first = newMachine(d.simd, p, &f.memory)
	}
	f.along(newLoader(first, inputs, func(i int) []int { return append(slices.Clip(layouts[i+1].Strides), steps[i]) }, &f.memory))
	return nil
}

func (f *reducer) newParts() *parts { return f.combiner.newParts(&f.memory) }

// along vectorises along the folded axis: it loads whole rows, and folds them a few times. The loader may make the first fold.
func (f *reducer) along(in loader) {
	count, width, same := f.count/in.fan, in.width, expr.Casting(in.Output, in.Output)
	padded := 1 << bits.Len(uint(count-1))
	var folds []combiner
	for left := padded; left > 1; left /= min(left, jit.MaxFan) {
		folds = append(folds, combiner{newFolder(f.simd, same, f.combiner.Program, min(left, jit.MaxFan), &f.memory)})
	}
	spaced := f.newParts()
	for part := range in.Results {
		repeat(spaced[part][:runBytes], f.identity[part*width:][:width])
	}
	var (
		rows             layout.Shape
		values, noTarget parts
	)
	eachBlock(f.layouts, min(in.capacity()/f.count, runBytes/width/padded), func(box layout.Shape, offsets []int) {
		rows = append(append(rows[:0], box...), f.count)
		in.evaluate(rows, offsets[1:], &noTarget, &values)
		results := box.Size()
		if row := count * width; padded != count {
			for part := range in.Results {
				transfer(spaced[part], values[part], &layout.Move{Dims: []layout.Dim{{N: results, Dst: padded * width, Src: row}}, Width: row}, 0, 0)
			}
			values = *spaced
		}
		left := results * padded
		for _, fold := range folds {
			fold.combine(left, &values, nil, &noTarget, &values)
			left /= fold.fan
		}
		f.out.write(box, offsets[0], &values)
	})
}

// across computes a block of results at once. It keeps a partial result for each set bit of the number of rows seen.
func (f *reducer) across(in loader) {
	type partial struct {
		room   *parts
		values parts
	}
	stack := make([]partial, bits.Len(uint(f.count))+1)
	for i := range stack {
		stack[i].room = f.newParts()
	}
	spare, at := f.newParts(), make([]int, len(f.steps))
	eachBlock(f.layouts, min(in.capacity(), f.combiner.capacity()), func(box layout.Shape, offsets []int) {
		depth, size := 0, box.Size()
		join := func() {
			depth--
			earlier := &stack[depth-1]
			f.combiner.combine(size, &earlier.values, &stack[depth].values, spare, &earlier.values)
			earlier.room, spare = spare, earlier.room
		}
		for row := range f.count {
			for i, step := range f.steps {
				at[i] = offsets[i+1] + row*step
			}
			in.evaluateForKeeps(box, at, stack[depth].room, &stack[depth].values)
			depth++
			for range bits.TrailingZeros(uint(row + 1)) {
				join()
			}
		}
		for depth > 1 {
			join()
		}
		f.out.write(box, offsets[0], &stack[0].values)
	})
}
