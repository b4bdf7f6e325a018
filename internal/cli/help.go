package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "List the commands, or show one's examples and flags",
		Example: "  gpuarr help\n  gpuarr help split",
		Args:    takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			root := command.Root()
			topic, _, _ := root.Find(args) // the root takes any arguments
			if topic == root && len(args) > 0 {
				return unknownCommand(root, args[0])
			}
			return topic.Help()
		},
	}
}

// Details returns what a command's Long says beyond its Short, which some begin by repeating.
func Details(command *cobra.Command) string {
	return strings.TrimSpace(strings.TrimPrefix(command.Long, command.Short+"."))
}

// Flags returns the flags that a command shows: its own, and those that it shares with most others.
func Flags(command *cobra.Command) (own, common *pflag.FlagSet) {
	own, common, shared := new(pflag.FlagSet), new(pflag.FlagSet), CommonFlags()
	own.SortFlags, common.SortFlags, command.Flags().SortFlags = false, false, false
	command.Flags().VisitAll(func(f *pflag.Flag) {
		switch like := shared.Lookup(f.Name); {
		case f.Hidden || f.Name == "help":
		case like != nil && like.Usage == f.Usage:
			common.AddFlag(f)
		default:
			own.AddFlag(f)
		}
	})
	return own, common
}

// CommonFlags returns the flags of every command that writes arrays.
func CommonFlags() *pflag.FlagSet {
	flags := new(pflag.FlagSet)
	flags.SortFlags = false
	new(jobFlags).register(flags)
	return flags
}

// helpText leads with the examples, which are what most readers came for.
func helpText(command *cobra.Command) string {
	// Wrapping is for people, so text that goes to grep keeps each flag on one line.
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
		}
	}
	fmt.Fprintln(&text, command.Short)
	section("Examples", command.Example)
	section("Usage", "  "+command.UseLine())
	section("Aliases", strings.TrimRight("  "+strings.Join(command.Aliases, ", "), " "))
	if details := Details(command); details != "" {
		fmt.Fprintf(&text, "\n%s\n", details)
	}
	for _, group := range command.Groups() {
		var rows strings.Builder
		for _, child := range command.Commands() {
			if child.GroupID == group.ID {
				fmt.Fprintf(&rows, "  %-*s  %s\n", child.NamePadding(), child.Name(), child.Short)
			}
		}
		section(group.Title, rows.String())
	}
	own, common := Flags(command)
	section("Flags", own.FlagUsagesWrapped(width))
	section("Common flags", common.FlagUsagesWrapped(width))
	if !command.HasParent() {
		text.WriteString("\n'gpuarr help COMMAND' shows a command's examples and flags.\n")
	}
	return text.String()
}
