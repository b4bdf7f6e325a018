package conformance

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

// copyCase is a copy between buffers that end exactly where the source does,
// and a little after the target.
type copyCase struct {
	dst, src layout.Layout
}

func permuted(width int, shape layout.Shape, axes ...int) copyCase {
	return into(layout.Dense(shape, width).View(layout.Permutation(shape, axes)))
}

func into(src layout.Layout) copyCase { return copyCase{layout.Dense(src.Shape, src.Width), src} }

// stepped is the dense copy of a[::steps[0], ::steps[1], ...].
func stepped(width int, shape layout.Shape, steps ...int) copyCase {
	v := layout.Box(make([]int, len(shape)), shape)
	for i, step := range steps {
		v.Axes[i] = layout.Axis{From: i, Step: step, Len: layout.CeilDiv(shape[i], layout.Abs(step))}
		if step < 0 {
			v.Start[i] = shape[i] - 1
		}
	}
	return into(layout.Dense(shape, width).View(v))
}

// banded is the copy of a dense array into some columns of a wider one.
func banded(width, rows, columns, of int) copyCase {
	shape := layout.Shape{rows, columns}
	return copyCase{layout.Dense(layout.Shape{rows, of}, width).View(layout.Box([]int{0, of - columns}, shape)), layout.Dense(shape, width)}
}

// namedCopies are the kinds of layout that backends have separate code for, small and large.
func namedCopies(w int) map[string]copyCase {
	many := slices.Repeat(layout.Shape{3}, 8)
	scrambled := []int{3, 21, 8, 16, 0, 12, 19, 5, 23, 10, 1, 17, 7, 14, 22, 4, 11, 18, 2, 25, 9, 20, 15, 6, 24, 13}
	words := layout.Dense(layout.Shape{1001}, w)
	return map[string]copyCase{
		"0-d":            permuted(w, nil),
		"empty":          permuted(w, layout.Shape{3, 0}, 1, 0),
		"contiguous":     permuted(w, layout.Shape{1001}, 0),
		"small":          permuted(w, layout.Shape{64, 48}, 1, 0),
		"odd":            permuted(w, layout.Shape{67, 71}, 1, 0),
		"tall":           permuted(w, layout.Shape{1031, 33}, 1, 0),
		"large":          permuted(w, layout.Shape{1024, 1280}, 1, 0),
		"large odd":      permuted(w, layout.Shape{1031, 1213}, 1, 0),
		"to planes":      permuted(w, layout.Shape{2, 777, 3}, 0, 2, 1),
		"to pixels":      permuted(w, layout.Shape{2, 3, 777}, 0, 2, 1),
		"many bands":     permuted(w, layout.Shape{2, 29, 1100}, 0, 2, 1),
		"long to planes": permuted(w, layout.Shape{700001, 3}, 1, 0),
		"long to pixels": permuted(w, layout.Shape{5, 400003}, 1, 0),
		"many axes":      permuted(w, many, 7, 6, 5, 4, 3, 2, 1, 0),
		"very many axes": permuted(w, slices.Repeat(layout.Shape{2}, len(scrambled)), scrambled...),
		"short odd axes": permuted(w, layout.Shape{7, 5, 7, 3, 7, 9}, 5, 4, 3, 2, 1, 0),
		"odd in pixels":  permuted(w, layout.Shape{1301, 3, 11}, 2, 0, 1),
		"rows":           permuted(w, layout.Shape{17, 19, 13}, 1, 0, 2),
		"reversed":       stepped(w, layout.Shape{4099}, -1),
		"long reversed":  stepped(w, layout.Shape{3000001}, -1),
		"channels":       stepped(w, layout.Shape{1500, 3}, 1, -1),
		"steps":          stepped(w, layout.Shape{9, 501}, -2, 3),
		"sparse":         stepped(w, layout.Shape{5000}, -97),
		"band":           banded(w, 101, 37, 45),
		"column":         banded(w, 1500, 1, 3),
		"broadcast":      into(layout.Layout{Shape: layout.Shape{33, 70, 2}, Strides: []int{0, w, 0}, Width: w}),
		"byte swap":      {words.ByteWise(w, false), words.ByteWise(w, true)},
	}
}

func (s suite) copies(t *testing.T) {
	for _, width := range []int{1, 2, 3, 4, 8, 16} {
		for name, c := range namedCopies(width) {
			if _, size := c.src.Extent(); max(size, c.dst.Bytes()) <= s.MaxBytes {
				if err := s.checkCopy(c); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

func (s suite) randomCopies(t *testing.T) {
	for seed := range s.RandomCopies {
		if err := s.checkCopy(randomCopy(seed, s.MaxBytes)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func pick(r *rand.Rand, values ...int) int { return values[r.IntN(len(values))] }

func randomCopy(seed, maxBytes int) copyCase {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	width, budget := pick(r, 1, 1, 1, 2, 2, 4, 4, 8, 16, 3, 12, 40), min(maxBytes/4, 1<<r.IntN(20))
	var shape layout.Shape
	for range 1 + r.IntN(6) {
		if n := pick(r, 1, 2, 3, 3, 4, 7, 16, 33, 64, 1+r.IntN(300), 1+r.IntN(3000)); shape.Size()*n*width <= budget {
			shape = append(shape, n)
		}
	}
	return copyCase{randomLayout(r, shape, width, r.IntN(3) == 0), randomLayout(r, shape, width, true)}
}

// randomLayout stores the axes in any order. With ragged set it may also pad, step, reverse and misalign them.
func randomLayout(r *rand.Rand, shape layout.Shape, width int, ragged bool) layout.Layout {
	l := layout.Layout{Shape: shape, Strides: make([]int, len(shape)), Width: width}
	stride := width
	for _, axis := range r.Perm(len(shape)) {
		step, padding := 1, 0
		if ragged && stride*shape[axis] < 3*l.Bytes() {
			step, padding = pick(r, 1, 1, 1, 1, 1, -1, -1, 2, -3), pick(r, 0, 0, 0, 0, 0, width, 3*width, 1)
		}
		l.Strides[axis] = step * stride
		stride = stride*layout.Abs(step)*shape[axis] + padding
	}
	low, _ := l.Extent()
	if ragged {
		low -= pick(r, 0, 0, width, 5*width, 1)
	}
	return l.Shifted(-low)
}

func (s suite) checkCopy(c copyCase) error { return s.checkWith(c, s.Copy) }

// checkWith compares a copy with one made an element at a time, the bytes around the target included.
func (s suite) checkWith(c copyCase, run func(dst, src backend.View) error) error {
	_, srcSize := c.src.Extent()
	_, dstSize := c.dst.Extent()
	source, want := noise(4, srcSize), noise(5, dstSize+40)
	got, err := s.with(want, func(dst backend.Buffer) error {
		after, err := s.with(source, func(src backend.Buffer) error {
			return run(backend.View{Buffer: dst, Layout: c.dst}, backend.View{Buffer: src, Layout: c.src})
		})
		if err == nil && !bytes.Equal(after, source) {
			err = fmt.Errorf("the source changed")
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%+v: %w", c, err)
	}
	c.reference(want, source, 0, c.dst.Offset, c.src.Offset)
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("%+v: byte %d is wrong", c, i)
		}
	}
	return nil
}

func (c copyCase) reference(dst, src []byte, axis, to, from int) {
	if axis == len(c.dst.Shape) {
		copy(dst[to:][:c.dst.Width], src[from:])
		return
	}
	for i := range c.dst.Shape[axis] {
		c.reference(dst, src, axis+1, to+i*c.dst.Strides[axis], from+i*c.src.Strides[axis])
	}
}
