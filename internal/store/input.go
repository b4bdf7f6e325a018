package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"sync/atomic"

	"gpuarr/internal/chunk"
	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
	"gpuarr/internal/sys"
)

// Input is the data of one array. It implements graph.File.
type Input struct {
	region
	member *Member
	from   *source
	// With none of these the elements are strided bytes in a file.
	chunks *chunk.Reader
	stream *format.Stream
	pipe   *format.Cursor

	// progress is how many strided bytes were read, or where the last read of the stream ended.
	progress atomic.Int64
	finished bool
}

func newInput(m *Member) *Input {
	in := &Input{region: region{name: m.Name(), start: m.Start, size: m.Header.Bytes()}, member: m, from: m.stored().source, stream: m.Stream}
	if m.Chunks != nil {
		in.chunks = chunk.NewReader(m.Chunks.Grid, m.Chunks.Decode, m.in.inputs.pool())
	} else if in.from.isPipe() {
		in.pipe = &format.Cursor{Stream: m.in.stream, Offset: m.in.HeaderSize - m.Start}
	}
	return in
}

// Member returns what the input is in its file.
func (in *Input) Member() *Member { return in.member }

// ArchiveMember returns the member of an archive that the input is, or nil.
func (in *Input) ArchiveMember() *Member {
	if !in.member.in.format.IsArchive() {
		return nil
	}
	return in.member
}

// strided reports whether the elements can be read straight from a file.
func (in *Input) strided() bool { return in.chunks == nil && in.stream == nil && in.pipe == nil }

// Sequential implements graph.File. A compressed member is, though it can be read again from the start.
func (in *Input) Sequential() bool { return in.pipe != nil || in.stream != nil }

// IsWholeStream reports whether the array is all of a stream, so that opening its name again would mean the next one.
func (in *Input) IsWholeStream() bool {
	return !in.member.in.isNamed() && in.ArchiveMember() == nil && in.member.Key == ""
}

// Mappable implements graph.File.
func (in *Input) Mappable() bool {
	if in.from.isNamed() {
		return in.strided() && mapsSafely(in.from.name)
	}
	return in.strided() && mapsSafely(sys.PathOf(in.from.file))
}

// Map maps the data for reading.
func (in *Input) Map() (*Mapping, error) { return in.mapPart(0, in.size) }

// MapTile maps a stretch of the data, which must be Mappable, while use runs. For bytes
// that are only looked at once, and are a megabyte or more, that is quicker than copying them.
func (in *Input) MapTile(offset, size int, use func([]byte) error) error {
	m, err := in.mapPart(offset, size)
	if err != nil {
		return err
	}
	err = host.Guard(func() error { return use(m.Data) })
	if errors.Is(err, host.ErrFault) {
		// It is this input's fault only if its file has shrunk: use may have mapped another.
		if now, _ := in.from.size(); now < in.start+in.size {
			err = in.shrank()
		}
	}
	return cmp.Or(err, m.Close())
}

func (in *Input) mapPart(offset, size int) (m *Mapping, err error) {
	in.progress.Add(int64(size))
	data := region{name: in.name, start: in.from.base + in.start + offset, size: size}
	failure := in.from.with(func(f *os.File) error {
		m, err = data.mapFile(f, false)
		return nil
	})
	if failure != nil {
		return nil, errs.File(in.name, failure)
	}
	return m, err
}

// ReadAt fills p from an offset in the data. Calls on what is Sequential come one at a time, and on a pipe never go back.
func (in *Input) ReadAt(p []byte, offset int) error {
	switch {
	case in.strided():
		in.progress.Add(int64(len(p)))
		return in.readAt(in.from, p, offset)
	case in.chunks != nil:
		return in.ReadRuns(layout.Run(offset, len(p)), p, 0)
	case in.stream != nil:
		in.progress.Store(int64(offset + len(p)))
		return errs.File(in.name, in.stream.ReadAt(p, offset))
	case offset < in.pipe.Offset:
		return fmt.Errorf("internal error: %s read out of order", in.name)
	}
	err := in.pipe.ReadAt(p, offset)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = in.member.shortBy(in.pipe.Offset)
	}
	return errs.File(in.name, err)
}

// finish checks that the data was whole. A checksum is compared only if most of
// the data was read, so that a small slice of a huge member stays quick.
func (in *Input) finish() error {
	if in.finished {
		return nil
	}
	in.finished = true
	progress, checkRest := int(in.progress.Load()), in.member.in.CheckRest
	switch {
	case in.pipe != nil:
		if err := in.ReadAt(nil, in.size); err != nil || checkRest == nil {
			return err
		}
		return errs.File(in.name, checkRest(0))
	case in.chunks != nil && in.member.Chunks.Unchanged != nil:
		return errs.File(in.name, in.member.Chunks.Unchanged())
	case progress <= in.size/2 && !in.from.isPipe():
	case in.Sequential() && progress < in.size:
		return in.ReadAt(make([]byte, 1), in.size-1) // its end checks the stream
	case in.member.Verify != nil:
		return errs.File(in.name, in.member.Verify())
	}
	return nil
}

// Prefetch has the disk start on stretches, each an offset and a size, that are about to be read, unless they seem
// to be in the page cache. Asked for together they keep its queue full, and the kernel reads no pages beyond them.
func (in *Input) Prefetch(spans iter.Seq2[int, int]) {
	if in.strided() {
		// The read that follows reports any trouble.
		_ = in.from.with(func(f *os.File) error {
			prefetch(f, in.from.base+in.start, spans)
			return nil
		})
	}
}

// One stretch in so many is looked for in the cache, and stands for those after it.
const probeEvery = 16

func prefetch(f *os.File, start int, spans iter.Seq2[int, int]) {
	count, cold := 0, false
	for offset, size := range spans {
		if count%probeEvery == 0 {
			cold = sys.Cold(f, start+offset, size)
		}
		count++
		if cold {
			sys.Prefetch(f, start+offset, size)
		}
	}
}
