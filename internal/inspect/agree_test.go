package inspect

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
)

func TestArraysAgreeElementByElement(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	// many returns some values, and then a filler up to a length of several pieces.
	many := func(filler float32, first ...float32) []float32 {
		return append(first, slices.Repeat([]float32{filler}, 600_000-len(first))...)
	}
	sparse := slices.Repeat([]float32{1}, 100)
	type item struct {
		ID, Padding int32
		Small       [2]float64
		Large       float64
	}
	record := dtype.Record([]dtype.Field{
		{Name: "id", Type: dtype.Int32}, {Name: "small", Type: dtype.Float64, Shape: []int{2}, Offset: 8}, {Name: "large", Type: dtype.Float64, Offset: 24},
	}, 32)
	var usual graph.Tolerance
	exact, loose := graph.Tolerance{Relative: new(0.0)}, graph.Tolerance{Relative: new(1e300), Absolute: new(1e300)}
	for _, c := range []struct {
		name      string
		dtype     dtype.DType
		got, want any
		tolerance graph.Tolerance
		where     string
	}{
		{"nothing", dtype.Float32, []float32{}, []float32{}, usual, ""},
		{"one huge element", dtype.Float32, many(2, 1e9), many(1, 1e9), usual, "flat index 1: 2, not 1"},
		{"one huge element of two", dtype.Float32, []float32{1e9, 2}, []float32{1e9, 1}, usual, "flat index 1: 2, not 1"},
		{"huge elements among zeros", dtype.Float32, many(0, 1e9, 1e9, 1e9, 1), many(0, 1e9, 1e9, 1e9), usual, "flat index 3: 1, not 0"},
		{"rounding of a huge element", dtype.Float32, many(1, 1.00001e9), many(1, 1e9), usual, ""},
		{"cancellation", dtype.Float32, many(1, 1e-6), many(1, -1e-6), usual, ""},
		{"cancellation among zeros", dtype.Float32, many(0, append(sparse, 1e-6)...), many(0, sparse...), usual, ""},
		{"tiny values", dtype.Float32, many(2e-30), many(1e-30), usual, "flat index 0: 2e-30, not 1e-30"},
		{"the last piece", dtype.Float32, append(many(1), 1.001), append(many(1), 1), usual, "flat index 600000: 1.001, not 1"},
		{"no tolerance", dtype.Float32, []float32{1.000001}, []float32{1}, exact, "flat index 0: 1.000001, not 1"},
		{"only atol", dtype.Float32, many(1.4), many(1), graph.Tolerance{Absolute: new(0.5)}, ""},
		{"atol of zero", dtype.Float32, many(1, 1e-6), many(1, 0), graph.Tolerance{Absolute: new(0.0)}, "flat index 0: 1e-06, not 0"},
		{"float64", dtype.Float64, []float64{1 + 1e-11, 1 + 1e-9}, []float64{1, 1}, usual, "flat index 1: 1.000000001, not 1"},
		{"special values", dtype.Float64, []float64{-nan, inf, -inf, math.Copysign(0, -1)}, []float64{nan, inf, -inf, 0}, exact, ""},
		{"NaN for a number", dtype.Float64, []float64{nan}, []float64{1e300}, loose, "flat index 0: NaN, not 1e+300"},
		{"a number for NaN", dtype.Float64, []float64{1}, []float64{nan}, loose, "flat index 0: 1, not NaN"},
		{"the other infinity", dtype.Float64, []float64{-inf}, []float64{inf}, loose, "flat index 0: -Inf, not +Inf"},
		{"mostly infinities", dtype.Float64, []float64{inf, inf, inf, 2}, []float64{inf, inf, inf, 1}, usual, "flat index 3: 2, not 1"},
		{"float16", dtype.Float16, []uint16{0x3c01, 0x3c40}, []uint16{0x3c00, 0x3c00}, usual, "flat index 1: 1.0625, not 1"},
		{"bfloat16", dtype.BFloat16, []uint16{0x3f81, 0x3f88}, []uint16{0x3f80, 0x3f80}, usual, "flat index 1: 1.0625, not 1"},
		{"complex", dtype.Complex64, []complex64{1 + 1e-6i, 1 + 1i}, []complex64{1, 1}, usual, "flat index 1: (1+1i), not (1+0i)"},
		{"beside a NaN part", dtype.Complex128, []complex128{complex(nan, 2)}, []complex128{complex(nan, 1)}, usual, "flat index 0: (NaN+2i), not (NaN+1i)"},
		{"int64", dtype.Int64, []int64{1<<62 + 1}, []int64{1 << 62}, usual, "flat index 0: 4611686018427387905, not 4611686018427387904"},
		{"int8 by atol", dtype.Int8, []int8{-1, 127}, []int8{0, -128}, graph.Tolerance{Absolute: new(1.0)}, "flat index 1: 127, not -128"},
		{"uint8 by atol", dtype.Uint8, []uint8{4, 255}, []uint8{5, 0}, graph.Tolerance{Absolute: new(1.0)}, "flat index 1: 255, not 0"},
		{"bool", dtype.Bool, []bool{true, true}, []bool{true, false}, loose, "flat index 1: True, not False"},
		{"a record's rounding and padding", record, []item{{1, 7, [2]float64{1, 1 + 1e-12}, 1e20}}, []item{{1, 0, [2]float64{1, 1}, 1e20}}, usual, ""},
		{"a record's small field", record, []item{{1, 0, [2]float64{1, 2}, 1e20}}, []item{{1, 0, [2]float64{1, 1}, 1e20}}, usual, "flat index 0: 2, not 1"},
	} {
		fetch := func(values any) Fetch {
			data, err := binary.Append(nil, binary.LittleEndian, values)
			if err != nil {
				t.Fatal(err)
			}
			return (&memory{data}).ReadAt
		}
		if where, err := FirstDifference(c.dtype, binary.Size(c.want), fetch(c.got), fetch(c.want), c.tolerance); err != nil || where != c.where {
			t.Errorf("%s: got %q (%v), want %q", c.name, where, err, c.where)
		}
	}
}
