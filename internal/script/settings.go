package script

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/pretty"
)

// NumPy's settings: how arrays are printed, and what becomes of floating-point errors.

const printParams = "precision? threshold? edgeitems? linewidth? suppress? nanstr? infstr? formatter? sign? floatmode? * legacy? override_repr?"

// maxPrecision is past the last digit of any float64.
const maxPrecision = 1100

func settingsFunctions() []entry {
	const errorParams = "all? divide? over? under? invalid?"
	inForm := func(name string, form func(pretty.Options, dtype.DType, layout.Shape, []byte) string) entry {
		return entry{name, "a max_line_width? precision? suppress_small?", 0, func(in *interpreter, a []Value) Value {
			return in.textWith(a[0], form, keyword{"linewidth", a[1]}, keyword{"precision", a[2]}, keyword{"suppress", a[3]})
		}}
	}
	return []entry{
		{"set_printoptions", printParams, 0, func(in *interpreter, a []Value) Value {
			in.printSettings().update(in, a)
			return none{}
		}},
		{"get_printoptions", "", 0, func(in *interpreter, _ []Value) Value { return in.printSettings().asDict(in) }},
		{"printoptions", printParams, 0, func(_ *interpreter, a []Value) Value { return &printContext{args: a} }},
		{"array2string", "a max_line_width? precision? suppress_small? separator? prefix='' * formatter? threshold? edgeitems? sign? floatmode? suffix=''", 0, arrayToString},
		inForm("array_str", pretty.Options.Array),
		inForm("array_repr", pretty.Options.Repr),
		{"errstate", "* " + errorParams, 0, func(_ *interpreter, a []Value) Value {
			checkErrorModes(a)
			return errorContext{}
		}},
		{"seterr", errorParams, 0, func(in *interpreter, a []Value) Value {
			checkErrorModes(a)
			return stateOf[errorModes](in).update(in, a)
		}},
	}
}

// printSettings is what np.set_printoptions sets.
type printSettings struct {
	pretty.Options
	formatters Value // a dict of functions by the kind of element, or nil
}

func (s *printSettings) parts() []Value { return []Value{s.formatters} }

func (in *interpreter) printSettings() *printSettings {
	s := stateOf[printSettings](in)
	if s.FloatMode == "" {
		s.Options = pretty.Default()
	}
	return s
}

// update takes an argument for each of printParams.
func (s *printSettings) update(in *interpreter, args []Value) {
	o := s.Options
	for i, field := range []*int{&o.Precision, &o.Threshold, &o.EdgeItems, &o.LineWidth} {
		if !isNone(args[i]) {
			*field = int(math.Min(in.float(args[i]), layout.MaxBytes)) // np.inf is usual for the threshold and the width
		}
	}
	o.Suppress = in.truth(orElse(args[4], o.Suppress))
	o.NaN, o.Inf = text(orElse(args[5], o.NaN)), text(orElse(args[6], o.Inf))
	o.Sign, o.FloatMode = text(orElse(args[8], o.Sign)), text(orElse(args[9], o.FloatMode))
	switch {
	case in.truth(args[10]) || !isNone(args[11]):
		fail("the printing of older releases and override_repr are not supported")
	case o.Precision < 0 || o.Precision > maxPrecision || o.EdgeItems < 1:
		fail("the precision must be from 0 to %d, and edgeitems at least 1", maxPrecision)
	case !slices.Contains([]string{"-", "+", " "}, o.Sign):
		raise(valueError, "sign option must be one of ' ', '+', or '-'")
	case !slices.Contains([]string{"maxprec", "maxprec_equal", "fixed", "unique"}, o.FloatMode):
		raise(valueError, `floatmode option must be one of "fixed", "unique", "maxprec", "maxprec_equal"`)
	}
	s.Options, s.formatters = o, nil // as in NumPy, any call resets them
	if !isNone(args[7]) {
		s.formatters = args[7]
	}
}

// asDict is np.get_printoptions().
func (s *printSettings) asDict(in *interpreter) *dict {
	names := strings.Fields("edgeitems threshold floatmode precision suppress linewidth nanstr infstr sign formatter legacy override_repr")
	values := tuple{s.EdgeItems, s.Threshold, s.FloatMode, s.Precision, s.Suppress, s.LineWidth, s.NaN, s.Inf, s.Sign, valueOr(s.formatters, none{}), false, none{}}
	return in.fillDict(&dict{}, in.zip(in.textList(names), values), nil)
}

// formatterFor returns the script's function for elements of a dtype, or nil.
func (s *printSettings) formatterFor(in *interpreter, t dtype.DType) Value {
	if s.formatters == nil {
		return nil
	}
	own := map[dtype.Kind][]string{
		dtype.KindBool: {"bool"}, dtype.KindInt: {"int", "int_kind"}, dtype.KindUint: {"int", "int_kind"},
		dtype.KindFloat: {"float", "float_kind"}, dtype.KindComplex: {"complexfloat", "complex_kind"},
		dtype.KindUnicode: {"numpystr", "str_kind"}, dtype.KindBytes: {"numpystr", "str_kind"},
		dtype.KindDate: {"datetime"}, dtype.KindDuration: {"timedelta"},
	}[t.Kind]
	if own == nil {
		fail("a formatter cannot be applied to %v", t)
	}
	for _, key := range append(own, "all") {
		if in.contains(s.formatters, key) && !isNone(in.subscript(s.formatters, key)) {
			return in.subscript(s.formatters, key)
		}
	}
	return nil
}

// printContext is np.printoptions(...).
type printContext struct {
	args   tuple
	before printSettings
}

func (*printContext) typeName() string { return "numpy.printoptions" }

func (c *printContext) parts() []Value { return []Value{c.args, c.before.formatters} }

func (c *printContext) enter(in *interpreter) Value {
	c.before = *in.printSettings()
	in.printSettings().update(in, c.args)
	return c
}

func (c *printContext) exit(in *interpreter) { *in.printSettings() = c.before }

// textWith returns the text of an array under the settings as some of printParams would change them.
func (in *interpreter) textWith(v Value, form func(pretty.Options, dtype.DType, layout.Shape, []byte) string, changes ...Value) string {
	s, l := *in.printSettings(), in.newLine(false)
	s.update(in, parseSignature(printParams).bind(changes))
	if s.formatters == nil {
		s.formatters = in.printSettings().formatters
	}
	in.renderWith(l, in.array(v), s, form)
	return l.text(in.read(l.arrays...))
}

func arrayToString(in *interpreter, a []Value) Value {
	frame := pretty.Frame{Separator: text(orElse(a[4], " ")), Prefix: utf8.RuneCountInString(text(a[5])), Suffix: utf8.RuneCountInString(text(a[11]))}
	if len(frame.Separator)+frame.Prefix > maxPrecision {
		fail("the separator and the prefix may have %d characters", maxPrecision)
	}
	form := func(o pretty.Options, t dtype.DType, shape layout.Shape, shown []byte) string {
		return o.Nested(t, shape, shown, frame)
	}
	return in.textWith(a[0], form, a[2], a[7], a[8], a[1], a[3], none{}, none{}, a[6], a[9], a[10])
}

// checkErrorModes refuses those that would change what a script does. No device reports a division by zero or an overflow.
func checkErrorModes(modes []Value) {
	for _, mode := range modes {
		if !isNone(mode) && text(mode) != "ignore" && text(mode) != "warn" {
			failWithHint("test the result with np.isfinite", "the mode %s is not supported, as gpuarr does not detect floating-point errors", describe(mode))
		}
	}
}

// errorContext is np.errstate(...), which has nothing to do.
type errorContext struct{}

func (errorContext) typeName() string { return "numpy.errstate" }

func (errorContext) enter(*interpreter) Value { return none{} }

func (errorContext) exit(*interpreter) {}

// errorModes holds what np.seterr was last given for divide, over, under and invalid, so that the next call can return it.
type errorModes [4]string

// update takes the mode for all, and then one for each. It returns the old ones as a dict.
func (m *errorModes) update(in *interpreter, modes []Value) Value {
	if m[0] == "" {
		*m = errorModes{"warn", "warn", "ignore", "warn"}
	}
	old := &dict{}
	for i, name := range []string{"divide", "over", "under", "invalid"} {
		old.setItem(in, name, m[i])
		m[i] = text(orElse(modes[i+1], orElse(modes[0], m[i])))
	}
	return old
}
