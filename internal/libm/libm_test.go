package libm

import (
	"math"
	"runtime"
	"sync"
	"testing"
)

func TestFunctionsAreTheOnesNamed(t *testing.T) {
	for i, pair := range [][2]func(float64) float64{
		{Exp, math.Exp}, {Exp2, math.Exp2}, {Expm1, math.Expm1}, {Log, math.Log}, {Log2, math.Log2}, {Log10, math.Log10}, {Log1p, math.Log1p},
		{Sin, math.Sin}, {Cos, math.Cos}, {Tan, math.Tan}, {Asin, math.Asin}, {Acos, math.Acos}, {Atan, math.Atan},
		{Sinh, math.Sinh}, {Cosh, math.Cosh}, {Tanh, math.Tanh}, {Asinh, math.Asinh}, {Acosh, math.Acosh}, {Atanh, math.Atanh},
		{Cbrt, math.Cbrt}, {Erf, math.Erf}, {Erfc, math.Erfc},
	} {
		for _, x := range []float64{-0.7, 0.3, 2.5} {
			got, want := pair[0](x), pair[1](x)
			if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-14 {
				t.Errorf("function %d of %v is %v, want %v", i, x, got, want)
			}
		}
	}
	if Pow(2, 10) != 1024 || Atan2(0, -1) != math.Pi || Hypot(3, 4) != 5 {
		t.Errorf("got %v, %v and %v", Pow(2, 10), Atan2(0, -1), Hypot(3, 4))
	}
}

// The collector interrupts goroutines with signals, and moves their stacks.
func TestCallsSurviveTheCollector(t *testing.T) {
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 20000 {
				if got := Log2(Pow(2, float64(i%60))); got != float64(i%60) || !math.IsInf(Log(0), -1) {
					t.Errorf("got %v for %d", got, i%60)
					return
				}
			}
		})
	}
	for range 5 {
		runtime.GC()
	}
	group.Wait()
}

func BenchmarkLog(b *testing.B) {
	for b.Loop() {
		Log(0.3)
	}
}
