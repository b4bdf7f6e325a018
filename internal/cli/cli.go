// Package cli is the command line. A command only parses its arguments and builds
// lazy arrays; job takes them from there. This is the one package that names backends.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gpuarr/internal/errs"
	"gpuarr/internal/host"
	"gpuarr/internal/pretty"
	"gpuarr/internal/store"
)

// Exit statuses.
const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
)

// failsWithTwo marks a command whose status 1 is an answer, so that trouble must be 2.
const failsWithTwo = "fails with 2"

// Main runs a command line and returns the exit status.
func Main(args []string) int {
	store.Warn = func(message string) { fmt.Fprintf(os.Stderr, "gpuarr: warning: %s\n", printable(message)) }
	root := newRoot()
	root.SetArgs(flagsFirst(root, args))
	command := root
	err := host.Guard(func() (err error) {
		command, err = root.ExecuteC()
		return err
	})
	if err == nil {
		return exitSuccess
	}
	if status := exitStatus(0); errors.As(err, &status) {
		return int(status)
	}
	// Whoever closed the pipe has all that they wanted.
	if !errors.Is(err, syscall.EPIPE) {
		report(command, err)
	}
	if errs.IsUsage(err) || command.Annotations[failsWithTwo] != "" {
		return exitUsage
	}
	return exitFailure
}

// Abandon removes unfinished outputs. It is for a process that is about to die of a signal.
func Abandon() {
	abandonWorker()
	store.Abandon()
	stopProgress()
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "gpuarr",
		Short: "Look into, re-lay out and compute with .npy, .npz and .safetensors files, on the CPU, CUDA or OpenCL",
		Example: `  gpuarr info model.safetensors
  gpuarr transpose images.npy 0,3,1,2 -o nchw.npy
  gpuarr index big.npy '::2, -100:' | gpuarr reshape - -1 -o flat.npy
  gpuarr concatenate part-*.npy -o all.npy
  gpuarr kernel saxpy.cu a=2.5 x=x.npy y=y.npy n=x.size -o y=result.npy`,
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
		Args:                       cobra.ArbitraryArgs,
		// After a mistyped command, its flags are not what is wrong.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE:               unknownCommand,
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return errs.Usagef("%w", err) })
	root.AddCommand(
		copyCommand(), reshapeCommand(), transposeCommand(), indexCommand(), concatenateCommand(), splitCommand(),
		kernelCommand(), mapCommand(), cacheCommand(),
	)
	root.AddCommand(fileCommands()...)
	root.AddCommand(computeCommands()...)
	return root
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, root.UsageString())
		return errs.Usagef("no command given")
	}
	err := errs.Usagef("unknown command %q", args[0])
	if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
		return errs.WithHint(err, "did you mean %s?", strings.Join(similar, " or "))
	}
	return err
}

// report prints an error, and a hint where there is one.
func report(command *cobra.Command, err error) {
	prefix, hint := strings.ReplaceAll(command.CommandPath(), " ", ": "), errs.Hint(err)
	if errs.IsUsage(err) {
		hint = cmp.Or(hint, fmt.Sprintf("see '%s --help'", command.CommandPath()))
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", prefix, printable(strings.TrimSpace(err.Error())))
	if hint != "" {
		fmt.Fprintf(os.Stderr, "hint: %s\n", printable(hint))
	}
}

// printable escapes the control characters that a file's name or content could send to the terminal.
func printable(text string) string { return pretty.Escape(text, "\n\t") }
