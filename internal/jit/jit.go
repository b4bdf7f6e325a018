// Package jit compiles elementwise programs to the processor's vector instructions, while gpuarr runs.
//
// A program becomes a few stages, usually one. Most stages are a loop of machine code that takes a vector of elements
// through many operations in registers. Each operation is written once, over the few dozen vector operations of
// vector.go; a file for each instruction set encodes those. An operation that leaves some rare arguments to the portable
// loop of package expr is a stage by itself, and so is one that iterates.
package jit

import (
	"bytes"
	"slices"
	"sync"
	"unsafe"

	"gpuarr/internal/expr"
)

const (
	// Lanes is the least count of elements in a run, and a multiple of that in any vector.
	Lanes = 32
	// MaxCount is the most elements in a run.
	MaxCount = 1024
)

// Compiler makes routines for one instruction set, and remembers them. It is safe for concurrent use.
type Compiler struct {
	Name string
	// newAssembler is nil for the compiler whose stages are all portable loops.
	newAssembler func(width int) assembler

	mutex    sync.RWMutex
	routines map[string]*Routine
}

// Portable runs anywhere, and defines what the others compute.
var Portable = &Compiler{Name: "portable"}

// Available returns the compilers that this machine can run, the best first.
var Available = sync.OnceValue(func() []*Compiler { return append(native(), Portable) })

// Best returns the fastest compiler.
func Best() *Compiler { return Available()[0] }

// Each routine takes a page or two of code. Past this many, all are forgotten.
const maxRoutines = 1024

// Find returns the routine that was compiled under a key, or nil.
func (c *Compiler) Find(key []byte) *Routine {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.routines[string(key)]
}

// Compile returns the routine that computes some registers of some code, and remembers it under a key.
// Loads and Parameters are taken from a Frame in the order in which they stand, whatever their Bits say.
func (c *Compiler) Compile(key []byte, code []expr.Instruction, results []int) *Routine {
	return c.remember(key, newPlanner(c, code, results).routine())
}

func (c *Compiler) remember(key []byte, r *Routine) *Routine {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.routines == nil || len(c.routines) >= maxRoutines {
		c.routines = map[string]*Routine{}
	}
	c.routines[string(key)] = r
	return r
}

// Of returns the routine of a program.
func (c *Compiler) Of(p *expr.Program) *Routine {
	var room [256]byte
	key := append(append(room[:0], 0), p.Key...)
	if r := c.Find(key); r != nil {
		return r
	}
	return c.Compile(key, p.Instructions, p.Results)
}

// Routine is a compiled program.
type Routine struct {
	// InPlace is set if a result may lie exactly where a Load of its width does, given a multiple of Lanes elements.
	InPlace bool

	stages              []stage
	arrays, temporaries int // the first counts Loads and results
	spillBytes          int
}

// stage computes some arrays of a frame from others.
type stage func(f *Frame, count int)

// Frame is what a routine works on. One frame serves any routines, one at a time.
type Frame struct {
	// Arrays has where the elements of each Load start, and then those of each result. Prepare sizes it, and the caller fills it in.
	Arrays []unsafe.Pointer
	// Parameters has the bits of each Parameter.
	Parameters []uint64

	pages  []*[8 * MaxCount]byte
	spills []byte
}

// Prepare readies a frame for a routine.
func (f *Frame) Prepare(r *Routine) {
	f.Arrays = slices.Grow(f.Arrays[:0], r.arrays+r.temporaries)[:r.arrays+r.temporaries]
	for i := range r.temporaries {
		if i == len(f.pages) {
			f.pages = append(f.pages, new([8 * MaxCount]byte))
		}
		f.Arrays[r.arrays+i] = unsafe.Pointer(f.pages[i])
	}
	if len(f.spills) < r.spillBytes {
		f.spills = make([]byte, max(2*r.spillBytes, 1024)) // which the allocator aligns to a cache line
	}
}

// Set points an array at some memory.
func (f *Frame) Set(array int, data []byte) { f.Arrays[array] = unsafe.Pointer(unsafe.SliceData(data)) }

func (f *Frame) bytes(array, size int) []byte { return unsafe.Slice((*byte)(f.Arrays[array]), size) }

// find returns the first place from some on where an array of Bools has a value, or else the count of its elements.
func (f *Frame) find(array int, value byte, from, count int) int {
	if at := bytes.IndexByte(f.bytes(array, count)[from:], value); at >= 0 {
		return from + at
	}
	return count
}

// IsUnbounded reports whether a run may have more than MaxCount elements.
func (r *Routine) IsUnbounded() bool { return r.temporaries == 0 }

// Run computes from Lanes to MaxCount elements. Nothing checks that the arrays hold that many.
func (r *Routine) Run(f *Frame, count int) {
	for _, s := range r.stages {
		s(f, count)
	}
}
