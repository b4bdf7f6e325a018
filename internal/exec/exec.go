// Package exec runs a plan. A few workers each take a tile, read it, compute it
// and write it; that they do so at different moments is all the overlap there is.
package exec

import (
	"errors"
	"sync"
	"sync/atomic"
	"syscall"

	"gpuarr/internal/backend"
	"gpuarr/internal/host"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
)

// Env is what a plan runs in.
type Env struct {
	// Device waits for the backend. It is called as late as possible, so that a
	// driver can start while files are opened, mapped and paged in.
	Device     func() (backend.Backend, error)
	Inputs     *store.Inputs
	ScratchDir string
	Profile    *backend.Profile // may be nil
	Progress   *atomic.Int64    // counts up to the plan's Bytes
}

type run struct {
	Env
	plan       *plan.Plan
	places     map[ops.Storage]*place
	workspaces []workspace
}

// Run carries out a plan. Its outputs are then finished, but not committed.
func Run(p *plan.Plan, env Env) error {
	r := &run{Env: env, plan: p, places: map[ops.Storage]*place{}, workspaces: make([]workspace, p.Workers)}
	err := r.steps()
	if cleanup := r.release(); err == nil {
		err = cleanup
	}
	if errors.Is(err, host.ErrFault) || errors.Is(err, syscall.EFAULT) {
		// A fault does not say which file it was, but the usual cause can be looked for.
		if shrunk := env.Inputs.Shrunk(); shrunk != nil {
			return shrunk
		}
	}
	return err
}

func (r *run) steps() error {
	if err := r.prepare(); err != nil {
		return err
	}
	for _, step := range r.plan.Steps {
		var err error
		switch step := step.(type) {
		case plan.Spool:
			err = r.spool(step.Pipe)
		case plan.Passes:
			err = r.passes(step)
		case plan.Allocate:
			err = r.allocate(step.Call)
		case plan.Launch:
			err = r.launch(step)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) release() error {
	var failures []error
	for i := range r.workspaces {
		failures = append(failures, r.workspaces[i].free())
	}
	for _, p := range r.places {
		failures = append(failures, r.closePlace(p))
	}
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

// share calls work once for each number below n, handing the numbers out in
// order among some workers. It hands out no more after a failure, and returns the first.
func share(workers, n int, work func(worker, number int) error) error {
	var (
		next    atomic.Int64
		failure atomic.Pointer[error]
		group   sync.WaitGroup
	)
	serve := func(worker int) {
		for failure.Load() == nil {
			number := int(next.Add(1)) - 1
			if number >= n {
				return
			}
			if err := host.Guard(func() error { return work(worker, number) }); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		}
	}
	// The caller is one of them, so a small job starts no thread.
	for worker := 1; worker < min(workers, n); worker++ {
		group.Go(func() { serve(worker) })
	}
	serve(0)
	group.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
