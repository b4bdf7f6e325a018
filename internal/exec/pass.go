package exec

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"gpuarr/internal/backend"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
	"gpuarr/internal/tile"
)

// activePass is a pass with the state that its tiles share.
type activePass struct {
	*plan.Pass
	end              int // of its tiles' numbers in the step
	reading, writing *sequencer
}

// worker computes the tiles that one goroutine takes from the queue.
type worker struct {
	*run
	tile.Evaluator
}

// passes runs the tiles of some passes from one queue.
func (r *run) passes(passes plan.Passes) (err error) {
	device, err := r.device()
	if err != nil {
		return err
	}
	active, targets := make([]activePass, len(passes)), r.targets(passes)
	total := 0
	for i, pass := range passes {
		// An empty array has no tile but still needs its header.
		total += max(pass.Grid.Count(), 1)
		active[i].Pass, active[i].end = pass, total
		for _, input := range pass.Revisits {
			input.(*store.Input).ExpectRevisits()
		}
		if pass.ReadsInOrder {
			active[i].reading = newSequencer()
		}
		if pass.WritesInOrder {
			active[i].writing = newSequencer()
		}
	}
	settings, placeOf := r.plan.TileSettings(), func(s graph.Storage) *tile.Place { return &r.places[s].Place }
	workers, workspace := r.plan.Crew(passes)
	if workspace > r.plan.Workspace {
		// Large tiles take the memory of the usual workspaces, for this step alone.
		defer func() { err = cmp.Or(err, r.freeWorkspaces()) }()
		if err := r.freeWorkspaces(); err != nil {
			return err
		}
	}
	return parallel(workers, total, func(n, number int) error {
		i, _ := slices.BinarySearchFunc(active, number+1, func(a activePass, end int) int { return a.end - end })
		if i > 0 {
			number -= active[i-1].end
		}
		r.workspaces[n].Reset(workspace)
		w := &worker{r, tile.Evaluator{Settings: settings, Device: device, Workspace: &r.workspaces[n], PlaceOf: placeOf, Profile: r.Profile}}
		if active[i].Split != nil {
			return w.distribute(active[i], number, targets)
		}
		return w.produce(active[i], number, targets[active[i].To])
	})
}

func (r *run) freeWorkspaces() (err error) {
	for i := range r.workspaces {
		err = cmp.Or(err, r.workspaces[i].Free())
	}
	clear(r.workspaces)
	return err
}

// produce computes one tile and puts it in the pass's target.
func (w *worker) produce(pass activePass, number int, to *target) error {
	if err := to.open(); err != nil {
		return err
	}
	if pass.Grid.Count() == 0 {
		return w.wrote(to, 0)
	}
	box := pass.Grid.At(number)
	a, at := pass.Array.View(box), pass.Target().View(box)
	var result backend.View
	w.DoneReading = func() { pass.reading.finish(number, nil) }
	computed := pass.reading.do(number, func() (err error) {
		if to.Buffer != nil {
			return w.Fill(backend.View{Buffer: to.Buffer, Layout: at}, a)
		}
		result, err = w.Dense(a)
		return err
	})
	// This is done after a failure too, so that later tiles hear of it instead of waiting.
	return pass.writing.do(number, func() error {
		err := computed
		if err == nil && to.Buffer == nil {
			err = w.Store(&to.Place, at, result)
		}
		w.progress.Add(int64(pass.TileEffort(number)))
		if err != nil {
			return err
		}
		return w.wrote(to, at.Bytes())
	})
}

// distribute reads one tile of a pass with a Split, and writes each piece's share of it.
func (w *worker) distribute(pass activePass, number int, targets map[graph.Storage]*target) error {
	box, axis := pass.Grid.At(number), pass.Split.Axis
	var whole backend.View
	err := pass.reading.do(number, func() (err error) {
		whole, err = w.Value(pass.Array.View(box))
		return err
	})
	first, end := box.Start[axis], box.Start[axis]+box.Axes[axis].Len
	i, _ := slices.BinarySearch(pass.Split.Ends, first+1)
	for from := first; from < end && err == nil; from, i = pass.Split.Ends[i], i+1 {
		start, storage, at := pass.Piece(i)
		part := whole.Part(graph.Band(whole.Shape, axis, from-first, min(pass.Split.Ends[i], end)-from))
		within := layout.Box(slices.Clone(box.Start), part.Shape)
		within.Start[axis] = from - start
		err = w.writePart(targets[storage], at.View(within), part)
	}
	return err
}

func (w *worker) writePart(to *target, at layout.Layout, part backend.View) error {
	if err := to.open(); err != nil {
		return err
	}
	if err := w.Store(&to.Place, at, part); err != nil {
		return err
	}
	w.progress.Add(int64(part.Bytes()))
	return w.wrote(to, part.Bytes())
}

// target is a Storage that the passes of one step write.
type target struct {
	*place
	storage graph.Storage
	left    atomic.Int64 // bytes not yet written
	opening sync.Once
	failure error // of that
}

// targets returns those of a step.
func (r *run) targets(passes plan.Passes) map[graph.Storage]*target {
	all := make(map[graph.Storage]*target, len(passes))
	expect := func(s graph.Storage, bytes int) {
		if all[s] == nil {
			all[s] = &target{place: r.places[s], storage: s}
		}
		all[s].left.Add(int64(bytes))
	}
	for _, pass := range passes {
		if pass.Split == nil {
			expect(pass.To, graph.Bytes(pass.Array))
		}
		for i := 0; pass.Split != nil && i < len(pass.Split.Ends); i++ {
			_, to, at := pass.Piece(i)
			expect(to, at.Bytes())
		}
		if fill := graph.HostFillOf(pass.To); fill != nil {
			all[pass.To].place = r.hostFill(pass.To, fill)
		}
	}
	return all
}

// open opens an output for its first tile, as there may be thousands.
func (t *target) open() error {
	t.opening.Do(func() {
		if t.output != nil && t.mapping == nil {
			t.failure = t.output.Open()
		}
	})
	return t.failure
}

// wrote counts some bytes, and finishes the target if they were its last.
func (r *run) wrote(t *target, bytes int) error {
	switch {
	case t.left.Add(-int64(bytes)) > 0:
		return nil
	case t.flush != nil:
		return t.flush()
	case t.output == nil:
		return nil
	}
	r.eachSection([]graph.Storage{t.storage}, (*store.Mapping).Drop)
	defer r.Profile.Start(backend.PhaseWrite)()
	return t.output.Finish()
}
