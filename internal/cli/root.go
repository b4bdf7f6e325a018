package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"gpuarr/internal/errs"
)

//go:generate go run ../../scripts/gendocs -reference ../../docs/reference.md

// Root returns the tree of commands. Help and the manual list them in the order of this function.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "gpuarr COMMAND",
		Short: "Look into, re-lay out and compute with arrays in .npy, .npz, .safetensors, Zarr, CSV and PNG files, on the CPU, CUDA or OpenCL",
		Long: `An input is a path, - for standard input, or ARCHIVE:MEMBER. The output goes to -o PATH,
or else to standard output. Results are NumPy's, and a file appears whole or not at all.`,
		Example: `  gpuarr info model.safetensors
  gpuarr transpose images.npy 0,3,1,2 -o nchw.npy
  gpuarr index big.npy '::2, -100:' | gpuarr astype - float16 -o small.npy
  gpuarr concatenate part-*.npy -o all.npy
  gpuarr eval '(x - x.mean(0)) / x.std(0)' x=features.npy -o z.npy
  gpuarr kernel saxpy.cu a=2.5 x=x.npy y=y.npy n=x.size -o y=result.npy`,
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
		Args:                       cobra.ArbitraryArgs,
		// After a mistyped command, its flags are not what is wrong.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	wantsVersion := root.Flags().Bool("version", false, "print the version and the build")
	root.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > 0:
			return unknownCommand(root, args[0])
		case *wantsVersion:
			return printVersion()
		}
		fmt.Fprint(os.Stderr, helpText(root))
		return errs.Usagef("no command given")
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return errs.Usagef("%w", err) })
	root.SetHelpFunc(func(command *cobra.Command, _ []string) { fmt.Print(helpText(command)) })
	help := helpCommand()
	root.SetHelpCommand(help)

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Look", infoCommand(), showCommand(), statsCommand(), compareCommand())
	group("Rearrange", copyCommand(), reshapeCommand(), transposeCommand(), indexCommand(), takeCommand(), setCommand())
	group("Join and split", concatenateCommand(), stackCommand(), appendCommand(), splitCommand())
	group("Convert", astypeCommand(), viewCommand(), fromfileCommand(), tofileCommand())
	group("Create", zerosCommand(), onesCommand(), fullCommand(), arangeCommand(), randomCommand(), permutationCommand())
	group("Compute", evalCommand(), runCommand(), mapCommand(), reduceCommand(), scanCommand(), kernelCommand())
	group("Set up", devicesCommand(), benchCommand(), cacheCommand(), completionCommand(), versionCommand(), help)
	return root
}

func unknownCommand(root *cobra.Command, name string) error {
	err := errs.Usagef("unknown command %q", name)
	if similar := root.SuggestionsFor(name); len(similar) > 0 {
		return errs.WithHint(err, "did you mean %s?", strings.Join(similar, " or "))
	}
	return errs.WithHint(err, "'gpuarr help' lists the commands")
}
