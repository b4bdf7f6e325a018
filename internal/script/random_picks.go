package script

import (
	"math"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/random"
)

// The functions of np.random that pick and reorder items.

// population returns the array that items are picked from and their count, or for an integer just that count.
func (in *interpreter) population(v, axis Value) (items *array, count int) {
	if in.isSingle(v) {
		return nil, in.int(v)
	}
	items = in.array(v)
	return items, items.shape()[in.axis(axis, items.shape())]
}

func permuted(in *interpreter, s *random.Stream, args []Value) Value {
	items, count := in.population(args[0], args[1])
	order := in.permutation(s, max(count, 0), max(count, 0))
	if items == nil {
		return order
	}
	return in.np("take", items, order, args[1])
}

// permutedAlong is Generator.permuted, which gives each line along an axis an order of its own.
func permutedAlong(in *interpreter, s *random.Stream, args []Value) Value {
	x := in.array(args[0])
	if isNone(args[1]) {
		if isUnordered(x) {
			failWithHint("pass a.copy()", "the result depends on how NumPy happens to lay out this array")
		}
		return in.reshaped(in.array(permuted(in, s, []Value{in.np("ravel", x), 0})), x.shape())
	}
	lines := in.npArray("moveaxis", x, args[1], -1)
	length := lines.shape()[len(lines.shape())-1]
	in.allocate(x.form.Size, 8)
	order := layout.Consecutive(make([]int, x.form.Size), 0)
	for line := range slices.Chunk(order, max(length, 1)) {
		random.Shuffle(s, line)
	}
	result := in.np("moveaxis", in.np("take", lines, in.indexArray(s, order, lines.shape())), -1, args[1])
	return in.like(in.content(result), x)
}

func shuffle(in *interpreter, s *random.Stream, args []Value) Value {
	switch x := in.loaded(args[0]).(type) {
	case *list:
		random.Shuffle(s, x.items)
		return none{}
	case *array:
		if len(x.shape()) > 0 {
			in.write(x, in.content(permuted(in, s, args)))
			return none{}
		}
	case *objects:
		x.setItem(in, ellipsis{}, x.selected(in, in.array(permuted(in, s, []Value{x.places, args[1]}))))
		return none{}
	}
	mistyped(args[0], "%s cannot be shuffled", describe(args[0]))
	return nil
}

// choice takes a, size, replace, p, axis and shuffle.
func choice(in *interpreter, s *random.Stream, args []Value) Value {
	if isOfObjects(args[0]) {
		o := in.objectsFrom(args[0], layout.MaxAxes)
		return o.selected(in, in.array(choice(in, s, slices.Concat(tuple{o.places}, args[1:]))))
	}
	items, count := in.population(args[0], args[4])
	shape, replaces := in.sizeShape(args[1]), in.truth(args[2])
	checkAs(valueError, shape.Check(8))
	if count <= 0 && shape.Size() > 0 {
		raise(valueError, "a cannot be empty unless no samples are taken")
	} else if !replaces && shape.Size() > count {
		raise(valueError, "Cannot take a larger sample than population when replace is False")
	}
	var picks Value
	switch {
	case !isNone(args[3]):
		picks = in.weightedPicks(s, in.probabilities(args[3], count), shape, replaces)
	case replaces && isNone(args[1]):
		picks = int(s.UpTo(uint64(count-1), 64))
	case replaces:
		picks = in.drawn(s, random.Integers(0, uint64(count-1), 64), dtype.Int64, shape, nil)
	case s.Legacy:
		picks = in.reshaped(in.permutation(s, count, shape.Size()), shape)
	default:
		in.allocate(1, random.DistinctBytes(count, shape.Size(), in.truth(args[5])))
		picks = in.indexArray(s, s.Distinct(count, shape.Size(), in.truth(args[5])), shape)
	}
	if isNone(args[1]) {
		picks = in.plain(picks)
	}
	switch {
	case items == nil:
		return picks
	case isNone(args[1]) && len(items.shape()) == 1:
		return in.subscript(items, picks)
	}
	return in.np("take", items, picks, args[4])
}

// probabilities returns the p of a choice among some items.
func (in *interpreter) probabilities(v Value, count int) []float64 {
	p, tolerance := in.vector("p", v), 0x1p-26
	if a, ok := v.(*array); ok && a.dtype().Kind == dtype.KindFloat && a.dtype().Size < 8 {
		tolerance = map[int]float64{2: 0x1p-5, 4: math.Sqrt(0x1p-23)}[a.dtype().Size]
	}
	switch total := random.Total(p); {
	case len(p) != count:
		raise(valueError, "a and p must have same size")
	case math.IsNaN(total):
		raise(valueError, "probabilities contain NaN")
	case slices.ContainsFunc(p, func(x float64) bool { return x < 0 }):
		raise(valueError, "probabilities are not non-negative")
	case math.Abs(total-1) > tolerance:
		raise(valueError, "probabilities do not sum to 1")
	}
	return p
}

func (in *interpreter) weightedPicks(s *random.Stream, p []float64, shape layout.Shape, replaces bool) *array {
	in.allocate(len(p), 3*8)
	if replaces {
		return in.drawn(s, random.Weighted(p), dtype.Int64, shape, nil)
	}
	if len(slices.DeleteFunc(slices.Clone(p), func(x float64) bool { return x == 0 })) < shape.Size() {
		raise(valueError, "Fewer non-zero entries in p than size")
	}
	return in.indexArray(s, s.DistinctWeighted(p, shape.Size()), shape)
}
