package inspect

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/tile"
)

// memory is storage for tests.
type memory struct{ data []byte }

func (*memory) Name() string { return "memory" }
func (m *memory) Size() int  { return len(m.data) }

func (m *memory) ReadAt(p []byte, offset int) error {
	copy(p, m.data[offset:])
	return nil
}

func array(name string, values any, shape ...int) *graph.Source {
	t, err := dtype.Parse(name)
	data, failure := binary.Append(nil, binary.LittleEndian, values)
	if err != nil || failure != nil {
		panic(name)
	}
	if shape == nil {
		shape = []int{len(data) / t.Size}
	}
	return graph.Dense(&memory{data}, t, shape)
}

// inPieces is an executor that computes an array as one tile, cuts that into pieces of some bytes, and shuffles those if it may.
func inPieces(size int) Compute {
	return func(a graph.Array, to *graph.Sink) error {
		data := make([]byte, graph.Bytes(a))
		e := tile.Evaluator{
			Settings: tile.Settings{Locate: func(s *graph.Source) tile.Location { return tile.Location{Layout: s.Layout, Addressable: true} }},
			Device:   cpu.New(backend.Options{Threads: 1}), Workspace: new(tile.Workspace),
			PlaceOf: func(s graph.Storage) *tile.Place { return &tile.Place{Buffer: backend.Host(s.(*memory).data)} },
		}
		e.Workspace.Reset(1 << 20)
		defer func() { _ = e.Workspace.Free() }()
		if len(data) > 0 {
			if err := e.Fill(backend.View{Buffer: backend.Host(data), Layout: layout.Dense(a.Shape(), a.DType().Size)}, a); err != nil {
				return err
			}
		}
		order := rand.Perm(layout.CeilDiv(len(data), size))
		if to.InOrder {
			slices.Sort(order)
		}
		for _, i := range order {
			if err := to.Receive(data[i*size:min((i+1)*size, len(data))], i*size); err != nil {
				return err
			}
		}
		return nil
	}
}

var compute = inPieces(maxWhole)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestStatsAreTrueAtAnyScaleAndInAnyPieces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64(), 1, 30).Draw(t, "values")
		if rapid.Bool().Draw(t, "clustered") {
			centre, width := rapid.Float64Range(-1e9, 1e9).Draw(t, "centre"), rapid.Float64Range(0, 10).Draw(t, "width")
			values = make([]float64, rapid.IntRange(1, 5000).Draw(t, "count"))
			for i := range values {
				values[i] = centre + width*math.Sin(float64(i))
			}
		}
		// A value so far below the width of a bin that the ratio underflows is binned as zero.
		widest := max(slices.Max(values), -slices.Min(values))
		values = slices.DeleteFunc(values, func(v float64) bool { return math.Abs(v) < widest*1e-300 })
		odd := slices.Concat(values[:1], []float64{math.NaN(), math.Inf(-1), math.NaN()}, values[1:])
		var s Stats
		err := compute.statsOfRows(array("f8", odd), 0, 1<<rapid.IntRange(0, 13).Draw(t, "block"), func(_ int, got Stats) error {
			s = got
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		value := func(v Value) float64 { return v.Type.Float(v.Bytes) }
		if s.Count != len(values) || s.NaN != 2 || s.Inf != 1 || value(s.Min) != slices.Min(values) || value(s.Max) != slices.Max(values) {
			t.Fatalf("got %+v", s)
		}

		wide := func(v float64) *big.Float { return new(big.Float).SetPrec(2400).SetFloat64(v) }
		mean, variance, n := wide(0), wide(0), wide(float64(len(values)))
		for _, v := range values {
			mean.Add(mean, wide(v))
		}
		mean.Quo(mean, n)
		for _, v := range values {
			d := wide(v).Sub(wide(v), mean)
			variance.Add(variance, d.Mul(d, d))
		}
		wantMean, _ := mean.Float64()
		wantStd, _ := variance.Sqrt(variance.Quo(variance, n)).Float64()
		const tiny = 1e-300
		if math.Abs(value(s.Mean)-wantMean) > 1e-14*max(value(s.Max), -value(s.Min))+tiny || math.Abs(value(s.Std)-wantStd) > 1e-12*wantStd+tiny {
			t.Fatalf("mean %v and std %v, want %v and %v", s.Mean, s.Std, wantMean, wantStd)
		}

		h := s.Histogram
		want := make([]int, len(h.Counts))
		for _, v := range values {
			i, onEdge := slices.BinarySearch(h.Edges, v)
			if !onEdge || i == len(want) {
				i--
			}
			want[i]++
		}
		if !slices.Equal(h.Counts, want) || want[0] == 0 || want[len(want)-1] == 0 {
			t.Fatalf("bins %v hold %v, want %v", h.Edges, h.Counts, want)
		}
	})
}

func TestStatsOfEachKind(t *testing.T) {
	for want, a := range map[string]*graph.Source{
		`3 -128 127 0.0 [-128 -112]`:                        array("i1", []int8{1, 127, -128}),
		`4 0 1 0.75 [0 1]`:                                  array("?", []byte{0, 1, 2, 255}),
		`2 -300 5 -147.5 [-304 -288]`:                       array("i2", []int16{5, -300}),
		`2 1.0 2.0 1.5 [1 1.0625]`:                          array("bfloat16", []uint16{0x3f80, 0x7fc0, 0x4000}),
		`2 0.0 5.0 2.5 [0 0.5]`:                             array("c8", []complex64{0, 3 + 4i}),
		`2 1970-01-01 1970-01-03 1.0 [0 1]`:                 array("M8[D]", []int64{2, dtype.NaT, 0}),
		`0 - - - []`:                                        array("f4", []float32{}),
		`2 18446744073709551614 18446744073709551615 1.844`: array("u8", []uint64{math.MaxUint64, math.MaxUint64 - 1}),
	} {
		s := must(compute.Stats(a))
		if got := sprint(s.Count, s.Min, s.Max, s.Mean, s.Histogram.Edges[:min(2, len(s.Histogram.Edges))]); !strings.HasPrefix(got, want) {
			t.Errorf("%v: got %s, want %s", a.Type, got, want)
		}
	}
}

func TestStatsAlongAnAxisComeInOrder(t *testing.T) {
	values := make([]int32, 2*3*50)
	for i := range values {
		values[i] = int32(i)
	}
	var got []string
	err := compute.StatsAlong(array("i4", values, 2, 3, 50), -2, func(i int, s Stats) error {
		got = append(got, sprint(i, s.Count, s.Min, s.Max))
		return nil
	})
	if want := []string{"0 100 0 199", "1 100 50 249", "2 100 100 299"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCompareFindsWhatAPlainLoopFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := make([]float32, rapid.IntRange(1, 3000).Draw(t, "count"))
		b, noise := slices.Clone(a), rapid.SampledFrom([]float64{0, 0.01}).Draw(t, "noise")
		for i := range a {
			a[i] = float32(math.Sin(float64(i)))
			b[i] = a[i] + float32(noise*math.Cos(float64(i*i)))
		}
		for range rapid.IntRange(0, 4).Draw(t, "changes") {
			b[rapid.IntRange(0, len(b)-1).Draw(t, "at")] = rapid.SampledFrom([]float32{2, 0, float32(math.NaN()), float32(math.Inf(1))}).Draw(t, "to")
		}
		tolerance := Tolerance{Absolute: rapid.SampledFrom([]float64{0, 0.005, 5}).Draw(t, "atol"), Relative: rapid.Float64Range(0, 0.01).Draw(t, "rtol")}
		var want score
		for i := range a {
			if a[i] != b[i] {
				want.note(i, math.Abs(float64(a[i])-float64(b[i])), math.Abs(float64(b[i])), tolerance)
			}
		}
		d := must(inPieces(4096).Compare(array("f4", a), array("f4", b), tolerance))
		if d.Differ != want.counts[measured]+want.counts[unmeasured] || d.Unmeasured != want.counts[unmeasured] ||
			want.worst.rank > 0 && !slices.Equal(d.At, []int{want.worst.position}) {
			t.Fatalf("got %+v, want %+v", d, want)
		}
	})
}

func TestCompareAcrossDTypes(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		a, b *graph.Source
		want string // how many differ, by how much and where
	}{
		{array("f8", []float64{nan, math.Copysign(0, -1), math.Inf(1)}), array("f4", []float32{float32(nan), 0, float32(math.Inf(1))}), "0 0.0 []"},
		{array("i8", []int64{1<<62 + 1}), array("f8", []float64{1 << 62}), "1 1.0 [0]"},
		{array("i8", []int64{5, -1}), array("u8", []uint64{5, math.MaxUint64}), "1 1.8446744073709552e+19 [1]"},
		{array("?", []byte{2, 0}), array("i8", []int64{1, 0}), "0 0.0 []"},
		{array("u2", []uint16{1, 2}), array(">u2", []uint16{0x100, 0x500}), "1 3.0 [1]"},
		{array("c16", []complex128{1, 4 + 4i}), array("i1", []int8{1, 1}), "1 5.0 [1]"},
		{array("c16", []complex128{complex(nan, 1)}), array("c8", []complex64{complex(2, float32(nan))}), "0 0.0 []"},
		{array("f8", []float64{nan, 1}), array("f8", []float64{0, 1}), "1 - [0]"},
		{array("S3", []byte("ab\x00cd\x00")), array("S2", []byte("abcx")), "1 - [1]"},
		{array("M8[M]", []int64{2, -1, dtype.NaT}), array("M8[D]", []int64{59, -30, dtype.NaT}), "1 1.0 [1]"},
		{array("u1,u2", []byte{1, 2, 0, 3, 4, 0}), array("u1,u1", []byte{1, 2, 4, 9}), "1 5.0 [1]"},
		{array("u1", []byte{1, 2, 3, 4, 5, 6}, 2, 3), ops.T(array("u1", []byte{1, 4, 2, 5, 9, 6}, 3, 2)).(*graph.Source), "1 6.0 [0 2]"},
	} {
		d := must(compute.Compare(c.a, c.b, Tolerance{}))
		if got := sprint(d.Differ, d.MaxError, d.At); got != c.want || d.Equal != (d.Differ == 0) {
			t.Errorf("%v and %v: got %s, want %s", c.a.Type, c.b.Type, got, c.want)
		}
	}
	if d := must(compute.Compare(array("S1", []byte{1}), array("u1", []byte{1}), Tolerance{})); d.Equal || d.Mismatch == "" {
		t.Errorf("a string and a number: %+v", d)
	}
}

func TestTables(t *testing.T) {
	for _, c := range []struct {
		a         *graph.Source
		csv, json string
	}{
		{array("f4", []float32{0.1, float32(math.NaN()), float32(math.Inf(-1)), 1e20}, 2, 1, 2),
			"0.10000000149011612,nan\n-inf,1.0000000200408773e+20\n", `[[[0.10000000149011612,null]],[["-Infinity",1.0000000200408773e+20]]]`},
		{array("?", []byte{0, 7}), "0\n1\n", `[false,true]`},
		{graph.Dense(&memory{[]byte{200}}, dtype.Uint8, nil), "200\n", `200`},
		{array("u1", []byte{}, 2, 0, 3), "", `[[],[]]`},
		{array("c8", []complex64{1 - 2i}), "(1.0-2.0j)\n", `[[1.0,-2.0]]`},
		{array("M8[D]", []int64{1, dtype.NaT}), "1970-01-02\nNaT\n", `["1970-01-02",null]`},
		{array("U3", []uint32{0x1b, 0xd800, 'é'}), "\"\x1b\ufffdé\"\n", `["\u001b\ud800é"]`},
		{array("[('=a', 'S3'), ('p', [('x', 'u1')], (2, 1)), ('none', 'u1', 0), ('v', 'V2')]", bytes.Repeat([]byte("nan\x01\x02\xab\xcd"), 10)),
			"\"'=a\",\"p[0][0].x\",\"p[1][0].x\",\"v\"\n" + strings.Repeat("\"nan\",1,2,0xabcd\n", 10),
			"[" + strings.Repeat(`,{"=a":"nan","p":[[{"x":1}],[{"x":2}]],"none":[],"v":"0xabcd"}`, 10)[1:] + "]"},
	} {
		var csv, text, compact bytes.Buffer
		if err := compute.CSV(&csv, c.a, false); err != nil || csv.String() != c.csv {
			t.Errorf("%v as CSV: got %q, %v; want %q", c.a.Type, &csv, err, c.csv)
		}
		if err := compute.JSON(&text, c.a); err != nil || json.Compact(&compact, text.Bytes()) != nil || compact.String() != c.json {
			t.Errorf("%v as JSON: got %s, %v; want %s", c.a.Type, &text, err, c.json)
		}
	}
}

func pixels(p *Picture) (all []color.NRGBA) {
	for i := range p.width * p.height {
		all = append(all, p.pixel(i%p.width, i/p.width))
	}
	return all
}

func TestPictures(t *testing.T) {
	nan, huge := math.NaN(), math.MaxFloat64
	darkest, middle, brightest := color.NRGBA{68, 1, 84, 255}, color.NRGBA{33, 145, 140, 255}, color.NRGBA{253, 231, 37, 255}
	magenta := color.NRGBA{255, 0, 255, 255}
	blocks := array("f8", []float64{0, 2, 4, 6, 9, 9, nan, nan, 2, 0, 6, 4, 9, 9, nan, nan}, 2, 8)
	for name, c := range map[string]struct {
		a      graph.Array
		bounds image.Point
		want   []color.NRGBA
	}{
		"marks": {array("f8", []float64{-huge, 0, huge, nan, math.Inf(1), math.Inf(-1)}, 1, 2, 3, 1), image.Pt(9, 9),
			[]color.NRGBA{darkest, middle, brightest, magenta, {255, 255, 255, 255}, {0, 0, 0, 255}}},
		"averaged":     {blocks, image.Pt(4, 4), []color.NRGBA{darkest, middle, brightest, magenta}},
		"Fortran":      {ops.T(array("u1", []byte{0, 2, 1, 0}, 2, 2)), image.Pt(2, 2), []color.NRGBA{darkest, middle, brightest, darkest}},
		"one NaN":      {array("f8", []float64{1, nan}, 1, 2), image.Pt(1, 1), []color.NRGBA{{199, 36, 226, 255}}},
		"bytes":        {array("u1", []byte{10, 20, 30, 40, 30, 40, 50, 60}, 1, 2, 4), image.Pt(1, 1), []color.NRGBA{{20, 30, 40, 50}}},
		"unit floats":  {array("f4", []float32{0, 0.2, 0.6}, 1, 1, 3), image.Pt(1, 1), []color.NRGBA{{0, 51, 153, 255}}},
		"other floats": {array("f4", []float32{-2, 0, 3}, 1, 1, 3), image.Pt(1, 1), []color.NRGBA{{0, 102, 255, 255}}},
	} {
		if got := pixels(must(compute.Draw(c.a, c.bounds, Scale{}, 1<<20))); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	text := Terminal{Columns: 1, Lines: 9, TrueColour: true}.Render(must(compute.Draw(array("u1", []byte{3, 7}, 2, 1), image.Pt(1, 2), Scale{}, 1<<20)))
	if want := "\x1b[38;2;68;1;84m\x1b[48;2;253;231;37m▀\x1b[0m\n3 "; !strings.HasPrefix(text, want) || !strings.HasSuffix(text, " 7\n") {
		t.Errorf("the terminal gets %q", text)
	}
}

func TestBars(t *testing.T) {
	got := Histogram{[]float64{8, 10, 12, 14}, []int{1000, 0, 1}}.Bars(0, true)
	if want := " 8 to 9   1000 ██████████\n10 to 11     0\n12 to 13     1 ▏\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func sprint(values ...any) string { return strings.TrimSpace(fmt.Sprintln(values...)) }
