package bench

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// The sets that drawn cases belong to.
const (
	Permutations = "permutations"
	Joins        = "joins"
)

const (
	mostAxes  = 10
	mostParts = 64
	shortAxis = 8
)

// A move depends on nothing of a dtype but its size.
var oneOfEachSize = []dtype.DType{dtype.Uint8, dtype.Float16, dtype.Float32, dtype.Float64, dtype.Complex128}

// Draw returns random cases of at least size bytes, which follow from a seed. Every third is a join.
func Draw(seed uint64, count, size int) ([]Case, error) {
	cases := make([]Case, count)
	for i := range cases {
		r := rand.New(rand.NewPCG(seed, uint64(i)))
		t := oneOfEachSize[r.IntN(len(oneOfEachSize))]
		c := Case{DType: t.String(), Shape: drawShape(r, layout.CeilDiv(size, t.Size))}
		if i%3 == 2 {
			axis := len(c.Shape) - 1
			if r.IntN(2) == 0 {
				axis = r.IntN(len(c.Shape))
			}
			c.Set, c.Axes, c.Parts = Joins, []int{axis}, drawParts(r, c.Shape[axis])
		} else {
			c.Set, c.Axes = Permutations, drawOrder(r, len(c.Shape))
		}
		var err error
		cases[i], err = c.withView(t)
		if err != nil {
			return nil, err
		}
	}
	return cases, nil
}

// drawShape returns two axes or more with at least so many elements. A third of them are short, and the others share what is left at random.
func drawShape(r *rand.Rand, elements int) layout.Shape {
	shape := make(layout.Shape, 2+r.IntN(mostAxes-1))
	left := float64(elements)
	for i := range shape {
		others := float64(len(shape) - 1 - i)
		length := math.Pow(left, (0.5+r.Float64())/(others+1))
		switch {
		case others == 0:
			length = left
		case r.IntN(3) == 0:
			length = float64(2 + r.IntN(shortAxis-1))
		case r.IntN(4) == 0:
			length = math.Exp2(math.Round(math.Log2(length)))
		}
		shape[i] = max(int(math.Ceil(length)), 2)
		left /= float64(shape[i])
	}
	r.Shuffle(len(shape), func(i, j int) { shape[i], shape[j] = shape[j], shape[i] })
	return shape
}

// drawOrder returns an order of axes that moves some.
func drawOrder(r *rand.Rand, axes int) []int {
	for {
		if order := r.Perm(axes); !slices.IsSorted(order) {
			return order
		}
	}
}

// drawParts cuts a length at random places. Few parts are likelier than many.
func drawParts(r *rand.Rand, length int) []int {
	count := int(2 * math.Pow(mostParts/2, r.Float64()))
	ends := []int{length}
	for len(ends) < min(count, length) {
		if end := 1 + r.IntN(length); !slices.Contains(ends, end) {
			ends = append(ends, end)
		}
	}
	slices.Sort(ends)
	parts := slices.Clone(ends)
	for i, start := range ends[:len(ends)-1] {
		parts[i+1] -= start
	}
	return parts
}
