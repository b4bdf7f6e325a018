package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
)

// Outputs are the files that a command writes. They appear together, on Commit, or not at all.
type Outputs struct {
	Inputs *Inputs
	// Sync flushes each file to disk before it appears. One that replaces an input is always flushed.
	Sync bool
	// KeepInputs refuses an output that would replace an input.
	KeepInputs bool

	all    []*Output
	paths  map[string]bool
	swept  map[string]bool
	stages []*stage
	staged int
}

// Up to this many outputs are nameless files, which not even SIGKILL can leave
// behind but which each hold a descriptor. More wait in a stage.
const maxNameless = 32

// A stage holds a descriptor too, so past this many, folders on one file system share one.
// Until then each has its own, whose files inherit the folder's group and access list.
const maxStages = 16

// Add checks that an output can be written and returns it, not yet created.
func (s *Outputs) Add(name string, header npy.Header) (*Output, error) {
	o := &Output{set: s, header: header.Encode(), sync: s.Sync}
	o.region = region{name: name, start: len(o.header), size: header.Layout().Bytes()}
	if err := o.resolve(); err != nil {
		return nil, err
	}
	key, _ := filepath.Abs(o.path) // fails only without a working folder, where resolve has failed
	if s.paths[key] && (o.old == nil || o.old.Mode()&os.ModeDevice == 0) {
		return nil, fmt.Errorf("%s is named as the output twice", o.name)
	}
	if o.old != nil && o.old.Mode().IsRegular() {
		if in := s.Inputs.find(o.old); in != nil {
			if o.direct || s.KeepInputs {
				return nil, errs.WithHint(fmt.Errorf("%s is both an input and the output", in.name),
					"write to another name, and one that no pattern among the inputs matches")
			}
			o.sync = true
		}
	}
	if s.paths == nil {
		s.paths, s.swept = map[string]bool{}, map[string]bool{}
	}
	s.all, s.paths[key] = append(s.all, o), true
	return o, nil
}

// Dir returns the folder of the first output, or "." if that is not a file.
func (s *Outputs) Dir() string {
	if len(s.all) == 0 || s.all[0].direct {
		return "."
	}
	return filepath.Dir(s.all[0].path)
}

// create opens a new file, out of sight, on the file system where o belongs.
func (s *Outputs) create(o *Output) (err error) {
	names.Lock()
	defer names.Unlock()
	dir := filepath.Dir(o.path)
	if !s.swept[dir] {
		s.swept[dir] = true
		sweep(dir)
	}
	if len(s.all) <= maxNameless {
		if o.file, err = createNameless(dir, 0o666); !errors.Is(err, errNoNameless) {
			return err
		}
	}
	if o.staged, err = s.stagedName(dir); err == nil {
		o.file, err = os.OpenFile(o.staged, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	}
	return err
}

// stagedName returns an unused name in a stage from which a file can be renamed into dir.
// The caller holds names.
func (s *Outputs) stagedName(dir string) (string, error) {
	var info unix.Stat_t
	if err := unix.Stat(dir, &info); err != nil {
		return "", err
	}
	i := slices.IndexFunc(s.stages, func(st *stage) bool {
		return st.beside == dir || len(s.stages) >= maxStages && st.device == info.Dev
	})
	if i < 0 {
		st, err := newStage(dir)
		if err != nil {
			return "", err
		}
		st.beside, st.device = dir, info.Dev
		i, s.stages = len(s.stages), append(s.stages, st)
	}
	s.staged++
	return filepath.Join(s.stages[i].dir, strconv.Itoa(s.staged)), nil
}

// Commit makes every output appear. All of them have been finished.
func (s *Outputs) Commit() error {
	names.Lock()
	defer names.Unlock()
	var undo []func() error
	synced := map[string]bool{}
	for i, o := range s.all {
		if o.direct {
			continue
		}
		back, err := s.publish(o, i < len(s.all)-1)
		if err != nil {
			for _, back := range undo {
				_ = back() // the first failure is the one to report
			}
			return err
		}
		undo = append(undo, back)
		if o.sync {
			synced[filepath.Dir(o.path)] = true
		}
	}
	for dir := range synced {
		// The data is safe under one name or the other, and not every file system can flush a folder.
		if f, err := os.Open(dir); err == nil {
			_ = f.Sync()
			_ = f.Close()
		}
	}
	return nil
}

// publish puts o in its place, and returns a function that takes that back. With
// keepOld set the file that it replaces is kept, under a second name, for that function to restore.
func (s *Outputs) publish(o *Output, keepOld bool) (undo func() error, err error) {
	remove := func() error { return os.Remove(o.path) }
	if o.staged == "" {
		// A link cannot replace a file, so in that case the file goes by way of the stage.
		if err := o.link(o.path); !errors.Is(err, fs.ErrExist) {
			return remove, err
		}
		if o.staged, err = s.stagedName(filepath.Dir(o.path)); err != nil {
			return nil, errs.File(o.name, err)
		}
		if err := o.link(o.staged); err != nil {
			return nil, err
		}
	}
	undo = remove
	if keepOld && o.old != nil {
		kept := o.staged + ".old"
		_ = os.Link(o.path, kept) // without hard links, the new file stays
		undo = func() error { return os.Rename(kept, o.path) }
	}
	return undo, errs.File(o.name, os.Rename(o.staged, o.path))
}

// Close discards whatever has not been committed.
func (s *Outputs) Close() {
	for _, o := range s.all {
		_ = o.close() // committed or unwanted by now
	}
	names.Lock()
	defer names.Unlock()
	for _, stage := range s.stages {
		stage.remove()
		delete(names.stages, stage)
	}
	s.stages = nil
}
