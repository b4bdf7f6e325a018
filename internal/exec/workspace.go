package exec

import (
	"fmt"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/plan"
)

// workspace is one worker's device memory, allocated once and used as a stack.
type workspace struct {
	device     backend.Backend
	buffer     backend.Buffer // nil until it is first needed
	size, used int
}

// reset empties the workspace for a new tile.
func (w *workspace) reset(device backend.Backend, size int) {
	w.device, w.size, w.used = device, max(w.size, size), 0
}

// rewind gives back everything taken since used had the given value.
func (w *workspace) rewind(used int) { w.used = used }

// dense takes room for a C-order array.
func (w *workspace) dense(shape layout.Shape, width int) (backend.View, error) {
	l := layout.Dense(shape, width).Shifted(w.used)
	if w.used += layout.RoundUp(l.Bytes(), plan.WorkspaceAlignment); w.used > w.size {
		return backend.View{}, fmt.Errorf("internal error: a tile needs %d bytes of a workspace of %d", w.used, w.size)
	}
	if w.buffer == nil {
		buffer, err := w.device.Alloc(w.size)
		if err != nil {
			return backend.View{}, err
		}
		w.buffer = buffer
	}
	return backend.View{Buffer: w.buffer, Layout: l}, nil
}

func (w *workspace) free() error {
	if w.buffer == nil {
		return nil
	}
	return w.buffer.Free()
}
