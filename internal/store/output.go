package store

import (
	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
	"gpuarr/internal/ops"
)

// Output is the data of one array that is being written. It implements ops.File.
type Output struct {
	writer
}

// writer takes an array's data to a file of its own, to an archive, or to the end of another array.
type writer interface {
	ops.File
	// Open makes room for the data, out of sight unless it goes to a pipe or a device.
	Open() error
	// Map maps the data for writing.
	Map() (*Mapping, error)
	// WriteAt writes p at an offset in the data. Calls on what is Sequential come one at a time and in order.
	WriteAt(p []byte, offset int) error
	// Finish is called once all data is written. It stays out of sight until Commit.
	Finish() error
}

// single writes a file that holds one array.
type single struct {
	region
	to     *draft
	header []byte // nil once it is written
}

func newSingle(to *draft, header []byte, array npy.Header) *Output {
	o := &Output{&single{region{name: to.name, start: len(header), size: array.Layout().Bytes()}, to, header}}
	to.outputs = []*Output{o}
	return o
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
