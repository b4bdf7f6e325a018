package sorting

import (
	"fmt"
	"math"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/tile"
)

// sorter sorts rows that lie on the device. With a payload it sorts their indices, and takes the payload at those.
type sorter struct {
	backend.Sorting
	payload, discrete bool
	groups            bool // the payload goes straight to its places instead
}

func (s request) sorter(room graph.Room) sorter {
	how := backend.Sorting{Type: s.keys.DType(), Indices: s.indices || s.payload != nil}
	return sorter{Sorting: how, payload: s.payload != nil, discrete: room.Discrete}
}

// Shorter rows are not worth a counter for each key.
const minGrouped = 1 << 11

func (s sorter) scratchBytes(rows, length int) int {
	if s.groups {
		return 0
	}
	sorted := length // the CPU sorts one row after another
	if s.discrete {
		sorted *= rows
	}
	bytes := s.ScratchBytes(sorted, s.discrete)
	if s.payload {
		return layout.RoundUp(8*rows*length, tile.Alignment) + max(bytes, 8*rows*length)
	}
	return bytes
}

// sort takes dense matrices: the keys, and any payload.
func (s sorter) sort(d backend.Backend, dst backend.View, inputs []backend.View, scratch backend.View) error {
	if !s.payload {
		return d.Sort(dst, inputs[0], s.Sorting, scratch)
	}
	if s.groups {
		return d.(backend.HostOrderer).Group(dst, inputs[1], inputs[0])
	}
	memory := carver{scratch}
	order := memory.take(8, dst.Shape...)
	if err := d.Sort(order, inputs[0], s.Sorting, memory.rest); err != nil {
		return err
	}
	return takeFromRows(d, dst, inputs[1], order, memory.take(8, dst.Shape...))
}

// takeFromRows sets each element of a matrix to that of the same row of src at an index. offsets is scratch like the indices.
func takeFromRows(d backend.Backend, dst, src, indices, offsets backend.View) error {
	index := expr.Input(0, dtype.Int64).Re
	scale, _ := expr.Compile(expr.Real(index.Mul(index.Like(float64(dst.Width)))), []dtype.DType{dtype.Int64})
	if err := d.Map(offsets, scale, []backend.View{indices}); err != nil {
		return err
	}
	starts := src.Part(graph.Band(src.Shape, 1, 0, 1))
	return d.Take(dst, starts.Part(layout.Broadcast(starts.Shape, dst.Shape)), offsets, dst.Width)
}

// carver cuts some scratch into dense arrays.
type carver struct{ rest backend.View }

func (c *carver) take(width int, shape ...int) backend.View {
	v := c.rest.Carved(0, width, shape...)
	used := min(layout.RoundUp(v.Bytes(), tile.Alignment), c.rest.Bytes())
	c.rest = c.rest.Carved(used, 1, c.rest.Bytes()-used)
	return v
}

// price returns the nanoseconds for sorting some elements in rows of some length, on one core and on a GPU.
func (s sorter) price(elements, length int) (core, gpu float64) {
	size := float64(s.Type.Size)
	core, gpu = 0.2*math.Sqrt(size)*math.Log2(float64(length)+1), 0.008*size
	if s.Indices {
		core, gpu = 2*core, 2*gpu
	}
	return core * float64(elements), gpu * float64(elements)
}

// runSort is the Primitive that sorts each row of a matrix in runs of some length, which may be all of it.
type runSort struct {
	sorter
	run int
	// inPlace tells for each input whether its rows can be used as they lie.
	inPlace [2]bool
}

// inRuns takes a request whose arrays are fused.
func (s request) inRuns(room graph.Room, run int) graph.Array {
	p, inputs := runSort{sorter: s.sorter(room), run: run}, graph.Transform(s.operands(), graph.Aligned)
	p.groups = p.payload && !p.discrete && p.Type == dtype.Uint8 && run >= minGrouped
	for i, in := range inputs {
		p.inPlace[i] = isDense(in)
		if source, ok := in.(*graph.Source); ok && source.Data == (graph.Counter{}) {
			p.inPlace[i], inputs[i] = false, graph.AsMap(in) // the device counts sooner than the host
		}
	}
	return graph.NewOp(p, s.dtype(), s.keys.Shape(), inputs...)
}

func isDense(a graph.Array) bool {
	s, ok := a.(*graph.Source)
	return ok && s.Layout.IsDense()
}

// rowsOf returns a matrix on the device, with dense rows. Unlike Dense, Value asks for no room for a copy.
func rowsOf(t graph.Tile, a graph.Array, inPlace bool) (backend.View, error) {
	if inPlace {
		return t.Value(a)
	}
	return t.Dense(a)
}

func (runSort) Needs(piece layout.View, inputs []graph.Array) (needs []graph.Need) {
	for range inputs {
		needs = append(needs, graph.Need{View: piece, Forward: true})
	}
	return needs
}

// Grain implements graph.Grained.
func (p runSort) Grain(layout.Shape) layout.Shape { return layout.Shape{1, p.run} }

func (p runSort) Run(t graph.Tile, dst backend.View, piece *graph.Op) (err error) {
	inputs := make([]backend.View, len(piece.Inputs))
	for i, in := range piece.Inputs {
		if inputs[i], err = rowsOf(t, in, p.inPlace[i]); err != nil {
			return err
		}
	}
	scratch, err := t.Scratch(piece, func(shapes []layout.Shape) int { return p.scratchBytes(shapes[0][0], min(shapes[0][1], p.run)) })
	if err != nil {
		return err
	}
	return t.Do(func(d backend.Backend) error {
		grid := layout.Grid{Shape: dst.Shape, Tile: layout.Shape{1, p.run}}
		if dst.Shape[1] <= p.run && dst.IsDense() && inputs[0].IsDense() {
			grid.Tile[0] = dst.Shape[0]
		}
		for i := range grid.Count() {
			box, parts := grid.At(i), make([]backend.View, len(inputs))
			for j, in := range inputs {
				parts[j] = in.Part(box)
			}
			if err := p.sort(d, dst.Part(box), parts, scratch); err != nil {
				return err
			}
		}
		return nil
	})
}

func (runSort) Cost() int { return 1 }

// Price implements graph.Priced.
func (p runSort) Price(op *graph.Op) (core, gpu float64) {
	return p.price(op.Shape().Size(), op.Shape()[1])
}

func (p runSort) String() string {
	name := map[bool]string{false: "sort", true: "argsort"}[p.Indices]
	return fmt.Sprintf("%s  in runs of %d", name, p.run)
}
