package gpu

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

const (
	digits = 256
	// An item of sort_short holds this many elements.
	shortEach = 8
	// A span has at least this many elements, so that the counts of its digits take no more than a byte for each.
	minSpan = 2048
	// Long rows are cut until there are about this many spans for each compute unit.
	spansPerUnit = 24
	fewSpans     = 32
)

func sortMacros(s backend.Sorting) []string {
	macros := []string{wordMacro(s.Type.Size)}
	switch s.Type.Kind {
	case dtype.KindFloat:
		macros = append(macros, "INFINITY_BITS "+map[int]string{2: "0x7c00u", 4: "0x7f800000u", 8: "0x7ff0000000000000ul"}[s.Type.Size])
	case dtype.KindInt:
		macros = append(macros, "SIGNED")
	case dtype.KindBool:
		macros = append(macros, "BOOLEAN")
	}
	if s.Indices {
		macros = append(macros, "INDICES")
	}
	return slices.Clip(macros)
}

// Sort implements backend.Backend.
func (d *Device) Sort(dst, src backend.View, s backend.Sorting, scratch backend.View) error {
	if err := backend.CheckDense(dst, src, scratch); err != nil || dst.Bytes() == 0 {
		return err
	}
	rows, length := src.Shape[0], src.Shape[1]
	if length > shortEach*maxGeneratedGroup {
		return d.radixSort(dst, src, s, scratch)
	}
	set, err := d.loadSet("sort.cl", append(sortMacros(s), "SHORT_ROWS", fmt.Sprint("EACH ", shortEach)), "sort_short")
	if err != nil {
		return err
	}
	size := bits.Len(uint(length - 1))
	if rowsEach := shortEach * set.items >> size; rowsEach > 0 {
		return d.run(func(st *stream) error {
			return set.launch(st, "sort_short", layout.CeilDiv(rows, rowsEach), dst, src, rows, uint32(length), uint32(size))
		})
	}
	// The groups are too small for such a row, and the scratch may be too small for the counts of all rows.
	for row := 0; row < rows && err == nil; row++ {
		err = d.radixSort(dst.Carved(row*length*dst.Width, dst.Width, 1, length), src.Carved(row*length*src.Width, src.Width, 1, length), s, scratch)
	}
	return err
}

// spanOf returns how many elements of a row each group should take: whole tiles, and at least some.
func (d *Device) spanOf(rows, length, tile, least int) int {
	spans := layout.CeilDiv(spansPerUnit*d.Info().ComputeUnits, rows)
	return layout.RoundUp(max(layout.CeilDiv(length, spans), least), tile)
}

func (d *Device) radixSort(dst, src backend.View, sorting backend.Sorting, scratch backend.View) error {
	each := min(64/src.Width, 16)
	set, err := d.loadSet("sort.cl", append(sortMacros(sorting), fmt.Sprint("EACH ", each), fmt.Sprint("FEW_SPANS ", fewSpans)), "count_digits", "sum_counts", "scatter_digits")
	if err != nil {
		return err
	}
	rows, length, passes := src.Shape[0], src.Shape[1], src.Width
	span := d.spanOf(rows, length, each*set.items, minSpan)
	spans, used := layout.CeilDiv(length, span), 0
	take := func(width, count int) backend.View {
		v := scratch.Carved(used, width, count)
		used += layout.RoundUp(v.Bytes(), 128)
		return v
	}
	// The passes write to each of two places in turn, and the last to the first of them.
	counts, keys, indices := take(4, rows*digits*spans), [2]backend.View{dst, take(src.Width, rows*length)}, [2]backend.View{dst, dst}
	if sorting.Indices {
		keys[0], indices[1] = take(src.Width, rows*length), take(4, rows*length)
	}
	if used-127 > scratch.Bytes() {
		return fmt.Errorf("internal error: a sort needs %d bytes of a scratch of %d", used, scratch.Bytes())
	}
	return d.run(func(s *stream) (err error) {
		from := src
		for pass := 0; pass < passes && err == nil; pass++ {
			to, shape := (passes-1-pass)%2, []any{uint32(length), uint32(span), uint32(spans), uint32(8 * pass)}
			err = set.launch(s, "count_digits", rows*spans, append([]any{counts, from}, shape...)...)
			if spans > fewSpans {
				err = cmp.Or(err, set.launch(s, "sum_counts", rows*digits, counts, uint32(spans)))
			}
			err = cmp.Or(err, set.launch(s, "scatter_digits", rows*spans, append([]any{keys[to], from, indices[to], indices[1-to], counts}, shape...)...))
			from = keys[to]
		}
		return err
	})
}
