package fourier

import (
	"math"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

// planner makes unscaled transforms of any length from those that backends do.
type planner struct {
	discrete bool
	// longestColumn is the longest transform to do at once along any axis but the last.
	longestColumn int
}

func newPlanner(room graph.Room, a graph.Array) planner {
	p := planner{room.Discrete, backend.MaxTransformLength}
	// From a disk, a tile of columns is a short read for each row. More passes over shorter columns, and so wider tiles, take less time.
	const goodRead, copies = 2 * units.KiB, 4
	if !room.Fits(copies * graph.Bytes(a)) {
		p.longestColumn = min(max(room.Share/(copies*goodRead), backend.MaxRadix), p.longestColumn)
	}
	return p
}

// isDirect reports whether a backend is to transform some complex points along an axis of an array.
func (p planner) isDirect(points int, a graph.Array, axis int) bool {
	return backend.IsTransformLength(points) && (points <= p.longestColumn || a.Shape()[axis+1:].Size() == 1)
}

// complex transforms a complex array along an axis.
func (p planner) complex(a graph.Array, axis int, inverse bool) graph.Array {
	n := a.Shape()[axis]
	switch {
	case n == 1:
		return a
	case p.isDirect(n, a, axis):
		return p.direct(a, axis, backend.Transform{Length: n, Inverse: inverse})
	case backend.Radices(n, 2) == nil:
		return p.bluestein(a, axis, inverse)
	}
	return p.fourStep(a, axis, inverse)
}

// fourStep takes a signal as a matrix: it transforms the columns, multiplies by twiddle factors, transposes, and transforms the columns again.
func (p planner) fourStep(a graph.Array, axis int, inverse bool) graph.Array {
	shape, n := a.Shape(), a.Shape()[axis]
	// The levels are as few as the longest column allows, and about equal.
	levels := max(math.Ceil(math.Log(float64(n))/math.Log(float64(p.longestColumn))), 2)
	rows := min(int(math.Pow(float64(n), 1/levels)*math.Sqrt2), p.longestColumn, n/2)
	for rows > 1 && n%rows != 0 {
		rows--
	}
	if rows == 1 {
		rows = backend.Radices(n, 2)[0]
	}
	a = p.complex(reshaped(a, slices.Replace(slices.Clone(shape), axis, axis+1, rows, n/rows)), axis, inverse)
	a = a.View(ops.Moved(a.Shape(), []int{axis}, []int{axis + 1}))
	twiddles := roots(ops.Call("multiply", indices(a, axis), indices(a, axis+1)), n, inverse, a.DType())
	return reshaped(p.complex(ops.Call("multiply", a, twiddles), axis, inverse), shape)
}

// bluestein turns a transform of any length into a circular convolution of a convenient one, since 2jk = j² + k² - (k-j)².
func (p planner) bluestein(a graph.Array, axis int, inverse bool) graph.Array {
	n := a.Shape()[axis]
	length := convenientLength(2*n - 1)
	chirp := graph.Materialise(roots(squares(n, 2*n), 2*n, inverse, a.DType()), "a chirp")
	filter := ops.Call("conj", chirp)
	filter = graph.Splice(0, resized(filter, 0, length-n+1), flipped(ops.Band(filter, 0, 1, n-1), 0))
	response := scaled(p.complex(filter, 0, false), 1/float64(length))
	spectrum := p.complex(resized(ops.Call("multiply", a, along(chirp, a, axis)), axis, length), axis, false)
	filtered := p.complex(ops.Call("multiply", spectrum, along(response, a, axis)), axis, true)
	return ops.Call("multiply", ops.Band(filtered, axis, 0, n), along(chirp, a, axis))
}

// squares returns the squares of the numbers below a count, modulo some number. It works in two steps where they could overflow.
func squares(count, modulus int) graph.Array {
	const low = 20 // bits
	j, m := graph.Count(count), graph.Int(modulus)
	if count <= 1<<low {
		return ops.Call("remainder", ops.Call("multiply", j, j), m)
	}
	upper := ops.Call("remainder", ops.Call("multiply", j, ops.Call("right_shift", j, graph.Int(low))), m)
	lower := ops.Call("multiply", j, ops.Call("bitwise_and", j, graph.Int(1<<low-1)))
	return ops.Call("remainder", ops.Call("add", ops.Call("left_shift", upper, graph.Int(low)), lower), m)
}

// convenientLength returns the least product of twos, threes and fives that is no less than a length.
func convenientLength(least int) int {
	best := layout.MaxBytes
	for fives := 1; fives < 5*least; fives *= 5 {
		for odd := fives; odd < 3*least; odd *= 3 {
			length := odd
			for length < least {
				length *= 2
			}
			best = min(best, length)
		}
	}
	return best
}
