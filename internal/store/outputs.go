package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/npy"
	"gpuarr/internal/sys"
	"gpuarr/internal/zarr"
)

// Outputs are the files that a command writes. They appear together, on Commit, or not at all.
type Outputs struct {
	Inputs *Inputs
	// Sync flushes each file to disk before it appears. One that replaces an input is always flushed.
	Sync bool
	// KeepInputs refuses an output that would replace an input.
	KeepInputs bool
	// Compress compresses what is added in a format that can.
	Compress bool
	// Zarr says how such arrays are written, and MaxShardSize how large the shards of a checkpoint may be. Both may be zero.
	Zarr         zarr.Options
	MaxShardSize int
	// Warnings are for the user to see once the outputs have appeared.
	Warnings []string

	all         []*draft
	paths       map[string]*draft
	locks       locks
	swept       map[string]bool
	stagingDirs []*stagingDir
	staged      int
	folders     []string // that Commit makes, in order
	isFolder    map[string]bool
}

// Up to this many outputs are nameless files, which not even SIGKILL can leave
// behind but which each hold a descriptor. More wait in a staging folder.
const maxNameless = 32

// A staging folder holds a descriptor too, so past this many, folders on one file system share one.
// Until then each has its own, whose files inherit the folder's group and access list.
const maxStagingDirs = 16

// Add checks that an array can be written to a file of its own or to "archive:member", and returns the output, not yet created.
func (s *Outputs) Add(name string, header npy.Header) (*Output, error) {
	return s.AddFrom(name, header, nil)
}

// AddFrom is Add for a copy of some member, whose attributes it keeps if the format can.
func (s *Outputs) AddFrom(name string, header npy.Header, from *Member) (*Output, error) {
	n, f := OutputName(name)
	switch {
	case f.IsFolder:
		return s.addZarr(n, header, from)
	case f == format.Checkpoint:
		return nil, cannotJoinCheckpoint(n)
	case f.IsArchive():
		return s.addMember(n, f, header)
	}
	return s.addSingle(name, f, header)
}

// AddRaw is Add for a file that holds an array's bytes and no header.
func (s *Outputs) AddRaw(name string, header npy.Header) (*Output, error) {
	if _, f := OutputName(name); f.IsArchive() && f != format.Checkpoint {
		return nil, errs.Usagef("%s: bytes without a header cannot be a .%s file, or part of one", name, f.Name)
	}
	return s.addSingle(name, Raw{}.Format(), header)
}

func (s *Outputs) addSingle(name string, f Format, header npy.Header) (*Output, error) {
	d, err := s.newDraft(name)
	if err != nil {
		return nil, err
	}
	o, err := newSingle(d, f, header)
	if err != nil {
		return nil, err
	}
	return o, s.register(d, s.KeepInputs)
}

// Drop forgets what was added under a name, written or not, so that the name can be added again.
// It returns the outputs that are no more: one array, or all the members of an archive.
func (s *Outputs) Drop(name string) []*Output {
	n, f := OutputName(name)
	probe := &draft{set: s, name: n.Path}
	if f.IsFolder {
		probe.name, probe.tree = strings.TrimRight(n.Path+"/"+n.Member, "/"), &tree{}
	}
	if probe.resolve() != nil {
		return nil
	}
	d := s.paths[probe.key()]
	switch {
	case d == nil || d.direct && d.archive == nil: // what goes into a pipe follows what went before
		return nil
	case n.HasMember && d.archive != nil:
		return d.archive.drop(n.Member)
	}
	d.discard()
	delete(s.paths, d.key())
	s.all = slices.DeleteFunc(s.all, func(other *draft) bool { return other == d })
	return d.outputs
}

func (s *Outputs) newDraft(name string) (*draft, error) {
	d := &draft{set: s, name: name, sync: s.Sync}
	return d, d.resolve()
}

// register makes a draft one of the set, unless it clashes with another or with an input.
func (s *Outputs) register(d *draft, keepInputs bool) error {
	if s.paths[d.key()] != nil && (d.old == nil || d.old.Mode()&os.ModeDevice == 0) {
		return namedTwice(d.name)
	}
	if d.old != nil && d.old.Mode().IsRegular() {
		if in := s.Inputs.find(d.old); in != nil {
			if d.direct || keepInputs {
				return bothWays(in.name)
			}
			d.sync = true
		}
	}
	if s.paths == nil {
		s.paths, s.swept = map[string]*draft{}, map[string]bool{}
	}
	s.all, s.paths[d.key()] = append(s.all, d), d
	return nil
}

func namedTwice(name string) error { return fmt.Errorf("%s is named as the output twice", name) }

func bothWays(name string) error {
	return errs.WithHint(fmt.Errorf("%s is both an input and the output", name),
		"write to another name, and one that no pattern among the inputs matches")
}

// Dir returns the folder of the first output, or "." if that is not a file.
func (s *Outputs) Dir() string {
	if len(s.all) == 0 {
		return "."
	}
	return s.all[0].dir()
}

// create opens a new hidden file on the file system where d belongs.
func (s *Outputs) create(d *draft) (err error) {
	cleanup.Lock()
	defer cleanup.Unlock()
	dir := d.dir()
	s.sweepOnce(dir)
	if len(s.all) <= maxNameless {
		d.file, err = createNameless(dir, 0o666)
		if !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	d.staged, err = s.stagedName(dir)
	if err == nil {
		d.file, err = os.OpenFile(d.staged, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	}
	return err
}

func (s *Outputs) sweepOnce(dir string) {
	if !s.swept[dir] {
		s.swept[dir] = true
		sweep(dir)
	}
}

// stagedName returns an unused name in a staging folder from which a file can be renamed into dir.
// The caller holds cleanup.
func (s *Outputs) stagedName(dir string) (string, error) {
	device, err := deviceOf(dir)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(s.stagingDirs, func(st *stagingDir) bool {
		return st.beside == dir || len(s.stagingDirs) >= maxStagingDirs && st.device == device
	})
	if i < 0 {
		st, err := newStagingDir(dir)
		if err != nil {
			return "", err
		}
		st.beside, st.device = dir, device
		i, s.stagingDirs = len(s.stagingDirs), append(s.stagingDirs, st)
	}
	s.staged++
	return filepath.Join(s.stagingDirs[i].dir, strconv.Itoa(s.staged)), nil
}

// merge completes the files that build on what is at their name, which other
// runs may be changing too. They stay locked until Close, and so past their renaming.
func (s *Outputs) merge() error {
	var merged []*draft
	for _, d := range s.all {
		if !d.direct && d.archive != nil && !d.archive.whole {
			merged = append(merged, d)
		}
	}
	if err := s.locks.take(merged...); err != nil {
		return err
	}
	for _, d := range s.all {
		var err error
		switch {
		case d.archive != nil:
			err = d.archive.complete()
		case d.growth != nil:
			err = d.growth.complete()
		case d.document != nil:
			err = d.document.finish()
		case d.tree != nil:
			err = d.tree.complete()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Commit makes every output appear. All of them have been finished.
func (s *Outputs) Commit() error {
	if err := s.joinGroups(); err != nil {
		return err
	}
	removeFolders, err := s.makeFolders()
	if err == nil {
		err = s.merge()
	}
	if err == nil {
		err = s.publishAll()
	}
	if err != nil {
		removeFolders()
	}
	return err
}

// publishAll puts every draft in its place, or none.
func (s *Outputs) publishAll() error {
	cleanup.Lock()
	defer cleanup.Unlock()
	for _, k := range s.locks.held {
		if k.of.growth.inPlace() {
			continue // it is committed
		}
		if err := k.check(); err != nil {
			return err
		}
	}
	var undo []func() error
	synced := map[string]bool{}
	for i, d := range s.all {
		if d.direct || d.growth.inPlace() {
			continue
		}
		back, err := s.publish(d, i < len(s.all)-1)
		if err != nil {
			for _, back := range undo {
				_ = back() // the first failure is the one to report
			}
			return errs.File(d.name, err)
		}
		undo = append(undo, back)
		if d.sync {
			synced[filepath.Dir(d.path)] = true
		}
	}
	for dir := range synced {
		sys.FlushFolder(dir) // if that fails, the data is safe under one name or the other
	}
	return nil
}

// publish puts d in its place, and returns a function that takes that back. With
// keepOld set the file that it replaces is kept, under a second name, for that function to restore.
func (s *Outputs) publish(d *draft, keepOld bool) (undo func() error, err error) {
	if d.tree != nil {
		return d.tree.publish()
	}
	remove := func() error { return os.Remove(d.path) }
	if d.staged == "" {
		// A link cannot replace a file, so in that case the file goes by way of the staging folder.
		err = sys.Link(d.file, d.path)
		if !errors.Is(err, fs.ErrExist) {
			return remove, err
		}
		d.staged, err = s.stagedName(filepath.Dir(d.path))
		if err == nil {
			err = sys.Link(d.file, d.staged)
		}
		if err != nil {
			return nil, err
		}
	}
	undo = remove
	if keepOld {
		// The file may have appeared since d.old was looked up. Without hard links, the new file stays.
		kept := d.staged + ".old"
		err := os.Link(d.path, kept)
		if !errors.Is(err, fs.ErrNotExist) {
			undo = func() error { return os.Rename(kept, d.path) }
		}
	}
	return undo, os.Rename(d.staged, d.path)
}

// Close discards whatever has not been committed.
func (s *Outputs) Close() {
	for _, d := range s.all {
		_ = d.close() // committed or unwanted by now
		if d.archive != nil {
			d.archive.close()
		} else if d.growth != nil {
			d.growth.close()
		}
	}
	s.locks.release()
	cleanup.Lock()
	defer cleanup.Unlock()
	for _, staging := range s.stagingDirs {
		staging.remove()
		delete(cleanup.stagingDirs, staging)
	}
	s.stagingDirs = nil
}
