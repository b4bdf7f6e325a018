package cpu

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// stablySorted returns the elements of each row in NumPy's order, and their indices.
func stablySorted(t dtype.DType, data []byte, length int) (values, indices []byte) {
	for row := range slices.Chunk(data, length*t.Size) {
		keys := make([]float64, length)
		for i := range keys {
			switch element := row[i*t.Size:][:t.Size]; t.Kind {
			case dtype.KindFloat:
				keys[i] = -t.Float(element)
			case dtype.KindInt:
				keys[i] = -float64(t.Int(element))
			default:
				keys[i] = -float64(t.Uint(element))
			}
		}
		order := layout.Consecutive(make([]int, length), 0)
		slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(keys[j], keys[i]), i-j) }) // which puts a NaN last
		for _, i := range order {
			values, indices = append(values, row[i*t.Size:][:t.Size]...), binary.LittleEndian.AppendUint64(indices, uint64(i))
		}
	}
	return values, indices
}

// The shapes lie on both sides of the limits of the network, the widened sort and the counting sort.
func TestEveryWayOfSortingIsStable(t *testing.T) {
	r, d := rand.New(rand.NewPCG(1, 2)), New(backend.Options{Threads: 3})
	for _, own := range []dtype.DType{dtype.Bool, dtype.Int8, dtype.Uint8, dtype.Int16, dtype.Uint16, dtype.Float16, dtype.Uint32, dtype.Float32, dtype.Int64, dtype.Float64} {
		sign := append(make([]byte, own.Size-1), 0x80)
		pool := slices.Concat(make([]byte, own.Size), sign, bytes.Repeat([]byte{0xff}, 2*own.Size-1), []byte{0x7f})
		for range 20 * own.Size {
			pool = append(pool, byte(r.Uint32()))
		}
		if own == dtype.Bool {
			pool = []byte{0, 1}
		}
		for _, shape := range []layout.Shape{{300, 1}, {515, 2}, {1100, 7}, {256, 16}, {255, 16}, {256, 17}, {3, 2047}, {3, 2048}, {1, 600_001}} {
			if shape[1] > 1000 && own.Size > 2 {
				continue
			}
			var data []byte
			for range shape.Size() {
				data = append(data, pool[r.IntN(len(pool)/own.Size)*own.Size:][:own.Size]...)
			}
			values, indices := stablySorted(own, data, shape[1])
			for i, want := range [][]byte{values, indices} {
				view := func(b []byte) backend.View {
					return backend.View{Buffer: backend.Host(b), Layout: layout.Dense(shape, len(b)/shape.Size())}
				}
				got := make([]byte, len(want))
				err := d.Sort(view(got), view(data), backend.Sorting{Type: own, Indices: i == 1}, view(make([]byte, len(want))))
				if err != nil || !bytes.Equal(got, want) {
					t.Errorf("%v of shape %v, indices %v: wrong, with error %v", own, shape, i == 1, err)
				}
			}
		}
	}
}
