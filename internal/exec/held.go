package exec

import (
	"cmp"
	"maps"
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/host"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
)

// What outlasts a plan.

// parking holds slots out of the plans' sight, so that a plan costs no more for the thousands of arrays that a script may have in a list.
type parking struct {
	slots map[graph.Storage]parkedSlot
	usage plan.Usage
}

type parkedSlot struct {
	*plan.Slot
	place *place
}

// Plan plans some work, which may use what earlier plans kept.
func (e *Executor) Plan(work plan.Work, limits plan.Limits) (*plan.Plan, error) {
	if work.Partial {
		e.parkUnused(work)
	} else {
		e.unparkAll()
	}
	idle := maps.Clone(e.slots)
	for _, slot := range e.held {
		delete(idle, slot)
	}
	work.Held, work.Idle = e.held, slices.SortedFunc(maps.Keys(idle), plan.CompareSlots)
	work.Taken = plan.Usage{Memory: e.reserved + e.parked.usage.Memory, Device: e.parked.usage.Device}
	return plan.New(work, limits)
}

// parkUnused leaves held just what some work reaches.
func (e *Executor) parkUnused(work plan.Work) {
	if e.parked.slots == nil {
		e.parked.slots = map[graph.Storage]parkedSlot{}
	}
	for s, slot := range e.held {
		e.parked.slots[s] = parkedSlot{slot, e.slots[slot]}
		e.parked.usage.Add(slot, 1)
		delete(e.slots, slot)
	}
	e.held = map[graph.Storage]*plan.Slot{}
	graph.Reach(work.Arrays(), func(s graph.Storage) bool {
		_, isParked := e.parked.slots[s]
		if isParked {
			e.unpark(s)
		}
		return !isParked
	})
}

func (e *Executor) unpark(s graph.Storage) {
	p := e.parked.slots[s]
	e.held[s], e.slots[p.Slot] = p.Slot, p.place
	e.parked.usage.Add(p.Slot, -1)
	delete(e.parked.slots, s)
}

func (e *Executor) unparkAll() {
	for s := range e.parked.slots {
		e.unpark(s)
	}
}

// keep notes what a plan that has run leaves for the next, and lets go of the graphs behind that.
func (e *Executor) keep(p *plan.Plan) {
	for s := range p.Kept {
		if e.held[s] != nil {
			continue
		}
		switch s := s.(type) {
		case *graph.Temp:
			e.Kept += s.Size()
			s.Detach()
		case *graph.Operand:
			e.Kept += s.Size()
			s.Call.Detach()
		}
	}
	e.held = p.Kept
}

// Holds reports whether the last plan kept a Storage.
func (e *Executor) Holds(s graph.Storage) bool { return e.held[s] != nil }

// HoldsOnHost is Holds, for a slot that is not on a device.
func (e *Executor) HoldsOnHost(s graph.Storage) bool {
	return e.Holds(s) && e.held[s].Access != plan.OnDevice
}

// Reserve takes some bytes of a budget from the plans to come, in place of any earlier amount.
// It spills what is held in memory to scratch, until a quarter of the budget is left for tiles.
func (e *Executor) Reserve(bytes, budget int, scratchDir func() string) error {
	grown := bytes > e.reserved
	e.reserved = bytes
	if !grown {
		return nil
	}
	e.unparkAll()
	err := e.trim(&plan.Plan{Slots: e.held})
	used := bytes
	for _, slot := range slices.SortedFunc(maps.Values(e.held), plan.CompareSlots) {
		if err != nil || slot.Access != plan.InMemory {
			continue
		}
		used += slot.Size
		if used > budget/4*3 {
			err = e.slots[slot].spill(slot, scratchDir())
		}
	}
	return err
}

// spill moves the place of a slot from memory to scratch.
func (p *place) spill(slot *plan.Slot, dir string) error {
	scratch, err := store.NewScratch(dir, slot.Label, slot.Size)
	if err != nil {
		return err
	}
	memory := p.memory
	*p, slot.Access = scratchPlace(scratch), plan.InScratch
	return cmp.Or(scratch.WriteAt(memory, 0), host.Free(memory))
}
