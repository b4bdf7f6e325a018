// Package plan turns lazy arrays and a memory budget into passes and tiles.
// It is pure: it touches no file and no device.
package plan

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// Output is an array and the file that receives its elements in C order.
type Output struct {
	Array ops.Array
	File  ops.File
}

// Limits are what a run may use.
type Limits struct {
	Memory       int
	DeviceMemory int // zero if the user set none
	Threads      int
	Discrete     bool         // the device has its own memory, so every byte is uploaded and downloaded
	Room         backend.Room // on the device; needed only for kernels
}

// Plan is the work of one command.
type Plan struct {
	Limits
	Steps   []Step
	Workers int // tiles in flight
	// Workspace is the device memory that each worker needs for its largest tile.
	Workspace int
	// OnDevice is the most device memory that the arrays of kernels take at once.
	OnDevice int
	// Storages lists everything that is read or written, in order of first use.
	Storages []ops.Storage
	Access   map[ops.Storage]Access
}

// Step is a part of a plan that starts when the one before it has finished.
type Step interface{ step() }

// Spool reads a pipe to its end, into the place that its Access names.
type Spool struct{ Pipe ops.File }

// Passes are independent of one another, so their tiles share one queue.
type Passes []*Pass

func (Spool) step()  {}
func (Passes) step() {}

// Pass writes the elements of an array to a Storage in C order, tile by tile.
type Pass struct {
	Array ops.Array
	To    ops.Storage
	Grid  layout.Grid
	// A pipe at either end makes the tiles take turns there.
	ReadsInOrder, WritesInOrder bool
}

// New plans the writing of outputs, and calls that must run even if no output needs them.
func New(outputs []Output, limits Limits, calls ...*ops.Call) (*Plan, error) {
	p := &planner{
		Plan:  &Plan{Limits: limits, Access: map[ops.Storage]Access{}},
		reads: map[ops.Storage][]layout.Layout{},
		calls: map[*ops.Call]bool{},
	}
	for _, c := range calls {
		p.call(c)
	}
	final := make(Passes, len(outputs))
	for i, out := range outputs {
		final[i] = &Pass{Array: unwrap(out.Array), To: out.File}
		p.require(final[i].Array)
	}
	p.add(final)
	if err := p.reserve(); err != nil {
		return nil, err
	}
	p.place(outputs)
	p.tile()
	return p.Plan, nil
}

type planner struct {
	*Plan
	reads map[ops.Storage][]layout.Layout // every use of each Storage
	calls map[*ops.Call]bool              // that have their steps
	spare int                             // memory not yet promised to anything
}

// unwrap drops a Temp that would only be copied out byte for byte. That makes a
// reshape at the root of a graph nothing but a different header.
func unwrap(a ops.Array) ops.Array {
	if s, ok := a.(*ops.Source); ok && s.Layout.IsDense() {
		if temp, ok := s.Data.(*ops.Temp); ok && temp.Size() == ops.Bytes(s) {
			return unwrap(temp.Of)
		}
	}
	return a
}

// require adds the steps that must come before a pass over a.
func (p *planner) require(a ops.Array) {
	for s := range ops.Sources(a) {
		p.reads[s.Data] = append(p.reads[s.Data], s.Layout)
		if len(p.reads[s.Data]) > 1 {
			continue
		}
		switch data := s.Data.(type) {
		case *ops.Temp:
			of := unwrap(data.Of)
			p.require(of)
			p.add(Passes{{Array: of, To: data}})
		case *ops.Operand:
			p.call(data.Call)
		default:
			p.Storages = append(p.Storages, s.Data)
		}
	}
}

func (p *planner) add(passes Passes) {
	p.Steps = append(p.Steps, passes)
	for _, pass := range passes {
		p.Storages = append(p.Storages, pass.To)
	}
}

// Bytes returns the size of everything that the steps write, which is the measure of progress.
func (p *Plan) Bytes() int {
	total := 0
	for _, step := range p.Steps {
		switch step := step.(type) {
		case Spool:
			total += step.Pipe.Size()
		case Passes:
			for _, pass := range step {
				total += pass.To.Size()
			}
		}
	}
	return total
}

const (
	// With less than this each, fewer workers with longer runs finish sooner.
	workerShare = 8 * units.MiB
	// This many threads filling pinned buffers keep a PCIe link busy.
	maxDiscreteWorkers = 8
	// Tiles gain nothing from more device memory, and any GPU has this much.
	defaultTileMemory = 512 * units.MiB
)

// shareOut divides the memory left after placement among workers, and returns each one's share.
func (p *planner) shareOut() int {
	memory, most := p.spare, p.Threads
	if p.Discrete {
		// An OpenCL device may take its memory from the host, so the host's budget binds too.
		memory, most = p.leftOnDevice(min(memory, defaultTileMemory)), min(most, maxDiscreteWorkers)
	}
	// Two workers are the fewest that overlap reading with writing.
	p.Workers = min(max(memory/workerShare, 2), most)
	return memory / p.Workers
}
