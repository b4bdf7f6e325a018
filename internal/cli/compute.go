package cli

import "github.com/spf13/cobra"

// computeCommands are those that work out new elements, or pick them by other arrays.
func computeCommands() []*cobra.Command {
	return []*cobra.Command{
		evalCommand(), runCommand(), astypeCommand(), viewCommand(), takeCommand(), setCommand(), stackCommand(),
		zerosCommand(), onesCommand(), fullCommand(), arangeCommand(), randomCommand(), permutationCommand(),
	}
}
