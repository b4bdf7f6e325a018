package exec

import (
	"fmt"

	"gpuarr/internal/backend"
	"gpuarr/internal/host"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
	"gpuarr/internal/units"
)

// place is where the bytes of a Storage are during a run.
type place struct {
	read, write func(p []byte, offset int) error
	// buffer is set if the device can work on the bytes where they lie.
	buffer backend.Buffer
	// output is set if the place is an output file.
	output *store.Output

	memory  []byte
	mapping *store.Mapping
	scratch *store.Scratch
}

// prepare finds a place for every Storage, so that a lack of space shows before any work is done.
func (r *run) prepare() error {
	for _, s := range r.plan.Storages {
		p := &place{}
		r.places[s] = p
		if err := r.openPlace(p, s); err != nil {
			return err
		}
	}
	r.eachSection(r.plan.Storages, (*store.Mapping).Load)
	return nil
}

func (r *run) openPlace(p *place, s ops.Storage) (err error) {
	input, _ := s.(*store.Input)
	p.output, _ = s.(*store.Output)
	sink, _ := s.(*ops.Sink)
	var resident []byte
	switch access := r.plan.Access[s]; {
	case access == plan.OnDevice:
		return nil // until its call's Allocate step
	case access == plan.Generated:
		p.read = s.(*ops.Constant).ReadAt
		return nil
	case sink != nil:
		p.write = sink.Receive
		return nil
	case access == plan.InScratch:
		p.scratch, err = store.NewScratch(r.ScratchDir, s.Name(), s.Size())
		p.read, p.write = p.scratch.ReadAt, p.scratch.WriteAt
		return err
	case access == plan.InMemory:
		if p.memory, err = host.Alloc(s.Size()); err != nil {
			return fmt.Errorf("%s: %w", s.Name(), err)
		}
		resident = p.memory
	case access == plan.Mapped:
		if input != nil {
			p.mapping, err = input.Map()
		} else if err = p.output.Open(); err == nil {
			p.mapping, err = p.output.Map()
		}
		if err != nil {
			return err
		}
		resident = p.mapping.Data
	case input != nil:
		p.read = input.ReadAt
		return nil
	default:
		p.write = p.output.WriteAt // opened by its first tile, as there may be thousands
		return nil
	}
	p.read = func(to []byte, offset int) error { copy(to, resident[offset:]); return nil }
	p.write = func(from []byte, offset int) error { copy(resident[offset:], from); return nil }
	if r.plan.Addressable(s) {
		p.buffer = backend.Host(resident)
	}
	return nil
}

// eachSection has all threads apply do to the sections of whichever storages are mapped.
func (r *run) eachSection(storages []ops.Storage, do func(*store.Mapping, int)) {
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
	_ = share(r.plan.Threads, len(sections), func(_, i int) error {
		phase := backend.PhaseRead
		if sections[i].output != nil {
			phase = backend.PhaseWrite
		}
		defer r.Profile.Start(phase)()
		do(sections[i].mapping, sections[i].number)
		return nil
	})
}

func (r *run) closePlace(p *place) error {
	switch {
	case p.mapping != nil:
		return p.mapping.Close()
	case p.scratch != nil:
		return p.scratch.Close()
	case p.memory == nil:
		return p.freeOnDevice()
	}
	return host.Free(p.memory)
}

// spool reads a pipe into its place.
func (r *run) spool(pipe ops.File) error {
	defer r.Profile.Start(backend.PhaseRead)()
	input, p := pipe.(*store.Input), r.places[pipe]
	piece := min(units.MiB, pipe.Size())
	var relay []byte
	if p.memory == nil {
		relay = make([]byte, piece)
	}
	for at := 0; at < pipe.Size(); at += piece {
		n := min(piece, pipe.Size()-at)
		var err error
		if p.memory != nil {
			err = input.ReadAt(p.memory[at:at+n], at)
		} else if err = input.ReadAt(relay[:n], at); err == nil {
			err = p.write(relay[:n], at)
		}
		if err != nil {
			return err
		}
		r.Progress.Add(int64(n))
	}
	return nil
}
