package script

import (
	"path/filepath"
	"slices"
	"strings"
)

// argumentParser is argparse's, or a group within one.
type argumentParser struct {
	*parserState
	section   *helpSection // that a group's arguments are listed in; else nil
	exclusive *exclusiveGroup
}

type parserState struct {
	prog                       string
	usage, description, epilog Value
	formatter                  helpStyle
	abbreviates                bool
	arguments                  []*argument
	sections                   []*helpSection
	defaults                   dict
}

type exclusiveGroup struct{ required bool }

// argument is what add_argument adds.
type argument struct {
	flags     []string // none for a positional one
	dest      string
	action    string
	nargs     Value // a count, "?", "*", "+" or None
	constant  Value
	omitted   Value
	convert   Value
	choices   Value
	help      Value
	metavar   Value
	required  bool
	section   *helpSection
	exclusive *exclusiveGroup
}

// helpStyle is one of the classes of formatter.
type helpStyle string

func (helpStyle) typeName() string { return "type" }

const (
	suppress        = "==SUPPRESS=="
	booleanOptional = "BooleanOptionalAction"
)

func argparseModule() []entry {
	all := []entry{
		{"ArgumentParser", "prog? usage? description? epilog? * formatter_class? add_help=True allow_abbrev=True", 0, newArgumentParser},
		namespaceClass("Namespace", "argparse.Namespace"),
		constant("ArgumentTypeError", argumentTypeError), constant("SUPPRESS", suppress), constant(booleanOptional, booleanOptional),
	}
	for _, style := range []string{"ArgumentDefaults", "RawDescription", "RawText", ""} {
		all = append(all, constant(style+"HelpFormatter", helpStyle(style)))
	}
	return all
}

func newArgumentParser(in *interpreter, args []Value) Value {
	p := &argumentParser{parserState: &parserState{usage: args[1], description: args[2], epilog: args[3], abbreviates: in.truth(args[6])}}
	p.prog = text(orElse(args[0], filepath.Base(text(in.subscript(in.argv(), 0)))))
	p.formatter, _ = args[4].(helpStyle)
	p.sections = []*helpSection{{title: "positional arguments"}, {title: "options"}}
	if in.truth(args[5]) {
		in.callValue(in.attribute(p, "add_argument"), "-h", "--help", keyword{"action", "help"}, keyword{"help", "show this help message and exit"})
	}
	return p
}

func (*argumentParser) typeName() string { return "argparse.ArgumentParser" }

func (p *argumentParser) parts() []Value {
	all := []Value{&p.defaults}
	for _, a := range p.arguments {
		all = append(all, a.constant, a.omitted, a.convert, a.choices)
	}
	return all
}

func (p *argumentParser) attribute(_ *interpreter, name string) Value {
	return map[string]Value{"prog": p.prog, "description": p.description}[name]
}

func (*argumentParser) methods() []entry {
	printer := func(name string, format func(*argumentParser, *interpreter) string) entry {
		return methodOf(name, "file?", func(in *interpreter, p *argumentParser, a []Value) Value {
			return in.python("print", format(p, in), keyword{"end", ""}, keyword{"file", a[0]})
		})
	}
	return []entry{
		printer("print_help", (*argumentParser).helpText), printer("print_usage", (*argumentParser).usageText),
		methodOf("add_argument", "*names action='store' nargs? const? default~ type? choices? required=False help? metavar? dest? version?", addArgument),
		methodOf("add_argument_group", "title? description?", func(_ *interpreter, p *argumentParser, a []Value) Value {
			section := &helpSection{text(orElse(a[0], "")), text(orElse(a[1], ""))}
			p.sections = append(p.sections, section)
			return &argumentParser{p.parserState, section, nil}
		}),
		methodOf("add_mutually_exclusive_group", "required=False", func(in *interpreter, p *argumentParser, a []Value) Value {
			return &argumentParser{p.parserState, p.section, &exclusiveGroup{in.truth(a[0])}}
		}),
		methodOf("set_defaults", "**kwargs", func(in *interpreter, p *argumentParser, a []Value) Value {
			given := in.fillDict(&dict{}, absent{}, a[0].(tuple))
			p.defaults.update(in, given)
			for _, argument := range p.arguments {
				argument.omitted = valueOr(given.get(in, argument.dest), argument.omitted)
			}
			return none{}
		}),
		methodOf("parse_known_args", "args?", func(in *interpreter, p *argumentParser, a []Value) Value {
			result, extra := p.parse(in, a[0])
			return tuple{result, in.textList(extra)}
		}),
		methodOf("parse_args", "args?", func(in *interpreter, p *argumentParser, a []Value) Value {
			result, extra := p.parse(in, a[0])
			if len(extra) > 0 {
				p.fail(in, "unrecognized arguments: "+strings.Join(extra, " "))
			}
			return result
		}),
		methodOf("error", "message", func(in *interpreter, p *argumentParser, a []Value) Value {
			p.fail(in, in.str(a[0]))
			return nil
		}),
	}
}

func (p *argumentParser) fail(in *interpreter, message string) {
	standardError{}.write(in, p.usageText(in)+p.prog+": error: "+message+"\n")
	exitWith(2)
}

func addArgument(in *interpreter, p *argumentParser, args []Value) Value {
	a := &argument{
		action: text(args[1]), nargs: args[2], constant: args[3], omitted: args[4], convert: args[5], choices: args[6],
		required: in.truth(args[7]), help: args[8], metavar: args[9], section: p.section, exclusive: p.exclusive,
	}
	for _, name := range args[0].(tuple) {
		a.flags = append(a.flags, text(name))
	}
	if len(a.flags) == 0 {
		fail("an argument needs a name")
	}
	a.dest = a.flags[max(slices.IndexFunc(a.flags, func(flag string) bool { return strings.HasPrefix(flag, "--") }), 0)]
	if strings.HasPrefix(a.dest, "-") {
		a.dest = text(orElse(args[10], strings.ReplaceAll(strings.TrimLeft(a.dest, "-"), "-", "_")))
	} else {
		a.flags, a.required = nil, a.nargs != "?" && a.nargs != "*"
	}
	usual := a.settleAction(args[11])
	if isAbsent(a.omitted) {
		a.omitted = valueOr(p.defaults.get(in, a.dest), usual)
	}
	if _, isCount := a.nargs.(int); !isCount && !slices.Contains([]Value{none{}, "?", "*", "+"}, a.nargs) {
		fail("nargs=%s is not supported", in.repr(a.nargs))
	}
	for _, other := range p.arguments {
		if i := slices.IndexFunc(a.flags, func(flag string) bool { return slices.Contains(other.flags, flag) }); i >= 0 {
			fail("conflicting option string: %s", a.flags[i])
		}
	}
	if a.section == nil {
		a.section = p.sections[min(len(a.flags), 1)]
	}
	p.arguments = append(p.arguments, a)
	return none{}
}

// settleAction fills in what follows from an argument's action, and returns its usual default.
func (a *argument) settleAction(version Value) (usual Value) {
	usual = none{}
	switch a.action {
	case "store", "append", "extend":
		return usual
	case "store_true", "store_false":
		a.constant, usual, a.action = a.action == "store_true", a.action == "store_false", "store_const"
	case "help":
		usual = suppress
	case "version":
		a.constant, usual, a.help = version, suppress, orElse(a.help, "show program's version number and exit")
	case booleanOptional:
		for i := len(a.flags) - 1; i >= 0; i-- {
			if name, isLong := strings.CutPrefix(a.flags[i], "--"); isLong {
				a.flags = slices.Insert(a.flags, i+1, "--no-"+name)
			}
		}
	case "store_const", "append_const", "count":
	default:
		fail("the action %q is not supported", a.action)
	}
	a.nargs = 0
	return usual
}

// counts returns the least and the most words that an argument takes.
func (a *argument) counts() (least, most int) {
	switch a.nargs {
	case "?":
		return 0, 1
	case "*":
		return 0, maxItems
	case "+":
		return 1, maxItems
	}
	n := orElse(a.nargs, 1).(int)
	return n, n
}

// title names an argument in an error.
func (a *argument) title() string {
	if a.flags != nil {
		return strings.Join(a.flags, "/")
	} else if name, ok := a.metavar.(string); ok {
		return name
	}
	return a.dest
}
