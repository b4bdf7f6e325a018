package chunk

import (
	"gpuarr/internal/layout"
)

// Decode fills a buffer with the chunk at an index of the grid. Calls may come at the same time. packed is room for its encoding.
type Decode func(index []int, chunk, packed []byte) error

// Reader reads a chunked array.
type Reader struct {
	grid   Grid
	decode Decode
	pool   *Pool

	// The rest is guarded by the pool's mutex.
	waiting map[int]*entry
	// dropped has some of the chunks that were let go before all of their bytes had been read.
	dropped map[int]bool
	// revisited is set once it is known that chunks are wanted again. Those that memory cannot hold then go to scratch.
	revisited bool
}

// maxDropped chunks are enough to notice that some come back.
const maxDropped = 4096

// NewReader returns a reader that has decoded nothing.
func NewReader(g Grid, decode Decode, pool *Pool) *Reader {
	pool.expect(g, true)
	return &Reader{grid: g, decode: decode, pool: pool, waiting: map[int]*entry{}, dropped: map[int]bool{}}
}

// Grid returns how the array is cut.
func (r *Reader) Grid() Grid { return r.grid }

// ExpectRevisits says that reads will come back to the chunks that they use only part of.
func (r *Reader) ExpectRevisits() {
	r.pool.mutex.Lock()
	defer r.pool.mutex.Unlock()
	r.revisited = true
}

// ReadRuns fills memory with the packed bytes of some runs of the array, from position at on.
func (r *Reader) ReadRuns(runs layout.Runs, memory []byte, at int) error {
	if len(memory) == 0 {
		return nil
	}
	visits := r.grid.visits(r.grid.boxes(runs, at, len(memory)))
	return r.pool.each(r.grid, visits, func(v *visit, s *slot) error { return r.read(v, s, memory) })
}

func (r *Reader) read(v *visit, s *slot, memory []byte) error {
	number, buffer := r.grid.number(v.index), s.chunk[:r.grid.Bytes()]
	e, isNew := r.enter(number, v)
	if e != nil {
		defer r.leave(number, v, e)
	}
	switch {
	case isNew:
		return r.decodeAndKeep(e, v, s, memory)
	case e != nil:
		e.ready.RLock()
		defer e.ready.RUnlock()
		if e.memory != nil {
			return v.gather(memory, e.memory)
		}
		if e.spilled != nil && v.readBack(buffer, e.spilled) == nil {
			return v.gather(memory, buffer)
		}
	}
	if whole := r.grid.whole(v, memory); whole != nil {
		return r.decode(v.index, whole, s.packed)
	}
	if err := r.decode(v.index, buffer, s.packed); err != nil {
		return err
	}
	return v.gather(memory, buffer)
}

// enter returns the entry of a chunk, which is locked if it is new. A chunk that is wanted whole needs none.
func (r *Reader) enter(number int, v *visit) (e *entry, isNew bool) {
	r.pool.mutex.Lock()
	defer r.pool.mutex.Unlock()
	e = r.waiting[number]
	if e == nil && v.bytes >= r.grid.usedBytes(v.index) {
		return nil, false
	}
	if e == nil {
		e, isNew = &entry{size: r.grid.Bytes(), evicted: func() { r.forget(number) }}, true
		e.ready.Lock()
		r.waiting[number], r.revisited = e, r.revisited || r.dropped[number]
	}
	if e.element != nil {
		r.pool.evictable.Remove(e.element)
	}
	e.users, e.element = e.users+1, nil
	return e, isNew
}

func (r *Reader) forget(number int) {
	delete(r.waiting, number)
	if len(r.dropped) < maxDropped {
		r.dropped[number] = true
	}
}

// leave lets a chunk go once as many bytes have been read as it has. If those were not all different, it is only decoded again.
func (r *Reader) leave(number int, v *visit, e *entry) {
	r.pool.mutex.Lock()
	defer r.pool.mutex.Unlock()
	e.users, e.done = e.users-1, e.done+v.bytes
	switch {
	case e.users > 0:
	case e.done >= r.grid.usedBytes(v.index):
		delete(r.waiting, number)
		r.pool.discard(e)
	case e.memory != nil:
		e.element = r.pool.evictable.PushBack(e)
	case e.spilled == nil:
		r.forget(number)
	}
}

// decodeAndKeep reads from a chunk that has a new entry, and leaves the chunk there if it finds a place.
func (r *Reader) decodeAndKeep(e *entry, v *visit, s *slot, memory []byte) error {
	defer e.ready.Unlock()
	r.pool.mutex.Lock()
	spills := r.revisited && e.size >= minSpilled
	r.pool.mutex.Unlock()
	if err := r.pool.placeInMemory(e, !spills); err != nil {
		return err
	}
	chunk := e.memory
	if chunk == nil {
		chunk = s.chunk[:e.size]
	}
	err := r.decode(v.index, chunk, s.packed)
	// Without scratch, the chunk is only decoded again.
	if err != nil || e.memory == nil && spills && r.spill(e, chunk) != nil {
		r.pool.mutex.Lock()
		r.pool.discard(e)
		r.pool.mutex.Unlock()
	}
	if err != nil {
		return err
	}
	return v.gather(memory, chunk)
}

// A smaller chunk is about as quick to decode as to read back, and its entry would take a good part of its size.
const minSpilled = 16 << 10

func (r *Reader) spill(e *entry, chunk []byte) error {
	if err := r.pool.placeInScratch(e, true); err != nil {
		return err
	}
	return e.spilled.write(chunk, 0)
}
