package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"gpuarr/internal/errs"
	"gpuarr/internal/sys"
	"gpuarr/internal/zarr"
)

// tree is an output that is a folder: a Zarr array or group. It is written in a staging folder, and then exchanged with what has its name.
type tree struct {
	to *draft
	// open makes the folder, the first time.
	open func() error
	// groups has the metadata of those within it, by their keys.
	groups map[string]zarr.Files
	// An array that joins a group has the path of that, its key there and its metadata.
	root, key string
	array     *zarr.Draft
}

// addTree checks that a folder can be written under a name.
func (s *Outputs) addTree(name string) (*tree, error) {
	t := &tree{groups: map[string]zarr.Files{}}
	d := &draft{set: s, name: strings.TrimRight(name, "/"), sync: s.Sync, tree: t}
	t.to, t.open = d, sync.OnceValue(t.create)
	if err := d.resolve(); err != nil {
		return nil, err
	}
	if d.direct {
		return nil, fmt.Errorf("%s is a pipe or a device, and a Zarr store is a folder", d.name)
	}
	if in := s.Inputs.within(d); in != nil && s.KeepInputs {
		return nil, bothWays(in.name)
	} else if in != nil {
		d.sync = true
	}
	return t, s.register(d, s.KeepInputs)
}

// within returns a source that lies in the folder that a draft replaces, or a group that holds that folder. It may be nil.
func (s *Inputs) within(d *draft) *source {
	if d.old == nil || !d.old.IsDir() {
		return nil
	}
	resolved := func(name string) string {
		path, _ := filepath.EvalSymlinks(name) // a pipe has none
		path, _ = absolute(path)
		return path + string(filepath.Separator)
	}
	replaced := resolved(d.path)
	for _, from := range s.sources {
		if from.isNamed() && strings.HasPrefix(resolved(from.name), replaced) {
			return from
		}
	}
	for _, in := range s.all {
		if from := in.member.in.source; from.info.IsDir() && resolved(filepath.Join(from.name, in.member.Key)) == replaced {
			return from
		}
	}
	return nil
}

// CheckReplaceable returns an error if a path is a folder that is no Zarr store, since anything may be in that.
func CheckReplaceable(path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // whatever is done there next reports it
	}
	if _, err := zarr.ReadNode(path, nil); err != nil {
		return errs.WithHint(errors.New("it is a folder but no Zarr store, so it is not replaced"), "remove it, or write to another name")
	}
	return nil
}

func (t *tree) create() (err error) {
	cleanup.Lock()
	defer cleanup.Unlock()
	d := t.to
	d.set.sweepOnce(d.dir())
	d.staged, err = d.set.stagedName(d.dir())
	if err == nil {
		err = os.Mkdir(d.staged, 0o777)
	}
	if err == nil && d.old != nil && d.old.IsDir() {
		Inherit(d.staged, d.old)
	}
	return errs.File(d.name, err)
}

// Inherit gives a file or a folder the owner and mode of the one that it replaces, as far as that is allowed.
func Inherit(path string, old os.FileInfo) {
	if id, ok := sys.Identify(old); ok && os.Chown(path, id.UID, id.GID) != nil {
		_ = os.Chown(path, -1, id.GID)
	}
	_ = os.Chmod(path, old.Mode()&(os.ModePerm|os.ModeSetgid))
}

// complete writes the rest of the folder, once its arrays are finished.
func (t *tree) complete() error {
	if err := t.open(); err != nil {
		return err
	}
	for key, files := range t.groups {
		if err := files.Write(t.to.staged, key, t.to.sync); err != nil {
			return errs.File(t.to.name, err)
		}
	}
	if t.to.sync {
		FlushFolders(t.to.staged)
	}
	return nil
}

// FlushFolders makes the names in a folder durable, and those in all the folders within it.
func FlushFolders(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			sys.FlushFolder(path)
		}
		return nil
	})
}

// publish puts the folder in its place, and returns a function that takes that back.
func (t *tree) publish() (undo func() error, err error) {
	d := t.to
	if err := CheckReplaceable(d.path); err != nil {
		return nil, err
	}
	replaced, err := Replace(d.staged, d.path)
	if replaced {
		return func() error { return exchange(d.staged, d.path) }, err
	}
	return func() error { return os.Rename(d.path, d.staged) }, err
}

// Replace renames a folder. Anything that had the new name gets the old one, and replaced is then set.
func Replace(from, to string) (replaced bool, err error) {
	if !exists(to) {
		// This fails if another run has been quicker.
		if err := os.Rename(from, to); err == nil || !exists(to) {
			return false, err
		}
	}
	return true, exchange(from, to)
}

// exchange swaps two names, in one step where the file system can. Elsewhere the second
// is missing for a moment, while what had it waits beside it under a name that nothing sweeps away.
func exchange(hidden, public string) error {
	err := sys.Exchange(hidden, public)
	if !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	aside := filepath.Join(filepath.Dir(public), "gpuarr-replaced-"+rand.Text()[:8])
	if err := os.Rename(public, aside); err != nil {
		return err
	}
	if err := os.Rename(hidden, public); err != nil {
		_ = os.Rename(aside, public) // the first failure is the one to report
		return err
	}
	_ = os.Rename(aside, hidden) // or else it stays where it can be seen
	return nil
}
