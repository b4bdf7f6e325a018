package script

import (
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

// A list may hold any number of small arrays. Left lazy, each would take more memory for its graph than for its
// elements; as a constant it could not go to scratch; and in a Temp of its own it would need a page or a file.

const (
	// Fewer small arrays than this are left as they are.
	minPacked = 128
	// An array of up to this many bytes takes less memory than its description, so it stays in memory, where it is known.
	maxTiny   = 64
	packBytes = 4 << 20
)

// mayBePacked reports whether a memory is small, and its elements take memory or will.
func (m *memory) mayBePacked() bool {
	size := graph.Bytes(m.content)
	if m.packed || size == 0 || size > smallBytes {
		return false
	}
	if data, constant := constantOf(m.content); constant {
		return size <= maxTiny || len(data) >= size // not if it is a few elements, repeated
	}
	s, isStored := graph.Resolve(m.content).(*graph.Source)
	return !isStored || !isInput(s)
}

// packSmallArrays works out the small arrays that are live, if there are many, and puts them side by side in a few Temps.
func (in *interpreter) packSmallArrays() {
	live := in.findAllLive()
	small := slices.DeleteFunc(slices.Concat(live.named, live.others, live.constants), func(m *memory) bool { return !m.mayBePacked() })
	if len(small) < minPacked {
		return
	}
	// The flush makes constants of the tiny ones.
	live.named, live.others = nil, slices.Concat(live.named, live.others)
	var rest []*memory
	for _, m := range small {
		if graph.Bytes(m.content) <= maxTiny {
			live.named = append(live.named, m)
		} else {
			rest = append(rest, m)
		}
	}
	var packs []*graph.Source
	for _, group := range groups(rest) {
		temp := graph.Materialise(ops.Flat(contents(group)), "small arrays")
		packs = append(packs, temp)
		live.arrays = append(live.arrays, temp) // or a pack of constants would be dropped, and keep those in memory
		place(group, temp.Data)
	}
	in.flushWith(live, packs, nil)
	for _, group := range groups(live.named) {
		place(group, &graph.Constant{Data: slices.Concat(in.read(contents(group)...)...)})
	}
}

// groups sorts memories by their dtype, and cuts them into groups that make one pack each.
func groups(memories []*memory) (all [][]*memory) {
	open := map[dtype.DType]struct{ number, bytes int }{}
	for _, m := range memories {
		t, size := m.form.Type.DType, m.form.Bytes()
		group, found := open[t]
		if !found || group.bytes+size > packBytes {
			group.number, group.bytes, all = len(all), 0, append(all, nil)
		}
		group.bytes += size
		open[t], all[group.number] = group, append(all[group.number], m)
	}
	return all
}

func contents(memories []*memory) (arrays []graph.Array) {
	for _, m := range memories {
		arrays = append(arrays, m.content)
	}
	return arrays
}

// place has some memories lie one after another in a Storage.
func place(group []*memory, pack graph.Storage) {
	var first graph.Array // of its shape
	offset := 0
	for _, m := range group {
		if first == nil || !slices.Equal(first.Shape(), m.form.Shape) {
			first = graph.Dense(pack, m.form.Type.DType, m.form.Shape)
		}
		m.replace(first)
		m.packed, m.offset = true, offset
		offset += graph.Bytes(first)
	}
}
