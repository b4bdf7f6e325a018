package jit

import (
	"runtime"
	"unsafe"

	"gpuarr/internal/sys"
)

// loop is machine code that can be run.
type loop struct {
	entry *byte
	lanes int // the elements in a vector
}

// newLoop panics if the system has no memory for the code, as an allocation would.
func newLoop(code []byte, lanes int) *loop {
	memory, err := sys.Executable(code)
	if err != nil {
		panic(err)
	}
	publish(&memory[0], len(memory))
	l := &loop{&memory[0], lanes}
	runtime.AddCleanup(l, func(memory []byte) { _ = sys.FreeExecutable(memory) }, memory)
	return l
}

// run computes some elements, at least a vector of them.
func (l *loop) run(f *Frame, count int) {
	call(l.entry, unsafe.SliceData(f.Arrays), unsafe.SliceData(f.Parameters), unsafe.SliceData(f.spills), count-l.lanes)
	runtime.KeepAlive(l)
}

// mayRunCode reports whether the system lets a process run code that it has written. SELinux, for one, can forbid that.
func mayRunCode() bool {
	memory, err := sys.Executable([]byte{0})
	return err == nil && sys.FreeExecutable(memory) == nil
}
