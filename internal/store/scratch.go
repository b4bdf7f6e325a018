package store

import (
	"errors"
	"fmt"
	"iter"
	"os"

	"gpuarr/internal/errs"
	"gpuarr/internal/sys"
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
	s.file, err = createScratch(dir)
	err = errs.File(s.name, err)
	if err == nil {
		err = s.reserve(s.file)
	}
	if err != nil {
		_ = s.Close()
		return nil, errs.WithHint(err, "--tmpdir chooses another folder, and a larger --memory may avoid scratch")
	}
	return s, nil
}

// ReadAt fills p from an offset.
func (s *Scratch) ReadAt(p []byte, offset int) error { return s.readAt(s.file, p, offset) }

// WriteAt writes p at an offset.
func (s *Scratch) WriteAt(p []byte, offset int) error { return s.writeAt(s.file, p, offset) }

// Close frees the space.
func (s *Scratch) Close() error { return s.file.Close() }

// createScratch makes a file that never gets a name, in dir or else in the default folder.
func createScratch(dir string) (*os.File, error) {
	if dir == "" {
		dir = ScratchDir(".")
	}
	f, err := createNameless(dir, 0o600)
	if errors.Is(err, errors.ErrUnsupported) {
		return sys.CreateVanishing(dir, ".gpuarr-scratch-")
	}
	return f, err
}

// createInputScratch is createScratch for what an input needs. Looking at one must work in a read-only folder.
func createInputScratch(dir string) (*os.File, error) {
	f, err := createScratch(dir)
	if err != nil && dir == "" {
		return createScratch(os.TempDir())
	}
	return f, err
}

// Tests replace createNameless to take the path of file systems that have no such files.
var createNameless = sys.CreateNameless

// Prefetch is as for an Input.
func (s *Scratch) Prefetch(spans iter.Seq2[int, int]) { prefetch(s.file, 0, spans) }
