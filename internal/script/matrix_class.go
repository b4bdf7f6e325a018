package script

import (
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/pretty"
)

// matrix is np.matrix: an array that always has two axes, and for which * is the product of matrices.
type matrix struct{ of *array }

func matrixClassFunctions() []entry {
	all := []entry{
		{"matrix", "data dtype? copy=True", 0, func(in *interpreter, a []Value) Value { return in.newMatrix(a[0], a[1], in.truth(a[2])) }},
		{"asmatrix", "data dtype?", 0, func(in *interpreter, a []Value) Value { return in.newMatrix(a[0], a[1], false) }},
		{"matlib.eye", "n M? k=0 dtype?", 0, func(in *interpreter, a []Value) Value { return in.asMatrix(in.np("eye", a...)) }},
		{"bmat", "obj", 0, func(in *interpreter, a []Value) Value {
			rows := mapped(in.items(a[0]), func(row Value) Value {
				if !isList(row) {
					fail("it takes a list of lists of matrices")
				}
				return in.keep(in.np("concatenate", mapped(in.items(row), withoutMatrix), -1))
			})
			return in.asMatrix(in.np("concatenate", rows))
		}},
	}
	for name := range strings.FieldsSeq("empty zeros ones identity random.rand random.randn") {
		all = append(all, entry{"matlib." + lastPart(name), "*args **kwargs", 0, func(in *interpreter, a []Value) Value {
			return in.asMatrix(in.callValue(tables().numpy[name], slices.Concat(a[0].(tuple), a[1].(tuple))...))
		}})
	}
	return all
}

// newMatrix also takes a text such as "1 2; 3 4".
func (in *interpreter) newMatrix(data, t Value, copying bool) Value {
	if s, isText := data.(string); isText {
		data = mapped(strings.Split(strings.NewReplacer("[", "", "]", "", ",", " ").Replace(s), ";"), func(row string) Value {
			return mapped(strings.Fields(row), func(word string) Value {
				n, ok := readNumber(word)
				if !ok {
					fail("%.40q is not a number", word)
				}
				return n
			})
		})
	}
	if copying {
		return in.asMatrix(in.np("array", data, t))
	}
	return in.asMatrix(in.asArray(data, t))
}

// asMatrix returns a view of an array with up to two axes.
func (in *interpreter) asMatrix(v Value) *matrix {
	a := in.npArray("atleast_2d", v)
	if len(a.shape()) > 2 {
		fail("a matrix has two axes, not the shape %v", a.shape())
	}
	return noted(in, &matrix{a})
}

// withoutMatrix returns the array of a matrix, and any other value as it is.
func withoutMatrix(v Value) Value {
	if m, ok := v.(*matrix); ok {
		return m.of
	}
	return v
}

func (*matrix) typeName() string { return "numpy.matrix" }

func (m *matrix) parts() []Value { return []Value{m.of} }

func (m *matrix) plain(*interpreter) Value { return m.of }

func (m *matrix) length(*interpreter) int { return m.of.shape()[0] }

func (m *matrix) truth(in *interpreter) bool { return in.truth(m.of) }

func (m *matrix) contains(in *interpreter, item Value) bool {
	return in.contains(m.of, withoutMatrix(item))
}

func (m *matrix) render(in *interpreter, l *line, depth int) {
	if depth == 0 {
		in.renderArray(l, m.of, false)
		return
	}
	in.renderWith(l, m.of, *in.printSettings(), func(o pretty.Options, t dtype.DType, shape layout.Shape, shown []byte) string {
		return o.ReprAs("matrix", t, shape, shown)
	})
}

// item gives a column where the second index is one integer, and else a row.
func (m *matrix) item(in *interpreter, index Value) Value {
	key := mapped(asTuple(index), withoutMatrix)
	picked := in.index(m.of, key)
	switch {
	case len(picked.shape()) == 0:
		return picked
	case len(picked.shape()) == 1 && len(key) > 1 && (isNumber(key[1]) || isScalar(key[1])):
		return in.asMatrix(in.np("expand_dims", picked, 1))
	}
	return in.asMatrix(picked)
}

func (m *matrix) setItem(in *interpreter, index, v Value) {
	key := mapped(asTuple(index), withoutMatrix)
	if len(key) == 2 && len(in.array(withoutMatrix(v)).shape()) > 0 { // NumPy assigns to the view that item gives
		if view, ok := m.item(in, key).(*matrix); ok && view.of.memory == m.of.memory {
			in.assignArray(view.of, withoutMatrix(v))
			return
		}
	}
	in.setArrayItem(m.of, key, withoutMatrix(v))
}

func (m *matrix) unary(in *interpreter, op string) Value { return in.asMatrix(in.unary(op, m.of)) }

func (m *matrix) binary(in *interpreter, op string, other Value, reflected bool) Value {
	left, right := Value(m.of), withoutMatrix(other)
	if _, isSeries := right.(*series); isSeries || isWrapper(right) {
		fail("a matrix cannot be combined with %s", describe(right))
	} else if reflected {
		left, right = right, left
	}
	switch {
	case op == "**" && reflected:
		raiseForOperands(op, other, m)
	case op == "**":
		return in.asMatrix(in.np("linalg.matrix_power", left, right))
	case op == "*" && !reflected && !isNumber(other) && !isScalar(other):
		return in.asMatrix(in.np("dot", left, in.asMatrix(right).of))
	case op == "*":
		return in.asMatrix(in.np("dot", left, right))
	}
	return in.asMatrix(in.binary(op, left, right))
}

func (m *matrix) inPlace(in *interpreter, op string, other Value) bool {
	if op == "*" || op == "**" {
		in.assignArray(m.of, withoutMatrix(m.binary(in, op, other, false)))
	} else {
		in.augmentArray(m.of, op, other)
	}
	return true
}

func (m *matrix) attribute(in *interpreter, name string) Value {
	switch name {
	case "A":
		return m.of
	case "A1":
		return in.np("ravel", m.of)
	case "H":
		return in.asMatrix(in.adjoint(m.of))
	case "I":
		if shape := m.of.shape(); shape[0] != shape[1] {
			return in.asMatrix(in.np("linalg.pinv", m.of))
		}
		return in.asMatrix(in.np("linalg.inv", m.of))
	case "getA", "getA1", "getH", "getI", "getT":
		f := entry{name, "self", 0, func(in *interpreter, _ []Value) Value { return in.attribute(m, name[len("get"):]) }}.function()
		return in.bound(f, m)
	case "real", "imag":
		return in.asMatrix(in.arrayAttribute(m.of, name))
	case "dtype":
		return m.of.dtype()
	}
	return in.sharedAttribute(m, m.of, name)
}

func (m *matrix) numpy(in *interpreter, c numpyCall) Value {
	const (
		matrices = "dot matmul transpose reshape copy astype round clip kron tile sort argsort cumsum zeros_like ones_like " +
			"linalg.inv linalg.pinv linalg.cholesky linalg.matrix_power .ravel .flatten .trace .diagonal"
		others = "shape size ndim array asarray matrix asmatrix bmat tolist item fill ravel diag trace outer nonzero count_nonzero allclose array_equal " +
			"save savetxt linalg.det linalg.slogdet linalg.norm linalg.matrix_rank linalg.cond linalg.eigvals linalg.eigvalsh"
		joins      = "concatenate vstack hstack column_stack"
		reductions = "sum prod mean var std min max any all argmin argmax"
	)
	unwrapped := func() Value {
		return c.on(in, func(w wrapper) Value {
			if _, isMatrix := w.(*matrix); !isMatrix {
				fail("a matrix cannot be combined with %s", describe(w))
			}
			return w.plain(in)
		})
	}
	_, isFirst := c.args[0].(*matrix)
	switch {
	case c.isAny(joins) && !isFirst:
		return in.asMatrix(unwrapped())
	case !slices.ContainsFunc(c.args, isWrapper) && !c.isAny(others): // a list of matrices makes a plain array
	case c.name == "copy" && c.receiver == nil, c.name == "sort" && c.receiver != nil,
		c.name == "round" && (in.intOr(c.args[1], 0) < 0 || in.intOr(c.args[1], 0) > 0 && m.of.dtype().Kind == dtype.KindFloat):
		return unwrapped()
	case c.isAny(matrices) && (isFirst || !c.isAny("clip tile")) || expr.Named(c.name) != nil:
		return in.asMatrix(unwrapped())
	case c.isAny(others), c.isAny(reductions) && isNone(c.args[1]):
		return unwrapped()
	case c.isAny(reductions):
		return in.asMatrix(in.np("expand_dims", unwrapped(), c.args[1]))
	case c.name == "linalg.solve":
		if _, isMatrix := c.args[1].(*matrix); !isMatrix {
			return unwrapped()
		}
		return in.asMatrix(unwrapped())
	case c.isAny("linalg.eig linalg.eigh linalg.svd linalg.qr"):
		if factors, ok := unwrapped().(*namedTuple); ok {
			return &namedTuple{factors.class, mapped(factors.items, func(v Value) Value {
				if len(in.array(v).shape()) == 1 {
					return v
				}
				return in.asMatrix(v)
			})}
		}
	}
	return nil
}
