package csv

import (
	"bytes"
	"io"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Style is how an array is written as a table. The last axis runs across and
// the others down; a vector is a column. Records are a row each, under their fields' names.
type Style struct {
	Delimiter byte
	Escape    bool // control characters in strings, for a terminal
}

// NewWriter returns a writer of an array's elements, in C order.
func (s Style) NewWriter(w io.Writer, t dtype.DType, shape layout.Shape, threads int) *Writer {
	var header []byte
	across, format := 1, s.formatter(t)
	if t.IsRecord() {
		columnNames(t, "", func(name string) { header = append(appendCell(header, name, s.Escape), s.Delimiter) })
		header = append(bytes.TrimSuffix(header, []byte{s.Delimiter}), '\n')
	} else if len(shape) > 1 {
		across = shape[len(shape)-1]
	}
	return NewWriter(w, header, t.Size, shape.Size(), threads, func(text, element []byte, position int) []byte {
		if (position+1)%across == 0 {
			return append(format(text, element), '\n')
		}
		return append(format(text, element), s.Delimiter)
	})
}

// Writer turns elements into text on several threads, and writes that in order. It must be closed.
type Writer struct {
	out    io.Writer
	header []byte // nil once it is written
	format func(text, element []byte, position int) []byte

	size, count, done int         // of an element; how many there are, and how many are written
	partial           []byte      // the start of an element that the last Write ended in
	buffers           chan []byte // one for each thread
}

// NewWriter returns a writer of count elements of some size, each of which format appends with all that follows it.
func NewWriter(out io.Writer, header []byte, size, count, threads int, format func(text, element []byte, position int) []byte) *Writer {
	const maxThreads = 32 // whose text takes a few megabytes together
	w := &Writer{out: out, header: header, format: format, size: size, count: count, buffers: make(chan []byte, min(max(threads, 1), maxThreads))}
	for range cap(w.buffers) {
		w.buffers <- nil
	}
	return w
}

// Write takes the next bytes of the elements.
func (w *Writer) Write(p []byte) (int, error) {
	rest := p
	if len(w.partial) > 0 {
		n := min(w.size-len(w.partial), len(p))
		w.partial, rest = append(w.partial, p[:n]...), p[n:]
		if len(w.partial) < w.size {
			return len(p), nil
		}
		if err := w.write(w.partial, 1); err != nil {
			return 0, err
		}
	}
	count := len(rest) / max(w.size, 1)
	w.partial = append(w.partial[:0], rest[count*w.size:]...)
	return len(p), w.write(rest, count)
}

// Close writes what no bytes have called for: the header of an empty array, or elements of no size.
func (w *Writer) Close() error {
	if w.size > 0 {
		return w.write(nil, 0)
	}
	return w.write(nil, w.count)
}

// write formats some whole elements in pieces, each of which is written when the one before it has been.
func (w *Writer) write(elements []byte, count int) error {
	var err error
	if len(w.header) > 0 {
		_, err = w.out.Write(w.header)
		w.header = nil
	}
	previous, step := make(chan error, 1), min(max(32*units.KiB/max(w.size, 1), 1), 8*units.KiB)
	previous <- err
	for first := 0; first < count; first += step {
		text, before, next := (<-w.buffers)[:0], previous, make(chan error, 1)
		position, end := w.done, min(first+step, count)
		go func() {
			// The elements may lie in a mapped file.
			fault := host.Guard(func() error {
				for i := first; i < end; i++ {
					text = w.format(slices.Grow(text, 64), elements[i*w.size:][:w.size], position+i)
				}
				return nil
			})
			err := <-before
			if err == nil && fault == nil {
				_, err = w.out.Write(text)
			} else if err == nil {
				err = fault
			}
			w.buffers <- text
			next <- err
		}()
		previous = next
	}
	w.done += count
	return <-previous
}
