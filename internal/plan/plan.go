// Package plan turns lazy arrays and a memory budget into passes and tiles.
// It is pure: it touches no file and no device.
package plan

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Limits are what a run may use.
type Limits struct {
	Memory       int
	DeviceMemory int // zero if the user set none
	Threads      int
	Discrete     bool // the device has its own memory, so every byte is uploaded and downloaded
	// Capacity tells what a Discrete device had free before any plan ran. It waits
	// for the driver, so it is called only if something could stay on the device.
	Capacity func() (backend.Capacity, error)
	// Cache tells how much of their files the page cache can hold, and Disk how much room there is for
	// scratch. They are called only for arrays larger than the budget, and may be nil.
	Cache, Disk func() int
	// The chunks of the job's files need this much memory, and have no use for more than that much.
	LeastForChunks, MostForChunks int
}

// Plan is the way to do some Work.
type Plan struct {
	Limits
	// Fusion is the graph as the steps compute it. The executor commits it once they have.
	Fusion  *graph.Fusion
	Steps   []Step
	Workers int // tiles in flight
	// Workspace is the device memory that each worker needs for its largest tile, and Share the most that it may have.
	Workspace, Share int
	// Patches is how many scattered words the host may hold back from a HostFill in scratch.
	// Journal is nil, or scratch for putting them in order first.
	Patches int
	Journal graph.Storage
	// ChunkMemory is for the chunks of files, while they are decoded or encoded and while they wait.
	ChunkMemory int
	// OnDevice is the device memory that whole arrays take.
	OnDevice int
	// Storages lists everything that is read or written, in order of first use.
	Storages []graph.Storage
	Access   map[graph.Storage]Access
	// Slots hold what is not in a file, those that earlier plans filled included. Kept has those that outlast the plan.
	Slots map[graph.Storage]*Slot
	Kept  map[graph.Storage]*Slot
	// Windows has the Temps that are filled only in part.
	Windows map[graph.Storage]Window

	untiled []Step // as they were before the budget rerouted any
}

// Step is a part of a plan that starts when the one before it has finished.
type Step interface{ step() }

// Spool reads all of a file into its Slot.
type Spool struct{ File graph.File }

// Passes are independent of one another, so their tiles share one queue.
type Passes []*Pass

func (Spool) step()  {}
func (Passes) step() {}

// Pass writes the elements of an array to a Storage in C order, tile by tile.
type Pass struct {
	Array graph.Array
	To    graph.Storage
	Grid  layout.Grid
	Split *Split // may be nil
	// A pipe at either end makes the tiles go in order there.
	ReadsInOrder, WritesInOrder bool
	// Revisits are the inputs whose chunks tiles come back to, after memory has had to let them go.
	Revisits []graph.Storage

	at        *layout.Layout // set if the pass writes only a part of its Storage
	workspace int            // of a tile
}

// Target returns where the elements go, which ascends.
func (p *Pass) Target() layout.Layout {
	if p.at != nil {
		return *p.at
	}
	return dense(p.Array)
}

// New plans some work.
func New(work Work, limits Limits) (*Plan, error) {
	p := &planner{
		Plan: &Plan{Limits: limits, Access: map[graph.Storage]Access{}, Slots: map[graph.Storage]*Slot{}, Windows: map[graph.Storage]Window{}},
		work: work, reads: map[graph.Storage]*reads{}, calls: map[*graph.Call]bool{}, mentions: map[graph.Storage]int{}, kept: map[graph.Storage]bool{},
		required: map[graph.Storage]bool{},
	}
	p.allowForChunks()
	p.offer = p.room()
	p.Fusion = graph.FuseWithin(p.offer, work.roots(), work.Calls, work.Live)
	roots := p.Fusion.Roots
	lasting := p.survey(roots)
	p.narrow(roots)
	for _, c := range work.Calls {
		p.call(c)
	}
	final := make(Passes, len(work.Outputs))
	for i, out := range work.Outputs {
		final[i] = &Pass{Array: p.unwrap(roots[i], out.File), To: out.File}
	}
	final = p.mergeSplits(final)
	for _, pass := range final {
		p.require(pass.Array)
	}
	for _, a := range roots[len(work.Outputs):] {
		p.require(a)
	}
	// A window may have cut away every use that this plan had for one of these.
	for _, temp := range lasting {
		if !p.required[temp] {
			p.require(graph.BytesOf(temp, 0, temp.Size()))
		}
	}
	p.add(final)
	p.setAside()
	if err := p.place(); err != nil {
		return nil, err
	}
	p.tileAll()
	return p.Plan, nil
}

type planner struct {
	*Plan
	work     Work
	mentions map[graph.Storage]int // how many leaves of the whole graph lie in each Storage
	kept     map[graph.Storage]bool
	required map[graph.Storage]bool // whose steps have been added
	reads    map[graph.Storage]*reads
	calls    map[*graph.Call]bool // that have their steps

	offer    graph.Room       // to the rewrites of algorithms
	aside    int              // memory that the tiles of those are sure of
	blocks   *Slot            // for passes that go by way of blocks
	spare    int              // host memory not yet promised to anything
	capacity backend.Capacity // once it has been asked for
}

// survey counts the mentions of each Storage, and finds which of them, and of those that are held, later plans need.
// It returns the Temps among those that this plan is to fill.
func (p *planner) survey(roots []graph.Array) (lasting []*graph.Temp) {
	count := func(a graph.Array) {
		for s := range graph.Sources(a) {
			p.mentions[s.Data]++
		}
	}
	for _, a := range roots {
		count(a)
	}
	made := map[graph.Storage]bool{}
	p.Fusion.Reach(slices.Concat(roots, p.work.results()), func(s graph.Storage) bool {
		if content := p.Fusion.Content(s); content != nil {
			count(content)
		}
		made[s] = true
		return true
	})
	p.Fusion.Reach(slices.Concat(p.work.Live, p.work.Retained), func(s graph.Storage) bool {
		p.kept[s] = made[s] || p.work.Held[s] != nil
		if temp, ok := s.(*graph.Temp); ok && p.kept[s] && temp.Of != nil {
			lasting = append(lasting, temp)
		}
		return !p.kept[s]
	})
	if p.work.Partial {
		for s := range p.work.Held {
			p.kept[s] = true
		}
	}
	return lasting
}

// unwrap drops a Temp that would only be copied out byte for byte. That makes a
// reshape at the root of a graph nothing but a different header.
func (p *planner) unwrap(a graph.Array, to graph.Storage) graph.Array {
	if s, ok := a.(*graph.Source); ok && s.Layout.IsDense() {
		temp, ok := s.Data.(*graph.Temp)
		if ok && temp.Of != nil && temp.Host == nil && temp.Size() == graph.Bytes(s) && p.mentions[temp] == 1 && !p.kept[temp] {
			if content := p.Fusion.Content(temp); !p.keepsOwnPass(content, to) {
				return p.unwrap(content, to)
			}
		}
	}
	return a
}

// require adds the steps that must come before a pass over a.
func (p *planner) require(a graph.Array) {
	p.noteReads(a)
	for source := range graph.Sources(a) {
		s := source.Data
		if p.required[s] {
			continue
		}
		p.required[s] = true
		temp, isTemp := s.(*graph.Temp)
		operand, isOperand := s.(*graph.Operand)
		switch {
		case p.work.Held[s] != nil || !isTemp && !isOperand:
			p.Storages = append(p.Storages, s)
		case isTemp:
			fills := p.fills(temp)
			for _, fill := range fills {
				p.require(fill.Array)
			}
			p.add(fills)
		default:
			p.call(operand.Call)
		}
	}
}

func (p *planner) add(passes Passes) {
	p.Steps = append(p.Steps, passes)
	for _, pass := range passes {
		if pass.Split != nil && pass.Split.Files != nil {
			p.Storages = append(p.Storages, pass.Split.Files...)
		} else if last := len(p.Storages) - 1; last < 0 || p.Storages[last] != pass.To {
			p.Storages = append(p.Storages, pass.To)
		}
	}
}

// Effort returns the bytes that working out an array counts for, as a measure of progress: its own, or those of an input with more elements.
func Effort(a graph.Array) int {
	largest := a
	if op, ok := a.(*graph.Op); ok {
		for _, in := range op.Inputs {
			if in.Shape().Size() > largest.Shape().Size() {
				largest = in
			}
		}
	}
	return graph.Bytes(largest)
}

// TileEffort returns one tile's even share of the Effort of a pass.
func (p *Pass) TileEffort(number int) int {
	effort, count := Effort(p.Array), p.Grid.Count()
	return layout.CeilDiv(max(effort-number, 0), count)
}

// Bytes returns the Effort of all the steps.
func (p *Plan) Bytes() int {
	total := 0
	for _, step := range p.Steps {
		switch step := step.(type) {
		case Spool:
			total += step.File.Size()
		case Passes:
			for _, pass := range step {
				total += Effort(pass.Array)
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

// divideBudget divides the memory left after placement among workers.
func (p *planner) divideBudget() {
	p.allowForScatters()
	memory, most := p.spare, p.Threads
	if p.Discrete {
		// An OpenCL device may take its memory from the host, so the host's budget binds too.
		memory, most = p.leftOnDevice(min(memory, defaultTileMemory)), min(most, maxDiscreteWorkers)
	}
	// Two workers are the fewest that overlap reading with writing.
	p.Workers = min(max(memory/workerShare, 2), most)
	p.Share = memory / p.Workers
}
