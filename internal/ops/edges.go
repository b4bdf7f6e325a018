package ops

import "slices"

// Edges keeps the first n and the last n positions of every axis that has more than those: the corners that a summary prints.
func Edges(a Array, n int) Array {
	for axis, length := range a.Shape() {
		if length <= 2*n {
			continue
		}
		shape := slices.Clone(a.Shape())
		var ends []Array
		if Bytes(a) > 0 {
			ends = []Array{a.View(Band(shape, axis, 0, n)), a.View(Band(shape, axis, length-n, n))}
		}
		shape[axis] = 2 * n
		a = join(ends, axis, a.DType(), shape)
	}
	return a
}
