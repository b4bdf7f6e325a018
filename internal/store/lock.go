package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"gpuarr/internal/sys"
)

// locks keep other runs from changing files that this one is about to build on. A name is locked
// by locking its file, or its folder if there is none yet. The kernel lets go when a process dies.
type locks struct {
	held []lock
}

type lock struct {
	file *os.File
	info os.FileInfo
}

// take locks a name and returns its file, open for writing, or nil if there is none.
// Without wait it may fail with EWOULDBLOCK.
func (l *locks) take(path string, wait bool) (*os.File, error) {
	for {
		f, err := os.OpenFile(path, os.O_RDWR, 0)
		absent := errors.Is(err, fs.ErrNotExist)
		if absent {
			f, err = os.Open(filepath.Dir(path))
		}
		if err != nil {
			return nil, err
		}
		info, err := f.Stat()
		// A second lock on the same thing would wait for the first.
		if err == nil && !slices.ContainsFunc(l.held, func(other lock) bool { return os.SameFile(other.info, info) }) {
			err = sys.Lock(f, wait)
		}
		if err != nil {
			_ = f.Close()
			return nil, err
		}
		// Whoever held the lock may have put another file there.
		now, err := os.Stat(path)
		if absent && err == nil || !absent && (err != nil || !os.SameFile(info, now)) {
			_ = f.Close()
			continue
		}
		if l.held = append(l.held, lock{f, info}); absent {
			return nil, nil
		}
		return f, nil
	}
}

// takeAll locks some names, as far as their file systems have locks. It never waits while
// it holds one of them, so two runs that want the same names cannot block each other for good.
func (l *locks) takeAll(paths []string) {
	before := len(l.held)
	for i := 0; i < len(paths); i++ {
		if _, err := l.take(paths[i], i == 0); errors.Is(err, syscall.EWOULDBLOCK) {
			l.releaseAfter(before)
			time.Sleep(10 * time.Millisecond)
			i = -1
		}
	}
}

func (l *locks) release() { l.releaseAfter(0) }

func (l *locks) releaseAfter(keep int) {
	for _, held := range l.held[keep:] {
		_ = held.file.Close() // what was written through it has been flushed
	}
	l.held = l.held[:keep]
}
