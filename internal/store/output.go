package store

import (
	"fmt"
	"io"

	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/npy"
)

// Output is the data of one array that is being written. It implements graph.File.
type Output struct {
	writer
	chunked *chunked // set if that is what writes it
}

// writer takes an array's data to a file of its own, to an archive, or to the end of another array.
type writer interface {
	graph.File
	// Open reserves space for the data, which stays hidden unless it goes to a pipe or a device.
	Open() error
	// Map maps the data for writing.
	Map() (*Mapping, error)
	// WriteAt writes p at an offset in the data. Calls on what is Sequential come one at a time and in order.
	WriteAt(p []byte, offset int) error
	// Finish is called once all data is written. It stays hidden until Commit.
	Finish() error
}

// single writes a file that holds one array.
type single struct {
	region
	to     *draft
	header []byte // nil once it is written
}

func newSingle(to *draft, f Format, header npy.Header) (*Output, error) {
	stored, err := f.NewPart("", header, to.set.Compress)
	if err != nil {
		return nil, errs.File(to.name, err)
	}
	data := region{name: to.name, start: len(stored.Prefix), size: header.Bytes()}
	o := &Output{writer: &single{data, to, stored.Prefix}}
	if stored.Encode != nil {
		o.writer = &encoded{region: data, to: to, part: &part{Part: stored}}
	}
	to.outputs = []*Output{o}
	return o, nil
}

func (s *single) Sequential() bool { return s.to.direct }

func (s *single) Mappable() bool { return !s.to.direct && mapsSafely(s.to.dir()) }

func (s *single) Open() error {
	if err := s.to.open(); err != nil || s.to.direct {
		return err
	}
	return s.reserve(s.to.file)
}

func (s *single) Map() (*Mapping, error) { return s.mapFile(s.to.file, true) }

func (s *single) WriteAt(p []byte, offset int) error {
	if !s.to.direct {
		return s.writeAt(s.to.file, p, offset)
	}
	if err := s.writeHeader(); err != nil {
		return err
	}
	_, err := s.to.file.Write(p)
	return errs.File(s.name, err)
}

// writeHeader writes the header unless that is done. It comes as late as
// possible, so that a command that fails early puts nothing into a pipe.
func (s *single) writeHeader() error {
	if s.header == nil {
		return nil
	}
	_, err := s.to.file.Write(s.header)
	s.header = nil
	return errs.File(s.name, err)
}

func (s *single) Finish() error {
	if err := s.writeHeader(); err != nil {
		return err
	}
	return s.to.finish()
}

// member writes an array into an archive as strided bytes.
type member struct {
	region
	in   *Archive
	part *part
}

func (m *member) Mappable() bool { return !m.in.to.direct && mapsSafely(m.in.to.dir()) }

func (m *member) Open() error {
	if err := m.in.place(m.part); err != nil {
		return err
	}
	m.start = m.part.pieces[0].start + len(m.part.Prefix)
	return nil
}

func (m *member) Map() (*Mapping, error) { return m.mapFile(m.in.work, true) }

func (m *member) WriteAt(p []byte, offset int) error { return m.writeAt(m.in.work, p, offset) }

func (m *member) Finish() error {
	prefix := m.part.Prefix
	if err := m.WriteAt(prefix, -len(prefix)); err != nil || m.part.Finish == nil {
		return err
	}
	return errs.File(m.name, m.part.Finish(m.in.work, m.start-len(prefix)))
}

// encoded writes an array through its format's encoder, to a file of its own or into an archive.
type encoded struct {
	region
	to      *draft
	part    *part
	encoder io.Writer
}

func (*encoded) Sequential() bool { return true }

func (e *encoded) Open() (err error) {
	if e.to.archive == nil {
		err = e.to.open()
	} else {
		err = e.to.archive.place(e.part)
	}
	if err != nil {
		return err
	}
	if len(e.part.Prefix) > 0 {
		_, err = e.Write(e.part.Prefix)
	}
	e.encoder = e.part.Encode(e, max(e.to.set.Inputs.Threads, 1))
	return errs.File(e.to.name, err)
}

// Write takes the stored bytes from the encoder.
func (e *encoded) Write(p []byte) (int, error) {
	if e.to.archive == nil {
		return e.to.file.Write(p)
	}
	return e.to.archive.extend(e.part, p)
}

func (e *encoded) WriteAt(p []byte, _ int) error {
	_, err := e.encoder.Write(p)
	return errs.File(e.to.name, err)
}

func (e *encoded) Finish() (err error) {
	if closer, ok := e.encoder.(io.Closer); ok {
		err = closer.Close()
	}
	e.encoder = nil // an archive may have very many members
	if err != nil || e.to.archive != nil {
		return errs.File(e.to.name, err)
	}
	return e.to.finish()
}

// Destination returns where an output belongs and the header that starts it, for work that
// other processes share. It fails unless that is a .npy file of its own, which is not an input.
func (o *Output) Destination() (path string, header []byte, err error) {
	file, ok := o.writer.(*single)
	if !ok || file.to.growth != nil || file.header == nil {
		return "", nil, errs.Usagef("the output must be a .npy file or a Zarr store of its own, and %s is not", o.Name())
	}
	d := file.to
	if d.direct {
		return "", nil, errs.WithHint(errs.Usagef("the output must be a regular file, and %s is not", d.name), "name one with -o PATH")
	}
	if d.old != nil && d.set.Inputs.find(d.old) != nil {
		return "", nil, errs.WithHint(fmt.Errorf("%s is both an input and the output", d.name), "write to another name")
	}
	return d.path, file.header, nil
}
