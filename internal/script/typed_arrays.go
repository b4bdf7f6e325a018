package script

import (
	"math"
	"slices"

	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/syntax"
)

// Typed code for work on small arrays, and for the functions of scalars that only a kernel computes.

// arrayExpression is elementwise functions of some inputs.
type arrayExpression struct {
	root   eager.Array // over the inputs' stand-ins
	inputs []*eager.Input
	// loads give the inputs their values. Those that use the engine are through with it before the expression is evaluated.
	loads []func(*interpreter)
	// sources are the views among those.
	sources []*subview
}

func leafExpression(x *eager.Input, load func(*interpreter)) *arrayExpression {
	return &arrayExpression{root: x.StandIn, inputs: []*eager.Input{x}, loads: []func(*interpreter){load}}
}

// expressionOf returns an array as it is, and a number as an element of a type.
func (s *specialiser) expressionOf(t *term, as *eager.Type) *arrayExpression {
	if t.expression != nil {
		return t.expression
	}
	if v := t.view; v != nil {
		x := s.input(v.t, v.rank())
		e := leafExpression(x, func(in *interpreter) { v.place(in, x) })
		e.sources = []*subview{v}
		return e
	}
	x, bits := s.input(as, 0), s.bits(t, as)
	return leafExpression(x, func(in *interpreter) { x.Offset = int(bits(in)) })
}

// apply is applyKernel.
func (s *specialiser) apply(k *eager.Kernel, types []*eager.Type, operands ...*term) *term {
	s.need(k.Output.IsWord())
	all, roots := &arrayExpression{}, make([]eager.Array, len(operands))
	for i, t := range operands {
		e := s.expressionOf(t, types[i])
		roots[i] = e.root
		all.inputs, all.loads, all.sources = append(all.inputs, e.inputs...), append(all.loads, e.loads...), append(all.sources, e.sources...)
	}
	all.root = eager.Compose(k, roots...)
	result := &term{t: k.Output, expression: all}
	if slices.ContainsFunc(operands, (*term).isArray) {
		return result
	}
	return s.reduced(result, k.Output, k.Output, func(_ *interpreter, element []byte) uint64 { return eager.Load(element, 0, len(element)) })
}

// ufunc applies an elementwise function.
func (s *specialiser) ufunc(f *expr.Function, operands ...*term) *term {
	s.need(f.Name != "power")
	r := s.in.ruleOf(f, mapped(operands, (*term).sample))
	s.need(r != nil)
	if x := operands[0]; x.real != nil && r.works == eager.Float64 && (f.Name == "sqrt" || f.Name == "abs") {
		number, own := x.real, map[string]func(float64) float64{"sqrt": math.Sqrt, "abs": math.Abs}[f.Name]
		return &term{t: r.works, real: func(in *interpreter) float64 { return own(number(in)) }}
	}
	return s.apply(r.kernel, r.types[:], operands...)
}

// formula is an arrayExpression that has been compiled.
type formula struct {
	*eager.Formula
	loads []func(*interpreter)
	views []*eager.Input
	// shape is the one that the views broadcast to. Only its Shape and Size are set.
	shape eager.Form
}

// formula compiles a term that is cast to a type.
func (s *specialiser) formula(t *term, as *eager.Type) *formula {
	s.need(as.IsWord())
	e := s.expressionOf(t, as)
	f := &formula{Formula: s.in.engine.NewFormula(e.root.As(as), e.inputs), loads: e.loads}
	for _, x := range e.inputs {
		if len(x.Shape) > 0 {
			f.views = append(f.views, x)
		}
		if len(x.Shape) > len(f.shape.Shape) {
			f.shape.Shape = make(layout.Shape, len(x.Shape))
		}
	}
	return f
}

// load gives the inputs their values, and reports false after a miss.
func (f *formula) load(in *interpreter) bool {
	for _, load := range f.loads {
		load(in)
	}
	return !in.missed
}

// evaluate returns the elements, which last until the engine is next used, or nil after a miss.
func (f *formula) evaluate(in *interpreter) []byte {
	if !f.load(in) {
		return nil
	}
	shape, size := f.shape.Shape, 1
	for axis := range shape {
		shape[axis] = 1
		for _, x := range f.views {
			if own := axis - len(shape) + len(x.Shape); own >= 0 && x.Shape[own] != 1 {
				shape[axis] = x.Shape[own]
			}
		}
		size = min(size*min(shape[axis], math.MaxInt32), math.MaxInt32)
	}
	f.shape.Size = size
	return f.evaluateFor(in, &f.shape)
}

// evaluateFor is evaluate, once the inputs are loaded, for a shape that they must broadcast to.
func (f *formula) evaluateFor(in *interpreter, shape *eager.Form) []byte {
	in.missUnless(f.Suits(shape))
	for _, x := range f.views {
		in.missUnless(broadcastsTo(&x.Array, shape.Shape))
	}
	if in.missed {
		return nil
	}
	elements := in.engine.Evaluate(f.Formula, shape)
	for _, x := range f.views {
		x.Buffer = nil // which may be large, and die
	}
	return elements
}

// reduced returns the scalar of a type that a function makes of the elements of a term, which are cast to another.
func (s *specialiser) reduced(t *term, as, result *eager.Type, reduce func(*interpreter, []byte) uint64) *term {
	f := s.formula(t, as)
	return s.fromBits(result, func(in *interpreter) uint64 {
		if elements := f.evaluate(in); elements != nil {
			return reduce(in, elements)
		}
		return 0
	})
}

// folded is reduceAtOnce, along all axes.
func (s *specialiser) folded(t *term, op expr.Op, as *eager.Type) *term {
	s.need(t.isArray() && as.Part != expr.F16)
	r := s.in.engine.Reducer(op, as)
	return s.reduced(t, as, as, func(in *interpreter, elements []byte) uint64 { return in.engine.Fold(r, elements) })
}

// sum is sumAtOnce along all axes, or with mean set meanAtOnce.
func (s *specialiser) sum(t *term, mean bool) *term {
	result := t.t
	if wideType(result) != eager.Float64 {
		if !mean {
			return s.folded(t, expr.Add, wideType(result))
		}
		result = eager.Float64
	}
	r := s.in.engine.Reducer(expr.Add, eager.Float64)
	total := s.reduced(t, eager.Float64, eager.Float64, func(in *interpreter, elements []byte) uint64 {
		x := math.Float64frombits(in.engine.Fold(r, elements)) + 0
		if mean {
			x /= float64(len(elements) / 8)
		}
		return math.Float64bits(x)
	})
	return &term{t: result, real: s.realAs(total, result)}
}

// locate is locateAtOnce along all axes.
func (s *specialiser) locate(t *term, greatest bool) *term {
	s.need(eager.Locates(t.t))
	place := make([]int, 1)
	return s.reduced(t, t.t, eager.Int64, func(in *interpreter, elements []byte) uint64 {
		in.engine.LocateExtreme(place, elements, t.t, len(elements)/t.t.Size, 1, greatest)
		return uint64(place[0])
	})
}

// dot is dotAtOnce for two vectors.
func (s *specialiser) dot(x, y *term) *term {
	s.need(x.isArray() && y.isArray())
	a, b := s.expressionOf(x, nil), s.expressionOf(y, nil)
	isWider := func(x *eager.Input) bool { return len(x.Shape) > 1 }
	s.need(!slices.ContainsFunc(a.inputs, isWider) && !slices.ContainsFunc(b.inputs, isWider))
	if a.root.Expr == nil && b.root.Expr == nil && x.t == eager.Float64 && y.t == eager.Float64 {
		left, right, loads := a.inputs[0], b.inputs[0], &formula{loads: slices.Concat(a.loads, b.loads)}
		var ahead eager.Lookahead
		return &term{t: x.t, real: func(in *interpreter) (product float64) {
			in.missUnless(loads.load(in) && left.Size == right.Size && left.Size <= eager.MaxFormula)
			if !in.missed {
				product = in.engine.Dot(&left.Array, &right.Array, &ahead)
			}
			left.Buffer, right.Buffer = nil, nil
			return product
		}}
	}
	products := s.binary("*", &term{t: x.t, expression: a}, &term{t: y.t, expression: b})
	s.need(wideType(products.t) == eager.Float64)
	e := products.expression
	e.loads = append(e.loads, func(in *interpreter) { in.missUnless(vectorLength(a) == vectorLength(b)) })
	return s.sum(products, false)
}

// vectorLength returns that of an expression of one axis, once its inputs are loaded.
func vectorLength(e *arrayExpression) (length int) {
	for _, x := range e.inputs {
		length = max(length, x.Size)
	}
	return length
}

// newArray returns code that computes an expression into a new memory.
func (s *specialiser) newArray(t *term, n *syntax.Node) code {
	f, form := s.formula(t, t.t), &t.t.Lone
	var sources []*subview // whose order in memory NumPy's result follows
	if len(f.shape.Shape) > 1 {
		sources = t.expression.sources
	}
	return func(in *interpreter) Value {
		elements := f.evaluate(in)
		for _, v := range sources {
			a := v.array(in)
			in.missUnless(a != nil && !isUnordered(a))
		}
		for _, x := range f.views {
			in.missUnless(sources == nil || descends(x.Form))
		}
		in.at = n.Position
		if in.missed || !in.roomFor(len(elements)) {
			return in.present(nil)
		}
		if !slices.Equal(form.Shape, f.shape.Shape) {
			form = eager.DenseForm(t.t, slices.Clone(f.shape.Shape))
		}
		return in.arrayOf(form, elements)
	}
}
