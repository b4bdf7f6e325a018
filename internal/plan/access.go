package plan

import (
	"slices"

	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// Access is how the bytes of a Storage are reached.
type Access int

const (
	// Positioned is pread or pwrite on the file itself.
	Positioned Access = iota
	// Streamed is read or write on a pipe, once and in order.
	Streamed
	// Mapped is the whole file mapped into memory, which counts against the budget.
	Mapped
	// InMemory is a Temp or a spooled pipe held in host memory.
	InMemory
	// InScratch is the same held in a nameless file.
	InScratch
	// OnDevice is a kernel's array, held whole in the device's memory.
	OnDevice
	// Generated is a constant, whose bytes are made as they are read.
	Generated
)

func (a Access) String() string {
	return [...]string{"by position", "streamed", "mapped", "held in memory", "held in scratch", "held on the device", "generated"}[a]
}

// Resident reports whether the bytes lie in the process's address space.
func (a Access) Resident() bool { return a == Mapped || a == InMemory }

// MaxGap returns the longest stretch of unwanted bytes that is cheaper to read than to skip.
func (a Access) MaxGap() int {
	if a.Resident() {
		return 128
	}
	return 2 * units.KiB
}

// Addressable reports whether the device can work on the bytes where they lie.
func (p *Plan) Addressable(s ops.Storage) bool { return p.Access[s].Resident() && !p.Discrete }

const (
	// Below this size, mapping a file costs more than copying it.
	minMapped = 1 * units.MiB
	// Mappings are limited by the kernel, and mapped outputs hold a descriptor from start to end.
	maxMappedInputs, maxMappedOutputs = 1024, 32
	// What each thread keeps for its tiles when something wants the whole budget.
	threadReserve = 16 * units.MiB
)

// place chooses every Storage's Access. Inputs have the first claim on memory,
// as short runs are commoner there; what is left over goes to tiles.
func (p *planner) place(outputs []Output) {
	p.spare = p.Memory
	if p.Room.OnHost {
		p.spare -= p.OnDevice
	}
	var spools []Step
	mapped := 0
	for _, s := range p.Storages {
		file, isFile := s.(ops.File)
		reads := p.reads[s]
		_, isOperand := s.(*ops.Operand)
		_, isConstant := s.(*ops.Constant)
		switch {
		case isOperand:
			p.Access[s] = OnDevice
		case isConstant:
			p.Access[s] = Generated
		case !isFile:
			p.hold(s)
		case file.Sequential() && (len(reads) == 0 || len(reads) == 1 && reads[0].Ascends()):
			p.Access[s] = Streamed
		case file.Sequential():
			p.hold(s)
			spools = append(spools, Spool{file})
		case len(reads) == 0:
			if len(outputs) <= maxMappedOutputs {
				p.tryMapping(file)
			}
		case mapped < maxMappedInputs && p.mostlyRead(s) && p.tryMapping(file):
			mapped++
		}
	}
	p.Steps = slices.Insert(p.Steps, 0, spools...)
}

// mostlyRead reports whether at least half of the pages of s are needed. A
// mapping is read whole, so it would make a small slice of a cold file slow.
func (p *planner) mostlyRead(s ops.Storage) bool {
	const page = 4 * units.KiB
	touched := 0
	for _, l := range p.reads[s] {
		runs := l.Runs(page)
		if touched += runs.Count * max(runs.Size, page); touched >= s.Size()/2 {
			return true
		}
	}
	return false
}

func (p *planner) tryMapping(f ops.File) bool {
	ok := f.Size() >= minMapped && f.Mappable() && p.claim(f.Size())
	if ok {
		p.Access[f] = Mapped
	}
	return ok
}

func (p *planner) hold(s ops.Storage) {
	p.Access[s] = InScratch
	if p.claim(s.Size()) {
		p.Access[s] = InMemory
	}
}

// claim takes size bytes from the budget, if that leaves enough for tiles.
func (p *planner) claim(size int) bool {
	if p.spare-size < min(p.Memory/4, p.Threads*threadReserve) {
		return false
	}
	p.spare -= size
	return true
}
