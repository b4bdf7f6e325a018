//go:build unix

package sys

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Identify returns a file's identity, if the system has such a thing.
func Identify(info fs.FileInfo) (Identity, bool) {
	s, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return Identity{}, false
	}
	return Identity{int(s.Uid), int(s.Gid), uint64(s.Dev), s.Ino}, true //nolint:unconvert // Dev is narrower on macOS
}

// CheckWritable returns an error unless this user may write to a file or a folder.
func CheckWritable(path string) error { return unix.Access(path, unix.W_OK) }

// Lock locks a whole file or folder until f is closed. Without wait, a lock that is taken gives EWOULDBLOCK.
func Lock(f *os.File, wait bool) error {
	how := unix.LOCK_EX
	if !wait {
		how |= unix.LOCK_NB
	}
	for {
		if err := unix.Flock(int(f.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// CreateVanishing makes a file in dir that is gone once it is closed. For a moment it has a name with some prefix.
func CreateVanishing(dir, prefix string) (*os.File, error) {
	f, err := os.CreateTemp(dir, prefix)
	if err == nil {
		_ = os.Remove(f.Name()) // it was just made, so it can be removed
	}
	return f, err
}

// InBackground reports whether a terminal is known to belong to another job.
func InBackground(fd int) bool {
	owner, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err == nil && owner != unix.Getpgrp()
}
