package cpu

import (
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
)

// scalarLoops apply an operator where each step needs the last, so that vectors are of no use.
type scalarLoops struct {
	// scan sets each element of dst to the combination of total and all values up to its own, and
	// total to the last of those. It is nil for an operator that has no loop of its own.
	scan func(dst, values, total []byte)
	// scatter combines each value into the element of dst at its place, if there is one.
	scatter func(dst []byte, places []uint64, values []byte)
}

type scalar interface {
	int8 | int16 | int32 | int64 | word | float32 | float64
}

func scalarLoopsFor(s simd, r *expr.Reduction, memory *scratch) (loops scalarLoops) {
	forType := map[dtype.DType]func(string) scalarLoops{
		dtype.Int8: typedLoops[int8], dtype.Int16: typedLoops[int16], dtype.Int32: typedLoops[int32], dtype.Int64: typedLoops[int64],
		dtype.Uint8: typedLoops[uint8], dtype.Uint16: typedLoops[uint16], dtype.Uint32: typedLoops[uint32], dtype.Uint64: typedLoops[uint64],
		dtype.Float32: typedLoops[float32], dtype.Float64: typedLoops[float64],
	}[r.Combine.Output]
	if forType != nil {
		loops = forType(r.Name)
	}
	if loops.scatter == nil {
		loops.scatter = newCombiner(s, r.Combine, memory).scatter(memory)
	}
	return loops
}

func typedLoops[T scalar](name string) scalarLoops {
	var (
		scan    func(dst, values []T, total T) T
		scatter func(dst []T, places []uint64, values []T)
	)
	switch name {
	case "add":
		scan, scatter = runningSum[T], scatterSum[T]
	case "multiply":
		scan, scatter = runningProduct[T], scatterBy(func(a, b T) T { return a * b })
	case "minimum":
		scan, scatter = runningLeast[T], scatterBy(least[T])
	case "maximum":
		scan, scatter = runningGreatest[T], scatterBy(greatest[T])
	default:
		return scalarLoops{}
	}
	return scalarLoops{
		func(dst, values, total []byte) {
			sum := expr.Elements[T](total)
			sum[0] = scan(expr.Elements[T](dst), expr.Elements[T](values), sum[0])
		},
		func(dst []byte, places []uint64, values []byte) {
			scatter(expr.Elements[T](dst), places, expr.Elements[T](values))
		},
	}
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

// Go would not inline an operator that was passed to one loop, so each has its own.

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

func scatterSum[T scalar](dst []T, places []uint64, values []T) {
	values = values[:len(places)]
	for i, at := range places {
		if at < uint64(len(dst)) {
			dst[at] += values[i]
		}
	}
}

func scatterBy[T scalar](combine func(a, b T) T) func(dst []T, places []uint64, values []T) {
	return func(dst []T, places []uint64, values []T) {
		for i, at := range places {
			if at < uint64(len(dst)) {
				dst[at] = combine(dst[at], values[i])
			}
		}
	}
}
