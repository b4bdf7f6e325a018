package cli

import "github.com/spf13/cobra"

// computeCommands are those that work out new elements, or pick them by other arrays.
func computeCommands() []*cobra.Command {
	return []*cobra.Command{astypeCommand(), viewCommand()}
}
