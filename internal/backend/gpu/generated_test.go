package gpu_test

import (
	"math"
	"strings"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/testenv"
)

// dry is a driver with NVRTC and no GPU. It keeps the PTX of the last kernel that it loaded, and launches nothing.
type dry struct {
	gpu.Driver
	compiler gpu.Compiler
	ptx      string
}

type (
	dryModule struct{ gpu.Module }
	dryQueue  struct{ gpu.Queue }
	dryMemory struct{ gpu.Memory }
)

func (*dry) Info() backend.Info { return backend.Info{MemoryBytes: math.MaxInt, ComputeUnits: 100} }

func (*dry) Limits() gpu.Limits                              { return gpu.Limits{GroupSize: 1024, LocalBytes: 48 << 10} }
func (*dry) Alloc(int) (gpu.Memory, error)                   { return dryMemory{}, nil }
func (*dry) NewQueue() (gpu.Queue, error)                    { return dryQueue{}, nil }
func (d *dry) Compiler() gpu.Compiler                        { return d.compiler }
func (dryModule) Function(string) (gpu.Function, error)      { return nil, nil }
func (dryQueue) Launch(gpu.Function, gpu.Grid, ...any) error { return nil }
func (dryModule) GroupLimits(gpu.Function) (gpu.GroupLimits, error) {
	return gpu.GroupLimits{Items: 256}, nil
}
func (dryQueue) Wait() error { return nil }

func (d *dry) Load(b *kernel.Binary) (gpu.Module, error) {
	d.ptx = b.PTX
	return dryModule{}, nil
}

func TestGeneratedKernelsCompileForCUDA(t *testing.T) {
	testenv.Skip(t, "nvrtc", cuda.LoadNVRTC())
	t.Setenv(gpu.CacheSizeVariable, "0")
	compiler, err := cuda.Compiler("sm_80")
	if err != nil {
		t.Fatal(err)
	}
	driver := &dry{compiler: compiler}
	device := gpu.New(driver, backend.Options{})
	buffer, _ := device.Alloc(1 << 30)
	array := func(t dtype.DType, shape ...int) backend.View {
		return backend.View{Buffer: buffer, Layout: layout.Dense(shape, t.Size)}
	}
	// The PTX must hold some text, and use no memory in place of registers.
	expect := func(what, text string, err error) {
		t.Helper()
		if err != nil || !strings.Contains(driver.ptx, text) || text != "" && strings.Contains(driver.ptx, ".local") {
			t.Errorf("%s: %v, or there is no %q in:\n%.3000s", what, err, text, driver.ptx)
		}
	}
	for _, typ := range []dtype.DType{dtype.Int8, dtype.Uint64, dtype.Float16, dtype.Float32, dtype.Float64} {
		x := expr.Input(0, typ)
		all := expr.Permuted(1, x.Re, 10).Cast(expr.F16).Cast(expr.F64)
		for _, f := range expr.Functions() {
			if _, err := f.WorksIn(typ); err == nil {
				all = all.Add(f.On(x, x).Re.Cast(expr.F64))
			}
		}
		p, _ := expr.Compile(expr.Real(all.Cast(expr.F16)), []dtype.DType{typ})
		expect("every function of "+typ.String(), "", device.Map(array(dtype.Float16, 9), p, []backend.View{array(typ, 9)}))
	}

	x, f32 := expr.Input(0, dtype.Float32), []dtype.DType{dtype.Float32}
	p, _ := expr.Compile(expr.Call("add", expr.Call("multiply", x, x), x), f32)
	expect("a map", "ld.global.nc.v4", device.Map(array(dtype.Float32, 1<<16), p, []backend.View{array(dtype.Float32, 1<<16)}))
	if strings.Contains(driver.ptx, "fma") {
		t.Error("a multiplication and an addition were fused, which changes NumPy's bits")
	}
	p, _ = expr.Compile(x.Cast(dtype.Float64), f32)
	sum, rows := expr.NewReduction("add", dtype.Float64), array(dtype.Float32, 256, 256)
	expect("a sum of rows", "ld.global.nc.v4", device.Reduce(array(dtype.Float64, 256), sum, 256, p, []backend.View{rows}))
	columns := rows.Part(layout.Permutation(rows.Shape, []int{1, 0}))
	expect("a sum of columns", "ld.global.nc.v4", device.Reduce(array(dtype.Float64, 256), sum, 256, p, []backend.View{columns}))
	offsets := array(dtype.Int64, 256, 1).Part(layout.Broadcast(layout.Shape{256, 1}, rows.Shape))
	expect("a take of rows", "ld.global.nc.v4", device.Take(rows, rows, offsets, 1024))

	long, short, scratch := array(dtype.Float32, 4, 1<<16), array(dtype.Float32, 4, 100), array(dtype.Uint8, 1<<24)
	expect("a sort", "vote", device.Sort(long, long, backend.Sorting{Type: dtype.Float32}, scratch))
	expect("an argsort", "vote", device.Sort(array(dtype.Int64, 4, 1<<16), long, backend.Sorting{Type: dtype.Float32, Indices: true}, scratch))
	expect("a sort of short rows", "bar.sync", device.Sort(short, short, backend.Sorting{Type: dtype.Float32}, scratch))
	expect("a count", "atom.shared", device.Count(array(dtype.Int64, 4, 100), long, 0))
	expect("an accumulation", "add.rn.f64", device.Accumulate(array(dtype.Float64, 9), array(dtype.Uint32, 99), array(dtype.Float64, 99), 0, sum, scratch))
	narrow, _ := expr.Compile(expr.Input(0, dtype.Float64).Cast(dtype.Float32), []dtype.DType{dtype.Float64})
	for i, together := range []int{0, 256, 256} {
		expect("a scan", "add.rn.f64", device.Scan(rows, &backend.Scanning{Reduction: sum, Result: narrow, Together: together, Across: i == 2}, 256, p, []backend.View{rows}, nil))
	}
	source, _ := kernel.Operator{Combine: "max(a, b)", Element: "x > 0 ? x : -INFINITY", Inputs: []kernel.MapInput{{Name: "x", Type: dtype.Float32}}, Result: dtype.Float32}.Source()
	source = (&kernel.Program{Dialect: kernel.CLUDA, Files: []kernel.File{{Text: source}}}).Units(kernel.CUDA)[0].Text
	same, _ := expr.Compile(x, f32)
	own := &backend.Scanning{Reduction: &expr.Reduction{Combine: same}, Result: same, Together: 256, Source: source, Maps: true}
	expect("a user's scan", "max.f32", device.Scan(rows, own, 256, same, []backend.View{rows}, nil))
	expect("a product", "fma.rn.f32", device.MatMul(rows, rows, rows, backend.Product{Type: expr.F32}))
	signals := array(dtype.Complex64, 4, 480)
	expect("a transform", "f32", device.FFT(signals, signals, scratch, backend.Transform{Type: expr.F32, Length: 480}))
}
