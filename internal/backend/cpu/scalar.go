package cpu

import (
	"github.com/x448/float16"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
)

// scalarLoops apply an operator where each step needs the last, so that vectors are of no use.
type scalarLoops struct {
	// scan sets each element of dst to the combination of total and all values up to its own, and
	// total to the last of those. It is nil for an operator that has no loop of its own.
	scan    func(dst, values, total *parts)
	scatter scatterLoop
}

// scatterLoop combines each of a block of values into the element of dst at its place less first, if there is one.
type scatterLoop func(dst []byte, places []uint64, first uint64, values []byte)

type (
	integer interface {
		int8 | int16 | int32 | int64 | word
	}
	scalar interface{ integer | float32 | float64 }
)

// loopsByType has the functions that give the loops of an operator, by its name.
var loopsByType = map[dtype.DType]func(string) scalarLoops{
	dtype.Int8: integerLoops[int8], dtype.Int16: integerLoops[int16], dtype.Int32: integerLoops[int32], dtype.Int64: integerLoops[int64],
	dtype.Uint8: integerLoops[uint8], dtype.Uint16: integerLoops[uint16], dtype.Uint32: integerLoops[uint32], dtype.Uint64: integerLoops[uint64],
	dtype.Float32: floatLoops[float32], dtype.Float64: floatLoops[float64], dtype.Bool: boolLoops,
	dtype.Float16: halfLoops, dtype.Complex64: complexLoops[float32, complex64], dtype.Complex128: complexLoops[float64, complex128],
}

func scalarLoopsFor(s simd, r *expr.Reduction, memory *scratch) (loops scalarLoops) {
	if r.Name == "replace" {
		return scalarLoops{scatter: replacingLoops[r.Combine.Output.Size]}
	}
	if forType := loopsByType[r.Combine.Output]; forType != nil {
		loops = forType(r.Name)
	}
	if loops.scatter == nil {
		loops.scatter = newCombiner(s, r.Combine, memory).scatter(memory)
	}
	return loops
}

func integerLoops[T integer](name string) scalarLoops {
	return typedLoops(name, map[string]func(a, b T) T{
		"bitwise_and": func(a, b T) T { return a & b }, "bitwise_or": func(a, b T) T { return a | b }, "bitwise_xor": func(a, b T) T { return a ^ b },
	}[name])
}

func floatLoops[T float32 | float64](name string) scalarLoops {
	return typedLoops(name, map[string]func(a, b T) T{
		"divide": func(a, b T) T { return a / b },
		"fmin":   func(a, b T) T { return -greatestNumber(-a, -b) }, "fmax": greatestNumber[T],
	}[name])
}

// halfLoops round each step, which they work out in float32.
func halfLoops(name string) scalarLoops {
	combine := map[string]func(a, b float32) float32{
		"add": func(a, b float32) float32 { return a + b }, "subtract": func(a, b float32) float32 { return a - b },
		"multiply": func(a, b float32) float32 { return a * b }, "divide": func(a, b float32) float32 { return a / b },
	}[name]
	if combine == nil {
		return scalarLoops{}
	}
	return typedLoops("", func(a, b uint16) uint16 {
		return float16.Fromfloat32(combine(float16.Frombits(a).Float32(), float16.Frombits(b).Float32())).Bits()
	})
}

func boolLoops(name string) scalarLoops {
	switch name {
	case "logical_or", "bitwise_or", "add", "maximum":
		return integerLoops[uint8]("maximum")
	case "logical_and", "bitwise_and", "multiply", "minimum":
		return integerLoops[uint8]("minimum")
	case "logical_xor", "bitwise_xor":
		return typedLoops("", func(a, b uint8) uint8 { return min(a, 1) ^ min(b, 1) })
	}
	return scalarLoops{}
}

// typedLoops returns the loops of an operator that all numbers have, or else those of another, which may be nil.
func typedLoops[T scalar](name string, other func(a, b T) T) scalarLoops {
	scan, scatter := runningBy(other), scatterBy(other)
	switch {
	case name == "add":
		scan, scatter = runningSum[T], scatterSum[T]
	case name == "subtract":
		subtract := func(a, b T) T { return a - b }
		scan, scatter = runningBy(subtract), scatterBy(subtract)
	case name == "multiply":
		scan, scatter = runningProduct[T], scatterBy(func(a, b T) T { return a * b })
	case name == "minimum":
		scan, scatter = runningLeast[T], scatterBy(least[T])
	case name == "maximum":
		scan, scatter = runningGreatest[T], scatterBy(greatest[T])
	case other == nil:
		return scalarLoops{}
	}
	return scalarLoops{
		func(dst, values, total *parts) {
			sum := expr.Elements[T](total[0])
			sum[0] = scan(expr.Elements[T](dst[0]), expr.Elements[T](values[0]), sum[0])
		},
		func(dst []byte, places []uint64, first uint64, values []byte) {
			scatter(expr.Elements[T](dst), places, first, expr.Elements[T](values))
		},
	}
}

// greatestNumber is fmax.
func greatestNumber[T scalar](a, b T) T {
	if a > b || b != b { //nolint:gocritic // true of a NaN
		return a
	}
	return b
}

// least is expr.Minimum.
func least[T scalar](a, b T) T {
	if a < b || a != a { //nolint:gocritic // true of a NaN
		return a
	}
	return b
}

// greatest is expr.Maximum.
func greatest[T scalar](a, b T) T {
	if a > b || a != a { //nolint:gocritic // true of a NaN
		return a
	}
	return b
}

func runningBy[T scalar](combine func(a, b T) T) func(dst, values []T, total T) T {
	return func(dst, values []T, total T) T {
		for i, x := range values {
			total = combine(total, x)
			dst[i] = total
		}
		return total
	}
}

// Go does not inline the operator of that loop, so the usual ones have loops of their own.

func runningSum[T scalar](dst, values []T, total T) T {
	dst = dst[:len(values)]
	for i, x := range values {
		total += x
		dst[i] = total
	}
	return total
}

func runningProduct[T scalar](dst, values []T, total T) T {
	dst = dst[:len(values)]
	for i, x := range values {
		total *= x
		dst[i] = total
	}
	return total
}

func runningLeast[T scalar](dst, values []T, total T) T {
	dst = dst[:len(values)]
	for i, x := range values {
		total = least(total, x)
		dst[i] = total
	}
	return total
}

func runningGreatest[T scalar](dst, values []T, total T) T {
	dst = dst[:len(values)]
	for i, x := range values {
		total = greatest(total, x)
		dst[i] = total
	}
	return total
}

func scatterSum[T scalar | complex64 | complex128](dst []T, places []uint64, first uint64, values []T) {
	values = values[:len(places)]
	for i, at := range places {
		if at -= first; at < uint64(len(dst)) {
			dst[at] += values[i]
		}
	}
}

func scatterBy[T scalar](combine func(a, b T) T) func(dst []T, places []uint64, first uint64, values []T) {
	return func(dst []T, places []uint64, first uint64, values []T) {
		for i, at := range places {
			if at -= first; at < uint64(len(dst)) {
				dst[at] = combine(dst[at], values[i])
			}
		}
	}
}

var replacingLoops = [...]scatterLoop{
	1: replace[uint8], 2: replace[uint16], 4: replace[uint32], 8: replace[uint64], 16: replace[[16]byte],
}

func replace[T any](dst []byte, places []uint64, first uint64, values []byte) {
	to, from := expr.Elements[T](dst), expr.Elements[T](values)
	var room [block]uint16
	for _, i := range within(&room, places, first, len(to)) {
		to[places[i]-first] = from[i]
	}
}
