package script

import (
	"math"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/solve"
	"gpuarr/internal/units"
)

func solverFunctions() []entry {
	return []entry{
		constant("linalg.LinAlgError", linAlgError),
		{"linalg.solve", "a b", 0, solveSystem},
		{"linalg.inv", "a", 0, func(in *interpreter, a []Value) Value {
			if m := in.squareMatrices(a[0]); m.form.Type.IsComplex() {
				return in.solveComplex(m, in.npArray("eye", m.shape()[len(m.shape())-1], keyword{"dtype", m.dtype()}))
			}
			x, t := in.solvable(in.squareMatrices(a[0]))
			return in.solved(solve.Inverse(x), t, singular)[0]
		}},
		{"linalg.det", "a", 0, func(in *interpreter, a []Value) Value {
			x, t := in.solvable(in.squareMatrices(a[0]))
			return in.solved(solve.Determinant(x), t, "")[0]
		}},
		{"linalg.slogdet", "a", 0, func(in *interpreter, a []Value) Value {
			x, t := in.solvable(in.squareMatrices(a[0]))
			return newNamedTuple("SlogdetResult", "sign logabsdet", in.solved(solve.Determinant(x), t, "")[1:]...)
		}},
		{"linalg.cholesky", "a * upper=False", 0, func(in *interpreter, a []Value) Value {
			upper := in.truth(a[1])
			x, t := in.solvable(in.adjointIf(upper, in.squareMatrices(a[0])))
			return in.adjointIf(upper, in.solved(solve.Cholesky(x), t, "Matrix is not positive definite")[0])
		}},
		{"linalg.qr", "a mode='reduced'", 0, qr},
		{"linalg.eigh", "a UPLO='L'", 0, func(in *interpreter, a []Value) Value {
			return newNamedTuple("EighResult", "eigenvalues eigenvectors", in.eigh(a[0], a[1], true)...)
		}},
		{"linalg.eigvalsh", "a UPLO='L'", 0, func(in *interpreter, a []Value) Value { return in.eigh(a[0], a[1], false)[0] }},
		{"linalg.eig", "a", 0, func(in *interpreter, a []Value) Value {
			return newNamedTuple("EigResult", "eigenvalues eigenvectors", in.eig(a[0], true)...)
		}},
		{"linalg.eigvals", "a", 0, func(in *interpreter, a []Value) Value { return in.eig(a[0], false)[0] }},
		{"linalg.svd", "a full_matrices=True compute_uv=True hermitian=False", 0, func(in *interpreter, a []Value) Value {
			x := in.symmetricIf(in.truth(a[3]), a[0])
			if !in.truth(a[2]) {
				return in.singularValues(x)
			}
			u, s, vt := in.svd(x, in.truth(a[1]))
			return newNamedTuple("SVDResult", "U S Vh", u, s, vt)
		}},
		{"linalg.svdvals", "x", 0, func(in *interpreter, a []Value) Value { return in.singularValues(a[0]) }},
		{"linalg.pinv", "a rcond? hermitian=False * rtol~", 0, pinv},
		{"linalg.lstsq", "a b rcond?", 0, func(in *interpreter, a []Value) Value { return in.leastSquares(a[0], a[1], a[2]) }},
		{"linalg.matrix_rank", "A tol? hermitian=False * rtol?", 0, matrixRank},
		{"linalg.cond", "x p?", 0, cond},
	}
}

const singular = "Singular matrix"

// solvable returns a stack that a solver takes, and the dtype of its results.
func (in *interpreter) solvable(v Value) (graph.Array, dtype.DType) {
	a := in.numeric(in.matrices(v))
	return a, solvedType(a.DType())
}

func solvedType(t dtype.DType) dtype.DType {
	switch t = t.Native(); {
	case t == dtype.Float16:
		raise(typeError, "array type float16 is unsupported in linalg")
	case t == dtype.Float32 || t == dtype.Complex64 || t == dtype.Complex128:
		return t
	case t.Kind == dtype.KindComplex:
		raise(typeError, "array type %v is unsupported in linalg", t)
	}
	return dtype.Float64
}

// solved returns a routine's results in some dtype, or the real ones in that of its parts. Unless failure is empty, it works them out now, to raise that if the routine failed.
func (in *interpreter) solved(s solve.Solution, t dtype.DType, failure string) tuple {
	in.checkSolverMemory(s.Memory)
	var results tuple
	for _, a := range s.Results {
		to := t.Component()
		if a.DType().Kind == dtype.KindComplex {
			to = t
		}
		results = append(results, in.result(ops.Cast(a, to)))
	}
	in.hold(results) // so that they are kept
	if failure != "" && in.canFlush() && in.truth(in.newArray(s.Failed)) {
		raise(linAlgError, "%s", failure)
	}
	return results
}

func (in *interpreter) checkSolverMemory(bytes int) {
	// So little is covered by what the process may take beyond its budget.
	const slack = 8 * units.MiB
	if in.host == nil || bytes <= slack {
		return
	}
	if budget := in.host.Budget(); bytes > budget {
		failWithHint("give a larger --memory", "a dense solver holds each matrix whole, and this one needs %s, but the budget is %s", units.Format(bytes), units.Format(budget))
	}
}

// adjoint returns the conjugate transposes of a stack of matrices.
func (in *interpreter) adjoint(v Value) Value { return in.conjugated(in.transposed(v)) }

func (in *interpreter) adjointIf(condition bool, v Value) Value {
	if condition {
		return in.adjoint(v)
	}
	return v
}

// symmetricIf applies a hermitian= argument, with which NumPy reads only the lower triangle.
func (in *interpreter) symmetricIf(condition bool, v Value) Value {
	if !condition {
		return v
	}
	return in.binary("+", in.np("tril", in.squareMatrices(v)), in.adjoint(in.np("tril", v, -1)))
}

// solveComplex solves one small system as it is, and else the real system of twice the size that has the same solution.
func (in *interpreter) solveComplex(a, b *array) Value {
	t, _ := dtype.Promote(in.inexact(a).dtype(), in.inexact(b).dtype())
	if n := a.shape()[0]; len(a.shape()) == 2 && n <= solve.MaxComplex && len(b.shape()) <= 2 && numericArray(b) != nil && b.shape()[0] == n {
		sides := in.reshaped(b, layout.Shape{n, -1})
		return in.reshaped(in.array(in.solved(solve.Complex(in.numeric(a), in.numeric(sides)), t, singular)[0]), b.shape())
	}
	rows := -min(len(b.shape()), 2)
	parts := func(v Value) (re, im Value) {
		z := in.array(in.castTo(v, t))
		return in.complexPart(z, 0), in.complexPart(z, 1)
	}
	join := func(axis int, pieces ...Value) Value { return in.np("concatenate", tuple(pieces), axis) }
	re, im := parts(a)
	bRe, bIm := parts(b)
	matrix := join(-2, join(-1, re, in.np("negative", im)), join(-1, im, re))
	halves := in.items(in.np("split", in.np("linalg.solve", matrix, join(rows, bRe, bIm)), 2, rows))
	return in.binary("+", halves[0], in.binary("*", halves[1], 1i))
}

func solveSystem(in *interpreter, a []Value) Value {
	if m, b := in.squareMatrices(a[0]), in.array(a[1]); m.form.Type.IsComplex() || b.form.Type.IsComplex() {
		return in.solveComplex(m, b)
	}
	x, t := in.solvable(in.squareMatrices(a[0]))
	b, isVector := in.numeric(a[1]), len(in.array(a[1]).shape()) == 1
	if isVector {
		b = in.content(in.np("expand_dims", a[1], 1))
	}
	stack := func(a graph.Array) layout.Shape { return a.Shape()[:len(a.Shape())-2] }
	if len(b.Shape()) == 0 || b.Shape()[len(stack(b))] != x.Shape()[len(stack(x))] {
		raise(valueError, "a has shape %v, which does not fit the shape %v of b", x.Shape(), in.array(a[1]).shape())
	}
	joint, err := ops.JointShape(graph.Count(stack(x)...), graph.Count(stack(b)...))
	checkAs(valueError, err)
	t, _ = dtype.Promote(t, solvedType(b.DType()))
	stretched := func(a graph.Array) graph.Array { return broadcast(a, slices.Concat(joint, a.Shape()[len(stack(a)):])) }
	result := in.solved(solve.Solve(stretched(x), stretched(b)), t, singular)[0]
	if isVector {
		return in.np("squeeze", result, -1)
	}
	return result
}

func qr(in *interpreter, a []Value) Value {
	x, t := in.solvable(a[0])
	m, n := x.Shape()[len(x.Shape())-2], x.Shape()[len(x.Shape())-1]
	switch mode := in.str(a[1]); mode {
	case "r":
		return in.solved(solve.QR(x, min(m, n), false), t, "")[0]
	case "reduced":
		m = min(m, n)
	case "complete":
		check(layout.Shape{m, m}.Check(8))
	default:
		fail("mode must be 'reduced', 'complete' or 'r', not %q", mode)
	}
	results := in.solved(solve.QR(x, m, true), t, "")
	return newNamedTuple("QRResult", "Q R", results[1], results[0])
}

func (in *interpreter) eigh(v, triangle Value, vectors bool) tuple {
	side := strings.ToUpper(in.str(triangle))
	if side != "L" && side != "U" {
		raise(valueError, "UPLO argument must be 'L' or 'U'")
	}
	x, t := in.solvable(in.adjointIf(side == "U", in.squareMatrices(v)))
	return in.solved(solve.Eigh(x, vectors), t, "Eigenvalues did not converge; the matrix may hold infinities or NaN")
}

func (in *interpreter) eig(v Value, vectors bool) (results tuple) {
	x, t := in.solvable(in.squareMatrices(v))
	solved := in.solved(solve.Eig(x, vectors), t, "Eigenvalues did not converge; the matrix may hold infinities or NaN")
	if t.Kind == dtype.KindComplex {
		return solved
	}
	for parts := range slices.Chunk(solved, 2) {
		join := func(x []expr.Value) expr.Value { return expr.Value{Re: x[0].Re, Im: x[1].Re} }
		results = append(results, in.newArray(ops.Elementwise(join, in.content(parts[0]), in.content(parts[1]))))
	}
	return results
}

const svdFailure = "SVD did not converge; the matrix may hold infinities or NaN"

func (in *interpreter) svd(v Value, full bool) (u, s, vt Value) {
	x, t := in.solvable(v)
	if side := slices.Max(x.Shape()[len(x.Shape())-2:]); full {
		check(layout.Shape{side, side}.Check(8))
	}
	results := in.solved(solve.SVD(x, true, full), t, svdFailure)
	return results[1], results[0], results[2]
}

func (in *interpreter) singularValues(v Value) Value {
	shape := in.matrices(v).shape()
	x, t := in.solvable(in.adjointIf(shape[len(shape)-2] < shape[len(shape)-1], v))
	x, memory := solve.Shortened(x)
	in.checkSolverMemory(memory)
	return in.solved(solve.SVD(x, false, false), t, svdFailure)[0]
}

// significant tells which singular values are over some share of the largest.
func (in *interpreter) significant(values, share Value) Value {
	largest := in.np("linalg.vector_norm", values, keyword{"axis", -1}, keyword{"keepdims", true}, keyword{"ord", math.Inf(1)})
	return in.binary(">", values, in.binary("*", in.np("expand_dims", share, -1), largest))
}

// reciprocals inverts the significant singular values, and gives zero for the others.
func (in *interpreter) reciprocals(values, share Value) Value {
	return in.np("where", in.significant(values, share), in.binary("/", 1, values), 0)
}

// defaultCutoff is the rounding error of a matrix's singular values, relative to the largest.
func defaultCutoff(shape layout.Shape, t dtype.DType) float64 {
	return float64(slices.Max(shape[len(shape)-2:])) * map[dtype.DType]float64{dtype.Float32: 0x1p-23, dtype.Float64: 0x1p-52}[t.Component()]
}

func pinv(in *interpreter, a []Value) Value {
	x, cutoff := in.symmetricIf(in.truth(a[2]), a[0]), a[1]
	u, s, vt := in.svd(x, false)
	switch tolerance := a[3]; {
	case !isNone(cutoff) && !isAbsent(tolerance):
		raise(valueError, "rcond and rtol cannot both be given")
	case isNone(tolerance):
		cutoff = defaultCutoff(in.array(x).shape(), in.array(s).dtype())
	case !isAbsent(tolerance):
		cutoff = tolerance
	case isNone(cutoff):
		cutoff = 1e-15
	}
	return in.matmul(in.adjoint(vt), in.binary("*", in.np("expand_dims", in.reciprocals(s, cutoff), -1), in.adjoint(u)))
}

// leastSquares returns what lstsq does. It first shortens a and b together, so there may be any number of equations.
func (in *interpreter) leastSquares(matrix, sides, cutoff Value) tuple {
	x, b := in.numeric(matrix), in.numeric(sides)
	if len(x.Shape()) != 2 || len(b.Shape()) == 0 || len(b.Shape()) > 2 || b.Shape()[0] != x.Shape()[0] {
		raise(linAlgError, "it takes a matrix, and a vector or a matrix with as many rows, not shapes %v and %v", x.Shape(), b.Shape())
	}
	t, _ := dtype.Promote(solvedType(x.DType()), solvedType(b.DType()))
	m, n, isVector := x.Shape()[0], x.Shape()[1], len(b.Shape()) == 1
	if isVector {
		b = must(ops.Reshape(b, layout.Shape{m, 1}))
	}
	x, b = ops.Cast(x, expr.Promote(t, dtype.Float64)), ops.Cast(b, expr.Promote(t, dtype.Float64))
	if columns := b.Shape()[1]; columns <= 4*n {
		both, memory := solve.Shortened(graph.Splice(1, x, b))
		in.checkSolverMemory(memory)
		x, b = both.View(graph.Band(both.Shape(), 1, 0, n)), both.View(graph.Band(both.Shape(), 1, n, columns))
	}
	if isNone(cutoff) {
		cutoff = defaultCutoff(layout.Shape{m, n}, dtype.Float64)
	} else if in.float(cutoff) < 0 {
		cutoff = 0x1p-53
	}
	left, right := in.newArray(x), in.newArray(b)
	in.hold(tuple{left, right})
	u, s, vt := in.svd(left, false)
	rank := in.np("count_nonzero", in.significant(s, cutoff))
	solution := in.matmul(in.adjoint(vt), in.binary("*", in.np("expand_dims", in.reciprocals(s, cutoff), -1), in.matmul(in.adjoint(u), right)))
	residuals := in.np("zeros", 0)
	if m > n && in.int(rank) == n {
		residuals = in.np("sum", in.np("square", in.np("abs", in.binary("-", right, in.matmul(left, solution)))), 0)
	}
	if isVector {
		solution = in.npArray("squeeze", solution, -1)
	}
	return tuple{in.castTo(solution, t), in.castTo(residuals, t.Component()), in.result(ops.Cast(in.content(rank), dtype.Int32)), in.castTo(s, t.Component())}
}

func matrixRank(in *interpreter, a []Value) Value {
	x := in.array(a[0])
	if len(x.shape()) < 2 {
		return in.int(in.np("count_nonzero", in.np("any", x)))
	}
	values := in.array(in.singularValues(in.symmetricIf(in.truth(a[2]), x)))
	switch {
	case !isNone(a[1]) && !isNone(a[3]):
		raise(valueError, "tol and rtol cannot both be given")
	case !isNone(a[1]):
		return in.np("count_nonzero", in.binary(">", values, in.np("expand_dims", a[1], -1)), -1)
	case isNone(a[3]):
		a[3] = defaultCutoff(x.shape(), values.dtype())
	}
	return in.np("count_nonzero", in.significant(values, a[3]), -1)
}

func cond(in *interpreter, a []Value) Value {
	size := func(v, order Value) Value { return in.np("linalg.matrix_norm", v, keyword{"ord", order}) }
	if p, _ := toFloat(in.plain(a[1])); !isNone(a[1]) && math.Abs(p) != 2 {
		x, t := in.solvable(in.squareMatrices(a[0]))
		var inverse Value
		if t.Kind == dtype.KindComplex {
			inverse = in.np("linalg.inv", a[0])
		} else { // that of a singular matrix is left as zeros
			inverse = in.solved(solve.Inverse(x), t, "")[0]
		}
		product := in.binary("*", size(a[0], a[1]), size(inverse, a[1]))
		return in.result(in.content(in.np("where", in.binary("==", product, 0), math.Inf(1), product)))
	}
	values := in.singularValues(a[0])
	largest, least := in.np("max", values, -1), in.np("min", values, -1)
	if !isNone(a[1]) && in.float(a[1]) < 0 {
		largest, least = least, largest
	}
	return in.result(in.content(in.np("where", in.binary("==", least, 0), math.Inf(1), in.binary("/", largest, least))))
}
