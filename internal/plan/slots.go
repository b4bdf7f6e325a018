package plan

import (
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/units"
)

// Slot is memory or scratch that holds one Storage after another, so that a loop takes no more than its widest step.
type Slot struct {
	Size    int
	Access  Access // InMemory, InScratch or OnDevice
	Guarded bool   // it is for a kernel's array, of just this size
	Label   string
	// Serial numbers the slots from one, as the executor allocates them. The size is then fixed.
	Serial int
}

// allocator hands slots out and takes them back, as it follows a plan's steps.
type allocator struct {
	*planner
	ends map[int][]graph.Storage // for each step, what no later one touches
	free []*Slot
	paid map[*Slot]bool // that are counted against the budgets
}

// assignAll finds a slot for all that the passes write and that is no file. The arrays of kernels come first, as they must be on the device.
func (h *allocator) assignAll() error {
	if err := h.account(); err != nil {
		return err
	}
	if err := h.assignClass(true); err != nil {
		return err
	}
	if err := h.reserve(); err != nil {
		return err
	}
	return h.assignClass(false)
}

// assignClass finds a slot for each array of a kernel, which are guarded, or else for each Temp.
func (h *allocator) assignClass(guarded bool) error {
	release := func(step int) {
		for _, s := range h.ends[step] {
			if slot := h.Slots[s]; slot != nil && slot.Guarded == guarded && !slices.Contains(h.free, slot) {
				h.free = append(h.free, slot)
			}
		}
	}
	release(-1)
	for i, step := range h.Steps {
		passes, _ := step.(Passes)
		var takenOver []*Slot
		for n, pass := range passes {
			_, isOperand := pass.To.(*graph.Operand)
			_, isTemp := pass.To.(*graph.Temp)
			if guarded && !isOperand || !guarded && !isTemp || h.Slots[pass.To] != nil {
				continue
			}
			if slot := h.takeOver(passes, n, h.ends[i]); slot != nil {
				h.Slots[pass.To], takenOver = slot, append(takenOver, slot)
			} else if err := h.assign(pass.To, guarded); err != nil {
				return err
			}
		}
		release(i)
		if takenOver != nil {
			h.free = slices.DeleteFunc(h.free, func(slot *Slot) bool { return slices.Contains(takenOver, slot) })
			h.Steps[i] = slices.DeleteFunc(passes, func(pass *Pass) bool { return slices.Contains(takenOver, h.Slots[pass.To]) })
		}
	}
	return nil
}

// takeOver returns the slot of an earlier call's array, if a pass would only copy that and nothing needs it afterwards.
func (h *allocator) takeOver(passes Passes, n int, ending []graph.Storage) *Slot {
	s, ok := passes[n].Array.(*graph.Source)
	if _, isOperand := passes[n].To.(*graph.Operand); !ok || !isOperand || !s.Layout.IsDense() || !slices.Contains(ending, s.Data) {
		return nil
	}
	for i, other := range passes {
		if source, ok := other.Array.(*graph.Source); ok && i < n && source.Data == s.Data {
			return nil // that pass may have taken it
		}
	}
	if slot := h.Slots[s.Data]; slot != nil && slot.Guarded && slot.Size == graph.Bytes(s) {
		return slot
	}
	return nil
}

// assign gives a Storage a slot in the best place that has room: a free one of about its size, or else a new one.
func (h *allocator) assign(s graph.Storage, guarded bool) error {
	// A HostFill needs a slot on the host that is still all zeros.
	onHost := graph.HostFillOf(s) != nil
	choices := []Access{OnDevice, InMemory, InScratch}
	if onHost || !h.Discrete {
		choices = choices[1:]
	}
	for _, access := range choices {
		if !onHost {
			if ok, err := h.reuse(s, guarded, access); ok || err != nil {
				return err
			}
		}
		if ok, err := h.open(s, guarded, access); ok || err != nil {
			return err
		}
	}
	return nil // not reached, as scratch always has room
}

func (h *allocator) reuse(s graph.Storage, guarded bool, access Access) (bool, error) {
	size := h.sizeOf(s)
	for i, slot := range slices.Backward(h.free) {
		near := max(size, slot.Size) <= max(2*min(size, slot.Size), 4*units.KiB) && (size <= slot.Size || slot.Serial == 0)
		if slot.Access != access || slot.Guarded != guarded || !near || guarded && size != slot.Size {
			continue
		}
		// Only a slot of this plan can grow, and making that one asked for the device's capacity.
		if access == OnDevice && size > slot.Size && size > h.capacity.Largest {
			continue
		}
		owed := max(size, slot.Size)
		if h.paid[slot] {
			owed -= slot.Size
		}
		if ok, err := h.pay(access, guarded, owed); ok || err != nil {
			h.Slots[s], h.paid[slot], slot.Size, h.free = slot, true, max(size, slot.Size), slices.Delete(h.free, i, i+1)
			return ok, err
		}
	}
	return false, nil
}

// open gives a Storage a new slot in the first of some places that has room.
func (h *allocator) open(s graph.Storage, guarded bool, choices ...Access) (bool, error) {
	for _, access := range choices {
		if ok, err := h.pay(access, guarded, h.sizeOf(s)); ok || err != nil {
			h.Slots[s] = &Slot{Size: h.sizeOf(s), Access: access, Guarded: guarded, Label: s.Name()}
			h.paid[h.Slots[s]] = true
			return ok, err
		}
	}
	return false, nil
}

// pay takes some bytes from the budget for a place, if it has them. A kernel's arrays have no choice, and fits judges them.
func (h *allocator) pay(access Access, guarded bool, size int) (bool, error) {
	if access != OnDevice {
		return access == InScratch || h.claim(size), nil
	}
	if err := h.askCapacity(); err != nil {
		return false, err
	}
	most := min(h.capacity.Free/4*3, h.capacity.Free/8*7-h.aside)
	if h.DeviceMemory > 0 {
		most = min(most, h.DeviceMemory/4*3, h.DeviceMemory-h.aside)
	}
	switch {
	case guarded && h.capacity.OnHost:
		h.spare -= size
	case guarded:
	case size > h.capacity.Largest || h.OnDevice+size > most || h.capacity.OnHost && !h.claim(size):
		return false, nil
	}
	h.OnDevice += size
	return true, nil
}

func (p *planner) askCapacity() (err error) {
	if p.capacity.Largest == 0 {
		p.capacity, err = p.Capacity()
	}
	return err
}

// account counts what earlier plans hold.
func (h *allocator) account() error {
	usage := Usage{Device: h.work.Taken.Device}
	for s, slot := range h.work.Held {
		if !h.paid[slot] {
			usage.Add(slot, 1)
		}
		h.Slots[s], h.paid[slot] = slot, true
	}
	h.spare -= usage.Memory
	if usage.Device == 0 {
		return nil
	}
	_, err := h.pay(OnDevice, true, usage.Device)
	return err
}
