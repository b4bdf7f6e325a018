package script

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// function is the one kind of callable: a function of NumPy's, Python's or a script's, a method, a kernel, or the conversion to a scalar type.
type function struct {
	name string
	kind entryKind
	*signature
	// body gets one argument for each parameter.
	body     func(in *interpreter, args []Value) Value
	receiver Value                // a method's first argument; else nil
	members  map[string]*function // its attributes, such as reduce of np.add
	captured Value                // what else body refers to, and so keeps live; or nil
	closure  *closure             // set if a script has defined it
}

func (f *function) parts() []Value {
	switch {
	case f.closure != nil:
		return f.closure.parts()
	case f.receiver == nil && f.captured == nil:
		return nil
	}
	return []Value{f.receiver, f.captured}
}

// signature is the parameters of a function.
type signature struct {
	params     []parameter
	positional int // how many of them can be given by position
	// rest is the index of *args, and keywords that of **kwargs; each is -1 if there is none.
	rest, keywords int
}

type parameter struct {
	names   []string // the first is the usual one
	omitted Value    // the default, or nil if it must be given
}

// keyword is name=value among the arguments of a call.
type keyword struct {
	name  string
	value Value
}

// parseSignature reads parameters such as "a min|a_min? axis=0 * dtype?". A | separates the names of one parameter. One that ends in ?
// defaults to None, one that ends in ~ to absent, and one with = to that number, True, False or 'text'. * and ** are as in Python,
// except that **name is a tuple of keywords. A name that starts with a dot cannot be given as a keyword.
func parseSignature(text string) *signature {
	s := &signature{rest: -1, keywords: -1}
	starred := false
	for word := range strings.FieldsSeq(text) {
		starred = starred || word[0] == '*'
		names, omitted, hasDefault := strings.Cut(strings.TrimRight(word, "?~"), "=")
		p := parameter{names: strings.Split(names, "|")}
		switch {
		case word == "*":
			continue
		case strings.HasPrefix(word, "**"):
			s.keywords, p.omitted = len(s.params), tuple{}
		case word[0] == '*':
			s.rest, p.omitted = len(s.params), tuple{}
		case hasDefault:
			p.omitted = parseDefault(omitted)
		case strings.HasSuffix(word, "~"):
			p.omitted = absent{}
		case strings.HasSuffix(word, "?"):
			p.omitted = none{}
		}
		s.params = append(s.params, p)
		if !starred {
			s.positional++
		}
	}
	return s
}

func parseDefault(text string) Value {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	switch {
	case text == "True" || text == "False":
		return text == "True"
	case text[0] == '\'':
		return strings.Trim(text, "'")
	}
	return must(strconv.ParseFloat(text, 64))
}

// String returns the parameters as the manual shows them.
func (s *signature) String() string {
	var words []string
	for i, p := range s.params {
		word := strings.TrimPrefix(p.names[0], ".")
		if i == s.positional && word[0] != '*' {
			words = append(words, "*")
		}
		if isNone(p.omitted) || isAbsent(p.omitted) {
			word += "=…"
		} else if isNumber(p.omitted) {
			word += "=" + plainText(p.omitted)
		} else if text, ok := p.omitted.(string); ok {
			word += "='" + text + "'"
		}
		words = append(words, word)
	}
	return "(" + strings.Join(words, ", ") + ")"
}

// bind returns an argument for each parameter, from those of a call, in which the keywords come last.
func (s *signature) bind(given []Value) []Value {
	args := make([]Value, len(s.params))
	collect := func(i int, v Value) {
		earlier, _ := args[i].(tuple)
		args[i] = append(earlier, v)
	}
	for i, v := range given {
		k, named := v.(keyword)
		if named {
			i = s.find(k.name)
		}
		switch {
		case named && i < 0 && s.keywords >= 0:
			collect(s.keywords, k)
		case named && i < 0:
			s.refuseKeyword(k.name)
		case named && args[i] != nil:
			fail("%s is given twice", k.name)
		case named:
			args[i] = k.value
		case i < s.positional:
			args[i] = v
		case s.rest >= 0:
			collect(s.rest, v)
		default:
			failWithHint("it takes "+s.String(), "too many arguments")
		}
	}
	return s.withDefaults(args)
}

// find returns the index of the parameter of some name, or -1.
func (s *signature) find(name string) int {
	return slices.IndexFunc(s.params, func(p parameter) bool { return slices.Contains(p.names, name) })
}

func (s *signature) refuseKeyword(name string) {
	var names []string
	for _, p := range s.params {
		names = append(names, p.names...)
	}
	failUnknown(fmt.Sprintf("the parameter %s is unknown, or not supported", name), name, names)
}

// withDefaults fills in the arguments that are nil.
func (s *signature) withDefaults(args []Value) []Value {
	for i := range s.params {
		if p := &s.params[i]; args[i] == nil && p.omitted == nil {
			failWithHint("it takes "+s.String(), "missing %s", p.names[0])
		} else if args[i] == nil {
			args[i] = p.omitted
		}
	}
	return args
}

var conversionSignature = parseSignature("x")

// toFunction returns what a call of a value runs.
func toFunction(v Value) *function {
	if t, ok := v.(scalarType); ok {
		return &function{name: t.String(), signature: conversionSignature, body: t.convert}
	}
	if c, ok := v.(callable); ok {
		return c.function()
	}
	f, ok := v.(*function)
	if !ok {
		mistyped(v, "'%s' object is not callable", typeName(v))
	}
	return f
}

// callValue calls anything that can be called, and keeps the result. Any keywords come last among the arguments.
func (in *interpreter) callValue(callee Value, given ...Value) Value {
	f := toFunction(callee)
	if f.closure != nil {
		return f.closure.callFromGo(in, given)
	}
	if f.receiver != nil {
		given = append([]Value{f.receiver}, given...)
	}
	return in.keep(in.callBuiltin(f, given, false))
}

// callBuiltin puts a function's name before any fault of its own. If inPlace is set, the
// arguments are a new slice with a place for each parameter, which is nil if that is left out.
func (in *interpreter) callBuiltin(f *function, args []Value, inPlace bool) (result Value) {
	err := attempt(func() {
		if inPlace {
			args = f.withDefaults(args)
		} else {
			args = f.bind(args)
		}
		result = in.runBuiltin(f, args)
		if f.kind&owning != 0 {
			noteBase(f, args, result)
		}
	})
	if err != nil && !errors.As(err, new(*traced)) {
		err = fmt.Errorf("%s: %w", f.name, err)
	}
	check(err)
	return result
}
