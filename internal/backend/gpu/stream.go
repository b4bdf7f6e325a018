package gpu

import (
	"cmp"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/units"
)

// chunkSize is large enough to saturate the bus and small enough to pin quickly and stay in cache.
const chunkSize = 1 * units.MiB

// A stream is a queue with its own pinned memory. Each transfer takes
// one from a pool, so those from different goroutines overlap on the device.
type stream struct {
	queue  Queue
	pinned []byte // two chunks: the host works on one while the other is in transit
}

// withStream waits for the async queue, calls f with a free stream, and waits for whatever f has queued.
func (d *Device) withStream(f func(*stream) error) (err error) {
	if err := d.async.finish(); err != nil {
		return err
	}
	s := <-d.streams
	defer func() { d.streams <- s }()
	if s.queue == nil {
		s.queue, err = d.driver.NewQueue()
		if err != nil {
			return err
		}
	}
	// Deferred, as a chunk function that touches a mapped file may fault.
	defer func() { err = cmp.Or(err, s.queue.Wait()) }()
	return f(s)
}

// chunk returns the pinned memory for the part of a transfer of size bytes that starts at at.
func (s *stream) chunk(at, size int) []byte {
	return s.pinned[at%(2*chunkSize):][:min(chunkSize, size-at)]
}

// transfer checks a view, and calls f with a stream that has pinned memory.
func (d *Device) transfer(v backend.View, f func(*stream) error) error {
	if err := backend.CheckViews(v); err != nil {
		return err
	}
	return d.withStream(func(s *stream) error {
		if err := s.pin(); err != nil {
			return err
		}
		return f(s)
	})
}

// pin sees that the stream has its pinned memory.
func (s *stream) pin() (err error) {
	if s.pinned == nil {
		s.pinned, err = s.queue.Pin(2 * chunkSize)
	}
	return err
}

// wait waits for the stream's queue and adds the time spent waiting to a phase.
func (s *stream) wait(profile *backend.Profile, phase backend.Phase) error {
	defer profile.Start(phase)()
	return s.queue.Wait()
}

func (s *stream) upload(dst Memory, offset, size int, fill backend.ChunkFunc, profile *backend.Profile) error {
	for at := 0; at < size; at += chunkSize {
		chunk := s.chunk(at, size)
		if err := fill(chunk, at); err != nil {
			return err
		}
		// Waiting for the previous chunk frees it to be filled next.
		if err := s.wait(profile, backend.PhaseUpload); err != nil {
			return err
		}
		if err := s.queue.Upload(dst, offset+at, chunk); err != nil {
			return err
		}
	}
	return s.wait(profile, backend.PhaseUpload)
}

func (s *stream) download(src Memory, offset, size int, drain backend.ChunkFunc, profile *backend.Profile) error {
	request := func(at int) error {
		if at >= size {
			return nil
		}
		return s.queue.Download(s.chunk(at, size), src, offset+at)
	}
	if err := request(0); err != nil {
		return err
	}
	for at := 0; at < size; at += chunkSize {
		if err := s.wait(profile, backend.PhaseDownload); err != nil {
			return err
		}
		if err := request(at + chunkSize); err != nil {
			return err
		}
		if err := drain(s.chunk(at, size), at); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) close() error {
	if s.queue == nil {
		return nil
	}
	return s.queue.Close()
}

// Upload implements backend.Backend.
func (d *Device) Upload(dst backend.View, fill backend.ChunkFunc) error {
	if size := dst.Bytes(); size > 0 && size <= maxQueuedUpload && d.profile == nil {
		return d.uploadLater(dst, fill)
	}
	return d.transfer(dst, func(s *stream) error { return s.upload(memoryOf(dst), dst.Offset, dst.Bytes(), fill, d.profile) })
}

// A relay takes a small upload before the queue does, since filling it may wait for a pipe.
var relays = sync.Pool{New: func() any { return new([maxQueuedUpload]byte) }}

// uploadLater is Upload that waits neither for the device nor for the transfer.
func (d *Device) uploadLater(dst backend.View, fill backend.ChunkFunc) error {
	if err := backend.CheckViews(dst); err != nil {
		return err
	}
	relay := relays.Get().(*[maxQueuedUpload]byte)
	defer relays.Put(relay)
	data := relay[:dst.Bytes()]
	if err := fill(data, 0); err != nil {
		return err
	}
	return d.async.upload(d.driver, memoryOf(dst), dst.Offset, data)
}

// Download implements backend.Backend.
func (d *Device) Download(src backend.View, drain backend.ChunkFunc) error {
	return d.transfer(src, func(s *stream) error { return s.download(memoryOf(src), src.Offset, src.Bytes(), drain, d.profile) })
}
