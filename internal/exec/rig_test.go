package exec_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/exec"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/npy"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
	"gpuarr/internal/units"
)

func must(t interface {
	Helper()
	Fatal(...any)
}, err error,
) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig takes a graph to its files as the command line does, in a folder of its own.
type rig struct {
	t       *testing.T
	dir     string
	count   int // of the files named so far
	device  *audited
	inputs  store.Inputs
	outputs store.Outputs
	saved   []plan.Output
	plan    *plan.Plan
}

func newRig(t *testing.T, device backend.Backend) *rig {
	r := &rig{t: t, dir: t.TempDir(), device: &audited{Backend: device}}
	r.outputs.Inputs = &r.inputs
	return r
}

func (r *rig) close() {
	r.inputs.Close()
	r.outputs.Close()
	must(r.t, os.RemoveAll(r.dir))
}

func (r *rig) newName(pipe bool) string {
	r.count++
	name := filepath.Join(r.dir, fmt.Sprintf("%d.npy", r.count))
	if pipe {
		must(r.t, unix.Mkfifo(name, 0o600))
	}
	return name
}

func (r *rig) open(content []byte, pipe bool) *graph.Source {
	name := r.newName(pipe)
	if pipe {
		go os.WriteFile(name, content, 0) //nolint:errcheck // a short write shows as a truncated input
	} else {
		must(r.t, os.WriteFile(name, content, 0o600))
	}
	a, err := r.inputs.Open(name)
	must(r.t, err)
	return a
}

// output saves a, and returns a function that gives the file's content after the run.
func (r *rig) output(a graph.Array, pipe bool) func() []byte {
	name := r.newName(pipe)
	file, err := r.outputs.Add(name, npy.Header{DType: a.DType(), Shape: a.Shape()})
	must(r.t, err)
	r.saved = append(r.saved, plan.Output{Array: a, File: file})
	read := func() []byte {
		content, _ := os.ReadFile(name) // an absent file gives nil
		return content
	}
	if !pipe {
		return read
	}
	piped := make(chan []byte, 1)
	go func() { piped <- read() }()
	return func() []byte { return <-piped }
}

// run runs the plan, and checks that it kept to its budget and freed all that it took.
func (r *rig) run(limits plan.Limits) (err error) {
	limits.Discrete = r.device.Info().Backend != cpu.Name
	limits.Capacity = func() (backend.Capacity, error) { return backend.Capacity{Free: units.GiB, Largest: units.GiB}, nil }
	engine := exec.Executor{Env: exec.Env{Device: func() (backend.Backend, error) { return r.device, nil }, Inputs: &r.inputs}}
	if r.plan, err = engine.Plan(plan.Work{Outputs: r.saved}, limits); err != nil {
		return err
	}
	var progress atomic.Int64
	err = cmp.Or(engine.Run(r.plan, func() string { return r.dir }, &progress), engine.Close())
	if err == nil {
		err = r.inputs.Finish()
	}
	if err == nil {
		err = r.outputs.Commit()
	}
	taken := int(r.device.total.Load())
	if limits.Discrete && limits.DeviceMemory > 0 && taken > limits.DeviceMemory {
		return fmt.Errorf("took %d bytes of the device's %d", taken, limits.DeviceMemory)
	}
	slots := map[*plan.Slot]bool{}
	for s, access := range r.plan.Access {
		if slot := r.plan.Slots[s]; access == plan.Mapped {
			taken += s.Size()
		} else if access == plan.InMemory && !slots[slot] {
			taken, slots[slot] = taken+slot.Size, true
		} else if access == plan.OnDevice && !slots[slot] {
			taken, slots[slot] = taken-slot.Size, true
		}
	}
	switch live := r.device.live.Load(); {
	case taken > limits.Memory:
		return fmt.Errorf("took %d bytes of %d", taken, limits.Memory)
	case live != 0:
		return fmt.Errorf("%d buffers were never freed", live)
	case err == nil && int(progress.Load()) != r.plan.Bytes():
		return fmt.Errorf("progress ended at %d of %d", progress.Load(), r.plan.Bytes())
	}
	return err
}

// audited counts a backend's allocations, and calls a hook before each copy.
type audited struct {
	backend.Backend
	total, live atomic.Int64
	beforeCopy  func() error
}

type auditedBuffer struct {
	backend.Buffer
	owner *audited
}

func (b auditedBuffer) Free() error {
	b.owner.live.Add(-1)
	return b.Buffer.Free()
}

func (a *audited) Alloc(size int) (backend.Buffer, error) {
	b, err := a.Backend.Alloc(size)
	if err != nil {
		return nil, err
	}
	a.total.Add(int64(size))
	a.live.Add(1)
	return auditedBuffer{b, a}, nil
}

func plain(v backend.View) backend.View {
	if b, ok := v.Buffer.(auditedBuffer); ok {
		v.Buffer = b.Buffer
	}
	return v
}

func (a *audited) Upload(dst backend.View, fill backend.ChunkFunc) error {
	return a.Backend.Upload(plain(dst), fill)
}

func (a *audited) Download(src backend.View, drain backend.ChunkFunc) error {
	return a.Backend.Download(plain(src), drain)
}

func (a *audited) Copy(dst, src backend.View) error {
	if a.beforeCopy != nil {
		if err := a.beforeCopy(); err != nil {
			return err
		}
	}
	return a.Backend.Copy(plain(dst), plain(src))
}

func plainAll(views []backend.View) (all []backend.View) {
	for _, v := range views {
		all = append(all, plain(v))
	}
	return all
}

func (a *audited) Map(dst backend.View, p *expr.Program, inputs []backend.View) error {
	return a.Backend.Map(plain(dst), p, plainAll(inputs))
}

func (a *audited) Reduce(dst backend.View, r *expr.Reduction, count int, p *expr.Program, inputs []backend.View) error {
	return a.Backend.Reduce(plain(dst), r, count, p, plainAll(inputs))
}

func (a *audited) Join(dst backend.View, axis int, parts []backend.View) error {
	return a.Backend.Join(plain(dst), axis, plainAll(parts))
}

func (a *audited) Take(dst, src, offsets backend.View, align int) error {
	return a.Backend.Take(plain(dst), plain(src), plain(offsets), align)
}
