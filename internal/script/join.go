package script

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// The functions that join, cut and repeat arrays, and the joins that np.array makes.

func joiningFunctions() []entry {
	// np.hstack and its kin first give each array enough axes.
	stacking := func(name string, axis int, shaped func(layout.Shape) layout.Shape) entry {
		return entry{name, "tup", 0, func(in *interpreter, a []Value) Value {
			arrays := in.asArrays(in.items(a[0]))
			axis := min(axis, len(shaped(arrays[0].shape()))-1)
			part := func(i int) graph.Array { return must(ops.Reshape(arrays[i].content(), shaped(arrays[i].shape()))) }
			return in.like(in.join(len(arrays), part, axis, commonType(arrays, nil)), a[0])
		}}
	}
	atLeast := func(count int) func(layout.Shape) layout.Shape {
		return func(s layout.Shape) layout.Shape {
			return slices.Concat(slices.Repeat(layout.Shape{1}, max(count-len(s), 0)), s)
		}
	}
	splitting := func(name string, axis, least int) entry {
		return entry{name, "ary indices_or_sections", 0, func(in *interpreter, a []Value) Value {
			x := in.array(a[0])
			if len(x.shape()) < least {
				fail("the array needs at least %d axes, and has shape %v", least, x.shape())
			}
			return in.split(x, a[1], min(axis, len(x.shape())-1), true)
		}}
	}
	triangle := func(name string) entry {
		return entry{name, "m k?", 0, func(in *interpreter, a []Value) Value {
			return in.like(must(ops.Triangle(in.numeric(a[0]), in.intOr(a[1], 0), name == "tril")), a[0])
		}}
	}
	return []entry{
		{"concatenate", "arrays axis=0 * dtype?", 0, concatenate},
		{"stack", "arrays axis=0 * dtype?", 0, stack},
		stacking("hstack", 1, atLeast(1)),
		stacking("vstack", 0, atLeast(2)),
		stacking("dstack", 2, func(s layout.Shape) layout.Shape {
			if len(s) < 3 {
				return append(atLeast(2)(s), 1)
			}
			return s
		}),
		{"split", "ary indices_or_sections axis=0", 0, func(in *interpreter, a []Value) Value { return in.split(in.array(a[0]), a[1], in.int(a[2]), true) }},
		{"array_split", "ary indices_or_sections axis=0", 0, func(in *interpreter, a []Value) Value { return in.split(in.array(a[0]), a[1], in.int(a[2]), false) }},
		splitting("hsplit", 1, 1),
		splitting("vsplit", 0, 2),
		splitting("dsplit", 2, 3),
		{"take", "a indices axis? * mode='raise'", method, take},
		{"repeat", "a repeats axis?", method, func(in *interpreter, a []Value) Value {
			x, axis := in.alongAxis(a[0], a[2])
			return in.newArray(must(ops.Repeat(x, in.indices(a[1]), axis)))
		}},
		{"tile", "A reps", 0, func(in *interpreter, a []Value) Value {
			return in.like(must(ops.Tile(in.content(a[0]), in.ints(a[1]))), a[0])
		}},
		{"roll", "a shift axis?", 0, roll},
		{"pad", "array pad_width mode? * constant_values?", 0, pad},
		triangle("triu"),
		triangle("tril"),
	}
}

func (in *interpreter) chosenType(v Value) *dtype.DType {
	if isNone(v) {
		return nil
	}
	return new(in.dtype(v, dtype.DType{}))
}

// alongAxis returns an array and one of its axes. None stands for the only axis of the array made flat.
func (in *interpreter) alongAxis(v, axis Value) (graph.Array, int) {
	a := in.content(v)
	if isNone(axis) {
		return ops.Ravel(a), 0
	}
	if len(a.Shape()) == 0 {
		a = ops.Ravel(a)
	}
	return a, in.axis(axis, a.Shape())
}

func take(in *interpreter, a []Value) Value {
	x, axis := in.alongAxis(a[0], a[2])
	switch mode, length := text(a[3]), x.Shape()[axis]; {
	case mode == "wrap" && length > 0:
		a[1] = in.binary("%", in.npArray("asarray", a[1], dtype.Int64), length)
	case mode == "clip":
		a[1] = in.np("clip", in.npArray("asarray", a[1], dtype.Int64), 0, length-1)
	case mode != "raise" && mode != "wrap":
		raise(valueError, "clipmode must be one of 'clip', 'raise', or 'wrap' (got '%s')", mode)
	}
	return in.result(must(ops.Take(x, in.indices(a[1]), axis)))
}

// split returns views. They are found by cutting an array that stands for the one axis.
func (in *interpreter) split(a *array, how Value, axis int, equal bool) Value {
	axis = in.axis(integer(axis), a.shape())
	line := graph.Dense(nil, dtype.Uint8, a.shape()[axis:axis+1])
	var pieces []graph.Array
	if isSequence(how) || isArray(in.loaded(how)) && len(in.array(how).shape()) > 0 {
		pieces = must(ops.SplitAt(line, in.ints(how), 0))
	} else if sections := in.int(how); sections < 1 {
		fail("there must be at least one section")
	} else if equal && line.Shape()[0]%sections != 0 {
		err := fmt.Errorf("axis %d of shape %v cannot be cut into %d equal parts", axis, a.shape(), sections)
		raiseAs(valueError, "array split does not result in an equal division", errs.WithHint(err, "np.array_split allows that"))
	} else {
		in.allocate(min(sections, ops.MaxPieces), arrayBytes+sourceBytes)
		pieces = must(ops.SplitSections(line, sections, 0))
	}
	result := &list{}
	in.hold(result)
	for _, piece := range pieces {
		l := piece.(*graph.Source).Layout
		result.items = append(result.items, in.viewed(a, graph.Band(a.shape(), axis, l.Offset, l.Shape[0])))
	}
	return result
}

func roll(in *interpreter, args []Value) Value {
	a, shifts, axes := in.content(args[0]), in.ints(args[1]), []int{0}
	shape := a.Shape()
	if isNone(args[2]) {
		a = ops.Ravel(a)
	} else {
		axes = in.ints(args[2])
	}
	for i := range must(ops.JointShape(graph.Count(len(shifts)), graph.Count(len(axes))))[0] {
		a = ops.Roll(a, shifts[i%len(shifts)], in.axis(integer(axes[i%len(axes)]), a.Shape()))
	}
	return in.like(must(ops.Reshape(a, shape)), args[0])
}

func pad(in *interpreter, args []Value) Value {
	a, mode := in.content(args[0]), "constant"
	if !isNone(args[2]) {
		mode = text(args[2])
	}
	if modes := slices.Concat(ops.PadModes, keys(padStatistics)); !slices.Contains(modes, mode) {
		fail("the mode %q is unknown, or not supported; there are %s", mode, strings.Join(modes, ", "))
	}
	if mode == "constant" && a.DType().IsString() {
		fail("padding strings with a constant is not supported")
	}
	pairs := layout.Shape{len(a.Shape()), 2}
	widths, values := in.ints(in.newArray(ops.Ravel(broadcast(in.content(args[1]), pairs)))), must(graph.Zeros(pairs, a.DType()))
	if !isNone(args[3]) && mode != "constant" {
		fail("constant_values goes with the mode \"constant\"")
	} else if !isNone(args[3]) {
		values = broadcast(in.content(args[3]), pairs)
	}
	for axis := range pairs[0] {
		if statistic := padStatistics[mode]; statistic != "" {
			a = in.padWithStatistic(a, axis, widths[2*axis], widths[2*axis+1], statistic)
			continue
		}
		side := func(which int) graph.Array {
			return in.assigned(in.result(values.View(layout.View{Start: []int{axis, which}})), a.DType())
		}
		a = must(ops.Pad(a, axis, [2]int(widths[2*axis:]), mode, [2]graph.Array{side(0), side(1)}))
	}
	return in.like(a, args[0])
}

// padStatistics are the functions that some modes of pad stand for.
var padStatistics = map[string]string{"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}

func (in *interpreter) padWithStatistic(content graph.Array, axis, before, after int, statistic string) graph.Array {
	a := in.newArray(content)
	border := in.npArray(statistic, a, axis, keyword{"keepdims", true})
	if isInteger(a.dtype()) {
		border = in.npArray("round", border)
	}
	border = in.asArray(border, a.dtype())
	return in.content(in.np("concatenate", tuple{in.np("repeat", border, before, axis), a, in.np("repeat", border, after, axis)}, axis))
}

func concatenate(in *interpreter, args []Value) Value {
	items, to := in.items(args[0]), in.chosenType(args[2])
	if isNone(args[1]) && slices.ContainsFunc(items, isWeak) {
		to = in.absorbNumbers(items, to)
	}
	arrays := in.asArrays(items)
	part := func(i int) graph.Array {
		if isNone(args[1]) {
			return ops.Ravel(arrays[i].content())
		}
		return arrays[i].content()
	}
	return in.like(in.join(len(arrays), part, in.intOr(args[1], 0), commonType(arrays, to)), args[0])
}

// absorbNumbers casts the Python numbers among some items to the dtype of their join, which like an operator's they take from the arrays. It returns that dtype.
func (in *interpreter) absorbNumbers(items []Value, chosen *dtype.DType) *dtype.DType {
	_, types := in.promotion(items)
	t := expr.Promote(types...)
	if chosen != nil {
		t = *chosen
	}
	for i, v := range items {
		n, whole := exactInteger(v)
		switch {
		case whole && isInteger(t) && (n.IsInt64() || n.IsUint64()):
			items[i] = in.newArray(must(ops.AsType(in.content(v), t))) // NumPy lets it wrap
		case whole && t.Kind != dtype.KindBool:
			items[i] = in.newArray(number(v, t))
		}
	}
	return &t
}

func stack(in *interpreter, args []Value) Value {
	arrays := in.asArrays(in.items(args[0]))
	shape := arrays[0].shape()
	for i, a := range arrays {
		if !slices.Equal(a.shape(), shape) {
			err := fmt.Errorf("array %d has shape %v but array 0 has %v; the shapes must match", i, a.shape(), shape)
			raiseAs(valueError, "all input arrays must have the same shape", err)
		}
	}
	axis := in.axis(args[1], append(slices.Clip(shape), len(arrays)))
	layer := slices.Insert(shape, axis, 1)
	part := func(i int) graph.Array { return must(ops.Reshape(arrays[i].content(), layer)) }
	return in.like(in.join(len(arrays), part, axis, commonType(arrays, in.chosenType(args[2]))), args[0])
}

// asArrays makes an array of each of some values, of which there must be one at least.
func (in *interpreter) asArrays(items []Value) []*array {
	if len(items) == 0 {
		fail("there are no arrays to join")
	}
	in.hold(tuple(items))
	arrays, held := make([]*array, len(items)), len(in.held)
	for i, item := range items {
		arrays[i] = in.array(item)
		items[i] = arrays[i]
		in.release(held)
	}
	return arrays
}

// commonType returns the dtype of a join: the chosen one, or with that nil the promoted one.
func commonType(arrays []*array, chosen *dtype.DType) dtype.DType {
	var samples []ops.Named
	firstText := slices.IndexFunc(arrays, func(a *array) bool { return a.dtype().IsString() })
	for i, a := range arrays {
		t := a.dtype()
		if firstText >= 0 && t.IsNumeric() { // numbers among strings are spelled
			t = dtype.DType{Kind: arrays[firstText].dtype().Kind}.CompletedFrom(t)
		}
		if !slices.ContainsFunc(samples, func(s ops.Named) bool { return s.DType() == t }) {
			samples = append(samples, ops.Named{Array: graph.Dense(nil, t, a.shape()), Name: fmt.Sprint("array ", i)})
		}
	}
	return must(ops.CommonType(samples, chosen))
}

const (
	// A batch of a join is closed when it has this many pieces.
	maxPieces = 2048
	// A batch is worked out at once if its pieces are no larger than this on average.
	smallPiece = 4 * bytesPerPiece
)

// join concatenates some parts, which it asks for one by one. Where they are many and small, it works them out batch by
// batch, as a plan for all of them would take more memory than their elements.
func (in *interpreter) join(count int, part func(i int) graph.Array, axis int, t dtype.DType) graph.Array {
	var (
		parts         []ops.Named
		first         int // of the batch, among those
		pieces, bytes int // of the batch
	)
	held := len(in.held)
	for i := range count {
		a := part(i)
		if t.IsString() && a.DType().IsNumeric() {
			a = must(ops.AsType(a, t))
		}
		in.hold(a)
		parts = append(parts, ops.Named{Array: a, Name: fmt.Sprint("array ", i)})
		pieces, bytes = pieces+piecesOf(a), bytes+graph.Bytes(a)
		if pieces < maxPieces {
			continue
		}
		if in.canFlush() && bytes <= pieces*smallPiece {
			batch := in.materialise(must(ops.Concatenate(parts[first:], axis, &t)))
			parts = append(slices.Delete(parts, first, len(parts)), ops.Named{Array: batch, Name: fmt.Sprint("the join up to array ", i)})
			in.release(held)
			in.hold(batch)
		}
		first, pieces, bytes, held = len(parts), 0, 0, len(in.held)
	}
	return must(ops.Concatenate(parts, axis, &t))
}

// piecesOf counts the nodes of an array, and its constants by the memory that they take.
func piecesOf(a graph.Array) (pieces int) {
	for node := range graph.Nodes(a) {
		data, _ := constantOf(node)
		pieces += 1 + min(len(data), graph.Bytes(node))/bytesPerPiece
	}
	return pieces
}
