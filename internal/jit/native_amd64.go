package jit

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func native() (all []*Compiler) {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasFMA || !mayRunCode() {
		return nil
	}
	if x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL {
		all = append(all, &Compiler{Name: "AVX-512", newAssembler: newAVX512})
	}
	return append(all, &Compiler{Name: "AVX2", newAssembler: newAVX2})
}

// call runs a loop. That leaves the stack alone, so Go can turn a fault in it into a panic.
//
//go:noescape
func call(entry *byte, arrays *unsafe.Pointer, parameters *uint64, spills *byte, last int)

// publish has nothing to do, as the processor keeps its cache of instructions coherent.
func publish(*byte, int) {}
