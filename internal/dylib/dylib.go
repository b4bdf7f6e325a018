// Package dylib loads a system library at run time and binds its functions, without cgo.
package dylib

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Load opens the first of names that the loader accepts, and sets each field of
// the struct that table points to. The fields are functions, each tagged with
// its symbol: `sym:"cuInit"`. One that is also tagged `optional:"true"` stays
// nil if the library lacks it.
func Load(table any, names ...string) error {
	var first error
	for _, name := range names {
		library, err := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
		if err == nil {
			return bind(table, library, name)
		}
		if first == nil {
			first = err
		}
	}
	return first
}

func bind(table any, library uintptr, name string) error {
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		symbol := field.Tag.Get("sym")
		address, err := purego.Dlsym(library, symbol)
		switch {
		case err == nil:
			purego.RegisterFunc(value.Addr().Interface(), address)
		case field.Tag.Get("optional") == "":
			return fmt.Errorf("%s is too old: it lacks %s", name, symbol)
		}
	}
	return nil
}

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
func Text(buffer []byte) string { return unix.ByteSliceToString(buffer) }

// CString returns a pointer to a terminated copy of s.
func CString(s string) *byte { return &append([]byte(s), 0)[0] }

// GoString copies a C string that a library owns. nil gives "".
func GoString(p *byte) string { return unix.BytePtrToString(p) }
