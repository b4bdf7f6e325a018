package script

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/ops"
	"gpuarr/internal/syntax"
)

// entry describes a function.
type entry struct {
	name string
	// params are NumPy's, in its order. One that is left out is None if it ends in ?, or the integer after its =.
	// A | parts its other names. Those after a lone * must be named. *name takes a tuple of the remaining arguments, and **name those with other names.
	params string
	kind   entryKind
	body   func(in *interpreter, args []Value) Value
}

type entryKind int

// method marks a function that is also a method of its first argument.
const method entryKind = 1

// function is something that can be called.
type function struct {
	entry
	receiver Value // of a method; else nil
}

// keyword is name=value among the arguments of a call.
type keyword struct {
	name  string
	value Value
}

func table(groups ...[]entry) map[string]*function {
	all := map[string]*function{}
	for _, e := range slices.Concat(groups...) {
		all[e.name] = &function{entry: e}
	}
	return all
}

// aliases are other names for NumPy's functions.
var aliases = map[string]string{
	"absolute": "abs", "conjugate": "conj", "true_divide": "divide", "mod": "remainder", "pow": "power", "bitwise_not": "invert",
	"asin": "arcsin", "acos": "arccos", "atan": "arctan", "atan2": "arctan2", "amin": "min", "amax": "max", "around": "round",
	"concat": "concatenate", "permute_dims": "transpose",
}

var tables struct {
	sync.Once
	numpy, methods, builtins, overridden, arguments map[string]*function
}

// The tables are made on first use, as most runs need none.
func makeTables() {
	tables.numpy = table(elementwiseFunctions(), reductionFunctions(), layoutFunctions(), joiningFunctions(), creationFunctions(), fileFunctions())
	tables.methods = table(ownMethods())
	for name, f := range tables.numpy {
		if f.kind != 0 && tables.methods[name] == nil {
			tables.methods[name] = f
		}
	}
	for alias, name := range aliases {
		tables.numpy[alias] = tables.numpy[name]
	}
	tables.overridden = table(overriddenFunctions())
	tables.builtins, tables.arguments = table(pythonFunctions(), kernelFunctions()), table(numberFunctions())
}

func functions() map[string]*function { tables.Do(makeTables); return tables.numpy }

func methods() map[string]*function { tables.Do(makeTables); return tables.methods }

func builtins() map[string]*function { tables.Do(makeTables); return tables.builtins }

func overriddenBuiltins() map[string]*function { tables.Do(makeTables); return tables.overridden }

// argumentFunctions replace others in the arguments of a kernel.
func argumentFunctions() map[string]*function { tables.Do(makeTables); return tables.arguments }

// methodOf returns a method of an array, or nil.
func methodOf(a *array, name string) Value {
	if f := methods()[name]; f != nil {
		return &function{f.entry, a}
	}
	return nil
}

func (in *interpreter) call(n *syntax.Node) Value {
	callee := in.eval(n.Args[0])
	var given []Value
	for _, arg := range n.Args[1:] {
		switch arg.Kind {
		case syntax.Keyword:
			given = append(given, keyword{arg.Text, in.eval(arg.Args[0])})
		case syntax.Spread:
			given = append(given, in.items(in.eval(arg.Args[0]))...)
		default:
			given = append(given, in.eval(arg))
		}
	}
	in.at = n.Args[0].Position
	f, ok := callee.(*function)
	if t, isType := callee.(scalarType); isType {
		f, ok = &function{entry: entry{t.String(), "x", 0, func(in *interpreter, a []Value) Value {
			if x := in.asArray(a[0], t); len(x.shape()) > 0 {
				return x
			}
			return in.result(in.convert(a[0], t.DType))
		}}}, true
	}
	if !ok {
		fail("%s cannot be called", describe(callee))
	}
	if f.receiver != nil {
		given = slices.Insert(given, 0, f.receiver)
	}
	var result Value
	if err := attempt(func() { result = f.body(in, arrange(f.params, given)) }); err != nil {
		check(fmt.Errorf("%s: %w", f.name, err))
	}
	return result
}

// arrange puts arguments in the order of the parameters.
func arrange(signature string, given []Value) []Value {
	params := strings.Fields(signature)
	positional := slices.IndexFunc(append(params, "*"), func(p string) bool { return p[0] == '*' })
	params = slices.DeleteFunc(params, func(p string) bool { return p == "*" })
	args := make([]Value, len(params))
	rest, others := slices.IndexFunc(params, func(p string) bool { return p[0] == '*' && p[1] != '*' }), slices.IndexFunc(params, func(p string) bool { return strings.HasPrefix(p, "**") })
	for _, i := range []int{rest, others} {
		if i >= 0 {
			args[i] = tuple{}
		}
	}
	names := func(p string) []string {
		return strings.FieldsFunc(strings.Split(p, "=")[0], func(r rune) bool { return r == '|' || r == '?' })
	}
	for i, v := range given {
		k, named := v.(keyword)
		if named {
			i = slices.IndexFunc(params, func(p string) bool { return slices.Contains(names(p), k.name) })
		}
		switch {
		case named && i < 0 && others >= 0:
			args[others] = append(args[others].(tuple), k)
		case named && i < 0:
			unknown(fmt.Sprintf("the parameter %s is unknown, or not supported", k.name), k.name, strings.FieldsFunc(signature, func(r rune) bool { return strings.ContainsRune(" *?|=", r) }))
		case named && args[i] != nil:
			fail("%s is given twice", k.name)
		case named:
			args[i] = k.value
		case i < positional:
			args[i] = v
		case rest >= 0:
			args[rest] = append(args[rest].(tuple), v)
		default:
			failWithHint("it takes "+describeParams(signature), "too many arguments")
		}
	}
	for i, p := range params {
		if _, omitted, has := strings.Cut(p, "="); args[i] == nil && has {
			args[i], _ = readNumber(omitted)
		} else if args[i] == nil && !strings.HasSuffix(p, "?") {
			failWithHint("it takes "+describeParams(signature), "missing %s", names(p)[0])
		} else if args[i] == nil {
			args[i] = none{}
		}
	}
	return args
}

// describeParams returns parameters as the manual shows them.
func describeParams(signature string) string {
	params := strings.Fields(signature)
	for i, p := range params {
		if params[i], _, _ = strings.Cut(strings.TrimSuffix(p, "?"), "|"); strings.HasSuffix(p, "?") {
			params[i] += "=…"
		}
	}
	return "(" + strings.Join(params, ", ") + ")"
}

// axes resolves an axis or several; None stands for all.
func (in *interpreter) axes(v Value, shape []int) []int {
	if isNone(v) {
		return ops.AllAxes(shape)
	}
	return must(ops.ResolveAxes(in.ints(v), shape))
}

func (in *interpreter) axis(v Value, shape []int) int { return in.axes(integer(in.int(v)), shape)[0] }
