package script

import (
	"math"

	"gpuarr/internal/dtype"
	"gpuarr/internal/eager"
	"gpuarr/internal/libm"
	"gpuarr/internal/syntax"
)

// Typed code for arithmetic on Python's numbers and NumPy's scalars.

func weakWhole(f func(*interpreter) int) *term { return &term{t: eager.Int64, weak: true, whole: f} }

func weakReal(f func(*interpreter) float64) *term {
	return &term{t: eager.Float64, weak: true, real: f}
}

func weakPair(f func(*interpreter) complex128) *term {
	return &term{t: eager.Complex128, weak: true, pair: f}
}

// wholeAs converts an integer or a boolean to a type that is no float, as wordOf does.
func (s *specialiser) wholeAs(x *term, t *eager.Type) func(*interpreter) int {
	whole := x.whole
	s.need(whole != nil && t.Kind != dtype.KindFloat && t.IsWord() && t != eager.Uint64)
	switch {
	case x.t == t || x.t == eager.Bool || t == eager.Int64:
		return whole
	case t == eager.Bool:
		return func(in *interpreter) int { return bit(whole(in) != 0) }
	}
	if n, ok := x.now.(int); ok && x.isConstant && wrapped(n, t) == n {
		return whole
	}
	return func(in *interpreter) int {
		n := whole(in)
		in.missUnless(wrapped(n, t) == n)
		return n
	}
}

// wrapped returns what is left of an integer in a type.
func wrapped(n int, t *eager.Type) int {
	if t.Kind == dtype.KindInt {
		return int(signExtended(uint64(n), t))
	}
	return int(uint64(n) & lowBits(t))
}

// realAs converts a real number to float32 or float64, as wordOf does.
func (s *specialiser) realAs(x *term, t *eager.Type) func(*interpreter) float64 {
	whole, number := x.whole, x.real
	s.need((whole != nil || number != nil) && (t == eager.Float64 || t == eager.Float32))
	if n, ok := x.now.(int); ok && x.isConstant && isExactFloat(n) {
		number = func(*interpreter) float64 { return float64(n) }
	} else if whole != nil {
		number = exactReal(whole)
	}
	if t == eager.Float64 || x.t == t {
		return number
	}
	return func(in *interpreter) float64 {
		x := number(in)
		in.missUnless(x == x)
		return float64(float32(x))
	}
}

// exactReal misses for an integer that a float may not hold, as Python compares and divides those exactly.
func exactReal(whole func(*interpreter) int) func(*interpreter) float64 {
	return func(in *interpreter) float64 {
		n := whole(in)
		in.missUnless(isExactFloat(n))
		return float64(n)
	}
}

// bits converts a number to an element of a type.
func (s *specialiser) bits(x *term, t *eager.Type) func(*interpreter) uint64 {
	if t.Kind != dtype.KindFloat {
		whole, mask := s.wholeAs(x, t), lowBits(t)
		return func(in *interpreter) uint64 { return uint64(whole(in)) & mask }
	}
	number := s.realAs(x, t)
	if t == eager.Float32 {
		return func(in *interpreter) uint64 { return uint64(math.Float32bits(float32(number(in)))) }
	}
	return func(in *interpreter) uint64 { return math.Float64bits(number(in)) }
}

func (s *specialiser) unary(n *syntax.Node) *term {
	if n.Text == "not" {
		test := s.test(n)
		return &term{t: eager.Bool, weak: true, whole: func(in *interpreter) int { return bit(test(in)) }}
	}
	x := s.operand(n.Args[0])
	whole, number := x.whole, x.real
	switch {
	case n.Text == "-" && x.isConstant:
		return s.constant(pythonUnary("-", x.now))
	case n.Text == "-" && number != nil:
		return &term{t: x.t, weak: x.weak, real: func(in *interpreter) float64 { return -number(in) }}
	case n.Text == "-" && whole != nil && x.t != eager.Bool:
		return s.binary("-", s.constant(0), x)
	case n.Text == "~" && whole != nil && x.t != eager.Bool:
		return &term{t: x.t, weak: x.weak, whole: func(in *interpreter) int { return wrapped(^whole(in), x.t) }}
	}
	s.need(!x.weak)
	return s.ufunc(unaryFunctions()[n.Text], x)
}

func (s *specialiser) binary(symbol string, x, y *term) *term {
	op := operatorOf(symbol)
	switch {
	case symbol == "@":
		return s.dot(x, y)
	case x.weak && y.weak:
		return s.pythonOperation(op, x, y)
	case op == opPower:
		return s.power(x, y)
	}
	r := s.in.operatorRule(op, x.sample(), y.sample())
	s.need(r.kernel != nil)
	t := r.works
	switch {
	case x.isArray() || y.isArray():
	case t == eager.Float64 && op <= opDivide:
		return &term{t: t, real: realOperation(op, s.realAs(x, t), s.realAs(y, t))}
	case t == eager.Float32 && op <= opDivide:
		// For these four, rounding twice gives what rounding once does.
		return &term{t: t, real: s.realAs(weakReal(realOperation(op, s.realAs(x, t), s.realAs(y, t))), t)}
	case t == eager.Bool && op >= opAnd && op <= opXor, isInteger(t.DType):
		return &term{t: t, whole: wrappingOperation(op, t, s.wholeAs(x, t), s.wholeAs(y, t))}
	}
	return s.apply(r.kernel, r.types[:], x, y)
}

func (s *specialiser) pythonOperation(op operator, x, y *term) *term {
	if x.pair != nil || y.pair != nil {
		return s.complexOperation(op, x, y)
	}
	if x.whole != nil && y.whole != nil && op != opDivide {
		result := weakWhole(wholeOperation(op, x, y))
		if x.t == eager.Bool && y.t == eager.Bool && op >= opAnd && op <= opXor {
			result.t = eager.Bool
		}
		if step, ok := smallStep(op, y); ok && x.near != nil && x.t == eager.Int64 && x.near.plus == 0 {
			result.near = &nearby{x.near.slot, step}
		}
		return result
	}
	s.need(op <= opPower)
	left, right := s.realAs(x, eager.Float64), s.realAs(y, eager.Float64)
	switch op {
	case opDivide:
		return weakReal(func(in *interpreter) float64 {
			a, b := left(in), right(in)
			in.missUnless(b != 0)
			return a / b
		})
	case opFloorDivide, opModulo:
		return weakReal(func(in *interpreter) float64 {
			a, b := left(in), right(in)
			if b == 0 {
				in.missed = true
				return 0
			}
			return floatBinary(operatorSymbols[op], a, b).(float64)
		})
	case opPower:
		return weakReal(finite(func(in *interpreter) float64 { return libm.Pow(left(in), right(in)) }))
	}
	return weakReal(realOperation(op, left, right))
}

// finite misses for a result that is infinite or not a number, where Python may raise.
func finite(f func(*interpreter) float64) func(*interpreter) float64 {
	return func(in *interpreter) float64 {
		x := f(in)
		in.missUnless(isFiniteFloat(x))
		return x
	}
}

// realOperation is one of + - * and /.
func realOperation(op operator, x, y func(*interpreter) float64) func(*interpreter) float64 {
	switch op {
	case opAdd:
		return func(in *interpreter) float64 { return x(in) + y(in) }
	case opSubtract:
		return func(in *interpreter) float64 { return x(in) - y(in) }
	case opMultiply:
		return func(in *interpreter) float64 { return x(in) * y(in) }
	}
	return func(in *interpreter) float64 { return x(in) / y(in) }
}

// smallStep returns what is added, if an operation adds or subtracts a small constant.
func smallStep(op operator, y *term) (int, bool) {
	step, ok := y.now.(int)
	if op == opSubtract {
		step = -step
	}
	return step, ok && y.isConstant && op <= opSubtract && step == int(int32(step))
}

// wholeOperation is for Python's integers.
func wholeOperation(op operator, x, y *term) func(*interpreter) int {
	left, right := x.whole, y.whole
	if step, ok := smallStep(op, y); ok {
		return func(in *interpreter) int {
			n := left(in)
			in.missUnless(isExactFloat(n))
			return n + step
		}
	}
	switch op {
	case opAnd:
		return func(in *interpreter) int { return left(in) & right(in) }
	case opXor:
		return func(in *interpreter) int { return left(in) ^ right(in) }
	}
	return func(in *interpreter) int {
		n, ok := intOperation(op, left(in), right(in))
		in.missUnless(ok)
		return n
	}
}

// wrappingOperation is for NumPy's integers of a type.
func wrappingOperation(op operator, t *eager.Type, x, y func(*interpreter) int) func(*interpreter) int {
	switch op {
	case opAdd:
		return func(in *interpreter) int { return wrapped(x(in)+y(in), t) }
	case opSubtract:
		return func(in *interpreter) int { return wrapped(x(in)-y(in), t) }
	case opMultiply:
		return func(in *interpreter) int { return wrapped(x(in)*y(in), t) }
	}
	return func(in *interpreter) int {
		n, ok := intOperation(op, x(in), y(in))
		in.missUnless(ok)
		return wrapped(n, t)
	}
}

func (s *specialiser) complexOperation(op operator, x, y *term) *term {
	widened := func(t *term) func(*interpreter) complex128 {
		if t.pair != nil {
			return t.pair
		}
		number := s.realAs(t, eager.Float64)
		return func(in *interpreter) complex128 { return complex(number(in), 0) }
	}
	z, w := widened(x), widened(y)
	switch op {
	case opAdd:
		return weakPair(func(in *interpreter) complex128 { return z(in) + w(in) })
	case opSubtract:
		return weakPair(func(in *interpreter) complex128 { return z(in) - w(in) })
	case opMultiply:
		return weakPair(func(in *interpreter) complex128 { return z(in) * w(in) })
	}
	n, isWhole := y.now.(int)
	s.need(op == opPower && isWhole && y.isConstant && n >= 0 && n <= maxMultipliedPower)
	return weakPair(func(in *interpreter) complex128 { return multipliedOut(z(in), n) })
}

// power is for operands of which one at least is NumPy's. Its kernel depends on the exponent, so that must stay as it is now.
func (s *specialiser) power(x, y *term) *term {
	exponent := y.now
	s.need(y.isNumber() && exponent != nil && y.pair == nil && !x.weak && x.t != eager.Bool)
	r := s.in.ruleOf(powerFunction(), []Value{x.sample(), exponent})
	s.need(r != nil)
	n, _ := toFloat(s.in.plain(exponent))
	if !y.isConstant {
		current := s.realAs(y, eager.Float64)
		x = s.guarded(x, func(in *interpreter) { in.missUnless(current(in) == n) })
	}
	form := ofUfunc
	if _, isFloat := exponent.(float64); !x.isArray() {
		form = ofScalars
	} else if isFloat {
		form = ofArray
	}
	if form == ofScalars && r.works == eager.Float64 && (n == 2 || n == 3) {
		base := s.realAs(x, r.works)
		return &term{t: r.works, real: func(in *interpreter) float64 {
			result, _ := floatOperation(opPower, base(in), n)
			return result
		}}
	}
	k := s.in.powerKernel(r, exponent, form)
	s.need(k != nil)
	if k == r.kernel {
		return s.apply(k, r.types[:], x, y)
	}
	return s.apply(k, r.types[:], x)
}

func (s *specialiser) comparison(symbol string, x, y *term) *term {
	op := operatorOf(symbol)
	s.need(op < operatorCount)
	result := &term{t: eager.Bool, weak: x.weak && y.weak, mixed: x.mixed || y.mixed}
	if x.character != nil && y.character != nil {
		result.weak, result.whole = true, compared(op, x.character, y.character)
		return result
	}
	s.need(x.t != nil && y.t != nil)
	switch {
	case x.isArray() || y.isArray():
		s.need(!result.mixed)
		return s.binary(symbol, x, y)
	case x.whole != nil && y.whole != nil:
		result.whole = compared(op, x.whole, y.whole)
	default:
		t := eager.Float64
		if x.t == eager.Float32 || y.t == eager.Float32 {
			s.need(!result.mixed)
			t = s.in.operatorRule(op, x.sample(), y.sample()).works
		}
		result.whole = compared(op, s.realAs(x, t), s.realAs(y, t))
	}
	return result
}

func compared[T int | float64](op operator, x, y func(*interpreter) T) func(*interpreter) int {
	switch op {
	case opLess:
		return func(in *interpreter) int { return bit(x(in) < y(in)) }
	case opLessOrEqual:
		return func(in *interpreter) int { return bit(x(in) <= y(in)) }
	case opGreater:
		return func(in *interpreter) int { return bit(x(in) > y(in)) }
	case opGreaterOrEqual:
		return func(in *interpreter) int { return bit(x(in) >= y(in)) }
	case opEqual:
		return func(in *interpreter) int { return bit(x(in) == y(in)) }
	}
	return func(in *interpreter) int { return bit(x(in) != y(in)) }
}

// condition is "yes if test else no", for real numbers. As a value, it is the very one that is chosen.
func (s *specialiser) condition(test func(*interpreter) bool, yes, no *term) *term {
	result := s.common(yes, no)
	if result.t.Kind == dtype.KindFloat {
		result.real = chosen(test, s.realAs(yes, result.t), s.realAs(no, result.t))
	} else {
		result.whole = chosen(test, yes.whole, no.whole)
	}
	result.object = chosen(test, s.boxed(yes, nil), s.boxed(no, nil))
	return result
}

func chosen[T any](test func(*interpreter) bool, yes, no func(*interpreter) T) func(*interpreter) T {
	return func(in *interpreter) T {
		if test(in) {
			return yes(in)
		}
		return no(in)
	}
}

// common returns a term with no code yet, for a choice between two real numbers.
func (s *specialiser) common(x, y *term) *term {
	s.need(x.isNumber() && y.isNumber() && x.pair == nil && y.pair == nil)
	if x.t == y.t && x.weak == y.weak {
		return &term{t: x.t, weak: x.weak, mixed: x.mixed || y.mixed}
	}
	// A boolean is no index, and a float32 is compared with a Python number as a float32.
	s.need(x.t != eager.Bool && y.t != eager.Bool && x.t != eager.Float32 && y.t != eager.Float32)
	if x.whole != nil && y.whole != nil {
		return &term{t: eager.Int64, mixed: true}
	}
	return &term{t: eager.Float64, mixed: true}
}

// better is interpreter.better.
func (s *specialiser) better(op operator, best, other *term) *term {
	result := s.common(best, other)
	if result.t.Kind == dtype.KindFloat {
		result.real = betterOf(op, s.realAs(best, result.t), s.realAs(other, result.t))
	} else {
		result.whole = betterOf(op, best.whole, other.whole)
	}
	if result.mixed || result.weak && result.real != nil { // its type or its identity shows which was chosen
		result.object = chosen(s.truth(s.comparison(operatorSymbols[op], other, best)), s.boxed(other, nil), s.boxed(best, nil))
	}
	return result
}

func betterOf[T int | float64](op operator, first, second func(*interpreter) T) func(*interpreter) T {
	return func(in *interpreter) T {
		best, other := first(in), second(in)
		if op == opLess && other < best || op == opGreater && other > best {
			return other
		}
		return best
	}
}
