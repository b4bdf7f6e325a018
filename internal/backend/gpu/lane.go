package gpu

import (
	"cmp"

	"gpuarr/internal/backend"
	"gpuarr/internal/units"
)

// chunkSize is long enough to fill the link and short enough to pin quickly and stay in cache.
const chunkSize = 1 * units.MiB

// A lane is a queue with what it needs to itself. Each transfer borrows
// one, so those from different goroutines overlap on the device.
type lane struct {
	queue  Queue
	pinned []byte // two chunks: the host works on one while the other is on the link
}

// withLane lends f a lane once the backlog is done, and waits for whatever f has queued.
func (d *Device) withLane(f func(*lane) error) (err error) {
	if err := d.backlog.finish(); err != nil {
		return err
	}
	l := <-d.lanes
	defer func() { d.lanes <- l }()
	if l.queue == nil {
		if l.queue, err = d.driver.NewQueue(); err != nil {
			return err
		}
	}
	// Deferred, as a chunk function that touches a mapped file may fault.
	defer func() { err = cmp.Or(err, l.queue.Wait()) }()
	return f(l)
}

// chunk returns the pinned memory for the part of a transfer of size bytes that starts at at.
func (l *lane) chunk(at, size int) []byte {
	return l.pinned[at%(2*chunkSize):][:min(chunkSize, size-at)]
}

func (l *lane) pin() (err error) {
	if l.pinned == nil {
		l.pinned, err = l.queue.Pin(2 * chunkSize)
	}
	return err
}

// wait waits for the lane's queue and counts the time, which the host could not hide, to a phase.
func (l *lane) wait(profile *backend.Profile, phase backend.Phase) error {
	defer profile.Start(phase)()
	return l.queue.Wait()
}

func (l *lane) upload(dst Memory, offset, size int, fill backend.ChunkFunc, profile *backend.Profile) error {
	if err := l.pin(); err != nil {
		return err
	}
	for at := 0; at < size; at += chunkSize {
		chunk := l.chunk(at, size)
		if err := fill(chunk, at); err != nil {
			return err
		}
		// Waiting for the previous chunk frees it to be filled next.
		if err := l.wait(profile, backend.PhaseUpload); err != nil {
			return err
		}
		if err := l.queue.Upload(dst, offset+at, chunk); err != nil {
			return err
		}
	}
	return l.wait(profile, backend.PhaseUpload)
}

func (l *lane) download(src Memory, offset, size int, drain backend.ChunkFunc, profile *backend.Profile) error {
	request := func(at int) error {
		if at >= size {
			return nil
		}
		return l.queue.Download(l.chunk(at, size), src, offset+at)
	}
	if err := l.pin(); err != nil {
		return err
	}
	if err := request(0); err != nil {
		return err
	}
	for at := 0; at < size; at += chunkSize {
		if err := l.wait(profile, backend.PhaseDownload); err != nil {
			return err
		}
		if err := request(at + chunkSize); err != nil {
			return err
		}
		if err := drain(l.chunk(at, size), at); err != nil {
			return err
		}
	}
	return nil
}

func (l *lane) close() error {
	if l.queue == nil {
		return nil
	}
	return l.queue.Close()
}

// Upload implements backend.Backend.
func (d *Device) Upload(dst backend.View, fill backend.ChunkFunc) error {
	if err := backend.CheckViews(dst); err != nil {
		return err
	}
	return d.withLane(func(l *lane) error { return l.upload(memoryOf(dst), dst.Offset, dst.Bytes(), fill, d.profile) })
}

// Download implements backend.Backend.
func (d *Device) Download(src backend.View, drain backend.ChunkFunc) error {
	if err := backend.CheckViews(src); err != nil {
		return err
	}
	return d.withLane(func(l *lane) error { return l.download(memoryOf(src), src.Offset, src.Bytes(), drain, d.profile) })
}
