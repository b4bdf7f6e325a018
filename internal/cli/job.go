package cli

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpuarr/internal/backend"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/shard"
	"gpuarr/internal/store"
	"gpuarr/internal/sys"
)

// asJob gives a command the common flags, and has the engine write what build saves.
func asJob(command *cobra.Command, build func(j *engine.Job, args []string) error) *cobra.Command {
	f := &jobFlags{Options: engine.Options{OnProgress: startProgress, OnLoop: startLoopProgress, OnLaunch: announceKernel}}
	f.register(command.Flags())
	if command.Flags().Lookup("output") != nil {
		command.Flags().BoolVar(&f.Compress, "compress", false, "deflate what is written to a .npz")
		addZarrFlags(command.Flags(), &f.Zarr)
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		started := time.Now()
		if err := f.check(); err != nil {
			return err
		}
		if err := f.shard.apply(&f.Options, command, args); err != nil {
			return err
		}
		if f.profile {
			f.Backend.Profile = new(backend.Profile)
		}
		j := engine.New(f.Options)
		defer j.Close()
		err := j.Run(func() error { return build(j, args) })
		if err == nil && f.profile && j.Written > 0 {
			printProfile(f.Backend.Profile, time.Since(started), j.Written)
		}
		return err
	}
	return command
}

// jobFlags are those of every command that writes arrays.
type jobFlags struct {
	engine.Options
	shard   shardFlag
	profile bool
}

func (f *jobFlags) register(flags *pflag.FlagSet) {
	addDeviceFlags(flags, &f.Options)
	f.Order = "C"
	flags.Var(parsed(&f.Order, parseOrder), "order", "storage `ORDER` of the output: C, F, or A to follow the first input")
	flags.Var(parsed(&f.Memory, parseBudget), "memory", "keep resident memory under `SIZE` + 64 MiB (default: half of what is free)")
	flags.Var(parsed(&f.DeviceMemory, parseBudget), "device-memory", "take at most `SIZE` of the device's memory for arrays")
	flags.StringVar(&f.TempDir, "tmpdir", "", "`DIR` for scratch files (default: beside the output)")
	flags.Var(&f.shard, "shard", "do one `PART` of the job: I/N, slurm or mpi; check lists the parts that are missing")
	flags.BoolVar(&f.Sync, "sync", false, "flush the output to disk before it appears")
	flags.BoolVar(&f.Explain, "explain", false, "print the device and the plan, and do nothing")
	flags.BoolVar(&f.profile, "profile", false, "print where the time went, on standard error")
}

func (f *jobFlags) check() error {
	if f.TempDir == "" {
		return nil
	}
	info, err := os.Stat(f.TempDir)
	if err == nil && !info.IsDir() {
		err = errors.New("not a directory")
	}
	return errs.File("--tmpdir "+f.TempDir, err)
}

// shardFlag is the value of --shard, and the task that it stands for.
type shardFlag struct {
	text string
	task shard.Task
}

// launchers can tell a process which task it is.
var launchers = map[string]func(shard.Process) (shard.Task, error){"slurm": shard.FromSlurm, "mpi": shard.FromMPI}

func (s *shardFlag) Set(text string) error {
	s.text = strings.ToLower(text)
	if launchers[s.text] != nil || s.text == "check" {
		return nil
	}
	part, err := shard.ParsePart(text)
	s.task = shard.Numbered(part, os.Getenv)
	return err
}

func (s *shardFlag) String() string { return s.text }
func (*shardFlag) Type() string     { return "shard" }

// apply makes a job one task of many, if the flag is given.
func (s *shardFlag) apply(options *engine.Options, command *cobra.Command, args []string) (err error) {
	switch {
	case s.text == "":
		return nil
	case !sys.Linux:
		// Only there is it sure to notice an input that has changed.
		return errors.New("--shard is not supported on this system; it needs Linux")
	case command.Flags().Lookup("output") == nil && command.Name() != "run":
		// Without -o, only a script has a way to name an output. Any other command must not start, as every task would repeat it.
		return engine.ErrNothingToShard
	}
	options.Shard, options.CheckShards, options.Recipe = &s.task, s.text == "check", commandLine(command, args)
	if launchers[s.text] == nil {
		return nil
	}
	process := shard.ThisProcess()
	s.task, err = launchers[s.text](process)
	if err == nil && process.InheritedArray(s.task) {
		store.Warn("--shard " + s.text + ": this job does one element's share of the job array that submitted it; " +
			"to do it all, unset SLURM_ARRAY_TASK_ID")
	}
	return errs.File("--shard "+s.text, err)
}

// commandLine returns the words of a command that can change its result, with the flags in a fixed order.
func commandLine(command *cobra.Command, args []string) []string {
	neutral := []string{"output", "shard", "device", "threads", "memory", "device-memory", "tmpdir", "sync", "explain", "profile"}
	words := []string{command.Name()}
	command.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(neutral, f.Name) {
			words = append(words, "--"+f.Name, f.Value.String())
		}
	})
	return slices.Concat(words, []string{"--"}, args)
}
