// Package cli is the command line. A command only parses its arguments and builds
// lazy arrays; package engine takes them from there.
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

// exitStatus is a failure that has been reported already.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// failures are those of a command that goes on to its next input after one.
type failures []error

func (f failures) Error() string { return errors.Join(f...).Error() }

// failsWithTwo marks a command that answers "no" with status 1, so its errors give status 2.
const failsWithTwo = "fails with 2"

// Main runs a command line and returns the exit status.
func Main(args []string) int {
	store.Warn = func(message string) { fmt.Fprintf(os.Stderr, "gpuarr: warning: %s\n", pretty.Printable(message)) }
	host.ObeyCPUQuota() // every default count of threads comes from GOMAXPROCS
	root := Root()
	if isCompletion(args) {
		root.SetArgs(prepareCompletion(root, args))
	} else {
		root.SetArgs(flagsFirst(root, args))
	}
	command := root
	err := host.Guard(func() (err error) {
		command, err = root.ExecuteC()
		return err
	})
	if err == nil {
		return exitSuccess
	}
	var status exitStatus
	if errors.As(err, &status) {
		return int(status)
	}
	// A reader that closes the pipe early, as head does, is not worth a message.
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

// report prints an error, and a hint where there is one.
func report(command *cobra.Command, err error) {
	if several := (failures{}); errors.As(err, &several) {
		for _, err := range several {
			report(command, err)
		}
		return
	}
	prefix, hint := strings.ReplaceAll(command.CommandPath(), " ", ": "), errs.Hint(err)
	if errs.IsUsage(err) {
		hint = cmp.Or(hint, fmt.Sprintf("see '%s --help'", command.CommandPath()))
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", prefix, pretty.Printable(strings.TrimSpace(err.Error())))
	if hint != "" {
		fmt.Fprintf(os.Stderr, "hint: %s\n", pretty.Printable(hint))
	}
}
