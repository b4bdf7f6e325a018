package eager

import (
	"slices"

	"gpuarr/internal/layout"
)

// Each element of a column takes a cache line and a page of its own, and a loop such as "q[:, j] -= (q[:, k] @ q[:, j]) * q[:, k]"
// goes down the same ones again and again. So a Buffer keeps dense copies of the last few that were used.

// panel is a copy of one column, or of several neighbours. It holds while the buffer has had as many writes.
type panel struct {
	offset, stride, width, length, columns int
	writes                                 uint32
	elements                               []byte
}

const keptPanels, panelColumns = 3, 8

// isColumn reports whether a view is long enough to be worth a copy, and so thin that the copies add little to its buffer.
func isColumn(a *Array) bool {
	return len(a.Shape) == 1 && a.Size >= 256 && layout.Abs(a.Strides[0]) >= 16*panelColumns*a.Type.Size
}

// place returns where a column is among the panel's, or would be if it had more, or -1.
func (p *panel) place(a *Array) int {
	if p.stride != a.Strides[0] || p.width != a.Type.Size || p.length != a.Size || a.Offset < p.offset || (a.Offset-p.offset)%p.width != 0 {
		return -1
	}
	return (a.Offset - p.offset) / p.width
}

// find returns the panel's copy of a column, or nil.
func (p *panel) find(a *Array) []byte {
	if place := p.place(a); place >= 0 && place < p.columns {
		return p.elements[place*a.Bytes():][:a.Bytes()]
	}
	return nil
}

// column returns the elements of one of a buffer's columns, which must not be changed.
func (b *Buffer) column(a *Array) []byte {
	if b.panels == nil {
		b.panels = new([keptPanels]panel)
	}
	kept := b.panels[:]
	i := slices.IndexFunc(kept, func(p panel) bool { return p.writes == b.Writes && p.find(a) != nil })
	if i < 0 {
		// A loop that has used the column before this one, and spoilt no copy since, is likely to go on to the next.
		width, columns := a.Type.Size, 1
		_, end := a.Layout().Extent()
		if slices.ContainsFunc(kept, func(p panel) bool { return p.writes == b.Writes && p.place(a) == p.columns }) {
			columns = min(panelColumns, 1+(len(b.Data)-end)/width)
		}
		i = len(kept) - 1
		elements := slices.Grow(kept[i].elements[:0], columns*a.Bytes())[:columns*a.Bytes()]
		const rows = 64 // whose cache misses overlap, and whose pages are remembered until the next column
		for row, stride := 0, a.Strides[0]; row < a.Size; row += rows {
			move(grid{elements, row * width, a.Bytes(), width}, grid{b.Data, a.Offset + row*stride, width, stride}, columns, min(rows, a.Size-row), width)
		}
		kept[i] = panel{a.Offset, a.Strides[0], width, a.Size, columns, b.Writes, elements}
	}
	latest := kept[i]
	copy(kept[1:], kept[:i])
	kept[0] = latest
	return latest.find(a)
}

// keepPanels has the copies hold through the next write, which stores some elements in a column, where it can.
func (b *Buffer) keepPanels(written *Array, elements []byte) {
	for i := 0; b.panels != nil && i < keptPanels; i++ {
		p := &b.panels[i]
		if p.writes != b.Writes || p.stride != written.Strides[0] {
			continue
		}
		if own := p.find(written); own != nil {
			copy(own, elements)
			p.writes++
		} else if interleave(p.offset-written.Offset, p.stride, max(p.columns*p.width, written.Type.Size)) {
			p.writes++
		}
	}
}

// interleave reports whether runs of a width never meet, if those of two arrays repeat with a period and start some distance apart.
func interleave(distance, period, width int) bool {
	period = layout.Abs(period)
	gap := layout.Abs(distance) % period
	return gap >= width && gap <= period-width
}
