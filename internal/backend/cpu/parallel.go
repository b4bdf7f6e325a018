package cpu

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"gpuarr/internal/backend"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
)

// spread calls work with each number below count, on this goroutine and on as many more as there are free threads.
// It is for a tile so large that it runs alone. worker is below the number of threads, and no two calls at once have the same.
func (d *Device) spread(count int, work func(worker, number int)) error {
	var (
		next  atomic.Int64
		group sync.WaitGroup
	)
	failures := make([]error, max(d.threads, 1))
	serve := func(worker int) {
		failures[worker] = host.Guard(func() error {
			for number := next.Add(1) - 1; number < int64(count); number = next.Add(1) - 1 {
				work(worker, int(number))
			}
			return nil
		})
	}
	for worker := 1; worker < min(count, d.threads) && d.workers.TryAcquire(1); worker++ {
		group.Go(func() {
			defer d.workers.Release(1)
			serve(worker)
		})
	}
	serve(0)
	group.Wait()
	return cmp.Or(failures...)
}

// inParts calls work for some views of one shape, or if the first is large for each of their parts, with spread.
func (d *Device) inParts(views []backend.View, work func(parts []backend.View)) error {
	whole := views[0]
	if whole.Bytes() <= parallelBytes || d.threads <= 1 {
		work(views)
		return nil
	}
	grid, room := layout.Grid{Shape: whole.Shape, Tile: slices.Clone(whole.Shape)}, max(parallelBytes/4/whole.Width, 1)
	for axis, length := range slices.Backward(whole.Shape) {
		grid.Tile[axis] = min(length, room)
		room /= grid.Tile[axis]
	}
	return d.spread(grid.Count(), func(_, number int) {
		parts := make([]backend.View, len(views))
		for i, v := range views {
			parts[i] = v.Part(grid.At(number))
		}
		work(parts)
	})
}
