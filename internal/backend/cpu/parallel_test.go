package cpu

import (
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

func TestLargeMapsAndTakesAreWholeOnSeveralThreads(t *testing.T) {
	d, x := New(backend.Options{Threads: 3}), expr.Input(0, dtype.Int64).Re
	timesEight, _ := expr.Compile(expr.Real(x.Mul(x.Like(8))), []dtype.DType{dtype.Int64})
	for _, shape := range []layout.Shape{{1_200_001}, {3, 400_001}, {400_001, 3}, {101, 103, 107}} {
		dense, size := layout.Dense(shape, 8), shape.Size()
		offsets := backend.View{Buffer: backend.Host(make([]byte, 8*size)), Layout: dense}
		taken := backend.View{Buffer: backend.Host(make([]byte, 8*size)), Layout: dense}
		if err := d.Map(offsets, timesEight, []backend.View{{Buffer: backend.Counting{}, Layout: dense}}); err != nil {
			t.Fatal(err)
		}
		first := offsets.Carved(0, 8, 1).Part(layout.Broadcast(layout.Shape{1}, shape))
		if err := d.Take(taken, first, offsets, 8); err != nil {
			t.Fatal(err)
		}
		for i, got := range elements[int](taken) {
			if got != 8*i {
				t.Fatalf("element %d of %v is %d", i, shape, got)
			}
		}
	}
}
