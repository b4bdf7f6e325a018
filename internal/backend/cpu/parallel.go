package cpu

import (
	"cmp"
	"sync"
	"sync/atomic"

	"gpuarr/internal/host"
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
