package eager

import (
	"slices"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// pool keeps the memory of arrays that have died for the next ones. Unlike what the collector hands out, it is still in the cache, and needs no page faults.
type pool struct {
	free  [][]byte // the latest last
	bytes int
}

const (
	// MinRecycled is the least size that is worth it.
	MinRecycled = 16 * units.KiB
	mostPooled  = 64
)

// NewBuffer returns one of undefined content.
func (e *Engine) NewBuffer(size int) *Buffer {
	data := e.pool.take(size)
	if data == nil {
		data = Bytes(size)
	}
	return &Buffer{Data: data}
}

// NewZeros returns a buffer of zeros.
func (e *Engine) NewZeros(size int) *Buffer {
	data := e.pool.take(size)
	if data == nil {
		return &Buffer{Data: Zeros(size)}
	}
	const page = 4 * units.KiB
	e.spread(size/8, layout.CeilDiv(size, page), func(first, end int) { clear(data[first*page : min(end*page, size)]) })
	return &Buffer{Data: data}
}

// take returns nil if the pool has nothing of about some size.
func (p *pool) take(size int) []byte {
	for i := len(p.free) - 1; i >= 0 && size >= MinRecycled; i-- {
		if data := p.free[i]; cap(data) >= size && cap(data) <= size+size/4 {
			p.free, p.bytes = slices.Delete(p.free, i, i+1), p.bytes-cap(data)
			return data[:size]
		}
	}
	return nil
}

// Recycle takes the memory of a buffer that is no longer used. A use that was missed then fails, instead of seeing other elements.
func (e *Engine) Recycle(b *Buffer) {
	data := b.Data
	if data == nil && b.columns != nil {
		data = b.columns.data
	}
	p := &e.pool
	if cap(data) >= MinRecycled {
		p.free, p.bytes = append(p.free, data), p.bytes+cap(data)
	}
	b.Data, b.columns = nil, nil
	for p.bytes > e.MaxPooled || len(p.free) > mostPooled {
		p.bytes -= cap(p.free[0])
		p.free = slices.Delete(p.free, 0, 1)
	}
}
