// Package engine takes a graph to its outputs. It chooses the device, plans and runs the work, keeps values
// from one plan to the next, does one part of a sharded job, and commits. Commands and scripts both go through it.
package engine

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gpuarr/internal/backend"
	"gpuarr/internal/eager"
	"gpuarr/internal/exec"
	"gpuarr/internal/graph"
	"gpuarr/internal/host"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/shard"
	"gpuarr/internal/store"
	"gpuarr/internal/units"
	"gpuarr/internal/zarr"
)

// MinBudget is the least memory that a plan can work in.
const MinBudget = 64 * units.KiB

// Options say how a job is run. The zero value gives the defaults.
type Options struct {
	Device  string // see Choose
	Backend backend.Options
	Order   string // of the outputs: "C", "F", or "A" to follow the first input
	// Memory and DeviceMemory are budgets in bytes. Zero leaves them to what is free.
	Memory, DeviceMemory int
	TempDir              string       // for scratch files
	Sync, Compress       bool         // see store.Outputs
	Zarr                 zarr.Options // likewise
	Explain              bool         // print the plans, and run only those that the graph depends on

	// Shard is set if this process is one of many that write the output. With CheckShards it only lists the missing parts.
	Shard       *shard.Task
	CheckShards bool
	// Recipe is all that decides the result apart from the inputs, such as a script's text. The tasks of a sharded job must agree on it.
	Recipe []string

	// OnProgress, if set, is given a count of bytes that rises to total until stop is called.
	OnProgress func(done *atomic.Int64, total int) (stop func())
	// OnLoop is the same for a count of a script's own. The total is negative if it is not known.
	OnLoop func(label string, done *atomic.Int64, total int) (stop func())
	// OnLaunch, if set, is told the names of the user's kernels that are about to run.
	OnLaunch func(kernels string)
}

// Job is the inputs, outputs and device of one command. It must be closed.
type Job struct {
	Options
	Inputs  store.Inputs
	Outputs store.Outputs
	// Calls are kernels that run even if nothing of theirs is saved.
	Calls []*graph.Call
	// Scheduler, if set, does the work of Compute, in as many plans as it likes.
	Scheduler func(outputs ...plan.Output) error
	// BeforeCommit is work that follows the writing of what was saved.
	BeforeCommit []func() error
	// Unrepeatable is why two runs would give different results, if they would. Such a job cannot be sharded.
	Unrepeatable string
	// Done is set by a command that has nothing left to write or commit once it is built.
	Done bool
	// Written counts the bytes of all passes so far.
	Written int

	saved             []plan.Output
	warnings          []string // printed if the job succeeds
	foreignExtensions []string // that have a warning already

	executor    exec.Executor
	eager       *eager.Engine // nil unless a script has asked for it
	limits      plan.Limits
	inProgress  bool   // OnProgress was called and not yet stopped
	stopLoop    func() // set while it is OnLoop that was
	choice      Choice
	choiceShown bool // by Explain
	// backend waits for the device that StartDevice began to open.
	backend func() (backend.Backend, error)

	prospects
}

// New returns a job with no inputs or outputs. It starts no device.
func New(options Options) *Job {
	j := &Job{Options: options}
	j.Backend.Threads, j.Backend.Frugal = Threads(j.Backend.Threads), j.DeviceMemory > 0
	j.Inputs.ScratchDir, j.Inputs.Threads, j.Outputs.Zarr = j.TempDir, j.Backend.Threads, j.Zarr
	j.Outputs.Inputs, j.Outputs.Sync, j.Outputs.Compress = &j.Inputs, j.Sync, j.Compress
	if j.Memory > 0 {
		host.LimitGarbage(j.Memory)
		j.Inputs.Budget = &store.Budget{Limit: j.Memory}
	} else if j.Shard != nil && j.Shard.OnHost > 1 {
		j.Memory = max(host.FreeMemory()/2/j.Shard.OnHost, MinBudget)
	}
	return j
}

// Close frees the job's memory, and removes any outputs that were not committed.
func (j *Job) Close() {
	_ = j.executor.Close() // the outputs do not depend on it
	if j.eager != nil {
		j.eager.Close()
	}
	j.Outputs.Close()
	j.Inputs.Close()
}

// Run calls build, which saves arrays, and then writes and commits them.
func (j *Job) Run(build func() error) error {
	err := build()
	if j.stopLoop != nil { // the script left a loop early
		j.stopLoop()
	}
	if err == nil {
		err = j.finish()
	}
	if err != nil {
		// The process must not end while a driver is still starting.
		if j.backend != nil && !j.Explain {
			_, _ = j.backend()
		}
		return err
	}
	for _, message := range slices.Concat(j.warnings, j.Outputs.Warnings) {
		store.Warn(message)
	}
	return nil
}

// finish writes what was saved, and commits it.
func (j *Job) finish() error {
	if j.Shard != nil {
		return j.runShard()
	}
	if j.Done {
		return nil
	}
	if err := j.Compute(j.saved...); err != nil || j.Explain {
		return err
	}
	for _, step := range j.BeforeCommit {
		if err := step(); err != nil {
			return err
		}
	}
	return j.Commit()
}

// WarnLater adds a warning that is printed if the job succeeds.
func (j *Job) WarnLater(message string) { j.warnings = append(j.warnings, message) }

// Compute writes some outputs now, after the job's Calls. With Explain it only prints the plan.
func (j *Job) Compute(outputs ...plan.Output) error {
	if j.Scheduler != nil {
		return j.Scheduler(outputs...)
	}
	return j.Perform(plan.Work{Outputs: outputs, Calls: j.Calls})
}

// Perform plans some work and runs it. With Explain it only prints the plan.
func (j *Job) Perform(work plan.Work) error { return j.perform(work, !j.Explain) }

// Reader returns a function that computes small arrays made from the given ones, which stay usable afterwards.
// It runs even with Explain, as the rest of the graph depends on the values.
func (j *Job) Reader(from ...graph.Array) ops.Reader {
	return func(arrays ...graph.Array) ([][]byte, error) {
		return j.read(plan.Work{Retained: from}, true, arrays)
	}
}

// read is perform, and also returns the elements of some small arrays.
func (j *Job) read(work plan.Work, run bool, arrays []graph.Array) ([][]byte, error) {
	data := make([][]byte, len(arrays))
	for i, a := range arrays {
		data[i] = make([]byte, graph.Bytes(a))
		work.Outputs = append(work.Outputs, plan.Output{Array: a, File: graph.Buffer("a value", data[i])})
	}
	return data, j.perform(work, run)
}

// perform plans some work, prints the plan for Explain, and runs it if run is set.
func (j *Job) perform(work plan.Work, run bool) error {
	if len(work.Outputs)+len(work.Calls)+len(work.Settle) == 0 {
		return nil
	}
	j.announce(work.Calls)
	if err := j.StartDevice(ForFiles); err != nil {
		return err
	}
	j.limits = j.Limits()
	if taken := j.Inputs.Budget.Taken(); taken > 0 {
		j.limits.Memory = max(j.Memory-taken, min(j.Memory, units.MiB))
	}
	j.limits.LeastForChunks, j.limits.MostForChunks = j.Inputs.ChunkDemand(j.limits.Threads)
	if j.Inputs.Budget == nil && j.limits.LeastForChunks > j.limits.Memory/2 {
		j.Inputs.ChunkReserve = j.limits.Cache() / 2 // a default budget is no reason to refuse a large chunk
	}
	p, err := j.executor.Plan(work, j.limits)
	if err == nil && j.moveToGPU(p) {
		p, err = j.executor.Plan(work, j.limits)
	}
	if err == nil && j.Explain {
		err = j.explain(p)
	}
	if err != nil || !run {
		return err
	}
	done, stop := j.Progress(p.Bytes())
	defer stop()
	j.Written += p.Bytes()
	j.executor.Device = j.deviceFor(p)
	return j.executor.Run(p, j.ScratchDir, done)
}

// Limits returns what every plan must stay within. The first call fixes them, and must follow StartDevice.
func (j *Job) Limits() plan.Limits {
	if j.executor.Device != nil {
		return j.limits
	}
	j.executor.Env = exec.Env{Device: j.backend, Inputs: &j.Inputs, Profile: j.Backend.Profile}
	j.limits = plan.Limits{
		Memory: j.Memory, DeviceMemory: j.DeviceMemory, Threads: j.Backend.Threads, Discrete: j.choice.discrete(),
		Capacity: sync.OnceValues(j.capacity), Cache: sync.OnceValue(host.FreeMemory), Disk: func() int { return store.FreeSpace(j.ScratchDir()) },
	}
	if j.Memory == 0 {
		j.limits.Memory = max(host.FreeMemory()/2, MinBudget)
	}
	return j.limits
}

// Holds reports whether the last plan kept a Storage.
func (j *Job) Holds(s graph.Storage) bool { return j.executor.Holds(s) }

// ScratchDir returns the folder for scratch files.
func (j *Job) ScratchDir() string {
	if j.TempDir != "" {
		return j.TempDir
	}
	return store.ScratchDir(j.Outputs.Dir())
}

// Progress returns a counter of bytes that is reported until stop is called. Only the
// outermost counter is reported, so work that takes many plans can show one bar for them all.
func (j *Job) Progress(total int) (done *atomic.Int64, stop func()) {
	done = new(atomic.Int64)
	if j.inProgress || j.OnProgress == nil {
		return done, func() {}
	}
	j.inProgress = true
	stopReport := j.OnProgress(done, total)
	return done, func() {
		j.inProgress = false
		stopReport()
	}
}

func (j *Job) announce(calls []*graph.Call) {
	var names []string
	for _, c := range calls {
		if !slices.Contains(names, c.Function.Name) {
			names = append(names, c.Function.Name)
		}
	}
	if names != nil && j.OnLaunch != nil {
		j.OnLaunch(strings.Join(names, " or "))
	}
}

// explain prints a plan, after the device if that is new.
func (j *Job) explain(p *plan.Plan) error {
	if !j.choiceShown {
		j.choiceShown = true
		info, err := j.choice.info()
		if err != nil {
			return err
		}
		fmt.Printf("device: %s, %s (%s)\n", info.ID, info.Name, j.choice.reason)
	}
	_, err := fmt.Print(p)
	return err
}
