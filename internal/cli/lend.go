package cli

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"gpuarr/internal/inspect"
	"gpuarr/internal/ops"
	"gpuarr/internal/store"
)

// lendInPlace shows a sink the bytes of a large array where they lie in a file, through one mapped window
// after another, and reports whether it could. With nothing to rearrange the executor would only copy
// them, which takes longer than comparing them does.
func (j *job) lendInPlace(a ops.Array, to *ops.Sink) (done bool, err error) {
	s, ok := a.(*ops.Source)
	if !ok || !s.Layout.IsDense() || to.InOrder || j.explain || j.profile {
		return false, nil
	}
	threads, size := j.backendOptions.Threads, ops.Bytes(s)
	window := min(int(j.memory)/threads, inspect.MaxWindow) &^ (inspect.MinWindow - 1)
	in, ok := s.Data.(*store.Input)
	if !ok || window == 0 || size < 2*window || !in.Mappable() {
		return false, nil
	}
	if err := j.startDevice(forFiles); err != nil || j.choice.discrete() {
		return err != nil, err
	}
	var (
		next, progress atomic.Int64
		group          errgroup.Group
	)
	startProgress(&progress, size)
	defer stopProgress()
	for range threads {
		group.Go(func() error {
			for {
				at := int(next.Add(int64(window))) - window
				if at >= size {
					return nil
				}
				n := min(window, size-at)
				if err := in.Lend(s.Layout.Offset+at, n, func(p []byte) error { return to.Receive(p, at) }); err != nil {
					next.Store(int64(size))
					return err
				}
				progress.Add(int64(n))
			}
		})
	}
	return true, group.Wait()
}
