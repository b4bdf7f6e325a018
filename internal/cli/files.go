package cli

import "github.com/spf13/cobra"

// fileCommands are those that look at things, and those that deal in other containers than one .npy file.
func fileCommands() []*cobra.Command {
	return []*cobra.Command{
		fromfileCommand(), tofileCommand(), appendCommand(),
		infoCommand(), showCommand(), statsCommand(), compareCommand(), devicesCommand(), benchCommand(),
	}
}
