package store

import (
	"io"
	"os"

	"gpuarr/internal/csv"
	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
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

// OpenText returns the text in a file, a pipe or "-".
func (s *Inputs) OpenText(name string) (csv.Text, error) {
	from, err := s.source(name)
	if err != nil {
		return csv.Text{}, err
	}
	defer s.limitDescriptors(from)
	if from.info.IsDir() {
		return csv.Text{}, directoryError(name)
	}
	// Files such as those in /proc claim to be empty.
	if from.isPipe() || from.info.Size() == 0 {
		if err := from.spool(from.file, 0); err != nil {
			return csv.Text{}, err
		}
	}
	return s.text(from)
}

// CopyText returns the text that a reader gives, which waits in scratch.
func (s *Inputs) CopyText(name string, r io.Reader) (csv.Text, error) {
	from := &source{name: name, scratchDir: s.ScratchDir}
	if err := from.spool(format.Decoded(r), 0); err != nil {
		return csv.Text{}, err
	}
	s.copies = append(s.copies, from)
	return s.TextIn(from, int(from.info.Size())), nil
}

// text returns that of a source that is no pipe.
func (s *Inputs) text(from *source) (csv.Text, error) {
	// Decoding changes nothing unless the text starts with a byte order mark.
	if first := from.peek(0, 1); len(first) > 0 && first[0] >= 0xef {
		return s.CopyText(from.name, from.reader())
	}
	size, err := from.size()
	return s.TextIn(from, size), err
}

// TextIn returns some UTF-8 with the threads and the memory that may go to parsing it.
func (s *Inputs) TextIn(r io.ReaderAt, size int) csv.Text {
	const allowance, plenty = 8 * units.MiB, 512 * units.MiB
	text := csv.Text{ReaderAt: r, End: size, Threads: max(s.Threads, 1), Memory: plenty}
	if s.Budget != nil {
		text.Memory = allowance + s.Budget.Limit/4
	}
	return text
}
