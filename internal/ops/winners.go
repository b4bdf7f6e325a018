package ops

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
)

const winnersLabel = "where each value goes"

// winnersOf returns an int64 for each of some places: one more than the position of the last index that names it, or zero.
// The device works them out if there are many indices and the budget has room. Otherwise the host lists them, with scratch if need be.
func winnersOf(indices graph.Array, places int) graph.Array {
	const few, sparse = 1 << 14, 64
	count, shape := indices.Shape()[0], layout.Shape{places}
	listed := func(indices graph.Array) graph.Array {
		fill := &graph.HostFill{Start: listWinners(places), Size: 8 * places, Scatters: true}
		return graph.Dense(&graph.Temp{Of: indices, Label: winnersLabel, Host: fill}, dtype.Int64, shape)
	}
	if count < max(few, places/sparse) || count >= math.MaxUint32 {
		return listed(indices)
	}
	return graph.Adapt(dtype.Int64, shape, []graph.Array{indices}, func(room graph.Room, fused []graph.Array) graph.Array {
		// Every tile reads all the indices, so there is just one for each core.
		p, input := claiming{width: layout.CeilDiv(places, room.Workers), step: min(count, room.Step())}, graph.Aligned(graph.Looped(fused[0], 0))
		if room.Discrete {
			p.width = places
		}
		claims := graph.NewOp(p, dtype.Uint32, shape, Zeros(shape, dtype.Uint32), input)
		if !room.Fits(4*places) || !room.Holds(claims) {
			return listed(fused[0])
		}
		return Cast(graph.Materialise(claims, winnersLabel), dtype.Int64)
	})
}

// claiming is the Primitive for that, over zeros and the indices. A tile has some width of places, and goes through the indices a step at a time.
type claiming struct{ width, step int }

func (claiming) Needs(piece layout.View, inputs []graph.Array) []graph.Need {
	return []graph.Need{{View: piece}, {View: layout.Whole(inputs[1].Shape())}}
}

// Grain implements graph.Grained.
func (p claiming) Grain(layout.Shape) layout.Shape { return layout.Shape{p.width} }

func (p claiming) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	if err := t.Fill(dst, piece.Inputs[0]); err != nil {
		return err
	}
	indices := piece.Inputs[1]
	count := indices.Shape()[0]
	return t.Loop(layout.CeilDiv(count, p.step), func(step int) error {
		start := step * p.step
		places, err := t.Dense(t.Part(indices, graph.Band(indices.Shape(), 0, start, min(p.step, count-start))))
		if err != nil {
			return err
		}
		return t.Do(func(d backend.Backend) error { return d.Claim(dst, places, piece.Piece.Start[0], uint32(start+1)) })
	})
}

func (claiming) Cost() int { return 10 }

func (p claiming) String() string { return fmt.Sprintf("claim  %d places at a time", p.width) }

// listWinners starts a HostFill that writes, at each of some places, one more than the position of the last index that names it.
func listWinners(places int) func(graph.WriteFunc) graph.WriteFunc {
	return func(write graph.WriteFunc) graph.WriteFunc {
		var word [8]byte
		return func(indices []byte, offset int) error {
			for i, index := range expr.Elements[int](indices) {
				if index < 0 || index >= places {
					return errors.New("the indices changed while they were being read")
				}
				binary.LittleEndian.PutUint64(word[:], uint64(offset/8+i+1))
				if err := write(word[:], 8*index); err != nil {
					return err
				}
			}
			return nil
		}
	}
}
