package eager

import (
	"slices"

	"gpuarr/internal/layout"
)

// Each element of a column takes a cache line of its own, and a loop such as "q[:, j] -= (q[:, k] @ q[:, j]) * q[:, k]"
// goes down the same ones again and again. So a Buffer keeps dense copies of the last few that were used.

// column is such a copy. It holds while the buffer has had as many writes.
type column struct {
	offset, stride, width int
	writes                uint32
	elements              []byte
}

const keptColumns = 3

// isColumn reports whether a view is long enough to be worth a copy, and so thin that the copies add little to its buffer.
func isColumn(a *Array) bool {
	return len(a.Shape) == 1 && a.Size >= 256 && layout.Abs(a.Strides[0]) >= 64*a.Type.Size
}

func (c *column) is(a *Array) bool {
	return c.offset == a.Offset && c.stride == a.Strides[0] && c.width == a.Type.Size && len(c.elements) == a.Bytes()
}

// column returns the elements of one of a buffer's columns, which must not be changed.
func (b *Buffer) column(a *Array) []byte {
	if b.columns == nil {
		b.columns = new([keptColumns]column)
	}
	kept := b.columns[:]
	i := slices.IndexFunc(kept, func(c column) bool { return c.writes == b.Writes && c.is(a) })
	if i < 0 {
		i = len(kept) - 1
		kept[i] = column{a.Offset, a.Strides[0], a.Type.Size, b.Writes, slices.Grow(kept[i].elements[:0], a.Bytes())[:a.Bytes()]}
		exchange(a, a.Shape, kept[i].elements, false)
	}
	latest := kept[i]
	copy(kept[1:], kept[:i])
	kept[0] = latest
	return latest.elements
}

// keepColumns has the copies hold through the next write, which stores some elements in a column, where it can.
func (b *Buffer) keepColumns(written *Array, elements []byte) {
	for i := 0; b.columns != nil && i < keptColumns; i++ {
		c, stride := &b.columns[i], written.Strides[0]
		if c.writes != b.Writes || c.stride != stride {
			continue
		}
		if c.is(written) {
			copy(c.elements, elements)
			c.writes++
		} else if interleave(c.offset-written.Offset, stride, max(c.width, written.Type.Size)) {
			c.writes++
		}
	}
}

// interleave reports whether elements of a width never meet, if those of two arrays repeat with a period and start some distance apart.
func interleave(distance, period, width int) bool {
	period = layout.Abs(period)
	gap := layout.Abs(distance) % period
	return gap >= width && gap <= period-width
}
