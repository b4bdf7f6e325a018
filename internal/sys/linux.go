//go:build linux && !fallbacks

package sys

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Linux reports whether the calls of this file are there.
const Linux = true

// TotalMemory returns the size of the machine's memory, or zero if that is not known.
func TotalMemory() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad pointer
	return int(info.Totalram) * int(info.Unit)
}

// Alloc returns zeroed, page-aligned memory, for Unmap to release.
func Alloc(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

// Map maps a stretch of a file that starts on a page.
func Map(f *os.File, offset, size int, writable bool) ([]byte, error) {
	protection := unix.PROT_READ
	if writable {
		protection |= unix.PROT_WRITE
	}
	return unix.Mmap(int(f.Fd()), int64(offset), size, protection, unix.MAP_SHARED)
}

// Unmap releases what Alloc or Map returned.
func Unmap(b []byte) error { return unix.Munmap(b) }

// Advise ignores failure: page faults and Unmap then do the same work.
func Advise(b []byte, advice Advice) {
	_ = unix.Madvise(b, [...]int{
		HugePages: unix.MADV_HUGEPAGE, WillRead: unix.MADV_POPULATE_READ, WillWrite: unix.MADV_POPULATE_WRITE, Unneeded: unix.MADV_DONTNEED,
	}[advice])
}

// FileSystemOf describes the file system that holds a path.
func FileSystemOf(path string) (known FileSystem) {
	var s unix.Statfs_t
	if unix.Statfs(path, &s) != nil {
		return known
	}
	switch s.Type {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		known.Coherent = true
	}
	known.InMemory = s.Type == unix.TMPFS_MAGIC || s.Type == unix.RAMFS_MAGIC
	free := s.Bavail
	if os.Geteuid() == 0 {
		free = s.Bfree
	}
	known.Bounded, known.Free = s.Blocks > 0, float64(free)*float64(s.Bsize)
	return known
}

// Reserve takes the disk space for a stretch of a file, and extends the file to hold it.
func Reserve(f *os.File, offset, size int64) error {
	return unix.Fallocate(int(f.Fd()), 0, offset, size)
}

// FlushData is f.Sync, except that it may leave out the file's times.
func FlushData(f *os.File) error { return unix.Fdatasync(int(f.Fd())) }

// CopyRange copies up to size bytes within the kernel, from an offset that it advances to the position of out.
func CopyRange(out, in *os.File, offset *int64, size int) (int, error) {
	return unix.CopyFileRange(int(in.Fd()), offset, int(out.Fd()), nil, size, 0)
}

// Prefetch has the disk start reading a stretch of a file.
func Prefetch(f *os.File, offset, size int) {
	_ = unix.Fadvise(int(f.Fd()), int64(offset), int64(size), unix.FADV_WILLNEED) // only advice
}

// Cold reports whether a stretch of a file seems not to be in the page cache.
func Cold(f *os.File, offset, size int) bool {
	var stat unix.Cachestat_t
	err := unix.Cachestat(uint(f.Fd()), &unix.CachestatRange{Off: uint64(offset), Len: uint64(size)}, &stat, 0)
	if err == nil {
		return int(stat.Cache)*os.Getpagesize() < size
	}
	// That needs Linux 6.5, and may need the right to write. This way starts a read if the answer is yes.
	var last [1]byte
	_, err = unix.Preadv2(int(f.Fd()), [][]byte{last[:]}, int64(offset+size-1), unix.RWF_NOWAIT)
	return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EOPNOTSUPP)
}

// CreateNameless makes a file in dir that has no name until Link gives it one.
func CreateNameless(dir string, mode fs.FileMode) (*os.File, error) {
	f, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, mode)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EISDIR) || errors.Is(err, unix.EINVAL) {
		return nil, errors.ErrUnsupported
	}
	if err != nil {
		return nil, err
	}
	// Linking goes through /proc, which a container may lack.
	if _, err := os.Stat(PathOf(f)); err != nil {
		_ = f.Close()
		return nil, errors.ErrUnsupported
	}
	return f, nil
}

// PathOf returns a path that leads to an open file, whether or not it has a name.
func PathOf(f *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", f.Fd()) }

// Link gives a nameless file a name that is not taken.
func Link(f *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, PathOf(f), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

// LockRange locks a stretch of a file until f is closed. A lock that is taken gives EAGAIN or EACCES.
func LockRange(f *os.File, offset, size int) error {
	return unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(offset), Len: int64(size)})
}

// Changed returns when a file or its status last changed. No program can set that time back.
func Changed(info fs.FileInfo) time.Time { return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix()) }

// Refresh is f.Stat, after making a network or FUSE file system drop what it has cached of the file's status.
func Refresh(f *os.File) (fs.FileInfo, error) {
	var status unix.Statx_t
	// Without statx there is still NFS's own check when a file is opened or locked.
	_ = unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, &status)
	return f.Stat()
}

// BootID tells the running kernel from any other, or is empty if that is not known.
func BootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}

// WidenPipe asks for a pipe's buffer to have some size.
func WidenPipe(f *os.File, size int) { _, _ = unix.FcntlInt(f.Fd(), unix.F_SETPIPE_SZ, size) }

// PeekPipe fills p with a pipe's next bytes, if they come within some time, and leaves them in the pipe.
func PeekPipe(f *os.File, p []byte, timeout time.Duration) int {
	var ends [2]int
	waiting := []unix.PollFd{{Fd: int32(f.Fd()), Events: unix.POLLIN}}
	_, _ = unix.Poll(waiting, int(timeout.Milliseconds()))
	if waiting[0].Revents&unix.POLLIN == 0 || unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
		return 0
	}
	defer unix.Close(ends[0])
	defer unix.Close(ends[1])
	_, _ = unix.Tee(int(f.Fd()), ends[1], len(p), unix.SPLICE_F_NONBLOCK)
	n, _ := unix.Read(ends[0], p)
	return max(n, 0)
}

// Exchange swaps two names in one step, or fails with errors.ErrUnsupported.
func Exchange(a, b string) error {
	err := unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}
