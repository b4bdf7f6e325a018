package gpu

import (
	"math/rand/v2"
	"testing"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

var h100 = Limits{GroupSize: maxGroupSize, LocalBytes: 75 * units.KiB, AsyncLoads: true}

// A sector that two tiles write is what costs bytes most.
func TestTilesSeldomShareSectors(t *testing.T) {
	const cases = 100
	r, shared := rand.New(rand.NewPCG(1, 0)), 0.0
	for range cases {
		var shape layout.Shape
		for shape.Size() < 256*units.MiB {
			shape = append(shape, 2+r.IntN(1<<(2+r.IntN(6))))
		}
		src := layout.Dense(shape, 1).View(layout.Permutation(shape, r.Perm(len(shape))))
		best := newProblem(layout.Collapse(layout.Dense(src.Shape, 1), src)).finalists(h100)[0]
		shared += best.dst.splitShare(sector) * best.endShare() * sector / float64(best.dst.bytes) / cases
	}
	if shared > 0.01 {
		t.Errorf("tiles share %.2f%% of the sectors", 100*shared)
	}
}

// Waves cost less than a plain copy's here, as the source is smaller than the target.
func TestBroadcastsGetLargeTiles(t *testing.T) {
	for _, strides := range [][]int{{0, 1}, {1, 0}} {
		src := layout.Layout{Shape: layout.Shape{20011, 30011}, Strides: strides, Width: 1}
		rows := newProblem(layout.Collapse(layout.Dense(src.Shape, 1), src)).choose(h100).params.Writes
		if rows.Count*rows.Bytes < 8*units.KiB {
			t.Errorf("strides %v: a tile has %d rows of %d bytes", strides, rows.Count, rows.Bytes)
		}
	}
}
