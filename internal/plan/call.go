package plan

import (
	"fmt"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// Allocate makes room on the device for the arrays of a call.
type Allocate struct{ Call *ops.Call }

// Launch runs a call whose arrays have been filled. A rival is then compared
// with the call that it is Against, and gives its memory back.
type Launch struct{ Call, Against *ops.Call }

func (Allocate) step() {}
func (Launch) step()   {}

// call adds the steps of a call and of its rivals, unless they are there.
func (p *planner) call(c *ops.Call) {
	if p.calls[c] {
		return
	}
	p.calls[c] = true
	p.launch(Launch{Call: c})
	for _, rival := range c.Rivals {
		p.launch(Launch{Call: rival, Against: c})
	}
}

func (p *planner) launch(l Launch) {
	var fills Passes
	for _, o := range l.Call.Operands() {
		fill := &Pass{Array: unwrap(o.Initial), To: o}
		p.require(fill.Array)
		fills = append(fills, fill)
	}
	p.Steps = append(p.Steps, Allocate{l.Call})
	p.add(fills)
	p.Steps = append(p.Steps, l)
}

// reserve sets device memory aside for the arrays of kernels, or says why they cannot fit.
func (p *planner) reserve() error {
	held, bands := 0, 0
	for _, step := range p.Steps {
		l, ok := step.(Launch)
		if !ok {
			continue
		}
		arrays, extra := 0, 0
		for _, o := range l.Call.Operands() {
			if o.Size() > p.Room.Largest-2*backend.GuardBytes {
				return fmt.Errorf("%s takes %s, and the device's largest allocation is %s", o.Name(), units.Format(o.Size()), units.Format(p.Room.Largest))
			}
			arrays, bands = arrays+o.Size(), bands+2*backend.GuardBytes
			// An image is a second copy, and so is what a timed launch starts again from.
			if o.Image != nil {
				extra += o.Size()
			}
			if l.Call.Repeats > 0 && o.Param.Writable() {
				extra += o.Size()
			}
		}
		p.OnDevice = max(p.OnDevice, held+arrays+extra)
		if l.Against == nil {
			held += arrays
		}
	}
	return p.fits(bands)
}

// leastForTiles is what must be left for filling and saving a kernel's arrays.
const leastForTiles = 16 * units.KiB

func (p *planner) fits(bands int) error {
	refuse := func(limit int, what string) error {
		return errs.WithHint(fmt.Errorf("the kernel's arrays take %s, which does not fit in the %s %s", units.Format(p.OnDevice), units.Format(limit), what),
			"a kernel needs its arrays whole on the device; 'gpuarr split' cuts an input into pieces")
	}
	switch need := p.OnDevice + leastForTiles; {
	case p.OnDevice == 0:
	case p.DeviceMemory > 0 && need > p.DeviceMemory:
		return refuse(p.DeviceMemory, "of --device-memory")
	case need+bands > p.Room.Free:
		return refuse(p.Room.Free, "that the device has free")
	case p.Room.OnHost && need > p.Memory:
		return refuse(p.Memory, "of --memory, from which this device takes its own")
	}
	return nil
}

// leftOnDevice returns how much of some memory for tiles the device has beside the arrays of kernels.
func (p *planner) leftOnDevice(memory int) int {
	if p.OnDevice > 0 {
		memory = min(memory, max((p.Room.Free-p.OnDevice)/2, leastForTiles))
	}
	if p.DeviceMemory > 0 {
		memory = min(memory, p.DeviceMemory-p.OnDevice)
	}
	return memory
}

// Reads reports whether any pass reads a Storage.
func (p *Plan) Reads(s ops.Storage) bool {
	for _, step := range p.Steps {
		passes, _ := step.(Passes)
		for _, pass := range passes {
			for source := range ops.Sources(pass.Array) {
				if source.Data == s {
					return true
				}
			}
		}
	}
	return false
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
