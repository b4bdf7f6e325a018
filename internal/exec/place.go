package exec

import (
	"fmt"

	"gpuarr/internal/backend"
	"gpuarr/internal/graph"
	"gpuarr/internal/host"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
	"gpuarr/internal/tile"
)

// place is where the bytes of a Storage are during a run.
type place struct {
	tile.Place
	flush func() error // set if writes are held back
	// output is set if the place is an output file.
	output *store.Output

	memory  []byte
	mapping *store.Mapping
	scratch *store.Scratch
}

// prepare finds a place for every Storage, so that a lack of space shows before any work is done.
func (r *run) prepare(scratchDir func() string) error {
	if err := r.trim(r.plan); err != nil {
		return err
	}
	r.Inputs.LimitChunks(r.plan.ChunkMemory, r.plan.Threads, scratchDir)
	if r.slots == nil {
		r.slots = map[*plan.Slot]*place{}
	}
	var unopened []*store.Output
	for _, s := range r.plan.Storages {
		if err := r.open(s, scratchDir); err != nil {
			return err
		}
		if p := r.places[s]; p.output != nil && p.mapping == nil {
			unopened = append(unopened, p.output)
		}
	}
	if err := store.CheckSpace(unopened); err != nil {
		return err
	}
	r.eachSection(r.plan.Storages, (*store.Mapping).Load)
	return nil
}

// open finds the place of a Storage: its file, the slot that it had or shares, or a new one.
func (r *run) open(s graph.Storage, scratchDir func() string) error {
	slot := r.plan.Slots[s]
	if r.slots[slot] != nil {
		r.places[s] = r.slots[slot]
		return nil
	}
	p := &place{}
	r.places[s] = p
	if slot == nil {
		return r.openFile(p, s)
	}
	r.opened++
	r.slots[slot], slot.Serial = p, r.opened
	return r.openSlot(p, slot, scratchDir)
}

func (r *run) openSlot(p *place, slot *plan.Slot, scratchDir func() string) (err error) {
	switch slot.Access {
	case plan.InScratch:
		var scratch *store.Scratch
		scratch, err = store.NewScratch(scratchDir(), slot.Label, slot.Size)
		*p = scratchPlace(scratch)
	case plan.InMemory:
		p.memory, err = host.Alloc(slot.Size)
		if err != nil {
			return fmt.Errorf("%s: %w", slot.Label, err)
		}
		r.reside(p, p.memory)
	}
	return err
}

func scratchPlace(s *store.Scratch) place {
	return place{Place: tile.Place{Read: s.ReadAt, Write: s.WriteAt, Prefetch: s.Prefetch}, scratch: s}
}

func (r *run) openFile(p *place, s graph.Storage) (err error) {
	mapped, chunked := r.plan.Access[s] == plan.Mapped, r.plan.Access[s] == plan.Chunked
	switch s := s.(type) {
	case *store.Input:
		p.Read = s.ReadAt
		switch {
		case mapped:
			p.mapping, err = s.Map()
		case chunked:
			p.ReadRuns = s.ReadRuns
		case !s.Sequential():
			p.Prefetch = s.Prefetch
		}
	case *store.Scratch:
		p.Read, p.Prefetch = s.ReadAt, s.Prefetch
	case *store.Output:
		// Unless it is mapped it is opened by its first tile, as there may be thousands.
		p.output, p.Write = s, s.WriteAt
		if chunked {
			p.WriteRuns = s.WriteRuns
		}
		if mapped {
			err = s.Open()
		}
		if mapped && err == nil {
			p.mapping, err = s.Map()
		}
	case *graph.Sink:
		p.Write = s.Receive
	case *graph.Constant:
		p.Read = s.ReadAt
		if r.plan.Access[s] == plan.InMemory {
			r.reside(p, s.Data)
		}
	case graph.Generator:
		p.Read = s.ReadAt
	}
	if p.mapping != nil {
		r.reside(p, p.mapping.Data)
	}
	return err
}

// reside has a place use bytes in the process's address space.
func (r *run) reside(p *place, data []byte) {
	p.Read = func(to []byte, offset int) error { copy(to, data[offset:]); return nil }
	p.Write = func(from []byte, offset int) error { copy(data[offset:], from); return nil }
	if !r.plan.Discrete {
		p.Buffer = backend.Host(data)
	}
}

// device waits for the backend, and sees that the slots on it are there.
func (r *run) device() (backend.Backend, error) {
	device, err := r.Device()
	if err == nil {
		err = r.allocate()
	}
	return device, err
}

func (r *run) allocateOnDevice() error {
	device, err := r.Device()
	for _, s := range r.plan.Storages {
		slot, p := r.plan.Slots[s], r.places[s]
		if err != nil || slot == nil || slot.Access != plan.OnDevice || p.Buffer != nil {
			continue
		}
		var buffer backend.Buffer
		if slot.Guarded {
			buffer, err = device.(backend.Programmable).AllocGuarded(slot.Size)
		} else {
			buffer, err = device.Alloc(slot.Size)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", slot.Label, err)
		}
		p.Buffer = buffer
	}
	return err
}

// eachSection has all threads apply do to the sections of whichever storages are mapped.
func (r *run) eachSection(storages []graph.Storage, do func(*store.Mapping, int)) {
	type section struct {
		*place
		number int
	}
	var sections []section
	for _, s := range storages {
		if p := r.places[s]; p.mapping != nil {
			for i := range p.mapping.Sections() {
				sections = append(sections, section{p, i})
			}
		}
	}
	// A page that faults here faults again in its tile, which reports it.
	_ = parallel(r.plan.Threads, len(sections), func(_, i int) error {
		phase := backend.PhaseRead
		if sections[i].output != nil {
			phase = backend.PhaseWrite
		}
		defer r.Profile.Start(phase)()
		do(sections[i].mapping, sections[i].number)
		return nil
	})
}

// free gives back what the place of a slot has taken.
func (p *place) free() error {
	switch {
	case p.scratch != nil:
		return p.scratch.Close()
	case p.memory == nil && p.Buffer != nil:
		return p.Buffer.Free()
	}
	return host.Recycle(p.memory)
}
