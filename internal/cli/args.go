package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/script"
)

// flagsFirst moves a command's arguments behind "--", so that one with a
// leading minus, such as -1,3 or -5:, is not taken for a flag.
func flagsFirst(root *cobra.Command, args []string) []string {
	if len(args) == 0 {
		return []string{} // given nil, cobra would read os.Args
	}
	command, rest, err := root.Find(args)
	if err != nil || command == root {
		if !strings.HasPrefix(args[0], "-") {
			return args[:1] // an unknown command, which --help must not excuse
		}
		return args
	}
	path := strings.Fields(command.CommandPath())[1:]
	var flags, positional []string
	negated := -1 // the first of the flags that could be an expression with a leading minus
	for ; len(rest) > 0 && rest[0] != "--"; rest = rest[1:] {
		switch arg := rest[0]; {
		case len(arg) < 2 || arg[0] != '-' || isNegative(arg):
			positional = append(positional, arg)
		case !needsValue(command.Flags(), arg):
			if negated < 0 && mayBeExpression(command.Flags(), arg) {
				negated = len(flags)
			}
			flags = append(flags, arg)
		case len(rest) == 1:
			return slices.Concat(path, flags, rest) // for the flag parser to complain about
		default:
			flags, rest = append(flags, rest[:2]...), rest[1:]
		}
	}
	if !strings.HasSuffix(command.Use, passesArguments) {
		rest = rest[min(len(rest), 1):]
	}
	positional = append(positional, rest...)
	if negated >= 0 && strings.Contains(command.Use, " EXPR ") && (len(positional) == 0 || isBinding(positional[0])) {
		positional = slices.Insert(positional, 0, flags[negated])
		flags = slices.Delete(flags, negated, negated+1)
	}
	return slices.Concat(path, flags, []string{"--"}, positional)
}

// passesArguments ends the usage line of a command that finds the user's own "--" among its arguments.
const passesArguments = " [-- ARG...]"

// mayBeExpression reports whether an argument that starts with one minus may be an expression. Either it is
// no flag, like -log(x), or it parses as one only by accident, like -ones(3), which is -o with the value "nes(3)".
func mayBeExpression(flags *pflag.FlagSet, arg string) bool {
	if arg[1] == '-' {
		return false
	}
	for i := 1; i < len(arg); i++ {
		switch f := flags.ShorthandLookup(arg[i : i+1]); {
		case f == nil && arg[i] != 'h':
			return true
		case f != nil && f.NoOptDefVal == "":
			return strings.ContainsAny(arg, "([*+")
		}
	}
	return false
}

// isBinding tells NAME=VALUE from an expression such as x==1.
func isBinding(arg string) bool {
	b, ok := script.SplitBinding(arg)
	return ok && !strings.HasPrefix(b.Text, "=")
}

// isNegative reports whether arg is a number, a shape or a key that starts with a minus.
func isNegative(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && (strings.Contains("0123456789.( :", arg[1:2]) || arg == "-inf")
}

// needsValue reports whether arg is a flag whose value is the next argument.
func needsValue(flags *pflag.FlagSet, arg string) bool {
	if name, long := strings.CutPrefix(arg, "--"); long {
		f := flags.Lookup(name)
		return f != nil && f.NoOptDefVal == ""
	}
	for i := 1; i < len(arg); i++ {
		if f := flags.ShorthandLookup(arg[i : i+1]); f != nil && f.NoOptDefVal == "" {
			return i == len(arg)-1
		}
	}
	return false
}

// takes checks the number of arguments against the names in a command's usage line.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return errs.Usagef("missing %s", strings.Fields(command.Use)[1+len(args)])
		case len(args) > most:
			return withOutputHint(errs.Usagef("unexpected argument %q", args[most]), args[most])
		}
		return nil
	}
}

// withOutputHint adds a hint if the argument that err is about looks like an output.
func withOutputHint(err error, arg string) error {
	if strings.HasSuffix(arg, ".npy") {
		return errs.WithHint(err, "to write to that file, use -o %s", arg)
	}
	return err
}

// badArgument is the error for an argument that cannot be parsed, or nil if err is.
func badArgument(what, text string, err error) error {
	if err == nil {
		return nil
	}
	return withOutputHint(errs.Usagef("bad %s %.60q: %w", what, text, err), text)
}

func parseDType(what, text string) (dtype.DType, error) {
	t, err := dtype.Parse(text)
	if err != nil {
		return t, errs.Usagef("%s: %w", what, err)
	}
	return t, nil
}

func parseInts(what, text string) ([]int, error) {
	ints, err := script.Ints(text)
	return ints, badArgument(what, text, err)
}
