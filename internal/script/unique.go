package script

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
	"gpuarr/internal/sorting"
)

// Arrays as sets.

func setFunctions() []entry {
	// standard makes one of the array API's forms of unique, for which no two NaNs are equal.
	standard := func(name, class, fields string, index, inverse, counts bool) entry {
		return entry{name, "x", 0, func(in *interpreter, a []Value) Value {
			results := in.np("unique", a[0], index, inverse, counts, keyword{"equal_nan", false})
			if class == "" {
				return results
			}
			return newNamedTuple(class, fields, results.(tuple)...)
		}}
	}
	joined := func(in *interpreter, a, b Value) Value { return in.np("concatenate", tuple{a, b}, none{}) }
	return []entry{
		{"unique", "ar return_index=False return_inverse=False return_counts=False axis? * equal_nan=True sorted=True", 0, unique},
		standard("unique_values", "", "", false, false, false),
		standard("unique_counts", "UniqueCountsResult", "values counts", false, false, true),
		standard("unique_inverse", "UniqueInverseResult", "values inverse_indices", false, true, false),
		standard("unique_all", "UniqueAllResult", "values indices inverse_indices counts", true, true, true),
		{"isin", "element test_elements assume_unique=False invert=False * kind?", 0, isin},
		{"union1d", "ar1 ar2", 0, func(in *interpreter, a []Value) Value { return in.np("unique", joined(in, a[0], a[1])) }},
		{"intersect1d", "ar1 ar2 assume_unique=False return_indices=False", 0, intersect},
		{"setdiff1d", "ar1 ar2 assume_unique=False", 0, func(in *interpreter, a []Value) Value {
			own := in.npArray(map[bool]string{false: "unique", true: "ravel"}[in.truth(a[2])], a[0])
			return in.index(own, in.np("isin", own, a[1], keyword{"invert", true}))
		}},
		{"setxor1d", "ar1 ar2 assume_unique=False", 0, func(in *interpreter, a []Value) Value {
			return in.np("sort", joined(in, in.np("setdiff1d", a[0], a[1]), in.np("setdiff1d", a[1], a[0])))
		}},
	}
}

func unique(in *interpreter, args []Value) Value {
	x, wantsOrder := in.array(args[0]), in.truth(args[1]) || in.truth(args[2])
	var (
		sorted, indices *array
		axis            int
	)
	if !isNone(args[4]) {
		axis = in.axis(args[4], x.shape())
	}
	if isNone(args[4]) || len(x.shape()) == 1 {
		flat := ops.Ravel(x.content())
		sorted = in.newArray(must(sorting.Sort(flat, 0, nil)))
		if wantsOrder {
			indices = in.newArray(sorting.Argsort(must(sorting.Keys(flat)), 0))
		}
	} else {
		items := in.npArray("moveaxis", x, axis, 0).content()
		indices = in.newArray(must(sorting.ArgsortItems(items)))
		sorted = in.newArray(ops.TakeRows(items, indices.content()))
	}
	length, starts := sorted.shape()[0], in.startsOfRuns(sorted, in.truth(args[5]))
	results := tuple{in.np("moveaxis", in.index(sorted, starts), 0, axis)}
	if in.truth(args[1]) {
		results = append(results, in.index(indices, starts))
	}
	if in.truth(args[2]) {
		inverse := sorting.Unsort(call("subtract", ops.Accumulate("add", starts.content(), 0, dtype.Int64), graph.Int(1)), indices.content())
		if isNone(args[4]) {
			inverse = ops.Reshaped(inverse, x.shape()...)
		}
		results = append(results, in.newArray(inverse))
	}
	if in.truth(args[3]) {
		results = append(results, in.np("diff", in.np("flatnonzero", starts), keyword{"append", length}))
	}
	if len(results) == 1 {
		return results[0]
	}
	return results
}

// startsOfRuns tells which items along the first axis of a sorted array differ from the one before.
func (in *interpreter) startsOfRuns(sorted *array, equalNaN bool) *array {
	later, earlier := in.neighbours(sorted, 0)
	differs := must(sorting.Differ(later.content(), earlier.content()))
	if len(sorted.shape()) > 1 {
		differs = ops.Ravel(ops.Any(differs, ops.AllAxes(sorted.shape())[1:]))
	} else if equalNaN {
		differs = call("logical_and", differs, call("logical_not", sorting.IsNaN(earlier.content())))
	}
	first := ops.Broadcast(ops.Cast(graph.Int(1), dtype.Bool), []int{min(sorted.shape()[0], 1)})
	starts := graph.Splice(0, first, differs)
	if graph.Bytes(starts) > 0 {
		starts = graph.Materialise(starts, "where values change")
	}
	return in.newArray(starts)
}

// So few candidates are compared one by one.
const fewCandidates = 12

func isin(in *interpreter, a []Value) Value {
	x, candidates := in.asArray(a[0], none{}), in.npArray("ravel", a[1])
	found := in.np("zeros", []int(x.shape()), dtype.Bool)
	if count := candidates.shape()[0]; count <= fewCandidates && in.allNumeric(x, candidates) {
		for _, candidate := range in.items(candidates) {
			found = in.binary("|", found, in.binary("==", x, candidate))
		}
	} else if isInteger(x.dtype()) && isInteger(candidates.dtype()) && !isInteger(in.resultType([]Value{x, candidates})) {
		// No dtype holds both, but only what is not negative can match.
		candidates = in.index(candidates, in.binary(">=", candidates, 0))
		found = in.binary("&", in.np("isin", in.castTo(x, dtype.Uint64), in.castTo(candidates, dtype.Uint64)), in.binary(">=", x, 0))
	} else if count > 0 {
		found = in.newArray(in.isAmong(in.inCommonType(x, candidates)))
	}
	return in.like(in.content(in.binary("^", found, in.truth(a[3]))), x)
}

// From so many values on, it is worth reading the range of the candidates.
const manyToFind = 1 << 16

// isAmong takes values and some candidates, of one dtype. Integers in a narrow range are looked up in a table, and all else is searched for.
func (in *interpreter) isAmong(values, candidates graph.Array) graph.Array {
	if t, size := values.DType(), values.Shape().Size(); isInteger(t) && size >= manyToFind {
		least := in.content(in.np("min", in.newArray(candidates)))
		past := func(a graph.Array) graph.Array {
			return ops.Cast(ops.Cast(call("subtract", a, least), backend.Unsigned(t.Size)), dtype.Uint64)
		}
		most := in.np("minimum", in.np("max", in.newArray(past(candidates))), size)
		if span := in.int(most) + 1; span <= size {
			table := graph.Materialise(ops.Cast(sorting.Count(past(candidates), span+1), dtype.Bool), "which integers are candidates")
			return ops.TakeRows(table, ops.Cast(call("minimum", past(values), number(span, dtype.Uint64)), dtype.Int64))
		}
	}
	table := in.newArray(must(sorting.Sort(candidates, 0, nil))).content()
	nearest := ops.TakeRows(table, call("minimum", must(sorting.Search(table, values, false)), graph.Int(table.Shape()[0]-1)))
	return call("logical_not", must(sorting.Differ(nearest, values)))
}

func intersect(in *interpreter, a []Value) Value {
	var values, indices [2]*array
	for i, v := range a[:2] {
		both := in.np("unique", v, true).(tuple)
		values[i], indices[i] = in.array(both[0]), in.array(both[1])
	}
	shared := in.np("isin", values[0], values[1])
	common := in.newArray(in.convert(in.index(values[0], shared), in.resultType([]Value{values[0], values[1]})))
	if !in.truth(a[3]) {
		return common
	}
	return tuple{common, in.index(indices[0], shared), in.index(indices[1], in.np("isin", values[1], values[0]))}
}
