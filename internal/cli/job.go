package cli

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/exec"
	"gpuarr/internal/host"
	"gpuarr/internal/kernel"
	"gpuarr/internal/npy"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
)

// job is one run of a command that writes arrays: the road from its graph to its files.
type job struct {
	jobFlags
	inputs   store.Inputs
	outputs  store.Outputs
	saved    []plan.Output
	calls    []*ops.Call  // of kernels, which run even if nothing of theirs is saved
	room     backend.Room // on the device, if there are any
	finished bool         // building did all that was asked

	backendOptions backend.Options
	choice         choice
	// device waits for the backend that startDevice began to open.
	device func() (backend.Backend, error)
}

// asJob gives a command the common flags, and has it run what build saves.
func asJob(command *cobra.Command, build func(j *job, args []string) error) *cobra.Command {
	j := &job{}
	j.register(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		started := time.Now()
		j.outputs.Inputs, j.outputs.Sync, j.backendOptions = &j.inputs, j.sync, j.options()
		if units := command.Flags().Lookup(computeUnitsFlag); units != nil {
			j.backendOptions.ComputeUnits = int(*units.Value.(*countFlag))
		}
		if j.profile {
			j.backendOptions.Profile = new(backend.Profile)
		}
		defer j.inputs.Close()
		defer j.outputs.Close()
		if err := j.check(); err != nil {
			return err
		}
		err := build(j, args)
		if err == nil && !j.finished {
			err = j.run(started)
		}
		// A driver that is still starting must not meet the end of the process.
		if err != nil && j.device != nil && !j.explain {
			_, _ = j.device()
		}
		return err
	}
	return command
}

// outputFlag adds -o, for a command with one output.
func outputFlag(command *cobra.Command) *string {
	return command.Flags().StringP("output", "o", store.StandardStream, "write to `PATH`; - is standard output")
}

// fortran reports whether outputs are stored in Fortran order.
func (j *job) fortran() bool { return j.order == "F" || j.order == "A" && j.inputs.FirstIsFortran() }

// save adds an output.
func (j *job) save(name string, a ops.Array) error {
	if name == "" {
		return errs.Usagef("the output's name is empty")
	}
	header := npy.Header{DType: a.DType(), Shape: a.Shape(), Fortran: j.fortran()}
	file, err := j.outputs.Add(name, header)
	if err != nil {
		return err
	}
	if header.Fortran {
		a = ops.T(a)
	}
	j.saved = append(j.saved, plan.Output{Array: a, File: file})
	return nil
}

// startDevice chooses the device, unless that is done, and opens it in the
// background: a GPU's driver takes longer to start than a gigabyte takes to read.
// The device is never closed, as the end of the process does that sooner.
func (j *job) startDevice(auto chooser) (err error) {
	if j.device != nil {
		return nil
	}
	if j.choice, err = j.choose(auto); err != nil {
		return err
	}
	j.device = sync.OnceValues(func() (device backend.Backend, err error) {
		err = host.Guard(func() (err error) {
			device, err = j.choice.open(j.backendOptions)
			return err
		})
		return device, err
	})
	if j.choice.discrete() && !j.explain {
		go j.device() //nolint:errcheck // the next call returns the same error
	}
	return nil
}

// programmable waits for the job's device, which must be able to run a program.
func (j *job) programmable(p *kernel.Program) (backend.Programmable, error) {
	if !j.choice.discrete() {
		return nil, errs.WithHint(fmt.Errorf("device %s runs no kernels (%s)", j.choice.name, j.choice.reason),
			"use --device cuda or opencl; PoCL is an OpenCL for the CPU")
	}
	if !p.Dialect.RunsOn(j.choice.language()) {
		return nil, errs.WithHint(fmt.Errorf("%s is %s, which device %s cannot run (%s)", p.Label(), p.Dialect, j.choice.name, j.choice.reason),
			"--device auto picks one that can; a kernel in CLUDA runs on both")
	}
	device, err := j.device()
	if err != nil {
		return nil, err
	}
	return device.(backend.Programmable), nil
}

func (j *job) run(started time.Time) error {
	if err := j.startDevice(forMoves); err != nil {
		return err
	}
	limits := plan.Limits{
		Memory: int(j.memory), DeviceMemory: int(j.deviceMemory),
		Threads: j.backendOptions.Threads, Discrete: j.choice.discrete(), Room: j.room,
	}
	if limits.Memory == 0 {
		limits.Memory = max(host.FreeMemory()/2, minBudget)
	}
	p, err := plan.New(j.saved, limits, j.calls...)
	if err != nil {
		return err
	}
	if j.explain {
		info, err := j.choice.info()
		if err == nil {
			_, err = fmt.Printf("device: %s, %s (%s)\n%v", info.ID, info.Name, j.choice.reason, p)
		}
		return err
	}
	var done atomic.Int64
	startProgress(&done, p.Bytes())
	err = exec.Run(p, exec.Env{
		Device: j.device, Inputs: &j.inputs, Outputs: &j.outputs,
		ScratchDir: cmp.Or(j.tmpdir, j.outputs.Dir()), Profile: j.backendOptions.Profile, Progress: &done,
	})
	stopProgress()
	if err == nil && j.profile {
		printProfile(j.backendOptions.Profile, time.Since(started), p.Bytes())
	}
	return err
}
