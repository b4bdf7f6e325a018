package gpu_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/bench"
	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

var seed = flag.Uint64("seed", 1, "of the cases that BenchmarkTraffic draws")

var noise = func() []byte {
	b := make([]byte, units.MiB)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // it never fails
	return b
}()

// BenchmarkTraffic sets the permutations of gpuarr bench --random 120 beside the limit that memory puts on them. Both are in percent of a plain copy's speed.
func BenchmarkTraffic(b *testing.B) {
	const size, rounds, repeats = 256 * units.MiB, 5, 10
	device := open(b, "cuda", cuda.Devices, cuda.Open)
	cases, err := bench.Draw(*seed, 120, size)
	if err != nil {
		b.Fatal(err)
	}
	seconds := func(spent time.Duration, err error) float64 {
		if err != nil {
			b.Fatal(err)
		}
		return spent.Seconds()
	}
	shares := map[string][]float64{}
	for _, c := range slices.DeleteFunc(cases, func(c bench.Case) bool { return c.Parts != nil }) {
		t, _ := dtype.Parse(c.DType) // Draw wrote it
		from, to := allocate(b, device, c.Shape.Size()*t.Size), allocate(b, device, c.Shape.Size()*t.Size)
		src := backend.View{Buffer: from, Layout: layout.Dense(c.Shape, t.Size).View(layout.Permutation(c.Shape, c.Axes))}
		dst := backend.View{Buffer: to, Layout: layout.Dense(src.Shape, t.Size)}
		traffic := seconds(device.TimeTraffic(dst, src, repeats))
		// That is the best of many, and comes first as the clocks rise slowly. So these are the best of several too.
		plain, own := math.Inf(1), math.Inf(1)
		for range rounds {
			plain = min(plain, seconds(device.TimeCopy(backend.Whole(to), backend.Whole(from), repeats)))
			own = min(own, seconds(device.TimeCopy(dst, src, repeats)))
		}
		for _, group := range []string{"all", c.DType} {
			shares[group] = append(shares[group], 100*plain/own)
			shares[group+"-limit"] = append(shares[group+"-limit"], 100*plain/min(own, traffic))
		}
		if from.Free() != nil || to.Free() != nil {
			b.Fatal("freeing failed")
		}
	}
	for name, all := range shares {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2], fmt.Sprint(name, "-median"))
		b.ReportMetric(all[0], fmt.Sprint(name, "-worst"))
	}
}

// allocate returns memory that is full of noise, since zeros may move faster.
func allocate(b *testing.B, device backend.Backend, size int) backend.Buffer {
	buffer, err := device.Alloc(size)
	if err == nil {
		err = device.Upload(backend.Whole(buffer), func(chunk []byte, _ int) error { copy(chunk, noise); return nil })
	}
	if err != nil {
		b.Fatal(err)
	}
	return buffer
}
