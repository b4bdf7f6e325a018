package script

import (
	"slices"

	"gpuarr/internal/eager"
)

// recycler gives the buffers of memories that have died back to the engine, between statements.
type recycler struct {
	watched []*memory
	hasNew  bool // among those, since the last sweep
}

// pinned is how a statement holds a memory that it has made. That keeps its buffer, and has no bearing on lazy work.
type pinned struct{ memory *memory }

// adopt makes a memory resident, in a buffer that nothing else has.
func (in *interpreter) adopt(m *memory, b *eager.Buffer) {
	m.buffer, m.expr = b, nil
	if len(b.Data) >= eager.MinRecycled {
		in.watched, in.hasNew = append(in.watched, m), true
		in.hold(pinned{m})
	}
}

// sweep recycles the buffers that are dead. If the script has too many values to tell quickly, it leaves them all to the collector.
func (in *interpreter) sweep() {
	in.hasNew = false
	_, complete := in.walk(in.parts(), nearSteps, func(Value) {})
	for _, v := range in.held {
		if p, isPinned := v.(pinned); isPinned {
			p.memory.walked = in.id
		}
	}
	in.watched = slices.DeleteFunc(in.watched, func(m *memory) bool {
		isWatchable := complete && m.buffer != nil
		if isWatchable && m.walked != in.id && m.buffer.Loan == nil {
			in.resident -= len(m.buffer.Data)
			in.engine.Recycle(m.buffer)
		}
		return !isWatchable || m.walked != in.id
	})
}
