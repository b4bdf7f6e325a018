package script

import (
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
)

// maskedArray is np.ma.MaskedArray, of real numbers or booleans.
type maskedArray struct {
	data *array
	mask *array // of the same shape, or nil for NumPy's nomask
	fill Value  // None for the usual one, or nil if it is not known
	// computed is set for a result. Each of NumPy's functions has its own way with the data under the mask, so asking for that is refused.
	computed bool
}

// maskedElement is np.ma.masked.
type maskedElement struct{}

func (maskedElement) typeName() string { return "numpy.ma.core.MaskedConstant" }

func (maskedElement) text(_ *interpreter, repr bool) string {
	return map[bool]string{false: "--", true: "masked"}[repr]
}

func (maskedElement) truth(*interpreter) bool { return false }

func (maskedElement) binary(*interpreter, string, Value, bool) Value {
	failWithHint("test it with `is np.ma.masked`", "operators on a masked element are not supported")
	return nil
}

// asMasked returns a masked array as it is, and any other value with no mask.
func (in *interpreter) asMasked(v Value) *maskedArray {
	if m, ok := v.(*maskedArray); ok {
		return m
	}
	data := in.asArray(v, none{})
	if t := data.dtype(); !t.IsNumeric() || t.Kind == dtype.KindComplex {
		fail("only real numbers and booleans can be masked, not %v", t)
	}
	return noted(in, &maskedArray{data: data, fill: none{}})
}

// withAxes refuses one with none. NumPy's functions differ in whether they make a number of that.
func (m *maskedArray) withAxes() *maskedArray {
	if len(m.data.shape()) == 0 {
		fail("a MaskedArray with no axes is not supported")
	}
	return m
}

func (*maskedArray) typeName() string { return "numpy.ma.MaskedArray" }

func (m *maskedArray) parts() []Value {
	if m.mask == nil {
		return []Value{m.data, m.fill}
	}
	return []Value{m.data, m.fill, m.mask}
}

func (m *maskedArray) length(in *interpreter) int { return in.length(m.data) }

func (m *maskedArray) truth(in *interpreter) bool { return in.truth(m.plain(in)) }

func (*maskedArray) contains(*interpreter, Value) bool {
	failWithHint("use .compressed()", "in is not supported for a MaskedArray")
	return false
}

// fullMask is np.ma.getmaskarray(m).
func (m *maskedArray) fullMask(in *interpreter) *array {
	if m.mask == nil {
		return in.npArray("zeros", []int(m.data.shape()), dtype.Bool)
	}
	return m.mask
}

func (m *maskedArray) hidesAny(in *interpreter) bool { return m.mask != nil && in.anyOf(m.mask) }

// plain is m.data.
func (m *maskedArray) plain(in *interpreter) Value {
	if m.computed && m.hidesAny(in) {
		failWithHint("use .filled(value)", "the data under the mask of a result is not supported")
	}
	return m.data
}

func (m *maskedArray) fillValue(in *interpreter) Value {
	switch t := m.data.dtype(); {
	case m.fill == nil:
		failWithHint("give filled a value", "the fill value of this result is not supported")
	case !isNone(m.fill):
		return in.result(in.convert(m.fill, t))
	case t.Kind == dtype.KindFloat:
		return in.result(number(1e20, dtype.Float64))
	case t.Kind == dtype.KindUint:
		return in.result(number(999999, dtype.Uint64))
	case t.Kind == dtype.KindInt:
		return in.result(number(999999, dtype.Int64))
	}
	return in.result(number(true, dtype.Bool))
}

func (m *maskedArray) filled(in *interpreter, v Value) *array {
	if m.mask == nil {
		return m.data
	} else if isNone(v) {
		v = m.fillValue(in)
	}
	return in.npArray("where", m.mask, in.result(in.convert(v, m.data.dtype())), m.data)
}

// derived returns a result, which has the fill value of m. With no axes it is a number, or the masked element.
func (m *maskedArray) derived(in *interpreter, data, mask Value) Value {
	a := in.array(data)
	if len(a.shape()) == 0 && in.truth(mask) {
		return maskedElement{}
	} else if len(a.shape()) == 0 {
		return in.index(a, tuple{})
	}
	result := noted(in, &maskedArray{data: a, fill: m.fill, computed: true})
	if mask != false {
		result.mask = in.copied(in.npArray("broadcast_to", mask, []int(a.shape())))
	}
	if !isNone(m.fill) && a.dtype() != m.data.dtype() {
		result.fill = nil
	}
	return result
}

// sharingMask is derived for the results that NumPy gives the very mask of m, so that masking an element of either masks both.
func (m *maskedArray) sharingMask(in *interpreter, data Value) Value {
	result := m.derived(in, data, m.maskOrFalse())
	if r, ok := result.(*maskedArray); ok {
		r.mask = m.mask
	}
	return result
}

// rearranged applies one function to the data and to the mask.
func (m *maskedArray) rearranged(in *interpreter, f func(*array) Value) Value {
	result := noted(in, &maskedArray{data: in.array(f(m.data)), fill: m.fill, computed: m.computed})
	if m.mask != nil {
		result.mask = in.array(f(m.mask))
	}
	if result.data.scalar {
		return m.derived(in, result.data, result.fullMask(in))
	}
	return result.withAxes()
}

func (m *maskedArray) item(in *interpreter, index Value) Value {
	return m.rearranged(in, func(a *array) Value { return in.index(a, index) })
}

func (m *maskedArray) setItem(in *interpreter, index, v Value) {
	var hidden Value = true
	if v != Value(maskedElement{}) {
		hidden = false
		source, isMasked := v.(*maskedArray)
		if isMasked {
			hidden = source.maskOrFalse()
		}
		if isMasked && m.computed { // then no script sees the data under the mask
			v = source.data
		}
		in.setItem(m.data, index, v)
		if _, isMaskedKey := index.(*maskedArray); isMaskedKey && !isMasked { // which leaves the mask alone
			return
		}
	}
	if m.mask != nil || hidden != false {
		m.mask = m.fullMask(in)
		in.setItem(m.mask, index, hidden)
	}
}

// maskedElementwise applies a function to the data of some operands. The result is masked where any of those is, and where it is outside its domain.
func (in *interpreter) maskedElementwise(name string, operands tuple, f func(plain tuple) Value) Value {
	var first *maskedArray
	var mask Value = false
	plain := mapped(operands, func(v Value) Value {
		m, ok := v.(*maskedArray)
		if !ok {
			return in.arrayOrNumber(v)
		} else if first == nil {
			first = m
		}
		if m.mask != nil {
			mask = in.binary("|", mask, m.mask)
		}
		return m.data
	})
	in.hold(tuple{plain, mask})
	result := in.keep(f(plain))
	outside := in.keep(in.outsideDomain(name, plain, result))
	if outside != nil {
		mask = in.binary("|", mask, outside)
	}
	switch {
	case len(operands) == 1 && first.mask != nil && (outside == nil || !in.anyOf(outside)):
		return first.sharingMask(in, result)
	case len(operands) == 1:
		mask = in.binary("|", mask, first.fullMask(in))
	case !isMaskedOperator(name) || name == "**":
		mask = in.shrunk(mask)
	}
	return first.derived(in, result, mask)
}

// isMaskedOperator reports whether np.ma has an operator of its own, where others are left to NumPy's functions.
func isMaskedOperator(op string) bool {
	return slices.Contains([]string{"+", "-", "*", "/", "//", "**"}, op)
}

// shrunk returns False for a mask that hides nothing. Which results NumPy does that for shows in how they are printed.
func (in *interpreter) shrunk(mask Value) Value {
	if !in.anyOf(in.keep(mask)) {
		return false
	}
	return mask
}

// outsideDomain returns where np.ma masks the result of an operator or a function, or nil.
func (in *interpreter) outsideDomain(name string, x tuple, result Value) Value {
	size := func(v Value) Value { return in.np("abs", v) }
	switch name {
	case "sqrt":
		return in.binary("<", x[0], 0)
	case "log", "log2", "log10":
		return in.binary("<=", x[0], 0)
	case "arcsin", "arccos":
		return in.binary(">", size(x[0]), 1)
	case "arccosh":
		return in.binary("<", x[0], 1)
	case "arctanh":
		return in.binary(">", size(x[0]), 1-1e-15)
	case "divide", "floor_divide", "remainder", "fmod", "%":
		return in.binary(">=", in.binary("*", size(in.widened(x[0])), 0x1p-1022), size(x[1]))
	case "/", "//":
		return in.binary("|", in.outsideDomain("divide", x, result), in.outsideDomain("**", x, result))
	case "**":
		return in.unary("~", in.np("isfinite", result))
	}
	return nil
}

func (m *maskedArray) unary(in *interpreter, op string) Value {
	return in.maskedElementwise(op, tuple{m}, func(x tuple) Value { return in.unary(op, x[0]) })
}

func (m *maskedArray) binary(in *interpreter, op string, other Value, reflected bool) Value {
	operands := tuple{m, other}
	if op == "@" {
		fail("@ is not supported for a MaskedArray")
	} else if isNumber(other) && isMaskedOperator(op) { // np.ma gives it a dtype of its own
		operands[1] = in.array(other)
	}
	name := op
	if reflected {
		slices.Reverse(operands)
	}
	if reflected && isScalar(other) && (op == "/" || op == "//") { // NumPy's scalars call the function
		name = "divide"
	}
	result := in.maskedElementwise(name, operands, func(x tuple) Value { return in.binary(op, x[0], x[1]) })
	// An order is compared under the mask too, which shows when the result is a key.
	if r, ok := result.(*maskedArray); ok && slices.Contains([]string{"<", "<=", ">", ">="}, op) {
		r.computed = m.computed || in.asMasked(other).computed
	}
	return result
}

// inPlace leaves the masked elements as they are.
func (m *maskedArray) inPlace(in *interpreter, op string, other Value) bool {
	if op != "+" && op != "-" && op != "*" && op != "/" {
		fail("%s= is not supported for a MaskedArray", op)
	}
	name := strings.Replace(op, "/", "divide", 1)
	result := in.maskedElementwise(name, tuple{m, other}, func(x tuple) Value { return in.binary(op, x[0], x[1]) }).(*maskedArray)
	checkInPlace(op, m.data, result.data)
	in.writeWhere(m.data, in.convert(result.data, m.data.dtype()), in.unary("~", result.fullMask(in)))
	if result.mask != nil {
		m.mask = m.fullMask(in)
		in.assignArray(m.mask, result.mask)
	}
	return true
}

func (m *maskedArray) attribute(in *interpreter, name string) Value {
	switch name {
	case "data":
		return m.plain(in)
	case "mask":
		if m.mask == nil {
			return in.result(number(false, dtype.Bool))
		}
		return m.mask
	case "fill_value":
		return m.fillValue(in)
	case "dtype":
		return m.data.dtype()
	case "filled", "compressed", "count":
		return in.bound(tables().numpy["ma."+name], m)
	}
	return in.sharedAttribute(m, m.data, name)
}

func (m *maskedArray) setAttribute(in *interpreter, name string, v Value) bool {
	switch name {
	case "mask":
		m.mask = m.fullMask(in)
		in.assignArray(m.mask, v)
	case "fill_value":
		m.fill = in.named(v)
	}
	return name == "mask" || name == "fill_value"
}

// elements returns Python's numbers, with some value for those that are masked.
func (m *maskedArray) elements(in *interpreter, hidden Value) []Value {
	items := in.elements(m.data)
	for i, isHidden := range in.elements(m.fullMask(in)) {
		if isHidden == true {
			items[i] = hidden
		}
	}
	return items
}

func (m *maskedArray) text(in *interpreter, repr bool) string {
	const mostShown, mostShownAlone = 100, 1500 // NumPy cuts a longer axis before it prints
	switch shape := m.data.shape(); {
	case repr:
		failWithHint("print it by itself", "the repr of a MaskedArray is not supported")
	case m.mask == nil:
		return in.str(m.data)
	case len(shape) > 1 && slices.Max(shape) > mostShown, shape.Size() > mostShownAlone && in.printSettings().Threshold >= mostShownAlone:
		failWithHint("print a part of it, or what filled gives", "printing a MaskedArray of shape %v is not supported", shape)
	}
	items := m.elements(in, maskedElement{})
	return in.objectsText(in.newObjects(items, m.data.shape()).places, false, func(place int) string { return in.str(items[place]) })
}

func (m *maskedArray) numpy(in *interpreter, c numpyCall) Value {
	if c.name == "conj" && c.receiver != nil {
		return m
	} else if f := expr.Named(c.name); f != nil && !c.isAny("tan angle") {
		return in.maskedElementwise(c.name, c.args[:f.Arity], func(x tuple) Value { return c.body(in, slices.Concat(x, c.args[f.Arity:])) })
	}
	over := func(a *array) Value { return c.on(in, func(wrapper) Value { return a }) }
	switch {
	case c.args[0] != Value(m) || wrapperAmong(c.args[1:]) != nil:
	case c.isAny("shape size ndim"):
		return over(m.data)
	case c.isAny("array asarray"):
		return over(in.array(m.plain(in)))
	case c.isAny("reshape ravel flatten transpose swapaxes squeeze .copy take repeat"):
		return m.rearranged(in, over)
	case c.name == "round":
		return m.sharingMask(in, over(m.data))
	case c.isAny("astype clip"):
		return m.derived(in, over(m.data), m.maskOrFalse())
	case c.name == "tolist":
		return in.nestedLists(m.elements(in, none{}), m.data.shape())
	case c.isAny("sum prod mean var std min max any all argmin argmax cumsum") && isNone(c.argument("dtype")) && isNone(c.argument("initial")):
		return m.reduced(in, c)
	}
	return nil
}

func (m *maskedArray) maskOrFalse() Value {
	if m.mask == nil {
		return false
	}
	return m.mask
}
