package conformance

import (
	"math/rand/v2"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

func (s suite) takes(t *testing.T) {
	const choices = 37
	for seed := range s.Programs {
		r := rand.New(rand.NewPCG(uint64(seed), 3))
		width, whole := pick(r, 1, 2, 4, 8, 3, 16), layout.Shape{pick(r, 1, 3), choices, pick(r, 1, 4, 5)}
		src := randomLayout(r, whole, width, seed%3 == 2)
		_, size := src.Extent()
		shape, stride := layout.Shape{whole[0], pick(r, 1, 300), whole[2]}, src.Strides[1]
		offsets := operand{nil, layout.Layout{Shape: shape, Strides: []int{0, 8, 0}, Width: 8}}
		for range shape[1] {
			offsets.data = append(offsets.data, asBytes(r.IntN(choices)*stride)...)
		}
		src.Shape, src.Strides[1] = shape, 0
		from := operand{noise(seed, size), src}
		var want []byte
		for i := range shape.Size() {
			want = append(want, operand{from.data, src.Shifted(expr.Elements[int](offsets.at(i))[0])}.at(i)...)
		}
		if err := s.check(randomLayout(r, shape, width, seed%2 == 1), []operand{from, offsets}, want,
			func(v []backend.View) error { return s.Take(v[0], v[1], v[2], stride&-stride) }); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
