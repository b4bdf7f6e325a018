package plan

import (
	"fmt"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/units"
)

// Launch runs a call whose arrays have been filled. A variant is then compared
// with the call that it is Against.
type Launch struct{ Call, Against *graph.Call }

func (Launch) step() {}

// call adds the steps of a call and of its variants, unless they are there.
func (p *planner) call(c *graph.Call) {
	if p.calls[c] {
		return
	}
	p.calls[c] = true
	p.launch(Launch{Call: c})
	for _, variant := range c.Variants {
		p.launch(Launch{Call: variant, Against: c})
	}
}

func (p *planner) launch(l Launch) {
	var fills Passes
	for _, o := range l.Call.Operands() {
		fill := &Pass{Array: p.unwrap(p.Fusion.Content(o), o), To: o}
		p.require(fill.Array)
		fills = append(fills, fill)
	}
	p.add(fills)
	p.Steps = append(p.Steps, l)
}

// operands returns the arrays that a launch needs.
func (l Launch) operands() []*graph.Operand {
	if l.Against == nil {
		return l.Call.Operands()
	}
	return append(l.Call.Operands(), l.Against.Operands()...)
}

// reserve sets aside the device memory that launches take beside their arrays, or says why those cannot fit.
func (p *planner) reserve() error {
	most, slots, hint := 0, map[*Slot]bool{}, wholeHint
	for _, step := range p.Steps {
		l, ok := step.(Launch)
		if !ok {
			continue
		}
		extra := 0
		if l.Call.Batch {
			hint = "that is one row of each array that is cut, and all of the others"
		}
		for _, o := range l.Call.Operands() {
			slots[p.Slots[o]] = true
			if o.Size() > p.capacity.Largest-2*backend.GuardBytes {
				return errs.WithHint(fmt.Errorf("%s takes %s, and the device's largest allocation is %s",
					o.Name(), units.Format(o.Size()), units.Format(p.capacity.Largest)), "%s", hint)
			}
			// An image is a second copy, and so is what a timed launch starts again from.
			if o.Param.IsImage() {
				extra += o.Size()
			}
			if l.Call.Repeats > 0 && o.Param.Writable() {
				extra += o.Size()
			}
		}
		most = max(most, extra)
	}
	p.OnDevice += most
	if p.capacity.OnHost {
		p.spare -= most
	}
	return p.fits(len(slots)*2*backend.GuardBytes, hint)
}

const wholeHint = "a kernel needs its arrays whole on the device; if their rows are independent, 'gpuarr kernel --by-rows' takes any size"

// leastForTiles is what must be left for filling and saving a kernel's arrays.
const leastForTiles = 16 * units.KiB

func (p *planner) fits(bands int, hint string) error {
	refuse := func(limit int, what string) error {
		return errs.WithHint(fmt.Errorf("the kernel's arrays take %s, which does not fit in the %s %s", units.Format(p.OnDevice), units.Format(limit), what),
			"%s", hint)
	}
	switch need := p.OnDevice + leastForTiles; {
	case bands == 0:
	case p.DeviceMemory > 0 && need > p.DeviceMemory:
		return refuse(p.DeviceMemory, "of --device-memory")
	case need+bands > p.capacity.Free:
		return refuse(p.capacity.Free, "that the device has free")
	case p.capacity.OnHost && need > p.Memory:
		return refuse(p.Memory, "of --memory, from which this device takes its own")
	}
	return nil
}

// leftOnDevice returns how much of some memory for tiles the device has beside the arrays of kernels.
func (p *planner) leftOnDevice(memory int) int {
	if p.OnDevice > 0 {
		memory = min(memory, tileMemory(p.capacity, p.OnDevice))
	}
	if p.DeviceMemory > 0 {
		memory = min(memory, p.DeviceMemory-p.OnDevice)
	}
	return memory
}

func (l Launch) String() string {
	c := l.Call
	text := fmt.Sprintf("launch: %s, %v", c.Function.Name, c.Geometry)
	if c.Label != "" {
		text += ", with " + c.Label
	}
	if c.Repeats > 0 {
		text += ", then timed " + units.Count(c.Repeats, "time", "times")
	}
	return text
}
