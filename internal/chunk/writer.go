package chunk

import (
	"errors"
	"fmt"
	"slices"

	"gpuarr/internal/layout"
)

// Encode stores the chunk at an index of the grid, which it must not change. Calls may come at the same time. packed is room for its encoding.
type Encode func(index []int, chunk, packed []byte) error

// Writer writes a chunked array, each of whose bytes must be written once. Beyond the array's edges a chunk has zeros.
type Writer struct {
	grid   Grid
	encode Encode
	pool   *Pool
	// waiting is guarded by the pool's mutex.
	waiting map[int]*entry
}

// NewWriter returns a writer that has written nothing.
func NewWriter(g Grid, encode Encode, pool *Pool) *Writer {
	pool.expect(g, false)
	return &Writer{grid: g, encode: encode, pool: pool, waiting: map[int]*entry{}}
}

// WriteRuns takes the packed bytes of some runs of the array, from position at on.
func (w *Writer) WriteRuns(runs layout.Runs, memory []byte, at int) error {
	if len(memory) == 0 {
		return nil
	}
	visits := w.grid.visits(w.grid.boxes(runs, at, len(memory)))
	return w.pool.each(w.grid, visits, func(v *visit, s *slot) error { return w.write(v, s, memory) })
}

// Close frees any chunks that still wait, which is an error.
func (w *Writer) Close() error {
	w.pool.mutex.Lock()
	defer w.pool.mutex.Unlock()
	if len(w.waiting) == 0 {
		return nil
	}
	for _, e := range w.waiting {
		w.pool.discard(e)
	}
	clear(w.waiting)
	return errors.New("internal error: some chunks were only partly written")
}

func (w *Writer) write(v *visit, s *slot, memory []byte) error {
	if whole := w.grid.whole(v, memory); whole != nil {
		return w.encode(v.index, whole, s.packed)
	}
	buffer, used := s.chunk[:w.grid.Bytes()], w.grid.usedBytes(v.index)
	if v.bytes < used {
		return w.writePart(v, s, memory)
	}
	if used < len(buffer) {
		clear(buffer)
	}
	if err := v.scatter(buffer, memory); err != nil {
		return err
	}
	return w.encode(v.index, buffer, s.packed)
}

// writePart adds to a chunk that waits, and encodes it if that makes it whole.
func (w *Writer) writePart(v *visit, s *slot, memory []byte) error {
	number, buffer := w.grid.number(v.index), s.chunk[:w.grid.Bytes()]
	e := w.enter(v.index)
	if err := w.add(e, v, buffer, memory); err != nil {
		return fmt.Errorf("scratch for its chunks: %w", err)
	}
	w.pool.mutex.Lock()
	e.done += v.bytes
	isWhole := e.done == w.grid.usedBytes(v.index)
	w.pool.mutex.Unlock()
	if !isWhole {
		return nil
	}
	defer func() {
		w.pool.mutex.Lock()
		defer w.pool.mutex.Unlock()
		delete(w.waiting, number)
		w.pool.discard(e)
	}()
	if e.memory != nil {
		return w.encode(v.index, e.memory, s.packed)
	}
	if err := e.spilled.read(buffer, 0); err != nil {
		return err
	}
	return w.encode(v.index, buffer, s.packed)
}

// enter returns the entry of a chunk, and finds it a place if it is new.
func (w *Writer) enter(index []int) *entry {
	number := w.grid.number(index)
	w.pool.mutex.Lock()
	e := w.waiting[number]
	if e != nil {
		w.pool.mutex.Unlock()
		return e
	}
	e = &entry{size: w.grid.Bytes(), isWritten: true}
	w.waiting[number] = e
	e.ready.Lock()
	defer e.ready.Unlock()
	w.pool.mutex.Unlock()
	e.failure = w.pool.placeInMemory(e, true)
	if e.memory == nil && e.failure == nil {
		e.failure = w.pool.placeInScratch(e, e.size == w.grid.usedBytes(index))
	}
	return e
}

// add puts a visit's pieces in their chunk. On the way to scratch they pass through a buffer for a whole chunk.
func (w *Writer) add(e *entry, v *visit, buffer, memory []byte) error {
	short := func(p piece) bool { runs := p.inChunk.Runs(0); return runs.Count > 1 && runs.Size < maxGap }
	e.ready.RLock()
	inMemory, err := e.memory != nil, e.failure
	e.ready.RUnlock()
	gap := 0
	switch {
	case err != nil:
		return err
	case inMemory:
		return v.scatter(e.memory, memory)
	case slices.ContainsFunc(v.pieces, short):
		// Short runs are merged with what lies between them, which no one else may be writing meanwhile.
		e.ready.Lock()
		defer e.ready.Unlock()
		gap, err = maxGap, v.readBack(buffer, e.spilled)
	default:
		e.ready.RLock()
		defer e.ready.RUnlock()
	}
	if err == nil {
		err = v.scatter(buffer, memory)
	}
	if err != nil {
		return err
	}
	return v.eachSpan(gap, func(start, end int) error { return e.spilled.write(buffer[start:end], start) })
}
