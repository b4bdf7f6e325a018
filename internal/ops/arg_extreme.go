package ops

import (
	"math"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

// From so many blocks and elements on, it pays to find the right block before searching for the place.
const manyBlocks, manyToSearch = 8, 1 << 16

// ArgExtreme is a.argmin or a.argmax, for one axis or for all: the first place that holds the extreme, or a NaN.
func ArgExtreme(name string, a graph.Array, axes []int) (graph.Array, error) {
	if _, isStored := graph.Resolve(a).(*graph.Source); !isStored || a.Shape().Size() < manyToSearch || length(a, axes) == 1 {
		return findExtreme(name, a, axes)
	}
	if flat := graph.Restride(graph.Resolve(a), layout.Shape{a.Shape().Size()}); len(axes) > 1 && flat != nil {
		place, err := ArgExtreme(name, flat, []int{0})
		if err != nil {
			return nil, err
		}
		return reshape(place, keptShape(a.Shape(), axes)), nil
	}
	// A block is some items along the first of the axes, with enough elements for one fold.
	block := layout.CeilDiv(backend.MaxFold, length(a, axes[1:]))
	if a.Shape()[axes[0]] < manyBlocks*block {
		return findExtreme(name, a, axes)
	}
	return findByBlocks(name, a, axes, block)
}

// findExtreme goes through the array twice: for the extreme, and for the least place that holds it.
func findExtreme(name string, a graph.Array, axes []int) (graph.Array, error) {
	a = graph.Share(Native(a))
	best, err := Extreme(name, a, axes)
	if err != nil {
		return nil, err
	}
	places := graph.Count(keptShape(a.Shape(), otherAxes(len(a.Shape()), axes))...)
	if count := length(a, axes); count <= math.MaxUint16 && a.Shape().Size() >= max(manyToSearch, 16*count) {
		places = graph.Materialise(Cast(places, dtype.Uint16), "places") // so that a vector holds more elements
	}
	return Cast(reduce("minimum", Elementwise(func(x []expr.Value) expr.Value {
		found := expr.Call("equal", x[0], x[1]).Re.Or(expr.Call("isnan", x[0]).Re)
		return found.Where(x[2], expr.Real(expr.Bits(x[2].Re.Type, math.MaxInt64)))
	}, a, best, places), axes), dtype.Int64), nil
}

// findByBlocks goes through the array once, for the extreme of each block. Then it searches the first block that holds the best.
func findByBlocks(name string, a graph.Array, axes []int, block int) (graph.Array, error) {
	axis, shape := axes[0], a.Shape()
	whole := shape[axis] / block
	cut := reshape(band(a, axis, 0, whole*block), slices.Insert(graph.Resized(shape, axis, whole), axis+1, block))
	within := make([]int, len(axes))
	for i := range axes {
		within[i] = axes[i] + 1
	}
	extremes, err := Extreme(name, cut, within)
	if err != nil {
		return nil, err
	}
	// One more block ends where the axis does. It may overlap the one before, which then comes first.
	lastStart := shape[axis] - block
	last, _ := Extreme(name, band(a, axis, lastStart, block), axes)
	extremes = graph.Splice(axis, reshape(extremes, graph.Resized(keptShape(shape, axes), axis, whole)), last)
	best, _ := ArgExtreme(name, graph.Materialise(extremes, "the extreme of each block"), axes[:1])

	start := graph.Share(call("minimum", call("multiply", best, graph.Int(block)), graph.Int(lastStart)))
	items := call("add", start, graph.Count(keptShape(graph.Resized(shape, axis, block), otherAxes(len(shape), axes[:1]))...))
	place, _ := findExtreme(name, takeAlong(a, items, axis), axes)
	return Elementwise(multiplyAdd, start, graph.Int(length(a, axes[1:])), place), nil
}
