package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/pretty"
)

func completionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the script that completes commands in bash, zsh, fish or powershell",
		Long: `Besides commands and flags, it completes devices, dtypes, the members of an archive
after its colon, and the parameters of a kernel. Bash needs its bash-completion package.`,
		Example: `  source <(gpuarr completion bash)
  gpuarr completion zsh > _gpuarr
  gpuarr completion fish > gpuarr.fish`,
		Args: takes(1, 1),
	}
	bare := command.Flags().Bool("no-descriptions", false, "leave out what each choice means")
	command.RunE = func(_ *cobra.Command, args []string) error {
		root, out := command.Root(), os.Stdout
		switch {
		case args[0] == "bash":
			return root.GenBashCompletionV2(out, !*bare)
		case args[0] == "fish":
			return root.GenFishCompletion(out, !*bare)
		case args[0] == "zsh" && *bare:
			return root.GenZshCompletionNoDesc(out)
		case args[0] == "zsh":
			return root.GenZshCompletion(out)
		case args[0] == "powershell" && *bare:
			return root.GenPowerShellCompletion(out)
		case args[0] == "powershell":
			return root.GenPowerShellCompletionWithDesc(out)
		}
		return errs.Usagef("unknown shell %q; there are bash, zsh, fish and powershell", args[0])
	}
	return command
}

// isCompletion reports whether a command line is a shell's request for completions.
func isCompletion(args []string) bool {
	return len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

// prepareCompletion gives every argument and flag the completer that its placeholder
// in the help calls for, and returns the request in a form that cobra can parse.
func prepareCompletion(root *cobra.Command, request []string) []string {
	for _, command := range root.Commands() {
		command.ValidArgsFunction = completeArgument
		command.Flags().VisitAll(func(f *pflag.Flag) {
			placeholder, _ := pflag.UnquoteUsage(f)
			_ = command.RegisterFlagCompletionFunc(f.Name, completerFor(placeholder)) // each flag is there, and is visited once
		})
	}
	request = slices.Clone(request)
	for i, arg := range request[:len(request)-1] {
		if isNegative(arg) {
			request[i] = " " + arg
		}
	}
	return request
}

// completeArgument finds the placeholder in the command's usage line.
func completeArgument(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	placeholder, repeats := "", false
	for i, word := range strings.Fields(command.Use)[1:] {
		word = strings.TrimLeft(word, "[(")
		if word[0] == '-' {
			break
		}
		if i <= len(args) {
			word, repeats = strings.CutSuffix(word, "...")
			placeholder = strings.TrimRight(word, "]")
			if i < len(args) && !repeats {
				placeholder = ""
			}
		}
	}
	return completerFor(placeholder)(command, args, typed)
}

func completerFor(placeholder string) cobra.CompletionFunc {
	switch placeholder {
	case "IN", "OUT", "A", "B", "INDICES", "VALUE", "PATH":
		return completeArray
	case "FILE", "FILE.tsv", "LIST", "SCRIPT", "PATTERN":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "DIR":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "NAME=VALUE", "NAME=PATH":
		return completeBinding
	case "PARAM=VALUE", "PARAM=PATH":
		return completeParameter(placeholder == "PARAM=PATH")
	case "PARAM":
		return choices(arrayParameters)
	case "K":
		return choices(kernelNames)
	case "DEVICE":
		return choices(deviceNames)
	case "DTYPE", "TYPE":
		return choices(dtypeNames)
	case "COMMAND":
		return choices(commandNames)
	case "ORDER":
		return oneOf("C\trows first", "F\tcolumns first", "A\tas the first input")
	case "PART":
		return oneOf("slurm", "mpi", "check")
	case "FORMAT":
		return oneOf("text", "csv", "json")
	case "CODEC":
		return oneOf("zstd", "gzip", "none")
	case "VERSION":
		return oneOf("2", "3")
	case "SHELL":
		return oneOf("bash", "zsh", "fish", "powershell")
	case "clear":
		return oneOf("clear")
	}
	return cobra.NoFileCompletions
}

// choices completes from a list, in which a tab may follow an item to describe it.
func choices(list func(command *cobra.Command, args []string) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return startingWith(typed, list(command, args)), cobra.ShellCompDirectiveNoFileComp
	}
}

func oneOf(list ...string) cobra.CompletionFunc {
	return choices(func(*cobra.Command, []string) []string { return slices.Clone(list) })
}

func startingWith(typed string, list []string) []string {
	return slices.DeleteFunc(list, func(item string) bool { return !strings.HasPrefix(item, typed) })
}

// isPlain reports whether a name from a file can be handed to a shell, whose protocol is made of tabs and lines.
func isPlain(name string) bool {
	return pretty.Printable(name) == name && !strings.ContainsAny(name, "\t\n")
}

func commandNames(command *cobra.Command, _ []string) (names []string) {
	for _, other := range command.Root().Commands() {
		if !other.Hidden {
			names = append(names, other.Name()+"\t"+other.Short)
		}
	}
	return names
}

func deviceNames(*cobra.Command, []string) []string {
	names := []string{engine.Auto + "\twhichever should finish first", cpu.Name}
	for _, f := range engine.Families {
		infos, _ := f.Devices() // a missing driver offers nothing
		if len(infos) > 0 {
			names = append(names, f.Name)
		}
		for _, info := range infos {
			names = append(names, info.ID+"\t"+info.Name)
		}
	}
	return names
}

func dtypeNames(*cobra.Command, []string) (names []string) {
	for _, t := range append(slices.Clone(dtype.Numeric), dtype.BFloat16, dtype.Float8E4M3, dtype.Float8E5M2) {
		names = append(names, t.String())
	}
	return names
}
