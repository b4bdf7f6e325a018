package gpu

import (
	"cmp"
	"slices"
	"sync"
)

// pool keeps freed memory for the next turn of a loop, since a driver takes milliseconds to allocate or
// free a gigabyte. What it keeps and what is in use are together never more than was once in use, and some spare bytes.
type pool struct {
	spare int
	// finish waits for whatever may still be using memory that is to be freed. Memory that is kept needs no wait, as all later work comes after that.
	finish func() error

	mu         sync.Mutex
	idle       []*buffer // from the smallest up
	used, peak int
}

// take returns idle memory of some size, or else makes room for that much and returns nil.
func (p *pool) take(size int) (Memory, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.used += size
	p.peak = max(p.peak, p.used)
	if i, found := p.find(size); found {
		memory := p.idle[i].Memory
		p.idle = slices.Delete(p.idle, i, i+1)
		return memory, nil
	}
	return nil, p.shrink(p.peak + p.spare - p.used)
}

func (p *pool) find(size int) (int, bool) {
	return slices.BinarySearchFunc(p.idle, size, func(b *buffer, size int) int { return b.size - size })
}

// maxIdle bounds the buffers that are kept.
const maxIdle = 64

// give takes back what take accounted for. The buffer has no Memory if allocating it failed.
func (p *pool) give(b *buffer, keep bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.used -= b.size
	switch {
	case b.Memory == nil:
		p.peak = p.used
		return nil
	case !keep || len(p.idle) == maxIdle:
		return p.free(b)
	}
	i, _ := p.find(b.size)
	p.idle = slices.Insert(p.idle, i, b)
	return nil
}

// shrink frees idle memory, the smallest first, until no more than some bytes are left. The caller holds mu.
func (p *pool) shrink(bytes int) (err error) {
	for _, b := range p.idle {
		bytes -= b.size
	}
	for ; bytes < 0; p.idle = p.idle[1:] {
		bytes, err = bytes+p.idle[0].size, cmp.Or(err, p.free(p.idle[0]))
	}
	return err
}

func (p *pool) free(b *buffer) error { return cmp.Or(p.finish(), b.Memory.Free()) }

// empty frees all idle memory.
func (p *pool) empty() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.shrink(0)
}
