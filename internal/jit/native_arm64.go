package jit

import "unsafe"

func native() []*Compiler {
	if !mayRunCode() {
		return nil
	}
	return []*Compiler{{Name: "NEON", newAssembler: newNEON}}
}

// call runs a loop. That leaves the stack and the link register alone, so Go can turn a fault in it into a panic.
//
//go:noescape
func call(entry *byte, arrays *unsafe.Pointer, parameters *uint64, spills *byte, last int)

// publish makes new code visible to the processor's cache of instructions.
//
//go:noescape
func publish(code *byte, size int)
