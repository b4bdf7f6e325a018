package conformance

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// RunLinear is the part of Run that is about backend.Linear. It leaves the device open.
func RunLinear(t *testing.T, device backend.Backend, effort Effort) {
	s := suite{device, effort}
	t.Run("MatMul", s.products)
	t.Run("FFT", s.transforms)
}

// matrixLayout returns a stack of matrices by rows or by columns, and now and then with gaps, reversals or repeats.
func matrixLayout(r *rand.Rand, shape layout.Shape, width int, broadcast bool) layout.Layout {
	order, last := make([]int, len(shape)), len(shape)-1
	for axis := range order {
		order[axis] = axis
	}
	if last > 0 && r.IntN(3) == 0 {
		order[last-1], order[last] = last, last-1
	}
	l := alignedLayout(r, layout.Permutation(shape, order).Shape(), width, r.IntN(3) == 0, broadcast)
	return l.View(layout.Permutation(l.Shape, order))
}

// numbers returns an operand of some real type, or of pairs of it, whose every number comes from a function.
func numbers(l layout.Layout, t expr.Type, next func() float64) operand {
	_, size := l.Extent()
	var doubles []byte
	for range size / t.Size() {
		doubles = append(doubles, asBytes(int(math.Float64bits(next())))...)
	}
	return operand{program(expr.Input(0, dtype.Float64).Cast(t.DType()), dtype.Float64).Evaluate(doubles), l}
}

// products multiplies small whole numbers, so that every order of summing gives the same bits. Integers are any bits, and wrap.
func (s suite) products(t *testing.T) {
	shapes := []layout.Shape{ // the batch, then M, N and K
		{3, 5, 7}, {68, 72, 12}, {2, 260, 3, 40}, {1, 333, 130}, {2, 1, 3, 2, 2, 2, 3}, {130, 13, 36}, {7, 1, 600}, {5, 70, 50},
		{13, 530, 9}, {50, 18, 1100}, {1, 1, 1}, {300, 1, 17}, {3, 67, 65, 33}, {2, 1100, 1200, 20},
	}
	types := []expr.Type{expr.F32, expr.F64, expr.U32, expr.F32, expr.U64}
	for seed := range 1 + s.Algorithms*3/2 {
		r := rand.New(rand.NewPCG(uint64(seed), 3))
		shape, p := shapes[seed%len(shapes)], backend.Product{Type: types[seed%len(types)], Accumulate: seed%3 == 1, Whole: float64(seed%2) * 1e12}
		batch, m, n, k := shape[:len(shape)-3], shape[len(shape)-3], shape[len(shape)-2], shape[len(shape)-1]
		if shape.Size() > s.MaxBytes || shape.Size() > 1<<20 && seed > len(shapes) {
			continue
		}
		matrices := func(rows, columns int, broadcast bool) operand {
			l := matrixLayout(r, slices.Concat(batch, layout.Shape{rows, columns}), p.Type.Size(), broadcast)
			if _, size := l.Extent(); !p.Type.IsFloat() {
				return operand{noise(r.Int(), size), l}
			}
			return numbers(l, p.Type, func() float64 { return float64(r.IntN(19) + 1) })
		}
		a, b, before := matrices(m, k, true), matrices(k, n, true), matrices(m, n, false)
		err := s.check(before.Layout, []operand{a, b, before}, exactProduct(a, b, before, p), func(v []backend.View) error {
			if err := s.Copy(v[0], v[3]); err != nil {
				return err
			}
			return s.MatMul(v[0], v[1], v[2], p)
		})
		if err != nil {
			t.Fatalf("seed %d, %+v of %+v and %+v: %v", seed, p, a.Layout, b.Layout, err)
		}
	}
}

func exactProduct(a, b, before operand, p backend.Product) []byte {
	t := p.Type.DType()
	integers := func(o operand) []uint64 {
		all := make([]uint64, o.Shape.Size())
		for i := range all {
			all[i] = t.Uint(o.at(i))
			if p.Type.IsFloat() {
				all[i] = uint64(t.Float(o.at(i)))
			}
		}
		return all
	}
	x, y, sums := integers(a), integers(b), integers(before)
	m, k, n := a.Shape[len(a.Shape)-2], a.Shape[len(a.Shape)-1], b.Shape[len(b.Shape)-1]
	if !p.Accumulate {
		clear(sums)
	}
	for i, factor := range x {
		row := sums[i/k*n:][:n]
		for j, other := range y[(i/k/m*k+i%k)*n:][:n] {
			row[j] += factor * other
		}
	}
	var words []byte
	for _, sum := range sums {
		words = append(words, asBytes(int(sum))...)
	}
	return program(expr.Input(0, dtype.Uint64).Cast(t), dtype.Uint64).Evaluate(words)
}

// transforms holds some terms of each row to the sum that defines them.
func (s suite) transforms(t *testing.T) {
	points := []int{16, 6, 1, 35, 128, 2, 61 * 4, 1000, 9, 512, 13 * 11, 3 << 10, backend.MaxTransformLength}
	outers := []layout.Shape{{3}, {19}, {}, {2, 9}, {1, 8}}
	for seed := range 1 + s.Algorithms*3/2 {
		r := rand.New(rand.NewPCG(uint64(seed), 4))
		p := backend.Transform{Type: []expr.Type{expr.F32, expr.F32, expr.F64}[seed%3], Length: points[seed%len(points)], Inverse: seed%2 == 1, Real: seed%4 < 2}
		if p.Real {
			p.Length *= 2
		}
		outer := outers[seed%len(outers)]
		srcLength, srcWidth, dstLength, dstWidth := p.Rows()
		src := numbers(matrixLayout(r, append(slices.Clone(outer), srcLength), srcWidth, false), p.Type, r.NormFloat64)
		dst := matrixLayout(r, append(slices.Clone(outer), dstLength), dstWidth, false)
		if err := s.checkTransform(dst, src, p); err != nil && !errors.Is(err, backend.ErrInexact) {
			t.Fatalf("seed %d, %+v from %+v to %+v: %v", seed, p, src.Layout, dst, err)
		}
	}
}

func (s suite) checkTransform(dst layout.Layout, src operand, p backend.Transform) error {
	_, size := dst.Extent()
	length := dst.Shape[len(dst.Shape)-1]
	rows, untouched := dst.Shape.Size()/length, operand{noise(5, size+16), dst}
	got := operand{Layout: dst}
	after, err := s.with(src.data, func(from backend.Buffer) error {
		_, err := s.with(make([]byte, 64+p.Work(rows)), func(work backend.Buffer) (err error) {
			got.data, err = s.with(untouched.data, func(to backend.Buffer) error {
				return s.FFT(backend.View{Buffer: to, Layout: dst}, backend.View{Buffer: from, Layout: src.Layout}, backend.Span(work, 64, p.Work(rows)), p)
			})
			return err
		})
		return err
	})
	if err != nil {
		return err
	}
	tolerance := 8 * math.Sqrt(float64(p.Length)) * map[expr.Type]float64{expr.F32: 0x1p-22, expr.F64: 0x1p-48}[p.Type]
	for i := range rows * length {
		copy(untouched.at(i), got.at(i))
		if k := i % length; k > 2 && k < length-2 && i%(1+rows*length/50) != 0 {
			continue
		}
		want := definedTerm(src, i/length, i%length, p)
		if gap := cmplx.Abs(complexAt(got, i, p.Type) - want); math.IsNaN(gap) || gap > tolerance {
			return fmt.Errorf("element %d is %v, want %v", i, complexAt(got, i, p.Type), want)
		}
	}
	if !slices.Equal(got.data, untouched.data) || !slices.Equal(after, src.data) {
		return errors.New("bytes outside the target were written")
	}
	return nil
}

func complexAt(o operand, i int, t expr.Type) complex128 {
	element := o.at(i)
	if len(element) == t.Size() {
		return complex(t.DType().Float(element), 0)
	}
	return complex(t.DType().Float(element[:t.Size()]), t.DType().Float(element[t.Size():]))
}

func definedTerm(src operand, row, k int, p backend.Transform) (sum complex128) {
	length, step := src.Shape[len(src.Shape)-1], -2*math.Pi/float64(p.Length)
	if p.Inverse {
		step = -step
	}
	for j := range length {
		term := complexAt(src, row*length+j, p.Type) * cmplx.Rect(1, step*float64(j*k%p.Length))
		if p.Real && p.Inverse {
			// The term's conjugate, in the half that is left out, doubles its real part.
			term = complex(real(term), 0)
			if j > 0 && j < length-1 {
				term *= 2
			}
		}
		sum += term
	}
	return sum
}
