package conformance

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// dense returns an operand with some bytes, one element into its buffer.
func dense(data []byte, width int, shape ...int) operand {
	return operand{append(make([]byte, width), data...), layout.Dense(shape, width).Shifted(width)}
}

func scratchOf(size int) operand {
	return operand{make([]byte, size+1), layout.Dense(layout.Shape{size}, 1)}
}

// clustered returns elements of which few or many are equal, and among floats both zeros and NaNs of both signs.
func clustered(r *rand.Rand, t dtype.DType, count int) (data []byte) {
	pool := noise(r.IntN(1000), t.Size*[]int{3, 200, count}[r.IntN(3)])
	if t.Kind == dtype.KindFloat {
		sign, ones := append(make([]byte, t.Size-1), 0x80), slices.Repeat([]byte{0xff}, t.Size)
		pool = slices.Concat(pool, make([]byte, t.Size), sign, ones, ones[1:], []byte{0x7f})
	}
	for range count {
		data = append(data, pool[r.IntN(len(pool)/t.Size)*t.Size:][:t.Size]...)
	}
	return data
}

// compareElements is NumPy's order.
func compareElements(t dtype.DType, a, b []byte) int {
	switch t.Kind {
	case dtype.KindInt:
		return cmp.Compare(t.Int(a), t.Int(b))
	case dtype.KindUint:
		return cmp.Compare(t.Uint(a), t.Uint(b))
	}
	return cmp.Compare(-t.Float(b), -t.Float(a)) // which puts a NaN last
}

func (s suite) sorts(t *testing.T) {
	shapes := []layout.Shape{{5, 100}, {1, 4500}, {300, 3}, {2, 2049}, {1, 1}, {3, 2048}, {1, 263_003}, {3, 20_000}, {40, 31}}
	types := []dtype.DType{dtype.Float32, dtype.Int64, dtype.Uint8, dtype.Float64, dtype.Int16, dtype.Float16, dtype.Uint32}
	for seed := range s.Algorithms {
		r, shape := rand.New(rand.NewPCG(uint64(seed), 5)), shapes[seed%len(shapes)]
		how := backend.Sorting{Type: types[seed/2%len(types)], Indices: seed%4 == 1 || seed%4 == 2}
		width, length := how.Type.Size, shape[1]
		if shape.Size()*8 > s.MaxBytes {
			continue
		}
		data := clustered(r, how.Type, shape.Size())
		var want []byte
		for row := range slices.Chunk(data, length*width) {
			element, order := func(i int) []byte { return row[i*width:][:width] }, make([]int, length)
			for i := range order {
				order[i] = i
			}
			slices.SortFunc(order, func(i, j int) int { return cmp.Or(compareElements(how.Type, element(i), element(j)), i-j) })
			for _, i := range order {
				if how.Indices {
					want = append(want, asBytes(i)...)
				} else {
					want = append(want, element(i)...)
				}
			}
		}
		inputs := []operand{dense(data, width, shape...), scratchOf(how.ScratchBytes(shape.Size(), s.Info().Backend != "cpu"))}
		if err := s.check(dense(nil, how.ResultType().Size, shape...).Layout, inputs, want, func(v []backend.View) error { return s.Sort(v[0], v[1], how, v[2]) }); err != nil {
			t.Fatalf("seed %d, %+v of %v: %v", seed, how, shape, err)
		}
	}
}

func (s suite) searches(t *testing.T) {
	for seed := range s.Algorithms {
		r, typ, orEqual := rand.New(rand.NewPCG(uint64(seed), 6)), backend.Unsigned(8>>(seed/2%4)), seed%2 == 1
		length, count := []int{700, 1, 64}[seed%3], 300
		elements := slices.Collect(slices.Chunk(clustered(r, typ, length+count), typ.Size))
		table, keys := elements[:length], elements[length:]
		slices.SortFunc(table, func(a, b []byte) int { return compareElements(typ, a, b) })
		var want []byte
		for _, key := range keys {
			place := 0
			for place < length && (typ.Uint(table[place]) < typ.Uint(key) || orEqual && typ.Uint(table[place]) == typ.Uint(key)) {
				place++
			}
			want = append(want, asBytes(place)...)
		}
		inputs := []operand{dense(slices.Concat(table...), typ.Size, length), dense(slices.Concat(keys...), typ.Size, count)}
		if err := s.check(dense(nil, 8, count).Layout, inputs, want, func(v []backend.View) error { return s.Search(v[0], v[1], v[2], orEqual) }); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func (s suite) compactions(t *testing.T) {
	for seed := range s.Algorithms {
		r, width := rand.New(rand.NewPCG(uint64(seed), 7)), []int{8, 4, 16, 1, 2}[seed%5]
		length := min([]int{4200, 37, 300_001}[seed%3], s.MaxBytes/16)
		src, mask, oneIn := dense(noise(seed, length*width), width, length), noise(seed+1, length+16), []int{2, 1, 300}[seed/2%3]
		if seed%10 == 0 {
			src.data = nil
		}
		var picked []byte
		for i := range length {
			if mask[seed%2+i] |= 1; r.IntN(oneIn) > 0 {
				mask[seed%2+i] = 0
			} else {
				picked = append(picked, src.at(i)...)
			}
		}
		skip := r.IntN(len(picked)/width/2 + 1)
		room := (len(picked)/width - skip) / (1 + seed%2)
		inputs := []operand{src, {mask, layout.Dense(layout.Shape{length}, 1).Shifted(seed % 2)}, scratchOf(backend.CompactScratch(length))}
		if err := s.check(dense(nil, width, room).Layout, inputs, picked[skip*width:], func(v []backend.View) error {
			found, err := s.Compact(v[0], v[1], v[2], skip, v[3])
			if err == nil && found != skip+room {
				err = fmt.Errorf("it found %d, want %d", found, skip+room)
			}
			return err
		}); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// tallies tests Count and Accumulate. Sums of floats show whether the order is kept.
func (s suite) tallies(t *testing.T) {
	for seed := range s.Algorithms {
		r, typ := rand.New(rand.NewPCG(uint64(seed), 8)), backend.Unsigned([]int{4, 2, 8, 1}[seed/2%4])
		accumulates, rows, width, first := seed%2 == 1, 1+seed%3, []int{20, 9000, 1}[seed/2%3], seed%5
		length := min([]int{2500, 100_000}[seed/4%2], s.MaxBytes/24)
		if accumulates {
			rows = 1
		}
		// The target starts as check's noise.
		target := dense(nil, 8, rows, width).Layout
		want, bins, values := noise(7, target.Bytes()+24)[8:][:target.Bytes()], []byte{}, make([]float64, rows*length)
		for i := range values {
			bins, values[i] = append(bins, asBytes(r.IntN(width + 9))[:typ.Size]...), r.NormFloat64()
			switch bin := int(typ.Uint(bins[i*typ.Size:])) - first; {
			case bin < 0 || bin >= width:
			case accumulates:
				expr.Elements[float64](want)[bin] += values[i]
			default:
				expr.Elements[int](want)[i/length*width+bin]++
			}
		}
		var raw []byte
		for _, x := range values {
			raw = append(raw, asBytes(int(math.Float64bits(x)))...)
		}
		if accumulates && slices.ContainsFunc(expr.Elements[float64](want), math.IsNaN) {
			continue
		}
		inputs := []operand{dense(bins, typ.Size, rows, length), dense(raw, 8, rows*length), scratchOf(backend.AccumulateScratch(length, typ.Size, true))}
		if err := s.check(target, inputs, want, func(v []backend.View) error {
			if accumulates {
				return s.Accumulate(v[0].Reshaped(width), v[1].Reshaped(length), v[2], first, expr.NewOperator("add", dtype.Float64), v[3])
			}
			return s.Count(v[0], v[1], first)
		}); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func (s suite) claims(t *testing.T) {
	const first, number = 3, math.MaxUint32 - 5000
	for seed := range s.Algorithms + 8 { // all have one kernel
		r := rand.New(rand.NewPCG(uint64(seed), 11))
		width, count := 1+r.IntN(700), 1+r.IntN(min(4000, s.MaxBytes/8))
		// The target starts as check's noise, which is all but surely below the numbers.
		target := dense(nil, 4, width).Layout
		want, places := noise(7, target.Bytes()+20)[4:][:target.Bytes()], []byte{}
		for i := range count {
			place := r.IntN(width+9) - 2
			places = append(places, asBytes(place)...)
			if place >= first && place < first+width {
				expr.Elements[uint32](want)[place-first] = number + uint32(i)
			}
		}
		claim := func(v []backend.View) error { return s.Claim(v[0], v[1], first, number) }
		if err := s.check(target, []operand{dense(places, 8, count)}, want, claim); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func (s suite) scans(t *testing.T) {
	shapes := []layout.Shape{{3, 4200}, {70, 45}, {2, 5, 64}, {1}, {1, 16384}, {1100, 2}, {20, 300}}
	for seed := range s.Algorithms {
		r, shape := rand.New(rand.NewPCG(uint64(seed), 9)), shapes[seed%len(shapes)]
		typ, last := []dtype.DType{dtype.Int32, dtype.Uint8, dtype.Int64, dtype.Int16}[seed%4], len(shape)-1
		if shape.Size()*typ.Size > s.MaxBytes {
			continue
		}
		same := program(expr.Input(0, typ), typ)
		how := &backend.Scanning{Reduction: expr.NewOperator([]string{"add", "bitwise_xor", "maximum"}[seed/2%3], typ), Result: same, LastOnly: seed%5 >= 3}
		if seed%3 < 2 {
			how.Together, how.Across = shape[last], seed%3 == 1
		}
		inputs := []operand{randomOperand(r, matrixLayout(r, shape, typ.Size, true), typ), randomOperand(r, alignedLayout(r, shape[:last], typ.Size, true, true), typ)}
		var want, total []byte
		for i := range shape.Size() {
			if i%shape[last] > 0 {
				total = how.Combine.Evaluate(total, inputs[0].at(i))
			} else if total = inputs[0].at(i); seed%4 < 2 {
				total = how.Combine.Evaluate(inputs[1].at(i/shape[last]), total)
			}
			if !how.LastOnly || i%shape[last] == shape[last]-1 {
				want = append(want, total...)
			}
		}
		target := matrixLayout(r, shape, typ.Size, false)
		if how.LastOnly {
			target = alignedLayout(r, shape[:last], typ.Size, true, false)
		}
		if err := s.check(target, inputs, want, func(v []backend.View) error {
			return s.Scan(v[0], how, shape[last], same, v[1:2], map[bool]*backend.View{true: &v[2]}[seed%4 < 2])
		}); err != nil {
			t.Fatalf("seed %d, %s of %v: %v", seed, how.Name, shape, err)
		}
	}
}
