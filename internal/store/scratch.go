package store

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"gpuarr/internal/errs"
)

// Scratch is a file with no name, which disappears however the process ends.
type Scratch struct {
	region
	file *os.File
}

// NewScratch reserves size bytes in a folder, to hold what label names.
func NewScratch(dir, label string, size int) (*Scratch, error) {
	s := &Scratch{region: region{name: fmt.Sprintf("scratch for %s in %s", label, dir), size: size}}
	var err error
	if s.file, err = createScratch(dir); err != nil {
		err = errs.File(s.name, err)
	} else if err = s.reserve(s.file); err != nil {
		_ = s.Close()
	}
	if err != nil {
		return nil, errs.WithHint(err, "--tmpdir chooses another folder, and a larger --memory may avoid scratch")
	}
	return s, nil
}

// ReadAt fills p from an offset.
func (s *Scratch) ReadAt(p []byte, offset int) error { return s.readAt(s.file, p, offset) }

// WriteAt writes p at an offset.
func (s *Scratch) WriteAt(p []byte, offset int) error { return s.writeAt(s.file, p, offset) }

// Sequential implements ops.File.
func (*Scratch) Sequential() bool { return false }

// Mappable implements ops.File.
func (*Scratch) Mappable() bool { return false }

// Close frees the space.
func (s *Scratch) Close() error { return s.file.Close() }

// createScratch makes a file that never gets a name, in dir or else in the default folder.
func createScratch(dir string) (*os.File, error) {
	if dir == "" {
		dir = ScratchDir(".")
	}
	f, err := createNameless(dir, 0o600)
	if errors.Is(err, errNoNameless) {
		if f, err = os.CreateTemp(dir, ".gpuarr-scratch-"); err == nil {
			_ = os.Remove(f.Name()) // it was just made, so it can be removed
		}
	}
	return f, err
}

var errNoNameless = errors.New("the file system has no nameless files")

// createNameless makes a file in dir that has no name until it is linked to one.
// Tests replace it to take the path of file systems that cannot.
var createNameless = func(dir string, mode os.FileMode) (*os.File, error) {
	f, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, mode)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EISDIR) || errors.Is(err, unix.EINVAL) {
		return nil, errNoNameless
	}
	if err != nil {
		return nil, err
	}
	// Linking goes through /proc, which a container may lack.
	if _, err := os.Stat(descriptorPath(f)); err != nil {
		_ = f.Close()
		return nil, errNoNameless
	}
	return f, nil
}

func descriptorPath(f *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", f.Fd()) }
