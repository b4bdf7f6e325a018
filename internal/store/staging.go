package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"gpuarr/internal/sys"
)

// A stagingDir is a hidden folder, beside the outputs, where they wait to be renamed.
//
// Each run has its own inside one folder of a fixed name, so that the next run
// finds what SIGKILL left without listing a large directory. A claim
// tells a live staging folder from a dead one.
type stagingDir struct {
	dir   string
	claim *claim

	beside string // the folder that it was made for
	device uint64 // and that folder's file system
}

// A staging folder from another host is swept once its heartbeat is this old, which allows for suspended jobs and wrong clocks.
const stagingExpiry = 24 * time.Hour

// Making a claim is tried this often, each time after a longer pause, while other runs keep removing its folder.
const (
	maxAttempts = 100
	retryPause  = 500 * time.Microsecond
)

// cleanup lists what Abandon must remove. It is locked while any of that is made, renamed or removed.
var cleanup = struct {
	sync.Mutex
	stagingDirs map[*stagingDir]bool
	lockDirs    map[*lockDir]bool
	// extensions are the appends that have begun to write and are not yet part of their array.
	extensions map[*extension]bool
}{stagingDirs: map[*stagingDir]bool{}, lockDirs: map[*lockDir]bool{}, extensions: map[*extension]bool{}}

// Abandon removes all unfinished outputs, for a process that is about to die of
// a signal. It lets renames that have begun finish, and blocks any later ones for good.
func Abandon() {
	cleanup.Lock()
	for s := range cleanup.stagingDirs {
		s.remove()
	}
	for e := range cleanup.extensions {
		e.writing.Lock()
		e.cutBack()
	}
	for d := range cleanup.lockDirs {
		d.leave()
	}
}

func stagingRoot(dir string) string {
	return filepath.Join(dir, fmt.Sprintf(".gpuarr-staging-%d", os.Getuid()))
}

// CheckOwn refuses a hidden folder that is a link, or that someone else could have planted in a shared one.
func CheckOwn(root string) error {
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

// newStagingDir makes a staging folder in dir. The caller holds cleanup.
func newStagingDir(dir string) (s *stagingDir, err error) {
	// Another run may remove the root, or sweep the staging folder away, before it is claimed.
	for attempt := range maxAttempts {
		s, err = tryStagingDir(stagingRoot(dir))
		if !sys.Gone(err) {
			break
		}
		time.Sleep(time.Duration(attempt) * retryPause)
	}
	if err != nil {
		return nil, err
	}
	cleanup.stagingDirs[s] = true
	return s, nil
}

func tryStagingDir(root string) (*stagingDir, error) {
	if err := os.Mkdir(root, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := CheckOwn(root); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(root, "")
	if err != nil {
		_ = os.Remove(root)
		return nil, err
	}
	c, err := newClaim(dir)
	if err != nil {
		_ = os.Remove(dir)
		_ = os.Remove(root)
		return nil, err
	}
	return &stagingDir{dir: dir, claim: c}, nil
}

// remove deletes the staging folder, and the root if no other run is using it.
// What cannot be deleted is left for the next sweep.
func (s *stagingDir) remove() {
	emptyStagingDir(s.dir)
	s.claim.release()
	removeEmpty(s.dir)
	_ = os.Remove(filepath.Dir(s.dir))
}

// emptyStagingDir deletes a staging folder's outputs. Its claim goes last, so a sweep can finish what is cut short.
func emptyStagingDir(dir string) {
	entries, _ := os.ReadDir(dir) // another run may be sweeping too
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		// Threads that are still writing chunks must not find their folder.
		if entry.IsDir() && os.Rename(path, path+"-") == nil {
			path += "-"
		}
		if !strings.HasPrefix(entry.Name(), claimPrefix) {
			_ = os.RemoveAll(path)
		}
	}
}

// sweep removes the staging folders that dead runs left in dir.
func sweep(dir string) {
	root := stagingRoot(dir)
	if CheckOwn(root) != nil {
		return
	}
	expired := func(beat time.Time) bool { return time.Since(beat) > stagingExpiry }
	entries, _ := os.ReadDir(root) // another run may be sweeping too
	for _, entry := range entries {
		staging := filepath.Join(root, entry.Name())
		claims, _ := claimsIn(staging)
		if len(claims) == 0 {
			_ = os.Remove(staging) // succeeds only if it is empty
			continue
		}
		remove := func() {
			emptyStagingDir(staging)
			_ = os.Remove(claims[0])
		}
		if reap(claims[0], expired, remove) {
			removeEmpty(staging)
		}
	}
	_ = os.Remove(root)
}
