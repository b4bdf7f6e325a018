package store

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// StandardStream is the name of standard input or output on a command line.
const StandardStream = "-"

// Files after this many are opened again for each read, so that any number of inputs fits the descriptor limit.
const maxOpenInputs = 64

// Inputs are the files that a command reads. The zero value is ready to use.
type Inputs struct {
	all    []*Input
	byName map[string]*Input
}

// Input is the data of one .npy file. It implements ops.File.
type Input struct {
	region
	header   npy.Header
	info     os.FileInfo
	file     *os.File // nil if it is opened for each read
	consumed int      // bytes of data taken from a pipe
}

// Open reads the header of a file, a pipe or "-", and returns its array.
func (s *Inputs) Open(name string) (*ops.Source, error) {
	in := s.byName[name]
	if in == nil {
		var err error
		if in, err = openInput(name); err != nil {
			return nil, err
		}
		if len(s.all) >= maxOpenInputs && !in.Sequential() && in.file != os.Stdin {
			in.close()
		}
		if s.byName == nil {
			s.byName = map[string]*Input{}
		}
		s.all, s.byName[name] = append(s.all, in), in
	}
	return &ops.Source{Data: in, Type: in.header.DType, Layout: in.header.Layout()}, nil
}

// FirstIsFortran reports whether the first input is stored in Fortran order and not also in C order.
func (s *Inputs) FirstIsFortran() bool { return len(s.all) > 0 && !s.all[0].header.Layout().IsDense() }

// Shrunk returns an error if a file is no longer as long as its header says.
// A mapping shows zeros for bytes cut from its last page, so reads alone cannot tell.
func (s *Inputs) Shrunk() error {
	for _, in := range s.all {
		if in.Sequential() {
			continue
		}
		err := in.with(func(f *os.File) error {
			info, err := f.Stat()
			if err == nil && int(info.Size()) < in.start+in.size {
				return in.shrank()
			}
			return errs.File(in.name, err)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Finish checks that every input was whole. It reads the rest of each pipe,
// which also spares the program at the other end a broken pipe.
func (s *Inputs) Finish() error {
	for _, in := range s.all {
		if in.Sequential() {
			if err := in.ReadAt(nil, in.size); err != nil {
				return err
			}
		}
	}
	return s.Shrunk()
}

// Close closes every input.
func (s *Inputs) Close() {
	for _, in := range s.all {
		in.close()
	}
}

// find returns the input that is the given file, or nil.
func (s *Inputs) find(info os.FileInfo) *Input {
	for _, in := range s.all {
		if os.SameFile(in.info, info) {
			return in
		}
	}
	return nil
}

func openInput(name string) (*Input, error) {
	in := &Input{region: region{name: name}}
	var err error
	if name == StandardStream {
		in.name, in.file = "standard input", os.Stdin
	} else if in.file, err = os.Open(name); err != nil {
		return nil, errs.File(name, err)
	}
	if err := in.readHeader(); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *Input) readHeader() (err error) {
	if in.info, err = in.file.Stat(); err != nil {
		return errs.File(in.name, err)
	}
	if in.info.Mode()&os.ModeCharDevice != 0 && term.IsTerminal(int(in.file.Fd())) {
		return errs.WithHint(errs.Usagef("%s is a terminal", in.name), "pipe a .npy file in, or give its name")
	}
	if in.header, in.start, err = npy.Read(in.file); err != nil {
		return errs.File(in.name, err)
	}
	in.size = in.header.Layout().Bytes()
	if in.Sequential() {
		widenPipe(in.file)
		return nil
	}
	// A redirected standard input need not start at the beginning of its file.
	start, err := in.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return errs.File(in.name, err)
	}
	in.start = int(start)
	if found := int(in.info.Size()) - in.start; found < in.size {
		return in.truncated(found)
	}
	return nil
}

// widenPipe asks for the largest buffer that any user may have; the default of 64 KiB wakes both ends too often.
func widenPipe(f *os.File) {
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETPIPE_SZ, units.MiB)
}

func (in *Input) close() {
	if in.file != nil && in.file != os.Stdin {
		_ = in.file.Close() // nothing was written
		in.file = nil
	}
}

// with calls use with the open file.
func (in *Input) with(use func(*os.File) error) error {
	if in.file != nil {
		return use(in.file)
	}
	f, err := os.Open(in.name)
	if err != nil {
		return errs.File(in.name, err)
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !os.SameFile(info, in.info) {
		return fmt.Errorf("%s: replaced while it was being read", in.name)
	}
	return use(f)
}

// Sequential implements ops.File.
func (in *Input) Sequential() bool { return !in.info.Mode().IsRegular() }

// Mappable implements ops.File.
func (in *Input) Mappable() bool {
	if in.file == os.Stdin {
		return mapsSafely(descriptorPath(in.file))
	}
	return mapsSafely(in.name)
}

// Map maps the data for reading.
func (in *Input) Map() (m *Mapping, err error) {
	err = in.with(func(f *os.File) error {
		m, err = in.mapFile(f, false)
		return err
	})
	return m, err
}

// ReadAt fills p from an offset in the data. Calls on a pipe come one at a time and never go back.
func (in *Input) ReadAt(p []byte, offset int) error {
	if !in.Sequential() {
		return in.with(func(f *os.File) error { return in.readAt(f, p, offset) })
	}
	if offset < in.consumed {
		return fmt.Errorf("internal error: %s read out of order", in.name)
	}
	skipped, err := io.CopyN(io.Discard, in.file, int64(offset-in.consumed))
	in.consumed += int(skipped)
	if err == nil {
		var n int
		n, err = io.ReadFull(in.file, p)
		in.consumed += n
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return in.truncated(in.consumed)
	}
	return errs.File(in.name, err)
}
