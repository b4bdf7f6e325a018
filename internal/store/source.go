package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/term"

	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/sys"
	"gpuarr/internal/units"
)

// source is a file, a folder, a pipe or a device that is being read. Offsets count from where it stood when it was opened.
type source struct {
	name string
	info os.FileInfo
	file *os.File // nil if it is opened for each read
	base int      // a redirected standard input need not start at the beginning of its file
	// spooled is set once file is a nameless copy of what was a pipe.
	spooled bool
	// budget pays for its headers, and salvage accepts what is whole of it if it is truncated.
	budget     *Budget
	salvage    bool
	scratchDir string // for spool; empty for the default
}

func openSource(name string) (s *source, err error) {
	s = &source{name: name}
	if name == StandardStream {
		s.name, s.file = "standard input", os.Stdin
	} else {
		s.file, err = os.Open(name)
	}
	if err != nil {
		return nil, errs.File(name, err)
	}
	if err := s.prepare(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *source) prepare() (err error) {
	s.info, err = sys.Refresh(s.file)
	switch {
	case err != nil:
	case s.info.IsDir():
	case s.info.Mode()&os.ModeCharDevice != 0 && term.IsTerminal(int(s.file.Fd())):
		return errs.WithHint(errs.Usagef("%s is a terminal", s.name), "pipe a file in, or give its name")
	case s.isPipe():
		widenPipe(s.file)
	case s.file == os.Stdin:
		var base int64
		base, err = s.file.Seek(0, io.SeekCurrent)
		s.base = int(base)
	}
	return errs.File(s.name, err)
}

// widenPipe asks for the largest buffer that any user may have; the default of 64 KiB wakes both ends too often.
func widenPipe(f *os.File) { sys.WidenPipe(f, units.MiB) }

// isPipe reports whether the bytes can be read only once, in order.
func (s *source) isPipe() bool { return !s.info.Mode().IsRegular() && !s.info.IsDir() }

// isNamed reports whether the file can be opened again, by this process or another.
func (s *source) isNamed() bool { return !s.isPipe() && !s.spooled && s.file != os.Stdin }

func (s *source) warn(message string) { Warn(s.name + ": " + message) }

func (s *source) close() {
	if s.file != nil && s.file != os.Stdin {
		_ = s.file.Close() // nothing that matters was written
		s.file = nil
	}
}

// with calls use with the open file.
func (s *source) with(use func(*os.File) error) error {
	if s.file != nil {
		return use(s.file)
	}
	f, err := os.Open(s.name)
	if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !os.SameFile(info, s.info) {
		return errors.New("replaced while it was being read")
	}
	return use(f)
}

// ReadAt implements io.ReaderAt for what is not a pipe.
func (s *source) ReadAt(p []byte, offset int64) (n int, err error) {
	err = s.with(func(f *os.File) (err error) {
		n, err = f.ReadAt(p, int64(s.base)+offset)
		return err
	})
	return n, err
}

// size returns how long a file is now, or -1 for a pipe.
func (s *source) size() (size int, err error) {
	if s.isPipe() {
		return -1, nil
	}
	err = s.with(func(f *os.File) error {
		info, err := f.Stat()
		if err == nil {
			size = int(info.Size()) - s.base
		}
		return err
	})
	return size, errs.File(s.name, err)
}

// reader reads a file from its start, or a pipe from where it is.
func (s *source) reader() io.Reader {
	if s.isPipe() {
		return s.file
	}
	return io.NewSectionReader(s, 0, 1<<62)
}

// peek returns up to n bytes from an offset in a file. From a pipe it returns the next ones, if they
// come promptly, and leaves them there: whoever shares the pipe may want them, and its writer may never close it.
func (s *source) peek(offset, n int) []byte {
	p := make([]byte, n)
	if !s.isPipe() {
		n, _ = s.ReadAt(p, int64(offset))
		return p[:n]
	}
	return p[:sys.PeekPipe(s.file, p, 20*time.Millisecond)]
}

// spool turns a pipe into a file, for a format that must be read out of order or measured first.
// rest gives its bytes from some offset on; those before can no longer be read.
func (s *source) spool(rest io.Reader, offset int) error {
	f, err := createInputScratch(s.scratchDir)
	var info os.FileInfo
	if err == nil {
		_, err = io.Copy(f, rest)
	}
	if err == nil {
		info, err = f.Stat()
	}
	if err != nil {
		_ = f.Close()
		return errs.WithHint(errs.File(fmt.Sprint("scratch for ", s.name), err), "--tmpdir chooses another folder; a file needs no scratch")
	}
	s.close()
	s.file, s.info, s.base, s.spooled = f, info, -offset, true
	return nil
}

func directoryError(name string) error {
	err := errs.File(name, syscall.EISDIR)
	if f, failure := os.Open(name); failure == nil {
		defer f.Close()
		names, _ := f.Readdirnames(100)
		for _, inside := range names {
			if format.ByExtension(inside) != nil {
				return errs.WithHint(err, "name the files in it: %s", filepath.Join(name, "*"+filepath.Ext(inside)))
			}
		}
	}
	return err
}
