package exec

import (
	"sync"
	"sync/atomic"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
)

// target is a Storage that the passes of one step write.
type target struct {
	*place
	storage ops.Storage
	left    atomic.Int64 // bytes not yet written
	opening sync.Once
	failure error // of that
}

// targets returns those of a step.
func (r *run) targets(passes plan.Passes) map[ops.Storage]*target {
	all := make(map[ops.Storage]*target, len(passes))
	expect := func(s ops.Storage, bytes int) {
		if all[s] == nil {
			all[s] = &target{place: r.places[s], storage: s}
		}
		all[s].left.Add(int64(bytes))
	}
	for _, pass := range passes {
		if pass.Fan == nil {
			expect(pass.To, ops.Bytes(pass.Array))
		}
		for i := 0; pass.Fan != nil && i < len(pass.Fan.Ends); i++ {
			_, to, at := pass.Piece(i)
			expect(to, at.Bytes())
		}
		if temp, ok := pass.To.(*ops.Temp); ok && temp.Digest != nil {
			all[temp].place = r.digest(temp)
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

// put moves a dense array on the device to its place in a target that the device cannot address.
func (w worker) put(t *target, at layout.Layout, v backend.View) error {
	return w.device.Download(v, w.transfer(at.Runs(0), backend.PhaseWrite, t.write))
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
	r.eachSection([]ops.Storage{t.storage}, (*store.Mapping).Drop)
	defer r.Profile.Start(backend.PhaseWrite)()
	return t.output.Finish()
}
