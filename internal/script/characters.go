package script

import (
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/pretty"
)

// Numbers as strings, and np.char, which calls Python's own methods for each element.

func characterFunctions() []entry {
	all := []entry{
		{"format_float_positional", "x precision? unique=True fractional=True trim='k' sign=False", 0, func(in *interpreter, a []Value) Value {
			return in.formatFloat(pretty.FloatFormat{Significant: !in.truth(a[3])}, a[0], a[1], a[2], a[4], a[5])
		}},
		{"format_float_scientific", "x precision? unique=True trim='k' sign=False * exp_digits=2", 0, func(in *interpreter, a []Value) Value {
			return in.formatFloat(pretty.FloatFormat{Scientific: true, ExponentDigits: min(in.natural(a[5]), 5)}, a[0], a[1], a[2], a[3], a[4])
		}},
		{"binary_repr", "num width?", 0, binaryRepr},
		{"base_repr", "number base=2 padding=0", 0, func(in *interpreter, a []Value) Value {
			n, base := in.int(a[0]), in.int(a[1])
			if base < 2 || base > 36 {
				raise(valueError, "the base must be from 2 to 36")
			}
			digits := strings.Repeat("0", checkLength(max(in.int(a[2]), 0))) + strings.TrimLeft(strconv.FormatInt(int64(n), base), "-0")
			if n < 0 {
				digits = "-" + digits
			} else if digits == "" {
				digits = "0"
			}
			return in.newString(strings.ToUpper(digits))
		}},
	}
	// The result of a function has some dtype, or that of its first argument, or else the least that holds it.
	for _, f := range []struct{ names, params, result string }{
		{"upper lower title capitalize swapcase", "a", "same"},
		{"strip lstrip rstrip", "a chars?", "same"},
		{"isalpha isalnum isdigit isdecimal isnumeric isspace islower isupper", "a", "bool"},
		{"startswith endswith", "a prefix|suffix start=0 end?", "bool"},
		{"find rfind count", "a sub start=0 end?", "int64"},
		{"str_len", "a", "int64"},
		{"replace", "a old new count=-1", ""},
		{"zfill", "a width", ""},
		{"ljust rjust center", "a width fillchar?", ""},
		{"mod", "a values", ""},
		{"add", "x1 x2", ""},
		{"multiply", "a i", ""},
		{"join", "sep seq", ""},
		{"split", "a sep?", "object"},
		{"splitlines", "a keepends?", "object"},
	} {
		for name := range strings.FieldsSeq(f.names) {
			body := func(in *interpreter, a []Value) Value { return in.eachString(name, f.result, a) }
			all = append(all, entry{"char." + name, f.params, 0, body}, entry{"strings." + name, f.params, 0, body})
		}
	}
	return all
}

// formatFloat spells a number, in a format that is completed by the arguments that both of NumPy's functions take.
func (in *interpreter) formatFloat(f pretty.FloatFormat, v, precision, unique, trim, sign Value) string {
	f.Precision, f.Unique, f.Trim = in.intOr(precision, -1), in.truth(unique), text(trim)
	if in.truth(sign) {
		f.Plus = "+"
	}
	switch {
	case f.Precision > maxPrecision || f.Precision < 0 && (!f.Unique || !isNone(precision)) || f.Precision == 0 && f.Significant:
		fail("that format needs a precision, of at most %d", maxPrecision)
	case !slices.Contains([]string{"k", ".", "0", "-"}, f.Trim):
		raise(typeError, "if supplied, trim must be 'k', '.', '0' or '-' found `%s`", f.Trim)
	case f.Trim == "-" && f.Scientific && f.Precision >= 0:
		fail("trim='-' is not supported with a precision, as NumPy then drops only some points")
	case !isScalar(v) || in.array(v).dtype().Kind != dtype.KindFloat:
		v = in.real(v)
	}
	x := in.content(v)
	return f.Text(x.DType(), in.read(x)[0])
}

// eachString applies a function of np.char to some arguments, which broadcast together.
func (in *interpreter) eachString(name, result string, args []Value) Value {
	for len(args) > 1 && isNone(args[len(args)-1]) {
		args = args[:len(args)-1]
	}
	arrays := in.np("broadcast_arrays", args...).(tuple)
	in.hold(arrays)
	first := in.array(arrays[0])
	if first.dtype().Kind != dtype.KindUnicode {
		fail("it takes an array of strings, not of %v", first.dtype())
	}
	columns := mapped(arrays, func(v Value) Value {
		column := tuple(in.elements(in.array(v)))
		in.hold(column)
		return column
	})
	results := &list{}
	in.hold(results)
	for row := range in.each(in.zip(columns...)) {
		in.push(results, in.applyToString(name, row.(tuple)))
	}
	var t Value = result
	switch {
	case result == "object":
		return in.newObjects(results.items, first.shape())
	case name == "add":
		t = dtype.DType{Kind: dtype.KindUnicode, Size: first.dtype().Size + in.array(arrays[1]).dtype().Size}
	case result == "same":
		t = first.dtype()
	case result == "":
		t = "U"
	}
	return in.result(in.reshaped(in.npArray("array", results, t), first.shape()).content(), arrays...)
}

func (in *interpreter) applyToString(name string, args tuple) Value {
	switch name {
	case "str_len":
		return in.length(args[0])
	case "add", "multiply", "mod":
		return in.binary(map[string]string{"add": "+", "multiply": "*", "mod": "%"}[name], args[0], args[1])
	}
	return in.callValue(in.attribute(args[0], name), args[1:]...)
}

// binaryRepr gives a negative number in two's complement if it has a width, and else with a minus.
func binaryRepr(in *interpreter, a []Value) Value {
	n := in.python("int", a[0])
	if _, isWhole := toBig(in.plain(a[0])); !isWhole {
		raise(typeError, "'%s' object cannot be interpreted as an integer", typeName(a[0]))
	} else if isNone(a[1]) {
		return in.python("format", n, "b")
	}
	width, signBits, size := checkLength(in.int(a[1])), 0, n
	if in.holds(opLess, n, 0) {
		signBits, size = 1, in.unary("~", n)
	}
	if needed := signBits + in.int(in.callValue(in.attribute(size, "bit_length"))); needed > width {
		raise(valueError, "Insufficient bit width=%d provided for binwidth=%d", width, needed)
	}
	return in.python("format", in.binary("%", n, in.binary("<<", 1, width)), "0"+strconv.Itoa(width)+"b")
}
