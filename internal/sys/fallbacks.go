//go:build !linux || fallbacks

//revive:disable:exported linux.go documents these.

package sys

import (
	"errors"
	"io/fs"
	"os"
	"time"
	"unsafe"
)

const Linux = false

func Alloc(size int) ([]byte, error) {
	page := os.Getpagesize()
	b := make([]byte, size+page)
	skip := page - int(uintptr(unsafe.Pointer(&b[0]))%uintptr(page))
	return b[skip:][:size:size], nil
}

func Unmap([]byte) error                      { return nil } // the garbage collector does it
func FlushData(f *os.File) error              { return f.Sync() }
func Refresh(f *os.File) (fs.FileInfo, error) { return f.Stat() }
func Changed(info fs.FileInfo) time.Time      { return info.ModTime() }

// Nothing is known, and advice is not passed on.

func TotalMemory() int                             { return 0 }
func FileSystemOf(string) FileSystem               { return FileSystem{} }
func BootID() string                               { return "" }
func PathOf(*os.File) string                       { return "" }
func Cold(*os.File, int, int) bool                 { return false }
func PeekPipe(*os.File, []byte, time.Duration) int { return 0 }
func Advise([]byte, Advice)                        {}
func Prefetch(*os.File, int, int)                  {}
func WidenPipe(*os.File, int)                      {}

// Callers have a plainer way for each of these, since some of Linux's file systems lack them too.

func Map(*os.File, int, int, bool) ([]byte, error)           { return nil, errors.ErrUnsupported }
func Reserve(*os.File, int64, int64) error                   { return errors.ErrUnsupported }
func CopyRange(*os.File, *os.File, *int64, int) (int, error) { return 0, errors.ErrUnsupported }
func CreateNameless(string, fs.FileMode) (*os.File, error)   { return nil, errors.ErrUnsupported }
func Link(*os.File, string) error                            { return errors.ErrUnsupported }
func Exchange(string, string) error                          { return errors.ErrUnsupported }
func LockRange(*os.File, int, int) error                     { return errors.ErrUnsupported }
