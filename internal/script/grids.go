package script

import (
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Grids of coordinates, and the conversions between an index and a place in C order.

func gridFunctions() []entry {
	indexer := func(name string, body func(in *interpreter, index Value) Value) entry {
		return constant(name, &indexTrick{name, body})
	}
	return []entry{
		{"meshgrid", "*xi copy=True sparse=False indexing='xy'", 0, meshgrid},
		indexer("mgrid", func(in *interpreter, index Value) Value { return in.gridOfSlices(index, false) }),
		indexer("ogrid", func(in *interpreter, index Value) Value { return in.gridOfSlices(index, true) }),
		indexer("r_", func(in *interpreter, index Value) Value { return in.joinOfIndex(index, joinRule{0, 1, -1}) }),
		indexer("c_", func(in *interpreter, index Value) Value { return in.joinOfIndex(index, joinRule{-1, 2, 0}) }),
		indexer("s_", func(_ *interpreter, index Value) Value { return index }),
		indexer("index_exp", func(_ *interpreter, index Value) Value { return asTuple(index) }),
		{"indices", "dimensions dtype? sparse=False", 0, func(in *interpreter, a []Value) Value {
			shape, t := in.ints(a[0]), in.dtype(a[1], dtype.Int64)
			if len(shape) == 0 && !in.truth(a[2]) {
				return in.np("zeros", 0, t)
			}
			return in.grid(in.coordinates(shape, t), in.truth(a[2]))
		}},
		{"fromfunction", "function shape * dtype? **kwargs", 0, func(in *interpreter, a []Value) Value {
			grids := in.np("meshgrid", append(in.coordinates(in.ints(a[1]), in.dtype(a[2], dtype.Float64)), keyword{"indexing", "ij"})...)
			return in.callValue(a[0], slices.Concat(grids.(tuple), a[3].(tuple))...)
		}},
		{"ix_", "*args", 0, crossIndex},
		{"unravel_index", "indices shape order='C'", 0, unravelIndex},
		{"ravel_multi_index", "multi_index dims mode='raise' order='C'", 0, ravelMultiIndex},
	}
}

// indexTrick is np.mgrid and its kin, which are indexed where a function would be called.
type indexTrick struct {
	name string
	body func(in *interpreter, index Value) Value
}

func (x *indexTrick) typeName() string { return "numpy." + x.name }

func (x *indexTrick) item(in *interpreter, index Value) Value { return x.body(in, index) }

// laidAlong returns the elements of an array along one of some axes.
func (in *interpreter) laidAlong(v Value, axis, axes int) Value {
	return in.np("reshape", v, []int(graph.Resized(slices.Repeat(layout.Shape{1}, axes), axis, in.array(v).shape().Size())))
}

// coordinates returns the numbers from zero up for each axis of a shape.
func (in *interpreter) coordinates(shape layout.Shape, t dtype.DType) tuple {
	checkAs(valueError, shape.Check(dtype.Int64.Size))
	lines := make(tuple, len(shape))
	for axis, n := range shape {
		lines[axis] = in.np("arange", n, keyword{"dtype", t})
	}
	return lines
}

// grid lays some lines each along its own axis. Unless it is sparse, they are broadcast and stacked.
func (in *interpreter) grid(lines tuple, sparse bool) Value {
	grids := in.np("meshgrid", append(lines, keyword{"indexing", "ij"}, keyword{"sparse", sparse})...)
	if sparse {
		return grids
	}
	return in.np("stack", grids)
}

func meshgrid(in *interpreter, args []Value) Value {
	lines, indexing := args[0].(tuple), text(args[3])
	if indexing != "xy" && indexing != "ij" {
		raise(valueError, "Valid values for `indexing` are 'xy' and 'ij'.")
	}
	grids := make(tuple, len(lines))
	for i, line := range lines {
		axis := i
		if indexing == "xy" && len(lines) > 1 && i < 2 {
			axis = 1 - i
		}
		grids[i] = in.laidAlong(line, axis, len(lines))
	}
	if !in.truth(args[2]) {
		grids = in.np("broadcast_arrays", grids...).(tuple)
	}
	if !in.truth(args[1]) {
		return grids
	}
	return mapped(grids, func(g Value) Value { return in.newArray(in.content(g)) })
}

// gridSlice is a slice within np.mgrid or np.r_. An imaginary step is a number of points that take in both ends.
type gridSlice struct {
	start, stop, step Value
	points            int // or -1 for a real step
}

func (in *interpreter) gridSlice(v Value) gridSlice {
	s, ok := v.(slice)
	if !ok || isNone(s[1]) {
		fail("a grid takes slices that have an end, not %s", describe(v))
	}
	g := gridSlice{orElse(s[0], 0), s[1], orElse(s[2], 1), -1}
	if z, ok := in.plain(g.step).(complex128); ok {
		g.step = cmplx.Abs(z)
		g.points = in.int(in.python("int", g.step))
	}
	return g
}

// gridOfSlices is np.mgrid[index], or np.ogrid[index] if it is sparse.
func (in *interpreter) gridOfSlices(index Value, sparse bool) Value {
	var (
		axes    []gridSlice
		numbers []Value
	)
	for _, v := range asTuple(index) {
		g := in.gridSlice(v)
		axes, numbers = append(axes, g), append(numbers, g.start, g.stop, g.step)
	}
	if !isTuple(index) && axes[0].points < 0 {
		return in.np("arange", numbers...)
	}
	t, lines := in.resultType(append(numbers, 0)), tuple{}
	for _, g := range axes {
		gap, count := in.binary("-", g.stop, g.start), g.points
		if count < 0 {
			count = in.int(in.python("int", math.Ceil(in.float(in.binary("/", gap, g.step)))))
		} else if count != 1 {
			g.step = in.binary("/", gap, float64(count-1))
		}
		if sparse {
			count = max(count, 0)
		}
		line := in.binary("+", in.binary("*", in.coordinates(layout.Shape{count}, t)[0], g.step), g.start)
		lines = append(lines, line)
	}
	if !isTuple(index) {
		return lines[0]
	}
	return in.grid(lines, sparse)
}

// joinRule is what a string at the start of np.r_[...] says: the axis to join along, the least
// number of axes, and where the own axes of an array with too few go.
type joinRule struct{ axis, axes, place int }

func (r *joinRule) parse(directive string) {
	fields := []*int{&r.axis, &r.axes, &r.place}
	for i, word := range strings.Split(directive, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || i >= len(fields) || n > layout.MaxAxes {
			fail("the directive %.40q is not supported", directive)
		}
		*fields[i] = n
	}
}

// joinOfIndex is np.r_[index] and np.c_[index].
func (in *interpreter) joinOfIndex(index Value, rule joinRule) Value {
	items := asTuple(index)
	if len(items) > 0 {
		if directive, ok := items[0].(string); ok {
			rule.parse(directive)
			items = items[1:]
		}
	}
	items = mapped(items, func(v Value) Value {
		if _, isSlice := v.(slice); !isSlice {
			return in.arrayOrNumber(v)
		}
		g := in.gridSlice(v)
		if g.points >= 0 {
			return in.np("linspace", g.start, g.stop, g.points)
		}
		return in.np("arange", g.start, g.stop, g.step)
	})
	t := in.resultType(items)
	return in.np("concatenate", mapped(items, func(v Value) Value {
		a := in.newArray(in.convert(v, t))
		added := max(rule.axes-len(a.shape()), 0)
		before := rule.place
		if before < 0 {
			before += added + 1
		}
		before = min(max(before, 0), added)
		return in.reshaped(a, slices.Concat(unitAxes(before), a.shape(), unitAxes(added-before)))
	}), rule.axis)
}

func crossIndex(in *interpreter, args []Value) Value {
	lines := args[0].(tuple)
	result := make(tuple, len(lines))
	for axis, v := range lines {
		line := in.array(v)
		switch {
		case len(line.shape()) != 1:
			raise(valueError, "Cross index must be 1 dimensional")
		case line.dtype() == dtype.Bool:
			line = in.index(in.newArray(graph.Count(line.shape()...)), line)
		case line.shape().Size() == 0 && !isArray(in.loaded(v)):
			line = in.newArray(graph.Count(0))
		}
		result[axis] = in.laidAlong(line, axis, len(lines))
	}
	return result
}

// fastestFirst returns the axes of a shape, starting with the one that varies fastest in an order.
func fastestFirst(shape layout.Shape, order Value) []int {
	checkAs(valueError, shape.Check(1))
	axes := ops.AllAxes(shape)
	switch strings.ToUpper(text(order)) {
	case "C":
		slices.Reverse(axes)
	case "F":
	default:
		raise(valueError, "only 'C' or 'F' order is permitted")
	}
	return axes
}

// positions returns integers as int64 in the range of a length. The mode says what becomes of the others: "raise", "wrap" or "clip".
func (in *interpreter) positions(v Value, length int, mode string) Value {
	a := in.array(v)
	if !dtype.SameKind(a.dtype(), dtype.Int64) && a.shape().Size() > 0 {
		raise(typeError, "only int indices permitted")
	}
	a = in.result(ops.Cast(a.content(), dtype.Int64))
	switch {
	case mode != "raise" && mode != "wrap" && mode != "clip":
		raise(valueError, "the mode must be 'clip', 'raise' or 'wrap', not %.40q", mode)
	case mode == "wrap" && length > 0:
		return in.binary("%", a, length)
	case mode == "clip" && length > 0:
		return in.np("clip", a, 0, length-1)
	case in.anyOf(in.binary("|", in.binary("<", a, 0), in.binary(">=", a, length))):
		raise(valueError, "an index is out of bounds for a size of %d", length)
	}
	return a
}

func unravelIndex(in *interpreter, args []Value) Value {
	shape := layout.Shape(in.ints(args[1]))
	axes := fastestFirst(shape, args[2])
	rest, result := in.positions(args[0], shape.Size(), "raise"), make(tuple, len(shape))
	for _, axis := range axes {
		result[axis], rest = in.binary("%", rest, shape[axis]), in.binary("//", rest, shape[axis])
	}
	return result
}

func ravelMultiIndex(in *interpreter, args []Value) Value {
	indices, shape := in.items(args[0]), layout.Shape(in.ints(args[1]))
	modes := slices.Repeat(args[2:3], len(shape))
	if isList(args[2]) {
		modes = in.items(args[2])
	}
	if len(indices) != len(shape) || len(modes) != len(shape) {
		raise(valueError, "there must be an index and a mode for each of the %d axes", len(shape))
	}
	place, stride := Value(0), 1
	for _, axis := range fastestFirst(shape, args[3]) {
		place = in.binary("+", place, in.binary("*", in.positions(indices[axis], shape[axis], text(modes[axis])), stride))
		stride *= shape[axis]
	}
	return place
}
