package sorting

import (
	"fmt"
	"math"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/tile"
	"gpuarr/internal/units"
)

// The external sort. A row that does not fit is sorted in runs, and groups of those are merged until one is left.
//
// Each run is cut into blocks, and the last key of every block is a sample. Sorting a group's samples tells in what order its
// blocks are used up. So any tile of the result can be told which blocks of each run it needs, give or take one. It reads
// those and sorts them. No tile waits for another, and a GPU merges with the kernels that it sorts with.

const (
	// Runs are made long enough, if memory allows, for a tile to read this much of each at once.
	goodRead = 64 * units.KiB
	// A tile reads this many blocks of each run on average, of which two are for its neighbours.
	blocksEach = 16
	// Shorter blocks would make the samples a large part of the work, so fewer runs are merged at once instead.
	minBlock = 16
	// The least that a tile holds, whatever the budget.
	minCapacity = 2 * blocksEach * minBlock
)

// external takes a request whose arrays are fused.
func (s request) external(room graph.Room) graph.Array {
	if s.indices {
		s.payload, s.indices = ops.Broadcast(graph.Count(s.keys.Shape()[1]), s.keys.Shape()), false
	}
	length, m := s.keys.Shape()[1], merge{sorter: s.sorter(room)}
	for _, in := range s.operands() {
		m.widths = append(m.widths, in.DType().Size)
	}
	// A tile of the merge takes this many bytes for each element, with its result.
	each := m.workspace(1<<20)>>20 + 1 + s.dtype().Size
	good := int(math.Sqrt(float64(length)*goodRead/float64(m.widths[0]))) * each
	limit := min(max(room.Share, good), room.Most())
	if room.Discrete && room.Fits(graph.Bytes(s.keys)) {
		limit = max(limit, room.Most()/8) // the runs will stay on the device, where few long copies are best
	}
	capacity := min(max(limit/each, minCapacity), backend.MaxSorted)
	run := max(room.Fit(min(length, backend.MaxSorted), limit, func(run int) graph.Array { return s.inRuns(room, run) }), minCapacity)
	m.fanIn = fanIn(layout.CeilDiv(length, run-run/blocksEach), capacity/(blocksEach*minBlock))
	m.block = max(min(capacity/m.fanIn, run)/blocksEach, 1)
	m.run, m.capacity = run/m.block*m.block, capacity

	sorted := func(s request) graph.Array { return graph.Materialise(s.inRuns(room, m.run), "sorted runs") }
	runs := request{keys: sorted(request{keys: s.keys})}
	if s.payload != nil {
		runs.payload = sorted(s)
	}
	for ; m.run < length; m.run *= m.fanIn {
		m.fanIn = min(m.fanIn, layout.CeilDiv(length, m.run))
		runs = m.level(runs)
	}
	return runs.operands()[len(m.widths)-1]
}

// fanIn returns the fewest runs to merge at once that take no more levels than the most would.
func fanIn(runs, most int) int {
	for levels := 1.0; ; levels++ {
		if k := int(math.Ceil(math.Pow(float64(runs), 1/levels))); k <= most {
			return max(k, 2)
		}
	}
}

// merge is the Primitive that merges each group of runs. Its inputs are Temps: the keys, any payload, and the table of progress.
type merge struct {
	sorter
	widths            []int // of the keys and the payload
	run, block, fanIn int
	capacity          int // the elements that a tile can sort at once
}

// level merges sorted runs once.
func (m merge) level(runs request) (merged request) {
	table, shape := m.progress(runs.keys), runs.keys.Shape()
	if runs.payload != nil {
		merged.payload = graph.Computed("merged runs", m, runs.payload.DType(), shape, runs.keys, runs.payload, table)
	}
	m.sorter, m.widths = sorter{Sorting: backend.Sorting{Type: m.Type}, discrete: m.discrete}, m.widths[:1]
	merged.keys = graph.Computed("merged runs", m, m.Type, shape, runs.keys, table)
	return merged
}

// progress returns a table whose element [group, i, run] is how many blocks of a run are among the first (i+1)*fanIn of its group to be used up.
func (m merge) progress(keys graph.Array) graph.Array {
	rows, length := keys.Shape()[0], keys.Shape()[1]
	perRun, count := m.run/m.block, length/m.block
	last := layout.View{Start: []int{0, m.block - 1}, Axes: []layout.Axis{{From: 0, Step: 1, Len: rows}, {From: 1, Step: m.block, Len: count}}}
	samples := keyOf(keys.View(last))
	owners := ops.Cast(ops.Call("remainder", ops.Call("floor_divide", graph.Count(count), graph.Int(perRun)), graph.Int(m.fanIn)), dtype.Uint32)
	// The last group is filled up with samples that come last and belong to no run.
	groups := layout.CeilDiv(length, m.run*m.fanIn)
	byGroup := func(a graph.Array) graph.Array {
		filling := ops.Broadcast(ops.Cast(graph.Int(-1), a.DType()), layout.Shape{rows, groups*perRun*m.fanIn - count})
		return ops.Reshaped(graph.Splice(1, ops.Broadcast(a, layout.Shape{rows, count}), filling), rows*groups, perRun*m.fanIn)
	}
	turns := ops.Reshaped(reorder(byGroup(owners), byGroup(samples)), rows*groups*perRun, m.fanIn)
	table := ops.Accumulate("add", ops.Reshaped(countRows(turns, m.fanIn), rows*groups, perRun, m.fanIn), 1, dtype.Int64)
	return graph.Materialise(table, "the progress of a merge")
}

// unit is the elements that one row of the table stands for.
func (m merge) unit() int { return m.fanIn * m.block }

// stride is the most elements of the result that are made at once.
func (m merge) stride() int { return (m.capacity/m.unit() - 2) * m.unit() }

// workspace returns the scratch for merging some elements.
func (m merge) workspace(elements int) int {
	bytes := 16*m.fanIn + elements*m.widths[len(m.widths)-1] + m.scratchBytes(1, elements) + 4*tile.Alignment
	for _, width := range m.widths {
		bytes += elements * width
	}
	return bytes
}

func (merge) Needs(_ layout.View, inputs []graph.Array) []graph.Need { return graph.WholeNeeds(inputs) }

// Grain implements graph.Grained.
func (m merge) Grain(layout.Shape) layout.Shape { return layout.Shape{1, m.stride()} }

func (m merge) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	scratch, err := t.Scratch(piece, func([]layout.Shape) int { return m.workspace(m.capacity) })
	if err != nil {
		return err
	}
	return t.Do(func(d backend.Backend) error {
		top, left, group := piece.Piece.Start[0], piece.Piece.Start[1], m.run*m.fanIn
		for row := range dst.Shape[0] {
			for at := 0; at < dst.Shape[1]; {
				count := min(m.stride(), dst.Shape[1]-at, group-(left+at)%group)
				step := mergeStep{merge: m, tile: t, device: d, inputs: piece.Inputs, memory: carver{scratch}, row: top + row}
				if err := step.run(dst.Part(layout.Box([]int{row, at}, layout.Shape{1, count})), left+at); err != nil {
					return err
				}
				at += count
			}
		}
		return nil
	})
}

// mergeStep makes a stretch of one group's result.
type mergeStep struct {
	merge  merge
	tile   graph.Tile
	device backend.Backend
	inputs []graph.Array
	memory carver
	row    int
}

// run takes the place in the row where dst starts, which is a multiple of the unit.
func (s *mergeStep) run(dst backend.View, start int) error {
	m, length := s.merge, s.inputs[0].Shape()[1]
	group, first := start/(m.run*m.fanIn), start%(m.run*m.fanIn)
	// Blocks that are used up a whole unit before the stretch have nothing in it.
	passed := max(first/m.unit()-1, 0)
	before, err := s.progress(group, passed)
	if err != nil {
		return err
	}
	after, err := s.progress(group, layout.CeilDiv(first+dst.Shape[1], m.unit()))
	if err != nil {
		return err
	}
	var stretches []layout.View
	total := 0
	for i := range m.fanIn {
		origin := (group*m.fanIn + i) * m.run
		from, to := origin+before[i]*m.block, min(origin+(after[i]+1)*m.block, origin+m.run, length)
		if from < to {
			stretches, total = append(stretches, layout.Box([]int{s.row, from}, layout.Shape{1, to - from})), total+to-from
		}
	}
	gathered := make([]backend.View, len(m.widths))
	for i, width := range m.widths {
		gathered[i] = s.memory.take(width, 1, total)
		if err := s.gather(gathered[i], s.inputs[i], stretches); err != nil {
			return err
		}
	}
	sorted := s.memory.take(dst.Width, 1, total)
	if err := m.sort(s.device, sorted, gathered, s.memory.rest); err != nil {
		return err
	}
	return s.device.Copy(dst, sorted.Part(graph.Band(sorted.Shape, 1, first-passed*m.unit(), dst.Shape[1])))
}

// progress returns how many blocks of each run of a group are used up within some units.
func (s *mergeStep) progress(group, units int) ([]int, error) {
	m, table := s.merge, s.inputs[len(s.inputs)-1]
	data := make([]byte, 8*m.fanIn)
	if units == 0 {
		return expr.Elements[int](data), nil
	}
	groups := table.Shape()[0] / s.inputs[0].Shape()[0]
	memory := s.memory
	row := memory.take(8, 1, 1, m.fanIn)
	if err := s.tile.Fill(row, table.View(layout.Box([]int{s.row*groups + group, units - 1, 0}, row.Shape))); err != nil {
		return nil, err
	}
	return expr.Elements[int](data), tile.Download(s.device, row, data)
}

// gather puts stretches of a row end to end. Filling a dense view from a dense Source takes no workspace.
func (s *mergeStep) gather(dst backend.View, from graph.Array, stretches []layout.View) error {
	at := 0
	for _, stretch := range stretches {
		if err := s.tile.Fill(dst.Carved(at*dst.Width, dst.Width, stretch.Shape()...), from.View(stretch)); err != nil {
			return err
		}
		at += stretch.Axes[1].Len
	}
	return nil
}

func (merge) Cost() int { return 1 }

// Price implements graph.Priced.
func (m merge) Price(op *graph.Op) (core, gpu float64) { return m.price(op.Shape().Size(), m.capacity) }

func (m merge) String() string { return fmt.Sprintf("merge  %d runs of %d at a time", m.fanIn, m.run) }
