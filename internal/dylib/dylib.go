// Package dylib loads a system library at run time and binds its functions, without cgo.
// That takes glibc's loader, which the build tag cpuonly does without.
package dylib

import (
	"bytes"
	"runtime"
	"sync"
	"unsafe"
)

var libc struct {
	Flush func(stream uintptr) int32 `sym:"fflush"`
}

var loadLibc = sync.OnceValue(func() error { return Load(&libc, "libc.so.6", "libc.so") })

// Flush writes out what libraries have printed through the C library.
func Flush() {
	if loadLibc() == nil {
		libc.Flush(0)
	}
}

// CStrings returns an array of terminated copies of texts, which stay pinned for a library to read.
func CStrings(pinner *runtime.Pinner, texts []string) **byte {
	pointers := make([]*byte, len(texts))
	for i, text := range texts {
		pointers[i] = CString(text)
		pinner.Pin(pointers[i])
	}
	return unsafe.SliceData(pointers)
}

// Text returns the C string at the start of a buffer.
func Text(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}

// CString returns a pointer to a terminated copy of s.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// GoString copies a C string that a library owns. nil gives "".
func GoString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
