package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
)

// activePass is a pass with the state that its tiles share.
type activePass struct {
	*plan.Pass
	target           *place
	open             func() error
	left             atomic.Int64 // tiles not yet written
	reading, writing *turns
}

// passes runs the tiles of some passes from one queue.
func (r *run) passes(passes plan.Passes) error {
	device, err := r.device()
	if err != nil {
		return err
	}
	active := make([]*activePass, len(passes))
	ends := make([]int, len(passes))
	total := 0
	for i, pass := range passes {
		// An empty array has no tile but still needs its header.
		tiles := max(pass.Grid.Count(), 1)
		total += tiles
		active[i], ends[i] = r.activate(pass, tiles), total
	}
	return share(r.plan.Workers, total, func(w, number int) error {
		i, _ := slices.BinarySearch(ends, number+1)
		if i > 0 {
			number -= ends[i-1]
		}
		r.workspaces[w].reset(device, r.plan.Workspace)
		return r.tile(worker{r, device, &r.workspaces[w]}, active[i], number)
	})
}

func (r *run) activate(pass *plan.Pass, tiles int) *activePass {
	a := &activePass{Pass: pass, target: r.places[pass.To], open: func() error { return nil }}
	a.left.Store(int64(tiles))
	if out := a.target.output; out != nil && a.target.mapping == nil {
		a.open = sync.OnceValue(out.Open)
	}
	if temp, ok := pass.To.(*ops.Temp); ok && temp.Digest != nil {
		a.target = &place{write: temp.Digest(a.target.write)}
	}
	if pass.ReadsInOrder {
		a.reading = newTurns()
	}
	if pass.WritesInOrder {
		a.writing = newTurns()
	}
	return a
}

// tile does one tile of a pass, and finishes the output if that was the last.
func (r *run) tile(w worker, pass *activePass, number int) error {
	if err := pass.open(); err != nil {
		return err
	}
	if pass.Grid.Count() > 0 {
		if err := w.produce(pass, number); err != nil {
			return err
		}
	}
	if pass.left.Add(-1) > 0 || pass.target.output == nil {
		return nil
	}
	r.eachSection([]ops.Storage{pass.To}, (*store.Mapping).Drop)
	defer r.Profile.Start(backend.PhaseWrite)()
	return pass.target.output.Finish()
}

// produce computes one tile and puts it in the pass's target.
func (w worker) produce(pass *activePass, number int) error {
	box := pass.Grid.At(number)
	a := pass.Array.View(box)
	at := layout.Dense(pass.Array.Shape(), a.DType().Size).View(box)
	var result backend.View
	computed := pass.reading.take(number, func() (err error) {
		if pass.target.buffer != nil {
			return w.fill(backend.View{Buffer: pass.target.buffer, Layout: at}, a)
		}
		result, err = w.dense(a)
		return err
	})
	// The turn is taken after a failure too, so that later tiles hear of it instead of waiting.
	return pass.writing.take(number, func() error {
		err := computed
		if err == nil && pass.target.buffer == nil {
			err = w.device.Download(result, w.transfer(at.Runs(0), backend.PhaseWrite, pass.target.write))
		}
		w.progress.Add(int64(plan.Effort(a)))
		return err
	})
}
