package gpu

import "sync"

// backlog is the one queue for work that stays on the device. Nothing waits for it until something could
// see its results, so the host plans the next steps of a loop while the device is busy with the last.
type backlog struct {
	mu sync.Mutex
	lane
	pending int
}

// A driver may keep every command in memory until it is waited for.
const maxBacklog = 4096

func (b *backlog) add(driver Driver, c command) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queue == nil {
		if b.queue, err = driver.NewQueue(); err != nil {
			return err
		}
	}
	if b.pending++; b.pending > maxBacklog {
		if b.pending, err = 1, b.queue.Wait(); err != nil {
			return err
		}
	}
	return c(&b.lane)
}

func (b *backlog) finish() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pending == 0 {
		return nil
	}
	b.pending = 0
	return b.queue.Wait()
}
