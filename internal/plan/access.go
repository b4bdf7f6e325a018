package plan

import (
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/tile"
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
	// OnDevice is a kernel's array, a Temp or an input held whole in the device's memory.
	OnDevice
	// Generated is a graph.Generator, whose bytes are made as they are read.
	Generated
	// Chunked is a file whose chunks are decoded or encoded as tiles need them.
	Chunked
)

func (a Access) String() string {
	return [...]string{"by position", "streamed", "mapped", "held in memory", "held in scratch", "held on the device", "generated", "in chunks"}[a]
}

// Resident reports whether the bytes lie in the process's address space.
func (a Access) Resident() bool { return a == Mapped || a == InMemory }

func (a Access) onDisk() bool { return a == Positioned || a == InScratch }

// cold reports whether a Storage is too large for the page cache, beside what it is copied to or from.
func (p *Plan) cold(s graph.Storage) bool {
	return p.Access[s].onDisk() && p.sizeOf(s) > p.Memory && p.Cache != nil && p.sizeOf(s) > p.Cache()/2
}

// MaxGap returns the longest stretch of unwanted bytes that is cheaper to read than to skip.
func (a Access) MaxGap() int {
	switch {
	case a == Chunked:
		return 0 // the gap may be other chunks
	case a.Resident():
		return 128
	}
	return 2 * units.KiB
}

// addressable reports whether the device can work on bytes with some Access where they lie.
func (p *Plan) addressable(a Access) bool { return a == OnDevice || a.Resident() && !p.Discrete }

// TileSettings returns what computing the plan's tiles needs to know of it.
func (p *Plan) TileSettings() tile.Settings {
	return tile.Settings{Discrete: p.Discrete, Share: p.Share, Locate: func(s *graph.Source) tile.Location {
		a := p.Access[s.Data]
		at := tile.Location{Layout: s.Layout.Shifted(-p.Windows[s.Data].Start), Addressable: p.addressable(a), Resident: a.Resident(), MaxGap: a.MaxGap()}
		if file, ok := s.Data.(graph.TileMapper); ok && a == Positioned {
			at.Mapper = file
		}
		return at
	}}
}

const (
	// Below this size, mapping a file costs more than copying it.
	minMapped = 1 * units.MiB
	// A constant of this size is worked on where it lies.
	minAddressed = 4 * units.KiB
	// Uploading this many bytes takes about as long as the host does to look up one item.
	bytesPerLookup = 256
	// Mappings are limited by the kernel, and mapped outputs hold a descriptor from start to end.
	maxMappedInputs, maxMappedOutputs = 1024, 32
	// What each thread keeps for its tiles when something wants the whole budget.
	threadReserve = 16 * units.MiB
	// Describing a file takes memory, which the budget pays for past a number of them, so long as tiles have some left.
	fileBytes, freeFiles, leastSpare = 2 * units.KiB, 10_000, units.MiB
)

// place chooses every Storage's Access. The claims on memory come in order of what there is to lose:
// kernels' arrays, Temps, inputs, where short runs are commoner, and outputs. What is left over goes to tiles.
func (p *planner) place() error {
	p.spare = max(p.Memory-p.work.Taken.Memory-max(len(p.Storages)-freeFiles, 0)*fileBytes, min(p.Memory, leastSpare))
	h := &allocator{planner: p, free: slices.Clone(p.work.Idle), paid: map[*Slot]bool{}, ends: p.lastUses()}
	if err := h.assignAll(); err != nil {
		return err
	}
	var spools []Step
	mapped := 0
	for _, s := range p.Storages {
		if p.Slots[s] != nil {
			continue
		}
		file, isFile := s.(graph.File)
		if !isFile {
			p.Access[s] = Generated
			if c, ok := s.(*graph.Constant); ok && c.Size() >= minAddressed {
				p.Access[s] = InMemory
			}
			continue
		}
		spooled, err := h.spool(file)
		switch reads := p.reads[s]; {
		case err != nil:
			return err
		case spooled:
			spools = append(spools, Spool{file})
		case file.Sequential():
			p.Access[s] = Streamed
		case isChunked(file):
			p.Access[s] = Chunked
		case reads == nil:
			if len(p.work.Outputs) <= maxMappedOutputs {
				p.tryMapping(file)
			}
		// A mapping is read whole, so it would make a small slice of a cold file slow.
		case mapped < maxMappedInputs && reads.bytes >= s.Size()/2 && p.tryMapping(file):
			mapped++
		}
	}
	p.Steps, p.Kept = slices.Insert(p.Steps, 0, spools...), map[graph.Storage]*Slot{}
	for s, slot := range p.Slots {
		p.Access[s] = slot.Access
		if p.kept[s] {
			p.Kept[s] = slot
		}
	}
	return nil
}

// spool gives an input a slot if it is a pipe that cannot be streamed, or if it would otherwise be uploaded again and again, or item by item.
func (h *allocator) spool(f graph.File) (bool, error) {
	reads := h.reads[f]
	if reads == nil {
		return false, nil
	}
	var choices []Access
	again := reads.count > 1 && reads.bytes/3 >= f.Size()/2 || h.kept[f] && reads.bytes >= f.Size()/2
	if (again || reads.lookups > f.Size()/bytesPerLookup) && h.Discrete {
		choices = append(choices, OnDevice)
	}
	if f.Sequential() && (reads.count > 1 || reads.unsorted || h.kept[f]) {
		choices = append(choices, InMemory, InScratch)
	}
	return h.open(f, false, choices...)
}

func (p *planner) tryMapping(f graph.File) bool {
	ok := f.Size() >= minMapped && f.Mappable() && p.claim(f.Size())
	if ok {
		p.Access[f] = Mapped
	}
	return ok
}

// asideOnHost returns how much of the host's memory is set aside for large tiles.
func (p *planner) asideOnHost() int {
	if p.Discrete && !p.capacity.OnHost {
		return min(p.aside, p.offer.Workers*p.offer.Share)
	}
	return p.aside
}

// claim takes size bytes from the budget, if that leaves enough for tiles.
func (p *planner) claim(size int) bool {
	if size > 0 && p.spare-size < max(min(p.Memory/4, p.Threads*threadReserve), p.asideOnHost()) {
		return false
	}
	p.spare -= size
	return true
}
