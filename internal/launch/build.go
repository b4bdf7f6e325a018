package launch

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"gpuarr/internal/backend"
	"gpuarr/internal/kernel"
)

// builder returns the function that compiles the program, with more defines, for the job's device. Any goroutine may call it.
func (k *Kernel) builder(defines []string) (func() (backend.Program, error), error) {
	key := fmt.Sprintf("%q %q", k.Program.Name, defines)
	if k.built[key] == nil {
		device, err := k.job.Programmable(&k.Program)
		if err != nil {
			return nil, err
		}
		p := k.Program
		p.Defines = slices.Concat(p.Defines, defines)
		k.built[key] = sync.OnceValues(func() (backend.Program, error) { return device.Build(&p) })
	}
	return k.built[key], nil
}

// build compiles the program once for each list of defines, and shows the warnings.
func (k *Kernel) build(defines []string) (backend.Program, error) {
	build, err := k.builder(defines)
	if err != nil {
		return nil, err
	}
	built, err := build()
	if err == nil {
		k.warn(built.Binary())
	}
	return built, err
}

func (k *Kernel) warn(b *kernel.Binary) {
	for _, warning := range b.Warnings {
		k.host.Warn("warning: " + warning)
	}
	k.host.Warn(b.Log)
}

// buildAhead compiles the program for several lists of defines, in order and on all cores, until stop is called.
func (k *Kernel) buildAhead(lists [][]string) (stop func()) {
	queue := make(chan func() (backend.Program, error), len(lists))
	for _, defines := range lists {
		// An error comes up again when the program is needed.
		if build, err := k.builder(defines); err == nil {
			queue <- build
		}
	}
	close(queue)
	var (
		workers sync.WaitGroup
		stopped atomic.Bool
	)
	for range min(runtime.GOMAXPROCS(0), len(lists)) {
		workers.Go(func() {
			for build := range queue {
				if !stopped.Load() {
					_, _ = build()
				}
			}
		})
	}
	return func() {
		stopped.Store(true)
		workers.Wait()
	}
}
