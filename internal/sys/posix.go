//go:build unix

package sys

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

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

// Lock locks a whole file until f is closed. A lock that is taken gives EWOULDBLOCK.
func Lock(f *os.File) error { return flock(f, unix.LOCK_EX) }

// LockShared is Lock for a file that is open for reading. Any number may hold it at once.
func LockShared(f *os.File) error { return flock(f, unix.LOCK_SH) }

func flock(f *os.File, how int) error {
	for {
		if err := unix.Flock(int(f.Fd()), how|unix.LOCK_NB); !errors.Is(err, unix.EINTR) {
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

// ProcessTime returns how long the process's threads have run in all.
func ProcessTime() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only for other arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Executable returns a copy of some machine code that can be run and not written, for FreeExecutable to release.
func Executable(code []byte) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, len(code), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	copy(memory, code)
	if err := unix.Mprotect(memory, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return nil, errors.Join(err, FreeExecutable(memory))
	}
	return memory, nil
}

// FreeExecutable releases what Executable has returned.
func FreeExecutable(memory []byte) error { return unix.Munmap(memory) }
