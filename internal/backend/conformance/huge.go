package conformance

import (
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

// farOffsets copies between rows that lie more than 2^32 bytes apart. It touches only those rows.
func (s suite) farOffsets(t *testing.T) {
	const rows, columns, pitch = 70, 300, 1<<26 + 1
	if !s.Huge {
		t.Skip("the device may not have the memory")
	}
	sparse, err := s.Alloc(rows * pitch)
	must(t, err)
	defer func() { must(t, sparse.Free()) }()
	c := permuted(1, layout.Shape{columns, rows}, 1, 0)
	far := backend.View{Buffer: sparse, Layout: layout.Layout{Shape: c.src.Shape, Strides: []int{pitch, 1}, Width: 1}}
	must(t, s.checkWith(c, func(dst, src backend.View) error {
		if err := s.Copy(far, src); err != nil {
			return err
		}
		// The last row comes back by plain offset, in case both copies wrapped around alike.
		last := (rows - 1) * columns
		dst.Shape = layout.Shape{rows - 1, columns}
		if err := s.Copy(dst, backend.View{Buffer: sparse, Layout: far.View(layout.Box([]int{0, 0}, dst.Shape))}); err != nil {
			return err
		}
		return s.Copy(backend.Span(dst.Buffer, last, columns), backend.Span(sparse, (rows-1)*pitch, columns))
	}))
}
