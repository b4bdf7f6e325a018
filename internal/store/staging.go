package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"gpuarr/internal/sys"
)

// A stage is a hidden folder, beside the outputs, where they wait to be renamed.
//
// Each run has its own inside one folder of a fixed name, so that the next run
// finds what SIGKILL left without listing a large directory. A lock, which the
// kernel drops when its holder dies, tells a live stage from a dead one.
type stage struct {
	dir  string
	lock *os.File

	beside string // the folder that it was made for
	device uint64 // and that folder's file system
}

const lockName = "lock"

// names is held while anything that Abandon must remove is made, renamed or removed.
var names struct {
	sync.Mutex
	stages map[*stage]bool
	// extensions are the appends that have begun to write and are not yet part of their array.
	extensions map[*extension]bool
}

// Abandon removes all unfinished outputs, for a process that is about to die of
// a signal. It lets renames that have begun finish, and blocks any later ones for good.
func Abandon() {
	names.Lock()
	for s := range names.stages {
		s.remove()
	}
	for e := range names.extensions {
		e.writing.Lock()
		e.cutBack()
	}
}

func stagingRoot(dir string) string {
	return filepath.Join(dir, fmt.Sprintf(".gpuarr-staging-%d", os.Getuid()))
}

// checkOwn refuses a staging root that someone else could have planted in a shared folder.
func checkOwn(root string) error {
	info, err := os.Lstat(root)
	if err != nil {
		return err
	}
	// Where nothing is sticky, whoever can plant a folder can replace the output anyway,
	// and the file system may not record owners at all.
	parent, err := os.Stat(filepath.Dir(root))
	if err != nil {
		return err
	}
	id, ok := sys.Identify(info)
	if !info.IsDir() || parent.Mode()&os.ModeSticky != 0 && (!ok || id.UID != os.Getuid()) {
		return fmt.Errorf("%s is in the way and is not this user's folder", root)
	}
	return nil
}

// newStage makes a stage in dir. The caller holds names.
func newStage(dir string) (s *stage, err error) {
	// Another run may remove the root, or sweep the stage away, before its lock is taken.
	for range 100 {
		if s, err = tryStage(stagingRoot(dir)); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if names.stages == nil {
		names.stages = map[*stage]bool{}
	}
	names.stages[s] = true
	return s, nil
}

func tryStage(root string) (*stage, error) {
	if err := os.Mkdir(root, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := checkOwn(root); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(root, "")
	if err != nil {
		_ = os.Remove(root)
		return nil, err
	}
	s := &stage{dir: dir}
	if s.lock, err = os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		// Where locks do not work, no sweep can take one either, so the stage is safe.
		if errors.Is(sys.Lock(s.lock, false), syscall.EWOULDBLOCK) {
			err = fs.ErrNotExist
		} else {
			_, err = os.Stat(s.lock.Name())
		}
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

// remove deletes the stage, and the root if no other run is using it.
// What cannot be deleted is left for the next sweep.
func (s *stage) remove() {
	_ = os.RemoveAll(s.dir)
	_ = s.lock.Close()
	_ = os.RemoveAll(s.dir) // NFS and Windows keep a file, and so its folder, until it is closed
	_ = os.Remove(filepath.Dir(s.dir))
}

// sweep removes the stages that dead runs left in dir.
func sweep(dir string) {
	root := stagingRoot(dir)
	if checkOwn(root) != nil {
		return
	}
	entries, _ := os.ReadDir(root) // another run may be sweeping too
	for _, entry := range entries {
		s := stage{dir: filepath.Join(root, entry.Name())}
		var err error
		if s.lock, err = os.OpenFile(filepath.Join(s.dir, lockName), os.O_RDWR, 0); err != nil {
			_ = os.Remove(s.dir) // succeeds only if it is empty
		} else if sys.Lock(s.lock, false) == nil {
			s.remove()
		} else {
			_ = s.lock.Close()
		}
	}
	_ = os.Remove(root)
}
