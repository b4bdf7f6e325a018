package script

import (
	"slices"

	"gpuarr/internal/eager"
	"gpuarr/internal/units"
)

// recycler gives the buffers of memories that have died back to the engine, between statements.
type recycler struct {
	watched []*memory
	// Of those, fresh bytes are new since the last sweep. The next is expected to take sweepSteps.
	fresh, sweepSteps int
	// sinceLent is the bytes that have been swept since the last search for readers of a loan.
	sinceLent int
}

// pinned is how a statement holds a memory that it has made. That keeps its buffer, and has no bearing on lazy work.
type pinned struct{ memory *memory }

// adopt makes a memory resident, in a buffer that nothing else has.
func (in *interpreter) adopt(m *memory, b *eager.Buffer) {
	m.buffer, m.expr, m.plainFor = b, nil, 0
	if len(b.Data) >= eager.MinRecycled {
		in.watched, in.fresh = append(in.watched, m), in.fresh+len(b.Data)
		in.hold(pinned{m})
	}
}

// sweep recycles the buffers that are dead. If the script has too many values to tell quickly, it leaves them all to the collector.
func (in *interpreter) sweep() {
	const bytesPerStep, mostFresh = units.KiB, 2 * units.MiB
	if in.fresh < min(in.sweepSteps*bytesPerStep, mostFresh) {
		return
	}
	allowed := nearSteps + 2*in.fresh/bytesPerStep
	steps, complete := in.walk(in.parts(), allowed, func(Value) {})
	in.fresh, in.sweepSteps, in.sinceLent = 0, steps, in.sinceLent+in.fresh
	if !complete {
		in.sweepSteps = allowed
	}
	for _, v := range in.held {
		if p, isPinned := v.(pinned); isPinned {
			p.memory.walked = in.id
		}
	}
	var lent []*memory
	in.watched = slices.DeleteFunc(in.watched, func(m *memory) bool {
		switch {
		case !complete || m.buffer == nil:
		case m.walked == in.id:
			return false
		case m.buffer.Loan == nil:
			in.recycle(m)
		case len(m.buffer.Data) >= units.MiB && len(m.buffer.Data) <= in.engine.MaxPooled:
			lent = append(lent, m)
		}
		return true
	})
	in.sweepLent(lent, allowed)
}

// sweepLent recycles the buffers of some dead memories once no lazy array reads them. It goes on watching the last few.
func (in *interpreter) sweepLent(lent []*memory, steps int) {
	const most = 4
	lent = lent[max(len(lent)-most, 0):]
	if len(lent) == 0 || in.sinceLent < units.MiB {
		in.watched = append(in.watched, lent...)
		return
	}
	in.sinceLent = 0
	live, _ := in.search(steps)
	for _, m := range lent {
		if readers, ok := in.readersOf(m.buffer.Loan, live); ok && readers == nil {
			m.buffer.Loan.Data = nil
			in.recycle(m)
		} else {
			in.watched = append(in.watched, m)
		}
	}
}

func (in *interpreter) recycle(m *memory) {
	in.resident -= m.buffer.Size()
	in.engine.Recycle(m.buffer)
}
