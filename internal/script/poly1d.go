package script

import (
	"strconv"
	"strings"
)

// polynomial is np.poly1d, whose coefficients start with that of the highest power.
type polynomial struct{ coefficients *array }

func (in *interpreter) newPolynomial(v Value) *polynomial {
	p := in.npArray("trim_zeros", in.coefficients(v), "f")
	if p.form.Size == 0 {
		p = in.npArray("zeros", 1, p.dtype())
	}
	return &polynomial{p}
}

func (*polynomial) typeName() string { return "numpy.poly1d" }

func (p *polynomial) parts() []Value { return []Value{p.coefficients} }

func (p *polynomial) asArray(*interpreter) *array { return p.coefficients }

func (p *polynomial) length(*interpreter) int { return p.coefficients.form.Size - 1 }

func (p *polynomial) iterate(in *interpreter) *iterator { return in.iterator(p.coefficients) }

// item is the coefficient of a power.
func (p *polynomial) item(in *interpreter, index Value) Value {
	if power := in.int(index); 0 <= power && power <= p.length(in) {
		return in.index(p.coefficients, -1-power)
	}
	return in.result(number(0, p.coefficients.dtype()))
}

func (p *polynomial) unary(in *interpreter, op string) Value {
	return in.newPolynomial(in.unary(op, p.coefficients))
}

func (p *polynomial) binary(in *interpreter, op string, other Value, reflected bool) Value {
	if isWrapper(other) {
		fail("a poly1d cannot be combined with %s", describe(other))
	} else if reflected && isArray(other) { // which takes the coefficients for an array
		return nil
	}
	left, right := Value(p), other
	if reflected {
		left, right = right, left
	}
	q, isPolynomial := other.(*polynomial)
	switch {
	case (op == "*" || op == "/") && (isNumber(other) || isScalar(other)):
		return in.newPolynomial(in.binary(op, in.likeArray(left, right), in.likeArray(right, left)))
	case op == "+" || op == "-" || op == "*" || op == "/":
		name := map[string]string{"+": "polyadd", "-": "polysub", "*": "polymul", "/": "polydiv"}[op]
		return in.np(name, in.newPolynomial(left), in.newPolynomial(right))
	case op == "**" && !reflected:
		var product Value = in.newPolynomial(1)
		for range checkLength(in.natural(other)) {
			product = in.np("polymul", p, product)
		}
		return product
	case op == "==" && isPolynomial && p.length(in) == q.length(in):
		return in.np("all", in.binary(op, p.coefficients, q.coefficients))
	case (op == "==" || op == "!=") && !isArray(other):
		return (isPolynomial && in.truth(in.np("array_equal", p, q))) == (op == "==")
	}
	fail("%s is not supported for a poly1d", op)
	return nil
}

func (p *polynomial) function() *function {
	f := entry{"poly1d", "val", 0, func(in *interpreter, a []Value) Value { return in.np("polyval", p.coefficients, a[0]) }}.function()
	f.captured = p
	return f
}

func (p *polynomial) attribute(in *interpreter, name string) Value {
	switch name {
	case "c", "coef", "coeffs", "coefficients":
		return p.coefficients
	case "order":
		return p.length(in)
	case "r", "roots":
		return in.np("roots", p.coefficients)
	}
	return nil
}

func (*polynomial) methods() []entry {
	return []entry{
		methodOf("deriv", "m=1", func(in *interpreter, p *polynomial, a []Value) Value { return in.np("polyder", p, a[0]) }),
		methodOf("integ", "m=1 k=0", func(in *interpreter, p *polynomial, a []Value) Value { return in.np("polyint", p, a[0], a[1]) }),
	}
}

// text gives the terms with their exponents on a line above, and starts two more lines where those would get too long.
func (p *polynomial) text(in *interpreter, repr bool) string {
	const width = 70
	if repr {
		return "poly1d" + strings.TrimPrefix(in.repr(p.coefficients), "array")
	}
	var done, above, line, waiting string
	for i, coefficient := range in.elements(p.coefficients) {
		power, term := p.length(in)-i, in.field(in.real(coefficient), "", ".4g")
		switch {
		case i == 0:
		case term == "0":
			continue
		case term[0] == '-':
			term = " - " + term[1:]
		default:
			term = " + " + term
		}
		if power > 0 {
			term += " x"
		}
		if power < 2 {
			waiting += term
			continue
		}
		exponent := strconv.Itoa(power)
		if len(line)+len(term)+len(exponent)-1 > width {
			done, above, line = done+" "+above+"\n"+line+"\n", "", ""
		}
		above += strings.Repeat(" ", len(term)-1) + exponent
		line += term + strings.Repeat(" ", len(exponent)-1)
	}
	return done + " " + above + "\n" + line + waiting
}
