package plan

import (
	"cmp"
	"slices"

	"gpuarr/internal/graph"
)

// Output is an array and the file that receives its elements in C order.
type Output struct {
	Array graph.Array
	File  graph.File
}

// Work is what a plan is to do. A command is one plan, unless it needs some values before it can build the rest.
type Work struct {
	Outputs []Output
	Calls   []*graph.Call // that must run even if no output needs them
	// Settle are arrays to work out now, only so that the graph behind them can go.
	Settle []*graph.Source

	// Live arrays are likely to be used by a later plan, and Retained ones may be.
	// Whatever they need of this plan's results, or of a pipe, is kept.
	Live, Retained []graph.Array
	// Partial is set if there may be more of those. Nothing that earlier plans kept is then let go.
	Partial bool
	// Taken is the memory that something outside the plan has.
	Taken Usage
	// Held is what earlier plans kept, and Idle the slots that they left empty.
	Held map[graph.Storage]*Slot
	Idle []*Slot
}

// Arrays returns all that the work is made from or may keep.
func (w Work) Arrays() []graph.Array {
	return slices.Concat(w.Live, w.Retained, w.roots(), w.results())
}

// roots returns the arrays of the Outputs, and then those to Settle.
func (w Work) roots() (arrays []graph.Array) {
	for _, out := range w.Outputs {
		arrays = append(arrays, out.Array)
	}
	for _, s := range w.Settle {
		arrays = append(arrays, s)
	}
	return arrays
}

// results returns the arrays that the Calls leave.
func (w Work) results() (arrays []graph.Array) {
	for _, c := range w.Calls {
		for _, o := range c.Operands() {
			arrays = append(arrays, o.Result())
		}
	}
	return arrays
}

// inUse returns the memory that is taken, or held by earlier plans.
func (w Work) inUse() Usage {
	usage := w.Taken
	for _, slot := range w.Held {
		usage.Add(slot, 1)
	}
	return usage
}

// Usage is some bytes of the host's memory and of the device's.
type Usage struct{ Memory, Device int }

// Add counts a slot some more times, or fewer.
func (u *Usage) Add(slot *Slot, times int) {
	switch slot.Access {
	case InMemory:
		u.Memory += times * slot.Size
	case OnDevice:
		u.Device += times * slot.Size
	}
}

// CompareSlots orders slots by their size and then their age, so that nothing depends on the order of a map.
func CompareSlots(a, b *Slot) int { return cmp.Or(a.Size-b.Size, a.Serial-b.Serial) }
