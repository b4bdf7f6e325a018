package bench

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"golang.org/x/sync/errgroup"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// pattern gives each element a value that follows from its offset in the source,
// so that a result can be checked without a second array or a second transposer.
type pattern struct {
	device         backend.Backend
	width, threads int
}

// hash returns the first eight bytes of the element at an offset; narrower elements take its low bytes.
func hash(offset int) uint64 {
	h := uint64(offset+1) * 0x9e3779b97f4a7c15
	return h ^ h>>32 ^ h>>51
}

// expect fills out with the elements from an offset onward, stride bytes apart.
func (p pattern) expect(out []byte, offset, stride int) {
	for at := 0; at < len(out); at, offset = at+p.width, offset+stride {
		h := hash(offset)
		switch p.width {
		case 1:
			out[at] = byte(h)
		case 2:
			binary.LittleEndian.PutUint16(out[at:], uint16(h))
		case 4:
			binary.LittleEndian.PutUint32(out[at:], uint32(h))
		case 8:
			binary.LittleEndian.PutUint64(out[at:], h)
		default:
			binary.LittleEndian.PutUint64(out[at:], h)
			binary.LittleEndian.PutUint64(out[at+8:], hash(offset+8))
		}
	}
}

// inParts shares a buffer's transfer among threads, giving visit each chunk and its offset.
func (p pattern) inParts(b backend.Buffer, transfer func(backend.View, backend.ChunkFunc) error, visit backend.ChunkFunc) error {
	const part = 4 * units.MiB
	var group errgroup.Group
	group.SetLimit(p.threads)
	for start := 0; start < b.Size(); start += part {
		group.Go(func() error {
			return transfer(backend.Span(b, start, min(part, b.Size()-start)), func(chunk []byte, at int) error { return visit(chunk, start+at) })
		})
	}
	return group.Wait()
}

// render fills a chunk with the elements of a view of the pattern, in C order, from a byte on.
func (p pattern) render(chunk []byte, at int, view layout.Layout) {
	view = layout.Merge([]layout.Layout{view})[0]
	last := len(view.Shape) - 1
	index, offset := make([]int, len(view.Shape)), view.Offset
	for axis, rest := last, at/p.width; axis >= 0; axis-- {
		index[axis], rest = rest%view.Shape[axis], rest/view.Shape[axis]
		offset += index[axis] * view.Strides[axis]
	}
	for len(chunk) > 0 {
		n := min(view.Shape[last]-index[last], len(chunk)/p.width)
		p.expect(chunk[:n*p.width], offset, view.Strides[last])
		chunk = chunk[n*p.width:]
		index[last], offset = index[last]+n, offset+n*view.Strides[last]
		for axis := last; axis > 0 && index[axis] == view.Shape[axis]; axis-- {
			offset += view.Strides[axis-1] - index[axis]*view.Strides[axis]
			index[axis], index[axis-1] = 0, index[axis-1]+1
		}
	}
}

// fill sets a buffer to a view of the pattern.
func (p pattern) fill(b backend.Buffer, view layout.Layout) error {
	return p.inParts(b, p.device.Upload, func(chunk []byte, at int) error {
		p.render(chunk, at, view)
		return nil
	})
}

// check compares a buffer with the view of the pattern that it should hold.
func (p pattern) check(b backend.Buffer, view layout.Layout) error {
	return p.inParts(b, p.device.Download, func(chunk []byte, at int) error {
		want := make([]byte, len(chunk))
		p.render(want, at, view)
		if !bytes.Equal(chunk, want) {
			return fmt.Errorf("wrong result between bytes %d and %d", at, at+len(chunk))
		}
		return nil
	})
}
