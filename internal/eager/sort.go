package eager

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

// Sort sorts each row of up to MaxFormula in some dense elements of a real type. dst gets the elements, or else their indices.
func (e *Engine) Sort(dst, src []byte, t *Type, length int, indices bool) {
	s := backend.Sorting{Type: t.DType, Indices: indices}
	rows := func(data []byte, width int) backend.View {
		return backend.View{Buffer: backend.Host(data), Layout: layout.Dense(layout.Shape{len(data) / width / length, length}, width)}
	}
	size := s.ScratchBytes(length, false)
	scratch := backend.View{Buffer: backend.Host(e.room(0)[:size]), Layout: layout.Dense(layout.Shape{size}, 1)}
	if err := e.device.Sort(rows(dst, s.ResultType().Size), rows(src, t.Size), s, scratch); err != nil {
		panic(err) // a view lies outside its buffer
	}
}
