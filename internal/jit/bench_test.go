package jit

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
)

// BenchmarkFunctions gives the time for an element in the first cache, beside that of the portable loops.
func BenchmarkFunctions(b *testing.B) {
	floats, integers := "add exp log sin tan arctan2 power log10 cbrt erf gamma remainder", "floor_divide remainder power gcd"
	for _, own := range []expr.Type{expr.F16, expr.F32, expr.F64, expr.U8, expr.I32, expr.I64} {
		for name := range strings.FieldsSeq(map[bool]string{true: floats, false: integers}[own.IsFloat()]) {
			f, t := expr.Named(name), own.DType()
			p, _ := expr.Compile(f.On([]expr.Value{expr.Input(0, t), expr.Input(1, t)}[:f.Arity]...), []dtype.DType{t, t})
			for _, c := range Available() {
				b.Run(own.String()+"/"+name+"/"+c.Name, func(b *testing.B) { timeRoutine(b, c.Of(p), p) })
			}
		}
	}
}

// timeRoutine runs a routine on numbers from 1 to 30.
func timeRoutine(b *testing.B, routine *Routine, p *expr.Program) {
	r, f := rand.New(rand.NewPCG(1, 2)), &Frame{Parameters: p.Parameters()}
	f.Prepare(routine)
	for i, t := range p.Inputs {
		data := make([]byte, 8*MaxCount)
		for j := range MaxCount {
			expr.Elements[float64](data)[j] = 1 + 29*r.Float64()
		}
		f.Set(i, expr.Casting(dtype.Float64, t).Evaluate(data))
	}
	f.Set(len(p.Inputs), make([]byte, 8*MaxCount))
	for b.Loop() {
		routine.Run(f, MaxCount)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*MaxCount), "ns/element")
}
