package cpu

import (
	"fmt"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/conformance"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// TestConformance has the best set.
func TestLinearKernelsOfLesserInstructionSets(t *testing.T) {
	for _, set := range linearSets()[1:] {
		d := New(backend.Options{Threads: 1})
		d.linear = set
		conformance.RunLinear(t, fenced{d, true, t}, conformance.Full)
	}
}

func benchmarkArray(size int, shape ...int) backend.View {
	l := layout.Dense(shape, size)
	data := make([]byte, l.Bytes())
	for i := range data {
		data[i] = byte(0x3c + i%4)
	}
	return backend.View{Buffer: backend.Host(data), Layout: l}
}

func BenchmarkMatMul(b *testing.B) {
	d := New(backend.Options{Threads: 1})
	for _, t := range []expr.Type{expr.F32, expr.F64, expr.U32, expr.U64} {
		for _, s := range [][3]int{{1024, 2048, 1024}, {64, 64, 64}, {4096, 1, 4096}, {1, 4096, 4096}, {1 << 18, 3, 3}} {
			c, x, y := benchmarkArray(t.Size(), s[0], s[1]), benchmarkArray(t.Size(), s[0], s[2]), benchmarkArray(t.Size(), s[2], s[1])
			b.Run(fmt.Sprint(t, s), func(b *testing.B) {
				for b.Loop() {
					_ = d.MatMul(c, x, y, backend.Product{Type: t})
				}
				b.ReportMetric(2*float64(b.N*s[0]*s[1]*s[2])/float64(b.Elapsed()), "Gop/s")
			})
		}
	}
}

func BenchmarkFFT(b *testing.B) {
	d := New(backend.Options{Threads: 1})
	for _, typ := range []expr.Type{expr.F32, expr.F64} {
		for _, n := range []int{64, 1000, 1024, 16384} {
			t := backend.Transform{Type: typ, Length: n, Real: true}
			src, dst := benchmarkArray(typ.Size(), 1<<21/n, n), benchmarkArray(2*typ.Size(), 1<<21/n, n/2+1)
			b.Run(fmt.Sprint(typ, " ", n), func(b *testing.B) {
				b.SetBytes(int64(src.Bytes()))
				for b.Loop() {
					_ = d.FFT(dst, src, backend.View{}, t)
				}
			})
		}
	}
}
