// Package layout is the arithmetic of shapes and strides. It knows no storage and no dtype.
package layout

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxAxes is NumPy's limit on the number of axes.
const MaxAxes = 64

// MaxBytes bounds the size of an array, so that adding offsets cannot overflow.
const MaxBytes = 1 << 62

// Shape is the length of each axis.
type Shape []int

// Size returns the number of elements.
func (s Shape) Size() int {
	size := 1
	for _, n := range s {
		size *= n
	}
	return size
}

// Check returns an error unless an array of this shape and element width can exist.
// Like NumPy it holds an empty array's other axes to the size limit too.
func (s Shape) Check(width int) error {
	if len(s) > MaxAxes {
		return fmt.Errorf("an array may have %d axes, not %d", MaxAxes, len(s))
	}
	total := max(width, 1)
	for _, n := range s {
		if n < 0 {
			return fmt.Errorf("shape %v has a negative length", s)
		}
		if total > MaxBytes/max(n, 1) {
			return fmt.Errorf("shape %v is too large", s)
		}
		total *= max(n, 1)
	}
	return nil
}

// Reversed returns the shape of the transposed array.
func (s Shape) Reversed() Shape {
	r := slices.Clone(s)
	slices.Reverse(r)
	return r
}

// String prints the shape as a Python tuple.
func (s Shape) String() string {
	parts := make([]string, len(s))
	for i, n := range s {
		parts[i] = strconv.Itoa(n)
	}
	if len(s) == 1 {
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// Compact is String with no spaces, as in NumPy's messages.
func (s Shape) Compact() string { return strings.ReplaceAll(s.String(), " ", "") }

// CeilDiv returns n/d rounded up, for n >= 0 and d > 0.
func CeilDiv(n, d int) int {
	if n == 0 {
		return 0
	}
	return (n-1)/d + 1
}

// RoundUp returns the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return CeilDiv(n, unit) * unit }

// Abs returns the magnitude of a stride.
func Abs(n int) int { return max(n, -n) }

// Clip returns a shape that is no longer than another on any axis. A nil limit clips nothing.
func Clip(shape, limit Shape) Shape {
	clipped := slices.Clone(shape)
	for i := range min(len(shape), len(limit)) {
		clipped[i] = min(shape[i], limit[i])
	}
	return clipped
}

// Consecutive fills a slice with the numbers from some first one on, and returns it.
func Consecutive[T int | uint32](numbers []T, first int) []T {
	for i := range numbers {
		numbers[i] = T(first + i)
	}
	return numbers
}
