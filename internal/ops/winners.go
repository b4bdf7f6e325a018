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

// putByWinners turns put round: it finds which value, if any, each place gets, and those are gathered.
func putByWinners(old, indices, values graph.Array, places layout.Shape) graph.Array {
	winners := reshape(winnersOf(indices, places.Size()), places)
	if old.DType().IsNumeric() {
		picked := TakeRows(values, call("maximum", call("subtract", winners, graph.Int(1)), graph.Int(0)))
		return where(withAxes(winners, len(old.Shape())), picked, old)
	}
	both := graph.Splice(0, reshape(old, graph.Resized(values.Shape(), 0, places.Size())), values)
	return TakeRows(both, where(winners, call("add", winners, graph.Int(places.Size()-1)), graph.Count(places...)))
}

// winnersOf returns an int64 for each of some places: one more than the position of the last index that names it, or zero.
// The device works them out if there are many indices and the budget has room. Otherwise the host lists them, with scratch if need be.
func winnersOf(indices graph.Array, places int) graph.Array {
	const few = 1 << 14
	count, shape := indices.Shape()[0], layout.Shape{places}
	listed := func(indices graph.Array) graph.Array {
		fill := &graph.HostFill{Start: listWinners(places), Size: 8 * places, Scatters: true}
		return graph.Dense(&graph.Temp{Of: indices, Label: winnersLabel, Host: fill}, dtype.Int64, shape)
	}
	if count < few || count >= math.MaxUint32 {
		return listed(indices)
	}
	return graph.Adapt(dtype.Int64, shape, []graph.Array{indices}, func(room graph.Room, fused []graph.Array) graph.Array {
		// Every tile reads all the indices, so there is just one for each core.
		p, input := claiming{putting{width: layout.CeilDiv(places, room.Workers), step: min(count, room.Step())}}, graph.Aligned(graph.Looped(fused[0], 0))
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

// claiming is the Primitive for that. It is putting, over zeros and the indices, with their numbers for values.
type claiming struct{ putting }

func (p claiming) Run(t graph.Tile, dst backend.View, piece *graph.Op) error {
	return p.inSteps(t, dst, piece, func(d backend.Backend, start int, in []backend.View) error {
		return d.Claim(dst, in[0], piece.Piece.Start[0], uint32(start+1))
	})
}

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
