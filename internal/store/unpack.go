package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"gpuarr/internal/csv"
	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/sys"
	"gpuarr/internal/units"
)

// A table of text tells its shape and its dtype only once all of it is parsed. Its elements
// then lie in scratch, where they are strided bytes like those of any other file.

// Unpacker writes the elements of an array in C order, and then says what array they are.
type Unpacker = func(to io.WriterAt) (npy.Header, error)

// unpack runs an Unpacker, and makes its elements those of a member.
func (s *Inputs) unpack(m *Member, unpack Unpacker) (err error) {
	if s.HeadersOnly {
		m.Header, err = unpack(nowhere{})
		return err
	}
	if s.unpacking {
		return errors.New("one table cannot be read while another is, as by a converter")
	}
	s.unpacking = true
	defer func() { s.unpacking = false }()
	if s.unpacked == nil {
		from := &source{name: "the values of tables", spooled: true}
		from.file, err = createInputScratch(s.ScratchDir)
		if err == nil {
			from.info, err = from.file.Stat()
		}
		if err != nil {
			return scratchFailure("its values", err)
		}
		s.unpacked = &container{source: from, Directory: &format.Directory{}}
	}
	end, err := s.unpacked.size()
	if err != nil {
		return err
	}
	m.holder, m.Start = s.unpacked, layout.RoundUp(end, 64)
	m.Header, err = unpack(scratchWriter{s.unpacked.file, m.Start})
	// An array without elements has written nothing.
	if err == nil {
		err = s.unpacked.file.Truncate(int64(m.Start + m.Header.Bytes()))
	}
	return err
}

type nowhere struct{}

func (nowhere) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }

// scratchWriter writes to a file from some offset on.
type scratchWriter struct {
	file  *os.File
	start int
}

func (w scratchWriter) WriteAt(p []byte, offset int64) (int, error) {
	n, err := w.file.WriteAt(p, int64(w.start)+offset)
	if err != nil {
		err = scratchFailure("its values", err)
	}
	return n, err
}

// CheckRoom implements csv.Bounded.
func (w scratchWriter) CheckRoom(bytes float64) error {
	if bytes <= float64(FreeSpace(sys.PathOf(w.file))) {
		return nil
	}
	return scratchFailure("its values", fmt.Errorf("no room for %s: %w", units.Format(int(min(bytes, layout.MaxBytes))), syscall.ENOSPC))
}

func scratchFailure(what string, err error) error {
	return errs.WithHint(errs.File("scratch for "+what, err), "--tmpdir chooses another folder")
}

// Unpack returns the array that a function makes, under a name for messages.
func (s *Inputs) Unpack(name string, unpack Unpacker) (*graph.Source, error) {
	in := &container{source: &source{name: name, spooled: true}, Directory: &format.Directory{}, format: format.CSV, inputs: s}
	m := &Member{Member: &format.Member{}, in: in}
	if err := s.unpack(m, unpack); err != nil {
		return nil, err
	}
	m.in.info = m.holder.info
	return s.OpenMember(m)
}

// WithText calls a function with the text in a file, a pipe or "-".
func (s *Inputs) WithText(name string, use func(csv.Text) error) error {
	from, err := s.source(name)
	if err != nil {
		return err
	}
	defer s.limitDescriptors(from)
	switch {
	case from.info.IsDir():
		return directoryError(name)
	case from.isPipe() || from.info.Size() == 0: // files such as those in /proc claim to be empty
		return s.WithCopyOfText(from.name, from.file, use)
	}
	return s.withText(from, use)
}

// withText is WithText for a source that is no pipe.
func (s *Inputs) withText(from *source, use func(csv.Text) error) error {
	// Decoding changes nothing unless the text starts with a byte order mark.
	if first := from.peek(0, 1); len(first) > 0 && first[0] >= 0xef {
		return s.WithCopyOfText(from.name, from.reader(), use)
	}
	size, err := from.size()
	if err != nil {
		return err
	}
	return use(s.textIn(from, size))
}

// WithCopyOfText is WithText for what a reader gives. Unless that is short, it waits in scratch.
func (s *Inputs) WithCopyOfText(name string, r io.Reader, use func(csv.Text) error) error {
	const short = units.MiB
	r = format.Decoded(r)
	start, err := io.ReadAll(io.LimitReader(r, short))
	if err != nil {
		return errs.File(name, err)
	}
	if len(start) < short {
		return use(s.textIn(bytes.NewReader(start), len(start)))
	}
	from := &source{name: name, scratchDir: s.ScratchDir}
	if err := from.spool(io.MultiReader(bytes.NewReader(start), r), 0); err != nil {
		return err
	}
	defer from.close()
	return use(s.textIn(from, int(from.info.Size())))
}

// textIn returns some UTF-8 with the threads and the memory that may go to parsing it.
func (s *Inputs) textIn(r io.ReaderAt, size int) csv.Text {
	const allowance, plenty = 8 * units.MiB, 512 * units.MiB
	text := csv.Text{ReaderAt: r, End: size, Threads: max(s.Threads, 1), Memory: plenty}
	if s.Budget != nil {
		text.Memory = allowance + s.Budget.Limit/4
	}
	return text
}
