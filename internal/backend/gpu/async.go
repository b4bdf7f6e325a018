package gpu

import (
	"sync"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// asyncQueue is the one queue for work that stays on the device. It is waited for only when its results
// could be observed, so the host plans the next steps of a loop while the device is busy with the last.
type asyncQueue struct {
	mu sync.Mutex
	stream
	pending int
	// staged is how much of the pinned memory holds uploads that may not have gone yet.
	staged int
}

// A driver may keep every command in memory until it is waited for.
const maxPending = 4096

func (a *asyncQueue) add(driver Driver, c command) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.queue == nil {
		a.queue, err = driver.NewQueue()
		if err != nil {
			return err
		}
	}
	a.pending++
	if a.pending > maxPending {
		if err := a.drain(); err != nil {
			return err
		}
	}
	return c(&a.stream)
}

// drain waits for all the commands before the one that is being added.
func (a *asyncQueue) drain() error {
	a.pending, a.staged = 1, 0
	return a.queue.Wait()
}

// An upload of up to this many bytes joins the queue, as waiting for the device would take longer than copying it twice.
const maxQueuedUpload = 256 * units.KiB

// upload adds the sending of a copy of some bytes.
func (a *asyncQueue) upload(driver Driver, dst Memory, offset int, data []byte) error {
	return a.add(driver, func(s *stream) error {
		if err := s.pin(); err != nil {
			return err
		}
		if a.staged+len(data) > len(s.pinned) {
			if err := a.drain(); err != nil {
				return err
			}
		}
		staged := s.pinned[a.staged:][:len(data)]
		a.staged += layout.RoundUp(copy(staged, data), line)
		return s.queue.Upload(dst, offset, staged)
	})
}

func (a *asyncQueue) finish() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pending == 0 {
		return nil
	}
	a.pending, a.staged = 0, 0
	return a.queue.Wait()
}
