package script

import (
	"gpuarr/internal/eager"
	"gpuarr/internal/plan"
)

// What the host is told of work that is done at once, for its choice of a device: what a GPU would do sooner, and what it would hold up.

// Work on fewer elements makes no difference.
const leastReported = 1 << 18

// worked tells of an array that has been computed, with some elements.
func (in *interpreter) worked(a *eager.Array, elements int) {
	if elements >= leastReported {
		in.report(a.BytesRead()+elements*a.Type.Size, elements*a.Type.Size*a.Cost())
	}
}

// What it costs to take an element by its index and to add to one, in additions of bytes.
const takingCost, addingCost = 100, 400

// workedByIndex is worked for some indices that each have such a cost.
func (in *interpreter) workedByIndex(count, cost int) {
	if count >= leastReported {
		in.report(16*count, count*cost)
	}
}

func (in *interpreter) report(bytes, additions int) {
	if in.discrete {
		return
	}
	s := in.unreported
	s.Bytes, s.Additions = bytes, additions
	in.unreported = plan.Statement{}
	in.host.WorkedAtOnce(s)
	in.askLimits()
}

// foresee is told what a GPU would gain on some work, and returns what it would on the turns that the running loops have left.
// A loop's first turn may finish work from before it, and the next few show only part of what it does, so little is concluded from them.
func (in *interpreter) foresee(gain plan.Gain) (coming plan.Gain) {
	const trust = 20
	for _, loop := range in.loops {
		if whole := float64(loop.done - 1); whole > 0 {
			loop.gain = loop.gain.Plus(gain, 1)
			coming = coming.Plus(loop.gain, min(float64(max(loop.total-loop.done, 0))/(whole+1), trust*whole*whole))
		}
	}
	return coming
}

// workedInto is worked for an assignment. It also counts the small writes to the same buffer since the last large one, as a GPU would copy it for each.
func (in *interpreter) workedInto(m *memory, target, source *eager.Array) {
	if target.Size >= leastReported {
		const most = 64 // more than that were not made in one turn of a loop that a GPU could take
		in.unreported.Waits += int(min(m.buffer.Writes-m.lastLargeWrite-1, most))
		m.lastLargeWrite = m.buffer.Writes
		in.worked(source, target.Size)
	}
}

// wouldWait notes that a GPU would have been waited for some times, if it had an array.
func (in *interpreter) wouldWait(a *array, times int) {
	if a.memory.form.Size >= leastReported {
		in.unreported.Waits += times
	}
}
