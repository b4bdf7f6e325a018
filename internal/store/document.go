package store

import (
	"bufio"
	"io"
	"os"
	"strings"

	"gpuarr/internal/errs"
)

// Document is an output that is no array, and is written piece by piece, as text is.
type Document struct {
	to     *draft
	buffer *bufio.Writer // nil while it is paused
	size   int
}

// AddDocument starts an empty file, in place of any output of that name. The caller has dropped any arrays.
func (s *Outputs) AddDocument(name string) (*Document, error) {
	d, err := s.newDraft(notStandard(name))
	if err != nil {
		return nil, err
	}
	d.document = &Document{to: d}
	if err := s.register(d, s.KeepInputs); err != nil {
		return nil, err
	}
	return d.document, d.open()
}

// notStandard spells the name of a file so that it cannot be taken for a standard stream.
func notStandard(name string) string {
	if name == StandardStream {
		return "./" + name
	}
	return name
}

// Document returns the one that has been added under a name, or nil. It also reports whether any output has that name.
func (s *Outputs) Document(name string) (document *Document, isOutput bool) {
	if len(s.all) == 0 {
		return nil, false
	}
	path, err := s.RealPath(name)
	if d := s.paths[path]; err == nil && d != nil {
		return d.document, true
	}
	return nil, false
}

// Write adds to the end. What is written to a Document that has been dropped is lost.
func (d *Document) Write(p []byte) (n int, err error) {
	if d.buffer == nil {
		if d.to.set.paths[d.to.key()] != d.to {
			return len(p), nil
		}
		if err := d.resume(); err != nil {
			return 0, errs.File(d.to.name, err)
		}
	}
	n, err = d.buffer.Write(p)
	d.size += n
	return n, errs.File(d.to.name, err)
}

func (d *Document) resume() (err error) {
	if d.to.file == nil {
		d.to.file, err = os.OpenFile(d.to.staged, os.O_RDWR|os.O_APPEND, 0)
	}
	if err == nil {
		d.buffer = bufio.NewWriterSize(d.to.file, 32<<10)
	}
	return err
}

// Pause writes out what is buffered, and gives up the file's descriptor if it can. A later Write goes on from there.
func (d *Document) Pause() error {
	if d.buffer != nil {
		err := d.buffer.Flush()
		d.buffer = nil
		if err != nil {
			return errs.File(d.to.name, err)
		}
	}
	if d.to.direct || d.to.staged == "" {
		return nil
	}
	return d.to.close()
}

// Open returns a reader of what has been written so far.
func (d *Document) Open() (io.ReadCloser, error) {
	err := d.Pause()
	switch {
	case err != nil:
		return nil, err
	case d.to.direct:
		return io.NopCloser(strings.NewReader("")), nil
	case d.to.staged == "":
		return io.NopCloser(io.NewSectionReader(d.to.file, 0, int64(d.size))), nil
	}
	f, err := os.Open(d.to.staged)
	return f, errs.File(d.to.name, err)
}

// finish is called once, before Commit.
func (d *Document) finish() error {
	if err := d.Pause(); err != nil || !d.to.sync {
		return err
	}
	if err := d.resume(); err != nil {
		return errs.File(d.to.name, err)
	}
	return d.to.finish()
}
