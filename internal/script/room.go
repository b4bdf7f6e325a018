package script

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"gpuarr/internal/graph"
	"gpuarr/internal/units"
)

// room keeps the buffers of resident memories within the budget. Where there is none left, work goes the lazy way.
type room struct {
	// resident is the bytes that the last count found, and all that have been taken since. The next count is due when that passes granted.
	resident, granted int
	refusals          int  // to make before the next count
	crowded           bool // some memories should be evicted when the statement ends
}

// roomFor takes some bytes for a buffer, if there are that many.
func (in *interpreter) roomFor(bytes int) bool {
	if bytes <= maxTiny { // those count with the description
		return true
	}
	if in.resident+bytes > in.granted && !in.findRoom(bytes) {
		return false
	}
	in.resident += bytes
	return true
}

// findRoom counts the buffers that are live, and asks the host for those and some more bytes.
func (in *interpreter) findRoom(bytes int) bool {
	if in.refusals > 0 {
		in.refusals--
		return false
	}
	live, steps := in.search(math.MaxInt)
	own, lent := countBuffers(live)
	before := in.resident
	in.resident = own + lent + in.engine.Held() + in.replays.bytes + 8*cap(in.lastMask.positions)
	least := in.resident + bytes
	// The spare makes counting cost little beside filling it.
	most := least + max(least/2, steps*bytesPerCredit, min(2*in.granted, 64*units.MiB), minReserved)
	in.granted = must(in.host.ReserveArrays(least, most))
	if in.granted < most && before-in.resident > minReserved {
		runtime.GC() // the budget has no room for the dead ones
	}
	const mostLent = 256 * units.MiB
	if lent > max(mostLent, own) {
		in.height, in.stirred = maxHeight+1, true // a flush lets go of those
	}
	if least+in.resident/8 <= in.granted {
		return true
	}
	for _, m := range live.residents {
		m.buffer.DropCache()
	}
	in.refusals, in.crowded, in.stirred = 16+steps/16, own > in.granted/2 && bytes < in.granted/4, true
	return false
}

// countBuffers returns the bytes of the live memories' buffers, and of the constants that only lazy arrays keep.
func countBuffers(live liveSet) (own, lent int) {
	current := map[*graph.Constant]bool{}
	for _, m := range live.residents {
		if size := m.buffer.Size(); size > maxTiny {
			own += size
		}
		if m.buffer.Loan != nil {
			current[m.buffer.Loan] = true
		}
	}
	// The heap counts a memory's own constant, but only as much as it is a view of.
	views := slices.DeleteFunc(live.constants, func(m *memory) bool { data, _ := constantOf(m.content); return len(data) <= m.form.Bytes() })
	graph.Reach(slices.Concat(contents(live.named), contents(live.others), contents(views), live.arrays, live.shown), func(s graph.Storage) bool {
		if c, ok := s.(*graph.Constant); ok && !current[c] && c.Size() > maxTiny {
			lent += c.Size()
		}
		return true
	})
	return own, lent
}

// evict hands resident memories over to the executor, which can put them in scratch, until they take a quarter of what is granted.
// Those that variables name themselves are the likeliest to be used again, and go last.
func (in *interpreter) evict() {
	in.crowded, in.refusals, in.lastMask = false, 0, listedMask{}
	clear(in.checked[:])
	residents := in.findAllLive().residents
	near, _ := in.search(nearSteps)
	rank := func(m *memory) int {
		if m.walked == in.id && len(near.residents) > 0 {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(residents, func(a, b *memory) int { return cmp.Compare(rank(a), rank(b)) })
	kept := 0
	residents = slices.DeleteFunc(residents, func(m *memory) bool {
		m.buffer.DropCache()
		size := len(m.buffer.Data)
		stays := size <= maxTiny || kept+size <= in.granted/4
		if stays && size > maxTiny {
			kept += size
		}
		return stays
	})
	for _, group := range groups(residents) {
		data := group[0].buffer.Data
		if len(group) > 1 {
			data = make([]byte, 0, packBytes)
			for _, m := range group {
				data = append(data, m.buffer.Data...)
			}
		}
		pack := graph.Materialise(graph.BytesOf(&graph.Constant{Data: data}, 0, len(data)), "arrays that were in memory")
		place(group, pack.Data)
		in.flushWith(liveSet{arrays: []graph.Array{pack}}, []*graph.Source{pack}, nil)
	}
}
