package chunk

import (
	"container/list"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"gpuarr/internal/errs"
	"gpuarr/internal/host"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

const (
	// allowance is what a pool takes on top of its limit, of the 64 MiB that a run has on top of --memory.
	allowance = 12 * units.MiB
	// overdraft is what it takes instead if a single chunk needs that much.
	overdraft = 40 * units.MiB
	// entryMemory is the description of a chunk that waits.
	entryMemory = 300
)

// MaxEncoded returns the room that a codec is given for the encoding of a chunk of some size.
func MaxEncoded(size int) int { return size + size/64 + 4*units.KiB }

// Pool is the memory, the threads and the scratch that all the chunked arrays of a run share. The zero value is ready to use.
type Pool struct {
	// NewScratch makes a file for the chunks that do not fit in memory.
	NewScratch func() (*os.File, error)

	mutex sync.Mutex
	freed sync.Cond // a slot has been
	Limits
	// Of all the arrays that have been opened: the most workspace that one needs, and their bytes together.
	expected, total int
	// Chunks are worked on in slots, each with room for the largest chunk and the largest workspace so far.
	largest, workspace, slots int
	idle                      []*slot
	// held is the memory of the chunks that wait. Those that were decoded, and are not in use, are listed oldest first.
	held int
	// If there are readers, writers may hold only half of the room.
	heldByWriters int
	hasReaders    bool
	evictable     list.List

	scratch scratch
}

// Limits are what a pool may use.
type Limits struct {
	Memory, Threads int
	// Reserve is more memory, for a chunk that could not be worked on otherwise.
	Reserve int
}

// slot is the buffers of one thread.
type slot struct {
	memory        []byte
	chunk, packed []byte
}

// expect notes an array that may be read or written.
func (p *Pool) expect(g Grid, isRead bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.hasReaders = p.hasReaders || isRead
	p.expected = max(p.expected, g.workspace())
	p.total = min(p.total+min(g.Shape.Size()*g.Chunk.Width, layout.MaxBytes/4), layout.MaxBytes/4)
}

// Demand returns the least memory that the pool can work in, and the most that some threads have any use for.
func (p *Pool) Demand(threads int) (least, most int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return max(p.expected-allowance, 0), max(2*p.total+(threads+1)*p.expected-allowance, 0)
}

// SetLimits changes what the pool may use. It must not be in use.
func (p *Pool) SetLimits(l Limits) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	shrinks := l.Memory < p.Memory
	p.Limits = l
	if shrinks {
		p.freeSlots()
		p.makeRoom(0)
	}
}

// Close frees the memory and the scratch.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.freeSlots()
	for p.evictable.Len() > 0 {
		p.evict()
	}
	p.scratch.close()
}

func (p *Pool) freeSlots() {
	for _, s := range p.idle {
		_ = host.Free(s.memory) // unmapping fails only for a wrong address
	}
	p.slots, p.idle = p.slots-len(p.idle), nil
}

// maxSlots returns how many there is room for. They may take three quarters of the memory.
func (p *Pool) maxSlots() int {
	return max(min(p.Threads, (p.Memory+allowance)/4*3/max(p.workspace, 1)), 1)
}

// acquire waits for a slot that suits the chunks of a grid.
func (p *Pool) acquire(g Grid) (s *slot, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.freed.L = &p.mutex
	if g.workspace() > p.Memory+p.Reserve+overdraft {
		return nil, tooLarge(g)
	}
	if g.Bytes() > p.largest || g.workspace() > p.workspace {
		p.largest, p.workspace = max(p.largest, g.Bytes()), max(p.workspace, g.workspace())
		p.freeSlots()
		p.makeRoom(0)
	}
	for len(p.idle) == 0 && p.slots >= p.maxSlots() {
		p.freed.Wait()
	}
	if last := len(p.idle) - 1; last >= 0 {
		s, p.idle = p.idle[last], p.idle[:last]
		return s, nil
	}
	s = &slot{}
	s.memory, err = host.Alloc(p.largest + MaxEncoded(p.largest))
	if err != nil {
		return nil, err
	}
	p.slots++
	s.chunk, s.packed = s.memory[:p.largest:p.largest], s.memory[p.largest:]
	return s, nil
}

func tooLarge(g Grid) error {
	what := fmt.Sprintf("a chunk of shape %v", g.Chunk.Shape)
	if slices.Equal(g.Chunk.Shape, g.Shape) {
		what = "it"
	}
	err := fmt.Errorf("%s is held whole, which takes %s and does not fit the memory budget", what, units.Format(g.workspace()))
	return errs.WithHint(err, "a larger --memory allows it")
}

func (p *Pool) release(s *slot) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, s)
	if len(s.chunk) < p.largest {
		p.freeSlots()
	}
	p.freed.Broadcast()
}

// each does the work for some visits, on as many threads as there are slots. It returns the first failure.
func (p *Pool) each(g Grid, visits iter.Seq[*visit], work func(*visit, *slot) error) error {
	var (
		group   sync.WaitGroup
		failure atomic.Pointer[error]
	)
	run := func(batch []*visit, s *slot) {
		defer p.release(s)
		for _, v := range batch {
			// The caller's memory may be a mapped file.
			if err := host.Guard(func() error { return work(v, s) }); err != nil {
				failure.CompareAndSwap(nil, &err)
				return
			}
		}
	}
	var batch []*visit
	dispatch := func(isLast bool) {
		s, err := p.acquire(g)
		switch own := batch; {
		case err != nil:
			failure.CompareAndSwap(nil, &err)
		case isLast:
			run(own, s)
		default:
			group.Go(func() { run(own, s) })
		}
		batch = nil
	}
	// Small chunks go in batches that are worth waking a thread for.
	batchSize := min(layout.CeilDiv(256*units.KiB, g.Bytes()), 16)
	for v := range visits {
		if len(batch) == batchSize {
			dispatch(false)
		}
		if failure.Load() != nil {
			break
		}
		batch = append(batch, v)
	}
	if len(batch) > 0 {
		dispatch(true)
	}
	group.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// entry is a decoded chunk that waits for the rest of its reads or writes.
type entry struct {
	// ready is locked until the chunk has its place, and read-locked while that is used.
	ready     sync.RWMutex
	size      int
	isWritten bool
	memory    []byte
	free      func()
	spilled   *stretch
	failure   error // to find it a place

	// The rest is guarded by the pool's mutex.
	users, done int // the second counts the bytes that have been read or written
	element     *list.Element
	evicted     func() // tells the reader
}

// makeRoom evicts chunks until there is room for so many more bytes, and reports whether there is.
func (p *Pool) makeRoom(size int) bool {
	for !p.hasRoom(size) && p.evictable.Len() > 0 {
		p.evict()
	}
	return p.hasRoom(size)
}

// room returns the memory that the slots leave for the chunks that wait.
func (p *Pool) room() int { return p.Memory + allowance - p.maxSlots()*p.workspace }

func (p *Pool) hasRoom(size int) bool { return p.held+size <= p.room() }

func (p *Pool) evict() {
	e := p.evictable.Front().Value.(*entry)
	e.evicted()
	p.discard(e)
}

// discard gives back an entry's place. The caller holds the mutex.
func (p *Pool) discard(e *entry) {
	if e.element != nil {
		p.evictable.Remove(e.element)
	}
	if e.memory != nil {
		e.free()
		p.count(e, -1)
	}
	if e.spilled != nil {
		p.scratch.free(e.spilled, e.size)
	}
	e.element, e.memory, e.spilled = nil, nil, nil
}

func (p *Pool) count(e *entry, times int) {
	p.held += times * (e.size + entryMemory)
	if e.isWritten {
		p.heldByWriters += times * (e.size + entryMemory)
	}
}

// placeInMemory gives an entry zeroed memory if there is room. With evict set it may drop others for that.
func (p *Pool) placeInMemory(e *entry, evict bool) (err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	size := e.size + entryMemory
	if e.isWritten && p.hasReaders && p.heldByWriters+size > p.room()/2 {
		return nil
	}
	if p.hasRoom(size) || evict && p.makeRoom(size) {
		e.memory, e.free, err = host.Borrow(e.size)
	}
	if e.memory != nil {
		p.count(e, 1)
	}
	return err
}

// placeInScratch gives an entry a stretch of scratch. That is zeros, unless all of it is to be overwritten.
func (p *Pool) placeInScratch(e *entry, overwritten bool) (err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if overwritten {
		e.spilled = p.scratch.reuse(e.size)
	}
	if e.spilled == nil {
		e.spilled, err = p.scratch.extend(e.size, p.NewScratch)
	}
	return err
}
