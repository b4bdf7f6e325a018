package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"gpuarr/internal/errs"
	"gpuarr/internal/sys"
)

// Outputs may include new folders, which like the files are made only on Commit. Until then a file that belongs
// in one waits in the nearest folder that exists. Stat and ReadDir show the file system as Commit will leave it.

// Mkdir adds a folder to the outputs. It fails as os.Mkdir would.
func (s *Outputs) Mkdir(name string) error {
	if trimmed := strings.TrimRight(name, "/"); trimmed != "" {
		name = trimmed
	}
	if _, err := s.Stat(name); err == nil || exists(name) {
		return errs.File(name, syscall.EEXIST)
	}
	path, err := s.RealPath(name)
	if err == nil {
		err = sys.CheckWritable(s.existingFolder(filepath.Dir(path)))
	}
	if err != nil {
		return errs.File(name, err)
	}
	if s.isFolder == nil {
		s.isFolder = map[string]bool{}
	}
	s.folders, s.isFolder[path] = append(s.folders, path), true
	return nil
}

// RealPath returns the absolute path that a name leads to, without links. All but its last part must exist or be added folders.
func (s *Outputs) RealPath(name string) (string, error) {
	if name == "" {
		return "", syscall.ENOENT
	}
	path, _, err := s.locate(name)
	if err != nil {
		return "", err
	}
	return absolute(path)
}

// absolute is filepath.Abs for a path without links, and adds none.
func absolute(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	here, err := syscall.Getwd() // unlike os.Getwd it has no links
	return filepath.Join(here, path), err
}

// locate is followLinks for a name that may lead through added folders.
func (s *Outputs) locate(name string) (path string, descriptor bool, err error) {
	path, descriptor, err = followLinks(name)
	dir, base := filepath.Split(name)
	if !errors.Is(err, fs.ErrNotExist) || len(s.folders) == 0 || dir == "" {
		return path, descriptor, err
	}
	parent, parentErr := s.RealPath(strings.TrimRight(dir, "/"))
	switch {
	case parentErr != nil:
		return "", false, parentErr
	case s.isFolder[parent]:
		return filepath.Join(parent, base), false, nil
	case exists(parent): // the name has left an added folder by ".."
		return followLinks(filepath.Join(parent, base))
	}
	return "", false, err
}

// existingFolder returns a folder, or if that is an added one the nearest above it that is not.
func (s *Outputs) existingFolder(dir string) string {
	for s.isFolder[dir] {
		dir = filepath.Dir(dir)
	}
	return dir
}

// makeFolders makes the added folders, and returns a function that removes them if they are empty.
func (s *Outputs) makeFolders() (undo func(), err error) {
	var made []string
	undo = func() {
		for _, dir := range slices.Backward(made) {
			_ = os.Remove(dir)
		}
	}
	for _, dir := range s.folders {
		err := os.Mkdir(dir, 0o777)
		if err == nil {
			made = append(made, dir)
		} else if !errors.Is(err, fs.ErrExist) { // another run may have made it
			return undo, errs.File(dir, err)
		}
	}
	s.folders, s.isFolder = nil, nil
	return undo, nil
}

// Stat is os.Stat that sees the outputs. The size of one is -1 if that is not known until it is written.
func (s *Outputs) Stat(name string) (fs.FileInfo, error) {
	if len(s.all)+len(s.folders) == 0 {
		return os.Stat(name)
	}
	trimmed := strings.TrimRight(name, "/")
	path, err := s.RealPath(trimmed)
	if err != nil {
		return os.Stat(name)
	}
	if s.isFolder[path] {
		return pendingFile{filepath.Base(path), fs.ModeDir, 0}, nil
	}
	if d := s.paths[path]; d != nil && !d.direct && trimmed == name {
		return pendingFile{filepath.Base(path), 0, d.size()}, nil
	}
	if trimmed != name {
		path += "/"
	}
	return os.Stat(path)
}

// ReadDir returns the names in a folder, in order, with those of the outputs and without the hidden places where they wait.
func (s *Outputs) ReadDir(name string) ([]string, error) {
	dir, err := s.RealPath(name + "/.")
	if name == "" {
		err = syscall.ENOENT
	}
	if err != nil {
		return nil, errs.File(name, err)
	}
	var names []string
	if !s.isFolder[dir] {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, errs.File(name, err)
		}
		for _, entry := range entries {
			if entry.Name() != stagingRoot("") {
				names = append(names, entry.Name())
			}
		}
	}
	add := func(path string) {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	for _, path := range s.folders {
		add(path)
	}
	for path, d := range s.paths {
		if !d.direct {
			add(path)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// size returns that of the finished file, or -1.
func (d *draft) size() int {
	if d.document != nil {
		return d.document.size
	}
	if len(d.outputs) == 1 && d.archive == nil && d.growth == nil {
		if file, ok := d.outputs[0].writer.(*single); ok {
			return file.start + file.size
		}
	}
	return -1
}

// pendingFile is the fs.FileInfo of a file or a folder that has not appeared yet.
type pendingFile struct {
	name string
	mode fs.FileMode
	size int
}

func (f pendingFile) Name() string       { return f.name }
func (f pendingFile) Size() int64        { return int64(f.size) }
func (f pendingFile) Mode() fs.FileMode  { return f.mode }
func (f pendingFile) ModTime() time.Time { return time.Now() }
func (f pendingFile) IsDir() bool        { return f.mode.IsDir() }
func (f pendingFile) Sys() any           { return nil }
