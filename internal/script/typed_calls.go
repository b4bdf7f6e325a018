package script

import (
	"math"

	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/libm"
	"gpuarr/internal/syntax"
)

// Typed code for the functions that have no effects.

func (s *specialiser) call(n *syntax.Node) *term {
	var (
		callee *term
		args   []*term
	)
	if name := n.Args[0]; name.Kind != syntax.Attribute {
		callee = s.loose(name)
	} else if owner := s.loose(name.Args[0]); owner.isArray() {
		args = append(args, owner)
	} else {
		callee = s.attribute(owner, name.Text)
	}
	for _, arg := range n.Args[1:] {
		args = append(args, s.loose(arg))
	}
	s.need(len(args) > 0)
	if callee == nil {
		s.need(tables().methods[n.Args[0].Text] != nil)
		return s.arrayCall(n.Args[0].Text, args)
	}
	f, _ := callee.now.(*function)
	s.need(f != nil)
	var result *term
	switch {
	case f.closure != nil:
		result = s.inline(f.closure, args)
	case f == tables().builtins[f.name]:
		result = s.builtinCall(f.name, args)
	case f == tables().numpy[f.name]:
		result = s.numpyCall(f, args)
	case f == libraryOf("math").functions[f.name]:
		result = s.mathCall(f.name, args)
	default:
		panic(untyped{})
	}
	object := callee.object
	return s.guarded(result, func(in *interpreter) { in.missUnless(unboxed[*function](in, object(in)) == f) })
}

// guarded returns a number or an array for which a check runs first.
func (s *specialiser) guarded(x *term, check func(*interpreter)) *term {
	if x.isArray() {
		e := *s.expressionOf(x, nil)
		e.loads = append([]func(*interpreter){check}, e.loads...)
		return &term{t: x.t, expression: &e}
	}
	return &term{
		t: x.t, weak: x.weak, mixed: x.mixed,
		whole: after(check, x.whole), real: after(check, x.real), pair: after(check, x.pair), object: after(check, x.object),
	}
}

func after[T any](check func(*interpreter), f func(*interpreter) T) func(*interpreter) T {
	if f == nil {
		return nil
	}
	return func(in *interpreter) T {
		check(in)
		return f(in)
	}
}

func (s *specialiser) builtinCall(name string, args []*term) *term {
	x := args[0]
	switch {
	case (name == "min" || name == "max") && len(args) > 1:
		for _, other := range args[1:] {
			x = s.better(map[string]operator{"min": opLess, "max": opGreater}[name], x, other)
		}
		return x
	case name == "complex" && len(args) == 2:
		re, im := s.realAs(x, eager.Float64), s.realAs(args[1], eager.Float64)
		return weakPair(func(in *interpreter) complex128 { return complex(re(in), im(in)) })
	case len(args) > 1:
	case name == "len":
		return s.length(x)
	case name == "abs":
		return s.abs(x)
	case name == "float" && x.weak && x.real != nil:
		return x
	case name == "float":
		return weakReal(s.realAs(x, eager.Float64))
	case name == "int":
		return s.rounded(x, math.Trunc)
	case name == "round" && x.t != eager.Bool:
		return s.rounded(x, math.RoundToEven)
	}
	panic(untyped{})
}

func (s *specialiser) length(x *term) *term {
	if x.view != nil {
		return s.axisLength(x, s.constant(0).whole)
	}
	s.need(isList(x.now))
	object := x.object
	return weakWhole(func(in *interpreter) int {
		items, ok := sequence(object(in))
		in.missUnless(ok)
		return len(items)
	})
}

func (s *specialiser) abs(x *term) *term {
	s.need(x.t != nil && !x.mixed)
	whole, number, pair := x.whole, x.real, x.pair
	switch {
	case !x.weak:
		return s.ufunc(expr.Named("abs"), x)
	case pair != nil:
		return weakReal(finite(func(in *interpreter) float64 { return magnitude(pair(in)) }))
	case number != nil:
		return weakReal(func(in *interpreter) float64 { return math.Abs(number(in)) })
	}
	return weakWhole(func(in *interpreter) int {
		n := whole(in)
		in.missUnless(n != math.MinInt)
		return max(n, -n)
	})
}

// rounded returns the Python integer that a function rounds a number to.
func (s *specialiser) rounded(x *term, round func(float64) float64) *term {
	if x.whole != nil {
		return weakWhole(x.whole)
	}
	number := s.realAs(x, eager.Float64)
	return weakWhole(func(in *interpreter) int {
		x := round(number(in))
		in.missUnless(math.Abs(x) < 1<<62)
		return int(x)
	})
}

func (s *specialiser) mathCall(name string, args []*term) *term {
	if round := roundings[name]; round != nil && len(args) == 1 {
		// The general code knows what Python does with NumPy's other types, most of which have no methods for this.
		s.need(args[0].weak || args[0].t == eager.Float64)
		return s.rounded(args[0], round)
	}
	x := s.realAs(args[0], eager.Float64)
	if len(args) == 2 {
		f, y := realOperations[name], s.realAs(args[1], eager.Float64)
		if name == "pow" {
			f = libm.Pow
		}
		s.need(f != nil)
		return weakReal(finite(func(in *interpreter) float64 { return f(x(in), y(in)) }))
	}
	f := realFunctions[name]
	if f == nil {
		f = logarithms[name]
	}
	s.need(f != nil && len(args) == 1)
	return weakReal(finite(func(in *interpreter) float64 { return f(x(in)) }))
}

func (s *specialiser) numpyCall(f *function, args []*term) *term {
	for _, x := range args {
		s.need(x.t != nil && !x.mixed)
	}
	switch {
	case isUfunc(f, len(args)):
		return s.ufunc(expr.Named(f.name), args...)
	case f.name == "where" && len(args) == 3 && args[0].isArray():
		r := s.in.whereRule(shortArgs(mapped(args, (*term).sample)))
		return s.apply(r.kernel, r.types[:], args...)
	}
	return s.arrayCall(f.name, args)
}

// isUfunc reports whether one of NumPy's functions is made by ufuncEntry, and takes so many operands.
func isUfunc(f *function, operands int) bool {
	own := expr.Named(f.name)
	return own != nil && own.Arity == operands && f.params[len(f.params)-1].names[0] == "casting"
}

// arrayCall compiles a function or a method that makes a scalar of arrays.
func (s *specialiser) arrayCall(name string, args []*term) *term {
	x := args[0]
	if len(args) == 2 && (name == "dot" || name == "matmul") {
		return s.dot(x, args[1])
	}
	s.need(len(args) == 1 && x.isArray())
	switch {
	case name == "sum" || name == "mean":
		return s.sum(x, name == "mean")
	case name == "argmin" || name == "argmax":
		return s.locate(x, name == "argmax")
	case name == "all" || name == "min" && x.t == eager.Bool:
		return s.folded(x, expr.And, eager.Bool)
	case name == "any" || name == "max" && x.t == eager.Bool:
		return s.folded(x, expr.Or, eager.Bool)
	case name == "min":
		return s.folded(x, expr.Minimum, x.t)
	case name == "max":
		return s.folded(x, expr.Maximum, x.t)
	case name == "linalg.norm" && x.t == eager.Float64 && x.view != nil && x.view.rank() == 1:
		return s.ufunc(sqrtFunction(), s.dot(x, x))
	case name == "linalg.norm" && x.t == eager.Float64:
		return s.ufunc(sqrtFunction(), s.sum(s.power(x, s.constant(2)), false))
	}
	panic(untyped{})
}
