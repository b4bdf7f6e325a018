package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/linalg"
	"gpuarr/internal/ops"
)

func productFunctions() []entry {
	return []entry{
		withOut(entry{"matmul", "x1 x2 out? * dtype?", 0, func(in *interpreter, a []Value) Value {
			return in.matmul(in.castTo(a[0], a[2]), in.castTo(a[1], a[2]))
		}}),
		withOut(entry{"dot", "a b out?", method, func(in *interpreter, a []Value) Value {
			x, y := in.numeric(a[0]), in.numeric(a[1])
			product := in.result(valid(linalg.Dot(x, y)))
			scales := len(x.Shape()) == 0 || len(y.Shape()) == 0
			if t := product.dtype().Component(); scales && t.Kind == dtype.KindFloat && t.Size >= 4 && len(product.shape()) <= 2 && product.form.Size > 1 {
				return in.binary("+", product, 0) // as BLAS adds it to zeros, which leaves no -0.0
			}
			return product
		}}),
		{"vdot", "a b", 0, func(in *interpreter, a []Value) Value {
			return in.matmul(in.conjugated(in.np("ravel", a[0])), in.np("ravel", a[1]))
		}},
		withOut(entry{"vecdot", "x1 x2 out? * axis=-1", 0, func(in *interpreter, a []Value) Value {
			row := in.np("expand_dims", in.np("moveaxis", in.conjugated(a[0]), a[2], -1), -2)
			return in.matrixVector(row, in.np("moveaxis", a[1], a[2], -1), -2, -1)
		}}),
		withOut(entry{"matvec", "x1 x2 out?", 0, func(in *interpreter, a []Value) Value {
			return in.matrixVector(in.matrices(a[0]), a[1], -1)
		}}),
		withOut(entry{"vecmat", "x1 x2 out?", 0, func(in *interpreter, a []Value) Value {
			return in.matrixVector(in.transposed(a[1]), in.conjugated(a[0]), -1)
		}}),
		{"inner", "a b", 0, func(in *interpreter, a []Value) Value {
			if len(in.array(a[0]).shape()) == 0 || len(in.array(a[1]).shape()) == 0 {
				return in.np("dot", a...)
			}
			return in.result(in.content(in.np("tensordot", a[0], a[1], tuple{-1, -1})))
		}},
		withOut(entry{"outer", "a b out?", 0, func(in *interpreter, a []Value) Value {
			return in.binary("*", in.np("reshape", a[0], []int{in.array(a[0]).shape().Size(), 1}), in.np("ravel", a[1]))
		}}),
		{"tensordot", "a b axes=2", 0, tensordot},
		withOut(entry{"einsum", "subscripts *operands out? dtype? optimize?", 0, einsum}),
		{"kron", "a b", 0, kron},
		{"cross", "a b axisa=-1 axisb=-1 axisc=-1 axis?", 0, cross},
		withOut(entry{"trace", "a offset=0 axis1=0 axis2=1 dtype? out?", method, func(in *interpreter, a []Value) Value {
			x := in.numeric(in.matrices(a[0]))
			axes := in.axes(tuple{a[2], a[3]}, x.Shape())
			return in.np("sum", in.newArray(linalg.Diagonal(x, in.int(a[1]), axes[0], axes[1])), -1, a[4])
		}}),
		{"cov", "m y? rowvar=True bias=False ddof? fweights? aweights? * dtype?", 0, cov},
		{"corrcoef", "x y? rowvar=True * dtype?", 0, corrcoef},

		{"linalg.norm", "x ord? axis? keepdims=False", 0, norm},
		{"linalg.vector_norm", "x * axis? keepdims=False ord=2", 0, func(in *interpreter, a []Value) Value {
			x := in.inexact(a[0])
			return in.vectorNorm(x, a[3], in.axes(a[1], x.shape()), in.truth(a[2]))
		}},
		{"linalg.matrix_norm", "x * keepdims=False ord='fro'", 0, func(in *interpreter, a []Value) Value {
			return in.np("linalg.norm", a[0], a[2], []int{-2, -1}, a[1])
		}},
		{"linalg.multi_dot", "arrays", 0, multiDot},
		{"linalg.matrix_power", "a n", 0, matrixPower},
		{"linalg.matmul", "x1 x2", 0, func(in *interpreter, a []Value) Value { return in.matmul(a[0], a[1]) }},
		{"linalg.outer", "x1 x2", 0, func(in *interpreter, a []Value) Value { return in.np("outer", a...) }},
		{"linalg.tensordot", "x1 x2 * axes=2", 0, tensordot},
		{"linalg.vecdot", "x1 x2 * axis=-1", 0, func(in *interpreter, a []Value) Value { return in.np("vecdot", a[0], a[1], keyword{"axis", a[2]}) }},
		{"linalg.cross", "x1 x2 * axis=-1", 0, func(in *interpreter, a []Value) Value { return in.np("cross", a[0], a[1], keyword{"axis", a[2]}) }},
		{"linalg.trace", "x * offset=0 dtype?", 0, func(in *interpreter, a []Value) Value { return in.np("trace", a[0], a[1], -2, -1, a[2]) }},
	}
}

// valid is must for an error that is a ValueError in NumPy.
func valid(a graph.Array, err error) graph.Array {
	checkAs(valueError, err)
	return a
}

func (in *interpreter) matmul(a, b Value) *array {
	return in.result(valid(linalg.MatMul(in.numeric(a), in.numeric(b))))
}

// matrixVector multiplies a stack of matrices by a stack of vectors, and drops some axes of the resulting columns.
func (in *interpreter) matrixVector(matrices, vectors Value, dropped ...int) Value {
	product := in.matmul(matrices, in.np("expand_dims", vectors, -1))
	return in.result(in.content(in.np("squeeze", product, dropped)))
}

// castTo applies a dtype= argument.
func (in *interpreter) castTo(v, to Value) Value {
	if isNone(to) {
		return v
	}
	return in.newArray(must(ops.AsType(in.numeric(v), in.dtype(to, dtype.DType{}))))
}

// inexact returns a numeric array, as float64 if it holds no floats.
func (in *interpreter) inexact(v Value) *array {
	a := in.array(v)
	if t := in.numeric(a).DType(); t.Kind != dtype.KindFloat && t.Kind != dtype.KindComplex {
		return in.newArray(ops.Cast(a.content(), dtype.Float64))
	}
	return a
}

func (in *interpreter) conjugated(v Value) Value {
	if in.array(v).dtype().Kind != dtype.KindComplex {
		return v
	}
	return in.np("conj", v)
}

// matrices returns an array that must have two axes or more.
func (in *interpreter) matrices(v Value) *array {
	a := in.array(v)
	if len(a.shape()) < 2 {
		raise(linAlgError, "it takes a matrix or a stack of them, not shape %v", a.shape())
	}
	return a
}

// squareMatrices is matrices for those that must be square.
func (in *interpreter) squareMatrices(v Value) *array {
	a := in.matrices(v)
	if shape := a.shape(); shape[len(shape)-1] != shape[len(shape)-2] {
		raiseAs(linAlgError, "Last 2 dimensions of the array must be square", fmt.Errorf("it takes a square matrix or a stack of them, not shape %v", shape))
	}
	return a
}

// transposed exchanges the rows and the columns of a stack of matrices.
func (in *interpreter) transposed(v Value) *array {
	return in.npArray("swapaxes", in.matrices(v), -1, -2)
}

func tensordot(in *interpreter, a []Value) Value {
	x, y := in.numeric(a[0]), in.numeric(a[1])
	var ofX, ofY []int
	if isList(a[2]) {
		pair := in.items(a[2])
		if len(pair) != 2 {
			raise(valueError, "axes must be a number, or the axes of a and those of b")
		}
		ofX, ofY = in.axes(pair[0], x.Shape()), in.axes(pair[1], y.Shape())
	} else {
		count := in.int(a[2])
		if count < 0 || count > min(len(x.Shape()), len(y.Shape())) {
			raise(valueError, "shapes %v and %v do not both have %d axes", x.Shape(), y.Shape(), count)
		}
		ofX, ofY = ops.AllAxes(x.Shape())[len(x.Shape())-count:], ops.AllAxes(y.Shape())[:count]
	}
	return in.newArray(valid(linalg.TensorDot(x, y, ofX, ofY)))
}

func einsum(in *interpreter, a []Value) Value {
	operands := a[1].(tuple)
	subscripts, isText := a[0].(string)
	if !isText {
		subscripts, operands = in.interleavedSubscripts(slices.Concat(tuple{a[0]}, operands))
	}
	arrays := make([]graph.Array, len(operands))
	for i, operand := range operands {
		arrays[i] = in.numeric(in.castTo(operand, a[2]))
	}
	return in.result(valid(linalg.Einsum(subscripts, arrays)))
}

// interleavedSubscripts reads einsum's other form: each operand followed by a list of numbers, and perhaps a list for the output.
func (in *interpreter) interleavedSubscripts(args tuple) (subscripts string, operands tuple) {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	word := func(numbers Value) (text string) {
		for _, item := range in.items(numbers) {
			if _, ok := item.(ellipsis); ok {
				text += "..."
				continue
			}
			n := in.int(item)
			if n < 0 || n >= len(letters) {
				raise(valueError, "subscript %d is not from 0 to %d", n, len(letters)-1)
			}
			text += letters[n : n+1]
		}
		return text
	}
	var words []string
	for ; len(args) >= 2; args = args[2:] {
		operands, words = append(operands, args[0]), append(words, word(args[1]))
	}
	subscripts = strings.Join(words, ",")
	if len(args) == 1 {
		subscripts += "->" + word(args[0])
	}
	return subscripts, operands
}

// kron is a broadcast product in which the axes of the two arrays alternate.
func kron(in *interpreter, a []Value) Value {
	x, y := in.array(a[0]), in.array(a[1])
	var ofX, ofY, shape []int
	for back := max(len(x.shape()), len(y.shape())); back > 0; back-- {
		length := func(shape layout.Shape) int {
			if back > len(shape) {
				return 1
			}
			return shape[len(shape)-back]
		}
		m, n := length(x.shape()), length(y.shape())
		ofX, ofY, shape = append(ofX, m, 1), append(ofY, 1, n), append(shape, m*n)
	}
	return in.np("reshape", in.binary("*", in.np("reshape", x, ofX), in.np("reshape", y, ofY)), shape)
}

func cross(in *interpreter, a []Value) Value {
	axes := a[2:5]
	if !isNone(a[5]) {
		axes = []Value{a[5], a[5], a[5]}
	}
	var parts [2][]Value
	for i := range parts {
		vectors := in.npArray("moveaxis", a[i], axes[i], 0)
		if n := vectors.shape()[0]; n != 2 && n != 3 {
			raise(valueError, "a cross product takes vectors of 2 or 3 elements, not of %d", n)
		}
		parts[i] = in.items(vectors)
	}
	// minor is x[i]*y[j] - x[j]*y[i], where a vector of two elements has zero for its third.
	minor := func(i, j int) Value {
		x, y := parts[0], parts[1]
		switch {
		case max(i, j) < min(len(x), len(y)):
			return in.binary("-", in.binary("*", x[i], y[j]), in.binary("*", x[j], y[i]))
		case i < len(x) && j < len(y):
			return in.binary("*", x[i], y[j])
		}
		return in.unary("-", in.binary("*", x[j], y[i]))
	}
	if len(parts[0]) == 2 && len(parts[1]) == 2 {
		return minor(0, 1)
	}
	return in.np("stack", tuple{minor(1, 2), minor(2, 0), minor(0, 1)}, axes[2])
}

// multiDot multiplies a chain of matrices, each time the two neighbours that share the longest axis.
func multiDot(in *interpreter, a []Value) Value {
	chain := slices.Clone(in.items(a[0]))
	if len(chain) < 2 {
		raise(valueError, "it takes at least two arrays")
	}
	for len(chain) > 2 {
		shared := func(i int) int { return append(slices.Clone(in.array(chain[i+1]).shape()), 0)[0] }
		i := slices.MaxFunc(ops.AllAxes(make(layout.Shape, len(chain)-1)), func(i, j int) int { return cmp.Compare(shared(i), shared(j)) })
		// A vector at either end is always the best place to start.
		if len(in.array(chain[0]).shape()) == 1 {
			i = 0
		} else if len(in.array(chain[len(chain)-1]).shape()) == 1 {
			i = len(chain) - 2
		}
		chain = slices.Replace(chain, i, i+2, in.np("dot", chain[i], chain[i+1]))
	}
	return in.np("dot", chain...)
}

func matrixPower(in *interpreter, a []Value) Value {
	square, n := in.squareMatrices(a[0]), in.int(a[1])
	if n == 0 {
		shape := square.shape()
		index := graph.Count(shape[len(shape)-1])
		identity := call("equal", index, must(ops.Reshape(index, layout.Shape{index.Shape()[0], 1})))
		return in.newArray(broadcast(ops.Cast(identity, in.numeric(square).DType().Native()), shape))
	}
	if n < 0 {
		square, n = in.npArray("linalg.inv", square), -n
	}
	var power *array
	for ; n > 0; n /= 2 {
		if n%2 == 1 && power == nil {
			power = square
		} else if n%2 == 1 {
			power = in.matmul(power, square)
		}
		if n > 1 {
			square = in.matmul(square, square)
		}
	}
	return power
}
