package script

import (
	"math"
	"slices"
	"sort"

	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// Short cuts for arrays of so few elements that a plain loop is through before a graph is built.

const maxFew = 1024

// fewArray returns a value that is a resident array of up to some elements, or can be made one, and else nil.
func (in *interpreter) fewArray(v Value, most int) *array {
	a := numericArray(v)
	if a == nil || a.form.Size > min(most, in.small) {
		return nil
	}
	if _, ok := in.stored(a); !ok {
		return nil
	}
	return a
}

// fewElements returns a copy of those of such an array in C order, if it has a type, and else nil.
func fewElements[T int | float64](in *interpreter, v Value, t *eager.Type) []T {
	if a := numericArray(v); a == nil || a.form.Type != t || in.fewArray(a, maxFew) == nil {
		return nil
	}
	data, _ := in.denseBytes(v.(*array), t, nil)
	return slices.Clone(expr.Elements[T](data))
}

// fewResult returns a new array with some elements, or nil if there is no room.
func fewResult[T int | float64](in *interpreter, t *eager.Type, elements []T, shape ...int) *array {
	result, ok := in.newBuffer(t, shape)
	if !ok {
		return nil
	}
	copy(result.Buffer.Data, eager.BytesOf(elements))
	return in.inBuffer(result)
}

// sortAtOnce is sort along the last axis, or else argsort. The axis is -1 or 0.
func (in *interpreter) sortAtOnce(v, axis Value, indices bool) *array {
	a := numericArray(v)
	if a == nil || !a.form.Type.IsWord() || a.form.Size > eager.MaxFormula || len(a.shape()) > 1 && (axis == 0 || isUnordered(a)) {
		return nil
	}
	t := a.form.Type
	data, ok := in.denseBytes(a, t, nil)
	if !ok {
		return nil
	}
	if indices {
		t = eager.Int64
	}
	sorted, ok := in.newBuffer(t, a.shape())
	if !ok {
		return nil
	}
	in.consume(a)
	in.engine.Sort(sorted.Buffer.Data, data, a.form.Type, a.shape()[len(a.shape())-1], indices)
	return in.inBuffer(sorted)
}

// medianAtOnce is that of all the elements.
func (in *interpreter) medianAtOnce(args shortArgs) *array {
	a := numericArray(args[0])
	if a == nil || a.form.Size > maxFew || a.form.Type != eager.Float64 && !isInteger(a.dtype()) {
		return nil
	}
	if a.form.Type != eager.Float64 && in.fewArray(a, maxFew) != nil {
		a = in.copyAtOnce(a, eager.Float64)
	}
	if a == nil {
		return nil
	}
	given := fewElements[float64](in, a, eager.Float64)
	if given == nil || slices.ContainsFunc(given, func(x float64) bool { return math.IsNaN(x) || x == 0 && math.Signbit(x) }) {
		return nil
	}
	numbers := make([]float64, len(given))
	in.engine.Sort(eager.BytesOf(numbers), eager.BytesOf(given), eager.Float64, len(given), false)
	median := numbers[len(numbers)/2]
	if len(numbers)%2 == 0 {
		median = (numbers[len(numbers)/2-1] + median) / 2
	}
	return in.scalar(eager.Float64, math.Float64bits(median))
}

// varianceAtOnce is that of all of some float64s, or else its root.
func (in *interpreter) varianceAtOnce(args shortArgs, root bool) *array {
	a := numericArray(args[0])
	ddof, isWhole := orElse(args[1], 0).(int)
	if a == nil || a.form.Type != eager.Float64 || !isWhole || ddof < 0 || ddof >= a.form.Size || in.fewArray(a, eager.MaxFormula) == nil {
		return nil
	}
	deviations := in.binary("-", a, in.np("mean", a))
	in.settleValue(deviations)
	variance := in.binary("/", in.np("sum", in.binary("*", deviations, deviations)), a.form.Size-ddof)
	if root {
		return in.npArray("sqrt", variance)
	}
	return in.array(variance)
}

// cumsumAtOnce is that of all the elements.
func (in *interpreter) cumsumAtOnce(args shortArgs) *array {
	if numbers := fewElements[float64](in, args[0], eager.Float64); numbers != nil {
		return fewResult(in, eager.Float64, runningSums(numbers), len(numbers))
	}
	if numbers := fewElements[int](in, args[0], eager.Int64); numbers != nil {
		return fewResult(in, eager.Int64, runningSums(numbers), len(numbers))
	}
	return nil
}

// productOfFew is prod of all the elements.
func (in *interpreter) productOfFew(args shortArgs) *array {
	if numbers := fewElements[float64](in, args[0], eager.Float64); numbers != nil {
		return in.scalar(eager.Float64, math.Float64bits(productTree(numbers)))
	}
	if numbers := fewElements[int](in, args[0], eager.Int64); numbers != nil {
		return in.scalar(eager.Int64, uint64(productTree(numbers)))
	}
	return nil
}

// productTree multiplies neighbours, then neighbouring pairs and so on, as a reduction does.
func productTree[T int | float64](numbers []T) T {
	for step := 1; step < len(numbers); step *= 2 {
		for i := 0; i+step < len(numbers); i += 2 * step {
			numbers[i] *= numbers[i+step]
		}
	}
	return numbers[0]
}

func runningSums[T int | float64](numbers []T) []T {
	for i := 1; i < len(numbers); i++ {
		numbers[i] += numbers[i-1]
	}
	return numbers
}

// asMask returns an array that is small as booleans, or nil.
func (in *interpreter) asMask(v Value) *array {
	a := in.fewArray(v, eager.MaxFormula)
	if a == nil || a.form.Type == eager.Bool {
		return a
	}
	return in.copyAtOnce(a, eager.Bool)
}

func (in *interpreter) countAtOnce(args shortArgs) *array {
	mask := in.asMask(args[0])
	if mask == nil {
		return nil
	}
	return in.sumAtOnce(shortArgs{mask, args[1], args[2]})
}

func (in *interpreter) flatnonzeroAtOnce(args shortArgs) *array {
	mask := in.asMask(args[0])
	if mask == nil {
		return nil
	}
	positions, ok := in.truePositions(mask, false)
	if !ok {
		return nil
	}
	return fewResult(in, eager.Int64, positions, len(positions))
}

// takeItemsAtOnce is take along the first axis.
func (in *interpreter) takeItemsAtOnce(args shortArgs) *array {
	a, indices := numericArray(args[0]), numericArray(args[1])
	if a == nil || indices == nil || !isInteger(indices.dtype()) || indices.form.Size > maxFew || args[2] != 0 && (!isNone(args[2]) || len(a.shape()) > 1) {
		return nil
	}
	result := in.takeAtOnce(a, indices)
	if result != nil {
		result.memory.unordered = false
	}
	return result
}

// realVector returns the length of a resident vector of float64s and a function that reads it, or else zero.
func (in *interpreter) realVector(v Value) (length int, at func(int) float64) {
	a := numericArray(v)
	if a == nil || a.form.Type != eager.Float64 || len(a.shape()) != 1 || in.fewArray(a, in.small) == nil {
		return 0, nil
	}
	data, stride := a.memory.buffer.Data, a.form.Strides[0]
	return a.form.Size, func(i int) float64 { return math.Float64frombits(eager.Load(data, a.offset+i*stride, 8)) }
}

// finiteNumber returns a value that is one, as a float64.
func finiteNumber(v Value) (float64, bool) {
	bits, ok := wordOf(v, eager.Float64)
	return math.Float64frombits(bits), ok && isFiniteFloat(math.Float64frombits(bits))
}

// clipAtOnce is for float64s, between two numbers.
func (in *interpreter) clipAtOnce(args shortArgs) *array {
	low, hasLow := finiteNumber(args[1])
	high, hasHigh := finiteNumber(args[2])
	x := args[0]
	if number, isFloat := x.(float64); isFloat {
		x = in.scalar(eager.Float64, math.Float64bits(number))
	}
	if a, ok := x.(*array); !ok || !hasLow || !hasHigh || a.form.Type != eager.Float64 || a.form.Size > maxFew {
		return nil
	}
	return in.npArray("minimum", in.np("maximum", x, low), high)
}

// searchAtOnce is searchsorted for one number.
func (in *interpreter) searchAtOnce(args shortArgs) *array {
	x, ok := finiteNumber(args[1])
	if !ok || args[2] != "left" && args[2] != "right" {
		return nil
	}
	length, at := in.realVector(args[0])
	if length == 0 {
		return nil
	}
	right := args[2] == "right"
	return in.scalar(eager.Int64, uint64(sort.Search(length, func(i int) bool { return !(at(i) < x || right && at(i) == x) })))
}

// interpAtOnce is interp for one number.
func (in *interpreter) interpAtOnce(args shortArgs) *array {
	x, ok := finiteNumber(args[0])
	if !ok {
		return nil
	}
	length, xp := in.realVector(args[1])
	values, fp := in.realVector(args[2])
	if length == 0 || values != length {
		return nil
	}
	passed := sort.Search(length, func(i int) bool { return !(xp(i) <= x) })
	before := max(passed-1, 0)
	y := fp(before)
	if passed > 0 && passed < length && x != xp(before) {
		slope := (fp(passed) - y) / (xp(passed) - xp(before))
		y += float64(slope * (x - xp(before)))
	}
	if !isFiniteFloat(y) {
		return nil
	}
	return in.scalar(eager.Float64, math.Float64bits(y))
}

// squareAtOnce returns the matrix with some numbers on its diagonal.
func (in *interpreter) squareAtOnce(diagonal []float64) *array {
	n := len(diagonal)
	if n == 0 || n*n > maxFew {
		return nil
	}
	elements := make([]float64, n*n)
	for i, x := range diagonal {
		elements[i*n+i] = x
	}
	return fewResult(in, eager.Float64, elements, n, n)
}

func (in *interpreter) eyeAtOnce(args shortArgs) *array {
	n, ok := plainIndex(args[0])
	if !ok || n < 0 || n > maxFew {
		return nil
	}
	return in.squareAtOnce(slices.Repeat([]float64{1}, n))
}

func (in *interpreter) diagAtOnce(args shortArgs) *array {
	if a := numericArray(args[0]); a == nil || len(a.shape()) != 1 {
		return nil
	}
	return in.squareAtOnce(fewElements[float64](in, args[0], eager.Float64))
}

// arangeAtOnce is for Python's integers, and a step of one.
func (in *interpreter) arangeAtOnce(args shortArgs) *array {
	if isNone(args[1]) {
		args[0], args[1] = 0, args[0]
	}
	start, hasStart := args[0].(int)
	stop, hasStop := args[1].(int)
	if !hasStart || !hasStop || stop <= start || uint(stop-start) > maxFew {
		return nil
	}
	numbers := layout.Consecutive(make([]int, stop-start), start)
	return fewResult(in, eager.Int64, numbers, len(numbers))
}
