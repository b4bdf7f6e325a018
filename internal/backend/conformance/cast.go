package conformance

import (
	"bytes"
	_ "embed" // for casts.bin
	"slices"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

// goldenCasts is written by scripts/make_testdata.py. For each numeric type it
// holds castCount awkward values, and then NumPy's cast of them to each other
// type, or gpuarr's documented one where NumPy's is undefined.
//
//go:embed casts.bin
var goldenCasts []byte

const castCount = 128

// awkward returns the values of a type that are cast.
func awkward(t dtype.DType) []byte {
	all := 0
	for _, other := range dtype.Numeric {
		all += castCount * other.Size
	}
	return goldenCasts[all*slices.Index(dtype.Numeric, t):][:castCount*t.Size]
}

func (s suite) casts(t *testing.T) {
	golden := bytes.NewBuffer(goldenCasts)
	shape := layout.Shape{castCount}
	for _, from := range dtype.Numeric {
		values := golden.Next(castCount * from.Size)
		for _, to := range dtype.Numeric {
			if to == from {
				continue
			}
			// An element of other bytes lies on each side of the target.
			want := noise(6, (castCount+2)*to.Size)
			got, err := s.with(want, func(dst backend.Buffer) error {
				_, err := s.with(values, func(src backend.Buffer) error {
					return s.Map(backend.View{Buffer: dst, Layout: layout.Dense(shape, to.Size).Shifted(to.Size)},
						program(expr.Input(0, from).Cast(to), from), []backend.View{{Buffer: src, Layout: layout.Dense(shape, from.Size)}})
				})
				return err
			})
			must(t, err)
			copy(want[to.Size:], golden.Next(castCount*to.Size))
			for i := 0; i < len(want); i += to.Size {
				if got, want := got[i:][:to.Size], want[i:][:to.Size]; !bytes.Equal(got, want) {
					t.Errorf("%v to %v: element %d is %x, want %x", from, to, i/to.Size-1, got, want)
					break
				}
			}
		}
	}
	if golden.Len() != 0 {
		t.Errorf("NumPy allows more casts: %d bytes are left over", golden.Len())
	}
}
