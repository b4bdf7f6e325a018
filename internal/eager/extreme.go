package eager

import (
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
)

// locators has the loop of LocateExtreme for each type that has one.
var locators = map[*Type]func(dst []int, data []byte, first, length, inner int, greatest bool){
	Float64: locateExtreme[float64], Float32: locateExtreme[float32], Int64: locateExtreme[int64],
	TypeOf(dtype.Int32): locateExtreme[int32], TypeOf(dtype.Uint8): locateExtreme[uint8],
}

// Locates reports whether LocateExtreme takes a type.
func Locates(t *Type) bool { return locators[t] != nil }

// LocateExtreme is argmax, or else argmin, along the middle axis of some elements that are taken as (outer, length, inner).
func (e *Engine) LocateExtreme(dst []int, data []byte, t *Type, length, inner int, greatest bool) {
	const cost = 4
	locate := locators[t]
	e.spread(cost*len(dst)*length, len(dst), func(first, end int) { locate(dst[first:end], data, first, length, inner, greatest) })
}

// spread calls work with consecutive ranges of the numbers below count, on as many threads as its cost is worth.
func (e *Engine) spread(cost, count int, work func(first, end int)) {
	threads := e.crew.threadsFor(cost, count)
	if threads == 1 {
		work(0, count)
		return
	}
	e.crew.run(nil, threads, count, func(*machine) {}, func(_ *machine, first, end int) { work(first, end) })
}

// Each calls work with each number below a count. Each call is worth a thread.
func (e *Engine) Each(count int, work func(number int)) {
	e.spread(count*workPerThread, count, func(first, end int) {
		for number := first; number < end; number++ {
			work(number)
		}
	})
}

// locateExtreme finds the results from some first one on: the first place that holds the extreme, or a NaN.
func locateExtreme[T float64 | float32 | int64 | int32 | uint8](dst []int, data []byte, first, length, inner int, greatest bool) {
	values := expr.Elements[T](data)
	start, column := first/inner*length*inner, first%inner
	for i := range dst {
		line := values[start+column:]
		best, place := line[0], 0
		for j := 1; j < length && !isNaN(best); j++ {
			x := line[j*inner]
			if greatest && x > best || !greatest && x < best || isNaN(x) {
				best, place = x, j
			}
		}
		dst[i] = place
		column++
		if column == inner {
			start, column = start+length*inner, 0
		}
	}
}

func isNaN[T comparable](x T) bool {
	same := x
	return x != same
}
