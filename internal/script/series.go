package script

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gpuarr/internal/pretty"
)

// series is np.polynomial.Polynomial or one of its kin. Its argument is first mapped from its domain to its basis's window.
type series struct {
	*basis
	coefficients *array
	domain       [2]float64
}

// constructors are the class, by the name "", and its own methods.
func (f *basis) constructors() []entry {
	return []entry{
		{"", "coef domain?", 0, func(in *interpreter, a []Value) Value { return f.newSeries(in, in.terms(a[0]), f.domainOf(in, a[1])) }},
		{".fit", "x y deg domain? * w?", 0, func(in *interpreter, a []Value) Value {
			s := &series{basis: f, domain: f.domainOf(in, orElse(a[3], tuple{in.np("min", a[0]), in.np("max", a[0])}))}
			return s.with(in, in.terms(f.fit(in, s.toWindow(in, a[0]), a[1], a[2], a[4])))
		}},
		{".fromroots", "roots", 0, func(in *interpreter, a []Value) Value { return f.newSeries(in, f.withRoots(in.terms(a[0])), f.window) }},
		{".basis", "deg domain?", 0, func(in *interpreter, a []Value) Value {
			return f.newSeries(in, append(make([]float64, checkTerms(in.natural(a[0]))), 1), f.domainOf(in, a[1]))
		}},
	}
}

// domainOf returns the two ends that an argument gives. None and an empty list stand for the window.
func (f *basis) domainOf(in *interpreter, v Value) [2]float64 {
	if isNone(v) || in.length(v) == 0 {
		return f.window
	} else if in.length(v) != 2 {
		raise(valueError, "Domain has wrong number of elements.")
	}
	return [2]float64(in.reals(v))
}

func (f *basis) newSeries(in *interpreter, p []float64, domain [2]float64) *series {
	return &series{f, in.floatArray(p), domain}
}

func (s *series) with(in *interpreter, p []float64) *series { return s.newSeries(in, p, s.domain) }

// lineBetween returns the line that takes one interval to another.
func lineBetween(from, to [2]float64) (offset, scale float64) {
	length := from[1] - from[0]
	return (float64(from[1]*to[0]) - float64(from[0]*to[1])) / length, (to[1] - to[0]) / length
}

func (s *series) toWindow(in *interpreter, x Value) Value {
	offset, scale := lineBetween(s.domain, s.window)
	return in.line(offset, scale, in.widened(x))
}

func (s *series) typeName() string { return "numpy.polynomial." + s.module + "." + s.class }

func (s *series) parts() []Value { return []Value{s.coefficients} }

func (s *series) length(*interpreter) int { return s.coefficients.form.Size }

func (s *series) iterate(in *interpreter) *iterator { return in.iterator(s.coefficients) }

func (s *series) function() *function {
	f := entry{s.class, "arg", 0, func(in *interpreter, a []Value) Value {
		return s.evaluate(in, in.terms(s.coefficients), s.toWindow(in, a[0]))
	}}.function()
	f.captured = s
	return f
}

func (s *series) unary(in *interpreter, op string) Value {
	return s.with(in, in.terms(in.unary(op, s.coefficients)))
}

func (s *series) binary(in *interpreter, op string, other Value, reflected bool) Value {
	p := in.terms(s.coefficients)
	t, isSeries := other.(*series)
	alike := isSeries && t.basis == s.basis && t.domain == s.domain
	switch {
	case op == "==" || op == "!=":
		return (alike && slices.Equal(p, in.terms(t.coefficients))) == (op == "==")
	case isSeries && !alike:
		raise(typeError, "Domains or polynomial types differ")
	case isSeries:
		other = t.coefficients
	}
	switch {
	case op == "-" && reflected:
		return s.with(in, s.combine(op, in.terms(other), p))
	case op == "+" || op == "-" || op == "*":
		return s.with(in, s.combine(op, p, in.terms(other)))
	case op == "/" && !reflected:
		return s.with(in, trimmed(in.terms(in.binary(op, s.coefficients, in.real(other)))))
	case op == "**" && !reflected:
		product := []float64{1}
		for range checkTerms(in.natural(other)) {
			product = s.combine("*", p, product)
		}
		return s.with(in, product)
	}
	fail("%s is not supported for a %s", op, s.class)
	return nil
}

func (s *series) attribute(in *interpreter, name string) Value {
	switch name {
	case "coef":
		return s.coefficients
	case "domain", "window":
		ends := map[string][2]float64{"domain": s.domain, "window": s.window}[name]
		copied := in.floatArray(ends[:])
		copied.readOnly = true // as a write would be lost
		return copied
	}
	return nil
}

func (*series) methods() []entry {
	return []entry{
		methodOf("degree", "", func(in *interpreter, s *series, _ []Value) Value { return s.length(in) - 1 }),
		methodOf("convert", "domain? kind?", convertSeries),
		methodOf("roots", "", func(in *interpreter, s *series, _ []Value) Value {
			offset, scale := lineBetween(s.window, s.domain)
			return in.line(offset, scale, s.roots(in, in.terms(s.coefficients)))
		}),
		methodOf("deriv", "m=1", func(in *interpreter, s *series, a []Value) Value {
			_, scale := lineBetween(s.domain, s.window)
			return s.with(in, s.derivative(in.terms(s.coefficients), in.natural(a[0]), scale))
		}),
		methodOf("integ", "* k=0 lbnd?", func(in *interpreter, s *series, a []Value) Value {
			_, scale := lineBetween(s.domain, s.window)
			place := 0.0
			if !isNone(a[1]) {
				place = in.real(s.toWindow(in, a[1]))
			}
			return s.with(in, s.integral(in.terms(s.coefficients), 1/scale, place, in.real(a[0])))
		}),
		methodOf("linspace", "n=100", func(in *interpreter, s *series, a []Value) Value {
			x := in.keep(in.np("linspace", s.domain[0], s.domain[1], a[0]))
			return tuple{x, in.callValue(s, x)}
		}),
	}
}

// convertSeries returns the same function over another domain, or in another basis.
func convertSeries(in *interpreter, s *series, a []Value) Value {
	to := s.basis
	if !isNone(a[1]) {
		i := slices.IndexFunc(bases, func(f *basis) bool { return lastPart(toFunction(a[1]).name) == f.class })
		if i < 0 {
			fail("kind must be a class of np.polynomial")
		}
		to = bases[i]
	}
	domain := to.domainOf(in, a[0])
	offset, scale := lineBetween(s.domain, s.window)
	newOffset, newScale := lineBetween(to.window, domain)
	return to.newSeries(in, to.product(s.basis, in.terms(s.coefficients), offset+scale*newOffset, scale*newScale, []float64{1}), domain)
}

func (s *series) text(in *interpreter, repr bool) string {
	if repr {
		inner := func(name string) string {
			return strings.TrimSuffix(strings.TrimPrefix(in.repr(s.attribute(in, name)), "array("), ")")
		}
		return fmt.Sprintf("%s(%s, domain=%s, window=%s, symbol='x')", s.class, inner("coef"), inner("domain"), inner("window"))
	}
	p := in.terms(s.coefficients)
	done, line := "", in.coefficientText(p[0], "%s")
	for k := 1; k < len(p); k++ {
		sign, size, room := "+", p[k], in.printSettings().LineWidth-2
		if !(size >= 0) {
			sign, size = "-", -size
		}
		if k == len(p)-1 {
			room += 2
		}
		term := in.coefficientText(size, "(%s)") + "·" + s.termText(in, k)
		if line += " " + sign; utf8.RuneCountInString(line+" "+term) >= room {
			done, line = done+line+"\n", term
		} else {
			line += " " + term
		}
	}
	return done + line
}

func (s *series) format(_ *interpreter, spec string) string {
	fail("the format %.20q is not supported for a %s", spec, s.class)
	return ""
}

// termText spells the polynomial of some degree, with the mapped argument.
func (s *series) termText(in *interpreter, degree int) string {
	offset, scale := lineBetween(s.domain, s.window)
	argument := "x"
	if scale != 1 {
		argument = in.coefficientText(scale, "%s") + argument
	}
	if offset != 0 {
		argument = in.coefficientText(offset, "%s") + " + " + argument
	}
	if argument != "x" {
		argument = "(" + argument + ")"
	}
	digits := func(all string) string {
		return strings.Map(func(r rune) rune { return []rune(all)[r-'0'] }, strconv.Itoa(degree))
	}
	switch {
	case s.basis != powerBasis:
		return s.symbol + digits("₀₁₂₃₄₅₆₇₈₉") + "(" + argument + ")"
	case degree > 1:
		return argument + digits("⁰¹²³⁴⁵⁶⁷⁸⁹")
	}
	return argument
}

// coefficientText spells a number under the print settings. One with an exponent is put in a frame.
func (in *interpreter) coefficientText(x float64, frame string) string {
	o, size := in.printSettings(), math.Abs(x)
	f := pretty.FloatFormat{ExponentDigits: 2, Scientific: isFiniteFloat(x) && x != 0 && (size >= 1e8 || size < math.Pow10(-o.Precision/2))}
	trim := "0"
	if o.FloatMode == "fixed" {
		trim = "k"
	}
	if !f.Scientific {
		frame = "%s"
	}
	return fmt.Sprintf(frame, in.formatFloat(f, x, o.Precision, trim == "0", trim, o.Sign == "+"))
}
