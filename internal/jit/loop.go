package jit

import (
	"runtime"
	"unsafe"

	"gpuarr/internal/sys"
)

// loop is machine code that can be run.
type loop struct {
	entry *byte
	step  int // the elements in a turn
}

// newLoop panics if the system has no memory for the code, as an allocation would.
func newLoop(code []byte, step int) *loop {
	memory, err := sys.Executable(code)
	if err != nil {
		panic(err)
	}
	publish(&memory[0], len(memory))
	l := &loop{&memory[0], step}
	runtime.AddCleanup(l, func(memory []byte) { _ = sys.FreeExecutable(memory) }, memory)
	return l
}

// run computes some elements, at least a turn's.
func (l *loop) run(f *Frame, count int) {
	call(l.entry, unsafe.SliceData(f.Arrays), unsafe.SliceData(f.Parameters), unsafe.SliceData(f.spills), count-l.step)
	runtime.KeepAlive(l)
}

// mayRunCode reports whether the system lets a process run code that it has written. SELinux, for one, can forbid that.
func mayRunCode() bool {
	memory, err := sys.Executable([]byte{0})
	return err == nil && sys.FreeExecutable(memory) == nil
}
